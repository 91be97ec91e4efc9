"""The kernels on tables, against NumPy."""

import numpy as np
import pytest

from hine import Graph, _core
from hine.models.smoothing import smooth
from hine.models.weights import adjacency
from hine.sparse import densify, stack_rows, take_rows, to_scipy

pytestmark = pytest.mark.parametrize("simd", _core.Workers.simd_levels())


def table(rows, width, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (rows, width)).astype(np.float32)


@pytest.mark.parametrize("width", [1, 32, 70])
def test_smoothing_mixes_in_the_weighted_mean_of_the_neighbours(simd, width):
    workers, random, nodes = _core.Workers(2, simd), np.random.default_rng(0), 10_000
    sources = np.r_[np.zeros(nodes - 1, int), random.integers(nodes - 1, size=5000)]
    targets = np.r_[np.arange(nodes - 1), random.integers(nodes - 1, size=5000)]
    graph = Graph.from_edges(
        sources, targets, weights=random.random(len(sources)), nodes=range(nodes)
    )
    matrix = adjacency(workers, graph, graph.weights)
    links, found = to_scipy(matrix).astype(float), table(nodes, width)
    wanted, totals = found.astype(float), links.sum(axis=1)[:-1, None]
    for _ in range(3):
        wanted[:-1] = (wanted[:-1] + (links @ wanted)[:-1] / totals) / 2  # The last is isolated.
    smooth(workers, matrix, found, 3)
    np.testing.assert_allclose(found, wanted, atol=1e-5)


@pytest.mark.parametrize(
    ("queries", "rows", "k", "cosine"), [(1, 40_000, 7, True), (300, 13, 13, False)]
)
def test_nearest_matches_a_full_sort(simd, queries, rows, k, cosine):
    asked, vectors = table(queries, 21, 1), table(2 * rows, 21)
    candidates = np.arange(0, 2 * rows, 2, dtype=np.uint32)
    found, scores = _core.dense.nearest(
        _core.Workers(2, simd), asked, vectors, candidates, k, cosine
    )
    wanted = asked @ vectors.T / (np.linalg.norm(vectors, axis=1) if cosine else 1)
    np.testing.assert_allclose(scores, -np.sort(-wanted[:, candidates])[:, :k], atol=1e-5)
    np.testing.assert_allclose(scores, np.take_along_axis(wanted, found, 1), atol=1e-5)


def test_group_sums_are_exact_in_any_order(simd):
    workers, vectors, groups = (
        _core.Workers(2, simd),
        table(5000, 19),
        np.arange(5000, dtype=np.uint32) % 3,
    )
    found = _core.dense.group_sums(workers, vectors, groups, 4)
    wanted = [vectors[groups == group].sum(axis=0, dtype=float) for group in range(4)]
    np.testing.assert_allclose(found / _core.dense.SUM_UNIT, wanted, atol=1e-5)
    assert np.array_equal(
        found, _core.dense.group_sums(workers, vectors[::-1].copy(), groups[::-1].copy(), 4)
    )


def test_largest_shares_keep_the_largest_and_sum_to_one(simd):
    rows = np.array([[1, 4, 0, 3], [0, 0, 0, 0], [2, 2, 2, 2]], np.float32)
    found = _core.dense.largest_shares(_core.Workers(1, simd), rows, np.array([2, 2, 1], np.uint32))
    wanted = np.array([[0, 4 / 7, 0, 3 / 7], [0, 0, 0, 0], [1, 0, 0, 0]])
    np.testing.assert_allclose(densify(found, np.zeros_like(rows)), wanted)
    taken = take_rows(stack_rows([found, found]), np.array([5, 0, 1]))
    np.testing.assert_allclose(to_scipy(taken).toarray(), wanted[[2, 0, 1]])
