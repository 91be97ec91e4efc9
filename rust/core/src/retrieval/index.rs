//! Each node's neighbours, grouped by the step that leads to them.

use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use rayon::prelude::*;

use super::edges::{Edges, check_edges};
use super::scratch::Scratch;
use crate::balance::Balance;
use crate::csr::{blocks, lengths_to_starts, split};
use crate::error::{ensure, ensure_below};
use crate::{Csr, Job, Result};

/// The step that follows every relation, in both directions.
pub const ANY: u32 = u32::MAX;
/// Askers in one share of work.
const ASKERS: usize = 16;

/// A graph without its weights, self-loops and repeated edges.
pub struct Index {
    pub types: Vec<u16>,
    directed: Vec<bool>,
    /// Node `n` has the groups from `first_group[n]` up to `first_group[n + 1]`.
    first_group: Vec<usize>,
    /// Each group's step, ascending within a node.
    steps: Vec<u32>,
    /// Where each group starts in `neighbours`, in which it is sorted.
    starts: Vec<usize>,
    pub neighbours: Vec<u32>,
    /// Each node's neighbours in all steps, which saves two look-ups.
    degrees: Vec<u32>,
    weights: OnceLock<Vec<f32>>,
    rarities: OnceLock<(Vec<f32>, Vec<f32>)>,
    scratches: Mutex<Vec<Scratch>>,
}

/// The groups of a run of nodes, with lengths in place of starts.
#[derive(Default)]
struct Run {
    groups: Vec<usize>,
    steps: Vec<u32>,
    lengths: Vec<usize>,
    neighbours: Vec<u32>,
}

impl Index {
    /// Indexes edges, given as sources, targets and relations, between nodes of these `types`.
    pub fn new(
        types: Vec<u16>,
        (sources, targets, relations): Edges,
        directed: Vec<bool>,
        job: &Job,
    ) -> Result<Self> {
        check_edges((sources, targets, relations), types.len())?;
        let is_known = relations.iter().max().is_none_or(|&r| usize::from(r) < directed.len());
        ensure(is_known, "a relation is out of range")?;

        // Each thread reads all the edges, and keeps the ends that fall among its own nodes.
        let size = types.len().div_ceil(rayon::current_num_threads().min(8)).max(1);
        let index_nodes = |first: usize| {
            let count = size.min(types.len() - first);
            let own = |node: u32| Some((node as usize).wrapping_sub(first)).filter(|&n| n < count);
            let edges = || sources.iter().zip(targets).zip(relations).filter(|((s, t), _)| s != t);
            let mut places = vec![0; count + 1];
            for ((&source, &target), _) in edges() {
                own(source).into_iter().chain(own(target)).for_each(|node| places[node] += 1);
            }
            let mut entries = vec![0u64; lengths_to_starts(&mut places)];
            let offsets = places.clone();
            for ((&source, &target), &relation) in edges() {
                let step = 2 * u64::from(relation);
                let back = step + u64::from(directed[usize::from(relation)]);
                for (from, step, to) in [(source, step, target), (target, back, source)] {
                    if let Some(node) = own(from) {
                        entries[places[node]] = step << 32 | u64::from(to);
                        places[node] += 1;
                    }
                }
            }
            let runs = blocks(&offsets, 1 << 16);
            let lengths = runs.iter().map(|nodes| offsets[nodes.end] - offsets[nodes.start]);
            let pieces = split(&mut entries, lengths).into_par_iter().zip(&runs);
            pieces
                .map(|(entries, nodes)| {
                    job.check().map(|()| Run::of(entries, &offsets[nodes.start..=nodes.end]))
                })
                .collect::<Result<Vec<_>>>()
        };
        let firsts = (0..types.len()).into_par_iter().step_by(size);
        let runs: Vec<Vec<Run>> = firsts.map(index_nodes).collect::<Result<_>>()?;

        let mut all = Run { neighbours: Vec::with_capacity(2 * sources.len()), ..Run::default() };
        for run in runs.into_iter().flatten() {
            all.groups.extend(run.groups);
            all.steps.extend(run.steps);
            all.lengths.extend(run.lengths);
            all.neighbours.extend(run.neighbours);
        }
        let Run { groups: mut first_group, steps, lengths: mut starts, neighbours } = all;
        for lengths in [&mut first_group, &mut starts] {
            lengths.push(0);
            lengths_to_starts(lengths);
        }
        let degrees =
            first_group.windows(2).map(|g| (starts[g[1]] - starts[g[0]]) as u32).collect();
        let (weights, rarities, scratches) = Default::default();
        Ok(Self {
            types,
            directed,
            first_group,
            steps,
            starts,
            neighbours,
            degrees,
            weights,
            rarities,
            scratches,
        })
    }

    pub fn nodes(&self) -> usize {
        self.types.len()
    }

    /// The step that leads back.
    #[inline]
    pub fn inverse(&self, step: u32) -> u32 {
        step ^ u32::from(self.directed.get(step as usize / 2) == Some(&true))
    }

    /// Each step that leaves `node`, with the positions of the neighbours that it leads to.
    #[inline]
    pub fn groups(&self, node: u32) -> impl Iterator<Item = (u32, Range<usize>)> {
        let groups = self.first_group[node as usize]..self.first_group[node as usize + 1];
        groups.map(|group| (self.steps[group], self.starts[group]..self.starts[group + 1]))
    }

