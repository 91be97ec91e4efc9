"""Edges and nodes as columns, and their assembly into one numbered set of nodes.

Every file format and every converter ends here, so they all follow one rule: nodes come in the
node table's order, then in order of first appearance in the edges, source before target.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hine import limits
from hine.arrays import Doubles, Mask, Objects, Rows
from hine.errors import InputError
from hine.nodes import DEFAULT_TYPE, Nodes, as_objects


class Coded(NamedTuple):
    """A column as its distinct values, and each row's position among them."""

    codes: Rows
    values: Objects

    @classmethod
    def of(cls, cells: Iterable[Hashable]) -> Coded:
        """Number the distinct `cells` in order of appearance."""
        seen: dict[Hashable, int] = {}
        codes = np.fromiter((seen.setdefault(cell, len(seen)) for cell in cells), np.uint32)
        return cls(codes, as_objects(seen))

    @classmethod
    def constant(cls, value: Hashable, rows: int) -> Coded:
        """Return a column that holds one value."""
        return cls(np.zeros(rows, np.uint32), as_objects([value]))

    @classmethod
    def joined(cls, columns: Sequence[Coded]) -> Coded:
        """Return `columns` end to end."""
        if len(columns) == 1:
            return columns[0]
        merged = cls.of(np.concatenate([column.values for column in columns]).tolist())
        tables = _cut(merged.codes, [len(column.values) for column in columns])
        codes = [table[column.codes] for table, column in zip(tables, columns, strict=True)]
        return cls(np.concatenate(codes), merged.values)

    @property
    def cells(self) -> Objects:
        """Each row's value."""
        return self.values[self.codes]


@dataclass
class EdgeColumns:
    """The edges of one table.

    Attributes
    ----------
    keys : array of objects
        The distinct ids, in order of first appearance.
    sources, targets : array of uint32
        Positions in `keys`.
    source_types, target_types : Coded, optional
        An empty type means that the table does not say.
    directed : array of bool, optional
        What the table itself says of each edge.
    """

    keys: Objects
    sources: Rows
    targets: Rows
    weights: Doubles | None = None
    relations: Coded | None = None
    source_types: Coded | None = None
    target_types: Coded | None = None
    directed: Mask | None = None

    def __len__(self) -> int:
        return len(self.sources)


@dataclass
class NodeColumns:
    """The rows of a node table. An empty type means that the table does not say."""

    keys: Coded
    types: Coded | None = None
    names: Objects | None = None


@dataclass
class Assembly:
    """The arguments of `Graph`, and notes on what was done to get them."""

    nodes: Nodes
    sources: Rows
    targets: Rows
    weights: Doubles | None = None
    relations: Coded | None = None
    directed: Mask | None = None
    notes: list[str] = field(default_factory=list)


