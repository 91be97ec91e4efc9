//! Training on the pairs of nodes that lie near each other in walks.

use std::iter::repeat;

use rand::Rng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::END;
use super::rows::{Parts, Rows, ensure_shape, fits_cache};
use super::shared::{LockFree, Private, Shared};
use super::step::{Loss, Rule, Samples, Step};
use crate::alias::{Alias, below};
use crate::error::{ensure, ensure_below};
use crate::random::{Stream, stream, unit};
use crate::{Csr, Job, Result};

/// The distributions of negatives, one for each class of node.
pub struct Noise {
    parts: Parts,
    /// Row `class * parts + part` weighs the rows of that part.
    weights: Csr,
    rows: Alias<'static>,
    /// For each class, the parts by their total weight.
    shares: Alias<'static>,
}

impl Noise {
    pub fn new(weights: Csr, parts: Parts, job: &Job) -> Result<Self> {
        ensure(
            weights.rows() > 0 && weights.rows().is_multiple_of(parts.count()),
            "the noise needs a row for each class and part",
        )?;
        let rows = Alias::of_rows(weights.offsets(), weights.values(), job)?;
        let totals: Vec<f32> = (0..weights.rows()).map(|row| weights.total(row) as f32).collect();
        let offsets: Vec<usize> = (0..=totals.len()).step_by(parts.count()).collect();
        Ok(Self { parts, shares: Alias::of_rows(&offsets, &totals, job)?, weights, rows })
    }

    fn classes(&self) -> usize {
        self.weights.rows() / self.parts.count()
    }
}

/// Which pairs a walk gives.
#[derive(Debug, Clone, Copy)]
pub struct Windows {
    /// Each node is paired with its neighbours up to a distance drawn from 1 to this.
    pub reach: usize,
    /// The chance that the pairs on one side of a node are used.
    pub share: f32,
}

/// Sorts the pairs of a batch of walks into buckets and trains them.
pub struct WindowTrainer {
    slots: Vec<u32>,
    /// Each node's class, or nothing if there is one. Negatives have their pair's target's class.
    classes: Vec<u16>,
    noise: Noise,
    windows: Windows,
    /// Whether every thread trains on a single part at once.
    lock_free: bool,
    /// For each chunk of the batch, the samples of each source part, class and target part.
    chunks: Vec<Vec<Samples>>,
}

impl WindowTrainer {
    pub fn new(
        slots: Vec<u32>,
        classes: Vec<u16>,
        noise: Noise,
        windows: Windows,
        lock_free: bool,
    ) -> Result<Self> {
        let capacity = noise.weights.width() * noise.parts.count();
        ensure_below(&slots, capacity, "a slot is out of range")?;
        ensure_below(&classes, noise.classes(), "a class is out of range")?;
        ensure(classes.is_empty() || classes.len() == slots.len(), "each node needs a class")?;
        ensure(windows.reach > 0, "the window must not be empty")?;
        ensure(noise.parts.count() == 1 || !lock_free, "lock-free training needs a single part")?;
        Ok(Self { slots, classes, noise, windows, lock_free, chunks: Vec::new() })
    }

    /// One pass over `walks`, which are `length` apart. Both tables hold one part after another.
    pub fn train(
        &mut self,
        [vectors, contexts]: [&mut [f32]; 2],
        width: usize,
        (walks, length): (&[u32], usize),
        rule: Rule,
        key: u64,
        job: &Job,
    ) -> Result<Loss> {
        let (parts, rows) = (self.noise.parts.count(), self.noise.weights.width());
        ensure_shape(vectors, parts * rows, width)?;
        ensure_shape(contexts, parts * rows, width)?;
        ensure(rows > 0 && length > 0, "tables and walks must not be empty")?;
        // A chunk gives each bucket many pairs, so that few groups are left part full; but not so
        // many that the rows which it takes from a large table leave the cache between rounds.
        let per_bucket = if fits_cache(vectors) { 2048 } else { 512 };
        let per_chunk = (per_bucket * parts * parts).clamp(1 << 13, 1 << 17);
        self.bucket_pairs((walks, length), per_chunk, rule, key, job)?;
        let this = &*self;
        if this.lock_free {
            let tables = [vectors, contexts].map(|table| Rows::<LockFree>::new(table, width));
            let train = |chunk| {
                let step = Step { sources: tables[0], targets: tables[1], rule };
                this.train_bucket(step, chunk, [0, 0], key, job)
            };
            let losses = (0..this.chunks.len()).into_par_iter().map(train);
            return losses.try_reduce(Loss::default, |a, b| Ok(a + b));
        }
        let mut losses = Vec::new();
        let count = this.chunks.len();
        let stride = if fits_cache(vectors) { count.max(1) } else { 1 };
        for (first, round) in (0..count).step_by(stride).flat_map(|at| repeat(at).zip(0..parts)) {
            let mut targets: Vec<_> = contexts.chunks_mut(rows * width).enumerate().collect();
            targets.rotate_left(round);
            let buckets = vectors.par_chunks_mut(rows * width).enumerate().zip(targets);
            losses.par_extend(buckets.with_max_len(1).map(|((from, sources), (to, targets))| {
                let (sources, targets) = (Rows::new(sources, width), Rows::new(targets, width));
                let step = Step::<Private> { sources, targets, rule };
                (first..first + stride).try_fold(Loss::default(), |loss, chunk| {
                    Ok(loss + this.train_bucket(step, chunk, [from, to], key, job)?)
                })
            }));
        }
        losses.into_iter().try_fold(Loss::default(), |sum, loss: Result<Loss>| Ok(sum + loss?))
    }

