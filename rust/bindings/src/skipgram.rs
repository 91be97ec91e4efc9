//! `hine._core.skipgram`.

use hine_core::alias::Alias;
use hine_core::skipgram::{self, Noise, Objective, Parts, State, Strategy, Windows};
use numpy::prelude::*;
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;

use crate::arrays::{Array, Key, Matrix, matrix, slice, slice_mut, table};
use crate::graph::Csr;
use crate::thread_pool::ThreadPool;

/// The tuple (rate, negatives, pooled, penalty). A penalty selects the squared loss.
#[derive(FromPyObject)]
struct Rule(f32, u16, u16, Option<f32>);

impl From<Rule> for skipgram::Rule {
    fn from(Rule(rate, negatives, pooled, penalty): Rule) -> Self {
        let objective =
            penalty.map_or(Objective::Logistic, |penalty| Objective::Squared { penalty });
        Self { objective, rate, negatives: negatives.into(), pooled: pooled.into() }
    }
}

#[pyfunction]
fn gather(
    py: Python<'_>,
    pool: &ThreadPool,
    source: PyReadonlyArray2<f32>,
    rows: PyReadonlyArray1<u32>,
    mut out: PyReadwriteArray2<f32>,
) -> PyResult<()> {
    let (source, rows, dim, out) =
        (table(&source)?, slice(&rows)?, out.shape()[1], slice_mut(&mut out)?);
    pool.run(py, |job| skipgram::gather(source, rows, out, dim, job))
}

/// Each node's type, and each state's type and successor.
type Metapaths<'py> = (PyReadonlyArray1<'py, u16>, Vec<(u16, Option<usize>)>);

#[pyclass(frozen, module = "hine._core.skipgram")]
struct Walker {
    graph: Py<Csr>,
    walker: skipgram::Walker,
}

#[pymethods]
impl Walker {
    #[new]
    #[pyo3(signature = (pool, graph, p = 1.0, q = 1.0, metapaths = None))]
    fn new(
        py: Python<'_>,
        pool: &ThreadPool,
        graph: Py<Csr>,
        p: f32,
        q: f32,
        metapaths: Option<Metapaths>,
    ) -> PyResult<Self> {
        let strategy = match metapaths {
            Some((kinds, states)) => Strategy::Metapaths {
                kinds: slice(&kinds)?.to_vec(),
                states: states.into_iter().map(|(kind, next)| State { kind, next }).collect(),
            },
            None if (p, q) == (1.0, 1.0) => Strategy::Free,
            None => Strategy::Biased { p, q },
        };
        let walker = pool.run(py, |job| skipgram::Walker::new(&graph.get().0, strategy, job))?;
        Ok(Self { graph, walker })
    }

    fn walks<'py>(
        &self,
        py: Python<'py>,
        pool: &ThreadPool,
        starts: PyReadonlyArray1<u32>,
        length: usize,
        key: Key,
    ) -> PyResult<Matrix<'py, u32>> {
        let (graph, starts) = (&self.graph.get().0, slice(&starts)?);
        let walks = pool.run(py, |job| self.walker.walks(graph, starts, length, key.get(), job))?;
        matrix(py, walks, length)
    }

    fn visits<'py>(
        &self,
        py: Python<'py>,
        pool: &ThreadPool,
        starts: PyReadonlyArray1<u32>,
        length: usize,
        key: Key,
    ) -> PyResult<Array<'py, u64>> {
        let (graph, starts) = (&self.graph.get().0, slice(&starts)?);
        let visits =
            pool.run(py, |job| self.walker.visits(graph, starts, length, key.get(), job))?;
        Ok(visits.into_pyarray(py))
    }
}

#[pyclass(module = "hine._core.skipgram")]
struct WindowTrainer(skipgram::WindowTrainer);

#[pymethods]
impl WindowTrainer {
    #[new]
    fn new(
        pool: PyRef<ThreadPool>,
        slots: PyReadonlyArray1<u32>,
        classes: PyReadonlyArray1<u16>,
        noise: &Csr,
        parts: usize,
        window: (usize, f32),
        lock_free: bool,
    ) -> PyResult<Self> {
        let (slots, classes) = (slice(&slots)?.to_vec(), slice(&classes)?.to_vec());
        let windows = Windows { reach: window.0, share: window.1 };
        pool.run(pool.py(), |job| {
            let noise = Noise::new(noise.0.clone(), Parts::new(parts)?, job)?;
            skipgram::WindowTrainer::new(slots, classes, noise, windows, lock_free).map(Self)
        })
    }

    fn train(
        &mut self,
        pool: PyRef<ThreadPool>,
        mut vectors: PyReadwriteArray2<f32>,
        mut contexts: PyReadwriteArray2<f32>,
        walks: PyReadonlyArray2<u32>,
        rule: Rule,
        key: Key,
    ) -> PyResult<[f64; 4]> {
        let (width, walks) = (vectors.shape()[1], (slice(&walks)?, walks.shape()[1]));
        let tables = [slice_mut(&mut vectors)?, slice_mut(&mut contexts)?];
        let train = |job: &_| self.0.train(tables, width, walks, rule.into(), key.get(), job);
        Ok(pool.run(pool.py(), train)?.0)
    }
}

