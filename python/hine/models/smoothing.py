"""Neighbour smoothing."""

from __future__ import annotations

from hine import _core
from hine.arrays import Floats, aligned_zeros
from hine.display import progress

STRIP = 32


def smooth(workers: _core.Workers, adjacency: _core.Csr, table: Floats, steps: int) -> None:
    """Apply X ← ½X + ½·(the weighted mean of the neighbours' X) to `table` in place.

    It works on strips of columns, so that its own memory does not grow with the table's width.
    """
    rows, width = table.shape
    starts = range(0, width if steps else 0, STRIP)
    strip, spare = aligned_zeros(rows, STRIP), aligned_zeros(rows, STRIP)
    with progress("smoothing", len(starts) * steps) as advance:
        for start in starts:
            columns = table[:, start : start + STRIP]
            strip[:, : columns.shape[1]] = columns
            for _ in range(steps):
                _core.dense.smooth(workers, adjacency, 0, strip, spare)
                strip, spare = spare, strip
                advance(1)
            columns[:] = strip[:, : columns.shape[1]]
