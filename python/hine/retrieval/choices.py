"""The nodes that a user names as askers, as candidates, or as pairs to leave out."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._core import Csr
from hine._utils.advice import warn
from hine._utils.arrays import Rows, as_objects
from hine._utils.categorical import Categorical
from hine._utils.parameters import Integer, require
from hine._utils.sparse import lists_of, take_rows
from hine._utils.text import counted, listed
from hine.errors import InputError
from hine.graph import Graph
from hine.graph.labels import find_rows
from hine.graph.nodes import Nodes
from hine.graph.report import ReadReport
from hine.io.table.frame import FrameTable, is_table
from hine.io.table.names import plain
from hine.retrieval.network import Network

_PAIR_NAMES = ("node", "id"), ("source", "target")


@dataclass(frozen=True)
class Request:
    """What the user asked for. The fields are the parameters of `HINE.suggest_each`."""

    k: int
    exclude: Any = None
    among: Iterable[Hashable] | None = None
    evidence: bool = False
    reveal: bool = False

    def __post_init__(self) -> None:
        require("k", self.k, Integer(1))
        for name in "exclude", "among":  # Each is read once for every type of asker.
            if isinstance(given := getattr(self, name), Iterator):
                object.__setattr__(self, name, list(given))

    def limits(self, network: Network, askers: Rows, candidates: Rows) -> tuple[Rows, Csr]:
        """Return the candidates that the user allows, and for each asker those to leave out."""
        excluded = _exclusions(network.nodes, askers, candidates, self.exclude, len(network))
        return _limited(network.nodes, candidates, self.among), excluded


def asker_rows(nodes: Nodes, askers: Iterable[Hashable]) -> Rows:
    """Return the row of each node, given by id, by name or as a (type, id or name) pair."""
    wanted = as_objects([askers] if isinstance(askers, str) else askers).tolist()
    if len(wanted) == 1:
        return np.array([nodes.index(wanted[0])], np.uint32)
    rows = nodes.rows_of_ids(wanted)
    for at in np.flatnonzero(rows < 0).tolist():
        rows[at] = nodes.index(wanted[at])
    return rows.astype(np.uint32)


def prefer_type(nodes: Nodes, askers: Iterable[Hashable], kind: str) -> list[Hashable]:
    """Return the askers, taking an id that several types have for the one of this type."""
    return [(kind, node) if nodes.get(node, kind) >= 0 else node for node in askers]


def _limited(nodes: Nodes, candidates: Rows, among: Iterable[Hashable] | None) -> Rows:
    """Return the `candidates` that are `among` the user's. Unknown nodes are passed over."""
    if among is None:
        return candidates
    given = as_objects([among] if isinstance(among, str) else among).tolist()
    rows = _rows_by_type(nodes, given, nodes.type_codes[candidates])
    if unknown := [repr(given[at]) for at in np.flatnonzero(rows < 0)]:
        if len(unknown) == len(given):
            raise InputError(
                f"the model knows none of the candidates, such as {listed(unknown, 3)}"
            )
        warn(f"passed over {counted(len(unknown), 'unknown candidate')}, such as {unknown[0]}")
    return candidates[np.isin(candidates, rows)]


def _exclusions(nodes: Nodes, askers: Rows, candidates: Rows, exclude: Any, width: int) -> Csr:
    """Return a row for each asker, with the nodes that `exclude` pairs it with, in either order."""
    if exclude is None:
        return lists_of([], [], (len(askers), width))
    kinds = nodes.type_codes[askers], nodes.type_codes[candidates]
    if isinstance(exclude, Graph):
        rows = nodes.match(exclude.nodes)
        first, second = rows[exclude.sources], rows[exclude.targets]
    else:
        columns, names = _columns_of(exclude, nodes.ids[askers])
        of_askers = {nodes.type_names[kind].casefold() for kind in np.unique(kinds[0])}
        if len(names) == 2 and plain(names[1]).removesuffix("id") in of_askers:
            columns = columns[::-1]
        first, second = (_rows_by_type(nodes, *each) for each in zip(columns, kinds, strict=True))
    known = (first >= 0) & (second >= 0)
    if len(first) and not ((first >= 0).any() and (second >= 0).any()):
        raise InputError("the model knows none of the pairs to exclude: check their ids and types")
    starts, ends = np.r_[first[known], second[known]], np.r_[second[known], first[known]]
    distinct, places = np.unique(askers, return_inverse=True)
    own = np.isin(starts, distinct)
    lists = lists_of(np.searchsorted(distinct, starts[own]), ends[own], (len(distinct), width))
    excluded: Csr = take_rows(lists, places)
    return excluded


def _columns_of(
    exclude: Any, askers: Sequence[Hashable] | NDArray[Any]
) -> tuple[list[list[Any]], list[str]]:
    """Return two columns of ids, and their names if they have any. One asker may list nodes."""
    if is_table(exclude) or isinstance(exclude, Mapping):
        table = FrameTable.of(exclude, ReadReport())
        names = [*map(plain, table.labels)]
        places = next(
            ([*map(names.index, pair)] for pair in _PAIR_NAMES if {*pair} <= {*names}), [0, 1]
        )
        if len(names) < 2:
            raise InputError("a table of pairs to exclude needs two columns")
        return table.read_objects(places), [table.labels[at] for at in places]
    rows = (
        [exclude]
        if isinstance(exclude, str)
        else [*(exclude.tolist() if hasattr(exclude, "tolist") else exclude)]
    )
    if all(isinstance(row, tuple | list) and len(row) == 2 for row in rows):
        return [[row[0] for row in rows], [row[1] for row in rows]], []
    if len(askers) == 1:
        return [[askers[0]] * len(rows), rows], []
    raise InputError("exclude takes pairs of nodes: a Graph, a table, or a list of pairs")


def _rows_by_type(nodes: Nodes, wanted: list[Any], kinds: NDArray[np.uint16]) -> NDArray[np.int64]:
    """Return the row of each node, or -1. An id that several types have means one of `kinds`."""
    distinct = Categorical.of(as_objects(wanted).tolist())
    rows = nodes.rows_of_ids(distinct.values)
    names = [nodes.type_names[kind] for kind in np.flatnonzero(np.bincount(kinds))]
    for at in np.flatnonzero(rows < 0).tolist():
        key = distinct.values[at]
        key = int(key) if isinstance(key, float) and key.is_integer() else key
        found = (nodes.get(each, name) for name in names for each in (key, str(key)))
        if (row := next((row for row in found if row >= 0), -1)) < 0:
            [row] = find_rows(nodes, [key]) if len(nodes.candidates(key)) == 1 else [-1]
        rows[at] = row
    return rows[distinct.codes]
