//! Sampling each token's dimension z (Eq. 9).

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use super::supervision::{Softmax, evidence_width};
use super::tally::Tally;
use super::{PIECE, Shard, pieces, token_blocks};
use crate::dense::Table;
use crate::error::{ensure, ensure_below};
use crate::random::{derive, key, unit};
use crate::simd::prefetch;
use crate::{Csr, Job, Result};

/// What a draw of z depends on.
pub struct TokenStep<'a> {
    pub shard: Shard<'a>,
    /// θ of the halo.
    pub theta: &'a Csr,
    /// The last draw.
    pub z: &'a [u16],
    /// The weight of all the graph's tokens in each dimension.
    pub totals: &'a [f32],
    /// β, and its sum over all nodes.
    pub beta: (f32, f32),
    /// η, the halo's evidence, and whether to use Eq. 9 as printed.
    pub supervision: Option<(Softmax, Table<'a>, bool)>,
    /// The fixed-point value of a weight of 1.
    pub unit: f32,
    pub key: u64,
}

/// What a draw of z saw.
#[derive(Debug, Default, Clone, Copy)]
pub struct TokenDraw {
    /// Σ w·ln Σₖ θₖφₖ over the tokens, each left out of its own φ, in fixed point.
    pub log_likelihood: i64,
    /// Tokens whose dimension changed.
    pub moved: u64,
}

impl TokenDraw {
    fn join(self, other: Self) -> Self {
        Self {
            log_likelihood: self.log_likelihood.wrapping_add(other.log_likelihood),
            moved: self.moved + other.moved,
        }
    }
}

/// Draws every token's dimension anew, given the last draw of all the others.
pub fn resample_tokens(step: &TokenStep, job: &Job) -> Result<(Vec<u16>, TokenDraw)> {
    step.check()?;
    let (tokens, dim) = (step.shard.tokens, step.theta.width());
    let mut z = vec![0; tokens.entries()];
    let draw_rows = |(rows, mut out): (Range<usize>, &mut [u16])| {
        let (mut counts, mut scratch, mut seen) =
            (Tally::new(dim), vec![0.0; 2 * dim], TokenDraw::default());
        for row in rows {
            let span = tokens.span(row);
            let out = out.split_off_mut(..span.len()).expect("each token has a place");
            count_row(tokens, step.z, row, &mut counts);
            let draw = |span, out: &mut [u16], scratch: &mut [f32]| dispatch!(job.level, simd => step.draw_span(simd, row, span, counts.sums(), out, scratch));
            seen = seen.join(if span.len() <= PIECE {
                draw(span, out, &mut scratch)
            } else {
                let draws = pieces(span)
                    .zip(out.par_chunks_mut(PIECE))
                    .map(|(span, out)| draw(span, out, &mut vec![0.0; 2 * dim]));
                draws.reduce(TokenDraw::default, TokenDraw::join)
            });
        }
        job.check().map(|()| seen)
    };
    let seen = token_blocks(tokens, &mut z)
        .map(draw_rows)
        .try_reduce(TokenDraw::default, |a, b| Ok(a.join(b)))?;
    Ok((z, seen))
}

