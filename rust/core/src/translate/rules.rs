//! What paths say about a triple: PTransE's Pr(r | p), the chance that a relation r joins two
//! entities which a path p of two steps joins.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::paths::{PathFinder, Step};
use super::{End, Triple, triples};
use crate::edges::EdgeList;
use crate::{Job, Result};

/// Paths that are assumed to have led nowhere, so that a few lucky ones make no sure rule.
const DOUBT: f64 = 10.0;
/// Weaker rules are dropped.
const LEAST_CONFIDENCE: f32 = 0.01;

/// Two steps, a relation that tends to join their ends, and how often it does.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rule {
    pub relation: u16,
    pub steps: [Step; 2],
    pub confidence: f32,
}

impl Rule {
    fn key(&self) -> (u16, [Step; 2]) {
        (self.relation, self.steps)
    }
}

/// The paths between a triple's ends. A loop has none, since every link would lead back.
fn ways(finder: &PathFinder, triple: Triple) -> Vec<([Step; 2], f64)> {
    if triple.head == triple.tail { Vec::new() } else { finder.ways(triple.head, triple.tail) }
}

/// Counts, for each kind of path and each relation, the share of those paths whose ends it joins.
pub fn find_rules(edges: &EdgeList, job: &Job) -> Result<Vec<Rule>> {
    let given = triples(edges, edges.nodes, 1 << 16)?;
    let finder = PathFinder::new(given.clone(), edges.nodes, job)?;
    let closed = count_by_key(given.collect(), job, |triple, counts| {
        for (steps, _) in ways(&finder, triple) {
            *counts.entry((steps, triple.relation as u16)).or_default() += 1;
        }
    })?;
    let useful: HashSet<_> = closed.keys().map(|&(steps, _)| steps).collect();
    let paths = count_by_key((0..finder.entities() as u32).collect(), job, |middle, counts| {
        let mut steps: Vec<_> = finder.links(middle).iter().map(|link| link.step).collect();
        steps.sort_unstable();
        let fans: Vec<_> = steps.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect();
        for &(back, arriving) in &fans {
            for &(onward, leaving) in &fans {
                let steps = [back.reversed(), onward];
                if useful.contains(&steps) {
                    let paths = arriving * (leaving - usize::from(back == onward));
                    *counts.entry(steps).or_default() += paths as u64;
                }
            }
        }
    })?;
    let rule = |((steps, relation), count): (_, u64)| {
        let confidence = (count as f64 / (paths[&steps] as f64 + DOUBT)) as f32;
        (confidence >= LEAST_CONFIDENCE).then_some(Rule { relation, steps, confidence })
    };
    let mut rules: Vec<_> = closed.into_iter().filter_map(rule).collect();
    rules.sort_unstable_by_key(Rule::key);
    Ok(rules)
}

/// Adds up what `count` finds in each of the `items`.
fn count_by_key<T: Send, K: Eq + Hash + Send>(
    items: Vec<T>,
    job: &Job,
    count: impl Fn(T, &mut HashMap<K, u64>) + Sync,
) -> Result<HashMap<K, u64>> {
    let add = |mut counts, item| {
        count(item, &mut counts);
        job.check().map(|()| counts)
    };
    let parts = items.into_par_iter().try_fold(HashMap::default, add);
    parts.try_reduce(HashMap::default, |mut sums, counts| {
        counts.into_iter().for_each(|(key, count)| *sums.entry(key).or_default() += count);
        Ok(sums)
    })
}

/// How much nearer the surest path between its ends brings a triple.
#[derive(Debug)]
pub struct Bonuses {
    finder: PathFinder,
    /// The rules in order, for paths that end in the head and for those that end in the tail.
    rules: [Vec<Rule>; 2],
    /// The bonus of a rule that always holds.
    most: f32,
}

impl Bonuses {
    pub fn new(edges: &EdgeList, rules: Vec<Rule>, most: f32, job: &Job) -> Result<Self> {
        let finder = PathFinder::new(triples(edges, edges.nodes, 1 << 16)?, edges.nodes, job)?;
        let reversed = |&Rule { steps: [a, b], relation, confidence }: &Rule| Rule {
            steps: [b.reversed(), a.reversed()],
            relation,
            confidence,
        };
        let mut rules = [rules.iter().map(reversed).collect(), rules];
        rules.iter_mut().for_each(|rules| rules.sort_unstable_by_key(Rule::key));
        Ok(Self { finder, rules, most })
    }

    pub(super) fn entities(&self) -> usize {
        self.finder.entities()
    }

    /// The rules for a relation's `end` whose paths start with the step `first`.
    fn starting(&self, end: End, relation: u32, first: Step) -> &[Rule] {
        let (rules, key) = (&self.rules[end as usize], |r: &Rule| (r.relation.into(), r.steps[0]));
        let later = &rules[rules.partition_point(|rule| key(rule) < (relation, first))..];
        &later[..later.partition_point(|rule| key(rule) == (relation, first))]
    }

    fn bonus(&self, rules: &[Rule], second: Step) -> f32 {
        let found = rules.binary_search_by_key(&second, |rule| rule.steps[1]);
        found.map_or(0.0, |at| self.most * rules[at].confidence)
    }

    /// One triple's bonus.
    pub(super) fn of(&self, triple: Triple) -> f32 {
        let bonus = |([first, second], _): ([Step; 2], f64)| {
            self.bonus(self.starting(End::Tail, triple.relation, first), second)
        };
        ways(&self.finder, triple).into_iter().map(bonus).fold(0.0, f32::max)
    }

    /// The entities, in order, that would get a bonus in place of the triple's `end`, with it.
    pub(super) fn around(&self, triple: Triple, end: End) -> Vec<(u32, f32)> {
        let (anchor, mut best) = (end.split(triple).0, HashMap::<u32, f32>::default());
        for first in self.finder.links(anchor).iter().filter(|link| link.target != anchor) {
            let rules = self.starting(end, triple.relation, first.step);
            for second in if rules.is_empty() { &[] } else { self.finder.links(first.target) } {
                let bonus = self.bonus(rules, second.step);
                if bonus > 0.0 && second.target != first.target && second.target != anchor {
                    let best = best.entry(second.target).or_default();
                    *best = best.max(bonus);
                }
            }
        }
        let mut found: Vec<_> = best.into_iter().collect();
        found.sort_unstable_by_key(|&(entity, _)| entity);
        found
    }
}
