//! The edges as a model keeps them, before they are indexed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::Result;
use crate::error::{ensure, ensure_below};

/// Each edge's source, target and relation.
pub type Edges<'a> = (&'a [u32], &'a [u32], &'a [u16]);

pub fn check_edges((sources, targets, relations): Edges, nodes: usize) -> Result<()> {
    let same_lengths = sources.len() == targets.len() && sources.len() == relations.len();
    ensure(same_lengths, "the edges' columns differ in length")?;
    ensure_below(sources, nodes, "a source is out of range")?;
    ensure_below(targets, nodes, "a target is out of range")
}

/// Each (relation, source's type, target's type) that some edge has, the commonest first.
pub fn end_types(types: &[u16], edges: Edges) -> Result<Vec<(u16, u16, u16)>> {
    check_edges(edges, types.len())?;
    let (sources, targets, relations) = edges;
    let kind =
        |at: usize| (relations[at], types[sources[at] as usize], types[targets[at] as usize]);
    let count_from = |first: usize| {
        let kinds: Vec<_> = (first..sources.len().min(first + (1 << 16))).map(kind).collect();
        let mut counts = BTreeMap::new();
        kinds
            .chunk_by(|a, b| a == b)
            .for_each(|run| *counts.entry(run[0]).or_insert(0) += run.len());
        counts
    };
    let parts: Vec<_> =
        (0..sources.len()).into_par_iter().step_by(1 << 16).map(count_from).collect();
    let mut counts = BTreeMap::new();
    parts.into_iter().flatten().for_each(|(kind, count)| *counts.entry(kind).or_insert(0) += count);
    let mut kinds: Vec<_> = counts.keys().copied().collect();
    kinds.sort_by_key(|kind| Reverse(counts[kind]));
    Ok(kinds)
}
