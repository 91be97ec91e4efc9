//! `hine._core.factor`.

use hine_core::factor;
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;

use crate::arrays::{Matrix, matrix, slice, slice_mut, table};
use crate::graph::Csr;
use crate::thread_pool::ThreadPool;

#[pyfunction]
#[pyo3(signature = (pool, bands, vectors, out, *, transposed))]
fn multiply(
    py: Python<'_>,
    pool: &ThreadPool,
    bands: Vec<Bound<'_, Csr>>,
    vectors: PyReadonlyArray2<f32>,
    mut out: PyReadwriteArray2<f32>,
    transposed: bool,
) -> PyResult<()> {
    let bands: Vec<_> = bands.iter().map(|band| &band.get().0).collect();
    let (vectors, out) = (table(&vectors)?, slice_mut(&mut out)?);
    let product = if transposed { factor::multiply_transposed } else { factor::multiply };
    pool.run(py, |job| product(&bands, vectors, out, job))
}

#[pyfunction]
fn multiply_add(
    py: Python<'_>,
    pool: &ThreadPool,
    factor: f32,
    matrix: &Csr,
    vectors: PyReadonlyArray2<f32>,
    term: PyReadonlyArray2<f32>,
    mut out: PyReadwriteArray2<f32>,
) -> PyResult<()> {
    let (vectors, term, out) = (table(&vectors)?, table(&term)?, slice_mut(&mut out)?);
    pool.run(py, |job| factor::multiply_add((factor, &matrix.0), vectors, term, out, job))
}

#[pyfunction]
fn gram<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    vectors: PyReadonlyArray2<f32>,
) -> PyResult<Matrix<'py, f64>> {
    let vectors = table(&vectors)?;
    matrix(py, pool.run(py, |job| factor::gram(vectors, job))?, vectors.width())
}

#[pyfunction]
fn combine(
    py: Python<'_>,
    pool: &ThreadPool,
    mut vectors: PyReadwriteArray2<f32>,
    mix: PyReadonlyArray2<f32>,
) -> PyResult<()> {
    let (vectors, mix) = (slice_mut(&mut vectors)?, table(&mix)?);
    pool.run(py, |job| factor::combine(vectors, mix, job))
}

#[pyfunction]
fn log_transitions(
    py: Python<'_>,
    pool: &ThreadPool,
    transposed: &Csr,
    columns: PyReadonlyArray1<u32>,
    steps: usize,
    beta: f64,
) -> PyResult<Vec<Csr>> {
    let columns = slice(&columns)?;
    let bands =
        pool.run(py, |job| factor::log_transitions(&transposed.0, columns, steps, beta, job))?;
    Ok(bands.into_iter().map(Csr).collect())
}

#[pyfunction]
fn add_low_rank(
    py: Python<'_>,
    pool: &ThreadPool,
    mut vectors: PyReadwriteArray2<f32>,
    left: PyReadonlyArray2<f32>,
    right: PyReadonlyArray2<f32>,
) -> PyResult<()> {
    let (vectors, left, right) = (slice_mut(&mut vectors)?, table(&left)?, table(&right)?);
    pool.run(py, |job| factor::add_low_rank(vectors, left, right, job))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(add_low_rank, module)?)?;
    module.add_function(wrap_pyfunction!(multiply, module)?)?;
    module.add_function(wrap_pyfunction!(multiply_add, module)?)?;
    module.add_function(wrap_pyfunction!(gram, module)?)?;
    module.add_function(wrap_pyfunction!(combine, module)?)?;
    module.add_function(wrap_pyfunction!(log_transitions, module)?)
}
