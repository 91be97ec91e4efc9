//! Who may train what, and when.
//!
//! Entities lie in small tiles, and each epoch assigns the tiles to a few parts. A bucket holds
//! the triples between two parts and draws its negatives from them, so the buckets of a round,
//! which pairs every part with another, share no entity. Assigning them anew lets any two entities meet.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::matrix::{Line, Matrix};
use super::{Triple, group};
use crate::csr::split;
use crate::random::Stream;
use crate::simd::{prefetch, prefetch_row};
use crate::{Job, Result};

const MAX_PARTS: usize = 64;
const TILES_PER_PART: usize = 32;

/// The numbers of parts and tiles, which depend on the graph alone.
#[derive(Debug, Clone, Copy)]
pub struct Tiling {
    /// A power of two.
    pub parts: usize,
    /// A tile holds 2 to this power entities.
    shift: u32,
    entities: usize,
}

impl Tiling {
    /// As many parts as leave a bucket enough entities to draw from and triples to fill batches.
    pub fn new(entities: usize, triples: usize, relations: usize) -> Self {
        let suits = |parts: usize| {
            let bucket = 2 * triples / (parts * (parts - 1));
            parts <= MAX_PARTS && entities >= 256 * parts && bucket >= 2048.max(32 * relations)
        };
        let mut parts = 2;
        while suits(2 * parts) {
            parts *= 2;
        }
        Self { parts, shift: (entities / (parts * TILES_PER_PART)).max(1).ilog2(), entities }
    }

    fn tiles(&self) -> usize {
        self.entities.div_ceil(1 << self.shift)
    }
}

/// An epoch's triples, sorted into buckets. Round `r` pairs part `p` with part `p ^ r`.
#[derive(Debug)]
pub struct Plan {
    tiling: Tiling,
    part_of_tile: Vec<usize>,
    triples: Vec<Triple>,
    /// The size of each bucket, by round and then by the lower of its parts.
    sizes: Vec<usize>,
}

impl Plan {
    /// Keeps the order of `triples` within each bucket.
    pub fn new(tiling: Tiling, triples: &[Triple], mut random: Stream, job: &Job) -> Result<Self> {
        let Tiling { parts, shift, .. } = tiling;
        let mut part_of_tile: Vec<_> = (0..tiling.tiles()).map(|tile| tile % parts).collect();
        part_of_tile.shuffle(&mut random);
        let salt: u32 = random.random();
        let bucket = |(at, triple): (usize, &Triple)| {
            let part = |entity: u32| part_of_tile[(entity >> shift) as usize];
            // A triple within one part suits any round.
            let hash = (at as u32 ^ salt).wrapping_mul(0x9E37_79B9) >> 16;
            let any_round = 1 + ((hash as usize * (parts - 1)) >> 16);
            let (head, tail) = (part(triple.head), part(triple.tail));
            let round = std::hint::select_unpredictable(head == tail, any_round, head ^ tail);
            (round * parts + head.min(head ^ round), *triple)
        };
        let (triples, sizes) = group(triples.iter().enumerate().map(bucket), parts * parts, job)?;
        Ok(Self { tiling, part_of_tile, triples, sizes })
    }

    /// Returns the buckets of a round, from 1 to `parts − 1`, the largest first.
    pub fn round<'a>(&'a mut self, round: usize, entities: &'a mut Entities) -> Vec<Bucket<'a>> {
        let (tiling, stride) = (self.tiling, entities.vectors.stride);
        let (earlier, sizes) = self.sizes.split_at(round * tiling.parts);
        let triples = &mut self.triples[earlier.iter().sum()..];
        let bucket = |triples: &'a mut [Triple]| {
            let tiles = if triples.is_empty() { 0 } else { tiling.tiles() };
            let tiles = (0..tiles).map(|_| Tile::default()).collect();
            Bucket { triples, entities: Share { tiling, stride, tiles, owned: Vec::new() } }
        };
        let sizes = sizes[..tiling.parts].iter().copied();
        let mut buckets: Vec<_> = split(triples, sizes).into_iter().map(bucket).collect();
        let vectors = entities.vectors.lines.chunks_mut(stride << tiling.shift);
        let squares = entities.squares.chunks_mut(1 << tiling.shift);
        for (tile, (vectors, squares)) in vectors.zip(squares).enumerate() {
            let part = self.part_of_tile[tile];
            let share = &mut buckets[part.min(part ^ round)].entities;
            if let Some(place) = share.tiles.get_mut(tile) {
                *place = Tile { vectors, squares };
                share.owned.push(tile as u32);
            }
        }
        buckets.retain(|bucket| !bucket.triples.is_empty());
        buckets.sort_by_key(|bucket| std::cmp::Reverse(bucket.triples.len()));
        buckets
    }
}

