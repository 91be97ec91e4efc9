"""LINE, graph factorization and the walk methods, as users see them."""

import numpy as np
import pytest
from sklearn.base import clone

import hine
from hine import _core
from hine._utils.arrays import scale_to_unit_length
from hine.datasets import bibliography
from hine.errors import DivergedError, InputError
from hine.graph.nodes import Nodes
from hine.models.checkpoint import Checkpoint
from hine.models.weights import adjacency

MODELS = [
    hine.LINE(dim=32),
    hine.LINE(dim=32, order=1),
    hine.LINE(dim=32, order=2),
    hine.LINE(dim=32, smoothing=2, balanced=True),
    hine.DeepWalk(dim=32, walks=4),
    hine.Node2Vec(dim=32, walks=4, p=0.5, q=2),
    hine.Metapath2Vec(dim=32, walks=4),
]
VARIANTS = [
    hine.LINE(dim=32, schedule="async", threads=2),
    hine.LINE(dim=32, expand=30),
    hine.LINE(dim=32, edge_sampling=False, learning_rate=0.2),
    hine.DeepWalk(dim=32, walks=4, schedule="async", threads=2),
    hine.Metapath2Vec(dim=32, walks=4, typed_negatives=True),
    hine.GraphFactorization(dim=32),
]


def agreement(queries, known, fields):
    """Return the share of papers in `queries` whose nearest known field is their own."""
    names = sorted(set(fields.values()))

    def papers(embedding):
        rows = embedding.types == "paper"
        labels = np.array([names.index(fields[node]) for node in embedding.ids[rows]])
        return scale_to_unit_length(embedding.vectors[rows]), labels

    (vectors, labels), (asked, truth) = papers(known), papers(queries)
    centres = np.array([vectors[labels == label].mean(axis=0) for label in range(len(names))])
    return np.mean(np.linalg.norm(asked[:, None] - centres, axis=2).argmin(axis=1) == truth)


@pytest.mark.parametrize("model", MODELS + VARIANTS, ids=repr)
def test_planted_fields_are_recovered(model, library):
    graph, fields = library
    model = clone(model).fit(graph)
    assert agreement(model.embedding_, model.embedding_, fields) > 0.9
    losses = model.history_["loss"]
    assert losses[-5:].mean() < losses[0]


@pytest.mark.parametrize("model", [hine.LINE(), hine.DeepWalk()], ids=repr)
def test_a_tiny_graph_is_learned(model):
    graph, fields = bibliography(100, noise=0.05)
    embedding = clone(model).fit(graph).embedding_
    assert agreement(embedding, embedding, fields) > 0.9


@pytest.mark.parametrize("method", [hine.LINE, hine.DeepWalk, hine.GraphFactorization])
@pytest.mark.parametrize("leaves", [1, 600])
@pytest.mark.parametrize("span", [0, 30])
def test_stars_and_extreme_weights_stay_small(method, leaves, span):
    weights, ends = np.logspace(-span, span, leaves), np.arange(leaves)
    star = hine.Graph(Nodes(range(leaves + 1)), ends * 0, ends + 1, weights=weights)
    assert abs(method(dim=16).fit(star).embedding_.vectors).max() < 30


def test_both_orders_are_halves_of_unit_length(library):
    graph = library[0].subgraph(min_degree=1)
    model = hine.LINE(dim=21, samples=10_000).fit(graph)
    for half in np.split(model.embedding_.vectors, [10], axis=1):
        np.testing.assert_allclose(np.linalg.norm(half, axis=1), 1, rtol=1e-5)
    assert model.contexts_.vectors.shape == (graph.n_nodes, 11)


def test_the_second_order_learns_shifted_mutual_information():
    """At the optimum u·c = log(w_ij / (d_i · K · P(j))), with P by degree^0.75."""
    weights = np.random.default_rng(0).uniform(0.2, 2, (12, 12)) ** 2 * np.arange(1, 13)
    ends = np.nonzero(weights)
    graph = hine.Graph(Nodes(range(12)), *ends, weights=weights[ends], directed=True)
    model = hine.LINE(order=2, dim=16, negatives=2, samples=4_000_000).fit(graph)
    noise = (weights.sum(axis=0) + weights.sum(axis=1)) ** 0.75
    expected = np.log(weights / weights.sum(axis=1, keepdims=True) / (2 * noise / noise.sum()))
    assert abs(model.embedding_.vectors @ model.contexts_.vectors.T - expected).mean() < 0.1


