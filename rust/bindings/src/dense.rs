//! `hine._core.dense`.

use hine_core::dense;
use numpy::prelude::*;
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;

use crate::arrays::{Key, Matrix, matrix, slice, slice_mut, table};
use crate::graph::Csr;
use crate::workers::Workers;

#[pyfunction]
fn initialise(
    py: Python<'_>,
    workers: &Workers,
    mut table: PyReadwriteArray2<f32>,
    dim: usize,
    key: Key,
) -> PyResult<()> {
    let (width, table) = (table.shape()[1], slice_mut(&mut table)?);
    workers.run(py, |job| dense::initialise(table, width, dim, key.get(), job))
}

#[pyfunction]
fn smooth(
    py: Python<'_>,
    workers: &Workers,
    graph: &Csr,
    first: usize,
    vectors: PyReadonlyArray2<f32>,
    mut out: PyReadwriteArray2<f32>,
) -> PyResult<()> {
    let (vectors, out) = (table(&vectors)?, slice_mut(&mut out)?);
    workers.run(py, |job| dense::smooth(&graph.0, first, vectors, out, job))
}

#[pyfunction]
fn nearest<'py>(
    py: Python<'py>,
    workers: &Workers,
    queries: PyReadonlyArray2<f32>,
    vectors: PyReadonlyArray2<f32>,
    candidates: PyReadonlyArray1<u32>,
    k: usize,
    cosine: bool,
) -> PyResult<(Matrix<'py, u32>, Matrix<'py, f32>)> {
    let (queries, vectors, candidates) = (table(&queries)?, table(&vectors)?, slice(&candidates)?);
    let found =
        workers.run(py, |job| dense::nearest(queries, vectors, candidates, k, cosine, job))?;
    Ok((matrix(py, found.rows, k)?, matrix(py, found.scores, k)?))
}

#[pyfunction]
fn group_sums<'py>(
    py: Python<'py>,
    workers: &Workers,
    vectors: PyReadonlyArray2<f32>,
    groups: PyReadonlyArray1<u32>,
    count: usize,
) -> PyResult<Matrix<'py, i64>> {
    let (vectors, groups) = (table(&vectors)?, slice(&groups)?);
    matrix(
        py,
        workers.run(py, |job| dense::group_sums(vectors, groups, count, job))?,
        vectors.width(),
    )
}

#[pyfunction]
fn largest_shares(
    py: Python<'_>,
    workers: &Workers,
    vectors: PyReadonlyArray2<f32>,
    most: PyReadonlyArray1<u32>,
) -> PyResult<Csr> {
    let (vectors, most) = (table(&vectors)?, slice(&most)?);
    workers.run(py, |job| dense::largest_shares(vectors, most, job)).map(Csr)
}

#[pyfunction]
fn product_rows<'py>(
    py: Python<'py>,
    workers: &Workers,
    left: &Csr,
    rows: PyReadonlyArray1<u32>,
    right: &Csr,
) -> PyResult<Matrix<'py, f32>> {
    let rows = slice(&rows)?;
    let table = workers.run(py, |job| dense::product_rows(&left.0, rows, &right.0, job))?;
    matrix(py, table, right.0.width())
}

#[pyfunction]
fn copy_columns(
    py: Python<'_>,
    workers: &Workers,
    source: PyReadonlyArray2<f32>,
    first: usize,
    mut target: PyReadwriteArray2<f32>,
    place: usize,
) -> PyResult<()> {
    let (source, width, target) = (table(&source)?, target.shape()[1], slice_mut(&mut target)?);
    workers.run(py, |job| dense::copy_columns((source, first), (target, place), width, job))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("SUM_UNIT", dense::SUM_UNIT)?;
    module.add_function(wrap_pyfunction!(copy_columns, module)?)?;
    module.add_function(wrap_pyfunction!(group_sums, module)?)?;
    module.add_function(wrap_pyfunction!(initialise, module)?)?;
    module.add_function(wrap_pyfunction!(largest_shares, module)?)?;
    module.add_function(wrap_pyfunction!(product_rows, module)?)?;
    module.add_function(wrap_pyfunction!(smooth, module)?)?;
    module.add_function(wrap_pyfunction!(nearest, module)?)
}
