//! What a relation does to entities before it translates them: one scoring function each.

use fearless_simd::prelude::*;
use ndarray::linalg::general_mat_mul;

use super::matrix::{Line, Matrix, add_scaled, dot, randomise, shift};
use crate::random::Stream;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Projection {
    /// TransE and PTransE: P(x) = x.
    Identity,
    /// TransH: P(x) = x − (x·w / w·w) w.
    Hyperplane,
    /// TransR: P(x) = xM.
    Matrix,
}

/// Some entities' vectors, to be projected.
#[derive(Debug)]
pub struct Points {
    /// How many rows are in use.
    pub count: usize,
    pub values: Matrix,
    /// `values` as they were before the projection.
    inputs: Matrix,
    /// How far each lay above a hyperplane, in multiples of its normal.
    heights: Vec<f32>,
}

impl Points {
    pub fn new(capacity: usize, dim: usize, projection: Projection) -> Self {
        let kept = if projection == Projection::Identity { 0 } else { capacity };
        Self {
            count: 0,
            values: Matrix::zeros(capacity, dim),
            inputs: Matrix::zeros(kept, dim),
            heights: vec![0.0; kept],
        }
    }
}

impl Projection {
    /// How many rows of `dim` values each relation's parameters take.
    pub fn rows(self, dim: usize) -> usize {
        match self {
            Self::Identity => 0,
            Self::Hyperplane => 1,
            Self::Matrix => dim,
        }
    }

    /// The parameters that training starts from: a normal of about unit length, or the identity.
    pub(super) fn start(self, dim: usize, random: &mut Stream) -> Matrix {
        let mut start = Matrix::zeros(self.rows(dim), dim);
        match self {
            Self::Identity => {}
            Self::Hyperplane => randomise(&mut start.lines, dim, (3.0 / dim as f32).sqrt(), random),
            Self::Matrix => start.view_mut(dim).diag_mut().fill(1.0),
        }
        start
    }

    /// The length of the parameters' steps, in units of the learning rate.
    pub(super) fn pace(self) -> f32 {
        // A matrix that moves freely fits its relation's triples and little else.
        if self == Self::Matrix { 0.05 } else { 1.0 }
    }

    /// Projects the points in place.
    #[inline(always)]
    pub(super) fn forward<S: Simd>(self, simd: S, parameters: &Matrix, points: &mut Points) {
        let Points { count, values, inputs, heights } = points;
        match self {
            Self::Identity => {}
            Self::Hyperplane => {
                std::mem::swap(values, inputs);
                let (normal, inverse) = normal(simd, parameters);
                for (row, height) in heights[..*count].iter_mut().enumerate() {
                    *height = dot(simd, inputs.row(row), normal) * inverse;
                }
                for (row, height) in heights[..*count].iter().enumerate() {
                    shift(simd, values.row_mut(row), inputs.row(row), -height, normal);
                }
            }
            Self::Matrix => {
                std::mem::swap(values, inputs);
                let (x, m) = (inputs.view(*count), parameters.view(parameters.dim));
                general_mat_mul(1.0, &x, &m, 0.0, &mut values.view_mut(*count));
            }
        }
    }

    /// Turns the `gradients` of the projected points into those of the entities, and writes the
    /// gradient of the parameters. The projected points are lost.
    #[inline(always)]
    pub(super) fn backward<S: Simd>(
        self,
        simd: S,
        parameters: &Matrix,
        points: &mut Points,
        gradients: &mut Matrix,
        gradient: &mut Matrix,
    ) {
        let Points { count, values, inputs, heights } = points;
        match self {
            Self::Identity => {}
            Self::Hyperplane => {
                let (normal, inverse) = normal(simd, parameters);
                let mut along_normal = 0.0;
                gradient.lines.fill(Line::default());
                for (row, &height) in heights[..*count].iter().enumerate() {
                    let rise = dot(simd, gradients.row(row), normal) * inverse;
                    let (sums, given) =
                        (gradient.lines.iter_mut(), inputs.row(row).iter().zip(normal));
                    for ((sum, gradient), (x, w)) in sums.zip(gradients.row_mut(row)).zip(given) {
                        let partial = gradient.load(simd).mul_add(-height, sum.load(simd));
                        sum.store(x.load(simd).mul_add(-rise, partial));
                        gradient.store(w.load(simd).mul_add(-rise, gradient.load(simd)));
                    }
                    along_normal += 2.0 * height * rise;
                }
                add_scaled(simd, &mut gradient.lines, along_normal, normal);
            }
            Self::Matrix => {
                std::mem::swap(values, gradients);
                let dim = parameters.dim;
                let (x, g, m) = (inputs.view(*count), values.view(*count), parameters.view(dim));
                general_mat_mul(1.0, &x.t(), &g, 0.0, &mut gradient.view_mut(dim));
                general_mat_mul(1.0, &g, &m.t(), 0.0, &mut gradients.view_mut(*count));
            }
        }
    }
}

/// A hyperplane's normal w, and 1 / w·w.
#[inline(always)]
fn normal<S: Simd>(simd: S, parameters: &Matrix) -> (&[Line], f32) {
    let normal = parameters.row(0);
    (normal, 1.0 / dot(simd, normal, normal).max(1e-30))
}
