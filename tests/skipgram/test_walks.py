"""Walks follow their exact distributions."""

from itertools import cycle, pairwise

import numpy as np
import pytest

import hine
from hine.errors import ParameterError
from hine.graph.nodes import Nodes


def weighted_graph(directed):
    """Return a small graph, and its dense adjacency matrix."""
    random = np.random.default_rng(1)
    matrix = random.uniform(0.2, 3, (7, 7)) * (random.random((7, 7)) < 0.5) * (1 - np.eye(7))
    ends = np.nonzero(matrix)
    graph = hine.Graph(Nodes(range(7)), *ends, weights=matrix[ends], directed=directed)
    return graph, matrix if directed else matrix + matrix.T


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    ("p", "q"), [(1, 1), (1, 4), (0.25, 2), (4, 0.25), (1e-3, 1), (1e4, 1e4), (0.1, 0.5)]
)
def test_node2vec_steps_match_their_distribution(directed, p, q):
    graph, matrix = weighted_graph(directed)
    walks = hine.Node2Vec(p=p, q=q, walks=4000, length=6).random_walks(graph)
    triples = np.lib.stride_tricks.sliding_window_view(walks, 3, axis=1).reshape(-1, 3)
    found = np.zeros((7, 7, 7))
    np.add.at(found, tuple(triples[triples[:, 2] >= 0].T), 1)
    bias = np.where(np.eye(7), 1 / p, np.where(matrix > 0, 1, 1 / q))
    odds = bias[:, None, :] * matrix
    expected = found.sum(2, keepdims=True) * odds / np.maximum(odds.sum(2, keepdims=True), 1e-30)
    assert found.sum() > 50_000
    assert not found[odds == 0].any()
    assert np.all(abs(found - expected) <= 5 * np.sqrt(expected) + 2)


@pytest.mark.parametrize("method", [hine.DeepWalk, hine.Node2Vec, hine.Metapath2Vec])
def test_a_dead_end_stops_a_walk(method):
    chain = hine.Graph(Nodes("abc"), [0, 1], [1, 2], directed=True)
    model = method(walks=1, length=5, **{"q": 2} if method is hine.Node2Vec else {})
    assert sorted(model.random_walks(chain).tolist()) == [[0, 1, 2, -1, -1], [1, 2, -1, -1, -1]]
    assert not len(model.fit(chain).embedding_.untrained)


@pytest.mark.parametrize(
    "given",
    [
        "author-paper-venue-paper-author",
        ["author", "paper", "venue", "paper", "author"],
        [("author", "paper", "venue", "paper", "author")],
    ],
)
def test_walks_follow_a_metapath(library, given):
    graph, pattern = library[0], ["author", "paper", "venue", "paper"]
    walks = hine.Metapath2Vec(metapaths=given, walks=1, length=9).random_walks(graph)
    turns = [cycle(pattern[at:] + pattern[:at]) for at in range(4)]
    allowed = [[next(turn) for _ in range(9)] for turn in turns]
    edges = set(zip(graph.sources, graph.targets, strict=True))
    for walk in (walk[walk >= 0] for walk in walks):
        assert any(list(graph.types[walk]) == types[: len(walk)] for types in allowed)
        assert all((a, b) in edges or (b, a) in edges for a, b in pairwise(walk))
    assert (walks[:, -1] >= 0).mean() > 0.5


def test_metapath_steps_follow_the_weights():
    nodes = Nodes("axyz", ["hub", "leaf", "leaf", "other"])
    graph = hine.Graph(nodes, [0, 0, 0], [1, 2, 3], weights=[1, 3, 100])
    walks = hine.Metapath2Vec(metapaths="hub-leaf-hub", walks=100).random_walks(graph)
    assert np.bincount(walks.ravel()) / walks.size == pytest.approx([0.5, 0.125, 0.375], abs=0.02)


def test_types_outside_the_metapaths_are_untrained(library):
    model = hine.Metapath2Vec(metapaths="paper-author-paper,paper-venue-paper", walks=1, dim=8)
    embedding = model.fit(library[0]).embedding_
    assert len(model.metapaths_) == 2
    assert not embedding.vectors[embedding.types == "term"].any()


@pytest.mark.parametrize("given", ["author-venue-author", ["author", "nobody"], "author", [], 3])
def test_a_wrong_metapath_lists_the_valid_steps(library, given):
    with pytest.raises(ParameterError, match=r"valid steps are .*author-paper"):
        hine.Metapath2Vec(metapaths=given).fit(library[0])
