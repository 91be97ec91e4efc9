//! node2vec's second-order step, by rejection from the weighted first-order one.

use std::hint::select_unpredictable;
use std::ops::Range;

use rand::Rng;
use rayon::prelude::*;

use super::walker::Cursor;
use crate::alias::below;
use crate::error::ensure;
use crate::random::{Stream, derive, unit};
use crate::simd::prefetch;
use crate::{Csr, Job, Result};

pub struct Bias {
    /// The odds of going back, staying near and going far, with the larger of the last two as 1.
    back: f32,
    near: f32,
    far: f32,
    /// A Bloom filter of each row's columns, with a word for each entry.
    filter: Vec<u16>,
    /// Each row's total weight, where `back` is above 1.
    totals: Vec<f64>,
}

impl Bias {
    pub fn new(graph: &Csr, p: f32, q: f32, job: &Job) -> Result<Self> {
        ensure([p, q].iter().all(|odds| (1e-9..=1e9).contains(odds)), "p or q is out of range")?;
        let mut filter = vec![0; graph.entries()];
        graph.blocks_with(1 << 15, &mut filter).try_for_each(|(rows, words)| {
            let base = graph.span(rows.start).start;
            for row in rows {
                ensure(graph.row(row).0.is_sorted(), "each row's columns must be sorted")?;
                for &column in graph.row(row).0 {
                    let (word, mask) = fingerprint(graph.span(row), column);
                    words[word - base] |= mask;
                }
            }
            job.check()
        })?;
        let top = q.recip().max(1.0);
        let (back, near, far) = (p.recip() / top, top.recip(), q.recip() / top);
        let total = |row| graph.total(row);
        let totals = (0..if back > 1.0 { graph.rows() } else { 0 }).into_par_iter().map(total);
        Ok(Self { back, near, far, filter, totals: totals.collect() })
    }

    /// Lets each walk take its candidate or not.
    pub fn advance(
        &self,
        graph: &Csr,
        team: &mut [Cursor],
        walks: &mut [u32],
        random: &mut Stream,
    ) {
        let sure = self.near.min(self.far);
        for walk in team.iter_mut() {
            walk.verdict = unit(random.next_u64());
            let (word, mask) = fingerprint(walk.previous_row.clone(), walk.candidate);
            // A coin under both odds settles the step, and the filter's first word is in the cache.
            walk.probe = select_unpredictable(walk.verdict < sure, (0, 0), (word, mask));
            prefetch(self.filter.as_ptr().wrapping_add(walk.probe.0));
        }
        for walk in team {
            let taken = walk.previous_row.is_empty() || self.accepts(graph, walk, walks, random);
            let next = select_unpredictable(taken, walk.candidate as usize, 0);
            prefetch(graph.offsets().as_ptr().wrapping_add(next));
            // A rejected candidate is overwritten, since a walk that has choices takes one in the end.
            walks[walk.at + 1] = walk.candidate;
            walk.at += usize::from(taken);
            walk.rejections = select_unpredictable(taken, 0, walk.rejections + 1);
            walk.previous_row =
                select_unpredictable(taken, walk.row.clone(), walk.previous_row.clone());
        }
    }

    /// Says whether the walk steps now, to its candidate, which this may replace.
    #[inline(always)]
    fn accepts(&self, graph: &Csr, walk: &mut Cursor, walks: &[u32], random: &mut Stream) -> bool {
        let previous = walks[walk.at - 1];
        if walk.rejections > 2 * walk.row.len() {
            walk.candidate = self.draw_directly(graph, walk, previous, random);
            return true;
        }
        // Odds of going back above 1 would slow every step, so the excess is a choice of its own.
        if self.back > 1.0
            && let Ok(place) = graph.columns()[walk.row.clone()].binary_search(&previous)
        {
            let excess =
                f64::from(graph.values()[walk.row.start + place]) * f64::from(self.back - 1.0);
            if fine_unit(random) * (excess + self.totals[walks[walk.at] as usize]) < excess {
                walk.candidate = previous;
                return true;
            }
        }
        let (coin, (word, mask)) = (walk.verdict, walk.probe);
        if walk.candidate == previous {
            coin < self.back
        } else if (self.filter[word] & mask == mask) & ((coin < self.near) != (coin < self.far)) {
            coin < self.odds(graph, walk, previous, walk.candidate)
        } else {
            coin < self.far
        }
    }

    #[inline(always)]
    fn odds(&self, graph: &Csr, walk: &Cursor, previous: u32, node: u32) -> f32 {
        if node == previous {
            self.back
        } else if graph.columns()[walk.previous_row.clone()].binary_search(&node).is_ok() {
            self.near
        } else {
            self.far
        }
    }

    /// Draws from the step's distribution by a scan, which bounds the cost of any p and q.
    #[cold]
    fn draw_directly(&self, graph: &Csr, walk: &Cursor, previous: u32, random: &mut Stream) -> u32 {
        let (mut chosen, mut total) = (walk.candidate, 0.0);
        for entry in walk.row.clone() {
            let node = graph.columns()[entry];
            let odds = self.odds(graph, walk, previous, node);
            let weight = f64::from(graph.values()[entry]) * f64::from(odds);
            total += weight;
            if fine_unit(random) * total < weight {
                chosen = node;
            }
        }
        chosen
    }
}

/// A uniform number in [0, 1) with 53 bits.
fn fine_unit(random: &mut Stream) -> f64 {
    (random.next_u64() >> 11) as f64 / (1u64 << 53) as f64
}

/// The word of the filter that stands for `column` in `row`, and its bits there.
#[inline(always)]
fn fingerprint(row: Range<usize>, column: u32) -> (usize, u16) {
    let hash = derive(0, column.into());
    let mask = 1 << (hash & 15) | 1 << (hash >> 4 & 15) | 1 << (hash >> 8 & 15);
    (row.start + below(row.len(), hash).0, mask)
}
