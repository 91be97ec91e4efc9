"""The kernels on tables, against NumPy."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from hine import Graph, _core
from hine._utils.arrays import scale_to_unit_length
from hine._utils.sparse import densify, stack_rows, take_rows, to_scipy
from hine.models.smoothing import Smoothing, smooth
from hine.models.weights import adjacency

pytestmark = pytest.mark.parametrize("simd", _core.ThreadPool.simd_levels())


def table(rows, width, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (rows, width)).astype(np.float32)


@pytest.mark.parametrize("width", [1, 32, 70])
@pytest.mark.parametrize("how", [Smoothing(3), Smoothing(3, 0.75, half_precision=True)])
def test_smoothing_mixes_in_the_weighted_mean_of_the_neighbours(simd, width, how):
    pool, random, nodes = _core.ThreadPool(2, simd), np.random.default_rng(0), 10_000
    sources = np.r_[np.zeros(nodes - 1, int), random.integers(nodes - 1, size=5000)]
    targets = np.r_[np.arange(nodes - 1), random.integers(nodes - 1, size=5000)]
    graph = Graph.from_edges(
        sources, targets, weights=random.random(len(sources)), nodes=range(nodes)
    )
    matrix = adjacency(pool, graph, graph.weights)
    links, found = to_scipy(matrix).astype(float), table(nodes, width)
    wanted, totals = found.astype(float), links.sum(axis=1)[:-1, None]
    for _ in range(3):  # The last node is isolated.
        wanted[:-1] += how.rate * ((links @ wanted)[:-1] / totals - wanted[:-1])
    smooth(pool, matrix, found, how)
    np.testing.assert_allclose(found, wanted, atol=0.008 if how.half_precision else 1e-5)


@pytest.mark.parametrize("width", [3, 21, 128])
def test_rows_become_centred_and_shrunk_log_ratios(simd, width):
    pool, found, scales = _core.ThreadPool(2, simd), abs(table(700, width)), abs(table(1, width))[0]
    found[5], left, right = 0, table(width, 2, 1), table(2, width, 2)
    wanted = scale_to_unit_length(np.log1p(found * scales * 100))
    _core.dense.log_ratios(pool, found, scales * 100)
    np.testing.assert_allclose(found, wanted, atol=1e-5)
    wanted = scale_to_unit_length((wanted - scales) * wanted.any(axis=1, keepdims=True))
    _core.dense.subtract(pool, found, scales, True)
    _core.factor.add_low_rank(pool, found, left, right)
    np.testing.assert_allclose(found, wanted + wanted @ left @ right, atol=1e-4)


@pytest.mark.parametrize("edges", [300, 600, 3000])
def test_components_match_scipys(simd, edges):
    pool, ends = _core.ThreadPool(1, simd), np.random.default_rng(0).integers(1000, size=(2, edges))
    matrix = adjacency(pool, Graph.from_edges(*ends, nodes=range(1000)), None)
    labels = connected_components(to_scipy(matrix))[1]
    firsts = np.unique(labels, return_index=True)[1]
    assert np.array_equal(_core.graph.components(pool, matrix), firsts[labels])


@pytest.mark.parametrize(
    ("queries", "rows", "k", "cosine"), [(1, 40_000, 7, True), (300, 13, 13, False)]
)
def test_nearest_matches_a_full_sort(simd, queries, rows, k, cosine):
    asked, vectors = table(queries, 21, 1), table(2 * rows, 21)
    candidates = np.arange(0, 2 * rows, 2, dtype=np.uint32)
    found, scores = _core.dense.nearest(
        _core.ThreadPool(2, simd), asked, vectors, candidates, k, cosine
    )
    wanted = asked @ vectors.T / (np.linalg.norm(vectors, axis=1) if cosine else 1)
    np.testing.assert_allclose(scores, -np.sort(-wanted[:, candidates])[:, :k], atol=1e-5)
    np.testing.assert_allclose(scores, np.take_along_axis(wanted, found, 1), atol=1e-5)


def test_group_sums_are_exact_in_any_order(simd):
    pool, vectors, groups = (
        _core.ThreadPool(2, simd),
        table(5000, 19),
        np.arange(5000, dtype=np.uint32) % 3,
    )
    found = _core.dense.group_sums(pool, vectors, groups, 4)
    wanted = [vectors[groups == group].sum(axis=0, dtype=float) for group in range(4)]
    np.testing.assert_allclose(found / _core.dense.SUM_UNIT, wanted, atol=1e-5)
    assert np.array_equal(
        found, _core.dense.group_sums(pool, vectors[::-1].copy(), groups[::-1].copy(), 4)
    )


def test_largest_shares_keep_the_largest_and_sum_to_one(simd):
    rows = np.array([[1, 4, 0, 3], [0, 0, 0, 0], [2, 2, 2, 2]], np.float32)
    found = _core.dense.largest_shares(
        _core.ThreadPool(1, simd), rows, np.array([2, 2, 1], np.uint32), 0
    )
    wanted = np.array([[0, 4 / 7, 0, 3 / 7], [0, 0, 0, 0], [1, 0, 0, 0]])
    np.testing.assert_allclose(densify(found, np.zeros_like(rows)), wanted)
    taken = take_rows(stack_rows([found, found]), np.array([5, 0, 1]))
    np.testing.assert_allclose(to_scipy(taken).toarray(), wanted[[2, 0, 1]])
