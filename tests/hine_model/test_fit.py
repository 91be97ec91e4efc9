"""Whole fits: invariants on any graph, planted structure, and the ways to run one."""

import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import normalized_mutual_info_score

import hine
from hine import HINE, Graph, errors
from hine._utils.sparse import to_scipy
from hine.models.checkpoint import Checkpoint
from hine.models.hine.sampler import Sampler
from hine.testing import graphs
from hine_tokens import token_matrix


@given(graphs(), st.sampled_from([1, 3, 40]), st.sampled_from([HINE, HINE.paper]))
def test_any_graph_gives_distributions_and_counts_that_add_up(graph, dim, make):
    model = make(dim=dim, sweeps=4, threads=1).fit(graph)
    assert np.isfinite(model.embedding_.vectors).all()
    np.testing.assert_allclose(model.memberships_.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(model.components_.sum(axis=1), 1, atol=1e-5)
    weights = token_matrix(graph, model.weighting).sum(axis=1)
    np.testing.assert_allclose(to_scipy(model.counts_).sum(axis=1), weights, rtol=1e-5)
    assert np.array_equal(model.embedding_.vectors.any(axis=1), weights > 0)
    assert np.all(model.memberships_[weights == 0] == np.float32(1 / dim))
    assert np.isfinite(model.history_["log_likelihood"]).all()
    assert str(model.explain(graph.ids[0]))
    assert len(str(model.dimensions()).splitlines()) == dim + 2


@pytest.mark.parametrize("start", ["landmarks", "deepwalk"])
@pytest.mark.parametrize("seed", range(3))
def test_planted_fields_are_recovered(library, start, seed):
    graph, fields = library
    model = HINE(dim=8, start=start, seed=seed).fit(graph)
    found = model.memberships_.argmax(axis=1)
    assert normalized_mutual_info_score([*fields.values()], found) > 0.85


def test_the_papers_model_learns_from_a_random_start(library):
    model = HINE.paper(dim=8, sweeps=60).fit(library[0])
    history = model.history_
    assert [*map(len, history.values())] == [60, 60, 60]
    assert history["log_likelihood"][-1] > history["log_likelihood"][0] + 0.3
    assert history["moved"][-1] < history["moved"][0]
    trained = model.embedding_.vectors.any(axis=1)
    assert np.array_equal(model.embedding_.vectors[trained], model.memberships_[trained])


def test_supervision_separates_types_that_the_edges_do_not():
    random = np.random.default_rng(0)
    kinds = {node: "xy"[node % 2] for node in range(400)}
    graph = Graph.from_edges(*random.integers(400, size=(2, 700)), nodes=kinds, relations="r")

    def agreement(supervision, seed):
        model = HINE(dim=2, start="random", supervision=supervision, rate=100, seed=seed)
        model.set_params(sweeps=30, estimate="mean").fit(graph)
        same = np.mean(model.memberships_.argmax(axis=1) == graph.nodes.type_codes)
        return max(same, 1 - same)

    assert np.mean([agreement("none", seed) for seed in range(3)]) < 0.57
    assert np.mean([agreement("exact", seed) for seed in range(3)]) > 0.68


def test_type_accuracy_rises_where_dimensions_follow_types():
    pairs = [(f"{kind}{a}", f"{kind}{b}") for kind in "xy" for a in range(6) for b in range(a)]
    graph = Graph.from_edges(pairs, nodes={node: node[0] for pair in pairs for node in pair})
    accuracy = HINE(dim=2).fit(graph).history_["type_accuracy"]
    assert (accuracy[0], accuracy[-1]) == (0.5, 1)


def test_the_bytes_depend_on_the_seed_and_not_on_the_threads():
    graph, _ = hine.datasets.bibliography(9000, 30_000)
    fits = [HINE(sweeps=4, threads=threads).fit(graph) for threads in (1, 2, 7)]
    assert len({fit.embedding_.vectors.tobytes() + fit.eta_.tobytes() for fit in fits}) == 1
    other = HINE(sweeps=4, seed=1).fit(graph)
    assert not np.array_equal(other.embedding_.vectors, fits[0].embedding_.vectors)


def test_tol_stops_sooner(library):
    model = HINE(dim=8, sweeps=300, tol=0.01).fit(library[0])
    assert 5 < len(model.history_["moved"]) < 30
    np.testing.assert_allclose(model.memberships_.sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("stop", [2, 7])
def test_an_interrupted_fit_resumes_to_the_same_bytes(library, tmp_path, monkeypatch, stop):
    graph, path, step, done = library[0], tmp_path / "progress", Sampler.step, []
    whole = HINE(dim=8, sweeps=9).fit(graph)

    def step_once_interrupted(sampler, *arguments):
        done.append(sampler.sweep.index)
        if len(done) == stop + 1:
            raise KeyboardInterrupt
        step(sampler, *arguments)

    monkeypatch.setattr(Checkpoint, "LEAST_SECONDS", 0)
    monkeypatch.setattr(Checkpoint, "PATIENCE", 0)
    monkeypatch.setattr(Sampler, "step", step_once_interrupted)
    with pytest.raises(KeyboardInterrupt):
        HINE(dim=8, sweeps=9).fit(graph, checkpoint=path)
    with pytest.raises(errors.ModelFileError, match="not a checkpoint of this"):
        HINE(dim=8, sweeps=9, seed=1).fit(graph, checkpoint=path)
    resumed = HINE(dim=8, sweeps=9, threads=1).fit(graph, checkpoint=path)
    assert done == [*range(stop + 1), *range(stop, 9)]
    assert resumed.embedding_.vectors.tobytes() == whole.embedding_.vectors.tobytes()
    assert resumed.history_ == whole.history_
    assert not path.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot rename a mapped file")
def test_vectors_can_live_in_a_mapped_file(library, tmp_path):
    mapped = HINE(dim=8).fit(library[0], out=tmp_path / "vectors.npy").embedding_
    assert isinstance(mapped.vectors, np.memmap)
    assert np.array_equal(
        np.load(tmp_path / "vectors.npy"), HINE(dim=8).fit_transform(library[0]).vectors
    )
    assert [path.name for path in tmp_path.iterdir()] == ["vectors.npy"]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"dim": 0}, "dim must be a whole number, at least 1"),
        ({"sweeps": 2.5}, "sweeps must be a whole number"),
        ({"beta": float("nan")}, "beta must be a finite number"),
        ({"start": "leiden"}, "one of 'landmarks'"),
        ({"relation_weights": {"knows": 2}}, "no relation 'knows'; the relations are cites"),
        ({"relation_weights": {"cites": -1}}, "relation_weights must map"),
        ({"anchors": {"x": ["SIGMAD"]}}, "no node has the id or name 'SIGMAD'"),
        ({"anchors": {"x": []}}, "anchors must map names to lists"),
    ],
)
def test_bad_parameters_are_named_and_leave_the_model_as_it_was(library, parameters, message):
    model = HINE(dim=4, sweeps=2).fit(library[0])
    before = model.embedding_
    with pytest.raises(hine.HineError, match=message):
        model.set_params(**parameters).fit(library[0])
    assert model.embedding_ is before


def test_an_unfitted_model_says_so():
    with pytest.raises(errors.NotFittedError, match="call fit first"):
        HINE().explain("SIGIR")
    assert not hasattr(HINE(), "memberships_")


def test_real_data_is_classified_well(shared):
    folder = shared / "data" / "dblp-citations"
    model = HINE().fit(hine.read_graph(folder))
    scores = hine.evaluate.classification(
        model, hine.io.read_labels(folder), train=0.05, runs=5, protocol="top-k"
    )
    assert scores.row(train=0.05)["micro_f1"] > 0.855
