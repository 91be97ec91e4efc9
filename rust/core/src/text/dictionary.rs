//! Numbers distinct byte strings in order of first appearance.
//!
//! The table of a large graph is far bigger than the cache, so its cost is in misses. Short ids sit
//! in their slots, which makes one miss a look-up, and look-ups come in batches that prefetch.
//! Finding needs no lock: threads find in parallel, and only what is new is added in order.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::RandomState;
use rayon::prelude::*;

use crate::error::ensure;
use crate::simd::prefetch;
use crate::{Job, Result};

/// The code of a value that the dictionary lacks.
const ABSENT: u32 = u32::MAX;
/// The longest value that fits in a slot.
const INLINE: usize = 11;
/// Marks the tag of a longer value.
const LONG: u32 = 1 << 31;
/// How many look-ups ahead a slot is prefetched.
const AHEAD: usize = 24;

/// A short value's bytes and length, or a long value's hash. No value has the tag 0.
#[derive(Debug, Clone, Copy)]
struct Key {
    word: u64,
    tag: u32,
    hash: u32,
}

/// A key and its code. For a long value, `word` is its position in the arena.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(16))]
struct Slot {
    word: u64,
    tag: u32,
    code: u32,
}

/// A set of byte strings, each with the number of those that were added before it.
#[derive(Debug)]
pub struct Dictionary {
    /// A power of two of them, at most half in use, probed linearly.
    slots: Vec<Slot>,
    /// The values in order, each after its length as four bytes.
    arena: Vec<u8>,
    len: u32,
    hasher: RandomState,
}

impl Default for Dictionary {
    fn default() -> Self {
        let slots = vec![Slot::default(); 64];
        Self { slots, arena: Vec::new(), len: 0, hasher: RandomState::default() }
    }
}

