"""GraRep, HOPE and their products against dense NumPy."""

import numpy as np
import pytest
from scipy import sparse

import hine
from hine import _core
from hine._utils.svd import randomised_svd, sparse_product
from hine.errors import TooLargeError
from hine.graph.nodes import Nodes


def weighted_graph(nodes, directed):
    """A random graph whose last node has no edges, and its matrix from sources to targets."""
    random = np.random.default_rng(1)
    ends = random.integers(nodes - 1, size=(2, 4 * nodes))
    weights = random.uniform(0.2, 5, 4 * nodes)
    matrix = sparse.coo_array((weights, tuple(ends)), shape=(nodes, nodes)).toarray()
    return hine.Graph(Nodes(range(nodes)), *ends, weights=weights, directed=directed), matrix


def bands_of(matrix, count):
    parts = map(sparse.csr_array, np.array_split(matrix.astype(np.float32), count))
    return [
        _core.Csr(
            part.indptr.astype(np.uintp), part.indices.astype(np.uint32), part.data, len(matrix)
        )
        for part in parts
    ]


@pytest.mark.parametrize("level", _core.ThreadPool.simd_levels())
@pytest.mark.parametrize("width", [16, 48, 112])
def test_sparse_products_at_every_simd_level(level, width):
    _, matrix = weighted_graph(90, True)
    table = np.random.default_rng(0).standard_normal((90, width), np.float32)
    product = sparse_product(_core.ThreadPool(3, level), bands_of(matrix, 4))
    np.testing.assert_allclose(product(table, False), matrix @ table, atol=1e-4)
    np.testing.assert_allclose(product(table, True), matrix.T @ table, atol=1e-4)
    term, out = table[::-1].copy(), np.empty_like(table)
    _core.factor.multiply_add(
        _core.ThreadPool(3, level), 0.5, *bands_of(matrix, 1), table, term, out
    )
    np.testing.assert_allclose(out, 0.5 * matrix @ table + term, atol=1e-4)


def test_the_svd_finds_a_low_rank_matrix_and_zeros_beyond_it():
    random, pool = np.random.default_rng(0), _core.ThreadPool(2)
    matrix = random.standard_normal((700, 5)) @ random.standard_normal((5, 700))
    product = sparse_product(pool, bands_of(matrix, 3))
    left, values, right = randomised_svd(pool, product, 700, 8, iterations=1, random=random)
    np.testing.assert_allclose(left * values @ right.T, matrix, atol=1e-3)
    for factor in left, right:
        np.testing.assert_allclose(factor.T @ factor, np.diag([1] * 5 + [0] * 3), atol=1e-4)


@pytest.mark.parametrize(("dim", "negatives", "iterations"), [(24, 1, 30), (300, 2, 0)])
def test_grarep_matches_a_dense_calculation(dim, negatives, iterations):
    graph, matrix = weighted_graph(81, False)
    linked = (matrix + matrix.T)[:80, :80]
    transitions = linked / linked.sum(axis=1, keepdims=True)
    model = hine.GraRep(dim=dim, steps=3, negatives=negatives, iterations=iterations).fit(graph)
    assert list(model.embedding_.untrained) == [80]
    for step, found in enumerate(np.split(model.embedding_.vectors[:80], 3, axis=1), 1):
        power = np.linalg.matrix_power(transitions, step)
        logs = np.log(np.maximum(1, power / power.sum(axis=0) / (negatives / 80)))
        left, values, _ = np.linalg.svd(logs)
        expected = (left * np.sqrt(values))[:, : dim // 3]
        np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=0.02)


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize(("dim", "iterations"), [(12, 20), (201, 0)])
def test_hope_matches_a_dense_calculation(directed, dim, iterations):
    graph, matrix = weighted_graph(81, directed)
    matrix = matrix if directed else matrix + matrix.T
    model = hine.HOPE(dim=dim, iterations=iterations).fit(graph)
    assert model.beta_ == pytest.approx(0.5 / np.linalg.norm(matrix, 2), rel=0.02)
    katz = np.linalg.inv(np.eye(81) - model.beta_ * matrix) - np.eye(81)
    left, values, right = np.linalg.svd(katz)
    half, vectors = dim // 2, model.embedding_.vectors
    expected = (left * values)[:, :half] @ right[:half]
    np.testing.assert_allclose(
        vectors[:, :half] @ vectors[:, half : 2 * half].T, expected, atol=1e-3
    )


def test_grarep_is_refused_with_an_estimate_where_its_matrices_are_dense(monkeypatch):
    monkeypatch.setattr(hine._utils.limits, "available_memory", lambda: 2**30)
    leaves = np.arange(1, 50_000)
    star = hine.Graph(Nodes(range(50_000)), np.zeros_like(leaves), leaves)
    with pytest.raises(TooLargeError, match=r"needs about 2\d\.\d GB"):
        hine.GraRep().fit(star)
    ring = hine.Graph(star.nodes, leaves - 1, leaves)
    assert hine.GraRep(dim=4, iterations=0).fit(ring).embedding_.vectors.any()
