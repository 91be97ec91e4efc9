//! PTransE (Lin et al., 2015): a path of two relations between the ends of a triple should compose
//! to that triple's relation.
//!
//! The loss is max(0, γ + ‖p − r‖ − ‖p − r′‖), for the composed path p and a random relation r′.
//! Paths are drawn in proportion to their reliability rather than weighted by it.

use fearless_simd::{dispatch, prelude::*};
use ndarray::linalg::general_mat_mul;
use ndarray::{Zip, s};

use super::Settings;
use super::batch::Relation;
use super::matrix::{Learned, Line, Matrix, add_scaled, scale};
use super::paths::{Path, TRIPLES_PER_PATH};
use crate::{Job, Result};

const BATCH: usize = 32;

/// How the vectors a and b of a path's steps become one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Composition {
    /// a + b.
    Add,
    /// a ∘ b, in units of a typical coordinate.
    Mul,
    /// tanh([a; b]·W).
    Rnn,
}

/// The gradients of a batch of paths, with one row for each.
pub struct PathGradient {
    pub steps: [Matrix; 2],
    pub relations: Matrix,
    pub rivals: Matrix,
    pub recurrence: Matrix,
}

pub struct PathLoss<'a> {
    composition: Composition,
    /// The weight of a drawn path, which stands for the triples that were not drawn too.
    pub weight: f32,
    settings: &'a Settings,
    /// The RNN's matrix W, which starts out adding a and b.
    pub recurrence: Learned,
}

impl<'a> PathLoss<'a> {
    pub fn new(composition: Composition, weight: f32, settings: &'a Settings) -> Self {
        let (dim, rows) = (settings.dim, if composition == Composition::Rnn { 2 } else { 0 });
        let mut recurrence = Matrix::zeros(rows * dim, dim);
        for row in 0..rows * dim {
            recurrence.values_mut(row)[row % dim] = 1.0;
        }
        let weight = weight * TRIPLES_PER_PATH as f32;
        Self { composition, weight, settings, recurrence: Learned::new(recurrence) }
    }

    /// Trains the relations' vectors on `paths`.
    pub fn descend(
        &mut self,
        paths: &[Path],
        relations: &mut [Relation],
        rate: f32,
        job: &Job,
    ) -> Result<()> {
        let length = rate * self.settings.radius();
        for batch in paths.chunks(BATCH) {
            dispatch!(job.level, simd => {
                let gradient = self.gradient(simd, batch, relations);
                for (row, path) in batch.iter().enumerate() {
                    let gradients = [
                        (usize::from(path.steps[0].relation), &gradient.steps[0]),
                        (usize::from(path.steps[1].relation), &gradient.steps[1]),
                        (path.relation as usize, &gradient.relations),
                        (path.rival as usize, &gradient.rivals),
                    ];
                    for (relation, gradients) in gradients {
                        relations[relation].translation.descend(simd, gradients.row(row), length);
                    }
                }
                self.recurrence.descend(simd, &gradient.recurrence.lines, rate);
            });
            job.check()?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn gradient<S: Simd>(
        &self,
        simd: S,
        paths: &[Path],
        relations: &[Relation],
    ) -> PathGradient {
        let Settings { dim, norm, .. } = *self.settings;
        let zeros = || Matrix::zeros(paths.len(), dim);
        let vector = |relation: usize| -> &[Line] { &relations[relation].translation.values.lines };
        let mut steps = [zeros(), zeros()];
        for (row, path) in paths.iter().enumerate() {
            for (vectors, step) in steps.iter_mut().zip(path.steps) {
                add_scaled(simd, vectors.row_mut(row), step.sign(), vector(step.relation.into()));
            }
        }
        let composed = self.compose(&steps);
        let (mut gradients, mut relations, mut rivals) = (zeros(), zeros(), zeros());
        for (row, path) in paths.iter().enumerate().filter(|(_, p)| p.relation != p.rival) {
            let right = [composed.row(row), vector(path.relation as usize)];
            let wrong = [composed.row(row), vector(path.rival as usize)];
            let near = norm.distance(simd, right[0], right[1]);
            let far = norm.distance(simd, wrong[0], wrong[1]);
            if far < near + self.margin() {
                let both = [gradients.row_mut(row), relations.row_mut(row)];
                norm.backward::<_, true>(simd, right, near, self.weight, both);
                let both = [gradients.row_mut(row), rivals.row_mut(row)];
                norm.backward::<_, false>(simd, wrong, far, -self.weight, both);
            }
        }
        let (mut steps, recurrence) = self.decompose(&steps, &composed, gradients);
        for (row, path) in paths.iter().enumerate() {
            for (gradients, step) in steps.iter_mut().zip(path.steps) {
                scale(simd, gradients.row_mut(row), step.sign());
            }
        }
        PathGradient { steps, relations, rivals, recurrence }
    }

    pub fn margin(&self) -> f32 {
        self.settings.margin * 0.25
    }

    fn compose(&self, steps: &[Matrix; 2]) -> Matrix {
        let (rows, dim, unit) = (steps[0].rows(), self.settings.dim, self.settings.unit());
        let (a, b) = (steps[0].view(rows), steps[1].view(rows));
        let mut composed = Matrix::zeros(rows, dim);
        let mut p = composed.view_mut(rows);
        match self.composition {
            Composition::Add => Zip::from(p).and(a).and(b).for_each(|p, a, b| *p = a + b),
            Composition::Mul => Zip::from(p).and(a).and(b).for_each(|p, a, b| *p = a * b / unit),
            Composition::Rnn => {
                let w = self.recurrence.values.view(2 * dim);
                general_mat_mul(1.0, &a, &w.slice(s![..dim, ..]), 0.0, &mut p);
                general_mat_mul(1.0, &b, &w.slice(s![dim.., ..]), 1.0, &mut p);
                p.mapv_inplace(f32::tanh);
            }
        }
        composed
    }

    /// Turns the `gradients` of the composed paths into those of their steps and of W.
    fn decompose(
        &self,
        steps: &[Matrix; 2],
        composed: &Matrix,
        mut gradients: Matrix,
    ) -> ([Matrix; 2], Matrix) {
        let (rows, dim, unit) = (composed.rows(), self.settings.dim, self.settings.unit());
        let mut results = [gradients.clone(), gradients.clone()];
        let mut recurrence = Matrix::zeros(self.recurrence.values.rows(), dim);
        match self.composition {
            Composition::Add => {}
            Composition::Mul => {
                for (result, other) in results.iter_mut().zip(steps.iter().rev()) {
                    result.view_mut(rows).zip_mut_with(&other.view(rows), |g, x| *g *= x / unit);
                }
            }
            Composition::Rnn => {
                let mut inner = gradients.view_mut(rows);
                inner.zip_mut_with(&composed.view(rows), |g, p| *g *= 1.0 - p * p);
                let (w, mut w_gradient) =
                    (self.recurrence.values.view(2 * dim), recurrence.view_mut(2 * dim));
                for (at, (result, step)) in results.iter_mut().zip(steps).enumerate() {
                    let half = s![at * dim..(at + 1) * dim, ..];
                    let (x, w) = (step.view(rows), w.slice(half));
                    general_mat_mul(1.0, &inner, &w.t(), 0.0, &mut result.view_mut(rows));
                    general_mat_mul(1.0, &x.t(), &inner, 0.0, &mut w_gradient.slice_mut(half));
                }
            }
        }
        (results, recurrence)
    }
}
