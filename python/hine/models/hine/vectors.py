"""From memberships to vectors."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._core import ThreadPool
from hine._utils.arrays import (
    Doubles,
    Floats,
    Mask,
    Rows,
    row_blocks,
    scale_to_unit_length,
    scramble,
)
from hine._utils.svd import principal_axes
from hine.models.backend import Backend
from hine.models.smoothing import Smoothing

CONTRAST = 100
"""A share counts as clearly present from 1/CONTRAST of its dimension's mean share."""
RATE, HALVING_DEGREE = 0.75, 70
"""Smoothing's rate on a sparse graph, and the typical degree at which that is halved. A dense graph
mixes in a few steps, after which its nodes would all look alike."""
WHITENING, WHITENED_AXES = 0.1, 54
BACKGROUND = 0.4
"""The length of a part that all vectors share, beside a typical one's own. It keeps a node that
leans nowhere from being scaled up into one that leans firmly somewhere."""
SAMPLE = 4096
_CENTRING = 0.999
"""A trace of the mean stays, so that only the rows of nodes with no edges are zero."""
_SMALL_COMPONENT = 0.1
"""The share of all weight under which a connected component counts as small."""


@dataclass(frozen=True)
class Sample:
    """Nodes drawn in proportion to the weight of their edges, which stand in for all nodes.

    A fringe of leaves or of small components then counts for as much as its edges, however many
    nodes it has.
    """

    nodes: NDArray[np.intp]
    shares: Floats
    """The share of the draws that fell on each node."""

    @classmethod
    def draw(cls, strengths: Doubles, size: int, random: np.random.Generator) -> Self:
        """Make `size` evenly spaced draws along the running sum of `strengths`."""
        ends = np.cumsum(strengths)
        drawn = np.searchsorted(ends, (np.arange(1, size + 1) - random.random()) / size * ends[-1])
        nodes, counts = np.unique(drawn, return_counts=True)
        return cls(nodes, (counts / size).astype(np.float32))

    def mean(self, rows: Floats | Doubles) -> Floats:
        """Return the weighted mean of the drawn nodes' `rows`."""
        mean: Floats = np.einsum("i,ij->j", self.shares, rows)
        return mean


def centred_log_ratios[Table](
    backend: Backend[Table],
    shares: Table,
    means: Doubles,
    sample: Sample,
    before: Smoothing,
    after: Smoothing,
) -> Table:
    """Describe each node by how much more of each column lies around it than around most nodes.

    The table of `shares` is used up. It is smoothed; each share θ becomes log(1 + 100·θ/θ̄), θ̄
    being its column's mean; the rows are scaled to unit length and centred; and the result is
    smoothed again. A column whose mean is 0 becomes 0.
    """
    scales = np.where(means > 0, CONTRAST / np.maximum(means, 1e-9), 0).astype(np.float32)
    table = backend.smooth(shares, len(means), before)
    table = backend.update(partial(_log_ratios, scales=scales), table)
    centre = _CENTRING * sample.mean(backend.take(table, sample.nodes))
    table = backend.update(partial(_subtract, centre=centre), table)
    return backend.smooth(table, len(means), after)


def vectors_of[Table](
    backend: Backend[Table], theta: Table, means: Doubles, strengths: Doubles, steps: int, seed: int
) -> Table:
    """Return unit vectors for dense θ, which is used up. `means` has each dimension's share."""
    random = np.random.default_rng([seed, 2])
    sample, strays = Sample.draw(strengths, SAMPLE, random), _strays(backend, theta, strengths)
    typical_degree = float(np.exp(sample.mean(np.log(backend.degrees()[sample.nodes, None]))[0]))
    rate = RATE / (1 + typical_degree / HALVING_DEGREE)
    before = Smoothing(steps // 3, rate, half_precision=True)
    after = before._replace(steps=steps - before.steps)
    table = centred_log_ratios(backend, theta, means, sample, before, after)

    # Smoothing leaves most of the variance in a few directions, which would decide every cosine.
    points = backend.take(table, sample.nodes)
    variances, axes = principal_axes(
        backend.pool, points * np.sqrt(sample.shares)[:, None], WHITENED_AXES, random
    )
    excess = np.maximum(variances / max(variances[-1], 1e-3 * variances[0], 1e-30), 1)
    changes = np.ascontiguousarray((axes * (excess**-WHITENING - 1)).T, np.float32)
    _core.factor.add_low_rank(backend.pool, points, axes, changes)
    length = BACKGROUND * float(np.median(np.linalg.norm(points, axis=1)))
    background = ((means > 0) * length / np.sqrt(np.count_nonzero(means))).astype(np.float32)
    finish = partial(_finish_rows, axes=axes, changes=changes, background=background)
    table = backend.update(finish, table)
    if strays is None:
        return table
    marks = map(backend.distribute, strays)
    return backend.update(partial(_mark, used=means > 0, seed=seed), table, *marks)


def _strays[Table](
    backend: Backend[Table], theta: Table, strengths: Doubles
) -> tuple[Rows, Floats] | None:
    """Return each node's component, and how far that is a small one with no dimension of its own.

    The second is 1 for a component that holds at most half the weight of its dimensions, and falls
    to 0 for one that holds all of it. With no small component, the result is None.
    """
    components = backend.components()
    weights = np.bincount(components, strengths)
    is_small = (weights > 0) & (weights < _SMALL_COMPONENT * weights.sum())
    if not is_small.any():
        return None
    main, rows = backend.collect(backend.map(_largest, theta)), np.flatnonzero(is_small[components])
    own, dimensions = components[rows], main[rows]
    _, cells = np.unique(own.astype(np.int64) << 16 | dimensions, return_inverse=True)
    held = np.bincount(cells, strengths[rows])[cells] / np.bincount(main, strengths)[dimensions]
    owned = np.bincount(own, held * strengths[rows] / weights[own])[own]
    strayness = np.zeros(len(components), np.float32)
    strayness[rows] = (2 * (1 - owned)).clip(0, 1)
    return components, strayness


def _mark(
    pool: ThreadPool, table: Floats, components: Rows, strayness: Floats, used: Mask, seed: int
) -> None:
    """Turn the vectors of each stray component towards a random direction of its own.

    Such a component borrows a dimension, and would look just like every other that borrows the
    same one. Its own part keeps half its length, so the borrowed dimension stays its largest.
    """
    strays, dim = np.flatnonzero(strayness), table.shape[1]
    for block in row_blocks(len(strays), dim):
        rows = strays[block]
        cells = components[rows, None] * np.uint64(dim) + np.arange(dim, dtype=np.uint64)
        directions = (scramble(cells ^ np.uint64(seed)) / 2**64 - 0.5).astype(np.float32) * used
        new_share = 0.75 * strayness[rows, None]
        mixed = np.sqrt(1 - new_share) * table[rows]
        mixed += np.sqrt(new_share) * scale_to_unit_length(directions)
        table[rows] = scale_to_unit_length(mixed)


def _log_ratios(pool: ThreadPool, table: Floats, scales: Floats) -> None:
    _core.dense.log_ratios(pool, table, scales)


def _subtract(pool: ThreadPool, table: Floats, centre: Floats) -> None:
    _core.dense.subtract(pool, table, centre, False)


def _finish_rows(
    pool: ThreadPool, table: Floats, axes: Floats, changes: Floats, background: Floats
) -> None:
    _core.factor.add_low_rank(pool, table, axes, changes)
    _core.dense.subtract(pool, table, -background, True)


def _largest(pool: ThreadPool, table: Floats) -> NDArray[np.intp]:
    return np.asarray(table.argmax(axis=1))
