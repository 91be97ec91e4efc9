"""Work on strips of a table's columns on a cluster: smoothing, and the passes in expectation."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from hine import _core
from hine._core import Csr, ThreadPool
from hine._utils.arrays import Floats, Rows, aligned_zeros
from hine.cluster.shards import Parts, Placement, Shard, Shards
from hine.cluster.tasks import Future
from hine.models.smoothing import Smoothing, new_strip

_WIDEST = 128
"""The most columns that are smoothed at once. Wide strips make for few, large tasks."""


def smooth_by_rows(shards: Shards, table: Parts, width: int, smoothing: Smoothing) -> Parts:
    """Have each shard smooth its own rows. At every step the shards exchange their halos."""
    half, strips, placement = smoothing.half_precision, [], shards.placement
    # The kernel takes strips of 1 or 2 cache lines, or of 4 at half precision.
    columns = _WIDEST if half and width > _WIDEST // 2 else smoothing.strips(width).step
    table = table if width <= columns else shards.tasks.started(table)
    for first in range(0, width, columns):
        strip = placement.each(
            partial(_pack, first=first, columns=columns, half=half), shards.parts, table
        )
        for _ in range(smoothing.steps):
            strip = shards.exchange(
                partial(_smooth, smoothing=smoothing), [strip], [], stack=_fill_halo
            )
        strips.append(strip)
    unpack = partial(_unpack, width=width, columns=columns, half=half)
    return placement.steps(unpack, [slice(len(own)) for own in placement.members], *strips)


def smooth_by_columns(
    placement: Placement, matrix: Future, table: Parts, width: int, smoothing: Smoothing
) -> Parts:
    """Have each worker take every step for all rows of some columns. Shards are runs of nodes."""
    firsts, half = smoothing.strips(width), smoothing.half_precision
    packed = placement.each(partial(_pack_all, firsts=firsts, half=half), table)
    strips = [
        [placement.tasks.run(at, _smooth_whole, matrix, packed, at, smoothing)] * len(packed)
        for at in range(len(firsts))
    ]
    runs = [slice(own[0], own[-1] + 1) for own in placement.members]
    return placement.steps(
        partial(_unpack, width=width, columns=firsts.step, half=half), runs, *strips
    )


def expected_theta(
    shards: Shards, theta: Parts, guides: Parts | None, inverse_shares: Floats, prior_tokens: float
) -> Parts:
    """Do `Backend.expected_theta`."""
    pack = partial(_pack, first=0, columns=len(inverse_shares), half=True)
    expect = partial(_expect, inverse_shares=inverse_shares, prior_tokens=prior_tokens)
    strip = shards.placement.each(pack, shards.parts, theta)
    return shards.exchange(expect, [strip], [guides], stack=_fill_halo)


def _pack_all(pool: ThreadPool, table: Floats, firsts: range, half: bool) -> list[Rows]:
    strips = [new_strip(len(table), firsts.step, half) for _ in firsts]
    for first, strip in zip(firsts, strips, strict=True):
        _core.dense.pack(pool, table, first, strip, half)
    return strips


def _smooth_whole(
    pool: ThreadPool, matrix: Csr, packed: list[list[Rows]], at: int, smoothing: Smoothing
) -> Rows:
    strip, spare = (
        aligned_zeros(matrix.shape[0], packed[0][at].shape[1]).view(np.uint32) for _ in range(2)
    )
    np.concatenate([part[at] for part in packed], out=strip)
    for _ in range(smoothing.steps):
        _core.dense.smooth(pool, matrix, strip, spare, smoothing[1:])
        strip, spare = spare, strip
    return strip


def _pack(
    pool: ThreadPool, shard: Shard, table: Floats, first: int, columns: int, half: bool
) -> Rows:
    """Pack some columns of a table, with room below for the rows of the neighbours."""
    strip = new_strip(len(shard.halo), columns, half)
    _core.dense.pack(pool, table, first, strip[: len(table)], half)
    return strip


def _fill_halo(pieces: Sequence[Rows]) -> Rows:
    """Write the neighbours' rows into the room below a strip. To do it again changes nothing."""
    strip = np.require(pieces[0], requirements="W")
    if len(pieces) > 1:
        np.concatenate(pieces[1:], out=strip[len(strip) - sum(map(len, pieces[1:])) :])
    return strip


def _unpack(
    pool: ThreadPool, rows: slice, *strips: Rows, width: int, columns: int, half: bool
) -> Floats:
    table = aligned_zeros(len(strips[0][rows]), width)
    for at, strip in enumerate(strips):
        _core.dense.unpack(pool, table, at * columns, strip[rows], half)
    return table


def _smooth(pool: ThreadPool, shard: Shard, halo: Rows, smoothing: Smoothing) -> Rows:
    strip = aligned_zeros(*halo.shape).view(np.uint32)
    _core.dense.smooth(pool, shard.adjacency, halo, strip[: len(shard.nodes)], smoothing[1:])
    return strip


def _expect(
    pool: ThreadPool,
    shard: Shard,
    halo: Rows,
    guides: Csr | None,
    inverse_shares: Floats,
    prior_tokens: float,
) -> Floats:
    theta = aligned_zeros(len(shard.nodes), len(inverse_shares))
    _core.hine.expected_theta(
        pool, shard.adjacency, halo, guides, inverse_shares, prior_tokens, theta
    )
    return theta
