"""The retrieval kernels against dense NumPy."""

from collections import Counter
from functools import reduce
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hine
from hine import _core
from hine._core.retrieval import ANY
from hine._utils.sparse import lists_of
from hine.graph.nodes import Nodes
from hine.retrieval.network import Network

SIZE = 12
EDGES = st.lists(
    st.tuples(st.integers(0, SIZE - 1), st.integers(0, SIZE - 1), st.integers(0, 1)),
    min_size=1,
    max_size=60,
)


def network_of(edges):
    """Relation 0 is undirected, and relation 1 directed. Also return each step's dense matrix."""
    sources, targets, codes = np.array(edges).T
    names = {"relation_codes": codes, "relation_names": ["near", "cites"], "directed": ["cites"]}
    graph = hine.Graph(Nodes(range(SIZE)), sources, targets, **names)
    vectors = np.random.default_rng(0).normal(size=(SIZE, 5))
    near, cites = (
        (graph.to_scipy(name).toarray() > 0) & ~np.eye(SIZE, dtype=bool)
        for name in graph.relation_names
    )
    steps = {0: 1.0 * (near | near.T), 2: 1.0 * cites, 3: 1.0 * cites.T}
    return Network(hine.Embedding(graph.nodes, vectors), Network.edges_of(graph), 1), steps


@given(EDGES)
def test_the_edges_ends_and_their_types_are_counted(edges):
    (sources, targets, codes), pool = np.array(edges, np.uint32).T.copy(), _core.ThreadPool(2)
    columns, types = (sources, targets, codes.astype(np.uint16)), np.arange(SIZE, dtype="u2") % 3
    counts = np.bincount(np.r_[sources, targets], minlength=SIZE)
    np.testing.assert_array_equal(_core.retrieval.end_counts(pool, SIZE, columns), counts)
    kinds = Counter((code, source % 3, target % 3) for source, target, code in edges)
    commonest = sorted(kinds, key=lambda kind: (-kinds[kind], kind))
    assert _core.retrieval.end_types(pool, types, columns) == commonest


@given(EDGES, st.integers(0, SIZE - 1), st.sampled_from([0, 2, 3]), st.integers(0, 2))
def test_path_scores_equal_dense_products_without_the_hidden_links(edges, asker, step, hiding):
    network, steps = network_of(edges)
    hidden = np.flatnonzero(steps[step][asker])[:hiding]
    steps[step][asker, hidden] = steps[network.inverse(step)][hidden, asker] = 0
    steps[ANY] = sum(steps.values())
    paths = [path for length in (1, 2, 3) for path in product(steps, repeat=length)]
    no_rows, weights = np.zeros(0, np.uint32), ([1] * len(paths), [0] * (3 * len(paths) + 8))
    ranker = _core.retrieval.Ranker(
        [step], [True], paths, weights, no_rows, (no_rows, np.zeros((0, 64), np.float32), 1)
    )
    others = np.delete(np.arange(SIZE), asker)
    lists = (lists_of(0 * each, each, (1, SIZE)) for each in (hidden, others))
    *_, nodes, signals = ranker.describe(
        network.pool, network.context, np.array([asker], np.uint32), *lists
    )

    def weighted(links):
        scaled = links / np.sqrt(np.outer(links.sum(axis=1), links.sum(axis=0)).clip(1))
        scaled[:, asker] = 0
        return scaled

    expected = np.array(
        [reduce(np.matmul, (weighted(steps[each]) for each in path))[asker] for path in paths]
    )
    assert np.expm1(signals[:, 2:-8:3].T) / 1000 == pytest.approx(
        expected[:, nodes], rel=1e-3, abs=1e-6
    )
    assert np.expm1(signals[:, -8]) == pytest.approx(steps[step].sum(axis=0)[nodes], abs=1e-4)


@given(EDGES)
def test_similarity_is_two_cosines(edges):
    network, steps = network_of(edges)
    links, everyone = sum(steps.values()), np.arange(SIZE, dtype=np.uint32)
    rarities = np.log(SIZE / links.sum(axis=0).clip(1)).clip(0.01)
    lengths = np.sqrt(links @ rarities**2)
    shared = links * rarities**2 @ links / np.outer(lengths, lengths).clip(1e-9)
    centre = network.embedding.vectors[:1] / 2
    units = network.embedding.vectors - centre
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    lists = (
        lists_of(everyone.repeat(SIZE), np.tile(everyone, SIZE), (SIZE, SIZE)),
        lists_of([], [], (SIZE, SIZE)),
    )
    vectors = network.embedding.vectors, centre, 0.3
    found = network.index.similar(network.pool, vectors, (everyone, everyone >= 0), lists, 4)
    expected = (shared + 0.3 * units @ units.T) / 1.3 - 99 * np.eye(SIZE)
    assert found.values.reshape(SIZE, 4) == pytest.approx(-np.sort(-expected)[:, :4], abs=1e-4)


@pytest.mark.parametrize("simd", _core.ThreadPool.simd_levels())
def test_low_rank_rows_solve_their_least_squares(simd):
    random = np.random.default_rng(0)
    fixed, links = (
        random.normal(0, 0.02, (200, 64)).astype(np.float32),
        random.random((9, 200)) < 0.1,
    )
    rows = lists_of(*np.nonzero(links), links.shape)
    found = _core.retrieval.solve_rows(_core.ThreadPool(1, simd), rows, fixed, 10)
    for own, solution in zip((fixed[row] for row in links), found, strict=True):
        assert solution == pytest.approx(
            np.linalg.solve(np.eye(64) + 10 * own.T @ own, 11 * own.sum(axis=0)), abs=2e-3
        )


def test_bad_arguments_are_errors_and_not_panics():
    network, _ = network_of([(0, 1, 0)])
    far, near = np.array([SIZE], np.uint32), np.array([0], np.uint32)
    with pytest.raises(ValueError, match="out of range"):
        network.index.rows(far, 0)
    with pytest.raises(ValueError, match="out of range"):
        network.index.joining_paths(network.pool, (near, far), 0, 3)
    with pytest.raises(ValueError, match="2 or 3 steps"):
        network.index.bridges(network.pool, (near, near), [[0]])
