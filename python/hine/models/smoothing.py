"""Neighbour smoothing: X ← (1 − a)·X + a·(the weighted mean of the neighbours' X).

The kernel works on *strips*, a few columns of a table packed into whole cache lines, so that its
own memory does not grow with the table's width.
"""

from typing import NamedTuple

import numpy as np

from hine import _core
from hine._core import Csr, ThreadPool
from hine._utils.arrays import Floats, Rows, aligned_zeros
from hine._utils.display import progress

_WORDS_PER_LINE = 16


class Smoothing(NamedTuple):
    """How to smooth.

    Attributes
    ----------
    steps : int
    rate : float
        The a above.
    half_precision : bool
        Whether to work on 16-bit numbers, which is twice as fast and right to three digits.
    """

    steps: int
    rate: float = 0.5
    half_precision: bool = False

    def strips(self, width: int) -> range:
        """Return the first column of each strip of a table. The range's step is a strip's width."""
        per_line = _WORDS_PER_LINE * (1 + self.half_precision)
        return range(0, width if self.steps else 0, per_line * (1 if width <= per_line else 2))


def new_strip(rows: int, columns: int, half_precision: bool) -> Rows:
    """Return a strip with room for `columns` columns."""
    lines = -(-columns // (_WORDS_PER_LINE * (1 + half_precision)))
    return aligned_zeros(rows, lines * _WORDS_PER_LINE).view(np.uint32)


def smooth(pool: ThreadPool, adjacency: Csr, table: Floats, smoothing: Smoothing) -> Floats:
    """Smooth `table` in place, and return it."""
    strips, half = smoothing.strips(table.shape[1]), smoothing.half_precision
    strip, spare = (new_strip(len(table), strips.step, half) for _ in range(2))
    with progress("smoothing", len(strips) * smoothing.steps) as advance:
        for first in strips:
            _core.dense.pack(pool, table, first, strip, half)
            for _ in range(smoothing.steps):
                _core.dense.smooth(pool, adjacency, strip, spare, smoothing[1:])
                strip, spare = spare, strip
                advance(1)
            _core.dense.unpack(pool, table, first, strip, half)
    return table