impl TokenStep<'_> {
    fn check(&self) -> Result<()> {
        let dim = self.theta.width();
        self.shard.check(self.theta)?;
        check_tokens(self.shard.tokens, self.z, dim)?;
        ensure(self.totals.len() == dim, "each dimension needs a total")?;
        let fits = |(softmax, evidence, _): &(Softmax, Table, bool)| {
            (evidence.rows(), evidence.width())
                == (self.theta.rows(), evidence_width(softmax.classes()))
        };
        ensure(self.supervision.as_ref().is_none_or(fits), "the evidence has the wrong shape")
    }

    /// Eq. 9 for the tokens in `span` of one row, whose weight in each dimension is `counts`.
    #[inline(always)]
    fn draw_span<S: Simd>(
        &self,
        simd: S,
        row: usize,
        span: Range<usize>,
        counts: &[f32],
        out: &mut [u16],
        scratch: &mut [f32],
    ) -> TokenDraw {
        let (tokens, (beta, beta_sum)) = (self.shard.tokens, self.beta);
        let (row_key, row_start) =
            (key(self.key, &[self.shard.start.wrapping_add(row as u64)]), tokens.span(row).start);
        let (odds, sums) = scratch.split_at_mut(counts.len());
        let totals = &self.totals[..counts.len()];
        let mut seen = TokenDraw::default();
        for (token, out) in span.zip(out) {
            self.shard.prefetch(self.theta, token);
            let (owner, weight, current) = (
                tokens.columns()[token] as usize,
                tokens.values()[token],
                u32::from(self.z[token]),
            );
            let (dimensions, shares) = self.theta.row(owner);
            let Some(odds) = odds.get_mut(..dimensions.len()).filter(|odds| !odds.is_empty())
            else {
                *out = current as u16;
                continue;
            };
            let mut likelihood = f32::MIN_POSITIVE;
            for ((odds, &dimension), share) in odds.iter_mut().zip(dimensions).zip(shares) {
                let own = f32::from_bits(weight.to_bits() * u32::from(dimension == current));
                let (count, total) =
                    (counts[dimension as usize] - own, (totals[dimension as usize] - own).max(0.0));
                *odds = share * (count + beta) / (total + beta_sum);
                likelihood += *odds;
            }
            if let Some((softmax, evidence, as_printed)) = &self.supervision {
                if let Some(&later) = tokens.columns().get(token + 8) {
                    prefetch(
                        evidence.values().as_ptr().wrapping_add(later as usize * evidence.width()),
                    );
                }
                softmax.weigh(
                    simd,
                    evidence.row(owner),
                    (current, weight),
                    *as_printed,
                    dimensions,
                    odds,
                    sums,
                );
            }
            let drawn = dimensions[choose(odds, unit(derive(row_key, (token - row_start) as u64)))];
            *out = drawn as u16;
            seen = seen.join(TokenDraw {
                log_likelihood: (weight * self.unit * likelihood.ln()) as i64,
                moved: u64::from(drawn != current),
            });
        }
        seen
    }
}

/// The position that the uniform number `at` picks among `odds`, which are not empty.
#[inline(always)]
fn choose(odds: &[f32], at: f32) -> usize {
    let mut rest = at * odds.iter().sum::<f32>();
    let mut passed = 0;
    for odds in &odds[..odds.len() - 1] {
        rest -= odds;
        passed += usize::from(rest >= 0.0);
    }
    passed
}

/// Gives each token a first dimension, from the θ of one of its two ends at random.
///
/// Where that θ is empty, all dimensions are equally likely.
pub fn first_tokens(shard: Shard, theta: &Csr, seed: u64, job: &Job) -> Result<Vec<u16>> {
    shard.check(theta)?;
    let mut z = vec![0; shard.tokens.entries()];
    token_blocks(shard.tokens, &mut z).try_for_each(|(rows, out)| {
        let mut out = out.iter_mut();
        for row in rows {
            let row_key = key(seed, &[shard.start.wrapping_add(row as u64)]);
            for ((place, &owner), out) in (0..).zip(shard.tokens.row(row).0).zip(&mut out) {
                let bits = derive(row_key, place);
                let (dimensions, shares) =
                    theta.row(if bits & 1 == 0 { owner as usize } else { shard.first + row });
                *out = match dimensions {
                    [] => ((bits >> 1) % theta.width() as u64) as u16,
                    _ => dimensions[choose(shares, unit(bits))] as u16,
                };
            }
        }
        job.check()
    })?;
    Ok(z)
}

/// The counts behind φ: for each row, the weight of its tokens in each dimension.
pub fn count_tokens(tokens: &Csr, z: &[u16], dim: usize, job: &Job) -> Result<Csr> {
    ensure(dim <= 1 << 16, "dim is out of range")?;
    check_tokens(tokens, z, dim)?;
    let count_rows = |rows: Range<usize>| {
        let (mut counts, mut part) = (Tally::new(dim), Csr::empty(dim));
        for row in rows {
            count_row(tokens, z, row, &mut counts);
            part.push(counts.entries());
        }
        job.check().map(|()| part)
    };
    Ok(Csr::stack(
        tokens.blocks(PIECE).into_par_iter().map(count_rows).collect::<Result<_>>()?,
        dim,
    ))
}

#[inline(always)]
fn count_row(tokens: &Csr, z: &[u16], row: usize, counts: &mut Tally) {
    counts.clear();
    counts.add_span(
        tokens.span(row),
        #[inline(always)]
        |counts, span| {
            counts.add(
                z[span.clone()]
                    .iter()
                    .map(|&z| u32::from(z))
                    .zip(tokens.values()[span].iter().copied()),
            );
        },
    );
}

fn check_tokens(tokens: &Csr, z: &[u16], dim: usize) -> Result<()> {
    ensure(z.len() == tokens.entries(), "each token needs a dimension")?;
    ensure_below(z, dim, "a token's dimension is out of range")
}
