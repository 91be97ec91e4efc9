//! Strips: a few columns of a table, packed into whole cache lines.
//!
//! Kernels that read the rows of a node's neighbours wait on memory, so a strip may hold each
//! number in 16 bits, as a bfloat16: the sign, the exponent and 8 significant bits of a float.

use fearless_simd::{dispatch, f32x16, prelude::*, u32x16};
use rayon::prelude::*;

use super::Table;
use crate::error::ensure;
use crate::{Job, Result};

/// A cache line. At half precision, word `w` holds the line's columns `w` and `16 + w`.
pub type Line = [u32; 16];

/// Rows in one share of work.
const ROWS: usize = 1 << 10;
const HIGH_HALF: u32 = 0xFFFF_0000;

/// The columns in a line.
pub const fn columns_per_line(half: bool) -> usize {
    if half { 32 } else { 16 }
}

/// The numbers in a line. The second vector is zero at full precision.
#[inline(always)]
pub fn load<S: Simd>(simd: S, line: &Line, half: bool) -> [f32x16<S>; 2] {
    let words = u32x16::load_array_ref(simd, line);
    if half {
        [f32x16::from_bits(words & HIGH_HALF), f32x16::from_bits(words << 16)]
    } else {
        [f32x16::from_bits(words), f32x16::splat(simd, 0.0)]
    }
}

/// The inverse of [`load`], rounding to the nearest.
#[inline(always)]
pub fn store<S: Simd>([first, second]: [f32x16<S>; 2], half: bool) -> Line {
    let (first, second) = (first.to_bits(), second.to_bits());
    if half { (first + 0x8000) & HIGH_HALF | (second + 0x8000) >> 16 } else { first }.to_array()
}

/// Reads up to one line's worth of `values`, and pads them with zeros.
#[inline(always)]
pub fn read_floats<S: Simd>(simd: S, values: &[f32]) -> [f32x16<S>; 2] {
    let mut padded = [0.0; 32];
    let values = values.get(..32).unwrap_or_else(|| {
        padded[..values.len()].copy_from_slice(values);
        &padded
    });
    [f32x16::from_slice(simd, &values[..16]), f32x16::from_slice(simd, &values[16..])]
}

/// Writes as many of the numbers as `out`, which is at most 32 long, has room for.
#[inline(always)]
pub fn write_floats<S: Simd>([first, second]: [f32x16<S>; 2], out: &mut [f32]) {
    let values = [first.to_array(), second.to_array()];
    match out.first_chunk_mut::<32>() {
        Some(out) => out.copy_from_slice(values.as_flattened()),
        None => out.copy_from_slice(&values.as_flattened()[..out.len()]),
    }
}

/// Fills a strip with the columns of `table` from `first` on, and with zeros past the last.
pub fn pack(table: Table, first: usize, strip: &mut [Line], half: bool, job: &Job) -> Result<()> {
    let (width, lines) = (table.width(), lines_per_row(strip, table.rows())?);
    ensure(first < width, "a column is out of range")?;
    let blocks = strip.par_chunks_mut(ROWS * lines).zip(table.values().par_chunks(ROWS * width));
    blocks.try_for_each(|(strip, rows)| {
        dispatch!(job.level, simd => {
            for (out, row) in strip.chunks_exact_mut(lines).zip(rows.chunks_exact(width)) {
                let mut pieces = row[first..].chunks(columns_per_line(half));
                for line in out {
                    *line = store(read_floats(simd, pieces.next().unwrap_or_default()), half);
                }
            }
        });
        job.check()
    })
}

/// The inverse of [`pack`], for a table whose rows are `width` long.
pub fn unpack(
    strip: &[Line],
    half: bool,
    (table, width): (&mut [f32], usize),
    first: usize,
    job: &Job,
) -> Result<()> {
    ensure(first < width, "a column is out of range")?;
    let lines = lines_per_row(strip, table.len() / width)?;
    let blocks = table.par_chunks_mut(ROWS * width).zip(strip.par_chunks(ROWS * lines));
    blocks.try_for_each(|(rows, strip)| {
        dispatch!(job.level, simd => {
            for (row, own) in rows.chunks_exact_mut(width).zip(strip.chunks_exact(lines)) {
                for (out, line) in row[first..].chunks_mut(columns_per_line(half)).zip(own) {
                    write_floats(load(simd, line, half), out);
                }
            }
        });
        job.check()
    })
}

/// The lines in each row of a strip of `rows` rows.
pub fn lines_per_row(strip: &[Line], rows: usize) -> Result<usize> {
    let fits = !strip.is_empty() && strip.len().is_multiple_of(rows);
    ensure(fits, "the strip has the wrong number of rows").map(|()| strip.len() / rows)
}
