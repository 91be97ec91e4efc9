"""Vectors as lines of text, for every format that has them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import IO

import numpy as np

from hine import _core
from hine._utils.arrays import Floats, row_blocks
from hine._utils.display import progress
from hine.tables import Scan


def write_rows(file: IO[bytes], prefixes: Sequence[str], vectors: Floats, delimiter: str) -> None:
    """Write each prefix, then the shortest text that reads back as each of its row's floats."""
    pool = _core.ThreadPool()
    with progress("writing", len(vectors)) as advance:
        for rows in row_blocks(*vectors.shape):
            file.writelines(_core.text.format_rows(pool, prefixes[rows], vectors[rows], delimiter))
            advance(rows.stop - rows.start)


def checked_rows(scan: Scan) -> Floats:
    """Return the vectors of a scan whose first group is their ids."""
    ids = scan.groups[0][0]
    scan.require_filled(ids, "id")
    scan.require_distinct(ids, "id")
    is_finite = np.isfinite(scan.numbers).all(axis=1)
    scan.require(is_finite, "the vector of {!r} is not finite", ids.values)
    return scan.numbers
