//! Resampling θ (Eq. 8), and the sums that come with a pass over each node's own tokens.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use super::accumulator::Accumulator;
use super::dirichlet::Dirichlet;
use super::packed::Packed;
use super::supervision::{Softmax, evidence_width};
use super::{PIECE, Shard, prior_weight};
use crate::balance::Balance;
use crate::csr::split;
use crate::error::{ensure, ensure_below};
use crate::simd::prefetch;
use crate::{Csr, Job, Result, random};

/// What a draw of θ depends on.
pub struct ThetaStep<'a> {
    pub shard: Shard<'a>,
    /// The last draw, for the halo.
    pub theta: &'a Csr,
    /// The dimensions of the tokens that the shard's nodes own, found through `mirror`.
    pub z: &'a [u16],
    pub mirror: &'a [u32],
    /// Extra prior for each row, as a multiple of the row's weight.
    pub guides: Option<&'a Csr>,
    /// η and each row's class. A class past η's last means none.
    pub supervision: Option<(Softmax, &'a [u16])>,
    /// Entries under this share of a draw are rounded at random, to it or to 0.
    pub floor: f32,
    /// The neighbours' prior weighs as much as this many tokens at most. It may be infinite.
    pub prior_tokens: f32,
    /// The fixed-point value of a weight of 1.
    pub unit: f32,
    pub key: u64,
}

/// A new θ, and what the token step and the η step need.
pub struct ThetaDraw {
    pub theta: Csr,
    /// A row for each node, as [`Softmax`] describes; empty without supervision.
    pub evidence: Vec<f32>,
    /// The weight in each dimension, in fixed point.
    pub totals: Vec<i64>,
    /// Eq. 10's sum over nodes, by dimension and class, in fixed point.
    pub gradient: Vec<i64>,
    /// Nodes whose class is the likeliest, and nodes that have a class and tokens.
    pub right: u64,
    pub supervised: u64,
}

/// Draws each row's θ from Dir(its tokens' counts + its neighbours' weighted θ).
///
/// That parameter, scaled to sum to 1, is also added to the row of `mean`, if there is one.
pub fn resample_theta(step: &ThetaStep, mean: Option<&mut [f32]>, job: &Job) -> Result<ThetaDraw> {
    step.check()?;
    let (tokens, dim) = (step.shard.tokens, step.theta.width());
    ensure(
        mean.as_ref().is_none_or(|mean| mean.len() == tokens.rows() * dim),
        "the mean has the wrong shape",
    )?;
    let classes = step.supervision.as_ref().map_or(0, |(softmax, _)| softmax.classes());
    let (evidence_width, mean_width) = (
        if classes > 0 { evidence_width(classes) } else { 0 },
        if mean.is_some() { dim } else { 0 },
    );
    let (last, blocks) = (Packed::new(step.theta, |_| 0.0, job)?, tokens.blocks(PIECE));
    let mut evidence = vec![0.0; tokens.rows() * evidence_width];
    let mut thetas = vec![Csr::empty(dim); blocks.len()];
    let evidences = split(&mut evidence, blocks.iter().map(|rows| rows.len() * evidence_width));
    let means = split(mean.unwrap_or_default(), blocks.iter().map(|rows| rows.len() * mean_width));
    let sums = (blocks, &mut thetas, evidences, means)
        .into_par_iter()
        .balanced()
        .try_fold(
            || Sums::new(dim, classes),
            |mut sums, (rows, theta, evidence, mean)| {
                let out = Block { theta, evidence, mean };
                dispatch!(job.level, simd => step.draw_rows(simd, &last, rows, out, &mut sums));
                job.check().map(|()| sums)
            },
        )
        .try_reduce(|| Sums::new(dim, classes), |a, b| Ok(a.join(&b)))?;
    let Sums { totals, gradient, right, supervised } = sums;
    Ok(ThetaDraw { theta: Csr::stack(thetas, dim), evidence, totals, gradient, right, supervised })
}

/// Where the results of some rows go.
struct Block<'a> {
    theta: &'a mut Csr,
    evidence: &'a mut [f32],
    mean: &'a mut [f32],
}

struct Sums {
    totals: Vec<i64>,
    gradient: Vec<i64>,
    right: u64,
    supervised: u64,
}

impl Sums {
    fn new(dim: usize, classes: usize) -> Self {
        Self { totals: vec![0; dim], gradient: vec![0; dim * classes], right: 0, supervised: 0 }
    }

