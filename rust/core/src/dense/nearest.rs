//! Exact search for the largest dot products or cosines.

use fearless_simd::{dispatch, f32x16, prelude::*};
use rayon::prelude::*;

use super::Table;
use crate::balance::Balance;
use crate::error::{ensure, ensure_below};
use crate::simd::{dot, set_bits};
use crate::{Job, Result};

/// Queries that are scored side by side, one to a SIMD lane.
const LANES: usize = 16;
/// Candidates that are scored at once.
const DEPTH: usize = 6;
/// Queries, and candidates, in one share of work.
const QUERIES: usize = 256;
const CANDIDATES: usize = 1 << 14;

/// For each query its `k` best rows and their scores, best first. Ties go to the earlier candidate.
#[derive(Debug, PartialEq)]
pub struct Nearest {
    pub rows: Vec<u32>,
    pub scores: Vec<f32>,
}

/// Finds the `k` rows among `candidates` of `table` with the largest dot product with each query.
///
/// With `cosine`, each candidate is first scaled to unit length.
pub fn nearest(
    queries: Table,
    table: Table,
    candidates: &[u32],
    k: usize,
    cosine: bool,
    job: &Job,
) -> Result<Nearest> {
    ensure(queries.width() == table.width(), "queries and candidates differ in width")?;
    ensure((1..=candidates.len()).contains(&k), "k must be from 1 to the number of candidates")?;
    ensure_below(candidates, table.rows(), "a candidate is out of range")?;
    let mut rows = vec![0; queries.rows() * k];
    let mut scores = vec![0.0; rows.len()];
    let outputs = rows.par_chunks_mut(QUERIES * k).zip(scores.par_chunks_mut(QUERIES * k));
    queries.values().par_chunks(QUERIES * table.width()).zip(outputs).balanced().try_for_each(
        |(queries, (rows, scores))| {
            let panels = transpose(queries, table.width());
            let search = |candidates| {
                job.check()?;
                let mut best = Best::new(queries.len() / table.width(), k);
                dispatch!(job.level, simd => best.scan(simd, &panels, table, candidates, cosine));
                Ok(best)
            };
            let best =
                candidates.par_chunks(CANDIDATES).map(search).try_reduce_with(|a, b| Ok(a.join(b)));
            for (at, (score, row)) in
                best.expect("there are candidates")?.entries.into_iter().enumerate()
            {
                (rows[at], scores[at]) = (row, score);
            }
            Ok(())
        },
    )?;
    Ok(Nearest { rows, scores })
}

/// Lays queries out in panels of [`LANES`], column by column.
fn transpose(queries: &[f32], width: usize) -> Vec<[f32; LANES]> {
    let mut panels = vec![[0.0; LANES]; (queries.len() / width).div_ceil(LANES) * width];
    for (index, query) in queries.chunks_exact(width).enumerate() {
        for (lanes, &value) in panels[index / LANES * width..].iter_mut().zip(query) {
            lanes[index % LANES] = value;
        }
    }
    panels
}

/// The best `(score, row)` so far, `k` for each query.
struct Best {
    entries: Vec<(f32, u32)>,
    /// Each query's `k`-th best score, padded to whole panels.
    floors: Vec<f32>,
    k: usize,
}

impl Best {
    fn new(queries: usize, k: usize) -> Self {
        let mut floors = vec![f32::NEG_INFINITY; queries];
        floors.resize(queries.next_multiple_of(LANES), f32::INFINITY);
        Self { entries: vec![(f32::NEG_INFINITY, 0); queries * k], floors, k }
    }

    #[inline(always)]
    fn offer(&mut self, query: usize, score: f32, row: u32) {
        if score > self.floors[query] {
            let list = &mut self.entries[query * self.k..][..self.k];
            let mut at = self.k - 1;
            while at > 0 && list[at - 1].0 < score {
                list[at] = list[at - 1];
                at -= 1;
            }
            list[at] = (score, row);
            self.floors[query] = list[self.k - 1].0;
        }
    }

    fn join(mut self, later: Self) -> Self {
        for (at, (score, row)) in later.entries.into_iter().enumerate() {
            self.offer(at / self.k, score, row);
        }
        self
    }

    #[inline(always)]
    fn scan<S: Simd>(
        &mut self,
        simd: S,
        panels: &[[f32; LANES]],
        table: Table,
        candidates: &[u32],
        cosine: bool,
    ) {
        let width = table.width();
        for group in candidates.chunks(DEPTH) {
            let mut rows = [&table.values()[..width]; DEPTH];
            let mut scales = [1.0; DEPTH];
            for (at, &candidate) in group.iter().enumerate() {
                rows[at] = table.row(candidate as usize);
                if cosine {
                    scales[at] =
                        dot(simd, rows[at], rows[at]).max(f32::MIN_POSITIVE).sqrt().recip();
                }
            }
            for (index, panel) in panels.chunks_exact(width).enumerate() {
                let mut sums = [f32x16::splat(simd, 0.0); DEPTH];
                for (column, lanes) in panel.iter().enumerate() {
                    let lanes = f32x16::load_array_ref(simd, lanes);
                    for at in 0..DEPTH {
                        sums[at] = lanes.mul_add(rows[at][..width][column], sums[at]);
                    }
                }
                for (at, &candidate) in group.iter().enumerate() {
                    let scores = sums[at] * scales[at];
                    let floors = f32x16::from_slice(simd, &self.floors[index * LANES..][..LANES]);
                    for lane in set_bits(scores.simd_gt(floors).to_bitmask()) {
                        self.offer(index * LANES + lane, scores[lane], candidate);
                    }
                }
            }
        }
    }
}
