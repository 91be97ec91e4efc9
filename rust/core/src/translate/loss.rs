//! The two losses, as their derivatives with respect to the distances. Each lane is one triple.

use fearless_simd::{f32x16, prelude::*};

use super::matrix::Line;
use crate::simd::{exp, sigmoid};

/// The most negatives of one triple whose gradients are worked out.
pub const DRAWS: usize = 16;

/// The loss of a triple at distance d whose n negatives are at d₁ … dₙ, with a margin γ.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Loss {
    /// Bordes et al. (2013): the mean of max(0, γ + d − dⱼ).
    Margin,
    /// Sun et al. (2019): −log σ(γ − d) − Σ pⱼ log σ(dⱼ − γ), where p, the softmax of
    /// −`temperature`·dⱼ, counts as a constant.
    Adversarial { temperature: f32 },
}

impl Loss {
    /// Returns ∂loss/∂d, and writes −∂loss/∂dⱼ to `pushes`. Neither is ever negative.
    #[inline(always)]
    pub(super) fn derivatives<S: Simd>(
        self,
        simd: S,
        margin: f32,
        positive: f32x16<S>,
        negatives: &[Line],
        pushes: &mut [Line],
    ) -> f32x16<S> {
        let zero = f32x16::splat(simd, 0.0);
        match self {
            Self::Margin => {
                let (share, mut pull) = (zero + 1.0 / negatives.len() as f32, zero);
                for (negative, push) in negatives.iter().zip(pushes) {
                    push.store(negative.load(simd).simd_lt(positive + margin).select(share, zero));
                    pull += push.load(simd);
                }
                pull
            }
            Self::Adversarial { temperature } => {
                let (mut nearest, mut total) = (zero + f32::MAX, zero);
                for negative in negatives {
                    nearest = nearest.min(negative.load(simd));
                }
                for (negative, push) in negatives.iter().zip(&mut *pushes) {
                    let distance = negative.load(simd);
                    let share = exp(simd, ((nearest - distance) * temperature).max(-30.0));
                    push.store(share * sigmoid(simd, -distance + margin));
                    total += share;
                }
                let inverse = total.recip();
                for push in pushes {
                    push.store(push.load(simd) * inverse);
                }
                sigmoid(simd, positive - margin)
            }
        }
    }
}

/// Gathers each triple's pushes on [`DRAWS`] of its negatives, chosen in proportion to them.
///
/// Most negatives are too far away to matter, and a gradient costs several distances. This is
/// systematic resampling, which needs no random numbers because the negatives come in random order.
#[inline(always)]
pub fn resample<S: Simd>(simd: S, pushes: &mut [Line]) {
    let mut total = f32x16::splat(simd, 0.0);
    for push in &*pushes {
        total += push.load(simd);
    }
    let quantum = total * (1.0 / DRAWS as f32);
    let (inverse, mut carried) = (quantum.max(1e-30).recip(), f32x16::splat(simd, 0.5));
    for push in pushes {
        carried = push.load(simd).mul_add(inverse, carried);
        let draws = carried.floor();
        push.store(draws * quantum);
        carried -= draws;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{Level, dispatch};

    #[test]
    fn resampling_keeps_the_total_and_the_heavy_negatives() {
        let mut pushes = [Line([0.005; 16]); 101];
        pushes[40] = Line([0.5; 16]);
        dispatch!(Level::new(), simd => resample(simd, &mut pushes));
        let kept = pushes.map(|push| push.0[3]);
        assert!((kept.iter().sum::<f32>() - 1.0).abs() < 1e-5);
        assert!((kept[40] - 0.5).abs() < 1e-5);
        assert_eq!(kept.iter().filter(|&&push| push > 0.0).count(), 1 + DRAWS / 2);
    }
}