    fn join(mut self, other: &Self) -> Self {
        let parts = other.totals.iter().chain(&other.gradient);
        for (sum, part) in self.totals.iter_mut().chain(&mut self.gradient).zip(parts) {
            *sum = sum.wrapping_add(*part);
        }
        Self {
            right: self.right + other.right,
            supervised: self.supervised + other.supervised,
            ..self
        }
    }
}

impl ThetaStep<'_> {
    fn check(&self) -> Result<()> {
        let (tokens, dim) = (self.shard.tokens, self.theta.width());
        self.shard.check(self.theta)?;
        ensure(self.mirror.len() == tokens.entries(), "each token needs a mirror")?;
        ensure_below(self.mirror, self.z.len(), "a mirror is out of range")?;
        ensure_below(self.z, dim, "a token's dimension is out of range")?;
        ensure(
            self.guides
                .is_none_or(|guides| (guides.rows(), guides.width()) == (tokens.rows(), dim)),
            "the guides have the wrong shape",
        )?;
        ensure(
            self.supervision.as_ref().is_none_or(|(_, classes)| classes.len() == tokens.rows()),
            "each row needs a class",
        )
    }

    #[inline(always)]
    fn draw_rows<S: Simd>(
        &self,
        simd: S,
        last: &Packed,
        rows: Range<usize>,
        Block { theta, evidence, mean }: Block,
        sums: &mut Sums,
    ) {
        let (tokens, dim) = (self.shard.tokens, self.theta.width());
        let (mut alpha, mut dirichlet, mut errors) =
            (Accumulator::new(dim), Dirichlet::new(dim), Vec::new());
        let width = evidence.len() / rows.len();
        for (index, row) in rows.enumerate() {
            alpha.add_span(
                tokens.span(row),
                #[inline(always)]
                |alpha, span| self.add_own_tokens(alpha, span),
            );
            for (dimension, count) in alpha.entries() {
                let total = &mut sums.totals[dimension as usize];
                *total = total.wrapping_add((count * self.unit) as i64);
            }
            if let Some((softmax, classes)) = &self.supervision {
                let (class, evidence) =
                    (usize::from(classes[row]), &mut evidence[index * width..][..width]);
                if class < softmax.classes() && !tokens.span(row).is_empty() {
                    sums.right += u64::from(softmax.observe(
                        simd,
                        class,
                        &alpha,
                        evidence,
                        &mut sums.gradient,
                        &mut errors,
                    ));
                    sums.supervised += 1;
                }
            }
            if let Some((dimensions, strengths)) = self.guides.map(|guides| guides.row(row)) {
                let weight = alpha.total();
                alpha.add(
                    dimensions
                        .iter()
                        .zip(strengths)
                        .map(|(&dimension, strength)| (dimension, strength * weight)),
                );
            }
            let prior = prior_weight(self.prior_tokens, tokens.span(row).len());
            alpha.add_span(
                tokens.span(row),
                #[inline(always)]
                |alpha, span| self.add_prior(alpha, last, span, prior),
            );
            let dimensions = alpha.drain(dirichlet.reset(alpha.len()));
            let mean = mean.get_mut(index * dim..(index + 1) * dim);
            if let Some(mean) = &mean {
                dimensions.iter().for_each(|&dimension| {
                    prefetch(mean.as_ptr().wrapping_add(dimension as usize))
                });
            }
            let key = random::key(self.key, &[self.shard.nodes[row].into()]);
            theta.push(dirichlet.draw(simd, dimensions, self.floor, key));
            if let Some(mean) = mean {
                for (&dimension, share) in dimensions.iter().zip(dirichlet.mean(simd)) {
                    mean[dimension as usize] += share;
                }
            }
        }
    }

    /// Eq. 8's nᵢ.
    #[inline(always)]
    fn add_own_tokens(&self, alpha: &mut Accumulator, span: Range<usize>) {
        let dimensions = self.mirror[span.clone()].iter().map(|&at| u32::from(self.z[at as usize]));
        alpha.add(dimensions.zip(self.shard.tokens.values()[span].iter().copied()));
    }

    /// The parameter of the Markov random field's prior (Eq. 6), times `factor`.
    #[inline(always)]
    fn add_prior(&self, alpha: &mut Accumulator, theta: &Packed, span: Range<usize>, factor: f32) {
        let tokens = self.shard.tokens;
        for token in span {
            self.shard.prefetch(theta, token);
            if let Some(&later) = self.mirror.get(token + 32) {
                prefetch(self.z.as_ptr().wrapping_add(later as usize));
            }
            let (weight, neighbour) =
                (factor * tokens.values()[token], tokens.columns()[token] as usize);
            alpha.add(theta.row(neighbour).entries().map(|(at, share)| (at, weight * share)));
        }
    }
}
