"""Neighbour smoothing: X ← ½X + ½·(the weighted mean of the neighbours' X)."""

from __future__ import annotations

from hine import _core
from hine._core import Csr, Workers
from hine.arrays import Floats, aligned_zeros
from hine.display import progress
from hine.shards import Shard, Shards

_MANY_NODES = 2**19


def smooth(workers: Workers, adjacency: Csr, table: Floats, steps: int) -> None:
    """Smooth `table` in place."""
    smooth_shards(Shards(workers, adjacency), table, table.shape[1], steps)


def smooth_shards(
    shards: Shards, table: Floats, width: int, steps: int, *, lean: bool = False
) -> Floats:
    """Return `table`, which has `width` columns, smoothed `steps` times. It is used up.

    It works on strips of columns, so that its own memory does not grow with `width`. On a large
    graph, `lean` halves that memory and takes a little longer.
    """
    is_large = shards.nodes > _MANY_NODES
    columns = 16 if shards.whole is None or (lean and is_large) else 32
    starts = range(0, width if steps else 0, columns)
    strip = spare = None
    with progress("smoothing", len(starts) * steps) as advance:
        for start in starts:
            strip = shards.each(_cut_strip, table, start, columns, shards.recycled(strip))
            for _ in range(steps):
                strip, spare = shards.each(_step, shards.halo(strip), spare), shards.recycled(strip)
                advance(1)
            table = shards.each(_paste_strip, shards.writable(table), strip, start)
    return table


def _cut_strip(
    workers: Workers, shard: Shard, table: Floats, start: int, width: int, spare: Floats | None
) -> Floats:
    strip = aligned_zeros(shard.rows, width) if spare is None else spare
    _core.dense.copy_columns(workers, table, start, strip, 0)
    return strip


def _step(workers: Workers, shard: Shard, halo: Floats, spare: Floats | None) -> Floats:
    strip = aligned_zeros(shard.rows, halo.shape[1]) if spare is None else spare
    _core.dense.smooth(workers, shard.adjacency, shard.first, halo, strip)
    return strip


def _paste_strip(
    workers: Workers, shard: Shard, table: Floats, strip: Floats, start: int
) -> Floats:
    _core.dense.copy_columns(workers, strip, 0, table, start)
    return table
