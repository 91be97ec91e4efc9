//! `hine._core.retrieval`.

use hine_core::retrieval;
use numpy::prelude::*;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Array, Matrix, matrix, slice, table};
use crate::graph::Csr;
use crate::thread_pool::{ThreadPool, raise};

type Nodes<'py> = PyReadonlyArray1<'py, u32>;
type WeightedPath = (Vec<u32>, f32);
type Bridge = (Option<u32>, usize, Vec<u32>);

/// Each node's neighbours, grouped by the step that leads to them.
#[pyclass(frozen, module = "hine._core.retrieval")]
struct Index(retrieval::Index);

#[pymethods]
impl Index {
    #[new]
    fn new(
        py: Python<'_>,
        pool: &ThreadPool,
        types: PyReadonlyArray1<u16>,
        edges: (Nodes, Nodes, PyReadonlyArray1<u16>),
        directed: Vec<bool>,
    ) -> PyResult<Self> {
        let types = slice(&types)?.to_vec();
        let edges = (slice(&edges.0)?, slice(&edges.1)?, slice(&edges.2)?);
        pool.run(py, |job| retrieval::Index::new(types, edges, directed, job)).map(Self)
    }

    /// Each node's number of neighbours along one step.
    fn degrees<'py>(&self, py: Python<'py>, step: u32) -> Array<'py, u32> {
        let degrees = (0..self.0.nodes() as u32).map(|node| self.0.degree(node, step) as u32);
        degrees.collect::<Vec<_>>().into_pyarray(py)
    }

    fn rows(&self, nodes: Nodes, step: u32) -> PyResult<Csr> {
        self.0.rows(slice(&nodes)?, step).map(Csr).map_err(raise)
    }

    fn joining_paths(
        &self,
        py: Python<'_>,
        pool: &ThreadPool,
        pairs: (Nodes, Nodes),
        direct: u32,
        longest: usize,
    ) -> PyResult<Vec<Vec<WeightedPath>>> {
        let pairs = (slice(&pairs.0)?, slice(&pairs.1)?);
        pool.run(py, |job| retrieval::joining_paths(&self.0, pairs, (direct, longest), job))
    }

    fn bridges(
        &self,
        py: Python<'_>,
        pool: &ThreadPool,
        pairs: (Nodes, Nodes),
        paths: Vec<Vec<u32>>,
    ) -> PyResult<Vec<Bridge>> {
        let pairs = (slice(&pairs.0)?, slice(&pairs.1)?);
        let found = pool.run(py, |job| retrieval::bridges(&self.0, pairs, &paths, job))?;
        Ok(found.into_iter().map(|each| (each.anchor, each.count, each.examples)).collect())
    }

    fn duplicates(
        &self,
        py: Python<'_>,
        pool: &ThreadPool,
        nodes: Nodes,
        threshold: f32,
        k: usize,
    ) -> PyResult<Csr> {
        let nodes = slice(&nodes)?;
        pool.run(py, |job| retrieval::duplicates(&self.0, nodes, threshold, k, job)).map(Csr)
    }

    fn similar(
        &self,
        py: Python<'_>,
        pool: &ThreadPool,
        vectors: (PyReadonlyArray2<f32>, PyReadonlyArray2<f32>, f32),
        nodes: (Nodes, PyReadonlyArray1<bool>),
        lists: (Bound<'_, Csr>, Bound<'_, Csr>),
        k: usize,
    ) -> PyResult<Csr> {
        let vectors = (table(&vectors.0)?, table(&vectors.1)?, vectors.2);
        let nodes = (slice(&nodes.0)?, slice(&nodes.1)?);
        let lists = (&lists.0.get().0, &lists.1.get().0);
        pool.run(py, |job| retrieval::similar(&self.0, vectors, nodes, lists, k, job)).map(Csr)
    }
}

#[pyfunction]
fn end_counts<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    nodes: usize,
    edges: (Nodes, Nodes, PyReadonlyArray1<u16>),
) -> PyResult<Array<'py, u32>> {
    let edges = (slice(&edges.0)?, slice(&edges.1)?, slice(&edges.2)?);
    Ok(pool.run(py, |_| retrieval::end_counts(nodes, edges))?.into_pyarray(py))
}

