//! Alias tables: weighted draws in constant time (Walker 1977, built by Vose's method).

use std::borrow::Cow;
use std::hint::select_unpredictable;
use std::ops::Range;

use rayon::prelude::*;

use crate::csr::{blocks, split};
use crate::error::ensure;
use crate::{Job, Result};

/// One table for each of many consecutive rows of weights.
#[derive(Debug)]
pub struct Alias<'a> {
    /// One for each weight, or none if the weights within every row are equal.
    pub slots: Cow<'a, [Slot]>,
}

/// A 32-bit coin below the threshold keeps the slot's own entry; any other takes the entry whose
/// place in the row is the second number.
pub type Slot = [u32; 2];

impl Alias<'_> {
    /// The tables of the rows `weights[offsets[r]..offsets[r + 1]]`.
    pub fn of_rows(offsets: &[usize], weights: &[f32], job: &Job) -> Result<Self> {
        let valid = weights.par_iter().all(|weight| (0.0..f32::INFINITY).contains(weight));
        ensure(valid, "weights must be finite and not negative")?;
        let row = |row: usize| &weights[offsets[row]..offsets[row + 1]];
        let is_even = |index| row(index).windows(2).all(|pair| pair[0] == pair[1]);
        if (0..offsets.len() - 1).into_par_iter().all(is_even) {
            return Ok(Self { slots: Cow::default() });
        }
        let mut slots = vec![[0; 2]; weights.len()];
        let blocks = blocks(offsets, 1 << 15);
        let lengths = blocks.iter().map(|rows| offsets[rows.end] - offsets[rows.start]);
        split(&mut slots, lengths).into_par_iter().zip(blocks).try_for_each(|(slots, rows)| {
            let (mut builder, base) = (Builder::default(), offsets[rows.start]);
            for index in rows {
                builder.fill(row(index), &mut slots[offsets[index] - base..]);
            }
            job.check()
        })?;
        Ok(Self { slots: slots.into() })
    }

    /// The table of a single row.
    pub fn new(weights: &[f32], job: &Job) -> Result<Self> {
        Self::of_rows(&[0, weights.len()], weights, job)
    }

    /// Turns random bits into a position in `row`, which is not empty, in proportion to its weight.
    #[inline(always)]
    pub fn draw(&self, row: Range<usize>, bits: u64) -> usize {
        let (place, coin) = below(row.len(), bits);
        self.toss(row.start, place, coin)
    }

    /// The position that `coin` picks in slot `place` of the row that begins at `start`.
    #[inline(always)]
    pub fn toss(&self, start: usize, place: usize, coin: u32) -> usize {
        start
            + self.slots.get(start + place).map_or(place, |&[threshold, other]| {
                select_unpredictable(coin < threshold, place, other as usize)
            })
    }
}

/// Turns random bits into a uniform number below `limit`, and 32 bits that are left over.
#[inline(always)]
pub fn below(limit: usize, bits: u64) -> (usize, u32) {
    let product = u128::from(bits) * limit as u128;
    ((product >> 64) as usize, (product >> 32) as u32)
}

/// Working space, kept from row to row.
#[derive(Default)]
struct Builder {
    light: Vec<(u32, f64)>,
    heavy: Vec<(u32, f64)>,
}

impl Builder {
    fn fill(&mut self, weights: &[f32], slots: &mut [Slot]) {
        let scale = weights.len() as f64 / weights.iter().copied().map(f64::from).sum::<f64>();
        self.light.clear();
        self.heavy.clear();
        for (place, &weight) in (0..).zip(weights) {
            let mass = f64::from(weight) * scale;
            slots[place as usize] = [0, place];
            if mass < 1.0 { &mut self.light } else { &mut self.heavy }.push((place, mass));
        }
        while let (Some((place, mass)), Some(donor)) = (self.light.pop(), self.heavy.last_mut()) {
            slots[place as usize] = [(mass * 2f64.powi(32)) as u32, donor.0];
            donor.1 -= 1.0 - mass;
            if donor.1 < 1.0 {
                self.light.extend(self.heavy.pop());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_add_up_to_the_exact_distribution() {
        let weights = [5.0, 0.0, 1.0, 1e-30, 2.5, 1e30, 3e30, 0.0, 7.0];
        let offsets = [0, 5, 5, 8, 9];
        let alias = Alias::of_rows(&offsets, &weights, &Job::default()).unwrap();
        for row in offsets.windows(2).map(|ends| ends[0]..ends[1]) {
            let mut found = vec![0.0; row.len()];
            for (place, &[threshold, other]) in alias.slots[row.clone()].iter().enumerate() {
                let own = f64::from(threshold) / 2f64.powi(32);
                found[place] += own / row.len() as f64;
                found[other as usize] += (1.0 - own) / row.len() as f64;
            }
            let total: f64 = weights[row.clone()].iter().copied().map(f64::from).sum();
            for (found, &weight) in found.iter().zip(&weights[row]) {
                assert!((found - f64::from(weight) / total).abs() < 1e-9);
            }
        }
    }
}
