"""Classification and clustering."""

import json
import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from sklearn import metrics as reference
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

import hine
from hine import Embedding
from hine.errors import InputError, ParameterError
from hine.evaluate import classification, clustering
from hine.evaluate.classify import best_classes, label_counts, metrics
from hine.models.regression import fit_one_vs_rest


@given(arrays(bool, (12, 4)), arrays(bool, (12, 4)))
def test_metrics_match_scikit_learn(truth, predicted):
    assert metrics(truth, predicted) == pytest.approx(
        {
            "micro_f1": reference.f1_score(truth, predicted, average="micro", zero_division=0),
            "macro_f1": reference.f1_score(truth, predicted, average="macro", zero_division=0),
            "exact_match": reference.accuracy_score(truth, predicted),
        }
    )


@pytest.mark.parametrize(("nodes", "dim", "classes"), [(60, 5, 3), (8, 40, 130), (2000, 3, 2)])
@pytest.mark.parametrize("scale", [0, 1, 30])
def test_the_classifier_minimises_liblinears_objective(nodes, dim, classes, scale):
    random = np.random.default_rng(0)
    features, truth = (
        scale * random.normal(size=(nodes, dim)),
        random.random((nodes, classes)) < 0.4,
    )
    truth[:, 0] = features[:, 0] > 0  # This class is separable.
    truth[features[:, 0].argmax()], truth[-1 - features[::-1, 0].argmin()] = True, False
    weights, intercepts = fit_one_vs_rest(features, truth)
    # That objective penalises the intercept too, as the weight of a column of ones.
    plain = LogisticRegression(alpha=0.1, fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    fits = OneVsRestClassifier(plain).fit(np.c_[features, np.ones(nodes)], truth).estimators_
    expected = np.vstack([fit.coef_ for fit in fits])
    assert np.c_[weights.T, intercepts] == pytest.approx(expected, abs=2e-3)


def test_only_top_k_looks_at_the_test_labels():
    margins = np.array([[2.0, 1, -1], [-3, -1, -2]])
    several, single, unknown = np.ones((2, 3), bool), np.eye(3, dtype=bool), np.tri(2, 3, 1) > 0
    assert label_counts("threshold", margins, several, None).tolist() == [2, 1]
    assert label_counts("threshold", margins, single, None).tolist() == [1, 1]
    assert label_counts("top-k", margins, several, unknown).tolist() == [2, 3]
    assert best_classes(margins, np.array([2, 1])).tolist() == [[1, 1, 0], [0, 1, 0]]


def test_tied_margins_give_no_extra_labels():
    assert best_classes(np.zeros((2, 5)), np.array([1, 3])).sum(axis=1).tolist() == [1, 3]


def test_top_k_agrees_with_the_independent_scorer(shared):
    scorer = runpy.run_path(str(shared / "tools" / "score.py"))
    table = scorer["read_labels"](shared / "data" / "imdb")
    noise = np.random.default_rng(0).normal(size=table.shape)
    expected = scorer["score"](table + noise, table, 0.05, 2)
    labels = hine.io.read_labels(shared / "data" / "imdb")
    embedding = Embedding(table.index, table + noise)
    [row] = classification(embedding, labels, train=0.05, runs=2, protocol="top-k").rows
    assert (100 * row["micro_f1"], 100 * row["macro_f1"]) == pytest.approx(expected, abs=0.05)


def test_planted_classes_are_found(library, planted):
    results = classification(planted, library[1], train=[0.02, 0.5], runs=3)
    assert results.row(train=0.5)["micro_f1"] > 0.95 > results.row(train=0.02)["micro_f1"]
    assert results.row(train=0.02)["micro_f1_std"] > 0
    [row] = clustering(planted, library[1], runs=3).rows
    assert row["nmi"] > 0.9
    assert row["ari"] > 0.85


@pytest.mark.parametrize("spread", [0, 1])
@pytest.mark.parametrize("protocol", ["threshold", "top-k"])
def test_constant_or_random_vectors_score_at_chance(spread, protocol):
    vectors = 0.3 + spread * np.random.default_rng(0).normal(size=(1200, 16))
    embedding, labels = Embedding(range(1200), vectors), {node: node // 300 for node in range(1200)}
    [row] = classification(embedding, labels, train=0.3, runs=3, protocol=protocol).rows
    assert row["micro_f1"] == pytest.approx(0.25, abs=0.03)
    [row] = clustering(embedding, labels, runs=2).rows
    assert (row["nmi"], row["ari"]) == pytest.approx((0, 0), abs=0.01)


def test_scores_depend_on_neither_order_nor_threads(library, planted):
    backward = Embedding(planted.ids[::-1], planted.vectors[::-1])
    labels = dict(reversed(library[1].items()))
    first = classification(planted, library[1], train=0.05, runs=3, threads=1)
    assert classification(backward, labels, train=0.05, runs=3, threads=3).rows == first.rows
    assert classification(planted, labels, train=0.05, runs=3, seed=1).rows != first.rows


@pytest.mark.parametrize("task", [classification, clustering])
def test_nodes_with_no_vector_are_never_dropped_silently(task, library, planted):
    half = Embedding(planted.ids[:300], planted.vectors[:300])
    with pytest.raises(InputError, match="300 of the 600 labelled nodes have no vector"):
        task(half, library[1])
    zeros, dropped = (task(half, library[1], runs=1, missing=way) for way in ("zeros", "drop"))
    assert "300 labelled nodes have no vector, and are scored with zeros" in repr(zeros)
    assert "300 labelled nodes have no vector, and are left out" in repr(dropped)
    metric = "nmi" if task is clustering else "micro_f1"
    assert zeros.rows[-1][metric] < 0.7 < dropped.rows[-1][metric]
    with pytest.raises(InputError, match="no vector"):
        task(half, {"x": 1, "y": 2}, missing="zeros")


@pytest.mark.parametrize("task", [classification, clustering])
def test_labels_that_supervised_the_fit_are_refused(task, library):
    graph, fields = library
    given, others = dict([*fields.items()][:100]), dict([*fields.items()][100:])
    model = hine.HINE(dim=8, sweeps=3).fit(graph, given)
    with pytest.raises(InputError, match="labels of 100 of these nodes"):
        task(model, fields)
    assert "500 labelled nodes" in repr(task(model, others, runs=1))


def test_labels_that_supervised_a_warm_start_are_refused(library, tmp_path):
    graph, fields = library
    first, second, others = (dict([*fields.items()][part]) for part in np.s_[:100, 80:150, 150:])
    model = hine.HINE(dim=8, sweeps=3).fit(graph, first)
    smaller = graph.select(nodes=graph.ids != next(iter(first)))  # Its rows differ.
    model.fit(smaller, second, warm_start=model).fit(smaller, warm_start=model)
    model.save(tmp_path / "model.hine")
    with pytest.raises(InputError, match="labels of 149 of these nodes"):
        classification(hine.load(tmp_path / "model.hine"), fields)
    assert "450 labelled nodes" in repr(classification(model, others, runs=1))
    assert "600 labelled nodes" in repr(classification(model.fit(graph), fields, runs=1))


def test_ids_match_as_text_but_not_in_another_case():
    embedding = Embedding(["1", "2", "a", "b"], np.eye(4))
    assert classification(embedding, {1: "x", 2: "y", "a": "x", "b": "y"}, runs=1).rows
    with pytest.raises(InputError, match="such as 'A'"):
        classification(embedding, {1: "x", 2: "y", "A": "x"})
    with pytest.raises(InputError, match="more than once"):
        classification(embedding, {1: "x", "1": "y", "a": "x"})


def test_one_type_and_several_labels(library, planted):
    graph, fields = library
    labels = {
        node: [field, "odd"] if node[-1] in "13579" else field for node, field in fields.items()
    }
    results = classification(planted, labels, train=0.5, runs=1, type="author")
    assert f"{graph.node_types['author']} labelled nodes in 9 classes, multi-label" in repr(results)
    assert "300 nodes have several labels" in repr(clustering(planted, labels, runs=1))


def test_every_form_of_output_names_the_protocol(library, planted):
    results = classification(planted, library[1], train=0.1, runs=1, protocol="top-k")
    assert "Protocol: top-k" in repr(results)
    assert json.loads(results.to_json())["settings"]["protocol"] == "top-k"
    assert ",top-k," in results.to_csv().splitlines()[1]


@pytest.mark.parametrize(
    "bad",
    [
        {"train": 5},
        {"train": []},
        {"train": "0.1"},
        {"train": 1e-9},
        {"runs": 0},
        {"protocol": "best"},
        {"missing": "skip"},
        {"type": "film"},
        {"seed": -1},
        {"threads": 0},
    ],
)
def test_bad_settings_are_refused(library, planted, bad):
    with pytest.raises((ParameterError, InputError)):
        classification(planted, library[1], **bad)


@pytest.mark.parametrize(
    ("vectors", "labels", "cause"),
    [
        (np.full((2, 2), np.nan), {0: "a", 1: "b"}, "not finite"),
        (np.eye(2), {0: "a", 1: "a"}, "two classes"),
        (np.eye(2), {}, "two classes"),
        (np.eye(2), ["a", "b"], "must map"),
    ],
)
def test_bad_data_is_refused(vectors, labels, cause):
    with pytest.raises(InputError, match=cause):
        classification(Embedding(range(2), vectors), labels)