#[pyfunction]
fn alias_table<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    weights: PyReadonlyArray1<f32>,
) -> PyResult<Matrix<'py, u32>> {
    let weights = slice(&weights)?;
    let alias = pool.run(py, |job| Alias::new(weights, job))?;
    matrix(py, alias.slots.into_owned().into_flattened(), 2)
}

type Bucket<'py> = (Matrix<'py, u32>, Array<'py, f32>);

#[pyfunction]
fn bucket_edges<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    shard: &Csr,
    first: usize,
    slots: PyReadonlyArray1<u32>,
    parts: usize,
) -> PyResult<Vec<Bucket<'py>>> {
    let slots = slice(&slots)?;
    let split = |job: &_| skipgram::bucket_edges(&shard.0, first, slots, Parts::new(parts)?, job);
    let buckets = pool.run(py, split)?.into_iter();
    buckets
        .map(|(pairs, weights)| {
            Ok((matrix(py, pairs.into_flattened(), 2)?, weights.into_pyarray(py)))
        })
        .collect()
}

fn twos<'a>(array: &'a PyReadonlyArray2<u32>) -> PyResult<&'a [[u32; 2]]> {
    Ok(slice(array)?.as_chunks().0)
}

/// The tuple (alias table, weights).
#[derive(FromPyObject)]
struct Sampler<'py>(PyReadonlyArray2<'py, u32>, PyReadonlyArray1<'py, f32>);

impl Sampler<'_> {
    fn get(&self) -> PyResult<skipgram::Sampler<'_>> {
        Ok(skipgram::Sampler {
            alias: Alias { slots: twos(&self.0)?.into() },
            weights: slice(&self.1)?,
        })
    }
}

/// The tuple (pairs, edges, sources, noise, counts, key).
#[derive(FromPyObject)]
struct Visit<'py>(
    PyReadonlyArray2<'py, u32>,
    Sampler<'py>,
    Sampler<'py>,
    Sampler<'py>,
    [usize; 2],
    Key,
);

impl Visit<'_> {
    fn get(&self) -> PyResult<skipgram::Visit<'_>> {
        let Self(pairs, edges, sources, noise, counts, key) = self;
        Ok(skipgram::Visit {
            pairs: twos(pairs)?,
            edges: edges.get()?,
            sources: sources.get()?,
            noise: noise.get()?.alias,
            counts: *counts,
            key: key.get(),
        })
    }
}

/// The tuple (first part, second part, visits).
#[derive(FromPyObject)]
struct Task<'py>(PyReadwriteArray2<'py, f32>, Option<PyReadwriteArray2<'py, f32>>, Vec<Visit<'py>>);

impl Task<'_> {
    fn get(&mut self) -> PyResult<skipgram::Task<'_>> {
        Ok(skipgram::Task {
            width: self.0.shape()[1],
            first: slice_mut(&mut self.0)?,
            second: self.1.as_mut().map(slice_mut).transpose()?,
            visits: self.2.iter().map(Visit::get).collect::<PyResult<_>>()?,
        })
    }
}

#[pyfunction]
fn train_edges(
    py: Python<'_>,
    pool: &ThreadPool,
    mut tasks: Vec<Task>,
    rule: Rule,
    lock_free: bool,
) -> PyResult<Vec<[f64; 4]>> {
    let tasks = tasks.iter_mut().map(Task::get).collect::<PyResult<_>>()?;
    let losses = pool.run(py, |job| skipgram::train_edges(tasks, rule.into(), lock_free, job))?;
    Ok(losses.into_iter().map(|loss| loss.0).collect())
}

#[pyfunction]
fn expand(py: Python<'_>, pool: &ThreadPool, graph: &Csr, limit: usize, key: Key) -> PyResult<Csr> {
    pool.run(py, |job| skipgram::expand(&graph.0, limit, key.get(), job)).map(Csr)
}

#[pyfunction]
fn fold_in<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    links: &Csr,
    targets: PyReadonlyArray2<f32>,
    noise: PyReadonlyArray2<f32>,
    rule: Rule,
    key: Key,
) -> PyResult<Matrix<'py, f32>> {
    let (targets, noise) = (table(&targets)?, table(&noise)?);
    let fit = |job: &_| skipgram::fold_in(&links.0, targets, noise, rule.into(), key.get(), job);
    matrix(py, pool.run(py, fit)?, targets.width())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(alias_table, module)?)?;
    module.add_function(wrap_pyfunction!(bucket_edges, module)?)?;
    module.add_function(wrap_pyfunction!(expand, module)?)?;
    module.add_function(wrap_pyfunction!(fold_in, module)?)?;
    module.add_function(wrap_pyfunction!(train_edges, module)?)?;
    module.add("SHARED", skipgram::SHARED)?;
    module.add_class::<Walker>()?;
    module.add_class::<WindowTrainer>()?;
    module.add_function(wrap_pyfunction!(gather, module)?)
}
