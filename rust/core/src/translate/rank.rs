//! Filtered ranking: where each true end stands among the entities that could replace it.

use fearless_simd::{dispatch, f32x16, prelude::*};
use rayon::prelude::*;

use super::matrix::{LANES, Line, Matrix};
use super::model::Frame;
use super::norm::QUAD;
use super::{End, Model, Norm, Triple};
use crate::edges::EdgeList;
use crate::error::{ensure, ensure_below};
use crate::{Job, Result};

/// The ranks of each test triple's head and tail among `candidates`, which rise.
///
/// A candidate that makes a `known` triple does not count, and those at the true end's distance
/// count as half, which is the mean of their ranks. Progress is counted in triples.
pub fn rank(
    model: &Model,
    test: &EdgeList,
    known: &EdgeList,
    candidates: &[u32],
    job: &Job,
) -> Result<Vec<[f64; 2]>> {
    ensure(candidates.is_sorted_by(|a, b| a < b), "the candidates must rise")?;
    ensure_below(candidates, model.nodes(), "a candidate is out of range")?;
    let sorted = model.by_relation(test, job)?;
    let facts = model.triples(known)?.chain(model.triples(test)?);
    let answers = |end| Answers::new(end, &sorted, facts.clone(), model.nodes());
    let answers = rayon::join(|| answers(End::Head), || answers(End::Tail));
    let rank_piece = |piece: &[(u32, Triple)]| {
        let frame = model.frame(piece[0].1.relation);
        let ends = dispatch!(job.level, simd => [
            Queries::new(simd, model, &frame, piece, &answers.0),
            Queries::new(simd, model, &frame, piece, &answers.1),
        ]);
        let count = |candidates: &[u32]| {
            let mut ahead = vec![[0.0; 2]; piece.len()];
            dispatch!(job.level, simd => {
                let vectors = frame.project(simd, candidates.iter().copied());
                let vectors: Vec<_> = vectors.first_rows(candidates.len()).collect();
                for (end, queries) in ends.iter().enumerate() {
                    let counts = queries.count_ahead(simd, candidates, &vectors);
                    for (ahead, count) in ahead.iter_mut().zip(counts.iter().flat_map(|c| c.0)) {
                        ahead[end] = f64::from(count);
                    }
                }
            });
            job.check().map(|()| ahead)
        };
        // Sums of halves are exact, so their order does not matter.
        let add = |a: Vec<[f64; 2]>, b: Vec<[f64; 2]>| {
            Ok(a.iter().zip(b).map(|(a, b)| [a[0] + b[0], a[1] + b[1]]).collect())
        };
        let blocks = candidates.par_chunks(model.block()).map(count);
        let ahead = blocks.try_reduce(|| vec![[0.0; 2]; piece.len()], add)?;
        job.advance(piece.len()).map(|()| ahead)
    };
    let ahead = model.pieces(&sorted).map(rank_piece).collect::<Result<Vec<_>>>()?;
    let mut ranks = vec![[0.0; 2]; sorted.len()];
    for ((edge, _), ahead) in sorted.iter().zip(ahead.into_iter().flatten()) {
        ranks[*edge as usize] = ahead.map(|count| count + 1.0);
    }
    Ok(ranks)
}

/// The true answers to the test's queries for one end, as sorted (anchor, relation, answer).
struct Answers {
    end: End,
    facts: Vec<(u32, u32, u32)>,
}

impl Answers {
    fn new(
        end: End,
        test: &[(u32, Triple)],
        facts: impl Iterator<Item = Triple>,
        nodes: usize,
    ) -> Self {
        let mut is_anchor = vec![false; nodes];
        for &(_, triple) in test {
            is_anchor[end.split(triple).0 as usize] = true;
        }
        let facts = facts.map(|fact| (end.split(fact).0, fact.relation, end.split(fact).1));
        let mut facts: Vec<_> = facts.filter(|fact| is_anchor[fact.0 as usize]).collect();
        facts.par_sort_unstable();
        Self { end, facts }
    }

