//! Products of a table with many rows, added up in an order that threads do not affect.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, ArrayViewMut2};
use rayon::prelude::*;

use crate::balance::Balance;
use crate::dense::Table;
use crate::error::ensure;
use crate::{Job, Result};

/// The most partial sums of a Gram matrix that are held at once.
const SHARES: usize = 16;

/// Rows in one product, which then takes a few milliseconds at most.
fn block(width: usize) -> usize {
    ((1 << 26) / width.pow(2)).clamp(4, 256)
}

fn view(values: &[f32], width: usize) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((values.len() / width, width), values).expect("the rows are whole")
}

/// TᵀT, in double precision.
pub fn gram(table: Table, job: &Job) -> Result<Vec<f64>> {
    let width = table.width();
    ensure(width <= 1 << 15, "the table is too wide")?;
    let share = table.rows().div_ceil(SHARES).max(4 * width);
    let sum_share = |values: &[f32]| {
        let mut sum = Array2::zeros((width, width));
        for values in values.chunks(block(width) * width) {
            let rows = view(values, width).mapv(f64::from);
            general_mat_mul(1.0, &rows.t(), &rows, 1.0, &mut sum);
            job.check()?;
        }
        Ok(sum)
    };
    let sums: Vec<_> = table
        .values()
        .par_chunks(share * width)
        .balanced()
        .map(sum_share)
        .collect::<Result<_>>()?;
    let total = sums.into_iter().fold(Array2::zeros((width, width)), |total, sum| total + sum);
    Ok(total.into_raw_vec_and_offset().0)
}

/// Replaces each row of `values` with its product with the square matrix `mix`.
pub fn combine(values: &mut [f32], mix: Table, job: &Job) -> Result<()> {
    let width = mix.width();
    ensure(mix.rows() == width && values.len().is_multiple_of(width), "the shapes do not fit")?;
    values.par_chunks_mut(block(width) * width).balanced().try_for_each(|values| {
        let rows = view(values, width).to_owned();
        let mut out = ArrayViewMut2::from_shape(rows.dim(), values).expect("the rows are whole");
        general_mat_mul(1.0, &rows, &view(mix.values(), width), 0.0, &mut out);
        job.check()
    })
}

/// Adds to each row of `values` its product with `left` and then `right`, a matrix of low rank.
pub fn add_low_rank(values: &mut [f32], left: Table, right: Table, job: &Job) -> Result<()> {
    let (width, rank) = (left.rows(), left.width());
    let fits = (right.rows(), right.width()) == (rank, width) && values.len().is_multiple_of(width);
    ensure(fits, "the shapes do not fit")?;
    values.par_chunks_mut(256 * width).balanced().try_for_each(|values| {
        let inner = view(values, width).dot(&view(left.values(), rank));
        let mut out =
            ArrayViewMut2::from_shape((inner.nrows(), width), values).expect("the rows are whole");
        general_mat_mul(1.0, &inner, &view(right.values(), width), 1.0, &mut out);
        job.check()
    })
}
