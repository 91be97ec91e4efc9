//! Sums of rows that do not depend on their order, and each row's largest entries.

use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use super::Table;
use super::strip::read_floats;
use crate::balance::Balance;
use crate::error::{ensure, ensure_below};
use crate::simd::set_bits;
use crate::{Csr, Job, Result};

/// The fixed-point value of 1 in [`group_sums`].
pub const SUM_UNIT: f64 = (1u64 << 30) as f64;
/// Rows in one share of work.
const ROWS: usize = 1024;
const BATCH: usize = 128 * ROWS;

/// Adds up the rows of each of `count` groups in fixed point. Values must lie within ±2.
pub fn group_sums(table: Table, groups: &[u32], count: usize, job: &Job) -> Result<Vec<i64>> {
    let width = table.width();
    ensure(groups.len() == table.rows(), "each row needs a group")?;
    ensure(count.saturating_mul(width) <= 1 << 28, "too many groups")?;
    ensure_below(groups, count, "a group is out of range")?;
    let zeros = || vec![0i64; count * width];
    let add_rows = |mut sums: Vec<i64>, (rows, groups): (&[f32], &[u32])| {
        dispatch!(job.level, _simd => for (row, &group) in rows.chunks_exact(width).zip(groups) {
            for (sum, &value) in sums[group as usize * width..].iter_mut().zip(row) {
                *sum = sum.wrapping_add(to_fixed(value));
            }
        });
        job.check().map(|()| sums)
    };
    let join = |a: Vec<i64>, b: Vec<i64>| {
        Ok(a.into_iter().zip(b).map(|(a, b)| a.wrapping_add(b)).collect())
    };
    table
        .values()
        .par_chunks(ROWS * width)
        .zip(groups.par_chunks(ROWS))
        .try_fold(zeros, add_rows)
        .try_reduce(zeros, join)
}

/// Rounds by adding a number so large that the integer lands in the low bits, which vectorises.
#[inline(always)]
fn to_fixed(value: f32) -> i64 {
    const SHIFT: f64 = (3u64 << 51) as f64;
    (f64::from(value) * SUM_UNIT + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64
}

/// Keeps the `most[row]` largest entries above `least`, in column order and scaled to sum to 1.
pub fn largest_shares(table: Table, most: &[u32], least: f32, job: &Job) -> Result<Csr> {
    let width = table.width();
    ensure(most.len() == table.rows(), "each row needs a limit")?;
    ensure(least >= 0.0, "the least share must not be negative")?;
    let of_rows = |(rows, most): (&[f32], &[u32])| {
        let (mut part, mut kept) = (Csr::empty(width), Vec::new());
        for (row, most) in rows.chunks_exact(width).zip(most.iter().map(|&most| most as usize)) {
            kept.clear();
            dispatch!(job.level, simd => for (first, values) in (0..).step_by(32).zip(row.chunks(32)) {
                let [low, high] = read_floats(simd, values).map(|x| x.simd_gt(least).to_bitmask());
                kept.extend(set_bits(low | high << 16).map(|at| (first + at as u32, values[at])));
            });
            if kept.len() > most {
                kept.select_nth_unstable_by_key(most, |&(column, value): &(u32, f32)| {
                    (!value.to_bits(), column)
                });
                kept.truncate(most);
                kept.sort_unstable_by_key(|&(column, _)| column);
            }
            let total: f32 = kept.iter().map(|&(_, value)| value).sum();
            part.push(kept.iter().map(|&(column, value)| (column, value / total)));
        }
        job.check().map(|()| part)
    };
    // In batches, so that the result is not held twice.
    let mut whole = Csr::empty(width);
    for (rows, most) in table.values().chunks(BATCH * width).zip(most.chunks(BATCH)) {
        let parts =
            rows.par_chunks(ROWS * width).zip(most.par_chunks(ROWS)).balanced().map(of_rows);
        parts.collect::<Result<Vec<_>>>()?.into_iter().for_each(|part| whole.append(part));
    }
    Ok(whole)
}