    fn train_bucket<C: Shared>(
        &self,
        step: Step<C>,
        chunk: usize,
        [from, to]: [usize; 2],
        key: u64,
        job: &Job,
    ) -> Result<Loss> {
        let Noise { parts, weights, rows, .. } = &self.noise;
        let mut random = stream(key, &[1, chunk as u64, from as u64, to as u64]);
        let mut loss = Loss::default();
        for row in (to..weights.rows()).step_by(parts.count()) {
            let negative = || weights.columns()[rows.draw(weights.span(row), random.next_u64())];
            let samples = &self.chunks[chunk][from * weights.rows() + row];
            loss = loss + step.train(job.level, samples, negative);
        }
        job.check().map(|()| loss)
    }

    fn bucket_pairs(
        &mut self,
        (walks, length): (&[u32], usize),
        pairs_per_chunk: usize,
        rule: Rule,
        key: u64,
        job: &Job,
    ) -> Result<()> {
        let known = |&node: &u32| node == END || (node as usize) < self.slots.len();
        ensure(walks.par_iter().all(known), "a walk holds an unknown node")?;
        let (parts, lists) = (self.noise.parts.count(), self.noise.weights.rows());
        let pairs_per_walk = length.saturating_mul(self.windows.reach.min(length) + 1);
        let per_chunk = pairs_per_chunk.div_ceil(pairs_per_walk) * length;
        let mut chunks = std::mem::take(&mut self.chunks);
        chunks.resize(walks.len().div_ceil(per_chunk), Vec::new());
        let work = chunks.par_iter_mut().zip(walks.par_chunks(per_chunk)).enumerate();
        work.try_for_each(|(index, (buckets, walks))| {
            buckets.resize(parts * lists, Samples::default());
            buckets.iter_mut().for_each(Samples::clear);
            let (mut random, mut tokens) = (stream(key, &[0, index as u64]), Vec::new());
            walks.chunks(length).try_for_each(|walk| {
                tokens.clear();
                tokens.extend(walk.iter().take_while(|&&node| node != END).map(|&node| {
                    let (part, row) = self.noise.parts.locate(self.slots[node as usize]);
                    let class = self.classes.get(node as usize).map_or(0, |&class| class.into());
                    Token { row, part: part as u32, list: (class * parts + part) as u32 }
                }));
                self.bucket_walk(&tokens, rule.repelled_per_pair() as f32, buckets, &mut random);
                job.check()
            })?;
            // Sources that share negatives should be unrelated, or their noise adds up.
            buckets.iter_mut().for_each(|bucket| bucket.repelled.shuffle(&mut random));
            Ok(())
        })?;
        self.chunks = chunks;
        Ok(())
    }

    fn bucket_walk(
        &self,
        walk: &[Token],
        repels: f32,
        buckets: &mut [Samples],
        random: &mut Stream,
    ) {
        let Noise { parts, weights, shares, .. } = &self.noise;
        let Windows { reach, share } = self.windows;
        let mut owed = unit(random.next_u64());
        for (at, source) in walk.iter().enumerate() {
            let buckets = &mut buckets[source.part as usize * weights.rows()..][..weights.rows()];
            let (reach, sides) = (1 + below(reach, random.next_u64()).0, random.next_u64());
            let [left, right] =
                [sides, sides << 32].map(|bits| reach * usize::from(unit(bits) < share));
            let (first, last) =
                (at.saturating_sub(left), (walk.len() - 1).min(at.saturating_add(right)));
            let target = |nth: usize| walk[first + nth + usize::from(first + nth >= at)];
            for target in (0..last - first).map(target) {
                buckets[target.list as usize].pairs.push([source.row, target.row]);
            }
            owed += repels * (last - first) as f32;
            for _ in 0..owed as usize {
                let bits = random.next_u64();
                let class =
                    target(below(last - first, bits << 40).0).list as usize & !(parts.count() - 1);
                let list = shares.draw(class..class + parts.count(), bits);
                if !weights.span(list).is_empty() {
                    buckets[list].repelled.push(source.row);
                }
            }
            owed -= (owed as usize) as f32;
        }
    }
}

/// A node of a walk: where its rows are, and which row of the noise it belongs to.
#[derive(Clone, Copy)]
struct Token {
    row: u32,
    part: u32,
    list: u32,
}
