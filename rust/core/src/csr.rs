//! Sparse rows: a graph's adjacency, or each node's few dimensions.

use std::mem::replace;
use std::ops::Range;

use rayon::prelude::*;

use crate::balance::Balance;
use crate::error::{ensure, ensure_below};
use crate::{Job, Result};

/// A matrix in compressed sparse rows, whose indices are known to be in range.
#[derive(Debug, Clone, PartialEq)]
pub struct Csr {
    offsets: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f32>,
    width: usize,
}

impl Csr {
    /// Checks that row `r` can hold the entries `offsets[r]..offsets[r + 1]`.
    pub fn new(
        offsets: Vec<usize>,
        columns: Vec<u32>,
        values: Vec<f32>,
        width: usize,
    ) -> Result<Self> {
        ensure(columns.len() == values.len(), "columns and values differ in length")?;
        ensure(
            offsets.first() == Some(&0)
                && offsets.last() == Some(&columns.len())
                && offsets.is_sorted(),
            "offsets must rise from 0 to the number of entries",
        )?;
        ensure(width.max(offsets.len()) <= u32::MAX as usize, "too many rows or columns")?;
        ensure_below(&columns, width, "a column is out of range")?;
        Ok(Self { offsets, columns, values, width })
    }

    /// A matrix with no rows yet.
    pub fn empty(width: usize) -> Self {
        Self { offsets: vec![0], columns: Vec::new(), values: Vec::new(), width }
    }

    /// Appends a row.
    #[inline(always)]
    pub fn push(&mut self, entries: impl Iterator<Item = (u32, f32)> + Clone) {
        let width = self.width;
        self.columns.extend(
            entries
                .clone()
                .map(|(column, _)| column)
                .inspect(|&column| assert!((column as usize) < width)),
        );
        self.values.extend(entries.map(|(_, value)| value));
        assert_eq!(self.columns.len(), self.values.len());
        self.offsets.push(self.columns.len());
    }

    /// Stacks matrices of one width, freeing each as it goes.
    pub fn stack(parts: Vec<Self>, width: usize) -> Self {
        let (rows, entries) = (parts.iter().map(Self::rows), parts.iter().map(Self::entries));
        let mut starts: Vec<_> = entries.clone().collect();
        let total = lengths_to_starts(&mut starts);
        let (mut columns, mut values) = (vec![0; total], vec![0.0; total]);
        let mut offsets = vec![0; 1 + rows.clone().sum::<usize>()];
        let places = (
            split(&mut offsets[1..], rows),
            split(&mut columns, entries.clone()),
            split(&mut values, entries),
        );
        (parts, starts, places).into_par_iter().for_each(
            |(part, start, (ends, columns, values))| {
                assert_eq!(part.width, width);
                ends.iter_mut().zip(&part.offsets[1..]).for_each(|(end, own)| *end = start + own);
                columns.copy_from_slice(&part.columns);
                values.copy_from_slice(&part.values);
            },
        );
        Self { offsets, columns, values, width }
    }

    /// Appends the rows of a matrix of the same width.
    pub fn append(&mut self, part: Self) {
        assert_eq!(part.width, self.width);
        let base = self.entries();
        self.offsets.extend(part.offsets[1..].iter().map(|offset| base + offset));
        self.columns.extend(part.columns);
        self.values.extend(part.values);
    }

    /// The given rows, in that order.
    pub fn take(&self, rows: &[u32]) -> Result<Self> {
        ensure_below(rows, self.rows(), "a row is out of range")?;
        let entries = rows.iter().map(|&row| self.span(row as usize).len()).sum();
        let mut taken = Self::empty(self.width);
        taken.columns.reserve_exact(entries);
        taken.values.reserve_exact(entries);
        for &row in rows {
            let (columns, values) = self.row(row as usize);
            taken.columns.extend_from_slice(columns);
            taken.values.extend_from_slice(values);
            taken.offsets.push(taken.columns.len());
        }
        Ok(taken)
    }

    /// The transpose, whose rows are sorted.
    pub fn transposed(&self) -> Self {
        let mut offsets = vec![0; self.width + 1];
        self.columns.iter().for_each(|&column| offsets[column as usize] += 1);
        let total = lengths_to_starts(&mut offsets);
        let (mut columns, mut values, mut next) =
            (vec![0; total], vec![0.0; total], offsets.clone());
        for row in 0..self.rows() {
            for at in self.span(row) {
                let place = &mut next[self.columns[at] as usize];
                (columns[*place], values[*place]) = (row as u32, self.values[at]);
                *place += 1;
            }
        }
        Self { offsets, columns, values, width: self.rows() }
    }

    /// Writes the entries into a table of this shape.
    pub fn densify(&self, table: &mut [f32]) -> Result<()> {
        ensure(Some(table.len()) == self.rows().checked_mul(self.width), "the shapes do not fit")?;
        for (row, out) in table.chunks_mut(self.width.max(1)).enumerate() {
            let (columns, values) = self.row(row);
            columns.iter().zip(values).for_each(|(&column, &value)| out[column as usize] = value);
        }
        Ok(())
    }

