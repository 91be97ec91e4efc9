//! Connected components.

use crate::error::ensure;
use crate::{Csr, Job, Result};

/// For each column of `graph`, the lowest column that some path joins it to.
///
/// Row `r` is the node of column `r`, and there may be more columns than rows. Each entry between
/// two rows must have its mirror image, as in a symmetric matrix.
pub fn components(graph: &Csr, job: &Job) -> Result<Vec<u32>> {
    ensure(graph.rows() <= graph.width(), "each row needs a column")?;
    // A union-find forest in which no node's parent is above it.
    let mut parents: Vec<u32> = (0..graph.width() as u32).collect();
    // Two links from each node join up most of a real graph (Sutton et al. 2018). The rows that
    // are then in the largest component have nothing to add, except links to nodes without a row.
    for row in 0..graph.rows() {
        graph.row(row).0.iter().take(2).for_each(|&other| join(&mut parents, row as u32, other));
    }
    flatten(&mut parents);
    let mut sizes = vec![0u32; parents.len()];
    parents.iter().for_each(|&root| sizes[root as usize] += 1);
    let largest = (0..).zip(sizes).max_by_key(|&(_, size)| size).map(|(root, _)| root);
    let is_square = graph.rows() == graph.width();
    for row in 0..graph.rows() {
        if !is_square || Some(parents[row]) != largest {
            graph.row(row).0.iter().for_each(|&other| join(&mut parents, row as u32, other));
            job.check()?;
        }
    }
    flatten(&mut parents);
    Ok(parents)
}

fn join(parents: &mut [u32], first: u32, second: u32) {
    let (first, second) = (root(parents, first), root(parents, second));
    parents[first.max(second) as usize] = first.min(second);
}

/// Finds a node's root, and halves the path to it on the way.
fn root(parents: &mut [u32], mut node: u32) -> u32 {
    while parents[node as usize] != node {
        parents[node as usize] = parents[parents[node as usize] as usize];
        node = parents[node as usize];
    }
    node
}

/// Points every node straight at its root.
fn flatten(parents: &mut [u32]) {
    for node in 0..parents.len() {
        parents[node] = parents[parents[node] as usize];
    }
}
