"""Columns held as codes into their distinct values, which is how ids and labels travel."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._utils.arrays import Rows, as_objects

_FEW = 5000
"""So many cells are numbered in less time than threads take to start."""


def number(values: NDArray[np.integer]) -> tuple[Rows, NDArray[np.intp]]:
    """Number distinct integers in order of appearance; return the codes and the first rows."""
    codes = _core.text.number_integers(_core.ThreadPool(), np.ascontiguousarray(values, np.uint64))
    highest = np.maximum.accumulate(codes)
    is_first = np.ones(len(codes), bool)
    is_first[1:] = highest[1:] > highest[:-1]
    return codes, np.flatnonzero(is_first)


def interleave(columns: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Return the cells of equally long columns, row by row."""
    return np.stack(columns, axis=1).reshape(-1)


def concatenate(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Join arrays end to end, with no copy if there is only one."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def cut(codes: Rows, lengths: Sequence[int]) -> list[Rows]:
    """Undo `concatenate`."""
    return np.split(codes, np.cumsum(lengths)[:-1])


class Categorical(NamedTuple):
    """A column as its distinct values, and each row's position among them."""

    codes: Rows
    values: NDArray[Any]

    @classmethod
    def of(cls, cells: Iterable[Hashable]) -> Categorical:
        """Number the distinct `cells` in order of appearance."""
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "iu":
            codes, firsts = number(cells)
            return cls(codes, as_objects(cells[firsts]))
        if isinstance(cells, list) and len(cells) > _FEW:
            numbering = _core.text.Numbering()
            with suppress(TypeError, UnicodeError):  # It takes only text that has UTF-8.
                codes = numbering.add(_core.ThreadPool(), cells)
                return cls(codes, numbering.take(np.arange(len(numbering), dtype=np.uint32)))
        seen: dict[Hashable, int] = {}
        codes = np.fromiter((seen.setdefault(cell, len(seen)) for cell in cells), np.uint32)
        return cls(codes, as_objects(seen))

    @classmethod
    def constant(cls, value: Hashable, rows: int) -> Categorical:
        """Return a column that holds one value."""
        return cls(np.zeros(rows, np.uint32), as_objects([value]))

    @classmethod
    def joined(cls, columns: Sequence[Categorical]) -> Categorical:
        """Return `columns` end to end."""
        if len(columns) == 1:
            return columns[0]
        merged = cls.of(np.concatenate([column.values for column in columns]).tolist())
        tables = cut(merged.codes, [len(column.values) for column in columns])
        codes = [table[column.codes] for table, column in zip(tables, columns, strict=True)]
        return cls(np.concatenate(codes), merged.values)

    @property
    def cells(self) -> NDArray[Any]:
        """Each row's value."""
        cells: NDArray[Any] = self.values[self.codes]
        return cells

    def renamed(self, values: Iterable[Hashable]) -> Categorical:
        """Return the column with new values, one for each old one. Equal ones merge."""
        merged = Categorical.of(values)
        return Categorical(merged.codes[self.codes], merged.values)

    def first_row(self, value: Hashable) -> int | None:
        """Return the first row that holds `value`, if any does."""
        for code in np.flatnonzero(self.values == value):
            if len(rows := np.flatnonzero(self.codes == code)):
                return int(rows[0])
        return None
