//! Training on edges, as LINE and graph factorization do.

use rand::Rng;
use rayon::prelude::*;

use super::rows::{Parts, Rows, ensure_shape, fits_cache};
use super::shared::{LockFree, Private, Shared};
use super::step::{Loss, Pair, Rule, Samples, Step};
use crate::alias::{Alias, below};
use crate::error::{ensure, ensure_below};
use crate::random::{Stream, stream};
use crate::simd::prefetch;
use crate::{Csr, Job, Result};

/// Pairs that are drawn at once, and then trained on.
const CHUNK: usize = 2048;

/// How a chunk is drawn. Every edge and source comes up in proportion to its weight either way,
/// but a table that outgrows the cache is worth some independence between samples.
#[derive(Clone, Copy)]
struct Locality {
    /// Neighbouring slots of the alias table that are used together. Their edges share sources.
    run: usize,
    /// Whether to repel sources of the chunk's own pairs, which takes a bucket of all the edges.
    reuses_sources: bool,
}

/// Splits a shard, whose row `r` is node `first + r`, into buckets: the pairs and weights from
/// part `i` to part `j` come at `i * parts + j`, in the shard's order.
pub fn bucket_edges(
    shard: &Csr,
    first: usize,
    slots: &[u32],
    parts: Parts,
    job: &Job,
) -> Result<Vec<(Vec<Pair>, Vec<f32>)>> {
    let nodes = first.saturating_add(shard.rows()).max(shard.width());
    ensure(nodes <= slots.len(), "each node needs a slot")?;
    let split = |rows: std::ops::Range<usize>| {
        let mut buckets = vec![Vec::new(); parts.count().pow(2)];
        for row in rows {
            let ((from, source), (columns, weights)) =
                (parts.locate(slots[first + row]), shard.row(row));
            for (&column, &weight) in columns.iter().zip(weights) {
                let (to, target) = parts.locate(slots[column as usize]);
                buckets[from * parts.count() + to].push(([source, target], weight));
            }
        }
        job.check().map(|()| buckets)
    };
    let blocks: Vec<_> = shard.blocks(1 << 20).into_par_iter().map(split).collect::<Result<_>>()?;
    let join = |bucket: usize| {
        let count = blocks.iter().map(|block| block[bucket].len()).sum();
        let mut joined = (Vec::with_capacity(count), Vec::with_capacity(count));
        blocks.iter().for_each(|block| joined.extend(block[bucket].iter().copied()));
        job.check().map(|()| joined)
    };
    (0..parts.count().pow(2)).into_par_iter().map(join).collect()
}

/// A way to draw items, and the weights that multiply their gradients, if any.
pub struct Sampler<'a> {
    pub alias: Alias<'a>,
    pub weights: &'a [f32],
}

/// One round of one bucket: all that its training depends on, besides its rows and the rule.
pub struct Visit<'a> {
    pub pairs: &'a [Pair],
    pub edges: Sampler<'a>,
    /// The rows of the sources' part, to be repelled from those of the targets' part.
    pub sources: Sampler<'a>,
    pub noise: Alias<'a>,
    /// How many pairs, and how many repelled sources, to draw.
    pub counts: [usize; 2],
    pub key: u64,
}

/// The rows of one or two parts. The first visit goes from the first part to the second, and the
/// next one back. With one part, sources and targets are rows of the same table.
pub struct Task<'a> {
    pub first: &'a mut [f32],
    pub second: Option<&'a mut [f32]>,
    pub width: usize,
    pub visits: Vec<Visit<'a>>,
}

/// Runs tasks side by side, and returns the loss of each. If `lock_free`, all threads work on each.
pub fn train_edges(tasks: Vec<Task>, rule: Rule, lock_free: bool, job: &Job) -> Result<Vec<Loss>> {
    tasks.into_par_iter().with_max_len(1).map(|task| task.run(rule, lock_free, job)).collect()
}

