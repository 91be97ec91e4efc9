"""Vectors as lines of text, for every format that has them."""

from collections.abc import Sequence
from typing import IO

import numpy as np

from hine import _core
from hine._utils.arrays import Floats, row_blocks
from hine._utils.display import progress
from hine.io.table import Cells


def write_rows(file: IO[bytes], prefixes: Sequence[str], vectors: Floats, delimiter: str) -> None:
    """Write each prefix, then the shortest text that reads back as each of its row's floats."""
    pool = _core.ThreadPool()
    with progress("writing", len(vectors)) as advance:
        for rows in row_blocks(*vectors.shape):
            file.writelines(_core.text.format_rows(pool, prefixes[rows], vectors[rows], delimiter))
            advance(rows.stop - rows.start)


def checked_rows(cells: Cells, *, allow_missing: bool = False, distinct: bool = True) -> Floats:
    """Return the vectors among cells whose first group is their ids."""
    ids = cells.groups[0][0]
    cells.require_filled(ids, "id")
    if distinct:
        cells.require_distinct(ids, "id")
    is_valid = ~np.isinf(cells.numbers) if allow_missing else np.isfinite(cells.numbers)
    cells.require(np.all(is_valid, axis=1), "the vector of {!r} is not finite", ids.cells)
    return cells.numbers
