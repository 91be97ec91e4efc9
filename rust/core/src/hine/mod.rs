//! HINE's Gibbs sampler (Chen and Wang, 2017, section 3.2).
//!
//! Each entry of the symmetric adjacency matrix is a token. The entry in row `j` and column `i` is
//! the token "node `i` has the neighbour `j`", so a row holds everything behind one column of φ.
//!
//! A sweep is [`resample_theta`], then [`resample_tokens`]. Each reads only what the step before it
//! wrote, so rows are independent: any number of threads or machines gives the same bytes. Sums
//! over all nodes are kept in fixed point, where order does not matter.

mod accumulator;
mod dirichlet;
mod expectation;
mod packed;
mod supervision;
mod theta;
mod tokens;

use std::ops::Range;

use rayon::prelude::*;

pub use expectation::{Expectation, expected_theta};
pub use supervision::{Softmax, evidence_width};
pub use theta::{ThetaDraw, ThetaStep, resample_theta};
pub use tokens::{TokenDraw, TokenStep, count_tokens, first_tokens, resample_tokens};

use self::packed::Packed;
use crate::error::ensure;
use crate::{Csr, Job, Result};

/// Tokens in one share of work. Longer rows are handled in pieces of this size.
const PIECE: usize = 1 << 12;
/// How many tokens ahead to prefetch.
const AHEAD: usize = 16;
/// The fixed-point value of 1 in the η gradient.
pub const GRADIENT_UNIT: f32 = (1u64 << 31) as f32;

/// Some rows of the token matrix: all of them, or one machine's part.
#[derive(Debug, Clone, Copy)]
pub struct Shard<'a> {
    /// The rows. Columns number the shard's halo: its own nodes, then their other neighbours.
    pub tokens: &'a Csr,
    /// Each row's node in the whole graph, which names its random streams.
    pub nodes: &'a [u32],
}

impl Shard<'_> {
    /// Checks that `theta` has a row for each node of the halo.
    fn check(&self, theta: &Csr) -> Result<()> {
        let halo = self.tokens.width();
        ensure(self.tokens.rows() <= halo, "the rows must lie in the halo")?;
        ensure(self.nodes.len() == self.tokens.rows(), "each row needs a node")?;
        ensure(theta.rows() == halo, "theta needs a row for each node of the halo")?;
        ensure((1..=1 << 16).contains(&theta.width()), "dim is out of range")
    }

    /// Asks for the θ row of a token shortly after `token`.
    #[inline(always)]
    fn prefetch(&self, theta: &Packed, token: usize) {
        if let Some(&later) = self.tokens.columns().get(token + AHEAD) {
            theta.prefetch(later);
        }
    }
}

/// The factor that keeps the neighbours' prior of a row of `tokens` tokens to `most` tokens' weight.
#[inline(always)]
fn prior_weight(most: f32, tokens: usize) -> f32 {
    (most / tokens as f32).min(1.0)
}

/// Cuts a long row into pieces.
fn pieces(span: Range<usize>) -> impl IndexedParallelIterator<Item = Range<usize>> {
    span.clone().into_par_iter().step_by(PIECE).map(move |start| start..span.end.min(start + PIECE))
}

/// For each entry, its rank among all entries by column and then row.
///
/// In a symmetric matrix that is the position of the entry's mirror image.
pub fn mirror(tokens: &Csr, job: &Job) -> Result<Vec<u32>> {
    ensure(tokens.entries() <= u32::MAX as usize, "too many tokens")?;
    let length = tokens.entries().div_ceil(rayon::current_num_threads().min(8)).max(1);
    let shares = || tokens.columns().par_chunks(length);
    let count = |share: &[u32]| {
        let mut counts = vec![0; tokens.width()];
        for columns in share.chunks(PIECE) {
            job.check()?;
            columns.iter().for_each(|&column| counts[column as usize] += 1);
        }
        Ok(counts)
    };
    let mut next: Vec<Vec<u32>> = shares().map(count).collect::<Result<_>>()?;
    let mut rank = 0;
    for column in 0..tokens.width() {
        for next in &mut next {
            rank += std::mem::replace(&mut next[column], rank);
        }
    }
    let mut ranks = vec![0; tokens.entries()];
    ranks.par_chunks_mut(length).zip(shares()).zip(next).try_for_each(
        |((ranks, share), mut next)| {
            for (ranks, columns) in ranks.chunks_mut(PIECE).zip(share.chunks(PIECE)) {
                job.check()?;
                for (rank, &column) in ranks.iter_mut().zip(columns) {
                    *rank = next[column as usize];
                    next[column as usize] += 1;
                }
            }
            Ok(())
        },
    )?;
    Ok(ranks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mirror_finds_the_transposed_entry() {
        let tokens = Csr::new(vec![0, 2, 4, 5], vec![1, 2, 0, 1, 0], vec![1.0; 5], 3).unwrap();
        assert_eq!(mirror(&tokens, &Job::default()).unwrap(), [2, 4, 0, 3, 1]);
    }
}
