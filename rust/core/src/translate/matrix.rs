//! Vectors stored in whole cache lines, and the arithmetic on them.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use fearless_simd::{f32x16, prelude::*};
use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder};
use rand::RngExt;

use crate::random::Stream;

pub const LANES: usize = 16;

/// One cache line of floats.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Line(pub [f32; LANES]);

impl Line {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, values: f32x16<S>) {
        values.store_array(&mut self.0);
    }
}

/// Rows of `dim` floats, each padded to whole lines with zeros that stay zero.
#[derive(Debug, Clone, Default)]
pub struct Matrix {
    pub lines: Vec<Line>,
    /// The lines in a row.
    pub stride: usize,
    pub dim: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, dim: usize) -> Self {
        let stride = dim.div_ceil(LANES);
        Self { lines: vec![Line::default(); rows * stride], stride, dim }
    }

    /// Pads rows of `dim` values.
    pub fn from_values(values: &[f32], dim: usize) -> Self {
        let mut matrix = Self::zeros(values.len() / dim, dim);
        for (row, values) in values.chunks_exact(dim).enumerate() {
            matrix.values_mut(row).copy_from_slice(values);
        }
        matrix
    }

    /// Every row, without the padding.
    pub fn to_values(&self) -> impl Iterator<Item = f32> {
        (0..self.rows()).flat_map(|row| self.values(row)).copied()
    }

    pub fn rows(&self) -> usize {
        self.lines.len() / self.stride
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[Line] {
        self.span(row..row + 1)
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [Line] {
        self.span_mut(row..row + 1)
    }

    #[inline(always)]
    pub fn span(&self, rows: Range<usize>) -> &[Line] {
        &self.lines[rows.start * self.stride..][..rows.len() * self.stride]
    }

    #[inline(always)]
    pub fn span_mut(&mut self, rows: Range<usize>) -> &mut [Line] {
        &mut self.lines[rows.start * self.stride..][..rows.len() * self.stride]
    }

    /// The first `rows` rows.
    pub fn first_rows(&self, rows: usize) -> impl Iterator<Item = &[Line]> {
        (0..rows).map(|row| self.row(row))
    }

    /// Two different rows.
    #[inline(always)]
    pub fn pair_mut(&mut self, first: usize, second: usize) -> [&mut [Line]; 2] {
        let lines = |row| row * self.stride..(row + 1) * self.stride;
        self.lines.get_disjoint_mut([lines(first), lines(second)]).expect("the rows differ")
    }

    pub fn values(&self, row: usize) -> &[f32] {
        &cast_slice(self.row(row))[..self.dim]
    }

    pub fn values_mut(&mut self, row: usize) -> &mut [f32] {
        let dim = self.dim;
        &mut cast_slice_mut(self.row_mut(row))[..dim]
    }

    /// The first `rows` rows, for matrix products.
    pub fn view(&self, rows: usize) -> ArrayView2<'_, f32> {
        let shape = (rows, self.dim).strides((self.stride * LANES, 1));
        ArrayView2::from_shape(shape, cast_slice(&self.lines)).expect("the rows exist")
    }

    pub fn view_mut(&mut self, rows: usize) -> ArrayViewMut2<'_, f32> {
        let shape = (rows, self.dim).strides((self.stride * LANES, 1));
        ArrayViewMut2::from_shape(shape, cast_slice_mut(&mut self.lines)).expect("the rows exist")
    }
}

/// Fills the first `dim` values of `row` uniformly within ±`bound`.
pub fn randomise(row: &mut [Line], dim: usize, bound: f32, random: &mut Stream) {
    for values in cast_slice_mut::<_, f32>(row)[..dim].chunks_mut(4) {
        let draws: [i16; 4] = bytemuck::cast(random.random::<u64>());
        for (value, draw) in values.iter_mut().zip(draws) {
            *value = (f32::from(draw) + 0.5) * (bound / 32768.0);
        }
    }
}

#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[Line], b: &[Line]) -> f32 {
    crate::simd::dot(simd, cast_slice(a), cast_slice(b))
}

/// `out = base + factor · term`.
#[inline(always)]
pub fn shift<S: Simd>(simd: S, out: &mut [Line], base: &[Line], factor: f32, term: &[Line]) {
    for ((out, base), term) in out.iter_mut().zip(base).zip(term) {
        out.store(term.load(simd).mul_add(factor, base.load(simd)));
    }
}

/// `sum += factor · term`.
#[inline(always)]
pub fn add_scaled<S: Simd>(simd: S, sum: &mut [Line], factor: f32, term: &[Line]) {
    for (sum, term) in sum.iter_mut().zip(term) {
        sum.store(term.load(simd).mul_add(factor, sum.load(simd)));
    }
}

#[inline(always)]
pub fn scale<S: Simd>(simd: S, row: &mut [Line], factor: f32) {
    for line in row {
        line.store(line.load(simd) * factor);
    }
}

/// What Adagrad multiplies a gradient by, given a single sum of `squares` that includes its own.
#[inline(always)]
pub fn adagrad(rate: f32, squares: f32) -> f32 {
    -rate / (squares + 1e-12).sqrt()
}

/// A matrix that is learned as one, with its sum of squared gradients.
#[derive(Debug, Clone)]
pub struct Learned {
    pub values: Matrix,
    squares: f32,
}

impl Learned {
    pub fn new(values: Matrix) -> Self {
        Self { values, squares: 0.0 }
    }

    #[inline(always)]
    pub fn descend<S: Simd>(&mut self, simd: S, gradient: &[Line], rate: f32) {
        self.squares += dot(simd, gradient, gradient);
        add_scaled(simd, &mut self.values.lines, adagrad(rate, self.squares), gradient);
    }

    /// Moves `share` of the way to `other`.
    #[inline(always)]
    pub fn approach<S: Simd>(&mut self, simd: S, other: &Self, share: f32) {
        scale(simd, &mut self.values.lines, 1.0 - share);
        add_scaled(simd, &mut self.values.lines, share, &other.values.lines);
        self.squares += share * (other.squares - self.squares);
    }
}
