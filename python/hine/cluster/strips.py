"""Work on strips of a table's columns on a cluster: smoothing, and the passes in expectation."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from hine import _core
from hine._core import Csr, ThreadPool
from hine._utils.arrays import Floats, Rows, aligned_zeros
from hine.cluster.shards import Parts, Placement, Shard, Shards
from hine.cluster.tasks import Future
from hine.models.smoothing import Smoothing, new_strip

STRIP_BYTES = 96 * 2**20
"""Wide strips make for few tasks, but a shard may hold a strip's row for every node."""


def smooth_by_rows(shards: Shards, table: Parts, width: int, smoothing: Smoothing) -> Parts:
    """Have each shard smooth its own rows. At every step the shards exchange their halos."""
    half, strips, placement = smoothing.half_precision, list[Parts](), shards.placement
    # The kernel takes strips of 1 or 2 cache lines, or of 4 at half precision.
    per_line, most = smoothing.strips(1).step, STRIP_BYTES // (64 * len(placement.owners))
    lines = 1
    while 2 * lines <= min(most, 4 if half else 2) and lines * per_line < width:
        lines *= 2
    columns = lines * per_line
    # Room for the halo saves a copy, but a worker with several shards should hold one halo at most.
    room = len(placement.shards) <= shards.tasks.places
    table = table if width <= columns else shards.tasks.started(table)
    for first in range(0, width, columns):
        shards.tasks.wait(strips[-1] if strips else [])  # One strip at a time bounds the memory.
        strip = placement.each(
            partial(_pack, first=first, columns=columns, half=half, room=room), shards.parts, table
        )
        for steps_left in reversed(range(smoothing.steps)):
            step = partial(_smooth, smoothing=smoothing, room=room and steps_left > 0)
            strip = shards.exchange(step, [strip], [], stack=_fill_halo if room else _stack)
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
    pack = partial(_pack, first=0, columns=len(inverse_shares), half=True, room=False)
    expect = partial(_expect, inverse_shares=inverse_shares, prior_tokens=prior_tokens)
    strip = shards.placement.each(pack, shards.parts, theta)
    return shards.exchange(expect, [strip], [guides], stack=_stack)


def _pack_all(pool: ThreadPool, table: Floats, firsts: range, half: bool) -> list[Rows]:
    strips = [new_strip(len(table), firsts.step, half) for _ in firsts]
    for first, strip in zip(firsts, strips, strict=True):
        _core.dense.pack(pool, table, first, strip, half)
    return strips


def _smooth_whole(
    pool: ThreadPool, matrix: Csr, packed: list[list[Rows]], at: int, smoothing: Smoothing
) -> Rows:
    strip = _stack([part[at] for part in packed])
    spare = aligned_zeros(*strip.shape).view(np.uint32)
    for _ in range(smoothing.steps):
        _core.dense.smooth(pool, matrix, strip, spare, smoothing[1:])
        strip, spare = spare, strip
    return strip


def _pack(
    pool: ThreadPool, shard: Shard, table: Floats, first: int, columns: int, half: bool, room: bool
) -> Rows:
    """Pack some columns of a table, perhaps with `room` below for the rows of the neighbours."""
    strip = new_strip(len(shard.halo if room else table), columns, half)
    _core.dense.pack(pool, table, first, strip[: len(table)], half)
    return strip


def _fill_halo(pieces: Sequence[Rows]) -> Rows:
    """Write the neighbours' rows into the room below a strip. To do it again changes nothing."""
    strip = np.require(pieces[0], requirements="W")
    if len(pieces) > 1:
        np.concatenate(pieces[1:], out=strip[len(strip) - sum(map(len, pieces[1:])) :])
    return strip


def _stack(pieces: Sequence[Rows]) -> Rows:
    """Join rows of strips in a new one that starts on a cache line."""
    strip = aligned_zeros(sum(map(len, pieces)), pieces[0].shape[1]).view(np.uint32)
    return np.concatenate(pieces, out=strip)


def _unpack(
    pool: ThreadPool, rows: slice, *strips: Rows, width: int, columns: int, half: bool
) -> Floats:
    table = aligned_zeros(len(strips[0][rows]), width)
    for at, strip in enumerate(strips):
        _core.dense.unpack(pool, table, at * columns, strip[rows], half)
    return table


def _smooth(pool: ThreadPool, shard: Shard, halo: Rows, smoothing: Smoothing, room: bool) -> Rows:
    strip = aligned_zeros(len(halo if room else shard.nodes), halo.shape[1]).view(np.uint32)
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