impl Dictionary {
    /// The values, in order of their codes.
    pub fn values(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        let mut at = 0;
        (0..self.len).map(move |_| {
            let value = self.value_at(at);
            at += 4 + value.len();
            value
        })
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&self.slots[..]) + self.arena.len()
    }

    /// The code of each value, to be completed by [`Dictionary::add_absent`].
    pub fn find(&self, values: &[impl AsRef<[u8]>]) -> Vec<u32> {
        let keys: Vec<_> = values.iter().map(|value| self.key(value.as_ref())).collect();
        let code = |at: usize| {
            if let Some(far) = keys.get(at + AHEAD) {
                prefetch(self.home(far));
            }
            if let Some(near) = keys.get(at + AHEAD / 2).filter(|key| key.tag >= LONG) {
                prefetch(self.arena.as_ptr().wrapping_add(self.home(near).word as usize));
            }
            self.probe(keys[at], values[at].as_ref()).unwrap_or(ABSENT)
        };
        (0..keys.len()).map(code).collect()
    }

    /// Adds the values that [`Dictionary::find`] did not find, and fills in their codes.
    pub fn add_absent(&mut self, values: &[impl AsRef<[u8]>], codes: &mut [u32]) -> Result<()> {
        for (code, value) in codes.iter_mut().zip(values).filter(|(code, _)| **code == ABSENT) {
            *code = self.add(value.as_ref())?;
        }
        Ok(())
    }

    /// The codes of `count` values, which `batch` gives a range at a time. New values are added.
    pub fn encode<V: AsRef<[u8]> + Send>(
        &mut self,
        count: usize,
        batch: impl Fn(Range<usize>) -> Result<Vec<V>> + Sync,
        job: &Job,
    ) -> Result<Vec<u32>> {
        const BATCH: usize = 4096;
        let mut all = Vec::with_capacity(count);
        let starts: Vec<_> = (0..count).step_by(BATCH).collect();
        for wave in starts.chunks(4 * rayon::current_num_threads()) {
            job.check()?;
            let find = |&start: &usize| {
                let values = batch(start..count.min(start + BATCH))?;
                Ok((self.find(&values), values))
            };
            for (mut codes, values) in wave.par_iter().map(find).collect::<Result<Vec<_>>>()? {
                self.add_absent(&values, &mut codes)?;
                all.extend(codes);
            }
        }
        Ok(all)
    }

    fn add(&mut self, value: &[u8]) -> Result<u32> {
        let key = self.key(value);
        let free = match self.probe(key, value) {
            Ok(code) => return Ok(code),
            Err(free) => free,
        };
        ensure(self.len < i32::MAX as u32, "there are too many distinct values")?;
        ensure(value.len() <= u32::MAX as usize, "a value is too long")?;
        let word = if key.tag >= LONG { self.arena.len() as u64 } else { key.word };
        self.slots[free] = Slot { word, tag: key.tag, code: self.len };
        self.arena.extend((value.len() as u32).to_le_bytes());
        self.arena.extend(value);
        self.len += 1;
        if 2 * self.len as usize > self.slots.len() {
            self.grow();
        }
        Ok(self.len - 1)
    }

    /// Doubles the table. Slots are met in nearly the order of their hashes, so writes stream.
    fn grow(&mut self) {
        let larger = vec![Slot::default(); 2 * self.slots.len()];
        let old = std::mem::replace(&mut self.slots, larger);
        let mask = self.slots.len() - 1;
        for slot in old.into_iter().filter(|slot| slot.tag != 0) {
            let hash = if slot.tag >= LONG {
                self.key(self.value_at(slot.word as usize)).hash
            } else {
                self.short_key(slot.word, slot.tag).hash
            };
            let mut at = hash as usize & mask;
            while self.slots[at].tag != 0 {
                at = (at + 1) & mask;
            }
            self.slots[at] = slot;
        }
    }

    /// The code of `value`, or else the free slot where it belongs.
    #[inline(always)]
    fn probe(&self, key: Key, value: &[u8]) -> std::result::Result<u32, usize> {
        let mask = self.slots.len() - 1;
        let mut at = key.hash as usize & mask;
        loop {
            let slot = self.slots[at];
            match slot.tag {
                0 => return Err(at),
                tag if tag != key.tag => {}
                ..LONG if slot.word == key.word => return Ok(slot.code),
                LONG.. if self.value_at(slot.word as usize) == value => return Ok(slot.code),
                _ => {}
            }
            at = (at + 1) & mask;
        }
    }

    #[inline(always)]
    fn home(&self, key: &Key) -> &Slot {
        &self.slots[key.hash as usize & (self.slots.len() - 1)]
    }

    #[inline(always)]
    fn value_at(&self, at: usize) -> &[u8] {
        &self.arena[at + 4..][..four_bytes(&self.arena, at) as usize]
    }

    #[inline(always)]
    fn key(&self, value: &[u8]) -> Key {
        let length = value.len();
        let length_tag = (length as u32).wrapping_add(1) << 24;
        match length {
            0..4 => {
                let word = value.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
                self.short_key(word, length_tag)
            }
            // Three reads that may overlap cover every byte, with no branch on the length.
            4..=INLINE => {
                let (first, last) = (four_bytes(value, 0), four_bytes(value, length - 4));
                let middle = four_bytes(value, 4.min(length - 4)) & 0xFF_FFFF;
                self.short_key(u64::from(first) << 32 | u64::from(last), length_tag | middle)
            }
            _ => {
                let hash = self.hasher.hash_one(value);
                Key { word: 0, tag: LONG | (hash >> 32) as u32, hash: hash as u32 }
            }
        }
    }

    #[inline(always)]
    fn short_key(&self, word: u64, tag: u32) -> Key {
        Key { word, tag, hash: self.hasher.hash_one((word, tag)) as u32 }
    }
}

#[inline(always)]
fn four_bytes(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(bytes[at..at + 4].try_into().expect("the slice has four bytes"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_that_differ_in_one_byte_or_in_length_stay_apart() {
        let mut values = Vec::new();
        for length in 0..40 {
            values.push(vec![0; length]);
            values
                .extend((0..length).map(|one| (0..length).map(|at| (at == one).into()).collect()));
        }
        let (mut dictionary, count) = (Dictionary::default(), values.len());
        let batch = |range: Range<usize>| Ok(range.map(|at| &values[at % count]).collect());
        let codes = dictionary.encode(200 * count, batch, &Job::default()).unwrap();
        assert!(codes.iter().enumerate().all(|(at, &code)| code as usize == at % count));
        assert!(dictionary.values().eq(values.iter().map(Vec::as_slice)));
    }
}
