//! The numbers that describe a candidate to the ranker.

use fearless_simd::{f32x8, prelude::*};

use crate::simd::ln;

/// Signals of each path, which come first.
pub const PER_PATH: usize = 3;
/// Signals of the candidate itself: 5 of its degrees, 2 of the low-rank score, and the cosine.
pub const OTHERS: usize = 8;

/// A path's signals before `compress`: its score against the asker's other scores for that path, on
/// a fine and a coarse scale, and its score as it is.
#[inline(always)]
pub fn of_path(score: f32, relative: f32) -> [f32; PER_PATH] {
    [100.0 * relative, 10.0 * relative, 1000.0 * score]
}

/// A candidate's own signals before `compress`, from its links in the relation and in all.
#[inline(always)]
pub fn of_node(links: usize, degree: usize, low_rank: f32) -> [f32; OTHERS] {
    let flag = |holds: bool| f32::from(holds) * (std::f32::consts::E - 1.0);
    let low_rank = low_rank.max(0.0);
    let [none, one, isolated] = [links == 0, links == 1, degree == 0].map(flag);
    [links as f32, none, one, degree as f32, isolated, 50.0 * low_rank, 3.0 * low_rank, 0.0]
}

/// Replaces each x with log(1 + x).
#[inline(always)]
pub fn compress<S: Simd>(simd: S, signals: &mut Vec<f32>) {
    let length = signals.len();
    signals.resize(length.next_multiple_of(8), 0.0);
    for lanes in signals.as_chunks_mut().0 {
        ln(simd, f32x8::load_array_ref(simd, lanes) + 1.0).store_array(lanes);
    }
    signals.truncate(length);
}
