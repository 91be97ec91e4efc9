//! One half-step of alternating least squares for implicit feedback (Hu, Koren and Volinsky, 2008).
//!
//! The fixed side's factors y come whitened, so that YᵀY plus the penalty is the identity. A row's
//! factors x then solve (I + α·Σ y·yᵀ)·x = (1 + α)·Σ y, summed over the row's own links.

use std::array::from_fn;

use fearless_simd::{dispatch, f32x16, prelude::*};
use rayon::prelude::*;

use crate::dense::Table;
use crate::error::ensure;
use crate::{Csr, Job, Result};

pub const FACTORS: usize = 64;
pub type Factors = [f32; FACTORS];
/// Steps of conjugate gradients, of which few are needed near the identity.
const STEPS: usize = 4;

type Lanes<S> = [f32x16<S>; FACTORS / 16];

/// The factors of each row of `links`, whose columns are the rows of `fixed`.
pub fn solve_rows(links: &Csr, fixed: Table, alpha: f32, job: &Job) -> Result<Vec<f32>> {
    ensure((fixed.rows(), fixed.width()) == (links.width(), FACTORS), "the shapes do not fit")?;
    let (fixed, mut solved) = (fixed.values().as_chunks().0, vec![0.0; links.rows() * FACTORS]);
    solved.par_chunks_mut(64 * FACTORS).enumerate().try_for_each(|(share, rows)| {
        for (row, out) in (64 * share..).zip(rows.as_chunks_mut().0) {
            *out = dispatch!(job.level, simd => solve(simd, links.row(row).0, fixed, alpha));
        }
        job.check()
    })?;
    Ok(solved)
}

/// The factors of a row that is linked to the `linked` rows of `fixed`.
#[inline(always)]
pub fn solve<S: Simd>(simd: S, linked: &[u32], fixed: &[Factors], alpha: f32) -> Factors {
    let zero = [f32x16::splat(simd, 0.0); FACTORS / 16];
    let (mut solution, mut residual) = (zero, zero);
    for &row in linked {
        residual = add_scaled(residual, load(simd, &fixed[row as usize]), 1.0 + alpha);
    }
    let (mut direction, mut squares) = (residual, dot(residual, residual));
    for _ in 0..STEPS.min(linked.len()) {
        if squares < 1e-20 {
            break;
        }
        let mut image = direction;
        for &row in linked {
            let y = load(simd, &fixed[row as usize]);
            image = add_scaled(image, y, alpha * dot(y, direction));
        }
        let length = squares / dot(direction, image);
        solution = add_scaled(solution, direction, length);
        residual = add_scaled(residual, image, -length);
        let before = std::mem::replace(&mut squares, dot(residual, residual));
        direction = add_scaled(residual, direction, squares / before);
    }
    bytemuck::cast::<[[f32; 16]; FACTORS / 16], _>(from_fn(|at| solution[at].to_array()))
}

#[inline(always)]
fn load<S: Simd>(simd: S, factors: &Factors) -> Lanes<S> {
    let line = |at: usize| &factors[16 * at..16 * at + 16];
    [
        f32x16::from_slice(simd, line(0)),
        f32x16::from_slice(simd, line(1)),
        f32x16::from_slice(simd, line(2)),
        f32x16::from_slice(simd, line(3)),
    ]
}

#[inline(always)]
fn add_scaled<S: Simd>(mut sum: Lanes<S>, term: Lanes<S>, factor: f32) -> Lanes<S> {
    for (sum, term) in sum.iter_mut().zip(term) {
        *sum = term.mul_add(factor, *sum);
    }
    sum
}

#[inline(always)]
fn dot<S: Simd>(a: Lanes<S>, b: Lanes<S>) -> f32 {
    (a[0].mul_add(b[0], a[1] * b[1]) + a[2].mul_add(b[2], a[3] * b[3])).reduce_sum()
}