def number(values: NDArray[np.integer]) -> tuple[Rows, NDArray[np.intp]]:
    """Number distinct integers in order of appearance; return the codes and the first rows."""
    _, firsts, codes = np.unique(values, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return np.argsort(order).astype(np.uint32)[codes], firsts[order]


def interleave(sources: NDArray[Any], targets: NDArray[Any]) -> NDArray[Any]:
    """Return the first source, the first target, the second source, and so on."""
    return np.stack([sources, targets], axis=1).reshape(-1)


def assemble(parts: Sequence[EdgeColumns], table: NodeColumns | None = None) -> Assembly:
    """Number the nodes of edge tables and a node table, and join the edges."""
    limits.require_at_most(sum(map(len, parts)), limits.MAX_EDGES, "edges")
    mentions, ends = zip(*map(_distinct_ends, parts), strict=True)
    listed = [] if table is None else [table]
    nodes, rows, notes = _resolve([*listed, *mentions], has_table=table is not None)
    if rows is not None:
        pairs = zip(rows[len(listed) :], ends, strict=True)
        ends = tuple((new[sources], new[targets]) for new, (sources, targets) in pairs)
    sources, targets = map(_concatenate, zip(*ends, strict=True))
    assembly = Assembly(nodes, sources, targets, notes=notes)
    if any(part.weights is not None for part in parts):
        weights = [np.ones(len(part)) if part.weights is None else part.weights for part in parts]
        assembly.weights = _concatenate(weights)
    if any(part.directed is not None for part in parts):
        flags = [np.zeros(len(p), bool) if p.directed is None else p.directed for p in parts]
        assembly.directed = _concatenate(flags)
    if relations := [part.relations for part in parts if part.relations is not None]:
        if len(relations) < len(parts):
            raise InputError("some of the edge tables have a relation column and some have none")
        assembly.relations = Coded.joined(relations)
    return assembly


def _concatenate(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _cut(array: Rows, lengths: Sequence[int]) -> list[Rows]:
    return np.split(array, np.cumsum(lengths)[:-1])


def _types_or_blank(types: Coded | None, rows: int) -> Coded:
    return Coded.constant("", rows) if types is None else types


def _distinct_ends(edges: EdgeColumns) -> tuple[NodeColumns, tuple[Rows, Rows]]:
    """Return the distinct (type, key) pairs at the edges' ends, and each end's row among them."""
    keys = Coded(np.arange(len(edges.keys), dtype=np.uint32), edges.keys)
    sides = edges.source_types, edges.target_types
    if sides[0] is None and sides[1] is None:
        return NodeColumns(keys), (edges.sources, edges.targets)
    types = Coded.joined([_types_or_blank(side, len(edges)) for side in sides])
    kinds = interleave(types.codes[: len(edges)], types.codes[len(edges) :])
    ends = interleave(edges.sources, edges.targets)
    rows, firsts = number(kinds.astype(np.uint64) << np.uint64(32) | ends)
    distinct = NodeColumns(Coded(ends[firsts], edges.keys), Coded(kinds[firsts], types.values))
    return distinct, (rows[::2], rows[1::2])


def _resolve(
    tables: Sequence[NodeColumns], *, has_table: bool
) -> tuple[Nodes, list[Rows] | None, list[str]]:
    """Return the nodes that `tables` mention, each table's rows among them, and notes."""
    if len(tables) == 1 and tables[0].types is None:
        return Nodes(tables[0].keys.values, distinct=True), None, []
    lengths = [len(table.keys.codes) for table in tables]
    keys = Coded.joined([table.keys for table in tables])
    types = Coded.joined([_types_or_blank(t.types, len(t.keys.codes)) for t in tables])
    types = _complete_types(keys, types)
    limits.require_at_most(len(types.values), limits.MAX_TYPES, "node types")
    rows, firsts = number(types.codes.astype(np.uint64) << np.uint64(32) | keys.codes)
    pieces, notes, names = _cut(rows, lengths), [], None
    if has_table:
        listed = int(pieces[0].max()) + 1 if lengths[0] else 0
        if listed < lengths[0]:
            notes.append(f"merged {lengths[0] - listed:,} repeated rows of the node table")
        if listed < len(firsts):
            example = keys.values[keys.codes[firsts[listed]]]
            notes.append(
                f"added {len(firsts) - listed:,} nodes that the node table lacks, "
                f"such as {example!r}"
            )
        if (given := tables[0].names) is not None and (named := np.flatnonzero(given != "")).size:
            names = np.full(len(firsts), "", object)
            names[pieces[0][named[::-1]]] = given[named[::-1]]
    kinds, first_of_kind = number(types.codes[firsts])
    nodes = Nodes(
        keys.values[keys.codes[firsts]],
        kinds,
        names,
        type_names=types.values[types.codes[firsts[first_of_kind]]].tolist() or [DEFAULT_TYPE],
        distinct=len(firsts) == len(keys.values),
    )
    return nodes, pieces, notes


def _complete_types(keys: Coded, types: Coded) -> Coded:
    """Give each mention with no type the type that its key has elsewhere, or else the default."""
    names = Coded.of([DEFAULT_TYPE, *(str(name) or DEFAULT_TYPE for name in types.values)])
    codes, given = names.codes[1:][types.codes], (types.values != "")[types.codes]
    type_of_key = np.zeros(len(keys.values), np.uint32)
    type_of_key[keys.codes[given]] = codes[given]
    found = type_of_key[keys.codes]
    in_two_types = np.zeros(len(keys.values), bool)
    in_two_types[keys.codes[given & (found != codes)]] = True
    if len(unclear := keys.codes[~given & in_two_types[keys.codes]]):
        kinds = names.values[np.unique(codes[given & (keys.codes == unclear[0])])]
        raise InputError(
            f"the id {keys.values[unclear[0]]!r} is ambiguous: it has more than one type "
            f"({', '.join(kinds)}), so give every table a type for it: the columns source_type "
            "and target_type for edges, and type for nodes"
        )
    return Coded(np.where(given, codes, found), names.values)
