//! θ laid out so that reading a node's row takes one cache miss.
//!
//! An entry is one word: the share as a float, with the dimension in place of its lowest bits. At
//! 128 dimensions that leaves the share 17 significant bits, and at the most 8.

use rayon::prelude::*;

use crate::simd::prefetch;
use crate::{Csr, Job, Result};

/// The entries that fit in a cache line.
const INLINE: usize = 14;
/// Rows that share one list of long rows.
const BLOCK: usize = 1 << 12;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Record {
    count: u32,
    note: f32,
    /// The entries or, if they are too many, where they start in the block's list.
    words: [u32; INLINE],
}

pub struct Packed {
    records: Vec<Record>,
    long_rows: Vec<Vec<u32>>,
    /// The bits that hold the dimension.
    mask: u32,
}

/// One node's dimensions and shares.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    words: &'a [u32],
    mask: u32,
    pub note: f32,
}

impl Packed {
    /// `theta` is at most 2¹⁶ wide. Each row's `note` is one more number to be read with it.
    pub fn new(theta: &Csr, note: impl Fn(usize) -> f32 + Sync, job: &Job) -> Result<Self> {
        let mask = theta.width().next_power_of_two() as u32 - 1;
        let mut records = Vec::new();
        records.par_extend(rayon::iter::repeat_n(Record::default(), theta.rows()));
        let pack = |(block, records): (usize, &mut [Record])| {
            let mut long_rows = Vec::new();
            for (row, record) in (block * BLOCK..).zip(records) {
                let (dimensions, shares) = theta.row(row);
                let words = dimensions.iter().zip(shares).map(|(k, x)| x.to_bits() & !mask | k);
                (record.count, record.note) = (words.len() as u32, note(row));
                if words.len() <= INLINE {
                    record.words.iter_mut().zip(words).for_each(|(place, word)| *place = word);
                } else {
                    record.words[0] = long_rows.len() as u32;
                    long_rows.extend(words);
                }
            }
            job.check().map(|()| long_rows)
        };
        let long_rows =
            records.par_chunks_mut(BLOCK).enumerate().map(pack).collect::<Result<_>>()?;
        Ok(Self { records, long_rows, mask })
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> Row<'_> {
        let Record { count, note, words } = &self.records[row];
        let long = || &self.long_rows[row / BLOCK][words[0] as usize..][..*count as usize];
        Row {
            words: words.get(..*count as usize).unwrap_or_else(long),
            mask: self.mask,
            note: *note,
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, row: u32) {
        prefetch(self.records.as_ptr().wrapping_add(row as usize));
    }
}

impl Row<'_> {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.words.len()
    }

    #[inline(always)]
    pub fn dimension(self, at: usize) -> u32 {
        self.words[at] & self.mask
    }

    #[inline(always)]
    pub fn entries(self) -> impl Iterator<Item = (u32, f32)> + Clone {
        self.words.iter().map(move |word| (word & self.mask, f32::from_bits(word & !self.mask)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_of_any_length_read_back() {
        let mut theta = Csr::empty(100);
        for row in 0..2 * BLOCK as u32 {
            theta.push((0..row % 40).map(|at| (99 - at, 1.0 / (row + at) as f32)));
        }
        let packed = Packed::new(&theta, |row| row as f32, &Job::default()).unwrap();
        for row in 0..theta.rows() {
            let (dimensions, shares): (Vec<_>, Vec<_>) = packed.row(row).entries().unzip();
            assert_eq!((&dimensions[..], packed.row(row).note), (theta.row(row).0, row as f32));
            assert!(shares.iter().zip(theta.row(row).1).all(|(a, b)| (a / b - 1.0).abs() < 2e-5));
        }
    }
}
