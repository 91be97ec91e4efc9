"""From memberships to vectors."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._core import Workers
from hine.arrays import Floats, in_blocks
from hine.models.smoothing import smooth_shards
from hine.shards import Shard, Shards

CONTRAST = 60
"""A share counts as clearly present from 1/CONTRAST of its dimension's mean share."""


def column_means(shards: Shards, table: Floats) -> Floats:
    """Return the mean of each column over the nodes with tokens. Values must lie within ±2."""
    sums, count = shards.total(shards.each(_column_sums, table))
    return (sums / _core.dense.SUM_UNIT / max(count, 1)).astype(np.float32)


def spread_log_ratios(shards: Shards, table: Floats, steps: int, *, lean: bool = False) -> Floats:
    """Return the log-ratios of a table of shares, which is used up, after `steps` of smoothing."""
    means = column_means(shards, table)
    table = smooth_shards(shards, table, len(means), steps, lean=lean)
    return shards.each(_log_ratios, shards.writable(table), means)


def vectors_of(shards: Shards, memberships: Floats, dim: int, steps: int) -> Floats:
    """Return the vectors for `memberships`, which are used up."""
    # A fit's memory peaks here, beside all that it has learned.
    table = spread_log_ratios(shards, memberships, steps // 3, lean=True)
    table = smooth_shards(shards, table, dim, steps - steps // 3, lean=True)
    return shards.each(_less_background, shards.writable(table))


def _log_ratios(workers: Workers, shard: Shard, table: Floats, means: Floats) -> Floats:
    """Turn each share θ into log(1 + 60·θ/θ̄) in place, θ̄ being its column's mean."""
    scales = CONTRAST / (means + np.float32(1e-9))

    def convert(block: Floats) -> None:
        block *= scales
        block += 1
        np.log(block, out=block)

    in_blocks(workers.threads, convert, table)
    return table


def _less_background(workers: Workers, shard: Shard, table: Floats) -> Floats:
    """Lower each row by its lower quartile, stopping at 0.

    Smoothing leaves a little of every dimension everywhere, which would bring all cosines near 1.
    """
    rank = table.shape[1] // 4 - 1

    def lower(block: Floats) -> None:
        level = np.partition(block, rank)[:, rank, None]
        block -= level * (block.max(axis=1, keepdims=True) > 1.01 * level)
        np.maximum(block, 0, out=block)

    if rank >= 0:
        in_blocks(workers.threads, lower, table)
    return table


def _column_sums(workers: Workers, shard: Shard, table: Floats) -> tuple[NDArray[np.int64], int]:
    sums = _core.dense.group_sums(workers, table, np.zeros(shard.rows, np.uint32), 1)
    return sums[0], int(np.count_nonzero(shard.degrees))
