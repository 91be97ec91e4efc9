//! Rows of the product of two sparse matrices, where those rows are nearly full.

use rayon::prelude::*;

use crate::error::{ensure, ensure_below};
use crate::simd::prefetch;
use crate::{Csr, Job, Result};

/// Entries of the left matrix whose rows of the right one are fetched together.
const BATCH: usize = 16;

/// The given `rows` of `left` times `right`, as a table.
pub fn product_rows(left: &Csr, rows: &[u32], right: &Csr, job: &Job) -> Result<Vec<f32>> {
    let width = right.width();
    ensure(left.width() == right.rows() && width > 0, "the shapes do not fit")?;
    ensure(rows.len().saturating_mul(width) <= 1 << 30, "too many rows")?;
    ensure_below(rows, left.rows(), "a row is out of range")?;
    let mut table = vec![0.0; rows.len() * width];
    table.par_chunks_mut(width).zip(rows).try_for_each_init(Vec::new, |sums, (out, &row)| {
        sums.clear();
        sums.resize(width, 0.0);
        let (middles, weights) = left.row(row as usize);
        for (middles, weights) in middles.chunks(BATCH).zip(weights.chunks(BATCH)) {
            for entry in middles.iter().flat_map(|&at| right.span(at as usize).step_by(16)) {
                prefetch(&right.columns()[entry]);
                prefetch(&right.values()[entry]);
            }
            for (&middle, &weight) in middles.iter().zip(weights) {
                let (columns, values) = right.row(middle as usize);
                for (&column, &value) in columns.iter().zip(values) {
                    sums[column as usize] += f64::from(weight * value);
                }
            }
            job.check()?;
        }
        out.iter_mut().zip(&*sums).for_each(|(out, &sum)| *out = sum as f32);
        Ok(())
    })?;
    Ok(table)
}
