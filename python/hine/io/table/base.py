"""What every kind of table offers a reader."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._utils.categorical import Categorical
from hine.errors import InputError
from hine.graph.report import ReadReport


@dataclass
class Cells:
    """The columns that were read from a table.

    Attributes
    ----------
    groups : list of lists of Categorical
        The columns of a group share their values, which come in order of appearance, row by row.
    numbers : array of shape (rows, number columns)
    place : callable
        Names the file and the line, or the row, for a row's position.
    """

    groups: list[list[Categorical]]
    numbers: NDArray[Any]
    place: Callable[[int], str]

    def __len__(self) -> int:
        return len(self.numbers)

    def error(self, row: int, cause: str) -> InputError:
        """Return an error that names the place of `row`."""
        return InputError(f"{self.place(int(row))}: {cause}")

    def require(self, holds: NDArray[np.bool_], cause: str, values: NDArray[Any]) -> None:
        """Refuse the first row for which `holds` is false. Its value fills the {} in `cause`."""
        if not holds.all():
            row = int(np.argmin(holds))
            raise self.error(row, cause.format(values[row]))

    def require_filled(self, column: Categorical, what: str) -> None:
        """Refuse the first empty cell of `column`."""
        if (row := column.first_row("")) is not None:
            raise self.error(row, f"the {what} is empty")

    def require_distinct(self, column: Categorical, what: str) -> None:
        """Refuse the first repeat in a column that is a group of its own."""
        if len(column.values) < len(self):
            is_new = column.codes == np.arange(len(self))
            self.require(is_new, f"the {what} {{!r}} occurs more than once", column.cells)


class Table(ABC):
    """A table whose first rows have been looked at, and which can then be read once.

    Attributes
    ----------
    title : str
        What messages call it.
    names : list of str, or None for a table with no header
    sample : list of lists of str
        The first cells of each column.
    is_file : bool
        Ids from a file are text. Those of a table in memory keep their types.
    """

    title: str
    names: list[str] | None
    sample: list[list[str]]
    is_file: bool
    report: ReadReport
    layout: str

    @property
    def labels(self) -> list[str]:
        """What to call each column: its name, or else its number from 1."""
        return self.names or [str(at + 1) for at in range(len(self.sample))]

    @abstractmethod
    def read(
        self,
        ids: Sequence[int],
        texts: Sequence[int] = (),
        numbers: Sequence[int] = (),
        *,
        number_name: str = "value",
        dtype: type = np.float64,
        allow_missing: bool = False,
        least_width: int | None = None,
    ) -> Cells:
        """Read the `ids` columns as the first group, each of `texts` as one more, and `numbers`.

        `allow_missing` reads empty numbers as NaN. Rows of text may end after `least_width` cells.
        """

    @abstractmethod
    def read_objects(self, columns: Sequence[int]) -> list[list[Any]]:
        """Read columns as lists of Python objects, which in some tables are lists themselves."""

    def decimal_mark(self, columns: Sequence[int]) -> str | None:
        """Return the decimal mark of the text in some columns, if anything tells it."""
        return None

    def error(self, cause: str) -> InputError:
        """Return an error about the table as a whole."""
        return InputError(f"{self.title}: {cause}")

    def note(self, text: str) -> None:
        """Add a note on this table to the report."""
        self.report.notes.append(text)

    def describe(self, roles: Mapping[str, int]) -> None:
        """Say in the report which column plays each role."""
        played = ", ".join(f"{role} = column {self.labels[at]}" for role, at in roles.items())
        self.report.layouts.append(f"{self.title}: {self.layout}; {played}")
