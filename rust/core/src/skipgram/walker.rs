//! Random walks: weighted, biased as in node2vec, or along metapaths.
//!
//! Each step needs a few reads from far apart in memory, so many walks advance side by side, one
//! read at a time, and the processor overlaps their waits.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rand::Rng;
use rayon::prelude::*;

use super::bias::Bias;
use crate::alias::{Alias, below};
use crate::error::{ensure, ensure_below};
use crate::random::{Stream, derive, stream};
use crate::simd::prefetch;
use crate::{Csr, Job, Result};

/// Fills the rest of a walk that met a dead end.
pub const END: u32 = u32::MAX;
/// Walks that advance side by side.
const TEAM: usize = 128;

/// A place in a metapath.
#[derive(Debug, Clone, Copy)]
pub struct State {
    /// The type of the node that a walk is at.
    pub kind: u16,
    /// The state after the next step, if the metapath goes on.
    pub next: Option<usize>,
}

/// What steers a walk, besides the weights.
#[derive(Debug, Clone)]
pub enum Strategy {
    Free,
    /// node2vec: going back has the odds 1/p, staying next to the last node 1, and leaving it 1/q.
    Biased {
        p: f32,
        q: f32,
    },
    /// Each node's type, and the states of all metapaths.
    Metapaths {
        kinds: Vec<u16>,
        states: Vec<State>,
    },
}

/// The tables for walking one graph, which take memory in proportion to its edges.
pub struct Walker {
    strategy: Strategy,
    /// The alias table with nodes in place of entries, so that a step is one read: a threshold, the
    /// node under it and the node over it. It is empty if no row's weights differ.
    steps: Vec<[u32; 3]>,
    /// For metapaths, the graph with a row for each node and type of neighbour.
    typed: Option<Csr>,
    bias: Option<Bias>,
}

/// A walk under way.
#[derive(Clone, Default)]
pub struct Cursor {
    /// The place of its last node in the output, and of the last that it may have.
    pub at: usize,
    pub last: usize,
    /// The entries that it steps along, and those that it came from.
    pub row: Range<usize>,
    pub previous_row: Range<usize>,
    pub entry: usize,
    pub coin: u32,
    pub candidate: u32,
    pub state: usize,
    pub rejections: usize,
    /// The uniform number that decides on the candidate, and the candidate's bits in the filter.
    pub verdict: f32,
    pub probe: (usize, u16),
}

impl Walker {
    pub fn new(graph: &Csr, strategy: Strategy, job: &Job) -> Result<Self> {
        ensure(graph.rows() == graph.width(), "the graph must be square")?;
        let (mut typed, mut bias) = (None, None);
        match &strategy {
            Strategy::Free => {}
            &Strategy::Biased { p, q } => bias = Some(Bias::new(graph, p, q, job)?),
            Strategy::Metapaths { kinds, states } => {
                ensure(kinds.len() == graph.rows(), "each node needs a type")?;
                let count = kinds.iter().max().map_or(1, |&top| usize::from(top) + 1);
                let valid = |state: &State| {
                    usize::from(state.kind) < count && state.next.is_none_or(|at| at < states.len())
                };
                ensure(states.iter().all(valid), "a state is out of range")?;
                typed = Some(split_by_kind(graph, kinds, count, job)?);
            }
        }
        let rows = typed.as_ref().unwrap_or(graph);
        Ok(Self { steps: alias_steps(rows, job)?, strategy, typed, bias })
    }

    /// One walk of `length` nodes from each start. `graph` is the one that the walker was made for.
    pub fn walks(
        &self,
        graph: &Csr,
        starts: &[u32],
        length: usize,
        key: u64,
        job: &Job,
    ) -> Result<Vec<u32>> {
        ensure_below(starts, graph.rows(), "a start is out of range")?;
        let size = starts.len().saturating_mul(length);
        let mut walks = Vec::new();
        ensure((1..=1 << 24).contains(&length), "the length is out of range")?;
        ensure(walks.try_reserve_exact(size).is_ok(), "the walks do not fit in memory")?;
        walks.par_extend(rayon::iter::repeat_n(END, size));
        let teams = walks.par_chunks_mut(TEAM * length).zip(starts.par_chunks(TEAM)).enumerate();
        teams.try_for_each(|(team, (walks, starts))| {
            self.walk_team(graph, starts, walks, &mut stream(key, &[team as u64]), job)
        })?;
        Ok(walks)
    }

    /// How often each node occurs in one walk from each start, among the walks that take a step.
    pub fn visits(
        &self,
        graph: &Csr,
        starts: &[u32],
        length: usize,
        key: u64,
        job: &Job,
    ) -> Result<Vec<u64>> {
        let visits: Vec<_> = (0..graph.rows()).map(|_| AtomicU64::new(0)).collect();
        for (batch, starts) in (0..).zip(starts.chunks(1 + (1 << 21) / length.max(1))) {
            let walks = self.walks(graph, starts, length, derive(key, batch), job)?;
            let moved = walks.par_chunks(length).filter(|walk| walk.get(1) != Some(&END));
            moved.flatten_iter().filter_map(|&node| visits.get(node as usize)).for_each(|count| {
                count.fetch_add(1, Relaxed);
            });
        }
        Ok(visits.into_iter().map(AtomicU64::into_inner).collect())
    }

