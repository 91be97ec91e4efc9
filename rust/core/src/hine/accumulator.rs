//! A sum of sparse vectors, in time that does not depend on their width.

use std::mem::{replace, take};
use std::ops::Range;

use rayon::prelude::*;

use super::{PIECE, pieces};

const EMPTY: (f32, u32) = (f32::MIN_POSITIVE, 1);

/// Sums start at the smallest normal float, so none is ever zero.
pub struct Accumulator {
    /// Each dimension's sum, and 1 until it has one.
    cells: Vec<(f32, u32)>,
    /// The dimensions with a sum, in the order met, and one spare place.
    met: Vec<u32>,
    count: usize,
}

impl Accumulator {
    pub fn new(dim: usize) -> Self {
        Self { cells: vec![EMPTY; dim], met: vec![0; dim + 1], count: 0 }
    }

    #[inline(always)]
    pub fn add(&mut self, amounts: impl IntoIterator<Item = (u32, f32)>) {
        let (cells, met, mut count) = (&mut self.cells[..], &mut self.met[..], self.count);
        for (dimension, amount) in amounts {
            let (sum, is_new) = &mut cells[dimension as usize];
            met[count] = dimension;
            count += take(is_new) as usize;
            *sum += amount;
        }
        self.count = count;
    }

    /// Adds what `add` finds in the tokens of `span`. A long span is shared among threads.
    #[inline(always)]
    pub fn add_span(&mut self, span: Range<usize>, add: impl Fn(&mut Self, Range<usize>) + Sync) {
        if span.len() <= PIECE {
            return add(self, span);
        }
        let of_piece = |piece| {
            let mut part = Self::new(self.cells.len());
            add(&mut part, piece);
            part.entries().collect::<Vec<_>>()
        };
        let parts: Vec<_> = pieces(span).map(of_piece).collect();
        self.add(parts.into_iter().flatten());
    }

    #[inline(always)]
    pub fn get(&self, dimension: u32) -> f32 {
        self.cells[dimension as usize].0
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.count
    }

    /// Moves the sums to `out` and returns their dimensions, leaving the accumulator empty.
    #[inline(always)]
    pub fn drain(&mut self, out: &mut [f32]) -> &[u32] {
        let dimensions = &self.met[..take(&mut self.count)];
        for (out, &dimension) in out.iter_mut().zip(dimensions) {
            *out = replace(&mut self.cells[dimension as usize], EMPTY).0;
        }
        dimensions
    }

    /// The dimensions that have a sum, with it.
    #[inline(always)]
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (u32, f32)> + Clone {
        self.met[..self.count]
            .iter()
            .map(|&dimension| (dimension, self.cells[dimension as usize].0))
    }

    #[inline(always)]
    pub fn total(&self) -> f32 {
        self.entries().map(|(_, sum)| sum).sum()
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        for &dimension in &self.met[..self.count] {
            self.cells[dimension as usize] = EMPTY;
        }
        self.count = 0;
    }
}