#[pyfunction]
fn end_types(
    py: Python<'_>,
    pool: &ThreadPool,
    types: PyReadonlyArray1<u16>,
    edges: (Nodes, Nodes, PyReadonlyArray1<u16>),
) -> PyResult<Vec<(u16, u16, u16)>> {
    let (types, edges) = (slice(&types)?, (slice(&edges.0)?, slice(&edges.1)?, slice(&edges.2)?));
    pool.run(py, |_| retrieval::end_types(types, edges))
}

/// The tuple (index, vectors).
#[derive(FromPyObject)]
struct Context<'py>(Bound<'py, Index>, PyReadonlyArray2<'py, f32>);

impl Context<'_> {
    fn get(&self) -> PyResult<retrieval::Context<'_>> {
        Ok(retrieval::Context { index: &self.0.get().0, vectors: table(&self.1)? })
    }
}

/// All that is known of one relation, as asked about by one type of node.
#[pyclass(frozen, module = "hine._core.retrieval")]
struct Ranker(retrieval::Ranker);

type Described<'py> = (Array<'py, u32>, Array<'py, u32>, Array<'py, u32>, Matrix<'py, f32>);

#[pymethods]
impl Ranker {
    #[new]
    fn new(
        known: Vec<u32>,
        wanted: Vec<bool>,
        paths: Vec<Vec<u32>>,
        weights: (Vec<f32>, Vec<f32>),
        popular: Nodes,
        low_rank: (Nodes, PyReadonlyArray2<f32>, f32),
    ) -> PyResult<Self> {
        let (votes, weights) = weights;
        let popular = slice(&popular)?.to_vec();
        let low_rank = (slice(&low_rank.0)?.to_vec(), slice(&low_rank.1)?.to_vec(), low_rank.2);
        Ok(Self(retrieval::Ranker { known, wanted, paths, votes, weights, popular, low_rank }))
    }

    /// Each asker's numbers of candidates and of usual ones; all the candidates; their signals.
    fn describe<'py>(
        &self,
        py: Python<'py>,
        pool: &ThreadPool,
        context: Context,
        askers: Nodes,
        hidden: &Csr,
        more: &Csr,
    ) -> PyResult<Described<'py>> {
        let (context, askers) = (context.get()?, slice(&askers)?);
        let found =
            pool.run(py, |job| self.0.describe(context, askers, (&hidden.0, &more.0), job))?;
        let counts: Vec<_> = found.iter().map(|each| each.nodes.len() as u32).collect();
        let usual: Vec<_> = found.iter().map(|each| each.usual as u32).collect();
        let (nodes, signals): (Vec<_>, Vec<_>) =
            found.into_iter().map(|d| (d.nodes, d.signals)).unzip();
        let signals = matrix(py, signals.concat(), self.0.width())?;
        Ok((
            counts.into_pyarray(py),
            usual.into_pyarray(py),
            nodes.concat().into_pyarray(py),
            signals,
        ))
    }

    fn score<'py>(
        &self,
        py: Python<'py>,
        pool: &ThreadPool,
        context: Context,
        askers: Nodes,
        targets: &Csr,
    ) -> PyResult<Array<'py, f32>> {
        let (context, askers) = (context.get()?, slice(&askers)?);
        Ok(pool.run(py, |job| self.0.score(context, askers, &targets.0, job))?.into_pyarray(py))
    }

    fn rank(
        &self,
        py: Python<'_>,
        pool: &ThreadPool,
        context: Context,
        askers: Nodes,
        limits: (Nodes, Bound<'_, Csr>),
        k: usize,
    ) -> PyResult<Csr> {
        let (context, askers) = (context.get()?, slice(&askers)?);
        let limits = (slice(&limits.0)?, &limits.1.get().0);
        pool.run(py, |job| self.0.rank(context, askers, limits, k, job)).map(Csr)
    }
}

#[pyfunction]
fn solve_rows<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    links: &Csr,
    fixed: PyReadonlyArray2<f32>,
    alpha: f32,
) -> PyResult<Matrix<'py, f32>> {
    let fixed = table(&fixed)?;
    matrix(
        py,
        pool.run(py, |job| retrieval::solve_rows(&links.0, fixed, alpha, job))?,
        fixed.width(),
    )
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("ANY", retrieval::ANY)?;
    module.add_class::<Index>()?;
    module.add_class::<Ranker>()?;
    module.add_function(wrap_pyfunction!(end_counts, module)?)?;
    module.add_function(wrap_pyfunction!(end_types, module)?)?;
    module.add_function(wrap_pyfunction!(solve_rows, module)?)
}
