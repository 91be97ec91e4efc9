//! Path scores: the sum, over all walks from the asker that follow a path, of their steps' weights.

use super::index::{ANY, Index};
use super::scratch::{Scratch, Sparse, largest};

/// The most nodes that a step starts from.
const FRONTIER: usize = 250;
/// The most edges that a step follows.
pub const BUDGET: usize = 25_000;

/// A node that asks, seen as if some of its links did not exist.
#[derive(Clone, Copy)]
pub struct Asker<'a> {
    pub index: &'a Index,
    pub node: u32,
    /// The links that are hidden follow this step.
    pub step: u32,
    /// Their other ends, in order.
    pub hidden: &'a [u32],
}

impl Asker<'_> {
    #[inline]
    pub fn hides(&self, node: u32) -> bool {
        self.hidden.binary_search(&node).is_ok()
    }

    /// The degree of a node other than the asker, less its hidden link.
    #[inline]
    pub fn degree(&self, node: u32, step: u32) -> usize {
        let counts_it = step == ANY || step == self.index.inverse(self.step);
        self.index.degree(node, step).saturating_sub(usize::from(counts_it && self.hides(node)))
    }

    /// The neighbours that `step` leads to, less the hidden ones.
    pub fn neighbours(&self, step: u32) -> Vec<u32> {
        let groups = self.index.groups(self.node).filter(|(own, _)| step == ANY || step == *own);
        let visible = |(own, span)| {
            let ends: &[u32] = &self.index.neighbours[span];
            ends.iter().copied().filter(move |&end| own != self.step || !self.hides(end))
        };
        groups.flat_map(visible).collect()
    }

    /// Each path's scores at the nodes that are `wanted`, given their marks.
    ///
    /// No walk returns to the asker. Paths that start alike share work if they come together.
    pub fn path_scores(
        &self,
        paths: &[Vec<u32>],
        wanted: impl Fn(u32, u32) -> bool + Copy,
        scratch: &mut Scratch,
    ) -> Vec<Sparse> {
        let mut frontiers: Vec<(u32, Sparse)> = Vec::new();
        let mut follow = |path: &Vec<u32>| {
            let (&last, way) = path.split_last().expect("a path has a step");
            let shared = frontiers.iter().zip(way).take_while(|((a, _), b)| a == *b).count();
            frontiers.truncate(shared);
            for &step in &way[shared..] {
                let from = frontiers.last().map(|(_, nodes)| nodes);
                let reached = self.push(from, step, |node, _| node != self.node, scratch);
                frontiers.push((step, largest(&reached, FRONTIER)));
            }
            self.push(frontiers.last().map(|(_, nodes)| nodes), last, wanted, scratch)
        };
        paths.iter().map(&mut follow).collect()
    }

    /// Takes one step from the nodes of a frontier, largest first, or else from the asker.
    fn push(
        &self,
        from: Option<&Sparse>,
        step: u32,
        wanted: impl Fn(u32, u32) -> bool,
        scratch: &mut Scratch,
    ) -> Sparse {
        let (index, back) = (self.index, self.index.inverse(step));
        let inverse_root = |degree: usize| (degree.max(1) as f32).sqrt().recip();
        let Some(frontier) = from else {
            let ends = self.neighbours(step);
            let (own, stride) = (inverse_root(ends.len()), ends.len().div_ceil(BUDGET).max(1));
            let weighted = |&end: &u32| (end, own * inverse_root(self.degree(end, back)));
            scratch.add(ends.iter().step_by(stride).map(weighted));
            return scratch.take(wanted);
        };
        // The index's weights count the hidden links, and this factor undoes that.
        let correction = |node: u32, step: u32| match self.hides(node) {
            true => inverse_root(self.degree(node, step)) / inverse_root(index.degree(node, step)),
            false => 1.0,
        };
        let (weights, mut budget) = (index.weights(), BUDGET);
        for &(node, value) in frontier {
            let span = index.span(node, step);
            let Some(left) = budget.checked_sub(span.len()) else { continue };
            budget = left;
            let ends = index.neighbours[span.clone()].iter().copied();
            if step == ANY {
                let value = value * inverse_root(self.degree(node, ANY));
                scratch.add(ends.map(|end| (end, value)));
            } else {
                let value = value * correction(node, step);
                scratch.add(ends.zip(&weights[span]).map(|(end, weight)| (end, value * weight)));
            }
        }
        let mut reached = scratch.take(wanted);
        if step == ANY {
            reached.iter_mut().for_each(|(end, sum)| *sum *= inverse_root(index.degree(*end, ANY)));
        }
        if !self.hidden.is_empty() {
            reached.iter_mut().for_each(|(end, sum)| *sum *= correction(*end, back));
        }
        reached
    }
}