/// Every entity's vector and sum of squared gradients.
#[derive(Debug)]
pub struct Entities {
    pub vectors: Matrix,
    pub squares: Vec<f32>,
}

pub struct Bucket<'a> {
    pub triples: &'a mut [Triple],
    pub entities: Share<'a>,
}

#[derive(Default)]
struct Tile<'a> {
    vectors: &'a mut [Line],
    squares: &'a mut [f32],
}

/// The entities that one bucket may read and change.
pub struct Share<'a> {
    tiling: Tiling,
    stride: usize,
    /// Every tile, empty unless it is among the `owned`.
    tiles: Vec<Tile<'a>>,
    owned: Vec<u32>,
}

impl Share<'_> {
    /// An entity's tile, and its row there.
    #[inline(always)]
    fn locate(&self, entity: u32) -> (usize, usize) {
        (entity as usize >> self.tiling.shift, entity as usize & ((1 << self.tiling.shift) - 1))
    }

    #[inline(always)]
    pub fn vector(&self, entity: u32) -> &[Line] {
        let (tile, row) = self.locate(entity);
        &self.tiles[tile].vectors[row * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub fn vector_mut(&mut self, entity: u32) -> &mut [Line] {
        let (tile, row) = self.locate(entity);
        &mut self.tiles[tile].vectors[row * self.stride..][..self.stride]
    }

    /// An entity's sum of squared gradients.
    #[inline(always)]
    pub fn squares(&mut self, entity: u32) -> &mut f32 {
        let (tile, row) = self.locate(entity);
        &mut self.tiles[tile].squares[row]
    }

    #[inline(always)]
    pub fn prefetch(&self, entity: u32) {
        let (tile, row) = self.locate(entity);
        prefetch_row(self.vector(entity));
        prefetch(self.tiles[tile].squares.as_ptr().wrapping_add(row));
    }

    /// One of these entities, uniformly.
    #[inline(always)]
    pub fn draw(&self, random: &mut Stream) -> u32 {
        let shift = self.tiling.shift;
        loop {
            let bits: u64 = random.random();
            let tile = self.owned[(((bits >> 32) * self.owned.len() as u64) >> 32) as usize];
            let entity = tile << shift | bits as u32 & ((1 << shift) - 1);
            if (entity as usize) < self.tiling.entities {
                return entity;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::stream;

    #[test]
    fn an_epoch_meets_each_triple_once_in_a_bucket_that_owns_its_ends() {
        let (count, mut random) = (3001, stream(0, &[]));
        let mut end = || random.random_range(0..count as u32);
        let mut triples: Vec<_> =
            (0..60_000).map(|_| Triple { relation: 0, head: end(), tail: end() }).collect();
        let tiling = Tiling::new(count, triples.len(), 1);
        assert_eq!(tiling.parts, 8);
        let mut plan = Plan::new(tiling, &triples, stream(1, &[]), &Job::default()).unwrap();
        let mut entities = Entities { vectors: Matrix::zeros(count, 1), squares: vec![0.0; count] };
        let mut met = Vec::new();
        for round in 1..tiling.parts {
            for Bucket { triples, mut entities } in plan.round(round, &mut entities) {
                for triple in &*triples {
                    for entity in [triple.head, triple.tail, entities.draw(&mut random)] {
                        entities.vector_mut(entity);
                    }
                }
                met.extend_from_slice(triples);
            }
        }
        met.sort();
        triples.sort();
        assert_eq!(met, triples);
    }
}
