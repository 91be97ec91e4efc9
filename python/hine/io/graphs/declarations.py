"""What the comments above an edge list declare: KONECT's, Matrix Market's and SNAP's."""

import re
from dataclasses import dataclass, field

import numpy as np

from hine._utils import limits
from hine._utils.arrays import as_objects
from hine._utils.categorical import Categorical
from hine.io.graphs.columns import EdgeColumns, NodeColumns
from hine.io.table import Cells, Table
from hine.io.table.text import TextTable

_KONECT = re.compile(r"%\s*(sym|asym|bip)\b.*\n(?:%\s*(\d+)\s+(\d+)\s+(\d+)\s*\n)?")
_SNAP_DIRECTION = re.compile(r"^#\s*(un)?directed\b", re.IGNORECASE | re.MULTILINE)
_SNAP_SIZE = re.compile(r"^#\s*Nodes:\s*\d+\s+Edges:\s*(\d+)\s*$", re.MULTILINE)


@dataclass
class Declaration:
    """What a file says of itself.

    Attributes
    ----------
    columns : dict
        The columns' roles, as the user would choose them.
    sides : (str, str), optional
        The types of the sources and of the targets, where those are different nodes.
    sizes : (int, int), optional
        How many sources and targets there are, each side counting from 1.
    entries : int, optional
    is_strict : bool
        Whether more entries than that, or higher ids, are errors. In some formats they are common.
    """

    columns: dict[str, int | None] = field(default_factory=dict)
    directed: bool | None = None
    sides: tuple[str, str] | None = None
    sizes: tuple[int, int] | None = None
    entries: int | None = None
    is_strict: bool = False

    def apply(self, edges: EdgeColumns, cells: Cells, table: Table) -> NodeColumns | None:
        """Check and complete the edges that were read, and return the nodes that are declared."""
        surplus = 0 if self.entries is None else len(edges) - self.entries
        if surplus < 0 or (self.is_strict and surplus):
            raise table.error(
                f"it declares {self.entries:,} entries and holds {len(edges):,}: if it was "
                "cut short on purpose, correct that number"
            )
        if self.directed is not None and edges.directed is None:
            edges.directed = np.full(len(edges), self.directed)
        edges.label(None, *self.sides or ())
        if self.sizes is None or not all(key.isdecimal() for key in edges.keys):
            return None
        limits.require_memory(200 * sum(self.sizes), f"a graph of {sum(self.sizes):,} nodes")
        numbers = edges.keys.astype(np.float64)
        for end, size in zip((edges.sources, edges.targets), self.sizes, strict=True):
            inside = ((numbers >= 1) & (numbers <= size))[end]
            if not (self.is_strict or inside.all()):
                return None
            cells.require(inside, f"the index {{:.0f}} is outside 1 to {size:,}", numbers[end])
        types = [
            side.values[0] if side else "" for side in (edges.source_types, edges.target_types)
        ]
        sides = dict(zip(types, self.sizes, strict=True))
        keys = [str(key) for size in sides.values() for key in range(1, size + 1)]
        codes = np.repeat(np.arange(len(sides), dtype=np.uint32), [*sides.values()])
        return NodeColumns(Categorical.of(keys), Categorical(codes, as_objects(sides)))


def declaration_of(table: Table) -> Declaration:
    """Read the lines above a text table."""
    if not isinstance(table, TextTable):
        return Declaration()
    if table.matrix_size is not None:
        return _matrix_market(table, table.matrix_size)
    if konect := _KONECT.match(table.preamble):
        has_sizes = konect[2] is not None
        return Declaration(
            {"source": 1, "target": 2, "weight": 3 if len(table.sample) > 2 else None},
            directed=konect[1] == "asym",
            sides=("left", "right") if konect[1] == "bip" else None,
            sizes=(int(konect[3]), int(konect[4])) if has_sizes else None,
            entries=int(konect[2]) if has_sizes else None,
        )
    direction, size = _SNAP_DIRECTION.search(table.preamble), _SNAP_SIZE.search(table.preamble)
    return Declaration(
        directed=not direction[1] if direction else None, entries=int(size[1]) if size else None
    )


def _matrix_market(table: TextTable, size: list[str]) -> Declaration:
    banner = table.preamble.partition("\n")[0].casefold().split()
    if (
        "coordinate" not in banner
        or "complex" in banner
        or len(size) != 3
        or not "".join(size).isdecimal()
    ):
        raise table.error(
            "a Matrix Market file must list real entries by their coordinates, below a line with "
            "the numbers of rows, columns and entries"
        )
    rows, columns, entries = map(int, size)
    return Declaration(
        {"source": 1, "target": 2, "weight": 3 if len(table.sample) > 2 else None},
        directed=rows == columns and "general" in banner,
        sides=None if rows == columns else ("row", "column"),
        sizes=(rows, columns),
        entries=entries,
        is_strict=True,
    )
