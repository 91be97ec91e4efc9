//! Near-duplicates: pairs whose weighted neighbour lists have a high cosine.

use super::index::{ANY, Index};
use super::scratch::{Sparse, largest};
use super::similar::to_rows;
use super::walk::BUDGET;
use crate::error::ensure_below;
use crate::{Csr, Job, Result};

/// A neighbour with no more edges than this is always followed, since it rules out pairs cheaply.
const CHEAP: usize = 64;

/// A row for each of `nodes`, with up to `k` others of them whose cosine is at least `threshold`.
///
/// This is prefix filtering. Once a node's rarest neighbours hold more than 1 − threshold² of its
/// squared length, any match must share one of them, so its commoner neighbours are not followed.
pub fn duplicates(
    index: &Index,
    nodes: &[u32],
    threshold: f32,
    k: usize,
    job: &Job,
) -> Result<Csr> {
    ensure_below(nodes, index.nodes(), "a node is out of range")?;
    let mut is_wanted = vec![false; index.nodes()];
    nodes.iter().for_each(|&node| is_wanted[node as usize] = true);
    let (rarities, lengths) = index.rarities();
    let square = |node: u32| rarities[node as usize].powi(2);
    let threshold = threshold * (1.0 - 1e-5); // Exact copies must pass a threshold of 1.
    let found = index.for_each_asker(nodes, job, |at, scratch| {
        let (asker, mut budget) = (nodes[at], 20 * BUDGET);
        let (length, mut own) = (lengths[asker as usize], index.reached(asker, ANY).to_vec());
        own.sort_unstable_by_key(|&node| (index.degree(node, ANY), node));
        let mut rest = length * length;
        for &node in &own {
            let ends = index.reached(node, ANY);
            let is_needed = ends.len() <= CHEAP || rest >= (threshold * length).powi(2);
            let Some(left) = budget.checked_sub(ends.len()).filter(|_| is_needed) else { break };
            (budget, rest) = (left, rest - square(node));
            scratch.add(ends.iter().map(|&end| (end, square(node))));
        }
        let partial = scratch.take(|node, _| is_wanted[node as usize] & (node != asker));

        // What the other neighbours can add is at most the product of the two remaining lengths.
        let may_match = |&(other, sum): &(u32, f32)| {
            let theirs = lengths[other as usize];
            let most = (rest.max(0.0) * (theirs * theirs - sum).max(0.0)).sqrt();
            sum + most >= threshold * length * theirs
        };
        own.iter().for_each(|&node| scratch.marks[node as usize] += 1);
        let cosine = |(other, _): (u32, f32)| {
            let shared = |&node: &u32| match scratch.marks[node as usize] {
                0 => 0.0,
                times => times as f32 * square(node),
            };
            let sum: f32 = index.reached(other, ANY).iter().map(shared).sum();
            (other, sum / (length * lengths[other as usize]))
        };
        let cosines = partial.into_iter().filter(may_match).map(cosine);
        let matches: Sparse = cosines.filter(|entry| entry.1 >= threshold).collect();
        scratch.mark(own, 0);
        largest(&matches, k)
    })?;
    Ok(to_rows(found, index.nodes()))
}
