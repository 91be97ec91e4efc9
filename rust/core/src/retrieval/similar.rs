//! Similar nodes: the cosine of weighted neighbour lists, plus a part of the cosine of vectors.

use fearless_simd::dispatch;

use super::index::{ANY, Index};
use super::scratch::{Sparse, largest};
use super::walk::BUDGET;
use crate::dense::Table;
use crate::error::{ensure, ensure_below};
use crate::simd::{dot, prefetch_row};
use crate::{Csr, Job, Result};

/// The nodes with the most alike neighbours, of which the vectors then pick the best.
const SHORTLIST: usize = 100;

/// The vectors, a centre for each node type, and the weight of the centred vectors' cosine.
pub type Vectors<'a> = (Table<'a>, Table<'a>, f32);

/// A row for each asker, with its `k` most similar `allowed` nodes and their scores.
///
/// The nodes in its row of `proposed` are scored even if they share no neighbour with it. Those in
/// its row of `excluded` are left out.
pub fn similar(
    index: &Index,
    (vectors, centres, weight): Vectors,
    (askers, allowed): (&[u32], &[bool]),
    (proposed, excluded): (&Csr, &Csr),
    k: usize,
    job: &Job,
) -> Result<Csr> {
    let (nodes, types) = (index.nodes(), index.types.iter().max().map_or(0, |&t| t as usize + 1));
    ensure(vectors.rows() == allowed.len(), "each node that can be offered needs a vector")?;
    ensure_below(askers, vectors.rows(), "an asker is out of range")?;
    ensure(centres.rows() >= types && centres.width() == vectors.width(), "wrong centres")?;
    index.check_lists(askers, &[proposed, excluded])?;
    let (rarities, lengths) = index.rarities();
    let centred = |node: u32, out: &mut Vec<f32>| {
        let centre = centres.row(index.types[node as usize].into());
        out.clear();
        out.extend(vectors.row(node as usize).iter().zip(centre).map(|(x, mean)| x - mean));
    };
    let found = index.for_each_asker(askers, job, |at, scratch| {
        let asker = askers[at];
        let left_out = || excluded.row(at).0.iter().copied().chain([asker]);
        scratch.mark(left_out(), 1);
        let mut own = index.reached(asker, ANY).to_vec();
        own.sort_unstable_by_key(|&node| (index.degree(node, ANY), node));
        let mut budget = 20 * BUDGET;
        for node in own {
            let ends = index.reached(node, ANY);
            let Some(left) = budget.checked_sub(ends.len()) else { break };
            budget = left;
            scratch.add(ends.iter().map(|&end| (end, rarities[node as usize].powi(2))));
        }
        scratch.add(proposed.row(at).0.iter().map(|&node| (node, 0.0)));
        let mut shared =
            scratch.take(|node, mark| (allowed.get(node as usize) == Some(&true)) & (mark == 0));
        scratch.mark(left_out(), 0);
        for (node, sum) in &mut shared {
            *sum /= (lengths[asker as usize] * lengths[*node as usize]).max(1e-9);
        }

        let mut shortlist = largest(&shared, SHORTLIST.max(2 * k));
        scratch.mark(proposed.row(at).0.iter().copied(), 1);
        scratch.mark(shortlist.iter().map(|entry| entry.0), 0);
        shortlist.extend(shared.iter().filter(|entry| scratch.marks[entry.0 as usize] == 1));
        scratch.mark(proposed.row(at).0.iter().copied(), 0);
        shortlist.iter().for_each(|entry| prefetch_row(vectors.row(entry.0 as usize)));
        let (mut query, mut other) = (Vec::new(), Vec::new());
        centred(asker, &mut query);
        dispatch!(job.level, simd => {
            let own = dot(simd, &query, &query);
            for (node, score) in &mut shortlist {
                centred(*node, &mut other);
                let lengths = (own * dot(simd, &other, &other)).sqrt().max(1e-9);
                *score = (*score + weight * dot(simd, &query, &other) / lengths) / (1.0 + weight);
            }
        });
        largest(&shortlist, k)
    })?;
    Ok(to_rows(found, nodes))
}

pub fn to_rows(lists: Vec<Sparse>, width: usize) -> Csr {
    let mut rows = Csr::empty(width);
    lists.iter().for_each(|list| rows.push(list.iter().copied()));
    rows
}
