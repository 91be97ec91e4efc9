"""Where the chain starts. From random dimensions it freezes into scattered groups."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._core import Csr, Workers
from hine.arrays import (
    Floats,
    Rows,
    aligned_zeros,
    in_blocks,
    one_blas_thread,
    scale_to_unit_length,
)
from hine.display import progress
from hine.errors import ParameterError
from hine.models.hine.vectors import column_means, spread_log_ratios
from hine.models.skipgram.corpus import walk_vectors
from hine.models.smoothing import smooth_shards
from hine.shards import Shard, Shards
from hine.sparse import densify

WIDTH = 128
"""The width of the vectors that a start clusters, whatever `dim` is."""
LANDMARKS = 8
"""Landmarks for each of those columns."""
ROUNDS = 2
SPREADING_STEPS = 6
SETTLING_STEPS = 2
KMEANS_ROUNDS = 6
SAMPLE, SPREAD, TRIALS = 2048, 256, 4
"""k-means++ picks up to SPREAD centres from SAMPLE nodes, each the best of TRIALS."""


class _Purpose(IntEnum):
    LANDMARKS = 0
    CENTRES = 1


@dataclass(frozen=True)
class Start:
    """What every start works from."""

    shards: Shards
    degrees: Rows
    seed: int


def landmark_vectors(start: Start) -> Floats:
    """Describe each node by how near it lies to groups of random landmarks, then to clusters."""
    shards, random = start.shards, np.random.default_rng([start.seed, _Purpose.LANDMARKS])
    groups = random.integers(WIDTH, size=shards.nodes, dtype=np.uint32)
    # A faint mark on every node tells apart the components that hold no landmark.
    marks = np.where(start.degrees > 0, np.float32(1e-6), np.float32(0))
    linked = np.flatnonzero(start.degrees)
    landmarks = random.choice(linked, min(WIDTH * LANDMARKS, len(linked)), replace=False)
    groups[landmarks], marks[landmarks] = np.arange(len(landmarks)) % WIDTH, 1
    members = shards.split(_one_entry_each(groups, marks, WIDTH))
    for turn in range(1, ROUNDS + 1):
        table = spread_log_ratios(shards, shards.each(_table_of, members), SPREADING_STEPS)
        table = _settle(shards, table, SETTLING_STEPS)
        if turn < ROUNDS:
            members = k_means(start, table, WIDTH, turn)
            del table
    return table


def deepwalk_vectors(start: Start) -> Floats:
    """Describe each node by a brief DeepWalk."""
    shards = start.shards
    if shards.whole is None:
        raise ParameterError("start='deepwalk' needs the whole graph, so not a cluster")
    brief: dict[str, Any] = {"walks": 4, "length": 30, "window": 10, "negatives": 5, "rate": 0.06}
    table = walk_vectors(
        shards.workers, shards.whole, dim=WIDTH, seed=start.seed, pairs=600 * shards.nodes, **brief
    )
    return _settle(shards, table, 4)


VECTORS: dict[str, Callable[[Start], Floats]] = {
    "landmarks": landmark_vectors,
    "deepwalk": deepwalk_vectors,
}


def first_theta(start: Start, name: str, dim: int, anchors: list[Rows]) -> Csr:
    """Return θ before the first sweep: each node's cluster, or nothing for the random start."""
    if name == "random":
        nothing = np.zeros(start.shards.nodes + 1, np.uintp), np.zeros(0, np.uint32)
        return start.shards.split(Csr(*nothing, np.zeros(0, np.float32), dim))
    return k_means(start, VECTORS[name](start), dim, 0, anchors)


def continued_theta(shards: Shards, earlier: Csr) -> Csr:
    """Return θ before the first sweep, given an earlier model's rows, empty for the new nodes."""
    known = shards.split(earlier)
    table = smooth_shards(shards, shards.each(_table_of, known), earlier.shape[1], SPREADING_STEPS)
    return shards.each(_known_or_nearby, shards.writable(table), known)


