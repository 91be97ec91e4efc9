//! `hine._core.dense`.

use hine_core::dense;
use numpy::prelude::*;
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;

use crate::arrays::{Key, Matrix, lines, lines_mut, matrix, slice, slice_mut, table};
use crate::graph::Csr;
use crate::thread_pool::ThreadPool;

#[pyfunction]
fn initialise(
    py: Python<'_>,
    pool: &ThreadPool,
    mut table: PyReadwriteArray2<f32>,
    dim: usize,
    key: Key,
) -> PyResult<()> {
    let (width, table) = (table.shape()[1], slice_mut(&mut table)?);
    pool.run(py, |job| dense::initialise(table, width, dim, key.get(), job))
}

#[pyfunction]
fn smooth(
    py: Python<'_>,
    pool: &ThreadPool,
    graph: &Csr,
    strip: PyReadonlyArray2<u32>,
    mut out: PyReadwriteArray2<u32>,
    smoothing: (f32, bool),
) -> PyResult<()> {
    let ((rate, half), strip) = (smoothing, lines(&strip)?);
    let (smoothing, out) = (dense::Smoothing { rate, half }, lines_mut(&mut out)?);
    pool.run(py, |job| dense::smooth(&graph.0, strip, out, smoothing, job))
}

#[pyfunction]
fn log_ratios(
    py: Python<'_>,
    pool: &ThreadPool,
    mut table: PyReadwriteArray2<f32>,
    scales: PyReadonlyArray1<f32>,
) -> PyResult<()> {
    let (table, scales) = (slice_mut(&mut table)?, slice(&scales)?);
    pool.run(py, |job| dense::log_ratios(table, scales, job))
}

#[pyfunction]
fn subtract(
    py: Python<'_>,
    pool: &ThreadPool,
    mut table: PyReadwriteArray2<f32>,
    centre: PyReadonlyArray1<f32>,
    unit: bool,
) -> PyResult<()> {
    let (table, centre) = (slice_mut(&mut table)?, slice(&centre)?);
    pool.run(py, |job| dense::subtract(table, centre, unit, job))
}

#[pyfunction]
fn nearest<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    queries: PyReadonlyArray2<f32>,
    vectors: PyReadonlyArray2<f32>,
    candidates: PyReadonlyArray1<u32>,
    k: usize,
    cosine: bool,
) -> PyResult<(Matrix<'py, u32>, Matrix<'py, f32>)> {
    let (queries, vectors, candidates) = (table(&queries)?, table(&vectors)?, slice(&candidates)?);
    let found = pool.run(py, |job| dense::nearest(queries, vectors, candidates, k, cosine, job))?;
    Ok((matrix(py, found.rows, k)?, matrix(py, found.scores, k)?))
}

#[pyfunction]
fn group_sums<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    vectors: PyReadonlyArray2<f32>,
    groups: PyReadonlyArray1<u32>,
    count: usize,
) -> PyResult<Matrix<'py, i64>> {
    let (vectors, groups) = (table(&vectors)?, slice(&groups)?);
    matrix(py, pool.run(py, |job| dense::group_sums(vectors, groups, count, job))?, vectors.width())
}

#[pyfunction]
fn largest_shares(
    py: Python<'_>,
    pool: &ThreadPool,
    vectors: PyReadonlyArray2<f32>,
    most: PyReadonlyArray1<u32>,
    least: f32,
) -> PyResult<Csr> {
    let (vectors, most) = (table(&vectors)?, slice(&most)?);
    pool.run(py, |job| dense::largest_shares(vectors, most, least, job)).map(Csr)
}

#[pyfunction]
fn product_rows<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    left: &Csr,
    rows: PyReadonlyArray1<u32>,
    right: &Csr,
) -> PyResult<Matrix<'py, f32>> {
    let rows = slice(&rows)?;
    let table = pool.run(py, |job| dense::product_rows(&left.0, rows, &right.0, job))?;
    matrix(py, table, right.0.width())
}

#[pyfunction]
fn pack(
    py: Python<'_>,
    pool: &ThreadPool,
    vectors: PyReadonlyArray2<f32>,
    first: usize,
    mut strip: PyReadwriteArray2<u32>,
    half: bool,
) -> PyResult<()> {
    let (vectors, strip) = (table(&vectors)?, lines_mut(&mut strip)?);
    pool.run(py, |job| dense::strip::pack(vectors, first, strip, half, job))
}

#[pyfunction]
fn unpack(
    py: Python<'_>,
    pool: &ThreadPool,
    mut vectors: PyReadwriteArray2<f32>,
    first: usize,
    strip: PyReadonlyArray2<u32>,
    half: bool,
) -> PyResult<()> {
    let (width, vectors, strip) = (vectors.shape()[1], slice_mut(&mut vectors)?, lines(&strip)?);
    pool.run(py, |job| dense::strip::unpack(strip, half, (vectors, width), first, job))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("SUM_UNIT", dense::SUM_UNIT)?;
    module.add_function(wrap_pyfunction!(log_ratios, module)?)?;
    module.add_function(wrap_pyfunction!(pack, module)?)?;
    module.add_function(wrap_pyfunction!(subtract, module)?)?;
    module.add_function(wrap_pyfunction!(unpack, module)?)?;
    module.add_function(wrap_pyfunction!(group_sums, module)?)?;
    module.add_function(wrap_pyfunction!(initialise, module)?)?;
    module.add_function(wrap_pyfunction!(largest_shares, module)?)?;
    module.add_function(wrap_pyfunction!(product_rows, module)?)?;
    module.add_function(wrap_pyfunction!(smooth, module)?)?;
    module.add_function(wrap_pyfunction!(nearest, module)?)
}
