//! Translation models of knowledge graphs: TransE, TransH, TransR and PTransE.
//!
//! Each holds a triple (h, r, t) true when ‖P_r(h) + r − P_r(t)‖ is small. They differ in the
//! [`Projection`] P_r, and PTransE adds a loss on paths of relations, and [`Bonuses`] from them.

mod batch;
mod bucket;
#[cfg(test)]
mod gradient_tests;
mod loss;
mod matrix;
mod model;
mod norm;
mod path_loss;
mod paths;
mod projection;
mod rank;
mod rules;
mod schedule;
mod train;

pub use loss::Loss;
pub use model::Model;
pub use norm::Norm;
pub use path_loss::Composition;
pub use paths::Step;
pub use projection::Projection;
pub use rank::rank;
pub use rules::{Bonuses, Rule, find_rules};
pub use train::{Settings, Trained, train};

use crate::csr::lengths_to_starts;
use crate::edges::EdgeList;
use crate::error::{ensure, ensure_below};
use crate::{Job, Result};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Triple {
    pub relation: u32,
    pub head: u32,
    pub tail: u32,
}

/// The end of a triple that is asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Head,
    Tail,
}

impl End {
    /// The triple's other end, and then this one: the anchor of a query and its answer.
    #[inline(always)]
    fn split(self, triple: Triple) -> (u32, u32) {
        match self {
            Self::Head => (triple.tail, triple.head),
            Self::Tail => (triple.head, triple.tail),
        }
    }

    /// The multiple of the relation's vector that leads from the anchor to this end.
    #[inline(always)]
    fn direction(self) -> f32 {
        match self {
            Self::Head => -1.0,
            Self::Tail => 1.0,
        }
    }
}

/// Reads edges as triples, once they are known to fit that many nodes and relations.
fn triples<'a>(
    edges: &EdgeList<'a>,
    nodes: usize,
    relations: usize,
) -> Result<impl Iterator<Item = Triple> + Clone + use<'a>> {
    let (heads, tails, codes) = (edges.sources, edges.targets, edges.relations.unwrap_or(&[]));
    ensure(heads.len() == codes.len() && tails.len() == codes.len(), "a triple is incomplete")?;
    ensure(nodes.max(codes.len()) <= i32::MAX as usize, "too many nodes or triples")?;
    ensure_below(heads, nodes, "a head is out of range")?;
    ensure_below(tails, nodes, "a tail is out of range")?;
    ensure_below(codes, relations, "a relation is out of range")?;
    let ends = heads.iter().zip(tails).zip(codes);
    Ok(ends.map(|((&head, &tail), &code)| Triple { relation: code.into(), head, tail }))
}

/// Lists `items` in the order of their keys, keeping the order within a key, and counts each key.
fn group<T: Copy + Default>(
    items: impl Iterator<Item = (usize, T)> + Clone,
    keys: usize,
    job: &Job,
) -> Result<(Vec<T>, Vec<usize>)> {
    let mut counts = vec![0; keys];
    for (key, _) in items.clone() {
        counts[key] += 1;
        job.check()?;
    }
    let mut next = counts.clone();
    let mut grouped = vec![T::default(); lengths_to_starts(&mut next)];
    for (key, item) in items {
        grouped[next[key]] = item;
        next[key] += 1;
        job.check()?;
    }
    Ok((grouped, counts))
}