    fn walk_team(
        &self,
        graph: &Csr,
        starts: &[u32],
        walks: &mut [u32],
        random: &mut Stream,
        job: &Job,
    ) -> Result<()> {
        let (length, rows) = (walks.len() / starts.len(), self.typed.as_ref().unwrap_or(graph));
        let mut team = Vec::with_capacity(starts.len());
        for (at, &start) in (0..).step_by(length).zip(starts) {
            walks[at] = start;
            let state = self.first_state(graph, start, random);
            team.extend(state.map(|state| Cursor {
                at,
                last: at + length - 1,
                state,
                ..Cursor::default()
            }));
        }
        while !team.is_empty() {
            for walk in &mut team {
                walk.row = self.choices(graph, walks[walk.at], walk.state);
            }
            team.retain(|walk| walk.at < walk.last && !walk.row.is_empty());
            for walk in &mut team {
                let (place, coin) = below(walk.row.len(), random.next_u64());
                (walk.entry, walk.coin) = (walk.row.start + place, coin);
                match self.steps.get(walk.entry) {
                    Some(step) => prefetch(step),
                    None => prefetch(rows.columns().as_ptr().wrapping_add(walk.entry)),
                }
            }
            for walk in &mut team {
                walk.candidate = match self.steps.get(walk.entry) {
                    Some(&[bar, under, over]) => select_unpredictable(walk.coin < bar, under, over),
                    None => rows.columns()[walk.entry],
                };
            }
            if let Some(bias) = &self.bias {
                bias.advance(graph, &mut team, walks, random);
            } else {
                for walk in &mut team {
                    prefetch(graph.offsets().as_ptr().wrapping_add(walk.candidate as usize));
                    walk.at += 1;
                    walks[walk.at] = walk.candidate;
                    if let Strategy::Metapaths { states, .. } = &self.strategy {
                        walk.state = states[walk.state].next.unwrap_or(walk.state);
                    }
                }
            }
            job.check()?;
        }
        Ok(())
    }

    /// The entries that a walk at `node` may step along.
    #[inline(always)]
    fn choices(&self, graph: &Csr, node: u32, state: usize) -> Range<usize> {
        let (Strategy::Metapaths { states, .. }, Some(typed)) = (&self.strategy, &self.typed)
        else {
            return graph.span(node as usize);
        };
        let first = node as usize * (typed.rows() as u32 / graph.rows() as u32) as usize;
        states[state].next.map_or(0..0, |next| typed.span(first + usize::from(states[next].kind)))
    }

    /// A random one of the states from which `node` can take a step.
    fn first_state(&self, graph: &Csr, node: u32, random: &mut Stream) -> Option<usize> {
        let Strategy::Metapaths { kinds, states } = &self.strategy else { return Some(0) };
        let mut open = (0..states.len()).filter(|&state| {
            states[state].kind == kinds[node as usize]
                && !self.choices(graph, node, state).is_empty()
        });
        open.nth(below(open.clone().count(), random.next_u64()).0)
    }
}

/// See [`Walker::steps`].
fn alias_steps(graph: &Csr, job: &Job) -> Result<Vec<[u32; 3]>> {
    let slots = Alias::of_rows(graph.offsets(), graph.values(), job)?.slots;
    let mut steps = vec![[0; 3]; slots.len()];
    if !slots.is_empty() {
        graph.blocks_with(1 << 15, &mut steps).try_for_each(|(rows, out)| {
            let mut out = out.iter_mut();
            for row in rows {
                let (columns, slots) = (graph.row(row).0, &slots[graph.span(row)]);
                for ((&column, &[bar, other]), out) in columns.iter().zip(slots).zip(&mut out) {
                    *out = [bar, column, columns[other as usize]];
                }
            }
            job.check()
        })?;
    }
    Ok(steps)
}

/// The graph whose row `node * count + kind` holds the node's neighbours of that kind.
fn split_by_kind(graph: &Csr, kinds: &[u16], count: usize, job: &Job) -> Result<Csr> {
    ensure(graph.rows() * count < END as usize, "too many nodes and types")?;
    let split_block = |nodes: Range<usize>| {
        let mut block = Csr::empty(graph.width());
        let mut lists = vec![Vec::new(); count];
        for (columns, weights) in nodes.map(|node| graph.row(node)) {
            for (&column, &weight) in columns.iter().zip(weights) {
                lists[usize::from(kinds[column as usize])].push((column, weight));
            }
            for list in &mut lists {
                block.push(list.iter().copied());
                list.clear();
            }
        }
        job.check().map(|()| block)
    };
    let blocks = graph.blocks(1 << 15).into_par_iter().map(split_block).collect::<Result<_>>()?;
    Ok(Csr::stack(blocks, graph.width()))
}
