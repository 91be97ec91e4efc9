"""Operations on `Csr`, the sparse matrix that the kernels share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hine._core import Csr
from hine._utils.arrays import Floats, sorted_distinct

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def densify(sparse: Csr, table: Floats) -> Floats:
    """Write the entries of `sparse` into `table`, and return it."""
    sparse.densify(table)
    return table


def take_rows(table: Any, rows: NDArray[np.integer]) -> Any:
    """Return some rows of an array or of a `Csr`."""
    if not isinstance(table, Csr):
        return table.take(rows, axis=0)
    return table.take(np.ascontiguousarray(rows, np.uint32))


def dense_rows(matrix: Csr, rows: NDArray[np.integer]) -> Floats:
    """Return some rows of a `Csr` as a table."""
    return densify(take_rows(matrix, rows), np.zeros((len(rows), matrix.shape[1]), np.float32))


def stack_rows(parts: Sequence[Any]) -> Any:
    """Stack arrays, or `Csr` matrices, of one width."""
    if not isinstance(parts[0], Csr):
        return np.concatenate(parts)
    lengths = np.concatenate([np.zeros(1, np.uintp), *(np.diff(part.offsets) for part in parts)])
    columns = np.concatenate([part.columns for part in parts])
    values = np.concatenate([part.values for part in parts])
    return Csr(np.cumsum(lengths), columns, values, parts[0].shape[1])


def to_scipy(matrix: Csr) -> csr_array:
    """Return a copy of `matrix` that scipy can work on."""
    from scipy.sparse import csr_array

    indices = matrix.columns.astype(np.int64), matrix.offsets.astype(np.int64)
    return csr_array((matrix.values.copy(), *indices), matrix.shape)


def lists_of(rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int]) -> Csr:
    """Return a matrix with a 1 for each distinct (row, column), with its rows sorted."""
    cells = sorted_distinct(np.asarray(rows, np.int64) << 32 | np.asarray(columns, np.int64))
    offsets = np.searchsorted(cells, np.arange(shape[0] + 1) << 32).astype(np.uintp)
    return Csr(offsets, cells.astype(np.uint32), np.ones(len(cells), np.float32), shape[1])


def row_of_entries(matrix: Csr) -> NDArray[np.intp]:
    """Return the row of each entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.offsets).astype(np.intp))


def with_empty_rows(matrix: Csr, rows: int) -> Csr:
    """Return `matrix` cut, or continued with empty rows, to a number of `rows`."""
    if rows == matrix.shape[0]:
        return matrix
    offsets = np.pad(matrix.offsets[: rows + 1], (0, max(rows - matrix.shape[0], 0)), "edge")
    return Csr(
        offsets, matrix.columns[: offsets[-1]], matrix.values[: offsets[-1]], matrix.shape[1]
    )
