//! Sampling each token's dimension z (Eq. 9).

use std::mem::replace;
use std::ops::Range;

use fearless_simd::{dispatch, f32x8, prelude::*};
use rayon::prelude::*;

use super::accumulator::Accumulator;
use super::packed::Packed;
use super::supervision::{Softmax, evidence_width};
use super::{PIECE, Shard, pieces};
use crate::dense::Table;
use crate::error::{ensure, ensure_below};
use crate::random::{derive, key, unit};
use crate::simd::ln;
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
    /// A factor for each dimension's φ, by which nearly empty ones are favoured.
    pub boosts: &'a [f32],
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
    let sway = |row| {
        let supervision = step.supervision.as_ref();
        supervision.map_or(0.0, |(softmax, evidence, _)| softmax.sway(evidence.row(row)))
    };
    let theta = Packed::new(step.theta, sway, job)?;
    let mut z = vec![0; step.shard.tokens.entries()];
    let seen = step
        .shard
        .tokens
        .blocks_with(PIECE, &mut z)
        .map(|(rows, out)| {
            job.check()?;
            Ok(dispatch!(job.level, simd => step.draw_rows(simd, &theta, rows, out)))
        })
        .try_reduce(TokenDraw::default, |a, b| Ok(a.join(b)))?;
    Ok((z, seen))
}

/// One thread's working space.
struct Scratch {
    /// φ of the row's node in each dimension.
    phi: Vec<f32>,
    /// Running sums of a token's odds, and their supervised factors.
    odds: Vec<f32>,
    factors: Vec<f32>,
    /// Σₖ θₖφₖ of each token drawn so far.
    likelihoods: Vec<f32>,
}

impl Scratch {
    fn new(phi: Vec<f32>, tokens: usize) -> Self {
        Self {
            odds: phi.clone(),
            factors: phi.clone(),
            phi,
            likelihoods: Vec::with_capacity(tokens + 8),
        }
    }
}

impl TokenStep<'_> {
    fn check(&self) -> Result<()> {
        let dim = self.theta.width();
        self.shard.check(self.theta)?;
        check_tokens(self.shard.tokens, self.z, dim)?;
        ensure(
            [self.totals.len(), self.boosts.len()] == [dim; 2],
            "each dimension needs a total and a boost",
        )?;
        let fits = |(softmax, evidence, _): &(Softmax, Table, bool)| {
            (evidence.rows(), evidence.width())
                == (self.theta.rows(), evidence_width(softmax.classes()))
        };
        ensure(self.supervision.as_ref().is_none_or(fits), "the evidence has the wrong shape")
    }

    /// Eq. 9's middle factor, for a node with `count` in `dimension`, less a token of weight `own`.
    #[inline(always)]
    fn phi(&self, dimension: u32, count: f32, own: f32) -> f32 {
        self.boosts[dimension as usize] * (count - own + self.beta.0)
            / ((self.totals[dimension as usize] - own).max(0.0) + self.beta.1)
    }

    #[inline(always)]
    fn draw_rows<S: Simd>(
        &self,
        simd: S,
        theta: &Packed,
        rows: Range<usize>,
        out: &mut [u16],
    ) -> TokenDraw {
        let (tokens, dim) = (self.shard.tokens, self.theta.width());
        let unseen: Vec<_> =
            (0..dim as u32).map(|dimension| self.phi(dimension, 0.0, 0.0)).collect();
        let (mut counts, mut scratch) =
            (Accumulator::new(dim), Scratch::new(unseen.clone(), out.len()));
        let first = tokens.offsets()[rows.start];
        for row in rows {
            let span = tokens.span(row);
            let out = &mut out[span.start - first..span.end - first];
            count_row(tokens, self.z, row, &mut counts);
            for (dimension, count) in counts.entries() {
                scratch.phi[dimension as usize] = self.phi(dimension, count, 0.0);
            }
            if span.len() <= PIECE {
                self.draw_span(simd, theta, (row, &counts), span, out, &mut scratch);
            } else {
                let draw_piece = |(span, out): (Range<usize>, &mut [u16])| {
                    let mut own = Scratch::new(scratch.phi.clone(), out.len());
                    simd.vectorize(
                        #[inline(always)]
                        || self.draw_span(simd, theta, (row, &counts), span, out, &mut own),
                    );
                    own.likelihoods
                };
                let likelihoods: Vec<_> =
                    pieces(span).zip(out.par_chunks_mut(PIECE)).map(draw_piece).collect();
                scratch.likelihoods.extend(likelihoods.into_iter().flatten());
            }
            for (dimension, _) in counts.entries() {
                scratch.phi[dimension as usize] = unseen[dimension as usize];
            }
        }
        scratch.likelihoods.resize(out.len().next_multiple_of(8), 1.0);
        for lanes in scratch.likelihoods.as_chunks_mut::<8>().0 {
            *lanes = (ln(simd, f32x8::load_array(simd, *lanes).max(f32::MIN_POSITIVE)) * self.unit)
                .to_array();
        }
        let terms = scratch
            .likelihoods
            .iter()
            .zip(&tokens.values()[first..])
            .map(|(log, weight)| (log * weight) as i64);
        let moved = out.iter().zip(&self.z[first..]).filter(|(new, old)| new != old).count();
        TokenDraw { log_likelihood: terms.fold(0, i64::wrapping_add), moved: moved as u64 }
    }

    /// Eq. 9 for the tokens in `span` of one row, whose weight in each dimension is `counts`.
    #[inline(always)]
    fn draw_span<S: Simd>(
        &self,
        simd: S,
        theta: &Packed,
        (row, counts): (usize, &Accumulator),
        span: Range<usize>,
        out: &mut [u16],
        scratch: &mut Scratch,
    ) {
        let tokens = self.shard.tokens;
        let (row_key, row_start) =
            (key(self.key, &[self.shard.nodes[row].into()]), tokens.span(row).start);
        let (phi, done) = (&mut scratch.phi[..], scratch.likelihoods.len());
        scratch.likelihoods.resize(done + out.len(), 1.0);
        for ((token, out), likelihood) in span.zip(out).zip(&mut scratch.likelihoods[done..]) {
            self.shard.prefetch(theta, token);
            let (owner, weight, current) = (
                tokens.columns()[token] as usize,
                tokens.values()[token],
                u32::from(self.z[token]),
            );
            let shares = theta.row(owner);
            let Some(odds) = scratch
                .odds
                .get_mut(..shares.len())
                .filter(|odds| (1..=phi.len()).contains(&odds.len()))
            else {
                *out = current as u16;
                continue;
            };
            let with_own =
                replace(&mut phi[current as usize], self.phi(current, counts.get(current), weight));
            let terms = shares.entries().map(|(dimension, share)| share * phi[dimension as usize]);
            *likelihood = accumulate(terms.clone(), odds);
            let bits = derive(row_key, (token - row_start) as u64);
            if let Some((softmax, evidence, as_printed)) = &self.supervision {
                // The conditional is ρ times the unsupervised one plus a remainder, so the costly
                // factors are needed only for the 1 − ρ of draws that fall to the remainder.
                let flatness = 1.0 - (weight * shares.note).min(1.0);
                if unit(bits << 32) >= flatness {
                    softmax.factors(
                        simd,
                        evidence.row(owner),
                        (current, weight),
                        *as_printed,
                        shares,
                        &mut scratch.factors,
                    );
                    remainder(terms.zip(&scratch.factors), flatness, odds);
                }
            }
            phi[current as usize] = with_own;
            *out = shares.dimension(choose(odds, unit(bits))) as u16;
        }
    }
}

