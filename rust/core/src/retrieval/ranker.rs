//! The ranker of likely links: a softmax over signals of each candidate.

use fearless_simd::dispatch;

use super::index::{ANY, Index};
use super::low_rank::{FACTORS, Factors, solve};
use super::scratch::{Scratch, Sparse, largest};
use super::signals::{self, OTHERS, PER_PATH};
use super::similar::to_rows;
use super::walk::Asker;
use crate::dense::Table;
use crate::error::{ensure, ensure_below};
use crate::simd::{dot, prefetch_row};
use crate::{Csr, Job, Result};

/// Candidates that the paths propose, and further ones for their popularity alone.
const PROPOSED: usize = 200;
const POPULAR: usize = 16;
/// A list of candidates that is no longer than this is scored whole, if the usual ones fall short.
const ALL_SCORED: usize = 1000;

/// All that is known of one relation, as asked about by one type of node.
pub struct Ranker {
    /// The path to the asker's partners so far. Its last step is the one to predict.
    pub known: Vec<u32>,
    /// Which node types can be offered.
    pub wanted: Vec<bool>,
    pub paths: Vec<Vec<u32>>,
    /// Each path's say in the choice of candidates.
    pub votes: Vec<f32>,
    /// The weight of each signal.
    pub weights: Vec<f32>,
    /// The nodes that have such partners, those with most first.
    pub popular: Vec<u32>,
    /// The nodes that have low-rank factors, in order, with their factors and the α of `solve`.
    pub low_rank: (Vec<u32>, Vec<f32>, f32),
}

/// The graph, and a vector for each of its first nodes, which are those that can be offered.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub index: &'a Index,
    pub vectors: Table<'a>,
}

/// Some nodes with their signals. The first `usual` are the asker's usual candidates.
pub struct Described {
    pub nodes: Vec<u32>,
    pub signals: Vec<f32>,
    pub usual: usize,
}

impl Ranker {
    /// The number of signals.
    pub fn width(&self) -> usize {
        PER_PATH * self.paths.len() + OTHERS
    }

    fn check(&self, Context { index, vectors }: Context, askers: &[u32]) -> Result<()> {
        let (items, factors, _) = &self.low_rank;
        ensure(self.paths.iter().chain([&self.known]).all(|p| !p.is_empty()), "a path is empty")?;
        ensure(self.votes.len() == self.paths.len(), "each path needs a vote")?;
        ensure(self.weights.len() == self.width(), "each signal needs a weight")?;
        ensure(factors.len() == FACTORS * items.len(), "each item needs its factors")?;
        ensure(vectors.rows() <= index.nodes(), "there are more vectors than nodes")?;
        ensure_below(askers, vectors.rows(), "an asker is out of range")?;
        index.weights();
        ensure_below(&self.popular, vectors.rows(), "a node is out of range")
    }

    /// The signals of each asker's usual candidates and of its row of `more`, with the links in its
    /// row of `hidden` taken out of the graph.
    pub fn describe(
        &self,
        context: Context,
        askers: &[u32],
        (hidden, more): (&Csr, &Csr),
        job: &Job,
    ) -> Result<Vec<Described>> {
        self.check(context, askers)?;
        context.index.check_lists(askers, &[hidden, more])?;
        context.index.for_each_asker(askers, job, |at, scratch| {
            let asker = self.asker(context.index, askers[at], hidden.row(at).0);
            self.candidates(asker, context.vectors, |_, _| more.row(at).0.to_vec(), job, scratch)
        })
    }

    /// For each entry of `targets`, the logarithm of the chance that it is the asker's next link.
    pub fn score(
        &self,
        context: Context,
        askers: &[u32],
        targets: &Csr,
        job: &Job,
    ) -> Result<Vec<f32>> {
        self.check(context, askers)?;
        context.index.check_lists(askers, &[targets])?;
        let scores = context.index.for_each_asker(askers, job, |at, scratch| {
            let (asker, targets) = (self.asker(context.index, askers[at], &[]), targets.row(at).0);
            let found =
                self.candidates(asker, context.vectors, |_, _| targets.to_vec(), job, scratch);
            let mut scores = self.log_chances(&found, job);
            scores.sort_unstable_by_key(|entry| entry.0);
            let score = |node: &u32| scores[scores.partition_point(|entry| entry.0 < *node)].1;
            targets.iter().map(score).collect::<Vec<_>>()
        })?;
        Ok(scores.concat())
    }

