//! The gradient of a batch: a few triples of one relation, with the same end replaced in each.

use fearless_simd::{f32x16, prelude::*};

use super::loss::{DRAWS, resample};
use super::matrix::{LANES, Learned, Line, Matrix, shift};
use super::norm::QUAD;
use super::projection::Points;
use super::{End, Norm, Projection, Settings};
use crate::simd::set_bits;

/// A distance at which a negative has no effect.
const FAR: f32 = 1e30;

/// A relation's parameters.
#[derive(Debug, Clone)]
pub struct Relation {
    pub translation: Learned,
    pub projection: Learned,
}

/// How many triples a batch takes, and how they share negatives.
#[derive(Debug, Clone, Copy)]
pub struct Shape {
    pub triples: usize,
    /// Consecutive triples that share one set of negatives: few, unless the set is large.
    sharers: usize,
    negatives: usize,
}

impl Shape {
    pub fn new(settings: &Settings) -> Self {
        let negatives = settings.negatives;
        // Small batches learn best, but matrix products want many rows.
        let triples = match (settings.projection, negatives) {
            (Projection::Matrix, _) => 4 * LANES,
            (_, ..=QUAD) => LANES / 2, // Such a batch stays in the first cache.
            _ => LANES,
        };
        Self { triples, sharers: negatives.next_power_of_two().clamp(QUAD, triples), negatives }
    }

    /// The negatives of a batch of so many triples.
    pub fn negatives(&self, triples: usize) -> usize {
        triples.div_ceil(self.sharers) * self.negatives
    }
}

/// The entities of a batch: each triple's anchor, then each one's answer, then the negatives.
#[derive(Debug)]
pub struct Batch {
    pub entities: Vec<u32>,
    pub triples: usize,
    pub end: End,
}

/// The gradients of a batch's loss, and the memory in which they are worked out.
#[derive(Debug)]
pub struct Gradient {
    pub contrast: Contrast,
    pub translation: Matrix,
    pub projection: Matrix,
    points: Points,
}

impl Gradient {
    pub fn new(settings: &Settings) -> Self {
        let (shape, dim) = (Shape::new(settings), settings.dim);
        let rows = 2 * shape.triples + shape.negatives(shape.triples);
        let contrast = Contrast {
            gradients: Matrix::zeros(rows, dim),
            queries: Matrix::zeros(shape.triples, dim),
            distances: vec![Line::default(); shape.negatives],
            pushes: vec![Line::default(); shape.negatives],
            shape,
        };
        Self {
            contrast,
            translation: Matrix::zeros(1, dim),
            projection: Matrix::zeros(settings.projection.rows(dim), dim),
            points: Points::new(rows, dim, settings.projection),
        }
    }

    /// Works out every gradient, given the `vectors` of the batch's entities.
    ///
    /// `tick` is called at about even intervals, so that the caller can fetch what comes next.
    #[inline(always)]
    pub fn compute<S: Simd>(
        &mut self,
        simd: S,
        settings: &Settings,
        (relation, batch): (&Relation, &Batch),
        vectors: Vec<&[Line]>,
        mut tick: impl FnMut(),
    ) {
        let Self { contrast, points, .. } = self;
        let (parameters, direction) = (&relation.projection.values, batch.end.direction());
        let vectors = if settings.projection == Projection::Identity {
            vectors
        } else {
            points.count = vectors.len();
            for (row, vector) in vectors.into_iter().enumerate() {
                points.values.row_mut(row).copy_from_slice(vector);
            }
            settings.projection.forward(simd, parameters, points);
            points.values.first_rows(points.count).collect()
        };
        let translation = &relation.translation.values.lines;
        for (row, anchor) in vectors[..batch.triples].iter().enumerate() {
            shift(simd, contrast.queries.row_mut(row), anchor, direction, translation);
        }
        contrast.gradients.span_mut(2 * batch.triples..vectors.len()).fill(Line::default());
        for first in (0..batch.triples).step_by(LANES) {
            let panel = Panel { batch, vectors: &vectors, norm: settings.norm, first };
            let positives = contrast.measure(simd, panel, &mut tick);
            let Contrast { distances, pushes, .. } = contrast;
            let pulls =
                settings.loss.derivatives(simd, settings.margin, positives, distances, pushes);
            if pushes.len() > DRAWS {
                resample(simd, pushes);
            }
            contrast.backward(simd, panel, positives, pulls, &mut tick);
        }
        let gradients = &mut contrast.gradients;
        for (at, line) in self.translation.lines.iter_mut().enumerate() {
            let mut sum = f32x16::splat(simd, 0.0);
            for anchor in 0..batch.triples {
                sum += gradients.lines[anchor * gradients.stride + at].load(simd);
            }
            line.store(sum * direction);
        }
        settings.projection.backward(simd, parameters, points, gradients, &mut self.projection);
    }
}

