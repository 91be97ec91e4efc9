//! One pass over a bucket's triples, on one thread.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::batch::{Batch, Gradient, Relation, Shape};
use super::matrix::{Matrix, adagrad, add_scaled, dot, scale};
use super::norm::QUAD;
use super::schedule::{Bucket, Share};
use super::{End, Loss, Settings, Triple};
use crate::random::Stream;
use crate::{Job, Result};

/// A bucket's own version of a relation, and how many triples it was trained on.
pub struct Version {
    pub relation: usize,
    pub parameters: Relation,
    pub triples: usize,
}

pub struct BucketTrainer<'a> {
    settings: &'a Settings,
    shape: Shape,
    rate: f32,
    random: Stream,
    /// What each entity's gradient is multiplied by.
    steps: Vec<f32>,
}

impl<'a> BucketTrainer<'a> {
    pub fn new(settings: &'a Settings, rate: f32, random: Stream) -> Self {
        Self { settings, shape: Shape::new(settings), rate, random, steps: Vec::new() }
    }

    /// Trains on batches of one relation each, in random order.
    #[inline(always)]
    pub fn run<S: Simd>(
        &mut self,
        simd: S,
        Bucket { triples, mut entities }: Bucket,
        relations: &[Relation],
        job: &Job,
    ) -> Result<Vec<Version>> {
        let (mut versions, mut pieces) = (Vec::new(), Vec::new());
        for run in triples.chunk_by_mut(|a, b| a.relation == b.relation) {
            let (relation, version) = (run[0].relation as usize, versions.len());
            let parameters = relations[relation].clone();
            versions.push(Version { relation, parameters, triples: run.len() });
            run.shuffle(&mut self.random);
            let batches = run.len().div_ceil(self.shape.triples);
            let size = run.len().div_ceil(batches).next_multiple_of(QUAD);
            pieces.extend(run.chunks(size).map(|piece| (version, piece)));
            job.check()?;
        }
        pieces.shuffle(&mut self.random);

        let mut gradient = Gradient::new(self.settings);
        let empty = || Batch { entities: Vec::new(), triples: 0, end: End::Tail };
        let (mut batch, mut next) = (empty(), empty());
        self.fill(&mut next, pieces[0].1, &entities);
        for (at, &(version, _)) in pieces.iter().enumerate() {
            std::mem::swap(&mut batch, &mut next);
            self.fill(&mut next, pieces.get(at + 1).map_or(&[], |later| later.1), &entities);
            let mut ahead = Lookahead { entities: &next.entities, wait: 0 };
            let relation = &mut versions[version].parameters;
            let vectors = batch.entities.iter().map(|&entity| entities.vector(entity)).collect();
            gradient.compute(
                simd,
                self.settings,
                (relation, &batch),
                vectors,
                #[inline(always)]
                || ahead.tick(&entities),
            );
            self.move_entities(simd, &batch, &gradient.contrast.gradients, &mut entities, ahead);
            // A translation takes one step for all of a batch, so that step is longer.
            let length = 2.0 * self.rate * self.settings.radius();
            relation.translation.descend(simd, &gradient.translation.lines, length);
            let length = self.rate * self.settings.projection.pace();
            relation.projection.descend(simd, &gradient.projection.lines, length);
            job.check()?;
        }
        job.advance(versions.iter().map(|version| version.triples).sum())?;
        Ok(versions)
    }

    /// Chooses which end of `triples` to replace, and with what.
    fn fill(&mut self, batch: &mut Batch, triples: &[Triple], entities: &Share) {
        let end = if self.random.random() { End::Head } else { End::Tail };
        (batch.triples, batch.end) = (triples.len(), end);
        batch.entities.clear();
        batch.entities.extend(triples.iter().map(|&triple| end.split(triple).0));
        batch.entities.extend(triples.iter().map(|&triple| end.split(triple).1));
        let negatives = self.shape.negatives(triples.len());
        batch.entities.extend((0..negatives).map(|_| entities.draw(&mut self.random)));
    }

    /// One step of Adagrad for each entity. Sizing all the steps first lets their long chains of
    /// sums, roots and quotients overlap.
    #[inline(always)]
    fn move_entities<S: Simd>(
        &mut self,
        simd: S,
        batch: &Batch,
        gradients: &Matrix,
        entities: &mut Share,
        mut ahead: Lookahead,
    ) {
        let length = self.rate * self.settings.radius();
        self.steps.resize(batch.entities.len(), 0.0);
        for (row, step) in self.steps.iter_mut().enumerate() {
            ahead.tick(entities);
            *step = dot(simd, gradients.row(row), gradients.row(row));
        }
        for (&entity, step) in batch.entities.iter().zip(&mut self.steps) {
            let squares = entities.squares(entity);
            *squares += *step;
            *step = select_unpredictable(*step == 0.0, f32::INFINITY, *squares);
        }
        self.steps.iter_mut().for_each(|step| *step = adagrad(length, *step));
        for (row, (&entity, &step)) in batch.entities.iter().zip(&self.steps).enumerate() {
            ahead.tick(entities);
            if step == 0.0 {
                continue;
            }
            let vector = entities.vector_mut(entity);
            add_scaled(simd, vector, step, gradients.row(row));
            // The margin loss alone would let entities drift apart: keep them in the unit ball.
            if self.settings.loss == Loss::Margin {
                scale(simd, vector, dot(simd, vector, vector).max(1.0).sqrt().recip());
            }
        }
    }
}

/// Prefetches the next batch's entities one at a time, since a burst would stall the processor.
struct Lookahead<'a> {
    entities: &'a [u32],
    wait: u8,
}

impl Lookahead<'_> {
    #[inline(always)]
    fn tick(&mut self, share: &Share) {
        if self.wait > 0 {
            self.wait -= 1;
        } else if let Some(&entity) = self.entities.split_off_first() {
            share.prefetch(entity);
            self.wait = 2;
        }
    }
}
