//! The SGD step on −log σ(u·v) − K·E log σ(−u·n), for a source u, its target v and negatives n.
//!
//! The second term does not involve v, so the two are sampled apart. *Attraction* takes a few
//! pairs at a time. *Repulsion* takes a few sources and negatives that they share, as a small
//! matrix product. Negatives can then come from any part, whichever part the target is in.

use std::array::from_fn;
use std::hint::black_box;
use std::ops::Add;

use fearless_simd::{Level, dispatch, f32x8, f32x16, prelude::*};

use super::rows::{LINE, Rows};
use super::shared::Shared;
use crate::simd::{prefetch_row, sigmoid};

/// Pairs, or repelled sources, in one step.
pub const GROUP: usize = 8;
/// Negatives that a group of sources shares.
pub const SHARED: usize = 5;
/// How many pairs ahead to prefetch.
const AHEAD: usize = 12;

/// A step moves a dot product by up to the rate times a row's squared length. Much beyond this
/// it overshoots, which lengthens the rows of hubs and so feeds on itself.
const STABLE: f32 = 1.5;

/// The rows of a source and a target.
pub type Pair = [u32; 2];

/// What a pair's dot product should become.
#[derive(Debug, Clone, Copy)]
pub enum Objective {
    /// Large, under the logistic loss. A pair's weight multiplies its gradient.
    Logistic,
    /// The pair's weight, under the squared loss with a penalty on the rows' squared lengths.
    Squared { penalty: f32 },
}

/// How to turn gradients into updates.
#[derive(Debug, Clone, Copy)]
pub struct Rule {
    pub objective: Objective,
    pub rate: f32,
    /// K, the weight of the negatives against one pair.
    pub negatives: usize,
    /// The pairs that one repelled source stands for, when K is [`SHARED`].
    pub pooled: usize,
}

impl Rule {
    /// How many sources to repel for each pair.
    pub fn repelled_per_pair(&self) -> f64 {
        self.negatives as f64 / (SHARED as f64 * self.pooled.max(1) as f64)
    }
}

/// Samples to train on. Empty lists of weights mean weights of 1.
#[derive(Debug, Default, Clone)]
pub struct Samples {
    pub pairs: Vec<Pair>,
    pub pair_weights: Vec<f32>,
    pub repelled: Vec<u32>,
    pub repelled_weights: Vec<f32>,
}

impl Samples {
    pub fn clear(&mut self) {
        self.pairs.clear();
        self.pair_weights.clear();
        self.repelled.clear();
        self.repelled_weights.clear();
    }
}

/// The summed loss of some pairs, their number, and the same two for negatives.
#[derive(Debug, Default, Clone, Copy)]
pub struct Loss(pub [f64; 4]);

impl Add for Loss {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(from_fn(|at| self.0[at] + other.0[at]))
    }
}

/// The tables that a bucket's sources and targets index, which may be one table.
pub struct Step<'a, C> {
    pub sources: Rows<'a, C>,
    pub targets: Rows<'a, C>,
    pub rule: Rule,
}

impl<C> Clone for Step<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for Step<'_, C> {}