    /// A row for each asker, with its `k` likeliest new partners and their chances' logarithms.
    ///
    /// They come from `among`, which is sorted, and not from the asker's sorted row of `excluded`.
    pub fn rank(
        &self,
        context: Context,
        askers: &[u32],
        (among, excluded): (&[u32], &Csr),
        k: usize,
        job: &Job,
    ) -> Result<Csr> {
        let index = context.index;
        self.check(context, askers)?;
        index.check_lists(askers, &[excluded])?;
        ensure_below(among, index.nodes(), "a candidate is out of range")?;
        let mut is_among = vec![false; index.nodes()];
        among.iter().for_each(|&node| is_among[node as usize] = true);
        let found = index.for_each_asker(askers, job, |at, scratch| {
            let (asker, excluded) = (self.asker(index, askers[at], &[]), excluded.row(at).0);
            let is_open =
                |node: u32| is_among[node as usize] && excluded.binary_search(&node).is_err();
            let wanted = k.saturating_mul(3).max(PROPOSED / 2);
            let more = |usual: &[u32], (votes, partners): (&Sparse, &[u32])| {
                if votes.len() >= wanted && usual.iter().filter(|&&n| is_open(n)).count() >= wanted
                {
                    return Vec::new();
                }
                // The best voted for; then the most popular; then any, so that none is out of reach.
                let open: Sparse = votes.iter().copied().filter(|entry| is_open(entry.0)).collect();
                let mut more: Vec<_> = largest(&open, wanted).iter().map(|entry| entry.0).collect();
                let is_new = |n: &&u32| **n != asker.node && partners.binary_search(n).is_err();
                let all =
                    if among.len() <= ALL_SCORED { usize::MAX } else { k - k.min(more.len()) };
                let popular =
                    self.popular.iter().take(if all == usize::MAX { 0 } else { usize::MAX });
                more.extend(popular.filter(is_new).filter(|&&n| is_open(n)).take(all));
                more.extend(among.iter().filter(is_new).filter(|&&n| is_open(n)).take(all));
                more
            };
            let found = self.candidates(asker, context.vectors, more, job, scratch);
            let mut scores = self.log_chances(&found, job);
            scores.retain(|entry| is_open(entry.0));
            largest(&scores, k)
        })?;
        Ok(to_rows(found, index.nodes()))
    }

    /// The softmax over the usual candidates, as logarithms, for all that were described.
    fn log_chances(&self, found: &Described, job: &Job) -> Sparse {
        let mut scores = Vec::with_capacity(found.nodes.len());
        dispatch!(job.level, simd => {
            for (&node, signals) in found.nodes.iter().zip(found.signals.chunks(self.width())) {
                scores.push((node, dot(simd, signals, &self.weights)));
            }
        });
        // One more candidate, with a score of 0, stands for all the nodes that were not proposed.
        let usual = || scores[..found.usual].iter().map(|entry| entry.1).chain([0.0]);
        let top = usual().fold(f32::MIN, f32::max);
        let total = top + usual().map(|score| (score - top).exp()).sum::<f32>().ln();
        scores.iter().map(|&(node, score)| (node, score - total)).collect()
    }

    fn asker<'a>(&self, index: &'a Index, node: u32, hidden: &'a [u32]) -> Asker<'a> {
        Asker { index, node, step: self.known[self.known.len() - 1], hidden }
    }

    /// The asker's partners so far, in order.
    fn partners(&self, asker: Asker) -> Vec<u32> {
        let mut nodes = asker.neighbours(self.known[0]);
        for &step in &self.known[1..] {
            nodes =
                nodes.iter().flat_map(|&node| asker.index.reached(node, step)).copied().collect();
            nodes.sort_unstable();
            nodes.dedup();
        }
        nodes
    }

