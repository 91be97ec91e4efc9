//! Moving a strip of columns between tables.

use rayon::prelude::*;

use super::Table;
use crate::error::ensure;
use crate::{Job, Result};

/// Rows in one share of work.
const ROWS: usize = 1 << 10;

/// Copies the columns of `source` from `from` on to those of `target`, whose rows are `width` long,
/// from `to` on, as far as both reach.
pub fn copy_columns(
    (source, from): (Table, usize),
    (target, to): (&mut [f32], usize),
    width: usize,
    job: &Job,
) -> Result<()> {
    ensure(from < source.width() && to < width, "a column is out of range")?;
    ensure(source.rows().checked_mul(width) == Some(target.len()), "the tables differ in rows")?;
    let count = (source.width() - from).min(width - to);
    let sources = source.values().par_chunks(ROWS * source.width());
    target.par_chunks_mut(ROWS.saturating_mul(width)).zip(sources).try_for_each(|(out, rows)| {
        for (out, row) in out.chunks_exact_mut(width).zip(rows.chunks_exact(source.width())) {
            out[to..][..count].copy_from_slice(&row[from..][..count]);
        }
        job.check()
    })
}
