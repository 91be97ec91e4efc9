//! Vectors for new nodes, with all others frozen (LINE, section 4.3).

use fearless_simd::dispatch;
use rand::Rng;
use rayon::prelude::*;

use super::step::Rule;
use crate::alias::{Alias, below};
use crate::dense::Table;
use crate::error::ensure;
use crate::random::stream;
use crate::simd::dot;
use crate::{Csr, Job, Result};

/// Pairs that each new node is trained on.
const SAMPLES: usize = 256;

/// Fits a vector to each row of `links`, whose columns are rows of `targets`, against negatives
/// drawn evenly from `noise`. A row with no links gets zeros.
pub fn fold_in(
    links: &Csr,
    targets: Table,
    noise: Table,
    rule: Rule,
    key: u64,
    job: &Job,
) -> Result<Vec<f32>> {
    let width = targets.width();
    ensure(links.width() == targets.rows(), "the targets do not fit the links")?;
    ensure(noise.width() == width && noise.rows() > 0, "the noise does not fit the targets")?;
    let alias = Alias::of_rows(links.offsets(), links.values(), job)?;
    let mut vectors = vec![0.0; links.rows() * width];
    vectors.par_chunks_mut(width).enumerate().try_for_each(|(node, vector)| {
        let (span, mut random) = (links.span(node), stream(key, &[node as u64]));
        dispatch!(job.level, simd => {
            for sample in 0..if span.is_empty() { 0 } else { SAMPLES } {
                let rate = rule.rate * (1.0 - sample as f32 / SAMPLES as f32);
                for nth in 0..=rule.negatives {
                    let (other, sign) = if nth == 0 {
                        let entry = alias.draw(span.clone(), random.next_u64());
                        (targets.row(links.columns()[entry] as usize), 1.0)
                    } else {
                        (noise.row(below(noise.rows(), random.next_u64()).0), -1.0)
                    };
                    let gain = sign * rate / (1.0 + (sign * dot(simd, vector, other)).exp());
                    vector.iter_mut().zip(other).for_each(|(u, v)| *u += gain * v);
                }
            }
        });
        job.check()
    })?;
    Ok(vectors)
}
