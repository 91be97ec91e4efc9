//! Sparse Dirichlet draws that survive tiny parameters.
//!
//! A Dirichlet draw is a row of Gamma(α) draws scaled to sum to 1, and Gamma(α) is
//! Gamma(α + 1)·U^(1/α). The second factor underflows for small α, so it is kept as a logarithm
//! until the row's largest has been taken out.
//!
//! Each stage is a loop of its own over the lanes: short loops overlap in the processor, where one
//! long chain of logarithms and roots would wait on itself.

use fearless_simd::{f32x8, prelude::*, u32x8};
use rand_distr::{Distribution, Gamma};

use crate::random::{derive, stream};
use crate::simd::{exp, ln, set_bits};

const LANES: usize = 8;
type Lanes = [f32; LANES];
/// The smallest share that is ever kept.
const UNDERFLOW: f32 = 1e-30;

/// The parameters of a draw, and space to make it.
pub struct Dirichlet {
    /// The parameters, padded with zeros.
    shapes: Vec<Lanes>,
    count: usize,
    gammas: Vec<Lanes>,
    log_factors: Vec<Lanes>,
    kept: Vec<(u32, f32)>,
}

impl Dirichlet {
    pub fn new(dim: usize) -> Self {
        let lanes = vec![[0.0; LANES]; dim / LANES + 1];
        Self {
            shapes: lanes.clone(),
            count: 0,
            gammas: lanes.clone(),
            log_factors: lanes,
            kept: vec![(0, 0.0); dim],
        }
    }

    /// The place for the `count` positive parameters of the next draw.
    #[inline(always)]
    pub fn reset(&mut self, count: usize) -> &mut [f32] {
        (self.count, self.shapes[count / LANES]) = (count, [0.0; LANES]);
        &mut self.shapes.as_flattened_mut()[..count]
    }

    /// The mean: the parameters, scaled to sum to 1.
    #[inline(always)]
    pub fn mean<S: Simd>(&self, simd: S) -> impl Iterator<Item = f32> {
        let mut total = f32x8::splat(simd, 0.0);
        for shapes in &self.shapes[..self.count.div_ceil(LANES)] {
            total += f32x8::load_array_ref(simd, shapes);
        }
        let scale = total.reduce_sum().recip();
        self.shapes.as_flattened()[..self.count].iter().map(move |shape| shape * scale)
    }

    /// Draws shares for `dimensions`, and makes them sparse.
    ///
    /// A share under `floor` is rounded up to it with the chance share / floor, and else dropped,
    /// so small dimensions lose nothing on average. The largest always stays, and the rest sum to 1.
    #[inline(always)]
    pub fn draw<S: Simd>(
        &mut self,
        simd: S,
        dimensions: &[u32],
        floor: f32,
        key: u64,
    ) -> impl Iterator<Item = (u32, f32)> + Clone {
        let used = self.count.div_ceil(LANES);
        let (shapes, gammas, log_factors) =
            (&self.shapes[..used], &mut self.gammas[..used], &mut self.log_factors[..used]);
        let (zero, mut uniforms) = (f32x8::splat(simd, 0.0), Uniforms::new(simd, key));
        let mut top = f32x8::splat(simd, f32::MIN);
        for (shapes, log_factors) in shapes.iter().zip(&mut *log_factors) {
            let logs =
                (ln(simd, uniforms.next()) / f32x8::load_array_ref(simd, shapes)).max(f32::MIN);
            (top, *log_factors) = (top.max(logs), logs.to_array());
        }
        for normals in &mut *gammas {
            *normals = normal(simd, uniforms.next(), uniforms.next()).to_array();
        }
        for (shapes, gammas) in shapes.iter().zip(&mut *gammas) {
            let (shapes, normals) =
                (f32x8::load_array_ref(simd, shapes), f32x8::load_array_ref(simd, gammas));
            *gammas = shapes
                .simd_gt(0.0)
                .select(try_gamma(simd, shapes + 1.0, normals, uniforms.next()), zero)
                .to_array();
        }
        for (shapes, gammas) in shapes.chunks(64 / LANES).zip(gammas.chunks_mut(64 / LANES)) {
            let mut rejected = 0;
            for gammas in gammas.iter().rev() {
                rejected = rejected << LANES
                    | f32x8::load_array_ref(simd, gammas).simd_lt(0.0).to_bitmask();
            }
            if rejected != 0 {
                redraw(
                    shapes.as_flattened(),
                    gammas.as_flattened_mut(),
                    rejected,
                    derive(key, uniforms.next().to_bits()[0].into()),
                );
            }
        }
        let (top, mut total, mut best) = (top.reduce_max(), zero, zero);
        for (gammas, log_factors) in gammas.iter_mut().zip(&*log_factors) {
            let factors = exp(simd, (f32x8::load_array_ref(simd, log_factors) - top).max(-78.0));
            let draws = f32x8::load_array_ref(simd, gammas) * factors;
            (total, best, *gammas) = (total + draws, best.max(draws), draws.to_array());
        }
        let (least, best) = (floor.max(UNDERFLOW) * total.reduce_sum(), best.reduce_max());
        let mut total = zero;
        for gammas in &mut *gammas {
            let draws = f32x8::load_array_ref(simd, gammas);
            let bar = if floor > 0.0 { uniforms.next() * least } else { zero + least };
            let rounded = draws.simd_ge(bar.min(best)).select(draws.max(least), zero);
            (total, *gammas) = (total + rounded, rounded.to_array());
        }
        let (scale, kept, mut count) = (total.reduce_sum().recip(), &mut self.kept[..], 0);
        for (&dimension, &draw) in dimensions.iter().zip(gammas.as_flattened()) {
            kept[count] = (dimension, draw);
            count += usize::from(draw > 0.0);
        }
        kept[..count].iter().map(move |&(dimension, draw)| (dimension, draw * scale))
    }
}

