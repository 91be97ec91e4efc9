//! Tables as the SGD step sees them, and the way that nodes are assigned to their parts.

use rayon::prelude::*;

use super::shared::Shared;
use crate::dense::Table;
use crate::error::{ensure, ensure_below};
use crate::{Job, Result};

/// Floats in a cache line. The width of a table is a multiple of it.
pub const LINE: usize = 16;

/// A table that may be changed through any number of copies of this view.
pub struct Rows<'a, C> {
    cells: &'a [C],
    pub width: usize,
}

impl<C> Clone for Rows<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for Rows<'_, C> {}

impl<'a, C: Shared> Rows<'a, C> {
    pub fn new(values: &'a mut [f32], width: usize) -> Self {
        Self { cells: C::view(values), width }
    }

    #[inline(always)]
    pub fn row(self, row: u32) -> &'a [C] {
        &self.cells[row as usize * self.width..][..self.width]
    }

    /// The same view, for callers that know the width at compile time.
    #[inline(always)]
    pub fn with_width(self, width: usize) -> Self {
        Self { width, ..self }
    }
}

/// Fails unless `values` holds `rows` rows of whole cache lines.
pub fn ensure_shape(values: &[f32], rows: usize, width: usize) -> Result<()> {
    ensure(width > 0 && width.is_multiple_of(LINE), "the width must be a multiple of 16")?;
    ensure(rows.checked_mul(width) == Some(values.len()), "a table has the wrong number of rows")
}

/// Whether a table, with its twin, may be expected to stay in the last cache.
pub fn fits_cache(table: &[f32]) -> bool {
    size_of_val(table) <= 16 << 20
}

/// A number of parts.
#[derive(Debug, Clone, Copy)]
pub struct Parts {
    bits: u32,
}

impl Parts {
    pub fn new(count: usize) -> Result<Self> {
        ensure(count.is_power_of_two() && count <= 256, "parts must be a power of two up to 256")?;
        Ok(Self { bits: count.ilog2() })
    }

    #[inline(always)]
    pub fn count(self) -> usize {
        1 << self.bits
    }

    /// The part of a slot, and its row there.
    #[inline(always)]
    pub fn locate(self, slot: u32) -> (usize, u32) {
        (slot as usize & (self.count() - 1), slot >> self.bits)
    }
}

/// Copies the leading columns of the given rows of `table` to `out`, whose width is `dim`.
pub fn gather(table: Table, rows: &[u32], out: &mut [f32], dim: usize, job: &Job) -> Result<()> {
    ensure_below(rows, table.rows(), "a row is out of range")?;
    ensure((1..=table.width()).contains(&dim), "dim must be from 1 to the width")?;
    ensure(out.len() == rows.len() * dim, "the output does not fit the rows")?;
    out.par_chunks_mut(dim).zip(rows).try_for_each(|(out, &row)| {
        out.copy_from_slice(&table.row(row as usize)[..dim]);
        job.check()
    })
}
