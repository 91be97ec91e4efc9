//! A sparse matrix, or its transpose, times a table whose width is a multiple of 16.

use std::ops::Range;

use fearless_simd::{dispatch, f32x16, prelude::*};
use rayon::prelude::*;

use crate::balance::Balance;
use crate::csr::split;
use crate::dense::Table;
use crate::error::ensure;
use crate::simd::prefetch_row;
use crate::{Csr, Job, Result};

const LANES: usize = 16;
/// Rows and entries in one share of work.
const PIECE: usize = 1 << 13;
/// The bytes of a table beyond which its rows are prefetched, so many entries ahead.
const CACHE: usize = 16 << 20;
const AHEAD: usize = 8;

/// Returns the rows and columns of the matrix.
fn shape(bands: &[&Csr], table: Table) -> Result<(usize, usize)> {
    let width = bands.first().map_or(0, |band| band.width());
    ensure(bands.iter().all(|band| band.width() == width), "the bands differ in width")?;
    ensure(table.width().is_multiple_of(LANES), "the table's width must be a multiple of 16")?;
    Ok((bands.iter().map(|band| band.rows()).sum(), width))
}

/// Writes the product of the matrix and `table` to `out`.
pub fn multiply(bands: &[&Csr], table: Table, out: &mut [f32], job: &Job) -> Result<()> {
    multiply_then(bands, table, out, |_, _| (), job)
}

/// A step of Horner's rule: writes `factor` times that product, plus `term`, to `out`.
pub fn multiply_add(
    (factor, matrix): (f32, &Csr),
    table: Table,
    term: Table,
    out: &mut [f32],
    job: &Job,
) -> Result<()> {
    ensure(term.rows() == matrix.rows() && term.width() == table.width(), "the shapes do not fit")?;
    let add = |row, out: &mut [f32]| {
        out.iter_mut().zip(term.row(row)).for_each(|(out, term)| *out = factor * *out + term);
    };
    multiply_then(&[matrix], table, out, add, job)
}

/// Multiplies, and hands each finished row, with its place in its band, to `finish`.
fn multiply_then(
    bands: &[&Csr],
    table: Table,
    out: &mut [f32],
    finish: impl Fn(usize, &mut [f32]) + Sync,
    job: &Job,
) -> Result<()> {
    let ((rows, columns), width) = (shape(bands, table)?, table.width());
    ensure(table.rows() == columns && out.len() == rows * width, "the shapes do not fit")?;
    let blocks =
        bands.iter().flat_map(|&band| band.blocks(PIECE).into_iter().map(move |b| (band, b)));
    let (blocks, is_large): (Vec<_>, _) = (blocks.collect(), size_of_val(table.values()) > CACHE);
    let pieces = split(out, blocks.iter().map(|(_, rows)| rows.len() * width));
    blocks.into_par_iter().zip(pieces).balanced().try_for_each(|((band, rows), out)| {
        dispatch!(job.level, simd => {
            for (row, out) in rows.zip(out.chunks_exact_mut(width)) {
                if is_large {
                    prefetch_terms(band, row, table);
                }
                for (at, out) in out.as_chunks_mut::<LANES>().0.chunks_mut(5).enumerate() {
                    match out.len() {
                        1 => gather::<_, 1>(simd, band.row(row), table, 5 * at, out),
                        2 => gather::<_, 2>(simd, band.row(row), table, 5 * at, out),
                        3 => gather::<_, 3>(simd, band.row(row), table, 5 * at, out),
                        4 => gather::<_, 4>(simd, band.row(row), table, 5 * at, out),
                        _ => gather::<_, 5>(simd, band.row(row), table, 5 * at, out),
                    }
                }
                finish(row, out);
            }
        });
        job.check()
    })
}

/// Asks for the rows of `table` that some entries from just after `row`'s first will name.
#[inline(always)]
fn prefetch_terms(band: &Csr, row: usize, table: Table) {
    let later = band.columns().iter().skip(band.span(row).start + AHEAD);
    for &column in later.take(band.span(row).len().min(4 * AHEAD)) {
        prefetch_row(table.row(column as usize));
    }
}

/// Sums `N` vectors, from the `first`, of the rows of `table` that one sparse row names.
#[inline(always)]
fn gather<S: Simd, const N: usize>(
    simd: S,
    (columns, values): (&[u32], &[f32]),
    table: Table,
    first: usize,
    out: &mut [[f32; LANES]],
) {
    let (vectors, stride) = (table.values().as_chunks::<LANES>().0, table.width() / LANES);
    let mut sums = [f32x16::splat(simd, 0.0); N];
    for (&column, &value) in columns.iter().zip(values) {
        let terms = &vectors[column as usize * stride + first..][..N];
        for (sum, term) in sums.iter_mut().zip(terms) {
            *sum = f32x16::load_array_ref(simd, term).mul_add(value, *sum);
        }
    }
    for (sum, out) in sums.iter().zip(out) {
        sum.store_array(out);
    }
}

/// Writes the product of the transpose and `table` to `out`. Each row's columns must rise.
///
/// Threads own runs of the result's rows, each of which adds its terms in the same order however
/// the runs are cut.
pub fn multiply_transposed(bands: &[&Csr], table: Table, out: &mut [f32], job: &Job) -> Result<()> {
    let ((rows, columns), width) = (shape(bands, table)?, table.width());
    ensure(table.rows() == rows && out.len() == columns * width, "the shapes do not fit")?;
    // Where rows are long, runs that fit the cache are worth a search in every row.
    let per_row = bands.iter().map(|band| band.entries()).sum::<usize>() / rows.max(1);
    let runs = (out.len() >> 16).min(per_row / 256).max(1);
    let run = columns.div_ceil(runs.next_multiple_of(rayon::current_num_threads())).max(1);
    out.par_chunks_mut(run * width).enumerate().try_for_each(|(at, out)| {
        out.fill(0.0);
        let mut terms = table.values().chunks_exact(width);
        for band in bands {
            dispatch!(job.level, simd => {
                for (row, term) in (0..band.rows()).zip(&mut terms) {
                    scatter(simd, band.row(row), term, at * run..(at + 1) * run, out);
                    job.check()?;
                }
                Ok(())
            })?;
        }
        Ok(())
    })
}

/// Adds multiples of `term` to those of the rows `owned` that one sparse row names.
#[inline(always)]
fn scatter<S: Simd>(
    simd: S,
    (columns, values): (&[u32], &[f32]),
    term: &[f32],
    owned: Range<usize>,
    out: &mut [f32],
) {
    let (term, out) = (term.as_chunks::<LANES>().0, out.as_chunks_mut::<LANES>().0);
    let first = columns.partition_point(|&column| (column as usize) < owned.start);
    for (&column, &value) in columns[first..].iter().zip(&values[first..]) {
        if !owned.contains(&(column as usize)) {
            return;
        }
        for (sum, term) in out[(column as usize - owned.start) * term.len()..].iter_mut().zip(term)
        {
            let earlier = f32x16::load_array_ref(simd, sum);
            f32x16::load_array_ref(simd, term).mul_add(value, earlier).store_array(sum);
        }
    }
}
