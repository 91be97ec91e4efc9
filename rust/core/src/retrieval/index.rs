//! Each node's neighbours, grouped by the step that leads to them.

use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use rayon::prelude::*;

use super::edges::{Edges, check_edges};
use super::scratch::Scratch;
use crate::balance::Balance;
use crate::csr::{blocks, split};
use crate::edges::sorted_rows;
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

impl Index {
    /// Indexes edges, given as sources, targets and relations, between nodes of these `types`.
    pub fn new(types: Vec<u16>, edges: Edges, directed: Vec<bool>, job: &Job) -> Result<Self> {
        check_edges(edges, types.len())?;
        ensure_below(edges.2, directed.len(), "a relation is out of range")?;
        // A step and a neighbour usually fit in 32 bits together, which halves the memory.
        if 2 * directed.len() as u64 * types.len().next_power_of_two() as u64 <= 1 << 32 {
            Self::sorted_by(|key| key as u32, types, edges, directed, job)
        } else {
            Self::sorted_by(|key| key, types, edges, directed, job)
        }
    }

    /// Sorts each node's entries by a key: the step in the high bits, and the neighbour in the low.
    fn sorted_by<Key: Copy + Default + Ord + Send + Into<u64>>(
        narrow: impl Fn(u64) -> Key + Sync,
        types: Vec<u16>,
        (sources, targets, relations): Edges,
        directed: Vec<bool>,
        job: &Job,
    ) -> Result<Self> {
        let bits = types.len().next_power_of_two().ilog2();
        let entries = |edge: usize| {
            let (source, target, relation) = (sources[edge], targets[edge], relations[edge]);
            let step = 2 * u64::from(relation);
            let back = step + u64::from(directed[usize::from(relation)]);
            let entry = |from, step: u64, to| {
                (from != to).then(|| (from, narrow(step << bits | u64::from(to))))
            };
            [entry(source, step, target), entry(target, back, source)]
        };
        let (offsets, mut keys) = sorted_rows(types.len(), sources.len(), entries, job)?;

        // Drop the repeats in place, and note where each node and each step begins.
        let (mut first_group, mut steps, mut starts, mut kept) = (vec![0], vec![], vec![], 0);
        for span in offsets.windows(2) {
            let mut last = u64::MAX;
            for at in span[0]..span[1] {
                let key = keys[at].into();
                if key >> bits != last >> bits {
                    steps.push((key >> bits) as u32);
                    starts.push(kept);
                }
                keys[kept] = keys[at];
                kept += usize::from(key != last);
                last = key;
            }
            first_group.push(steps.len());
        }
        starts.push(kept);
        keys.truncate(kept);
        let neighbour = |key: Key| (key.into() & ((1 << bits) - 1)) as u32;
        let degree = |groups: &[usize]| (starts[groups[1]] - starts[groups[0]]) as u32;
        Ok(Self {
            types,
            directed,
            neighbours: keys.into_iter().map(neighbour).collect(),
            degrees: first_group.windows(2).map(degree).collect(),
            first_group,
            steps,
            starts,
            weights: OnceLock::new(),
            rarities: OnceLock::new(),
            scratches: Mutex::default(),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_keys_give_the_same_groups_as_narrow_ones() {
        let edges: Edges = (&[0, 0, 2, 0, 1], &[1, 1, 0, 2, 1], &[1, 1, 0, 1, 0]);
        for (nodes, relations) in [(3, 2), (1 << 17, 1 << 15)] {
            let directed = (0..relations).map(|relation| relation == 1).collect();
            let index = Index::new(vec![0; nodes], edges, directed, &Job::default()).unwrap();
            assert_eq!(index.groups(0).collect::<Vec<_>>(), [(0, 0..1), (2, 1..3)]);
            assert_eq!(index.groups(2).collect::<Vec<_>>(), [(0, 4..5), (3, 5..6)]);
            assert_eq!(index.neighbours, [2, 1, 2, 0, 0, 0]);
        }
    }
}