impl<C: Shared> Step<'_, C> {
    /// Trains on `samples`, spreading the repulsions evenly among the attractions. Returns the
    /// loss of the first group of each.
    pub fn train(self, level: Level, samples: &Samples, mut negative: impl FnMut() -> u32) -> Loss {
        let groups = samples.repelled.len().div_ceil(GROUP);
        let negatives: Vec<u32> = (0..groups * SHARED).map(|_| negative()).collect();
        self.train_against(level, samples, negatives.as_chunks().0)
    }

    #[inline(never)]
    fn train_against(self, level: Level, samples: &Samples, negatives: &[[u32; SHARED]]) -> Loss {
        // The usual widths get loops of a known length.
        match self.sources.width {
            64 => dispatch!(level, simd => self.with_width(64).run(simd, samples, negatives)),
            128 => dispatch!(level, simd => self.with_width(128).run(simd, samples, negatives)),
            width => dispatch!(level, simd => self.with_width(width).run(simd, samples, negatives)),
        }
    }

    #[inline(always)]
    fn with_width(self, width: usize) -> Self {
        let (sources, targets) = (self.sources.with_width(width), self.targets.with_width(width));
        Self { sources, targets, ..self }
    }

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, samples: &Samples, negatives: &[[u32; SHARED]]) -> Loss {
        let attractions = samples.pairs.len().div_ceil(GROUP);
        let (mut attracted, mut repelled, mut loss) = (0, 0, Loss::default());
        while attracted < attractions || repelled < negatives.len() {
            if (2 * attracted + 1) * negatives.len() <= (2 * repelled + 1) * attractions {
                self.attract(simd, samples, attracted * GROUP, &mut loss);
                attracted += 1;
            } else {
                self.repel(simd, samples, negatives, repelled, &mut loss);
                repelled += 1;
            }
        }
        loss
    }

    /// Pulls together the group of pairs that starts at `first`.
    #[inline(always)]
    fn attract<S: Simd>(self, simd: S, samples: &Samples, first: usize, loss: &mut Loss) {
        let pairs = &samples.pairs[first..samples.pairs.len().min(first + GROUP)];
        let later = |at: usize| samples.pairs.get(first + at + AHEAD);
        // Hubs are what can run away, and they soon come first in some group.
        self.clip_length(simd, self.sources.row(pairs[0][0]));
        self.clip_length(simd, self.targets.row(pairs[0][1]));
        let mut sums = [f32x8::splat(simd, 0.0); GROUP];
        for (at, &[source, target]) in pairs.iter().enumerate() {
            if let Some(&[_, target]) = later(at) {
                prefetch_row(self.targets.row(target));
            }
            sums[at] = products(simd, self.sources.row(source), self.targets.row(target));
        }
        let dots = sum_each(sums);
        let weights = group_weights(simd, &samples.pair_weights, first, pairs.len());
        let errors = match self.rule.objective {
            Objective::Logistic => sigmoid(simd, -dots) * weights,
            // Errors are clipped, as in Huber's loss, so that no weight can make a step too long.
            Objective::Squared { penalty } => {
                self.shrink(simd, pairs, 1.0 - self.rule.rate * penalty);
                (weights - dots).max(-1.0).min(1.0)
            }
        };
        if first == 0 {
            loss.0[0] = self.pair_loss(&dots.as_slice()[..pairs.len()], weights.as_slice());
            loss.0[1] = pairs.len() as f64;
        }
        let gains = (errors * self.rule.rate).to_array();
        for (at, (&[source, target], gain)) in pairs.iter().zip(gains).enumerate() {
            if let Some(&[source, _]) = later(at) {
                prefetch_row(self.sources.row(source));
            }
            let (source, target) = (self.sources.row(source), self.targets.row(target));
            for (source, target) in lines(source).zip(lines(target)) {
                let (u, v) = (line(simd, source), line(simd, target));
                C::store(simd, source, v.mul_add(gain, u));
                C::store(simd, target, u.mul_add(gain, v));
            }
        }
    }

    /// Shortens a row whose squared length times the rate is past [`STABLE`].
    #[inline(always)]
    fn clip_length<S: Simd>(self, simd: S, row: &[C]) {
        let stride = products(simd, row, row).reduce_sum() * self.rule.rate;
        if stride > STABLE {
            scale(simd, row, (STABLE / stride).sqrt());
        }
    }

    #[inline(always)]
    fn shrink<S: Simd>(self, simd: S, pairs: &[Pair], factor: f32) {
        for &[source, target] in pairs {
            scale(simd, self.sources.row(source), factor);
            scale(simd, self.targets.row(target), factor);
        }
    }

    fn pair_loss(self, dots: &[f32], weights: &[f32]) -> f64 {
        let loss = |(&dot, &weight): (&f32, &f32)| match self.rule.objective {
            Objective::Logistic => softplus(-dot),
            Objective::Squared { .. } => f64::from(weight - dot).powi(2) / 2.0,
        };
        dots.iter().zip(weights).map(loss).sum()
    }

    /// Pushes one group of sources and its negatives apart.
    #[inline(always)]
    fn repel<S: Simd>(
        self,
        simd: S,
        samples: &Samples,
        negatives: &[[u32; SHARED]],
        group: usize,
        loss: &mut Loss,
    ) {
        let rest = &samples.repelled[group * GROUP..];
        let (members, later) = rest.split_at(rest.len().min(GROUP));
        let mut sources = [self.sources.row(members[0]); GROUP];
        for (source, &row) in sources.iter_mut().zip(members) {
            *source = self.sources.row(row);
        }
        let mut targets = [sources[0]; SHARED];
        for (target, &row) in targets.iter_mut().zip(&negatives[group]) {
            *target = self.targets.row(row);
        }
        let (width, lanes, zero) = (self.sources.width, S::f32s::LEN, S::f32s::splat(simd, 0.0));

        let mut dots = [[0.0; GROUP]; SHARED];
        for at in (0..GROUP).step_by(2) {
            for &row in later.iter().skip(at).take(2) {
                prefetch_row(self.sources.row(row));
            }
            let mut sums = [[zero; 2]; SHARED];
            for column in (0..width / lanes).map(|index| index * lanes) {
                let first: S::f32s = C::load(simd, &sources[at][..width][column..]);
                let second: S::f32s = C::load(simd, &sources[at + 1][..width][column..]);
                for (sums, target) in sums.iter_mut().zip(targets) {
                    let v: S::f32s = C::load(simd, &target[..width][column..]);
                    *sums = [first.mul_add(v, sums[0]), second.mul_add(v, sums[1])];
                }
            }
            for (dots, sums) in dots.iter_mut().zip(sums) {
                (dots[at], dots[at + 1]) = (sums[0].reduce_sum(), sums[1].reduce_sum());
            }
        }
        if group == 0 {
            loss.0[2] = dots.iter().map(|dots| softplus(dots[0])).sum();
            loss.0[3] = SHARED as f64;
        }

        let weights = group_weights(simd, &samples.repelled_weights, group * GROUP, members.len());
        let repeats = most_repeats(members) * most_repeats(&negatives[group]);
        // In memory, a gain costs one load; the compiler would rather spill forty broadcasts.
        let gains = black_box(self.repulsion_gains(simd, dots, weights, repeats));
        let mut upcoming = negatives.get(group + 1).into_iter().flatten();
        let sources = &sources[..members.len()];
        for column in (0..width / LINE).map(|index| index * LINE) {
            if let Some(&row) = upcoming.next() {
                prefetch_row(self.targets.row(row));
            }
            let mut changes = [f32x16::splat(simd, 0.0); SHARED];
            for (at, source) in sources.iter().enumerate() {
                let u = line(simd, &source[column..]);
                for (change, gains) in changes.iter_mut().zip(&gains) {
                    *change = u.mul_add(gains[at], *change);
                }
            }
            let mut old = changes;
            for (old, target) in old.iter_mut().zip(targets) {
                *old = line(simd, &target[..width][column..]);
            }
            for (at, source) in sources.iter().enumerate() {
                let mut u = line(simd, &source[column..]);
                for (v, gains) in old.iter().zip(&gains) {
                    u = v.mul_add(gains[at], u);
                }
                C::store(simd, &source[column..], u);
            }
            for (change, target) in changes.into_iter().zip(targets) {
                let cells = &target[..width][column..];
                C::store(simd, cells, change + line(simd, cells));
            }
        }
        upcoming.for_each(|&row| prefetch_row(self.targets.row(row)));
    }

    /// What each source and negative add of one another.
    ///
    /// A hub can fill a group, and its updates then add up to a step that overshoots further each
    /// time. So the step is scaled down until a bound on its matrix's norm is at most 1.
    #[inline(always)]
    fn repulsion_gains<S: Simd>(
        self,
        simd: S,
        mut dots: [[f32; GROUP]; SHARED],
        weights: f32x8<S>,
        repeats: u32,
    ) -> [[f32; GROUP]; SHARED] {
        let weights = weights * (-self.rule.rate * self.rule.pooled as f32);
        let mut squares = f32x8::splat(simd, 0.0);
        for dots in &mut dots {
            let gains = sigmoid(simd, f32x8::load_array_ref(simd, dots)) * weights;
            squares = gains.mul_add(gains, squares);
            gains.store_array(dots);
        }
        let bound = squares.reduce_sum() * repeats as f32;
        if bound > 1.0 {
            dots.as_flattened_mut().iter_mut().for_each(|gain| *gain /= bound.sqrt());
        }
        dots
    }
}

