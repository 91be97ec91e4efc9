"""Low-rank factors of one relation: alternating least squares for implicit feedback."""

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._utils.arrays import Doubles, Floats, Rows, one_blas_thread
from hine._utils.sparse import lists_of

FACTORS = 64
_PENALTY = 25.0
_FEWEST_LINKS, _MOST_LINKS, _MOST_ITEMS = 300, 2_000_000, 100_000


def confidence_for(askers: NDArray[np.intp], items: int) -> float:
    """Return α, by which a link outweighs a pair with no link. Sparser links need more of it."""
    pairs = (int(askers.max(initial=0)) + 1) * items
    return float(np.sqrt(pairs / max(len(askers), 1)).clip(5, 40))


def fit_items(
    pool: _core.ThreadPool,
    links: tuple[NDArray[np.intp], Rows],
    is_hidden: NDArray[np.bool_],
    popular: Rows,
    confidence: float,
    seed: int,
) -> tuple[Rows, Floats, Floats]:
    """Return the items, their factors without the hidden links, and their factors with all.

    `links` are askers, numbered from 0, and their items. A large relation is cut to its `popular`
    items and to a sample of its askers. The factors are whitened, as `solve_rows` takes them.
    """
    askers, ends = links
    items = np.sort(popular[: _MOST_ITEMS * (len(ends) >= _FEWEST_LINKS)])
    factors = np.zeros((len(items), FACTORS), np.float32)
    if not len(items):
        return items, factors, factors
    places = np.full(int(ends.max()) + 1, -1)
    places[items] = np.arange(len(items))
    columns = places[ends]
    stride = -(-np.count_nonzero(columns >= 0) // _MOST_LINKS)
    used, rows = (columns >= 0) & (askers % stride == 0), askers // stride
    shape, whitened = (int(rows.max()) + 1, len(items)), []
    factors = np.random.default_rng(seed).normal(0, 0.1, factors.shape).astype(np.float32)
    basis = np.eye(FACTORS)  # The true factors are those in the table times this.
    for kept, rounds in (used & ~is_hidden, 6), (used, 2):
        by_asker = lists_of(rows[kept], columns[kept], shape)
        by_item = lists_of(columns[kept], rows[kept], shape[::-1])
        for matrix in [by_asker, by_item] * rounds:
            basis = _whiten(pool, factors, basis)
            factors = _core.retrieval.solve_rows(pool, matrix, factors, confidence)
        whitened.append(factors.copy())
        _whiten(pool, whitened[-1], basis)
    return items, whitened[0], whitened[1]


def _whiten(pool: _core.ThreadPool, table: Floats, basis: Doubles) -> Doubles:
    """Turn the table Y so that YᵀY plus the penalty is I. Return the basis of the solutions."""
    gram = _core.factor.gram(pool, table)
    with one_blas_thread():
        values, axes = np.linalg.eigh(basis.T @ gram @ basis + _PENALTY * np.eye(FACTORS))
        whitening: Doubles = axes / np.sqrt(values)
        mix = np.ascontiguousarray(basis @ whitening, np.float32)
    _core.factor.combine(pool, table, mix)
    return whitening.T
