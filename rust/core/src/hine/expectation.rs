//! Eq. 8 with the expectation of z in place of a draw.
//!
//! The matrix of tokens is symmetric, so node j's count in dimension k is about its weight times
//! θ_jk, and φ_kj is that over the dimension's total. The token "i has the neighbour j" then lies
//! in k with a chance in proportion to θ_ik·θ_jk / total_k.

use std::ops::Range;

use fearless_simd::{dispatch, f32x16, prelude::*};
use rayon::prelude::*;

use super::{PIECE, prior_weight};
use crate::balance::Balance;
use crate::csr::split;
use crate::dense::strip::{Line, lines_per_row, load, read_floats, write_floats};
use crate::error::ensure;
use crate::simd::prefetch_row;
use crate::{Csr, Job, Result};

/// How many neighbours ahead to prefetch.
const AHEAD: usize = 12;

/// What a pass in expectation depends on.
pub struct Expectation<'a> {
    pub tokens: &'a Csr,
    /// θ for each column of `tokens` at half precision, the nodes of its own rows first.
    pub theta: &'a [Line],
    /// One over each dimension's share of all weight, or 0 for a dimension that is to stay empty.
    pub inverse_shares: &'a [f32],
    /// Extra prior for each row, as a multiple of the row's weight.
    pub guides: Option<&'a Csr>,
    /// The neighbours' prior weighs as much as this many tokens at most.
    pub prior_tokens: f32,
}

/// Writes each row's expected parameter of Eq. 8, scaled to sum to 1, to `out`.
pub fn expected_theta(step: &Expectation, out: &mut [f32], job: &Job) -> Result<()> {
    let (tokens, dim) = (step.tokens, step.inverse_shares.len());
    let fits = lines_per_row(step.theta, tokens.width())? == dim.div_ceil(32);
    ensure(fits && tokens.rows() <= tokens.width(), "theta has the wrong shape")?;
    ensure(out.len() == tokens.rows() * dim, "the output has the wrong shape")?;
    ensure(
        step.guides.is_none_or(|guides| (guides.rows(), guides.width()) == (tokens.rows(), dim)),
        "the guides have the wrong shape",
    )?;
    let blocks = tokens.blocks(PIECE);
    let parts = split(out, blocks.iter().map(|rows| rows.len() * dim));
    blocks.into_par_iter().zip(parts).balanced().try_for_each(|(rows, out)| {
        dispatch!(job.level, simd => {
            let zeros = [f32x16::splat(simd, 0.0); 2];
            // At the default width, the sums stay in registers.
            match dim.div_ceil(32) {
                4 => step.update_rows(simd, rows, out, [zeros; 4]),
                lines => step.update_rows(simd, rows, out, vec![zeros; lines]),
            }
        });
        job.check()
    })
}

impl Expectation<'_> {
    /// `zeros` is a row of working space.
    #[inline(always)]
    fn update_rows<S: Simd, Row>(&self, simd: S, rows: Range<usize>, out: &mut [f32], zeros: Row)
    where
        Row: AsRef<[[f32x16<S>; 2]]> + AsMut<[[f32x16<S>; 2]]> + Clone,
    {
        let (tokens, lines) = (self.tokens, zeros.as_ref().len());
        let theta = |node: usize| &self.theta[node * lines..][..lines];
        let [mut own, mut sums] = [zeros.clone(), zeros.clone()];
        let (own, sums) = (own.as_mut(), sums.as_mut());
        for (row, out) in rows.zip(out.chunks_exact_mut(self.inverse_shares.len())) {
            let (span, weights) = (tokens.span(row), tokens.row(row).1);
            let inverses = self.inverse_shares.chunks(32);
            for ((own, words), inverses) in own.iter_mut().zip(theta(row)).zip(inverses) {
                let ([a, b], [c, d]) = (load(simd, words, true), read_floats(simd, inverses));
                *own = [a * c, b * d];
            }
            sums.copy_from_slice(zeros.as_ref());
            let total: f32 = weights.iter().sum();
            let prior = prior_weight(self.prior_tokens, span.len());
            for (token, weight) in span.zip(weights) {
                if let Some(&later) = tokens.columns().get(token + AHEAD) {
                    prefetch_row(theta(later as usize));
                }
                let other = theta(tokens.columns()[token] as usize);
                let mut odds = [f32x16::splat(simd, 0.0); 2];
                for (own, words) in own.iter().zip(other) {
                    let [a, b] = load(simd, words, true);
                    odds = [own[0].mul_add(a, odds[0]), own[1].mul_add(b, odds[1])];
                }
                let share = weight / total;
                let scale = share / ((odds[0] + odds[1]).reduce_sum() + 1e-20);
                for ((sums, own), words) in sums.iter_mut().zip(&*own).zip(other) {
                    let values = load(simd, words, true);
                    for part in 0..2 {
                        let factors = own[part].mul_add(scale, share * prior);
                        sums[part] = values[part].mul_add(factors, sums[part]);
                    }
                }
            }
            for (&sums, out) in sums.iter().zip(out.chunks_mut(32)) {
                write_floats(sums, out);
            }
            self.finish_row(simd, row, out);
        }
    }

    /// Adds the row's guides, clears the empty dimensions, and scales the row to sum to 1.
    #[inline(always)]
    fn finish_row<S: Simd>(&self, simd: S, row: usize, out: &mut [f32]) {
        if let Some(guides) = self.guides.filter(|_| !self.tokens.span(row).is_empty()) {
            let (dimensions, strengths) = guides.row(row);
            dimensions.iter().zip(strengths).for_each(|(&k, more)| out[k as usize] += more);
        }
        for (share, &inverse) in out.iter_mut().zip(self.inverse_shares) {
            *share = if inverse > 0.0 { *share } else { 0.0 };
        }
        let mut total = f32x16::splat(simd, 0.0);
        for shares in out.chunks(32) {
            let [a, b] = read_floats(simd, shares);
            total += a + b;
        }
        let scale = total.reduce_sum().max(f32::MIN_POSITIVE).recip();
        out.iter_mut().for_each(|share| *share *= scale);
    }
}
