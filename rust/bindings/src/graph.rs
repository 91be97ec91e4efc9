//! `hine._core.graph`, and the sparse matrix that kernels share.

use hine_core::edges::EdgeList;
use numpy::ndarray::ArrayView1;
use numpy::prelude::*;
use numpy::{Element, PyArray1, PyReadonlyArray1, PyReadwriteArray2};
use pyo3::prelude::*;

use crate::arrays::{Array, slice, slice_mut};
use crate::thread_pool::{ThreadPool, raise};

/// An immutable sparse matrix whose indices were checked when it was made.
#[pyclass(frozen, module = "hine._core")]
pub struct Csr(pub hine_core::Csr);

#[pymethods]
impl Csr {
    #[new]
    fn new(
        offsets: PyReadonlyArray1<usize>,
        columns: PyReadonlyArray1<u32>,
        values: PyReadonlyArray1<f32>,
        width: usize,
    ) -> PyResult<Self> {
        let (offsets, columns, values) =
            (slice(&offsets)?.to_vec(), slice(&columns)?.to_vec(), slice(&values)?.to_vec());
        hine_core::Csr::new(offsets, columns, values, width).map(Self).map_err(raise)
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        (self.0.rows(), self.0.width())
    }

    #[getter]
    fn nbytes(&self) -> usize {
        8 * (self.0.rows() + self.0.entries())
    }

    #[getter]
    fn offsets<'py>(this: &Bound<'py, Self>) -> Array<'py, usize> {
        view(this, hine_core::Csr::offsets)
    }

    #[getter]
    fn columns<'py>(this: &Bound<'py, Self>) -> Array<'py, u32> {
        view(this, hine_core::Csr::columns)
    }

    #[getter]
    fn values<'py>(this: &Bound<'py, Self>) -> Array<'py, f32> {
        view(this, hine_core::Csr::values)
    }

    fn row_sums<'py>(&self, py: Python<'py>, pool: &ThreadPool) -> PyResult<Array<'py, f64>> {
        Ok(pool.run(py, |_| Ok(self.0.totals()))?.into_pyarray(py))
    }

    fn take(&self, rows: PyReadonlyArray1<u32>) -> PyResult<Self> {
        self.0.take(slice(&rows)?).map(Self).map_err(raise)
    }

    fn transposed(&self, py: Python<'_>) -> Self {
        Self(py.detach(|| self.0.transposed()))
    }

    fn densify(&self, mut table: PyReadwriteArray2<f32>) -> PyResult<()> {
        self.0.densify(slice_mut(&mut table)?).map_err(raise)
    }

    fn beside(&self, py: Python<'_>, pool: &ThreadPool, larger: &Self) -> PyResult<Self> {
        pool.run(py, |job| self.0.beside(&larger.0, job)).map(Self)
    }

    fn scaled(
        &self,
        py: Python<'_>,
        pool: &ThreadPool,
        row_factors: PyReadonlyArray1<f32>,
        column_factors: PyReadonlyArray1<f32>,
    ) -> PyResult<Self> {
        let (rows, columns) = (slice(&row_factors)?, slice(&column_factors)?);
        pool.run(py, |job| self.0.scaled(rows, columns, job)).map(Self)
    }

    fn __getnewargs__<'py>(
        this: &Bound<'py, Self>,
    ) -> (Array<'py, usize>, Array<'py, u32>, Array<'py, f32>, usize) {
        (Self::offsets(this), Self::columns(this), Self::values(this), this.get().0.width())
    }
}

/// A read-only array over one of a matrix's own buffers.
fn view<'py, T: Element>(
    matrix: &Bound<'py, Csr>,
    buffer: fn(&hine_core::Csr) -> &[T],
) -> Array<'py, T> {
    let values = ArrayView1::from(buffer(&matrix.get().0));
    // SAFETY: the array keeps `matrix` alive, and a frozen class never moves or changes its buffers.
    let array = unsafe { PyArray1::borrow_from_array(&values, matrix.clone().into_any()) };
    array.readwrite().make_nonwriteable();
    array
}

/// The tuple (nodes, sources, targets, relations, weights).
#[derive(FromPyObject)]
pub struct Edges<'py>(
    usize,
    PyReadonlyArray1<'py, u32>,
    PyReadonlyArray1<'py, u32>,
    Option<PyReadonlyArray1<'py, u16>>,
    Option<PyReadonlyArray1<'py, f64>>,
);

impl Edges<'_> {
    pub fn list(&self) -> PyResult<EdgeList<'_>> {
        Ok(EdgeList {
            nodes: self.0,
            sources: slice(&self.1)?,
            targets: slice(&self.2)?,
            relations: self.3.as_ref().map(slice).transpose()?,
            weights: self.4.as_ref().map(slice).transpose()?,
        })
    }
}

type Merged<'py> = (Array<'py, u32>, Array<'py, u32>, Array<'py, u16>, Option<Array<'py, f64>>);

#[pyfunction]
fn merge<'py>(py: Python<'py>, pool: &ThreadPool, edges: Edges) -> PyResult<Merged<'py>> {
    let edges = edges.list()?;
    let merged = pool.run(py, |job| edges.merge(job))?;
    let weights = merged.weights.map(|weights| weights.into_pyarray(py));
    Ok((
        merged.sources.into_pyarray(py),
        merged.targets.into_pyarray(py),
        merged.relations.into_pyarray(py),
        weights,
    ))
}

#[pyfunction]
fn adjacency(
    py: Python<'_>,
    pool: &ThreadPool,
    edges: Edges,
    both_ways: Vec<bool>,
) -> PyResult<Csr> {
    let edges = edges.list()?;
    pool.run(py, |job| edges.adjacency(&both_ways, job)).map(Csr)
}

#[pyfunction]
fn components<'py>(py: Python<'py>, pool: &ThreadPool, graph: &Csr) -> PyResult<Array<'py, u32>> {
    Ok(pool.run(py, |job| hine_core::components::components(&graph.0, job))?.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(components, module)?)?;
    module.add_function(wrap_pyfunction!(merge, module)?)?;
    module.add_function(wrap_pyfunction!(adjacency, module)?)
}