/// Turns the running sums of unsupervised odds into those of the supervised odds less `flatness`
/// times the unsupervised, both scaled to sum to 1.
#[inline(never)]
fn remainder<'a>(
    terms: impl Iterator<Item = (f32, &'a f32)> + Clone,
    flatness: f32,
    sums: &mut [f32],
) {
    let even = flatness * terms.clone().map(|(odds, factor)| odds * factor).sum::<f32>()
        / sums[sums.len() - 1];
    accumulate(terms.map(|(odds, factor)| odds * (factor - even).max(0.0)), sums);
}

/// Writes the running sums of `terms` to `sums`, and returns the last.
#[inline(always)]
fn accumulate(terms: impl Iterator<Item = f32>, sums: &mut [f32]) -> f32 {
    let mut total = 0.0;
    for (sum, term) in sums.iter_mut().zip(terms) {
        total += term;
        *sum = total;
    }
    total
}

/// The position that the uniform number `at` picks among running `sums`.
#[inline(always)]
fn choose(sums: &[f32], at: f32) -> usize {
    let (total, earlier) = sums.split_last().expect("there are sums");
    earlier.iter().filter(|&&sum| sum <= at * total).count()
}

/// Gives each token a first dimension, from the θ of one of its two ends at random.
///
/// Where that θ is empty, all dimensions are equally likely.
pub fn first_tokens(shard: Shard, theta: &Csr, seed: u64, job: &Job) -> Result<Vec<u16>> {
    shard.check(theta)?;
    let (packed, mut z) = (Packed::new(theta, |_| 0.0, job)?, vec![0; shard.tokens.entries()]);
    shard.tokens.blocks_with(PIECE, &mut z).try_for_each(|(rows, out)| {
        let mut out = out.iter_mut();
        for row in rows {
            let row_key = key(seed, &[shard.nodes[row].into()]);
            for ((place, token), out) in (0..).zip(shard.tokens.span(row)).zip(&mut out) {
                shard.prefetch(&packed, token);
                let owner = shard.tokens.columns()[token];
                let bits = derive(row_key, place);
                let shares = packed.row(if bits & 1 == 0 { owner as usize } else { row });
                *out = match shares.len() {
                    0 => ((bits >> 1) % theta.width() as u64) as u16,
                    count => {
                        let mut rest =
                            unit(bits) * shares.entries().map(|entry| entry.1).sum::<f32>();
                        let passed = shares.entries().take_while(|&(_, share)| {
                            rest -= share;
                            rest >= 0.0
                        });
                        shares.dimension(passed.count().min(count - 1)) as u16
                    }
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
        let (mut counts, mut part) = (Accumulator::new(dim), Csr::empty(dim));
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
fn count_row(tokens: &Csr, z: &[u16], row: usize, counts: &mut Accumulator) {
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
