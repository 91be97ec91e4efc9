"""Where the chain starts. From random dimensions it freezes into scattered groups."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._core import Csr, ThreadPool
from hine._utils.arrays import Doubles, Floats, Mask, Rows, aligned_zeros, scale_to_unit_length
from hine._utils.sparse import densify
from hine.models.backend import Backend
from hine.models.hine.kmeans import consensus_centres, k_means, nearest_centres
from hine.models.hine.vectors import Sample, centred_log_ratios
from hine.models.skipgram.corpus import brief_deepwalk
from hine.models.smoothing import Smoothing

WIDTH = 128
"""The width of the vectors that a start clusters, whatever `dim` is."""
LANDMARKS = 32
"""Landmarks for each of those columns."""
ROUGH_ROUNDS = 8
"""Rounds of k-means for the clusters that take the landmarks' place."""
SPREADING, SETTLING = (
    Smoothing(5, 0.75, half_precision=True),
    Smoothing(3, 0.75, half_precision=True),
)
FIRST_SETTLING = SETTLING._replace(steps=2)
SAMPLE, SAMPLE_PER_CLUSTER = 16_384, 32


def first_theta[Table](
    backend: Backend[Table],
    start: str,
    dim: int,
    strengths: Doubles,
    anchors: Sequence[Rows],
    seed: int,
) -> Table:
    """Return θ before the first sweep: each node's cluster, or empty rows for the random start."""
    if start == "random":
        offsets, columns = np.zeros(len(strengths) + 1, np.uintp), np.zeros(0, np.uint32)
        return backend.distribute(Csr(offsets, columns, np.zeros(0, np.float32), dim))
    random = np.random.default_rng([seed, 0])
    sample = sample_for(dim, strengths, random)
    if start == "deepwalk":
        vectors = _deepwalk_vectors(backend, sample, seed)
    else:
        vectors = landmark_vectors(backend, strengths, sample, random)
    fixed = [_units(backend, vectors, rows).sum(axis=0) for rows in anchors]
    points = _units(backend, vectors, sample.nodes)
    centres = consensus_centres(backend.pool, points, sample.shares, dim, fixed, random)
    return _memberships(backend, _clusters(backend, vectors, centres), strengths > 0, dim)


def sample_for(dim: int, strengths: Doubles, random: np.random.Generator) -> Sample:
    """Draw enough nodes to meet each of `dim` dimensions many times."""
    return Sample.draw(strengths, max(SAMPLE, SAMPLE_PER_CLUSTER * dim), random)


def landmark_vectors[Table](
    backend: Backend[Table], strengths: Doubles, sample: Sample, random: np.random.Generator
) -> Table:
    """Describe each node by how near it lies to groups of random landmarks, then to clusters."""
    linked = np.flatnonzero(strengths)
    count = min(WIDTH * LANDMARKS, len(linked))
    # The first arrivals of a race at these speeds are a draw by weight, without replacement.
    arrivals = random.standard_exponential(len(linked)) / strengths[linked]
    landmarks = random.permutation(np.sort(linked[np.argpartition(arrivals, count - 1)[:count]]))
    groups = random.integers(WIDTH, size=len(strengths), dtype=np.uint32)
    # A faint mark on every node tells apart the components that hold no landmark.
    marks = np.where(strengths > 0, np.float32(1e-6), np.float32(0))
    groups[landmarks], marks[landmarks] = np.arange(count) % WIDTH, 1

    def nearness(groups: Rows, marks: Floats, settling: Smoothing) -> Table:
        means = np.bincount(groups, marks * strengths, WIDTH) / strengths.sum()
        table = backend.map(_dense, _memberships(backend, groups, marks, WIDTH))
        return centred_log_ratios(backend, table, means, sample, SPREADING, settling)

    table = nearness(groups, marks, FIRST_SETTLING)
    points = _units(backend, table, sample.nodes)
    centres = k_means(backend.pool, points, sample.shares, WIDTH, [], random, ROUGH_ROUNDS)
    groups = _clusters(backend, table, centres)
    del table
    backend.place_together(groups, centres)
    return nearness(groups, np.sign(marks), SETTLING)


def continued_theta[Table](backend: Backend[Table], earlier: Csr) -> Table:
    """Return θ before the first sweep, given an earlier model's rows, empty for the new nodes."""
    known = backend.distribute(earlier)
    nearby = backend.smooth(backend.map(_dense, known), earlier.shape[1], SPREADING)
    return backend.map(_known_or_nearby, nearby, known)


def _deepwalk_vectors[Table](backend: Backend[Table], sample: Sample, seed: int) -> Table:
    """Describe each node by a brief DeepWalk."""
    table = brief_deepwalk(backend.pool, backend.matrix("start='deepwalk'"), WIDTH, seed)
    scale_to_unit_length(table)
    _core.dense.subtract(backend.pool, table, sample.mean(table[sample.nodes]), False)
    return backend.smooth(backend.distribute(table), WIDTH, SETTLING)


def _units[Table](backend: Backend[Table], vectors: Table, nodes: NDArray[np.integer]) -> Floats:
    return scale_to_unit_length(backend.take(vectors, nodes))


def _clusters[Table](backend: Backend[Table], vectors: Table, centres: Floats) -> Rows:
    nearest = backend.map(partial(nearest_centres, centres=centres), vectors)
    return np.asarray(backend.collect(nearest))


def _memberships[Table](
    backend: Backend[Table], columns: Rows, values: Floats | Mask, width: int
) -> Table:
    """Return a sparse table with one entry in each row."""
    offsets = np.arange(len(columns) + 1, dtype=np.uintp)
    return backend.distribute(Csr(offsets, columns, values.astype(np.float32), width))


def _dense(pool: ThreadPool, rows: Csr) -> Floats:
    return densify(rows, aligned_zeros(*rows.shape))


def _known_or_nearby(pool: ThreadPool, nearby: Floats, known: Csr) -> Csr:
    table = densify(known, nearby * (np.diff(known.offsets) == 0)[:, None])
    return _core.dense.largest_shares(pool, table, np.full(len(table), 4, np.uint32), 0)