    /// Chooses and describes the candidates. `more` adds some, given the usual ones, the votes and
    /// the partners so far.
    fn candidates(
        &self,
        asker: Asker,
        vectors: Table,
        more: impl FnOnce(&[u32], (&Sparse, &[u32])) -> Vec<u32>,
        job: &Job,
        scratch: &mut Scratch,
    ) -> Described {
        let (index, partners) = (asker.index, self.partners(asker));
        let is_wanted =
            |node: u32| self.wanted.get(index.types[node as usize] as usize) == Some(&true);
        let closed = || partners.iter().copied().chain([asker.node]);
        scratch.mark(closed(), 1);
        let scores = asker.path_scores(&self.paths, |node, _| is_wanted(node), scratch);
        let mut scales = Vec::new();
        for (scores, vote) in scores.iter().zip(&self.votes) {
            let open = |&(node, score): &(u32, f32)| match scratch.marks[node as usize] {
                0 => score * score,
                _ => 0.0,
            };
            let scale = scores.iter().map(open).sum::<f32>().max(1e-24).sqrt().recip();
            scratch.add(scores.iter().map(|&(node, score)| (node, score * scale * vote)));
            scales.push(scale);
        }
        let votes = scratch.take(|_, mark| mark == 0);
        let mut nodes: Vec<u32> = largest(&votes, PROPOSED).iter().map(|entry| entry.0).collect();
        scratch.mark(nodes.iter().copied(), 1);
        let popular = self.popular.iter().filter(|&&node| scratch.marks[node as usize] == 0);
        nodes.extend(popular.take(POPULAR));
        scratch.mark(closed(), 0);

        // A candidate's mark is now its place, counting from 1.
        let usual = nodes.len();
        (1..).zip(&nodes).for_each(|(place, &node)| scratch.marks[node as usize] = place);
        for node in more(&nodes, (&votes, &partners)) {
            if scratch.marks[node as usize] == 0 {
                nodes.push(node);
                scratch.marks[node as usize] = nodes.len() as u32;
            }
        }
        let width = self.width();
        let mut signals = vec![0.0; nodes.len() * width];
        for (path, (scores, scale)) in scores.iter().zip(scales).enumerate() {
            for &(node, score) in scores {
                if let Some(place) = (scratch.marks[node as usize] as usize).checked_sub(1) {
                    let own = &mut signals[place * width + PER_PATH * path..][..PER_PATH];
                    own.copy_from_slice(&signals::of_path(score, score * scale));
                }
            }
        }
        scratch.mark(nodes.iter().copied(), 0);
        let mut found = Described { nodes, signals, usual };
        self.add_own_signals(asker, &partners, vectors, &mut found, job);
        found
    }

    /// Fills in the signals that do not come from paths, and compresses all.
    fn add_own_signals(
        &self,
        asker: Asker,
        partners: &[u32],
        vectors: Table,
        found: &mut Described,
        job: &Job,
    ) {
        let (Described { nodes, signals, .. }, width) = (found, self.width());
        let (items, factors, alpha) = &self.low_rank;
        let factors: &[Factors] = factors.as_chunks().0;
        let item = |node: &u32| items.binary_search(node).ok();
        let linked: Vec<u32> = partners.iter().filter_map(item).map(|at| at as u32).collect();
        let places: Vec<_> = nodes.iter().map(item).collect();
        places.iter().flatten().for_each(|&at| prefetch_row(&factors[at]));
        let vector = |node: u32| vectors.row((node as usize).min(vectors.rows() - 1));
        nodes.iter().for_each(|&node| prefetch_row(vector(node)));
        dispatch!(job.level, simd => {
            let taste = solve(simd, &linked, factors, *alpha);
            for ((signals, &node), place) in signals.chunks_mut(width).zip(&*nodes).zip(places) {
                let low_rank = match place {
                    Some(at) => dot(simd, &taste, &factors[at]),
                    None => 0.0,
                };
                let links = asker.degree(node, asker.index.inverse(asker.step));
                let own = signals::of_node(links, asker.degree(node, ANY), low_rank);
                signals[width - OTHERS..].copy_from_slice(&own);
            }
            signals::compress(simd, signals);
            let query = vector(asker.node);
            let own = dot(simd, query, query);
            for (signals, &node) in signals.chunks_mut(width).zip(&*nodes) {
                let lengths = (own * dot(simd, vector(node), vector(node))).sqrt().max(1e-9);
                signals[width - 1] = dot(simd, query, vector(node)) / lengths;
            }
        });
    }
}
