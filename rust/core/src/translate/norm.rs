//! Distances between vectors, and their gradients.

use fearless_simd::prelude::*;

use super::matrix::{LANES, Line, Matrix};

/// Queries that are measured against the same candidates at once.
pub const QUAD: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Norm {
    L1,
    L2,
}

impl Norm {
    /// ‖a − b‖, bit for bit as [`Norm::measure`] gives it.
    #[inline(always)]
    pub fn distance<S: Simd>(self, simd: S, a: &[Line], b: &[Line]) -> f32 {
        self.tile(simd, [a], [b])[0][0]
    }

    /// Writes the distances from the [`QUAD`] rows of `queries` at `first` to the
    /// `candidates`: one line of `out` for each candidate, and lane `q % LANES` for query `q`.
    #[inline(always)]
    pub fn measure<S: Simd>(
        self,
        simd: S,
        (queries, first): (&Matrix, usize),
        candidates: &[&[Line]],
        out: &mut [Line],
    ) {
        let queries = std::array::from_fn::<_, QUAD, _>(|at| queries.row(first + at));
        let lanes = first % LANES..first % LANES + QUAD;
        let (pairs, last) = out[..candidates.len()].as_chunks_mut::<2>();
        for (&pair, [left, right]) in candidates.as_chunks::<2>().0.iter().zip(pairs) {
            let found = self.tile(simd, queries, pair);
            left.0[lanes.clone()].copy_from_slice(&found[0]);
            right.0[lanes.clone()].copy_from_slice(&found[1]);
        }
        if let [last] = last {
            let [found] = self.tile(simd, queries, [candidates[candidates.len() - 1]]);
            last.0[lanes].copy_from_slice(&found);
        }
    }

    #[inline(always)]
    fn tile<S: Simd, const Q: usize, const C: usize>(
        self,
        simd: S,
        queries: [&[Line]; Q],
        candidates: [&[Line]; C],
    ) -> [[f32; Q]; C] {
        match self {
            Self::L1 => sums::<S, false, Q, C>(simd, queries, candidates),
            Self::L2 => {
                let mut found = sums::<S, true, Q, C>(simd, queries, candidates);
                for distance in found.as_flattened_mut() {
                    *distance = distance.sqrt();
                }
                found
            }
        }
    }

    /// Adds `weight` times the gradients of ‖a − b‖, which is `distance`, to the two gradients, or
    /// replaces them if they are `FRESH`.
    #[inline(always)]
    pub fn backward<S: Simd, const FRESH: bool>(
        self,
        simd: S,
        [a, b]: [&[Line]; 2],
        distance: f32,
        weight: f32,
        [a_gradient, b_gradient]: [&mut [Line]; 2],
    ) {
        // Either gradient is the gap, steepened and then cut off at ±1. It is 0 where the gap is.
        let steepness = match self {
            Self::L1 => 1e12,
            Self::L2 => 1.0 / distance.max(1e-12),
        };
        for ((a, b), (a_gradient, b_gradient)) in
            a.iter().zip(b).zip(a_gradient.iter_mut().zip(b_gradient))
        {
            let gradient = ((a.load(simd) - b.load(simd)) * steepness).max(-1.0).min(1.0);
            for (sum, weight) in [(a_gradient, weight), (b_gradient, -weight)] {
                sum.store(if FRESH {
                    gradient * weight
                } else {
                    gradient.mul_add(weight, sum.load(simd))
                });
            }
        }
    }
}

/// The sums of the absolute or squared gaps between each candidate and each query, in registers.
#[inline(always)]
fn sums<S: Simd, const SQUARED: bool, const Q: usize, const C: usize>(
    simd: S,
    queries: [&[Line]; Q],
    candidates: [&[Line]; C],
) -> [[f32; Q]; C] {
    let lines = queries[0].len();
    assert!(queries.iter().chain(&candidates).all(|row| row.len() == lines));
    // Multiplying by a 1 that the compiler cannot see moves the sums off the adders, which the
    // subtractions keep busy.
    let one = S::f32s::splat(simd, std::hint::black_box(1.0));
    let mut sums = [[S::f32s::splat(simd, 0.0); Q]; C];
    for line in 0..lines {
        for part in 0..LANES / S::f32s::LEN {
            let lanes = part * S::f32s::LEN..(part + 1) * S::f32s::LEN;
            for (q, query) in queries.iter().enumerate() {
                let query = S::f32s::from_slice(simd, &query[line].0[lanes.clone()]);
                for (sums, candidate) in sums.iter_mut().zip(candidates) {
                    let gap = query - S::f32s::from_slice(simd, &candidate[line].0[lanes.clone()]);
                    sums[q] = match SQUARED {
                        true => gap.mul_add(gap, sums[q]),
                        false => gap.abs().mul_add(one, sums[q]),
                    };
                }
            }
        }
    }
    let mut totals = [[0.0; Q]; C];
    for (total, sum) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
        *total = sum.reduce_sum();
    }
    totals
}
