//! Changes to each row of a table by itself. Rows of zeros stay zero.

use fearless_simd::{dispatch, f32x8, prelude::*};
use rayon::prelude::*;

use crate::balance::Balance;
use crate::error::ensure;
use crate::simd::{dot, ln};
use crate::{Job, Result};

/// Numbers in one share of work.
const PIECE: usize = 1 << 15;

/// Turns each x into ln(1 + x·its column's scale), then scales the row to unit length.
pub fn log_ratios(table: &mut [f32], scales: &[f32], job: &Job) -> Result<()> {
    in_blocks(table, scales.len(), job, |rows| {
        dispatch!(job.level, simd => for row in rows.chunks_exact_mut(scales.len()) {
            let ((lanes, rest), (factors, rest_factors)) =
                (row.as_chunks_mut::<8>(), scales.as_chunks::<8>());
            for (lanes, factors) in lanes.iter_mut().zip(factors) {
                let factors = f32x8::load_array_ref(simd, factors);
                *lanes = ln(simd, f32x8::load_array_ref(simd, lanes).mul_add(factors, 1.0)).to_array();
            }
            rest.iter_mut().zip(rest_factors).for_each(|(x, factor)| *x = (*x * factor).ln_1p());
            to_unit_length(simd, row);
        })
    })
}

/// Subtracts `centre` from each row, then scales it to unit length if `unit`.
pub fn subtract(table: &mut [f32], centre: &[f32], unit: bool, job: &Job) -> Result<()> {
    in_blocks(table, centre.len(), job, |rows| {
        dispatch!(job.level, simd => for row in rows.chunks_exact_mut(centre.len()) {
            if row.iter().any(|&x| x != 0.0) {
                row.iter_mut().zip(centre).for_each(|(x, mean)| *x -= mean);
                if unit {
                    to_unit_length(simd, row);
                }
            }
        })
    })
}

#[inline(always)]
fn to_unit_length<S: Simd>(simd: S, row: &mut [f32]) {
    let scale = dot(simd, row, row).max(f32::MIN_POSITIVE).sqrt().recip();
    row.iter_mut().for_each(|x| *x *= scale);
}

fn in_blocks(
    table: &mut [f32],
    width: usize,
    job: &Job,
    change: impl Fn(&mut [f32]) + Sync,
) -> Result<()> {
    ensure(width > 0 && table.len().is_multiple_of(width), "each column needs one number")?;
    table.par_chunks_mut(PIECE.div_ceil(width) * width).balanced().try_for_each(|rows| {
        change(rows);
        job.check()
    })
}