/// The queries of a batch from `first` on, one to a lane, and the batch's projected entities.
#[derive(Clone, Copy)]
struct Panel<'a> {
    batch: &'a Batch,
    vectors: &'a [&'a [Line]],
    norm: Norm,
    first: usize,
}

/// Sets queries against their answers and negatives.
#[derive(Debug)]
pub struct Contrast {
    /// The gradient for each of the batch's entities.
    pub gradients: Matrix,
    /// Where the relation leads from each anchor.
    queries: Matrix,
    /// For each negative, its distances and how hard the loss pushes it away.
    distances: Vec<Line>,
    pushes: Vec<Line>,
    shape: Shape,
}

impl Contrast {
    /// Where a query's negatives start among the batch's entities.
    #[inline(always)]
    fn first_negative(&self, batch: &Batch, query: usize) -> usize {
        2 * batch.triples + (query >> self.shape.sharers.ilog2()) * self.shape.negatives
    }

    /// Measures the queries, and returns the distances to their answers.
    #[inline(always)]
    fn measure<S: Simd>(
        &mut self,
        simd: S,
        Panel { batch, vectors, norm, first }: Panel,
        tick: &mut impl FnMut(),
    ) -> f32x16<S> {
        let (queries, mut positives) = (first..batch.triples.min(first + LANES), [0.0; LANES]);
        for (positive, query) in positives.iter_mut().zip(queries.clone()) {
            *positive =
                norm.distance(simd, self.queries.row(query), vectors[batch.triples + query]);
            tick();
        }
        for query in queries.clone().step_by(QUAD) {
            let negatives = &vectors[self.first_negative(batch, query)..][..self.shape.negatives];
            norm.measure(simd, (&self.queries, query), negatives, &mut self.distances);
        }
        // A triple's own answer is no negative of it.
        for sharer in queries.clone().step_by(self.shape.sharers) {
            let sharers = sharer..queries.end.min(sharer + self.shape.sharers);
            let answers = &batch.entities[batch.triples..][sharers];
            let negatives = &batch.entities[self.first_negative(batch, sharer)..];
            for (distances, negative) in self.distances.iter_mut().zip(negatives) {
                if answers.contains(negative) {
                    let lanes = distances.0[sharer - first..].iter_mut().zip(answers);
                    lanes.filter(|lane| lane.1 == negative).for_each(|lane| *lane.0 = FAR);
                }
            }
        }
        f32x16::load_array(simd, positives)
    }

    /// Writes the gradients that pull the same queries to their answers and push their negatives away.
    #[inline(always)]
    fn backward<S: Simd>(
        &mut self,
        simd: S,
        Panel { batch, vectors, norm, first }: Panel,
        positives: f32x16<S>,
        pulls: f32x16<S>,
        tick: &mut impl FnMut(),
    ) {
        let lanes = LANES.min(batch.triples - first);
        for lane in 0..lanes {
            let (query, answer) = (first + lane, batch.triples + first + lane);
            let pair = [self.queries.row(query), vectors[answer]];
            let gradients = self.gradients.pair_mut(query, answer);
            norm.backward::<_, true>(simd, pair, positives[lane], pulls[lane], gradients);
            tick();
        }
        for (at, (pushes, distances)) in self.pushes.iter().zip(&self.distances).enumerate() {
            let worthwhile = pushes.load(simd).simd_gt(1e-6).to_bitmask() & ((1 << lanes) - 1);
            for lane in set_bits(worthwhile) {
                let (query, negative) =
                    (first + lane, self.first_negative(batch, first + lane) + at);
                let pair = [self.queries.row(query), vectors[negative]];
                let gradients = self.gradients.pair_mut(query, negative);
                norm.backward::<_, false>(
                    simd,
                    pair,
                    distances.0[lane],
                    -pushes.0[lane],
                    gradients,
                );
                tick();
            }
        }
    }
}