impl Task<'_> {
    fn run(self, rule: Rule, lock_free: bool, job: &Job) -> Result<Loss> {
        let (width, rows) = (self.width, self.first.len() / self.width.max(1));
        ensure(rows > 0, "a part must have rows")?;
        ensure_shape(self.first, rows, width)?;
        self.second.iter().try_for_each(|second| ensure_shape(second, rows, width))?;
        let locality = match fits_cache(self.first) {
            true => Locality { run: 8, reuses_sources: false },
            false => Locality { run: 128, reuses_sources: lock_free },
        };
        let mut tables = [Some(self.first), self.second];
        let mut loss = Loss::default();
        for visit in &self.visits {
            ensure(visit.counts[0] == 0 || !visit.pairs.is_empty(), "there are no edges to draw")?;
            let chunks = visit.counts[0].max(visit.counts[1]).div_ceil(CHUNK);
            let plan = Plan { rows, chunks, locality };
            loss = loss
                + if lock_free {
                    let step = step_on::<LockFree>(&mut tables, width, rule);
                    let train = |samples: &mut _, at| visit.train(step, plan, at, samples, job);
                    let losses = (0..chunks).into_par_iter().map_init(Samples::default, train);
                    losses.try_reduce(Loss::default, |a, b| Ok(a + b))?
                } else {
                    let step = step_on::<Private>(&mut tables, width, rule);
                    let samples = &mut Samples::default();
                    (0..chunks).try_fold(Loss::default(), |sum, at| {
                        Ok(sum + visit.train(step, plan, at, samples, job)?)
                    })?
                };
            tables.reverse();
        }
        Ok(loss)
    }
}

/// The step from the first table to the second, or within the only one.
fn step_on<'a, C: Shared>(
    tables: &'a mut [Option<&mut [f32]>; 2],
    width: usize,
    rule: Rule,
) -> Step<'a, C> {
    let views: Vec<_> = tables.iter_mut().flatten().map(|table| Rows::new(table, width)).collect();
    Step { sources: views[0], targets: views[views.len() - 1], rule }
}

/// How a visit to parts of `rows` rows is cut into chunks.
#[derive(Clone, Copy)]
struct Plan {
    rows: usize,
    chunks: usize,
    locality: Locality,
}

impl Visit<'_> {
    /// Draws one chunk of samples, and trains on it.
    fn train<C: Shared>(
        &self,
        step: Step<C>,
        Plan { rows, chunks, locality }: Plan,
        chunk: usize,
        samples: &mut Samples,
        job: &Job,
    ) -> Result<Loss> {
        let mut random = stream(self.key, &[chunk as u64]);
        let counts = self.counts.map(|all| all / chunks + usize::from(chunk < all % chunks));
        self.draw(counts, rows, locality, samples, &mut random)?;
        let negative = || self.noise.draw(0..rows, random.next_u64()).min(rows - 1) as u32;
        let loss = step.train(job.level, samples, negative);
        job.advance(counts[0]).map(|()| loss)
    }

    /// Fills `samples`. The caller's arrays are large and unchecked, so what is drawn is checked.
    fn draw(
        &self,
        counts: [usize; 2],
        rows: usize,
        locality: Locality,
        samples: &mut Samples,
        random: &mut Stream,
    ) -> Result<()> {
        samples.clear();
        let drawn = &mut [0; CHUNK][..counts[0]];
        self.draw_edges(drawn, locality.run, random);
        samples.pairs.extend(drawn.iter().map(|&edge| self.pairs[edge]));
        let source = |_| match locality.reuses_sources && counts[0] > 0 {
            true => samples.pairs[below(counts[0], random.next_u64()).0][0],
            false => self.sources.alias.draw(0..rows, random.next_u64()).min(rows - 1) as u32,
        };
        samples.repelled.extend((0..counts[1]).map(source));
        if !self.edges.weights.is_empty() {
            samples
                .pair_weights
                .extend(drawn.iter().filter_map(|&edge| self.edges.weights.get(edge)));
            let weights =
                samples.repelled.iter().filter_map(|&row| self.sources.weights.get(row as usize));
            samples.repelled_weights.extend(weights);
        }
        ensure_below(samples.pairs.as_flattened(), rows, "an edge is out of range")
    }

    /// Fills `drawn` with positions of edges. All runs are asked for before any is read.
    fn draw_edges(&self, drawn: &mut [usize], run: usize, random: &mut Stream) {
        let (edges, alias) = (self.pairs.len(), &self.edges.alias);
        for run in drawn.chunks_mut(run) {
            run[0] = below(edges, random.next_u64()).0;
            for place in (run[0]..=run[0] + run.len()).step_by(8) {
                prefetch(alias.slots.as_ptr().wrapping_add(place));
                prefetch(self.pairs.as_ptr().wrapping_add(place));
            }
        }
        for run in drawn.chunks_mut(run) {
            let mut place = run[0];
            for edge in run {
                *edge = alias.toss(0, place, random.next_u32()).min(edges - 1);
                place = if place + 1 < edges { place + 1 } else { 0 };
            }
        }
    }
}
