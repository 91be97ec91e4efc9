//! `hine._core.hine`.

use hine_core::hine::{self, Softmax};
use numpy::prelude::*;
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;

use crate::arrays::{Array, Matrix, lines, matrix, slice, slice_mut, table};
use crate::graph::Csr;
use crate::thread_pool::{ThreadPool, raise};

/// Any object with these attributes.
#[derive(FromPyObject)]
struct Shard<'py> {
    adjacency: Bound<'py, Csr>,
    nodes: PyReadonlyArray1<'py, u32>,
}

impl Shard<'_> {
    fn rows(&self) -> PyResult<hine::Shard<'_>> {
        Ok(hine::Shard { tokens: &self.adjacency.get().0, nodes: slice(&self.nodes)? })
    }
}

/// The constants of one sweep: any object with these attributes.
#[derive(FromPyObject)]
struct Sweep<'py> {
    seed: u64,
    index: u64,
    eta: Option<PyReadonlyArray2<'py, f32>>,
    as_printed: bool,
    beta: f32,
    nodes: f32,
    floor: f32,
    prior_tokens: f32,
    unit: f32,
}

impl Sweep<'_> {
    fn softmax(&self, dim: usize) -> PyResult<Option<Softmax>> {
        self.eta.as_ref().map(|eta| Softmax::new(table(eta)?, dim).map_err(raise)).transpose()
    }

    fn key(&self, half: u64) -> u64 {
        hine_core::random::key(self.seed, &[self.index, half])
    }
}

#[pyfunction]
fn mirror<'py>(py: Python<'py>, pool: &ThreadPool, tokens: &Csr) -> PyResult<Array<'py, u32>> {
    Ok(pool.run(py, |job| hine::mirror(&tokens.0, job))?.into_pyarray(py))
}

#[pyfunction]
fn first_tokens<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    shard: Shard,
    theta: &Csr,
    seed: u64,
) -> PyResult<Array<'py, u16>> {
    let shard = shard.rows()?;
    Ok(pool.run(py, |job| hine::first_tokens(shard, &theta.0, seed, job))?.into_pyarray(py))
}

#[pyfunction]
fn count_tokens(
    py: Python<'_>,
    pool: &ThreadPool,
    tokens: &Csr,
    z: PyReadonlyArray1<u16>,
    dim: usize,
) -> PyResult<Csr> {
    let z = slice(&z)?;
    pool.run(py, |job| hine::count_tokens(&tokens.0, z, dim, job)).map(Csr)
}

/// θ, the evidence, and the sums: totals, gradient, nodes classed rightly, nodes supervised.
type ThetaDraw<'py> = (Csr, Matrix<'py, f32>, (Array<'py, i64>, Matrix<'py, i64>, u64, u64));

#[pyfunction]
#[expect(clippy::too_many_arguments)]
fn resample_theta<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    shard: Shard,
    sweep: Sweep,
    theta: &Csr,
    z: PyReadonlyArray1<u16>,
    mirror: PyReadonlyArray1<u32>,
    classes: PyReadonlyArray1<u16>,
    guides: Option<&Csr>,
    mut mean: Option<PyReadwriteArray2<f32>>,
) -> PyResult<ThetaDraw<'py>> {
    let softmax = sweep.softmax(theta.0.width())?;
    let class_count = softmax.as_ref().map_or(0, Softmax::classes);
    let step = hine::ThetaStep {
        shard: shard.rows()?,
        theta: &theta.0,
        z: slice(&z)?,
        mirror: slice(&mirror)?,
        guides: guides.map(|guides| &guides.0),
        supervision: softmax.zip(Some(slice(&classes)?)),
        floor: sweep.floor,
        prior_tokens: sweep.prior_tokens,
        unit: sweep.unit,
        key: sweep.key(0),
    };
    let mean = mean.as_mut().map(slice_mut).transpose()?;
    let draw = pool.run(py, |job| hine::resample_theta(&step, mean, job))?;
    let sums = (
        draw.totals.into_pyarray(py),
        matrix(py, draw.gradient, class_count)?,
        draw.right,
        draw.supervised,
    );
    Ok((Csr(draw.theta), matrix(py, draw.evidence, hine::evidence_width(class_count))?, sums))
}

#[pyfunction]
#[expect(clippy::too_many_arguments)]
fn resample_tokens<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    shard: Shard,
    sweep: Sweep,
    theta: &Csr,
    z: PyReadonlyArray1<u16>,
    evidence: Option<PyReadonlyArray2<f32>>,
    totals: PyReadonlyArray1<f32>,
    boosts: PyReadonlyArray1<f32>,
) -> PyResult<(Array<'py, u16>, (i64, u64))> {
    let evidence = evidence.as_ref().map(table).transpose()?;
    let step = hine::TokenStep {
        shard: shard.rows()?,
        theta: &theta.0,
        z: slice(&z)?,
        totals: slice(&totals)?,
        boosts: slice(&boosts)?,
        beta: (sweep.beta, sweep.beta * sweep.nodes),
        supervision: sweep
            .softmax(theta.0.width())?
            .zip(evidence)
            .map(|(softmax, evidence)| (softmax, evidence, sweep.as_printed)),
        unit: sweep.unit,
        key: sweep.key(1),
    };
    let (z, seen) = pool.run(py, |job| hine::resample_tokens(&step, job))?;
    Ok((z.into_pyarray(py), (seen.log_likelihood, seen.moved)))
}

#[pyfunction]
#[expect(clippy::too_many_arguments)]
fn expected_theta(
    py: Python<'_>,
    pool: &ThreadPool,
    tokens: &Csr,
    theta: PyReadonlyArray2<u32>,
    guides: Option<&Csr>,
    inverse_shares: PyReadonlyArray1<f32>,
    prior_tokens: f32,
    mut out: PyReadwriteArray2<f32>,
) -> PyResult<()> {
    let step = hine::Expectation {
        tokens: &tokens.0,
        theta: lines(&theta)?,
        inverse_shares: slice(&inverse_shares)?,
        guides: guides.map(|guides| &guides.0),
        prior_tokens,
    };
    let out = slice_mut(&mut out)?;
    pool.run(py, |job| hine::expected_theta(&step, out, job))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(expected_theta, module)?)?;
    module.add("GRADIENT_UNIT", hine::GRADIENT_UNIT)?;
    module.add_function(wrap_pyfunction!(mirror, module)?)?;
    module.add_function(wrap_pyfunction!(first_tokens, module)?)?;
    module.add_function(wrap_pyfunction!(count_tokens, module)?)?;
    module.add_function(wrap_pyfunction!(resample_theta, module)?)?;
    module.add_function(wrap_pyfunction!(resample_tokens, module)?)
}
