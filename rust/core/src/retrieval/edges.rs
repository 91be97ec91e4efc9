//! The edges as a model keeps them, before they are indexed.

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::Result;
use crate::error::{ensure, ensure_below};

/// Edges in one share of work.
const SHARE: usize = 1 << 14;

/// Each edge's source, target and relation.
pub type Edges<'a> = (&'a [u32], &'a [u32], &'a [u16]);

pub fn check_edges((sources, targets, relations): Edges, nodes: usize) -> Result<()> {
    let same_lengths = sources.len() == targets.len() && sources.len() == relations.len();
    ensure(same_lengths, "the edges' columns differ in length")?;
    ensure_below(sources, nodes, "a source is out of range")?;
    ensure_below(targets, nodes, "a target is out of range")
}

/// Each node's number of edge ends.
pub fn end_counts(nodes: usize, edges: Edges) -> Result<Vec<u32>> {
    check_edges(edges, nodes)?;
    let count = |ends: &[u32]| {
        let mut counts = vec![0u32; nodes];
        ends.iter().for_each(|&end| counts[end as usize] += 1);
        counts
    };
    let (sources, targets) = rayon::join(|| count(edges.0), || count(edges.1));
    Ok(sources.into_iter().zip(targets).map(|(out, into)| out + into).collect())
}

/// Each (relation, source's type, target's type) that some edge has, the commonest first.
pub fn end_types(types: &[u16], edges: Edges) -> Result<Vec<(u16, u16, u16)>> {
    check_edges(edges, types.len())?;
    let (sources, targets, relations) = edges;
    let type_of = |node: u32| u64::from(types[node as usize]);
    let kind_of = |at: usize| {
        u64::from(relations[at]) << 32 | type_of(sources[at]) << 16 | type_of(targets[at])
    };
    let count_from = |first: usize| {
        // Types are looked up in a loop of their own, so that the reads overlap.
        let kinds: Vec<u64> = (first..sources.len().min(first + SHARE)).map(kind_of).collect();
        let mut counts = HashMap::default();
        for run in kinds.chunk_by(|a, b| a == b) {
            *counts.entry(run[0]).or_insert(0usize) += run.len();
        }
        counts
    };
    let parts: Vec<_> = (0..sources.len()).into_par_iter().step_by(SHARE).map(count_from).collect();
    let mut counts = HashMap::default();
    parts.into_iter().flatten().for_each(|(kind, count)| *counts.entry(kind).or_insert(0) += count);
    let mut kinds: Vec<_> =
        counts.into_iter().map(|(kind, count)| (Reverse(count), kind)).collect();
    kinds.sort_unstable();
    let unpacked = |(_, kind): (_, u64)| ((kind >> 32) as u16, (kind >> 16) as u16, kind as u16);
    Ok(kinds.into_iter().map(unpacked).collect())
}
