//! The concrete walks between two given nodes, found from both ends.

use std::collections::BTreeMap;

use super::index::Index;
use super::walk::BUDGET;
use crate::error::{ensure, ensure_below};
use crate::{Job, Result};

/// The most neighbours of one step that are tried as a walk's first node.
const FIRSTS: usize = 256;

/// The chance that a random walk along each path of up to three steps leads from one node to another.
pub type Chances = Vec<(Vec<u32>, f32)>;

/// For each pair of a source and a target, the paths that join them: those of up to `longest`
/// steps, which is 2 or 3, other than the one step `direct`.
pub fn joining_paths(
    index: &Index,
    (sources, targets): (&[u32], &[u32]),
    (direct, longest): (u32, usize),
    job: &Job,
) -> Result<Vec<Chances>> {
    ensure(sources.len() == targets.len(), "each source needs a target")?;
    ensure_below(targets, index.nodes(), "a target is out of range")?;
    index.for_each_asker(sources, job, |at, scratch| {
        let (source, target) = (sources[at], targets[at]);
        let around = || index.reached(target, super::ANY).iter().copied();
        scratch.mark(around(), 1);
        let marks = &scratch.marks;
        let mut chances = BTreeMap::<Vec<u32>, f32>::new();
        // Ends each walk that has come to `node` along `way`, if that is next to the target.
        let mut finish = |way: &[u32], node: u32, chance: f32| {
            for (back, span) in index.groups(target) {
                let step = index.inverse(back);
                if index.neighbours[span].binary_search(&node).is_ok() {
                    let path = [way, &[step]].concat();
                    *chances.entry(path).or_default() += chance / index.degree(node, step) as f32;
                }
            }
        };
        finish(&[], source, 1.0);
        for (first, span) in index.groups(source) {
            let stride = if longest > 2 { span.len().div_ceil(FIRSTS) } else { 1 };
            let mut budget = BUDGET;
            let chance = stride as f32 / span.len() as f32;
            for &near in index.neighbours[span].iter().step_by(stride).filter(|&&n| n != target) {
                if marks[near as usize] == 1 {
                    finish(&[first], near, chance);
                }
                for (second, span) in index.groups(near).filter(|_| longest > 2) {
                    let Some(left) = budget.checked_sub(span.len()) else { continue };
                    budget = left;
                    let (chance, ends) = (chance / span.len() as f32, &index.neighbours[span]);
                    for &far in ends.iter().filter(|&&n| marks[n as usize] == 1 && n != source) {
                        finish(&[first, second], far, chance);
                    }
                }
            }
        }
        scratch.mark(around(), 0);
        chances.remove(&vec![direct]);
        chances.into_iter().collect()
    })
}

/// Walks along one path that differ only in the node before the target.
#[derive(Debug, Default)]
pub struct Bridge {
    /// The first node of walks of three steps.
    pub anchor: Option<u32>,
    pub count: usize,
    /// A few of the nodes before the target, those with the fewest links first.
    pub examples: Vec<u32>,
}

/// For each source, target and path of two or three steps, the walks that say most.
pub fn bridges(
    index: &Index,
    (sources, targets): (&[u32], &[u32]),
    paths: &[Vec<u32>],
    job: &Job,
) -> Result<Vec<Bridge>> {
    ensure(sources.len() == targets.len() && sources.len() == paths.len(), "the lengths differ")?;
    ensure(paths.iter().all(|path| matches!(path.len(), 2 | 3)), "a path must have 2 or 3 steps")?;
    ensure_below(targets, index.nodes(), "a target is out of range")?;
    index.for_each_asker(sources, job, |at, scratch| {
        let (source, target, path) = (sources[at], targets[at], &paths[at]);
        let (middle, last) = (path[path.len() - 2], path[path.len() - 1]);
        let before_target = index.reached(target, index.inverse(last));
        scratch.mark(before_target.iter().copied().filter(|&node| node != source), 1);
        let marks = &scratch.marks;
        let shared_with = |node: u32| -> Vec<u32> {
            let ends = index.reached(node, middle);
            if ends.len() > 16 * before_target.len() {
                let is_shared = |n: &u32| *n != source && ends.binary_search(n).is_ok();
                return before_target.iter().copied().filter(is_shared).collect();
            }
            ends.iter().copied().filter(|&n| marks[n as usize] == 1).collect()
        };
        let rarity = |node: u32, step: u32| (index.degree(node, step) as f32).sqrt().recip();
        let (mut best, mut anchor, mut shared) = (0.0, None, Vec::new());
        if let [first, _, _] = path[..] {
            let anchors = index.reached(source, first);
            let stride = anchors.len().div_ceil(8 * FIRSTS).max(1);
            for &near in anchors.iter().step_by(stride).filter(|&&near| near != target) {
                let own = shared_with(near);
                let sum: f32 = own.iter().map(|&node| rarity(node, last)).sum();
                if sum > 0.0 && sum * rarity(near, middle) > best {
                    (best, anchor, shared) = (sum * rarity(near, middle), Some(near), own);
                }
            }
        } else {
            shared = shared_with(source);
        }
        scratch.mark(before_target.iter().copied(), 0);
        shared.sort_by_cached_key(|&node| index.degree(node, last));
        Bridge { anchor, count: shared.len(), examples: shared.into_iter().take(3).collect() }
    })
}
