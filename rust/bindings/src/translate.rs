//! `hine._core.translate`.

use hine_core::translate::{self, Composition, Loss, Norm, Projection, Rule, Step};
use numpy::prelude::*;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Array, Matrix, matrix, slice, table};
use crate::graph::Edges;
use crate::thread_pool::{ThreadPool, raise};

/// The option that goes by `name`.
fn choose<K: PartialEq, T, const N: usize>(name: K, options: [(K, T); N]) -> PyResult<T> {
    let found = options.into_iter().find(|option| option.0 == name);
    found.map(|option| option.1).ok_or_else(|| PyValueError::new_err("there is no such option"))
}

fn norm(order: u8) -> PyResult<Norm> {
    choose(order, [(1, Norm::L1), (2, Norm::L2)])
}

fn projection(name: &str) -> PyResult<Projection> {
    use Projection::{Hyperplane, Identity};
    choose(
        name,
        [("identity", Identity), ("hyperplane", Hyperplane), ("matrix", Projection::Matrix)],
    )
}

fn composition(name: &str) -> PyResult<Composition> {
    use Composition::*;
    choose(name, [("add", Add), ("mul", Mul), ("rnn", Rnn)])
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    dim: usize,
    projection: String,
    norm: u8,
    loss: String,
    temperature: f32,
    margin: f32,
    negatives: usize,
    epochs: usize,
    learning_rate: f32,
    paths: Option<(String, f32)>,
    seed: u64,
}

impl Settings {
    fn convert(self) -> PyResult<translate::Settings> {
        let adversarial = Loss::Adversarial { temperature: self.temperature };
        let paths = self.paths.map(|(name, weight)| composition(&name).map(|kind| (kind, weight)));
        Ok(translate::Settings {
            dim: self.dim,
            projection: projection(&self.projection)?,
            norm: norm(self.norm)?,
            loss: choose(&*self.loss, [("margin", Loss::Margin), ("adversarial", adversarial)])?,
            margin: self.margin,
            negatives: self.negatives,
            epochs: self.epochs,
            learning_rate: self.learning_rate,
            paths: paths.transpose()?,
            seed: self.seed,
        })
    }
}

/// Rules as a row each of (relation, first step, second step), and their confidences. A step is
/// its relation, or that number's complement if it goes backwards.
#[pyfunction]
fn find_rules<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    edges: Edges,
) -> PyResult<(Matrix<'py, i32>, Array<'py, f32>)> {
    let edges = edges.list()?;
    let rules = pool.run(py, |job| translate::find_rules(&edges, job))?;
    let code = |step: Step| i32::from(step.relation) ^ -i32::from(step.backwards);
    let row = |rule: &Rule| [rule.relation.into(), code(rule.steps[0]), code(rule.steps[1])];
    let confidences: Vec<_> = rules.iter().map(|rule| rule.confidence).collect();
    Ok((matrix(py, rules.iter().flat_map(row).collect(), 3)?, confidences.into_pyarray(py)))
}

#[pyclass(frozen, module = "hine._core.translate")]
struct Bonuses(translate::Bonuses);

#[pymethods]
impl Bonuses {
    #[new]
    fn new(
        py: Python<'_>,
        pool: &ThreadPool,
        edges: Edges,
        rules: PyReadonlyArray2<i32>,
        confidences: PyReadonlyArray1<f32>,
        most: f32,
    ) -> PyResult<Self> {
        let step = |code: i32| Step { relation: code.max(!code) as u16, backwards: code < 0 };
        let rule = |(&[relation, first, second], &confidence): (&[i32; 3], _)| Rule {
            relation: relation as u16,
            steps: [first, second].map(step),
            confidence,
        };
        let rows = slice(&rules)?.as_chunks().0.iter().zip(slice(&confidences)?);
        let (edges, rules) = (edges.list()?, rows.map(rule).collect());
        pool.run(py, |job| translate::Bonuses::new(&edges, rules, most, job)).map(Self)
    }
}

/// The tuple (entities, translations, projections, the kind of projection, norm, bonuses).
#[derive(FromPyObject)]
struct Model<'py>(
    PyReadonlyArray2<'py, f32>,
    PyReadonlyArray2<'py, f32>,
    PyReadonlyArray1<'py, f32>,
    String,
    u8,
    Option<Bound<'py, Bonuses>>,
);

impl Model<'_> {
    fn view(&self) -> PyResult<translate::Model<'_>> {
        let projections = (projection(&self.3)?, slice(&self.2)?);
        let bonuses = self.5.as_ref().map(|bonuses| &bonuses.get().0);
        translate::Model::new(table(&self.0)?, table(&self.1)?, projections, norm(self.4)?, bonuses)
            .map_err(raise)
    }
}

#[pyfunction]
fn train<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    edges: Edges,
    relations: usize,
    settings: Settings,
) -> PyResult<(Matrix<'py, f32>, Matrix<'py, f32>, Array<'py, f32>)> {
    let (edges, settings) = (edges.list()?, settings.convert()?);
    let trained = pool.run(py, |job| translate::train(&edges, relations, &settings, job))?;
    Ok((
        matrix(py, trained.entities, settings.dim)?,
        matrix(py, trained.translations, settings.dim)?,
        trained.projections.into_pyarray(py),
    ))
}

#[pyfunction]
fn distances<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    model: Model,
    edges: Edges,
) -> PyResult<Array<'py, f32>> {
    let (model, edges) = (model.view()?, edges.list()?);
    Ok(pool.run(py, |job| model.distances(&edges, job))?.into_pyarray(py))
}

#[pyfunction]
fn rank<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    model: Model,
    test: Edges,
    known: Edges,
    candidates: PyReadonlyArray1<u32>,
) -> PyResult<Matrix<'py, f64>> {
    let (model, test, known) = (model.view()?, test.list()?, known.list()?);
    let candidates = slice(&candidates)?;
    let ranks = pool.run(py, |job| translate::rank(&model, &test, &known, candidates, job))?;
    matrix(py, ranks.into_flattened(), 2)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Bonuses>()?;
    module.add_function(wrap_pyfunction!(find_rules, module)?)?;
    module.add_function(wrap_pyfunction!(train, module)?)?;
    module.add_function(wrap_pyfunction!(distances, module)?)?;
    module.add_function(wrap_pyfunction!(rank, module)?)
}
