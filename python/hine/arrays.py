"""Array types and the few operations on them that every layer needs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = NDArray[np.uint32]
Codes: TypeAlias = NDArray[np.uint16]
Objects: TypeAlias = NDArray[np.object_]
Mask: TypeAlias = NDArray[np.bool_]

_CACHE_LINE = 64


def aligned_zeros(rows: int, width: int) -> Floats:
    """Return a table of zeros that starts on a cache line."""
    buffer = np.zeros(rows * width + _CACHE_LINE // 4, np.float32)
    start = -buffer.ctypes.data % _CACHE_LINE // 4
    return buffer[start : start + rows * width].reshape(rows, width)


def row_blocks(rows: int, width: int = 1) -> Iterator[slice]:
    """Cut a table's rows into slices whose temporaries stay in the cache."""
    step = max(1, 2**18 // max(width, 1))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def scale_to_unit_length(table: Floats) -> Floats:
    """Scale each row in place to length 1, leaving rows of zeros alone, and return the table."""
    for rows in row_blocks(*table.shape):
        block = table[rows]
        lengths = np.sqrt(np.einsum("ij,ij->i", block, block))
        block /= np.where(lengths > 0, lengths, 1)[:, None]
    return table
