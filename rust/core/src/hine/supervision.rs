//! The softmax that predicts a node's class from the dimensions of its tokens.
//!
//! What a node's tokens need to know about it travels as a row of *evidence*: its class, one
//! over its total weight, two unused places, then η·z̄ for each class. With no class it is zeros.

use fearless_simd::{f32x4, prelude::*};

use super::GRADIENT_UNIT;
use super::accumulator::Accumulator;
use super::packed::Row;
use crate::Result;
use crate::dense::Table;
use crate::error::ensure;
use crate::simd::exp;

/// Four classes.
type Quad = [f32; 4];

/// The width of a row of evidence.
pub fn evidence_width(classes: usize) -> usize {
    4 + classes.next_multiple_of(4)
}

/// η, laid out by dimension with the classes padded to whole vectors.
pub struct Softmax {
    eta: Vec<Quad>,
    /// Added to the logits, so that the padding gets no probability.
    padding: Vec<Quad>,
    classes: usize,
    /// The most by which two dimensions differ in the gap between two classes' η, or more.
    spread: f32,
}

impl Softmax {
    /// `eta` has a row for each dimension and a column for each class.
    pub fn new(eta: Table, dim: usize) -> Result<Self> {
        ensure(eta.rows() == dim, "eta needs a row for each dimension")?;
        let (classes, quads) = (eta.width(), eta.width().div_ceil(4));
        let mut padded = vec![[0.0; 4]; dim * quads];
        for (dimension, row) in padded.chunks_mut(quads).enumerate() {
            row.as_flattened_mut()[..classes].copy_from_slice(eta.row(dimension));
        }
        let mut padding = vec![[0.0; 4]; quads];
        padding.as_flattened_mut()[classes..].fill(-1e30);
        let range = |class| {
            let column = || eta.values()[class..].iter().step_by(classes).copied();
            column().fold(f32::MIN, f32::max) - column().fold(f32::MAX, f32::min)
        };
        let spread = 2.0 * (0..classes).map(range).fold(0.0, f32::max);
        Ok(Self { eta: padded, padding, classes, spread })
    }

    pub fn classes(&self) -> usize {
        self.classes
    }

    #[inline(always)]
    fn row(&self, dimension: u32) -> &[Quad] {
        &self.eta[dimension as usize * self.padding.len()..][..self.padding.len()]
    }

    /// Fills in a node's `evidence`, adds its term of Eq. 10's sum to `gradient`, and says whether
    /// its class is the likeliest.
    #[inline(always)]
    pub(super) fn observe<S: Simd>(
        &self,
        simd: S,
        class: usize,
        counts: &Accumulator,
        evidence: &mut [f32],
        gradient: &mut [i64],
        errors: &mut Vec<Quad>,
    ) -> bool {
        let (head, logits) = evidence.as_chunks_mut::<4>().0.split_at_mut(1);
        let scale = counts.total().recip();
        head[0] = [class as f32, scale, 0.0, 0.0];
        let mut top = f32x4::splat(simd, f32::MIN);
        for (quad, logits) in logits.iter_mut().enumerate() {
            let mut sum = f32x4::splat(simd, 0.0);
            for (dimension, count) in counts.entries() {
                sum =
                    f32x4::load_array(simd, self.row(dimension)[quad]).mul_add(count * scale, sum);
            }
            *logits = sum.to_array();
            top = top.max(sum + f32x4::load_array(simd, self.padding[quad]));
        }
        let (top, mut total) = (top.reduce_max(), 0.0);
        errors.clear();
        for (&logits, &padding) in logits.iter().zip(&self.padding) {
            let odds =
                exp(simd, f32x4::load_array(simd, logits) + f32x4::load_array(simd, padding) - top);
            total += odds.reduce_sum();
            errors.push(odds.to_array());
        }
        let errors = &mut errors.as_flattened_mut()[..self.classes];
        errors[class] -= total;
        for (dimension, count) in counts.entries() {
            let factor = count * scale * (GRADIENT_UNIT / total);
            for (sum, error) in
                gradient[dimension as usize * self.classes..].iter_mut().zip(&*errors)
            {
                *sum = sum.wrapping_sub((error * factor) as i64);
            }
        }
        logits.as_flattened().iter().position(|&logit| logit == top) == Some(class)
    }

    /// A number s such that, for a node's token of weight w, Eq. 9's last factor is at least
    /// ρ = 1 − w·s times as large in any dimension as in any other. It is 0 if the node has no class.
    #[inline(always)]
    pub(super) fn sway(&self, evidence: &[f32]) -> f32 {
        evidence[1] * self.spread
    }

    /// Eq. 9's last factor: p(the node's class) with the token in each dimension of `theta`.
    ///
    /// With f the token's share of its node's weight and a = η·z̄ of the node's other tokens, the
    /// logits are f·η + c·a. Eq. 7 gives c = 1 − f; `as_printed` has c = −f.
    #[inline(always)]
    pub(super) fn factors<S: Simd>(
        &self,
        simd: S,
        evidence: &[f32],
        (current, weight): (u32, f32),
        as_printed: bool,
        theta: Row,
        factors: &mut [f32],
    ) {
        let (head, logits) = evidence.as_chunks::<4>().0.split_at(1);
        let (class, share) =
            ((head[0][0] as usize).min(self.classes - 1), (weight * head[0][1]).min(1.0));
        // `logits - share * η[current]` is (1 − f)·a, and `scale` turns that into c·a.
        let scale = match (share < 1.0 - 1e-5, as_printed) {
            (false, _) => 0.0,
            (true, false) => 1.0,
            (true, true) => -share / (1.0 - share),
        };
        let own = self.row(current);
        let own_class = logits.as_flattened()[class] - share * own.as_flattened()[class];
        for (factor, (dimension, _)) in factors.iter_mut().zip(theta.entries()) {
            let (row, mut sum) = (self.row(dimension), f32x4::splat(simd, 0.0));
            for (((&eta, &own), &logits), &padding) in
                row.iter().zip(own).zip(logits).zip(&self.padding)
            {
                let others = f32x4::load_array(simd, own)
                    .mul_add(-share, f32x4::load_array(simd, logits))
                    - own_class;
                let eta = f32x4::load_array(simd, eta) - row.as_flattened()[class];
                let gaps =
                    eta.mul_add(share, others.mul_add(scale, f32x4::load_array(simd, padding)));
                sum += exp(simd, gaps.min(60.0));
            }
            *factor = sum.reduce_sum().recip();
        }
    }
}
