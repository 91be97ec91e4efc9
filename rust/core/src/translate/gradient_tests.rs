//! Every gradient against finite differences of the loss, which is written out here in full.

use fearless_simd::{Level, dispatch};
use ndarray::{Array1, Array2, ArrayView1, concatenate};

use super::batch::{Batch, Gradient, Relation};
use super::matrix::{Learned, Matrix, randomise};
use super::path_loss::PathLoss;
use super::paths::{Path, Step};
use super::{Composition, End, Loss, Norm, Projection, Settings};
use crate::random::stream;
use crate::simd::levels;

const DIM: usize = 19;
const TRIPLES: usize = 7;
const NEGATIVES: usize = 3;

type Values = Array2<f64>;

fn settings(projection: Projection, norm: Norm, loss: Loss) -> Settings {
    let margin = if norm == Norm::L1 { 3.0 } else { 1.0 };
    let (negatives, epochs, learning_rate, paths, seed) = (NEGATIVES, 1, 1.0, None, 0);
    Settings {
        dim: DIM,
        projection,
        norm,
        loss,
        margin,
        negatives,
        epochs,
        learning_rate,
        paths,
        seed,
    }
}

fn random(rows: usize, seed: u64) -> Matrix {
    let (mut matrix, mut random) = (Matrix::zeros(rows, DIM), stream(seed, &[]));
    (0..rows).for_each(|row| randomise(matrix.row_mut(row), DIM, 0.3, &mut random));
    matrix
}

fn wide(matrix: &Matrix, rows: usize) -> Values {
    Values::from_shape_fn((rows, DIM), |(row, column)| matrix.values(row)[column].into())
}

fn length(norm: Norm, gap: Array1<f64>) -> f64 {
    if norm == Norm::L1 { gap.abs().sum() } else { gap.dot(&gap).sqrt() }
}

/// Checks that `found` holds the derivatives of `loss` with respect to each of its `inputs`.
fn check<const N: usize>(
    inputs: [Values; N],
    found: [Values; N],
    loss: impl Fn(&[Values; N]) -> f64,
) {
    assert!(found[0].abs().sum() > 0.1, "the case is too easy");
    for (which, found) in found.iter().enumerate() {
        for (at, &gradient) in found.indexed_iter() {
            let nudged = |by: f64| {
                let mut inputs = inputs.clone();
                inputs[which][at] += by;
                loss(&inputs)
            };
            let expected = (nudged(1e-7) - nudged(-1e-7)) / 2e-7;
            let close = (gradient - expected).abs() < 1e-3 * (1.0 + expected.abs());
            assert!(close, "input {which} at {at:?}: {gradient} for {expected}");
        }
    }
}

/// Each triple's distance, and then those of its negatives. Four triples share a set of them.
fn distances(settings: &Settings, end: End, [entities, r, w]: &[Values; 3]) -> Vec<Vec<f64>> {
    let project = |x: ArrayView1<f64>| match settings.projection {
        Projection::Identity => x.to_owned(),
        Projection::Hyperplane => &x - &w.row(0) * (x.dot(&w.row(0)) / w.row(0).dot(&w.row(0))),
        Projection::Matrix => x.dot(w),
    };
    let points: Vec<_> = entities.rows().into_iter().map(project).collect();
    let distance = |anchor: usize, other: usize| {
        let (head, tail) = if end == End::Tail { (anchor, other) } else { (other, anchor) };
        length(settings.norm, &points[head] + &r.row(0) - &points[tail])
    };
    let others = |at| (0..NEGATIVES).map(move |k| 2 * TRIPLES + at / 4 * NEGATIVES + k);
    let row = |at| [TRIPLES + at].into_iter().chain(others(at)).map(|k| distance(at, k)).collect();
    (0..TRIPLES).map(row).collect()
}

/// The loss of one triple. The adversarial weights come from the `fixed` distances.
fn triple_loss(settings: &Settings, distances: &[f64], fixed: &[f64]) -> f64 {
    let (margin, softplus) = (f64::from(settings.margin), |x: f64| x.exp().ln_1p());
    let (own, negatives) = (distances[0], distances[1..].iter());
    match settings.loss {
        Loss::Margin => negatives.map(|d| (margin + own - d).max(0.0) / NEGATIVES as f64).sum(),
        Loss::Adversarial { temperature } => {
            let weights = fixed[1..].iter().map(|d| (-f64::from(temperature) * d).exp());
            let pushed = weights.clone().zip(negatives).map(|(w, d)| w * softplus(margin - d));
            softplus(own - margin) + pushed.sum::<f64>() / weights.sum::<f64>()
        }
    }
}