/// A row, one cache line at a time.
#[inline(always)]
fn lines<C>(row: &[C]) -> impl Iterator<Item = &[C; LINE]> {
    row.as_chunks().0.iter()
}

/// Lanes that add up to the dot product of two rows.
#[inline(always)]
fn products<S: Simd, C: Shared>(simd: S, first: &[C], second: &[C]) -> f32x8<S> {
    let mut sums = [f32x16::splat(simd, 0.0); 2];
    for (u, v) in lines(first).zip(lines(second)) {
        sums = [sums[1], line(simd, u).mul_add(line(simd, v), sums[0])];
    }
    let (low, high) = (sums[0] + sums[1]).split();
    low + high
}

/// The sum of each vector's lanes.
#[inline(always)]
fn sum_each<S: Simd>([a, b, c, d, e, f, g, h]: [f32x8<S>; GROUP]) -> f32x8<S> {
    #[inline(always)]
    fn fold<S: Simd>(a: f32x8<S>, b: f32x8<S>) -> f32x8<S> {
        a.unzip_low(b) + a.unzip_high(b)
    }
    fold(fold(fold(a, b), fold(c, d)), fold(fold(e, f), fold(g, h)))
}

#[inline(always)]
fn scale<S: Simd, C: Shared>(simd: S, row: &[C], factor: f32) {
    for cells in lines(row) {
        C::store(simd, cells, line(simd, cells) * factor);
    }
}

/// The weights of the `count` samples from `first` on, followed by zeros.
#[inline(always)]
fn group_weights<S: Simd>(simd: S, weights: &[f32], first: usize, count: usize) -> f32x8<S> {
    if weights.is_empty() && count == GROUP {
        return f32x8::splat(simd, 1.0);
    }
    let weight = |at| if at < count { *weights.get(first + at).unwrap_or(&1.0) } else { 0.0 };
    f32x8::load_array(simd, from_fn(weight))
}

/// How often the commonest of at most [`GROUP`] rows occurs.
#[inline(always)]
fn most_repeats(rows: &[u32]) -> u32 {
    let padded: [u32; GROUP] = from_fn(|at| *rows.get(at).unwrap_or(&u32::MAX));
    let mut counts = [0; GROUP];
    for &row in rows {
        counts = from_fn(|at| counts[at] + u32::from(padded[at] == row));
    }
    counts.into_iter().fold(1, u32::max)
}

/// −log σ(−x).
fn softplus(x: f32) -> f64 {
    f64::from(x.max(0.0) + (-x.abs()).exp().ln_1p())
}

#[inline(always)]
fn line<S: Simd, C: Shared>(simd: S, cells: &[C]) -> f32x16<S> {
    C::load(simd, cells)
}