    /// The positions of the neighbours that `step` leads to from `node`.
    #[inline]
    pub fn span(&self, node: u32, step: u32) -> Range<usize> {
        let (first, end) = (self.first_group[node as usize], self.first_group[node as usize + 1]);
        if step == ANY {
            return self.starts[first]..self.starts[end];
        }
        let found = self.steps[first..end].binary_search(&step);
        found.map_or(0..0, |at| self.starts[first + at]..self.starts[first + at + 1])
    }

    /// The neighbours that `step` leads to from `node`. They are sorted, unless the step is `ANY`.
    #[inline]
    pub fn reached(&self, node: u32, step: u32) -> &[u32] {
        &self.neighbours[self.span(node, step)]
    }

    #[inline]
    pub fn degree(&self, node: u32, step: u32) -> usize {
        if step == ANY { self.degrees[node as usize] as usize } else { self.span(node, step).len() }
    }

    /// For each neighbour b of a node a, 1/√(d_a·d_b), by their degrees in that relation.
    pub fn weights(&self) -> &[f32] {
        if let Some(weights) = self.weights.get() {
            return weights;
        }
        let mut weights = vec![0.0; self.neighbours.len()];
        let runs = blocks(&self.starts, 1 << 14);
        let lengths = runs.iter().map(|groups| self.starts[groups.end] - self.starts[groups.start]);
        split(&mut weights, lengths).into_par_iter().zip(&runs).for_each(|(weights, groups)| {
            let mut weights = weights.iter_mut();
            for group in groups.clone() {
                let ends = &self.neighbours[self.starts[group]..self.starts[group + 1]];
                let back = self.inverse(self.steps[group]);
                for (&end, weight) in ends.iter().zip(&mut weights) {
                    *weight = (ends.len() as f32 * self.degree(end, back) as f32).sqrt().recip();
                }
            }
        });
        self.weights.get_or_init(|| weights)
    }

    /// Each node's log(N / degree), and the length of the list of its neighbours' such weights.
    pub fn rarities(&self) -> &(Vec<f32>, Vec<f32>) {
        if let Some(found) = self.rarities.get() {
            return found;
        }
        let rarity = |&degree: &u32| (self.nodes() as f32 / degree.max(1) as f32).ln().max(0.01);
        let rarities: Vec<f32> = self.degrees.par_iter().map(rarity).collect();
        let square = |&end: &u32| rarities[end as usize].powi(2);
        let length = |node| self.reached(node, ANY).iter().map(square).sum::<f32>().sqrt();
        let lengths = (0..self.nodes() as u32).into_par_iter().map(length).collect();
        self.rarities.get_or_init(|| (rarities, lengths))
    }

    /// Fails unless each matrix holds a list of nodes for each asker.
    pub(super) fn check_lists(&self, askers: &[u32], lists: &[&Csr]) -> Result<()> {
        let fits = |lists: &&Csr| (lists.rows(), lists.width()) == (askers.len(), self.nodes());
        ensure(lists.iter().all(fits), "each asker needs a list of nodes")
    }

    /// A row for each of `nodes`, with a 1 for each neighbour that `step` leads to.
    pub fn rows(&self, nodes: &[u32], step: u32) -> Result<Csr> {
        ensure_below(nodes, self.nodes(), "a node is out of range")?;
        let mut rows = Csr::empty(self.nodes());
        nodes
            .iter()
            .for_each(|&node| rows.push(self.reached(node, step).iter().map(|&n| (n, 1.0))));
        Ok(rows)
    }

    /// Calls `answer` with each asker's position, in parallel, and returns the answers in order.
    pub(super) fn for_each_asker<T: Send>(
        &self,
        askers: &[u32],
        job: &Job,
        answer: impl Fn(usize, &mut Scratch) -> T + Sync,
    ) -> Result<Vec<T>> {
        ensure_below(askers, self.nodes(), "an asker is out of range")?;
        let share = |first: usize| {
            let spare = self.scratches.lock().ok().and_then(|mut spare| spare.pop());
            let mut scratch = spare.unwrap_or_else(|| Scratch::new(self.nodes()));
            let own = first..askers.len().min(first + ASKERS);
            let answers: Vec<T> = own.map(|at| answer(at, &mut scratch)).collect();
            if let Ok(mut spare) = self.scratches.lock() {
                spare.push(scratch);
            }
            job.advance(answers.len()).map(|()| answers)
        };
        let firsts = (0..askers.len()).into_par_iter().step_by(ASKERS).balanced();
        let shares: Vec<_> = firsts.map(share).collect::<Result<_>>()?;
        Ok(shares.into_iter().flatten().collect())
    }
}

impl Run {
    /// Sorts and groups the entries of the nodes that `offsets` delimits.
    fn of(entries: &mut [u64], offsets: &[usize]) -> Self {
        let mut run = Self { neighbours: Vec::with_capacity(entries.len()), ..Self::default() };
        for own in split(entries, offsets.windows(2).map(|pair| pair[1] - pair[0])) {
            own.sort_unstable();
            let before = run.steps.len();
            for group in own.chunk_by(|a, b| a >> 32 == b >> 32) {
                let start = run.neighbours.len();
                run.neighbours.extend(group.chunk_by(u64::eq).map(|same| same[0] as u32));
                run.steps.push((group[0] >> 32) as u32);
                run.lengths.push(run.neighbours.len() - start);
            }
            run.groups.push(run.steps.len() - before);
        }
        run
    }
}
