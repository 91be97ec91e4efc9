//! Neighbours' neighbours, for nodes with few edges (LINE, section 4.3).

use std::ops::Range;

use rand::Rng;
use rayon::prelude::*;

use crate::alias::Alias;
use crate::error::ensure;
use crate::random::stream;
use crate::{Csr, Job, Result};

/// Fills each row up to `limit` entries with the heaviest of w_ij = Σ_k w_ik · w_kj / d_k.
///
/// That weight is also added to the row's own entries. A neighbour k with more than `limit` entries
/// stands for `limit` weighted draws from them, so that a hub costs no more than any other node.
pub fn expand(graph: &Csr, limit: usize, key: u64, job: &Job) -> Result<Csr> {
    ensure(graph.rows() == graph.width(), "the graph must be square")?;
    let alias = Alias::of_rows(graph.offsets(), graph.values(), job)?;
    let totals: Vec<f64> = (0..graph.rows()).into_par_iter().map(|row| graph.total(row)).collect();
    let expand_block = |found: &mut Candidates, nodes: Range<usize>| {
        let mut block = Csr::empty(graph.width());
        for node in nodes {
            let (neighbours, weights) = graph.row(node);
            let own = neighbours.iter().copied().zip(weights.iter().copied());
            if neighbours.len() >= limit {
                block.push(own);
                continue;
            }
            own.clone().for_each(|(column, weight)| found.add(column, weight.into()));
            let (kept, mut random) = (found.columns.len(), stream(key, &[node as u64]));
            for (neighbour, weight) in own {
                let span = graph.span(neighbour as usize);
                for nth in 0..span.len().min(limit) {
                    let (entry, share) = if span.len() <= limit {
                        let entry = span.start + nth;
                        (entry, f64::from(graph.values()[entry]) / totals[neighbour as usize])
                    } else {
                        (alias.draw(span.clone(), random.next_u64()), 1.0 / limit as f64)
                    };
                    if graph.columns()[entry] as usize != node {
                        found.add(graph.columns()[entry], f64::from(weight) * share);
                    }
                }
                job.check()?;
            }
            found.move_heaviest(kept, limit, &mut block);
        }
        Ok(block)
    };
    let blocks = graph.blocks(1 << 11).into_par_iter();
    let found = || Candidates { sums: vec![0.0; graph.width()], columns: Vec::new() };
    Ok(Csr::stack(blocks.map_init(found, expand_block).collect::<Result<_>>()?, graph.width()))
}

/// A sparse row being summed.
struct Candidates {
    sums: Vec<f32>,
    columns: Vec<u32>,
}

impl Candidates {
    fn add(&mut self, column: u32, weight: f64) {
        let sum = &mut self.sums[column as usize];
        if *sum == 0.0 {
            self.columns.push(column);
        }
        *sum = (*sum + weight as f32).clamp(f32::MIN_POSITIVE, f32::MAX);
    }

    /// Appends the first `kept` columns and the heaviest others, `limit` in all, and starts afresh.
    fn move_heaviest(&mut self, kept: usize, limit: usize, out: &mut Csr) {
        let (Self { sums, columns }, sum) =
            (self, |sums: &[f32], column: u32| sums[column as usize]);
        if columns.len() > limit {
            let heavier = |&a: &u32, &b: &u32| sum(sums, b).total_cmp(&sum(sums, a));
            columns[kept..].select_nth_unstable_by(limit - kept, heavier);
        }
        let count = columns.len().min(limit);
        columns[..count].sort_unstable();
        out.push(columns[..count].iter().map(|&column| (column, sum(sums, column))));
        columns.drain(..).for_each(|column| sums[column as usize] = 0.0);
    }
}
