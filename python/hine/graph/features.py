"""Features of nodes: word counts, text embeddings, or any other numbers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hine._utils.arrays import Mask, Rows, row_blocks
from hine.errors import InputError
from hine.graph.nodes import Nodes


@dataclass(frozen=True, eq=False)
class Features:
    """One matrix of features, for some of a graph's nodes.

    Attributes
    ----------
    rows : array of shape (featured nodes,)
        The node that each row of `matrix` describes, as its row in the graph.
    matrix : float32 array or CSR array of shape (featured nodes, width)
        NaN stands for a missing value in a dense one.
    names : list of str, or None
        The word that each column counts.
    """

    rows: Rows
    matrix: Any
    names: list[str] | None = None

    @classmethod
    def of(cls, matrix: Any, rows: Rows, names: Iterable[str] | None = None) -> Features:
        """Check an array, sparse matrix, tensor or dataframe, and hold it as 32-bit floats."""
        matrix = _as_floats(matrix)
        if matrix.ndim != 2 or matrix.shape[0] != len(rows) or not matrix.shape[1]:
            raise InputError(
                f"{len(rows):,} ids need one row of features each, "
                f"but the features have the shape {matrix.shape}"
            )
        if (row := _first_infinite_row(matrix)) is not None:
            raise InputError(f"row {row} of the features holds a value that is not finite")
        words = None if names is None else [*map(str, names)]
        if words is not None and len(words) != matrix.shape[1]:
            raise InputError(f"{matrix.shape[1]:,} features need as many names, not {len(words):,}")
        return cls(rows, matrix, words)

    @property
    def width(self) -> int:
        """The number of features."""
        return int(self.matrix.shape[1])

    @property
    def is_sparse(self) -> bool:
        """Whether `matrix` is a CSR array."""
        return not isinstance(self.matrix, np.ndarray)

    def take(self, kept: Mask) -> Features:
        """Return the rows of this block that a mask keeps."""
        if kept.all():
            return self
        return replace(self, rows=self.rows[kept], matrix=self.matrix[np.flatnonzero(kept)])


def merged(blocks: Iterable[Features], nodes: Nodes) -> tuple[Features, ...]:
    """Join the blocks that have the same columns and share a node type. A node's last row wins."""
    joined: list[Features] = []
    for block in (block for block in blocks if len(block.rows)):
        for at, other in enumerate(joined):
            if _have_same_columns(other, block, nodes):
                joined[at] = _stacked(other, block)
                break
        else:
            joined.append(block)
    return tuple(map(_without_repeats, joined))


def _have_same_columns(first: Features, second: Features, nodes: Nodes) -> bool:
    if any(getattr(first, part) != getattr(second, part) for part in ("width", "names")):
        return False
    return bool(len(np.intersect1d(nodes.type_codes[first.rows], nodes.type_codes[second.rows])))


def _stacked(first: Features, second: Features) -> Features:
    from scipy import sparse

    matrices = [first.matrix, second.matrix]
    matrix: Any
    if first.is_sparse and second.is_sparse:
        matrix = sparse.vstack(matrices, format="csr")
    else:
        matrix = np.vstack([m if isinstance(m, np.ndarray) else m.toarray() for m in matrices])
    return Features(np.concatenate([first.rows, second.rows]), matrix, first.names)


def _without_repeats(block: Features) -> Features:
    last = np.zeros(int(block.rows.max()) + 1, np.intp)
    last[block.rows] = np.arange(len(block.rows))
    return block.take(last[block.rows] == np.arange(len(block.rows)))


def _as_floats(matrix: Any) -> Any:
    try:
        with np.errstate(over="ignore"):
            if hasattr(matrix, "detach"):  # A tensor.
                matrix = matrix.detach().cpu().to_dense().float()
            if hasattr(matrix, "tocsr"):
                from scipy.sparse import csr_array

                counts = csr_array(matrix, dtype=np.float32, copy=True)
                counts.check_format()
                counts.sum_duplicates()
                counts.eliminate_zeros()
                return counts
            if hasattr(matrix, "iloc"):  # pandas has a missing value of its own.
                matrix = matrix.to_numpy(np.float32, na_value=np.nan)
            table = np.ascontiguousarray(matrix, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"features must be a matrix of numbers: {error}") from None
    return table[:, None] if table.ndim == 1 else table


def _first_infinite_row(matrix: Any) -> int | None:
    if not isinstance(matrix, np.ndarray):
        for entry in np.flatnonzero(~np.isfinite(matrix.data))[:1]:
            return int(np.searchsorted(matrix.indptr, entry, "right")) - 1
        return None
    for rows in row_blocks(*matrix.shape):
        if (infinite := np.isinf(matrix[rows])).any():
            return int(rows.start + infinite.any(axis=1).argmax())
    return None