    /// Each row of this matrix, or nothing past its last, followed by that row of a larger one.
    pub fn beside(&self, larger: &Self, job: &Job) -> Result<Self> {
        ensure(self.rows() <= larger.rows() && self.width <= larger.width, "it must be larger")?;
        let start = |row: usize| self.offsets[row.min(self.rows())];
        let offsets: Vec<_> = (0..).zip(&larger.offsets).map(|(row, at)| start(row) + at).collect();
        let join = |rows: Range<usize>| {
            let mut part = Self::empty(larger.width);
            for row in rows {
                for (matrix, span) in
                    [(self, start(row)..start(row + 1)), (larger, larger.span(row))]
                {
                    part.columns.extend(&matrix.columns[span.clone()]);
                    part.values.extend(&matrix.values[span]);
                }
                part.offsets.push(part.columns.len());
            }
            job.check().map(|()| part)
        };
        let parts = blocks(&offsets, 1 << 18).into_par_iter().map(join).collect::<Result<_>>()?;
        Ok(Self::stack(parts, larger.width))
    }

    /// Multiplies each entry by a factor for its row and one for its column, keeping it positive.
    pub fn scaled(&self, row_factors: &[f32], column_factors: &[f32], job: &Job) -> Result<Self> {
        ensure(
            (row_factors.len(), column_factors.len()) == (self.rows(), self.width),
            "each row and column needs a factor",
        )?;
        let mut values = vec![0.0; self.entries()];
        self.blocks_with(1 << 14, &mut values).try_for_each(|(rows, out)| {
            let mut out = out.iter_mut();
            for row in rows {
                let (columns, values) = self.row(row);
                for ((&column, value), out) in columns.iter().zip(values).zip(&mut out) {
                    *out = (value * (row_factors[row] * column_factors[column as usize]))
                        .max(f32::MIN_POSITIVE);
                }
            }
            job.check()
        })?;
        Ok(Self {
            offsets: self.offsets.clone(),
            columns: self.columns.clone(),
            values,
            width: self.width,
        })
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn entries(&self) -> usize {
        self.columns.len()
    }

    #[inline(always)]
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    #[inline(always)]
    pub fn columns(&self) -> &[u32] {
        &self.columns
    }

    #[inline(always)]
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The positions of a row's entries.
    #[inline(always)]
    pub fn span(&self, row: usize) -> Range<usize> {
        self.offsets[row]..self.offsets[row + 1]
    }

    /// A row's columns and values.
    #[inline(always)]
    pub fn row(&self, row: usize) -> (&[u32], &[f32]) {
        let span = self.span(row);
        (&self.columns[span.clone()], &self.values[span])
    }

    /// The sum of a row's values.
    pub fn total(&self, row: usize) -> f64 {
        self.row(row).1.iter().copied().map(f64::from).sum()
    }

    /// The sum of each row's values.
    pub fn totals(&self) -> Vec<f64> {
        (0..self.rows()).into_par_iter().map(|row| self.total(row)).collect()
    }

    /// Cuts the rows into runs of about `work` rows and entries, to be shared among threads.
    pub fn blocks(&self, work: usize) -> Vec<Range<usize>> {
        blocks(&self.offsets, work)
    }

    /// [`Csr::blocks`], each with its part of a slice that has a place for every entry.
    pub fn blocks_with<'a, T: Send>(
        &self,
        work: usize,
        per_entry: &'a mut [T],
    ) -> impl IndexedParallelIterator<Item = (Range<usize>, &'a mut [T])> {
        let blocks = self.blocks(work);
        let parts = split(
            per_entry,
            blocks.iter().map(|rows| self.offsets[rows.end] - self.offsets[rows.start]),
        );
        blocks.into_par_iter().zip(parts).balanced()
    }
}

/// Cuts the rows that `offsets` delimits into runs of about `work` rows and entries.
pub fn blocks(offsets: &[usize], work: usize) -> Vec<Range<usize>> {
    let (mut blocks, mut start) = (Vec::new(), 0);
    for end in 1..offsets.len() {
        if offsets[end] - offsets[start] + end - start >= work || end + 1 == offsets.len() {
            blocks.push(start..end);
            start = end;
        }
    }
    blocks
}

/// Replaces the length of each consecutive run with its start, and returns the total.
pub fn lengths_to_starts(lengths: &mut [usize]) -> usize {
    lengths.iter_mut().fold(0, |start, length| start + replace(length, start))
}

/// Splits `items` into consecutive pieces of the given lengths.
pub fn split<T>(mut items: &mut [T], lengths: impl IntoIterator<Item = usize>) -> Vec<&mut [T]> {
    let take = |length| items.split_off_mut(..length).expect("the lengths fit the slice");
    lengths.into_iter().map(take).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indices_out_of_range_are_refused() {
        assert!(Csr::new(vec![0, 1], vec![1], vec![1.0], 2).is_ok());
        assert!(Csr::new(vec![0, 1], vec![2], vec![1.0], 2).is_err());
        assert!(Csr::new(vec![0, 2, 1], vec![0], vec![1.0], 2).is_err());
        assert!(Csr::new(vec![], vec![], vec![], 2).is_err());
    }

    #[test]
    fn blocks_cover_every_row_once() {
        assert_eq!(blocks(&[0, 1, 9, 9, 10], 4), [0..2, 2..4]);
        assert!(blocks(&[0], 4).is_empty());
    }
}
