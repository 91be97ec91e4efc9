"""Results that are lists in Python and tables everywhere else."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._utils.arrays import as_objects
from hine._utils.display import Printable, format_table
from hine._utils.files import PathLike
from hine._utils.frames import to_frame
from hine.graph.nodes import Nodes

_SHOWN_ROWS = 20


class Tabular(Printable):
    """A result that can become a dataframe or a file."""

    def columns(self) -> Mapping[str, NDArray[Any]]:
        """Return the table as an array for each column's name."""
        raise NotImplementedError

    def to_frame(self, backend: str = "pandas") -> Any:
        """Return the result as a table.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}

        Returns
        -------
        table
        """
        return to_frame(self.columns(), backend)

    def save(self, path: PathLike) -> None:
        """Write the table whole, or not at all.

        Parameters
        ----------
        path : path
            It ends in ``.csv`` or ``.parquet``.
        """
        from hine.io.results import write_table

        write_table(path, [self.columns()])

    def __repr__(self) -> str:
        columns = self.columns()
        shown = zip(*(column[:_SHOWN_ROWS].tolist() for column in columns.values()), strict=True)
        more = len(next(iter(columns.values()))) - _SHOWN_ROWS
        text = format_table([*columns], shown, widest=240)
        return text + f"\n... and {more:,} more rows" * (more > 0)


class Table(Tabular):
    """Named columns of one length. ``table["share"]`` is an array."""

    def __init__(self, columns: Mapping[str, NDArray[Any]]) -> None:
        self._columns = dict(columns)

    def columns(self) -> Mapping[str, NDArray[Any]]:
        """Return the table as an array for each column's name."""
        return self._columns

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name]

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())))


class Ranking(Tabular, list[tuple[Hashable, float]]):
    """A list of (id, score) pairs, best first, that prints as a table with types and names.

    Attributes
    ----------
    rows : list of int
        The nodes' rows in the embedding.
    asker : int
        The row of the node that asked, or -1 if no one node did.
    """

    def __init__(
        self, nodes: Nodes, rows: Iterable[int], scores: Iterable[float], asker: int = -1
    ) -> None:
        self.nodes, self.rows, self.asker = nodes, [*map(int, rows)], asker
        super().__init__(zip(nodes.ids[self.rows].tolist(), map(float, scores), strict=True))

    @property
    def node(self) -> Hashable:
        """The id of the node that asked, or None."""
        return None if self.asker < 0 else self.nodes.ids[self.asker]

    @property
    def types(self) -> list[str]:
        """Each node's type."""
        return [*map(self.nodes.type_at, self.rows)]

    @property
    def names(self) -> list[str]:
        """Each node's name, or its id if it has none."""
        return [*map(self.nodes.label_at, self.rows)]

    def columns(self) -> Mapping[str, NDArray[Any]]:
        """Return the columns ``node``, ``rank``, ``id``, ``name`` and ``score``."""
        return Rankings([self]).columns()

    def more_columns(self) -> dict[str, Iterable[Any]]:
        """Return any further columns of the table."""
        return {}

    def __repr__(self) -> str:
        if len(self) != len(self.rows):
            return list.__repr__(self)
        rows = zip(self, self.types, self.names, strict=True)
        table = [(score, kind, str(node), name) for (node, score), kind, name in rows]
        return format_table(["score", "type", "id", "name"], table)


class Rankings[Item: Ranking](Tabular, list[Item]):
    """A list with a ranking for each node that asked, which prints as one table."""

    def columns(self) -> Mapping[str, NDArray[Any]]:
        """Return ``node``, ``rank`` from 1, ``id``, ``name``, ``score`` and any ``evidence``."""
        lengths, pairs = np.array([*map(len, self)], np.intp), [*chain.from_iterable(self)]
        columns: dict[str, NDArray[Any]] = {
            "node": as_objects(each.node for each in self).repeat(lengths),
            "rank": np.arange(1, len(pairs) + 1) - np.repeat(np.cumsum(lengths) - lengths, lengths),
            "id": as_objects(id for id, _ in pairs),
            "name": as_objects(chain.from_iterable(each.names for each in self)),
            "score": np.array([score for _, score in pairs]),
        }
        more = [each.more_columns() for each in self]
        for name in more[0] if more else ():
            columns[name] = as_objects(chain.from_iterable(own[name] for own in more))
        return columns
