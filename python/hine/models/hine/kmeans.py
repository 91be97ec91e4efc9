"""Spherical k-means on a weighted sample of nodes."""

from collections.abc import Sequence

import numpy as np

from hine import _core
from hine._core import ThreadPool
from hine._utils.arrays import Floats, Rows, one_blas_thread, scale_to_unit_length

LEAST_RUNS, MOST_RUNS, CENTRES_IN_ALL_RUNS = 4, 16, 256
ROUNDS, SETTLING_ROUNDS = 15, 3
LIGHT = 0.25
"""A cluster with less than this part of an even share starts again, except in the last rounds."""
SEEDING_SAMPLE, SEEDED, TRIALS = 1024, 256, 3
"""k-means++ picks up to SEEDED centres from SEEDING_SAMPLE points, each the best of TRIALS."""


def consensus_centres(
    pool: ThreadPool,
    points: Floats,
    shares: Floats,
    count: int,
    fixed: Sequence[Floats],
    random: np.random.Generator,
) -> Floats:
    """Return the centres on which several runs of `k_means` agree, given the same arguments.

    With few centres, a run's result depends much on where it starts. So each point is described by
    its cluster in every run, and those descriptions are clustered, from the most typical run on.
    """
    runs = min(MOST_RUNS, CENTRES_IN_ALL_RUNS // count)
    if runs < LEAST_RUNS:
        return k_means(pool, points, shares, count, fixed, random)
    found = [k_means(pool, points, shares, count, fixed, random) for _ in range(runs)]
    labels, count = [nearest_centres(pool, points, each) for each in found], len(found[0])
    votes = np.hstack([np.eye(count, dtype=np.float32)[each] for each in labels])
    weighted_votes = votes * shares[:, None]

    def vote_sums(clusters: Rows) -> Floats:
        return _sums(pool, weighted_votes, clusters, count)

    clusters = max(labels, key=lambda each: np.linalg.norm(vote_sums(each), axis=1).sum())
    for _ in range(SETTLING_ROUNDS):
        clusters = nearest_centres(pool, votes, scale_to_unit_length(vote_sums(clusters)))
    centres = scale_to_unit_length(_sums(pool, points * shares[:, None], clusters, count))
    centres[: len(fixed)] = found[0][: len(fixed)]
    return centres


def k_means(
    pool: ThreadPool,
    points: Floats,
    shares: Floats,
    count: int,
    fixed: Sequence[Floats],
    random: np.random.Generator,
    rounds: int | None = None,
) -> Floats:
    """Return up to `count` centres for unit `points`, whose weights `shares` sum to 1.

    The first centres are the `fixed` ones. k-means alone would spend its centres on whatever lies
    far from everything else, such as the stretches of one long chain. Restarting the light clusters
    makes the centres follow the weight.
    """
    count, ends = min(count, len(points) + len(fixed)), np.cumsum(shares, dtype=np.float64)

    def draw(size: int) -> Floats:
        drawn: Floats = points[np.searchsorted(ends, random.random(size) * ends[-1])]
        return drawn

    centres, weighted = draw(count), points * shares[:, None]
    for index, centre in enumerate(fixed):
        centres[index] = scale_to_unit_length(centre[None].copy())[0]
    with one_blas_thread():
        _spread_centres(draw(SEEDING_SAMPLE), centres[:SEEDED], len(fixed), random)
    for rounds_left in reversed(range(rounds or ROUNDS)):
        clusters = nearest_centres(pool, points, centres)
        sums = _sums(pool, weighted, clusters, count)
        least = LIGHT / count if rounds_left >= SETTLING_ROUNDS else 0
        is_light = np.bincount(clusters, shares, count) <= least
        sums[is_light] = draw(int(is_light.sum()))
        centres[len(fixed) :] = scale_to_unit_length(sums[len(fixed) :])
    return centres


def nearest_centres(pool: ThreadPool, points: Floats, centres: Floats) -> Rows:
    """Return the centre that has the largest dot product with each point."""
    every = np.arange(len(centres), dtype=np.uint32)
    return _core.dense.nearest(pool, points, centres, every, 1, False)[0].ravel()


def _sums(pool: ThreadPool, rows: Floats, clusters: Rows, count: int) -> Floats:
    sums = _core.dense.group_sums(pool, rows, clusters, count) / _core.dense.SUM_UNIT
    return sums.astype(np.float32)


def _spread_centres(
    sample: Floats, centres: Floats, fixed: int, random: np.random.Generator
) -> None:
    """Choose the centres after the `fixed` ones from `sample`, by greedy k-means++."""
    columns = np.ascontiguousarray(sample.T)

    def distances(points: Floats) -> Floats:
        cosines: Floats = np.vecmat(points, columns)  # For so few points, this beats a matmul.
        return (1 - cosines).clip(np.float32(1e-6))

    nearest = distances(centres[:fixed]).min(axis=0, initial=2)
    for index in range(fixed, len(centres)):
        odds = np.cumsum(nearest, dtype=np.float64)
        tried = sample[np.searchsorted(odds, random.random(TRIALS) * odds[-1])]
        outcomes = np.minimum(nearest, distances(tried))
        best = outcomes.sum(axis=1).argmin()
        centres[index], nearest = tried[best], outcomes[best]
