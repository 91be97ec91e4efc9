"""The SGD step and the sampling of edges, against plain NumPy."""

import numpy as np
import pytest

from hine._core import ThreadPool, skipgram
from hine.models.skipgram.buckets import AliasTable
from hine.models.skipgram.passes import Rule

ROWS = 500
WORKERS = ThreadPool(1)
EVEN = AliasTable.of(WORKERS, np.ones(0))
DIAGONAL = np.repeat(np.arange(ROWS, dtype=np.uint32), 2).reshape(ROWS, 2)
every_level = pytest.mark.parametrize("level", ThreadPool.simd_levels())
every_width = pytest.mark.parametrize("width", [16, 48, 64, 128])


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def tables(width):
    return np.random.default_rng(0).normal(0, 0.2, (2, ROWS, width)).astype(np.float32)


def train(start, rule, counts, *, edges=EVEN, pairs=DIAGONAL, level=None):
    """Return the tables after one visit, the rows of each that changed, and the loss."""
    after, visit = start.copy(), (pairs, edges, EVEN, EVEN, counts, [1])
    [loss] = skipgram.train_edges(
        ThreadPool(1, level), [(after[0], after[1], [visit])], rule, False
    )
    return after, [np.flatnonzero(changed) for changed in (after != start).any(axis=2)], loss


@every_level
@every_width
@pytest.mark.parametrize("count", [3, 8])
def test_attraction_follows_the_gradient(level, width, count):
    weights, start = np.linspace(0.5, 2, ROWS, dtype=np.float32), tables(width)
    edges = AliasTable(EVEN.alias, weights)
    after, (rows, _), loss = train(start, Rule(0.05, 5), [count, 0], edges=edges, level=level)
    u, v = start[:, rows]
    dots = (u * v).sum(axis=1)
    gains = (0.05 * weights[rows] * (1 - sigmoid(dots)))[:, None]
    np.testing.assert_allclose(after[:, rows], [u + gains * v, v + gains * u], atol=1e-6)
    assert loss[:2] == pytest.approx([-np.log(sigmoid(dots)).sum(), count], rel=1e-5)


@every_level
@every_width
@pytest.mark.parametrize("count", [3, 8])
def test_repulsion_follows_the_gradient(level, width, count):
    start = tables(width)
    after, (sources, negatives), _ = train(start, Rule(0.02, 5, pooled=2), [0, count], level=level)
    assert (len(sources), len(negatives)) == (count, 5)
    u, n = start[0, sources], start[1, negatives]
    gains = -0.02 * 2 * sigmoid(u @ n.T)
    np.testing.assert_allclose(after[0, sources], u + gains @ n, atol=1e-6)
    np.testing.assert_allclose(after[1, negatives], n + gains.T @ u, atol=1e-6)


def test_the_squared_loss_follows_its_gradient():
    start, edges = tables(16), AliasTable(EVEN.alias, np.full(ROWS, 0.5, np.float32))
    after, (rows, _), _ = train(start, Rule(0.01, 0, penalty=0.1), [8, 0], edges=edges)
    u, v = start[:, rows]
    errors = (0.5 - (u * v).sum(axis=1))[:, None]
    expected = [u + 0.01 * (errors * v - 0.1 * u), v + 0.01 * (errors * u - 0.1 * v)]
    np.testing.assert_allclose(after[:, rows], expected, atol=1e-5)


def test_edges_are_drawn_in_proportion_to_their_weights():
    weights = np.random.default_rng(0).pareto(1.5, ROWS) * (np.arange(ROWS) % 7 > 0)
    # At so small a rate, each draw of an edge adds half the rate to its source.
    start, draws, rate = np.zeros((2, ROWS, 16), np.float32), 10**6, 2.0**-40
    start[1, :, 0] = 1
    after, _, _ = train(start, Rule(rate, 5), [draws, 0], edges=AliasTable.of(WORKERS, weights))
    found, expected = after[0, :, 0] / (rate / 2), draws * weights / weights.sum()
    assert np.all(abs(found - expected) <= 6 * np.sqrt(expected))


def test_rows_out_of_range_are_refused():
    with pytest.raises(ValueError, match="out of range"):
        train(tables(16), Rule(0.1, 5), [8, 0], pairs=DIAGONAL + ROWS)
    with pytest.raises(ValueError, match="no edges"):
        train(tables(16), Rule(0.1, 5), [8, 0], pairs=DIAGONAL[:0])
    with pytest.raises(ValueError, match="multiple of 16"):
        train(tables(10), Rule(0.1, 5), [8, 0])
