//! A table of small random numbers.

use rand::Rng;
use rayon::prelude::*;

use crate::error::ensure;
use crate::random::{stream, unit};
use crate::{Job, Result};

/// Draws the first `dim` columns of each row uniformly from ±0.5 / `dim`, as word2vec does.
pub fn initialise(table: &mut [f32], width: usize, dim: usize, key: u64, job: &Job) -> Result<()> {
    ensure((1..=width).contains(&dim), "dim must be from 1 to the width")?;
    ensure(table.len().is_multiple_of(width), "the table must hold whole rows")?;
    table.par_chunks_mut(width.saturating_mul(256)).enumerate().try_for_each(|(index, rows)| {
        let (mut random, scale) = (stream(key, &[index as u64]), 1.0 / dim as f32);
        for row in rows.chunks_exact_mut(width) {
            row[..dim].fill_with(|| (unit(random.next_u64()) - 0.5) * scale);
        }
        job.check()
    })
}
