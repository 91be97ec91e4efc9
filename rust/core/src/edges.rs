//! Edge lists: merging repeats, and turning them into an adjacency matrix.

use rayon::prelude::*;

use crate::csr::{blocks, lengths_to_starts, split};
use crate::error::{ensure, ensure_below};
use crate::simd::prefetch;
use crate::{Csr, Job, Result};

/// Edges as columns. No relations means relation 0, and no weights means weight 1.
#[derive(Debug, Clone, Copy)]
pub struct EdgeList<'a> {
    pub nodes: usize,
    pub sources: &'a [u32],
    pub targets: &'a [u32],
    pub relations: Option<&'a [u16]>,
    pub weights: Option<&'a [f64]>,
}

/// Distinct edges, sorted by source, target and relation. No weights means that all are 1.
#[derive(Debug, Default, PartialEq)]
pub struct Merged {
    pub sources: Vec<u32>,
    pub targets: Vec<u32>,
    pub relations: Vec<u16>,
    pub weights: Option<Vec<f64>>,
}

/// Edges whose scattered cache lines are fetched together.
const BATCH: usize = 128;
/// Entries in one share of work.
const PIECE: usize = 1 << 16;

impl EdgeList<'_> {
    fn check(&self) -> Result<()> {
        let lengths = [
            Some(self.targets.len()),
            self.relations.map(<[_]>::len),
            self.weights.map(<[_]>::len),
        ];
        ensure(
            lengths.iter().flatten().all(|&n| n == self.sources.len()),
            "edge columns differ in length",
        )?;
        ensure(self.nodes < u32::MAX as usize, "too many nodes")?;
        ensure_below(self.sources, self.nodes, "a source is out of range")?;
        ensure_below(self.targets, self.nodes, "a target is out of range")
    }

    #[inline(always)]
    fn relation(&self, edge: usize) -> u16 {
        self.relations.map_or(0, |relations| relations[edge])
    }

    #[inline(always)]
    fn weight(&self, edge: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[edge])
    }

    /// Drops edges of zero weight and adds up repeats, in an order that the input's does not affect.
    pub fn merge(&self, job: &Job) -> Result<Merged> {
        self.check()?;
        match self.weights {
            Some(_) => self.merge_as(f64::to_bits, f64::from_bits, job),
            None => self.merge_as(|_| (), |()| 1.0, job),
        }
    }

    /// Merges with each weight packed as a `W`, which takes no room where there are no weights.
    fn merge_as<W: Copy + Default + Ord + Send>(
        &self,
        pack: impl Fn(f64) -> W + Sync,
        unpack: impl Fn(W) -> f64,
        job: &Job,
    ) -> Result<Merged> {
        let item = |edge: usize| {
            let key = u64::from(self.targets[edge]) << 16 | u64::from(self.relation(edge));
            let weight = self.weight(edge);
            [(weight != 0.0).then(|| (self.sources[edge], (key, pack(weight))))]
        };
        let (offsets, items) = sorted_rows(self.nodes, self.sources.len(), item, job)?;
        let mut merged = Merged::default();
        merged.sources.reserve_exact(items.len());
        merged.targets.reserve_exact(items.len());
        merged.relations.reserve_exact(items.len());
        for (source, span) in offsets.windows(2).enumerate() {
            job.check()?;
            for repeats in items[span[0]..span[1]].chunk_by(|a, b| a.0 == b.0) {
                let weight: f64 = repeats.iter().map(|item| unpack(item.1)).sum();
                if weight != 1.0 || merged.weights.is_some() {
                    let earlier = merged.sources.len();
                    merged.weights.get_or_insert_with(|| vec![1.0; earlier]).push(weight);
                }
                merged.sources.push(source as u32);
                merged.targets.push((repeats[0].0 >> 16) as u32);
                merged.relations.push(repeats[0].0 as u16);
            }
        }
        Ok(merged)
    }

    /// The adjacency matrix, with each row sorted by column.
    ///
    /// An edge of relation `r` also counts backwards where `both_ways[r]`. Edges of zero weight
    /// are left out, and the others are clamped to the positive normal range of `f32`.
    pub fn adjacency(&self, both_ways: &[bool], job: &Job) -> Result<Csr> {
        self.check()?;
        ensure_below(
            self.relations.unwrap_or(&[0]),
            both_ways.len(),
            "a relation is out of range",
        )?;
        let item = |edge: usize| {
            let (source, target, weight) =
                (self.sources[edge], self.targets[edge], self.weight(edge));
            let entry = |column: u32| u64::from(column) << 32 | u64::from(narrow(weight).to_bits());
            let back = both_ways[usize::from(self.relation(edge))];
            [
                (weight > 0.0).then(|| (source, entry(target))),
                (weight > 0.0 && back).then(|| (target, entry(source))),
            ]
        };
        let (offsets, items) = sorted_rows(self.nodes, self.sources.len(), item, job)?;
        add_up_repeats(&offsets, &items, job)
    }
}

fn narrow(weight: f64) -> f32 {
    (weight as f32).clamp(f32::MIN_POSITIVE, f32::MAX)
}