    fn to(&self, triple: Triple) -> &[(u32, u32, u32)] {
        let query = (self.end.split(triple).0, triple.relation);
        let later = &self.facts[self.facts.partition_point(|fact| (fact.0, fact.1) < query)..];
        &later[..later.partition_point(|fact| (fact.0, fact.1) == query)]
    }
}

/// The queries for one end of some triples of one relation.
struct Queries<'a> {
    norm: Norm,
    vectors: Matrix,
    /// The distance to each one's own answer.
    truths: Vec<Line>,
    answers: Vec<&'a [(u32, u32, u32)]>,
    /// For each one, the entities that paths bring nearer, in order, and by how much.
    nearer: Vec<Vec<(u32, f32)>>,
}

impl<'a> Queries<'a> {
    #[inline(always)]
    fn new<S: Simd>(
        simd: S,
        &Model { norm, bonuses, .. }: &Model,
        frame: &Frame,
        piece: &[(u32, Triple)],
        answers: &'a Answers,
    ) -> Self {
        let ends = piece.iter().map(|&(_, triple)| answers.end.split(triple));
        let vectors = frame.queries(simd, ends.clone().map(|ends| ends.0), answers.end);
        let own = frame.project(simd, ends.map(|ends| ends.1));
        let mut truths = vec![Line::default(); piece.len().div_ceil(LANES)];
        let mut nearer = vec![Vec::new(); piece.len()];
        for (row, &(_, triple)) in piece.iter().enumerate() {
            let truth = &mut truths[row / LANES].0[row % LANES];
            *truth = norm.distance(simd, vectors.row(row), own.row(row));
            if let Some(bonuses) = bonuses {
                *truth -= bonuses.of(triple);
                nearer[row] = bonuses.around(triple, answers.end);
            }
        }
        let answers = piece.iter().map(|&(_, triple)| answers.to(triple)).collect();
        Self { norm, vectors, truths, answers, nearer }
    }

    /// For each query, how many false `candidates`, whose projections are `vectors`, come first.
    #[inline(always)]
    fn count_ahead<S: Simd>(&self, simd: S, candidates: &[u32], vectors: &[&[Line]]) -> Vec<Line> {
        let mut distances = vec![Line::default(); candidates.len()];
        let mut counts = vec![Line::default(); self.truths.len()];
        for (panel, answers) in self.answers.chunks(LANES).enumerate() {
            for lane in (0..answers.len()).step_by(QUAD) {
                let queries = (&self.vectors, panel * LANES + lane);
                self.norm.measure(simd, queries, vectors, &mut distances);
            }
            for (lane, nearer) in self.nearer[panel * LANES..].iter().take(LANES).enumerate() {
                for (row, (_, bonus)) in among(candidates, nearer, |near| near.0) {
                    distances[row].0[lane] -= bonus;
                }
            }
            let (zero, truths) = (f32x16::splat(simd, 0.0), self.truths[panel].load(simd));
            let mut count = zero;
            for distances in &mut distances {
                // Written so that a distance which is no number never improves a rank.
                let before = distances.load(simd).simd_ge(truths).select(zero, zero + 0.5);
                let not_after = distances.load(simd).simd_gt(truths).select(zero, zero + 0.5);
                distances.store(before + not_after);
                count += distances.load(simd);
            }
            counts[panel].store(count);
            for (lane, answers) in answers.iter().enumerate() {
                for (row, _) in among(candidates, answers, |fact| fact.2) {
                    counts[panel].0[lane] -= std::mem::take(&mut distances[row].0[lane]);
                }
            }
        }
        counts
    }
}

/// The `items` whose entity is one of the `candidates`, each after that one's position. Both rise.
#[inline(always)]
fn among<'a, T>(
    candidates: &[u32],
    items: &'a [T],
    entity: fn(&T) -> u32,
) -> impl Iterator<Item = (usize, &'a T)> {
    let later = &items[items.partition_point(|item| entity(item) < candidates[0])..];
    let here = later.iter().take_while(move |item| Some(&entity(item)) <= candidates.last());
    here.filter_map(move |item| Some((candidates.binary_search(&entity(item)).ok()?, item)))
}
