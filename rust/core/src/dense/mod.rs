//! Work on tables of vectors, one row per node.

mod initialise;
mod nearest;
mod normalise;
mod product;
mod smooth;
pub mod strip;
mod sums;

pub use initialise::initialise;
pub use nearest::{Nearest, nearest};
pub use normalise::{log_ratios, subtract};
pub use product::product_rows;
pub use smooth::{Smoothing, smooth};
pub use sums::{SUM_UNIT, group_sums, largest_shares};

use crate::Result;
use crate::error::ensure;

/// A borrowed row-major matrix.
#[derive(Debug, Clone, Copy)]
pub struct Table<'a> {
    values: &'a [f32],
    width: usize,
}

impl<'a> Table<'a> {
    pub fn new(values: &'a [f32], width: usize) -> Result<Self> {
        ensure(
            width > 0 && values.len().is_multiple_of(width),
            "a table needs whole rows of one or more columns",
        )?;
        Ok(Self { values, width })
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.values.len() / self.width
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn values(&self) -> &'a [f32] {
        self.values
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &'a [f32] {
        &self.values[row * self.width..][..self.width]
    }
}