fn check_batch(settings: &Settings, end: End, level: Level) {
    let (rows, parameters) = (2 * TRIPLES + 2 * NEGATIVES, settings.projection.rows(DIM));
    let (entities, r, w) = (random(rows, 1), random(1, 2), random(parameters, 3));
    let inputs = [wide(&entities, rows), wide(&r, 1), wide(&w, parameters)];
    let relation = Relation { translation: Learned::new(r), projection: Learned::new(w) };
    let batch = Batch { entities: (0..rows as u32).collect(), triples: TRIPLES, end };
    let (mut gradient, vectors) = (Gradient::new(settings), entities.first_rows(rows).collect());
    dispatch!(level, simd => gradient.compute(simd, settings, (&relation, &batch), vectors, || ()));
    let Gradient { contrast, translation, projection, .. } = &gradient;
    let found =
        [wide(&contrast.gradients, rows), wide(translation, 1), wide(projection, parameters)];
    let fixed = distances(settings, end, &inputs);
    check(inputs, found, |inputs| {
        let distances = distances(settings, end, inputs);
        distances.iter().zip(&fixed).map(|(own, fixed)| triple_loss(settings, own, fixed)).sum()
    });
}

#[test]
fn each_scoring_function_matches_finite_differences_at_every_level() {
    for projection in [Projection::Identity, Projection::Hyperplane, Projection::Matrix] {
        for norm in [Norm::L1, Norm::L2] {
            let adversarial = settings(projection, norm, Loss::Adversarial { temperature: 0.7 });
            for (_, level) in levels() {
                check_batch(&adversarial, End::Tail, level);
            }
            check_batch(&settings(projection, norm, Loss::Margin), End::Head, Level::new());
        }
    }
}

#[test]
fn each_composition_matches_finite_differences() {
    for composition in [Composition::Add, Composition::Mul, Composition::Rnn] {
        for norm in [Norm::L1, Norm::L2] {
            let easy = settings(Projection::Identity, norm, Loss::Margin);
            let settings = Settings { margin: 100.0, ..easy };
            let mut loss = PathLoss::new(composition, 0.01, &settings);
            let rows = loss.recurrence.values.rows();
            loss.recurrence = Learned::new(random(rows, 9));
            let relations = [0, 1, 2, 3].map(|seed| Relation {
                translation: Learned::new(random(1, seed)),
                projection: Learned::new(random(0, 0)),
            });
            let steps =
                [Step { relation: 0, backwards: false }, Step { relation: 1, backwards: true }];
            let paths = [Path { steps, relation: 2, rival: 3 }];
            let found = dispatch!(Level::new(), simd => loss.gradient(simd, &paths, &relations));
            let [a, b, r, rival] = relations.map(|relation| wide(&relation.translation.values, 1));
            let gradients = [&found.steps[0], &found.steps[1], &found.relations, &found.rivals];
            let [a_gradient, b_gradient, r_gradient, rival_gradient] =
                gradients.map(|gradient| wide(gradient, 1));
            let inputs = [a, b, r, rival, wide(&loss.recurrence.values, rows)];
            let found =
                [a_gradient, b_gradient, r_gradient, rival_gradient, wide(&found.recurrence, rows)];
            check(inputs, found, |[a, b, r, rival, w]| {
                let (a, b) = (a.row(0), -&b.row(0));
                let path = match composition {
                    Composition::Add => &a + b,
                    Composition::Mul => &a * b / f64::from(settings.unit()),
                    Composition::Rnn => concatenate![ndarray::Axis(0), a, b].dot(w).mapv(f64::tanh),
                };
                let gap = length(norm, &path - &r.row(0)) - length(norm, &path - &rival.row(0));
                f64::from(loss.weight) * (f64::from(loss.margin()) + gap).max(0.0)
            });
        }
    }
}