/// Uniform numbers strictly between 0 and 1, from a keyed hash of a counter.
struct Uniforms<S: Simd> {
    counter: u32x8<S>,
    salt: u32,
}

impl<S: Simd> Uniforms<S> {
    const STEP: u32 = 0x9E37_79B9;

    #[inline(always)]
    fn new(simd: S, key: u64) -> Self {
        let lanes = u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        Self { counter: lanes * Self::STEP + key as u32, salt: (key >> 32) as u32 }
    }

    #[inline(always)]
    fn next(&mut self) -> f32x8<S> {
        self.counter += Self::STEP.wrapping_mul(LANES as u32);
        let x = (self.counter ^ self.counter >> 16 ^ self.salt) * 0x7FEB_352D;
        let x = (x ^ x >> 15) * 0x846C_A68B;
        f32x8::from_bits(x >> 9 | 1f32.to_bits()) - (1.0 - f32::EPSILON / 2.0)
    }
}

/// Normal draws by Box and Muller's method, with the sine as its series on ±π/2.
#[inline(always)]
fn normal<S: Simd>(simd: S, first: f32x8<S>, second: f32x8<S>) -> f32x8<S> {
    let angle = (first - 0.5) * std::f32::consts::PI;
    let square = angle * angle;
    let series = square
        .mul_add(1.0 / 362_880.0, -1.0 / 5040.0)
        .mul_add(square, 1.0 / 120.0)
        .mul_add(square, -1.0 / 6.0)
        .mul_add(square, 1.0);
    (ln(simd, second) * -2.0).sqrt() * (angle * series)
}

/// One round of Marsaglia and Tsang's method, for shapes of at least 1. Rejected lanes hold −1.
#[inline(always)]
fn try_gamma<S: Simd>(simd: S, shapes: f32x8<S>, normal: f32x8<S>, uniform: f32x8<S>) -> f32x8<S> {
    let d = shapes - 1.0 / 3.0;
    let root = normal / (d * 9.0).sqrt() + 1.0;
    let (v, square) = (root * root * root, normal * normal);
    let squeezed = uniform.simd_lt((square * square).mul_add(-0.0331, 1.0));
    let under = ln(simd, uniform).simd_lt((ln(simd, v) - v + 1.0).mul_add(d, square * 0.5));
    (v.simd_gt(1e-20) & (squeezed | under)).select(d * v, f32x8::splat(simd, -1.0))
}

/// Draws Gamma(shape + 1) one at a time for the few lanes whose bits are set in `rejected`.
#[inline(never)]
fn redraw(shapes: &[f32], gammas: &mut [f32], rejected: u64, key: u64) {
    let mut random = stream(key, &[]);
    for lane in set_bits(rejected) {
        gammas[lane] =
            Gamma::new(shapes[lane] + 1.0, 1.0).map_or(1.0, |gamma| gamma.sample(&mut random));
    }
}
