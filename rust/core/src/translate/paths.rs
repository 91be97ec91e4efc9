//! Paths of two steps between entities, and draws of them in proportion to their reliability.

use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::{Triple, group};
use crate::csr::split;
use crate::random::Stream;
use crate::{Job, Result};

/// An epoch looks for one path for this many triples.
pub const TRIPLES_PER_PATH: usize = 64;

/// A relation followed forwards, or backwards, when its vector is negated.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Step {
    pub relation: u16,
    pub backwards: bool,
}

impl Step {
    pub fn sign(self) -> f32 {
        if self.backwards { -1.0 } else { 1.0 }
    }

    pub fn reversed(self) -> Self {
        Self { backwards: !self.backwards, ..self }
    }
}

/// Two steps that lead where `relation` does, and a relation to tell them from.
#[derive(Debug, Clone, Copy)]
pub struct Path {
    pub steps: [Step; 2],
    pub relation: u32,
    pub rival: u32,
}

/// One way out of an entity, and how many leave it by the same step.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub target: u32,
    pub step: Step,
    fan: u32,
}

/// Every entity's links, sorted by target.
#[derive(Debug)]
pub struct PathFinder {
    links: Vec<Link>,
    offsets: Vec<usize>,
}

impl PathFinder {
    pub fn new(
        triples: impl Iterator<Item = Triple> + Clone,
        entities: usize,
        job: &Job,
    ) -> Result<Self> {
        let both_ways = triples.flat_map(|Triple { relation, head, tail }| {
            [(head, tail, false), (tail, head, true)].map(|(source, target, backwards)| {
                let step = Step { relation: relation as u16, backwards };
                (source as usize, Link { target, step, fan: 0 })
            })
        });
        let (mut links, counts) = group(both_ways, entities, job)?;
        split(&mut links, counts.iter().copied()).into_par_iter().try_for_each(|links| {
            links.sort_unstable_by_key(|link| link.step);
            for alike in links.chunk_by_mut(|a, b| a.step == b.step) {
                let fan = alike.len() as u32;
                alike.iter_mut().for_each(|link| link.fan = fan);
            }
            links.sort_unstable();
            job.check()
        })?;
        let mut offsets = vec![0];
        for count in counts {
            offsets.push(offsets[offsets.len() - 1] + count);
        }
        Ok(Self { links, offsets })
    }

    pub fn entities(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn links(&self, entity: u32) -> &[Link] {
        &self.links[self.offsets[entity as usize]..self.offsets[entity as usize + 1]]
    }

    fn links_between(&self, source: u32, target: u32) -> impl Iterator<Item = &Link> {
        let links = self.links(source);
        let first = links.partition_point(|link| link.target < target);
        links[first..].iter().take_while(move |link| link.target == target)
    }

    /// Every way from `head` to `tail` through a third entity, with its reliability: the part that
    /// arrives of a resource which leaves `head` and splits evenly at each step (PCRA).
    pub fn ways(&self, head: u32, tail: u32) -> Vec<([Step; 2], f64)> {
        let [fewer, more] = match self.links(head).len() <= self.links(tail).len() {
            true => [head, tail],
            false => [tail, head],
        };
        let mut ways = Vec::new();
        for links in self.links(fewer).chunk_by(|a, b| a.target == b.target) {
            let middle = links[0].target;
            if middle == head || middle == tail || self.links_between(more, middle).count() == 0 {
                continue;
            }
            for first in self.links_between(head, middle) {
                ways.extend(self.links_between(middle, tail).map(|second| {
                    ([first.step, second.step], 1.0 / f64::from(first.fan) / f64::from(second.fan))
                }));
            }
        }
        ways
    }

    /// Draws an epoch's paths: each from a random triple, if that has any.
    pub fn sample(&self, triples: &[Triple], mut random: Stream, job: &Job) -> Result<Vec<Path>> {
        let mut paths = Vec::new();
        for _ in 0..triples.len().div_ceil(TRIPLES_PER_PATH) {
            let [triple, other] =
                [(); 2].map(|()| triples.choose(&mut random).expect("there are triples"));
            let ways = self.ways(triple.head, triple.tail);
            if let Ok(&(steps, _)) = ways.choose_weighted(&mut random, |way| way.1) {
                paths.push(Path { steps, relation: triple.relation, rival: other.relation });
            }
            job.check()?;
        }
        Ok(paths)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reliability_is_the_resource_that_arrives() {
        let triples = [(0, 0, 1), (0, 0, 2), (0, 0, 5), (1, 1, 3), (1, 1, 4), (3, 2, 2), (0, 3, 3)]
            .map(|(head, relation, tail)| Triple { relation, head, tail });
        let finder = PathFinder::new(triples.into_iter(), 6, &Job::default()).unwrap();
        let step = |relation, backwards| Step { relation, backwards };
        let through_one = ([step(0, false), step(1, false)], 1.0 / 3.0 / 2.0);
        let through_two = ([step(0, false), step(2, true)], 1.0 / 3.0);
        assert_eq!(finder.ways(0, 3), [through_one, through_two]);
        assert_eq!(finder.ways(0, 5), []);
    }
}