/// The square matrix of sorted rows of items, each a column in its high half and a weight in its low.
fn add_up_repeats(offsets: &[usize], items: &[u64], job: &Job) -> Result<Csr> {
    let entries =
        |row: usize| items[offsets[row]..offsets[row + 1]].chunk_by(|a, b| a >> 32 == b >> 32);
    let nodes = offsets.len() - 1;
    let mut starts = vec![0; nodes + 1];
    starts[..nodes].par_iter_mut().enumerate().for_each(|(row, n)| *n = entries(row).count());
    let total = lengths_to_starts(&mut starts);
    let (mut columns, mut values, shares) =
        (vec![0; total], vec![0.0; total], blocks(&starts, PIECE));
    let lengths = || shares.iter().map(|rows| starts[rows.end] - starts[rows.start]);
    let pieces = (split(&mut columns, lengths()), split(&mut values, lengths()), &shares);
    pieces.into_par_iter().try_for_each(|(columns, values, rows)| {
        rows.clone().flat_map(entries).enumerate().for_each(|(at, repeats)| {
            columns[at] = (repeats[0] >> 32) as u32;
            values[at] =
                narrow(repeats.iter().map(|&item| f64::from(f32::from_bits(item as u32))).sum());
        });
        job.check()
    })?;
    Csr::new(starts, columns, values, nodes)
}

/// Groups the `(row, item)` pairs of every edge by row, sorts each row, and gives the rows' offsets.
///
/// Each thread reads all edges and keeps those of its own rows: reading in order is far cheaper
/// than the scattered writes, and no two threads write to one place.
pub(crate) fn sorted_rows<T: Copy + Default + Ord + Send, const N: usize>(
    rows: usize,
    edges: usize,
    pairs: impl Fn(usize) -> [Option<(u32, T)>; N] + Sync,
    job: &Job,
) -> Result<(Vec<usize>, Vec<T>)> {
    let (mut offsets, mut batch) = (Vec::new(), vec![0; N * BATCH]);
    ensure(offsets.try_reserve_exact(rows + 1).is_ok(), "too many nodes for the memory")?;
    offsets.resize(rows + 1, 0);
    for first in (0..edges).step_by(BATCH) {
        job.check()?;
        let mut count = 0;
        for edge in first..edges.min(first + BATCH) {
            for (row, _) in pairs(edge).into_iter().flatten() {
                batch[count] = row as usize;
                prefetch(&offsets[batch[count]]);
                count += 1;
            }
        }
        batch[..count].iter().for_each(|&row| offsets[row] += 1);
    }
    let mut items = vec![T::default(); lengths_to_starts(&mut offsets)];
    let shares = blocks(&offsets, (items.len() + rows) / rayon::current_num_threads().min(16) + 1);
    let pieces =
        split(&mut items, shares.iter().map(|share| offsets[share.end] - offsets[share.start]));
    shares.into_par_iter().zip(pieces).try_for_each(|(share, piece)| {
        let mut next: Vec<_> =
            offsets[share.clone()].iter().map(|at| at - offsets[share.start]).collect();
        // Places are found and prefetched for a batch of items before any of them is written.
        let mut batch = vec![(0, T::default()); N * BATCH];
        for first in (0..edges).step_by(BATCH) {
            job.check()?;
            let mut count = 0;
            for edge in first..edges.min(first + BATCH) {
                for (row, item) in pairs(edge).into_iter().flatten() {
                    // Another share's item is overwritten, since a branch here cannot be predicted.
                    let row = (row as usize).wrapping_sub(share.start);
                    batch[count] = (row, item);
                    count += usize::from(row < next.len());
                }
            }
            batch[..count].iter().for_each(|&(row, _)| prefetch(&next[row]));
            for (place, _) in &mut batch[..count] {
                let at = &mut next[*place];
                (*place, *at) = (*at, *at + 1);
                prefetch(&piece[*place]);
            }
            for &(place, item) in &batch[..count] {
                piece[place] = item;
            }
        }
        let mut start = 0;
        for end in next {
            piece[start..end].sort_unstable();
            start = end;
            job.check()?;
        }
        Ok(())
    })?;
    Ok((offsets, items))
}

#[cfg(test)]
mod tests {
    use super::*;

    const EDGES: EdgeList = EdgeList {
        nodes: 3,
        sources: &[2, 0, 0, 0, 1],
        targets: &[2, 1, 1, 1, 2],
        relations: Some(&[0, 0, 1, 0, 0]),
        weights: Some(&[1.0, 1.0, 4.0, 2.0, 0.0]),
    };

    #[test]
    fn repeats_add_up_and_zero_weights_go() {
        let merged = EDGES.merge(&Job::default()).unwrap();
        assert_eq!((merged.sources, merged.targets), (vec![0, 0, 2], vec![1, 1, 2]));
        assert_eq!((merged.relations, merged.weights), (vec![0, 1, 0], Some(vec![3.0, 4.0, 1.0])));
    }

    #[test]
    fn only_undirected_relations_count_backwards() {
        let matrix = EDGES.adjacency(&[true, false], &Job::default()).unwrap();
        assert_eq!(
            matrix,
            Csr::new(vec![0, 1, 2, 3], vec![1, 0, 2], vec![7.0, 3.0, 2.0], 3).unwrap()
        );
    }
}
