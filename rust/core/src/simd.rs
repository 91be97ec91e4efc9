//! Vector arithmetic shared by the kernels, generic over the SIMD level.

pub use fearless_simd::Level;
use fearless_simd::{f32x8, prelude::*};

/// The levels that this processor supports, with their names, from plainest to widest.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    let mut levels = vec![("baseline", Level::baseline())];
    #[cfg(target_arch = "x86_64")]
    {
        levels.extend(best.as_sse4_2().map(|simd| ("sse4.2", Level::Sse4_2(simd))));
        levels.extend(best.as_avx2().map(|simd| ("avx2", Level::Avx2(simd))));
        levels.extend(best.as_avx512().map(|simd| ("avx512", Level::Avx512(simd))));
    }
    #[cfg(not(target_arch = "x86_64"))]
    levels.push(("native", best));
    levels
}

/// Asks for the cache line that holds `place`.
#[inline(always)]
pub fn prefetch<T>(place: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that never faults, whatever the address, and SSE is part of x86-64.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(place.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = place;
}

/// Asks for the cache lines of `row`, which starts on one.
#[inline(always)]
pub fn prefetch_row<T>(row: &[T]) {
    for offset in (0..size_of_val(row)).step_by(64) {
        prefetch(row.as_ptr().cast::<u8>().wrapping_add(offset));
    }
}

/// eˣ to a relative error of 1e-5, with x clamped to ±87 so that the result is a normal float.
#[inline(always)]
pub fn exp<S: Simd, V: SimdFloat<S, Element = f32>>(simd: S, x: V) -> V
where
    V::Bits: SimdInt<S, Element = u32>,
{
    // Adding this rounds to an integer, which then sits in the low bits with the exponent's bias.
    const ROUND: f32 = 12_582_912.0 + 127.0;
    let power = x.max(-87.0).min(87.0) * std::f32::consts::LOG2_E;
    let rounded = power + ROUND;
    let rest = power - (rounded - ROUND);
    let series = V::splat(simd, 1.333_355_8e-3)
        .mul_add(rest, 9.618_129e-3)
        .mul_add(rest, 5.550_411e-2)
        .mul_add(rest, 0.240_226_5)
        .mul_add(rest, std::f32::consts::LN_2)
        .mul_add(rest, 1.0);
    series * V::from_bits(rounded.to_bits() << 23)
}

/// σ(x) = 1 / (1 + e⁻ˣ), kept far enough from 0 that products with it stay normal floats.
#[inline(always)]
pub fn sigmoid<S: Simd, V: SimdFloat<S, Element = f32>>(simd: S, x: V) -> V
where
    V::Bits: SimdInt<S, Element = u32>,
{
    V::splat(simd, 1.0) / (exp(simd, (-x).min(20.0)) + 1.0)
}

/// ln x for positive normal x, to a relative error of 1e-6.
#[inline(always)]
pub fn ln<S: Simd>(simd: S, x: f32x8<S>) -> f32x8<S> {
    // x = m·2ᵉ with m between √½ and √2, and ln m = 2·atanh((m − 1) / (m + 1)).
    const LOW: u32 = std::f32::consts::FRAC_1_SQRT_2.to_bits();
    let shifted = x.to_bits() - LOW;
    let power: f32x8<S> = (shifted.cast_signed() >> 23).to_float();
    let m = f32x8::from_bits((shifted & 0x7F_FFFF) + LOW);
    let s = (m - 1.0) / (m + 1.0);
    let square = s * s;
    let series = f32x8::splat(simd, 2.0 / 7.0)
        .mul_add(square, 0.4)
        .mul_add(square, 2.0 / 3.0)
        .mul_add(square, 2.0);
    power.mul_add(std::f32::consts::LN_2, s * series)
}

/// The positions of the bits that are set, lowest first.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}

/// The dot product of two slices of one length.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    type Wide<S> = fearless_simd::f32x16<S>;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sum = Wide::splat(simd, 0.0);
    for (a, b) in a.iter().zip(b) {
        sum = Wide::load_array_ref(simd, a).mul_add(Wide::load_array_ref(simd, b), sum);
    }
    a_rest.iter().zip(b_rest).fold(sum.reduce_sum(), |sum, (a, b)| sum + a * b)
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{dispatch, f32x4};

    #[test]
    fn exp_matches_the_standard_library_at_every_level() {
        for (name, level) in levels() {
            for x in (-800..800).map(|step| step as f32 / 10.0) {
                let found = dispatch!(level, simd => exp(simd, f32x4::splat(simd, x))[0]);
                assert!((found / x.exp() - 1.0).abs() < 1e-5, "{name}: exp({x}) = {found}");
            }
        }
    }

    #[test]
    fn ln_matches_the_standard_library_at_every_level() {
        for (name, level) in levels() {
            for x in (-800..800).map(|step| (step as f32 / 10.0 + 0.01).exp()) {
                let found = dispatch!(level, simd => ln(simd, f32x8::splat(simd, x))[0]);
                assert!((found / x.ln() - 1.0).abs() < 1e-6, "{name}: ln({x}) = {found}");
            }
        }
    }

    #[test]
    fn dot_matches_a_plain_sum_at_every_level() {
        let a: Vec<f32> = (0..37).map(|n| n as f32).collect();
        for (_, level) in levels() {
            assert_eq!(dispatch!(level, simd => dot(simd, &a, &a)), 16206.0);
        }
    }
}
