//! `hine._core.dense`.

use hine_core::dense;
use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;

use crate::arrays::{matrix, slice, slice_mut, table};
use crate::graph::Csr;
use crate::workers::Workers;

type Matrix<'py, T> = Bound<'py, PyArray2<T>>;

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

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(smooth, module)?)?;
    module.add_function(wrap_pyfunction!(nearest, module)?)
}