def test_expansion_adds_the_heaviest_two_step_neighbours():
    random, pool = np.random.default_rng(0), _core.ThreadPool(2)
    matrix = np.zeros((40, 40))
    for row in matrix:
        row[random.choice(40, 4, replace=False)] = random.uniform(1, 2, 4)
    ends = np.nonzero(matrix)
    graph = hine.Graph(Nodes(range(40)), *ends, weights=matrix[ends], directed=True)
    found = _core.skipgram.expand(pool, adjacency(pool, graph, graph.weights), 7, [0])
    sums = matrix + matrix @ (matrix / matrix.sum(axis=1, keepdims=True)) * (1 - np.eye(40))
    kept = np.sort(np.argsort(-(sums + 100 * (matrix > 0)))[:, :7])
    np.testing.assert_array_equal(found.columns.reshape(40, 7), kept)
    np.testing.assert_allclose(found.values.reshape(40, 7), np.take_along_axis(sums, kept, 1), 1e-5)


def test_divergence_is_a_named_error(library):
    with pytest.raises(DivergedError):
        hine.LINE(learning_rate=1e38, dim=16).fit(library[0])


def test_a_relation_of_zero_weight_is_left_out(library):
    embedding = hine.LINE(dim=8, relation_weights={"has_term": 0}).fit(library[0]).embedding_
    assert not embedding.vectors[embedding.types == "term"].any()
    with pytest.raises(InputError, match="no edges"):
        hine.LINE(relation_weights=dict.fromkeys(library[0].relations, 0)).fit(library[0])


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_new_nodes_land_in_their_fields(model, library, tmp_path):
    graph, fields = library
    hidden = np.arange(graph.n_nodes) % 8 == 0
    clone(model).fit(graph.select(nodes=~hidden)).save(tmp_path / "model.hine")
    model = hine.load(tmp_path / "model.hine")
    before = model.embedding_.vectors.copy()
    new = model.transform(graph.select(edges=hidden[graph.sources] | hidden[graph.targets]))
    assert list(new.ids) == list(graph.ids[hidden])
    assert agreement(new, model.embedding_, fields) > 0.85
    np.testing.assert_array_equal(model.embedding_.vectors, before)


@pytest.mark.parametrize("model", [hine.LINE(dim=8), hine.DeepWalk(dim=8, walks=1)], ids=repr)
def test_new_nodes_are_reached_through_each_other(model, library):
    graph = library[0]
    model, chain = clone(model).fit(graph), [graph.ids[graph.sources[0]], *range(20)]
    new = model.transform(hine.Graph.from_edges([*chain[:-1], "x"], [*chain[1:], "y"]))
    assert len(new) == 22
    assert new.is_finite()
    assert list(new.untrained) == ["x", "y"]
    assert len(model.transform(graph)) == 0


@pytest.mark.parametrize("model", [hine.LINE(dim=8), hine.Node2Vec(dim=8, walks=2, q=2)], ids=repr)
def test_a_killed_fit_resumes_to_the_same_bytes(model, library, tmp_path, monkeypatch):
    unbroken, path, offers = clone(model).fit(library[0]), tmp_path / "fit.checkpoint", []

    def offer(self, state, is_last, real=Checkpoint.offer):
        offers.append(state)
        if len(offers) <= 3:
            real(self, state, is_last=is_last)
        if len(offers) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "LEAST_SECONDS", 0)
    monkeypatch.setattr(Checkpoint, "PATIENCE", 0)
    monkeypatch.setattr(Checkpoint, "offer", offer)
    with pytest.raises(KeyboardInterrupt):
        clone(model).fit(library[0], checkpoint=path)
    resumed = clone(model).fit(library[0], checkpoint=path)
    assert len(offers) == len(unbroken.history_["loss"])
    assert resumed.embedding_.vectors.tobytes() == unbroken.embedding_.vectors.tobytes()
    np.testing.assert_array_equal(resumed.history_["loss"], unbroken.history_["loss"])
    assert not path.exists()


@pytest.mark.parametrize("schedule", ["blocks", "async"])
def test_tables_too_large_for_the_cache_learn_too(schedule):
    graph, fields = hine.datasets.bibliography(500)
    model = hine.LINE(order=2, dim=16_384, samples=60_000, learning_rate=0.1, schedule=schedule)
    scores = hine.evaluate.clustering(model.fit(graph), fields, runs=1, type="paper")
    assert scores.rows[0]["nmi"] > 0.5