def k_means(
    start: Start, table: Floats, dim: int, turn: int, anchors: list[Rows] | None = None
) -> Csr:
    """Return each node's cluster by spherical k-means, as a row with one entry.

    The first clusters are centred on the anchors, and stay there. A cluster that is empty starts
    again from a random node.
    """
    shards, random = start.shards, np.random.default_rng([start.seed, _Purpose.CENTRES, turn])
    linked, anchors = np.flatnonzero(start.degrees), anchors or []
    count = min(dim, len(linked) + len(anchors))
    sums, fixed = np.zeros((count, WIDTH), np.float32), len(anchors)
    for index, rows in enumerate(anchors):
        sums[index] = shards.total(shards.each(_pick, table, rows)).sum(axis=0)
    sample = random.choice(linked, min(SAMPLE, len(linked)), replace=False)
    points = shards.total(shards.each(_pick, table, sample))
    with one_blas_thread():
        _spread_centres(points, sums[:SPREAD], fixed, random)
    with progress("clustering", KMEANS_ROUNDS) as advance:
        for _ in range(KMEANS_ROUNDS):
            if len(empty := fixed + np.flatnonzero(~sums[fixed:].any(axis=1))):
                seeds = random.choice(linked, len(empty), replace=False)
                sums[empty] = shards.total(shards.each(_pick, table, seeds))
            clusters, found = shards.unzip(
                shards.each(_assign, table, scale_to_unit_length(sums.copy())), 2
            )
            sums[fixed:] = shards.total(found)[fixed:]
            advance(1)
    return shards.each(_memberships, clusters, dim)


def _spread_centres(
    sample: Floats, centres: Floats, fixed: int, random: np.random.Generator
) -> None:
    """Choose the centres after the `fixed` ones from `sample`, by greedy k-means++."""
    # BLAS has a quicker path for products as small as these halves make.
    halves = [np.ascontiguousarray(half.T) for half in np.array_split(sample, 2)]

    def distances(points: Floats) -> Floats:
        cosines = np.concatenate([points @ half for half in halves], axis=1)
        return np.maximum(1 - cosines, np.float32(1e-6))

    nearest = distances(scale_to_unit_length(centres[:fixed].copy())).min(axis=0, initial=2)
    for index in range(fixed, min(len(centres), len(sample))):
        odds = np.cumsum(nearest, dtype=np.float64)
        tried = sample[np.searchsorted(odds, random.random(TRIALS) * odds[-1])]
        outcomes = np.minimum(nearest, distances(tried))
        best = outcomes.sum(axis=1).argmin()
        centres[index], nearest = tried[best], outcomes[best]


def _settle(shards: Shards, table: Floats, steps: int) -> Floats:
    """Scale the rows to unit length, centre the columns, smooth, and scale the rows again."""
    table = shards.each(_centred_units, shards.writable(table), None)
    table = shards.each(_centred_units, shards.writable(table), column_means(shards, table))
    table = smooth_shards(shards, table, WIDTH, steps)
    return shards.each(_centred_units, shards.writable(table), None)


def _one_entry_each(columns: Rows, values: Floats, width: int) -> Csr:
    return Csr(np.arange(len(columns) + 1, dtype=np.uintp), columns, values, width)


def _table_of(workers: Workers, shard: Shard, members: Csr) -> Floats:
    return densify(members, aligned_zeros(*members.shape))


def _centred_units(workers: Workers, shard: Shard, table: Floats, means: Floats | None) -> Floats:
    """Subtract `means` from each row or, given None, scale it to unit length."""
    work = scale_to_unit_length if means is None else lambda rows: np.subtract(rows, means, rows)
    in_blocks(workers.threads, work, table)
    table[shard.isolated] = 0
    return table


def _pick(workers: Workers, shard: Shard, table: Floats, nodes: NDArray[np.integer]) -> Floats:
    """Return the rows of `nodes`, zero for those that another shard holds."""
    rows = nodes.astype(np.int64) - shard.start
    own = (rows >= 0) & (rows < shard.rows)
    return np.where(own[:, None], table[rows * own], np.float32(0))


def _assign(
    workers: Workers, shard: Shard, table: Floats, centres: Floats
) -> tuple[Rows, NDArray[np.int64]]:
    """Return each row's nearest centre, and the sum of each centre's rows."""
    every = np.arange(len(centres), dtype=np.uint32)
    clusters = _core.dense.nearest(workers, table, centres, every, 1, False)[0].ravel()
    return clusters, _core.dense.group_sums(workers, table, clusters, len(centres))


def _memberships(workers: Workers, shard: Shard, clusters: Rows, dim: int) -> Csr:
    return _one_entry_each(clusters, (~shard.isolated).astype(np.float32), dim)


def _known_or_nearby(workers: Workers, shard: Shard, table: Floats, known: Csr) -> Csr:
    table[np.diff(known.offsets) > 0] = 0
    return _core.dense.largest_shares(
        workers, densify(known, table), np.full(shard.rows, 4, np.uint32)
    )
