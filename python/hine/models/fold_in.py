"""The nodes of a graph that a fitted model has not seen, and their links."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hine._core import Csr, ThreadPool
from hine._utils.arrays import Doubles, Floats, sorted_distinct
from hine._utils.sparse import to_scipy
from hine.embedding import Embedding
from hine.errors import InputError
from hine.graph import Graph
from hine.graph.nodes import Nodes
from hine.models.weights import adjacency

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_SETTLING_STEPS = 8


class FoldIn:
    """A graph whose nodes are partly known. Its tables have a row for each of its own nodes."""

    def __init__(
        self, pool: ThreadPool, rows: NDArray[np.int64], graph: Graph, weights: Doubles
    ) -> None:
        self.pool, self.graph, self._weights = pool, graph, np.ascontiguousarray(weights)
        self._rows, self.is_new = rows, rows < 0
        self.are_linked = bool(np.any(self.is_new[graph.sources] & self.is_new[graph.targets]))

    def take(self, table: Floats) -> Floats:
        """Return the known nodes' rows of a fitted table, and zeros for the new nodes."""
        return np.where(self.is_new[:, None], 0, table[self._rows])

    def links(self, *, symmetric: bool = False) -> csr_array:
        """Return the weighted adjacency matrix."""
        rows = adjacency(self.pool, self.graph, self._weights, symmetric=symmetric)
        return to_scipy(rows)

    def usable(self, links: csr_array, table: Floats) -> Csr:
        """Return the new nodes' links to those nodes that have a row in `table` so far."""
        kept = links[self.is_new].multiply(table.any(axis=1)).tocsr()
        kept.eliminate_zeros()
        offsets, columns = kept.indptr.astype(np.uintp), kept.indices.astype(np.uint32)
        return Csr(offsets, columns, kept.data, len(table))

    def embedding(self, table: Floats) -> Embedding:
        """Return the new nodes' rows of `table`, once `spread` has filled in the zero ones."""
        self.spread(table)
        return Embedding(self.graph.nodes.take(self.is_new), table[self.is_new])

    def spread(self, table: Floats) -> None:
        """Give each new node whose row is zero the weighted mean of its neighbours' rows.

        Nodes are filled outwards from those that have rows, and then settle among themselves.
        """
        links = self.links(symmetric=True).astype(np.float64)
        filled = np.asarray(table.any(axis=1))
        waiting = self.is_new & ~filled
        free, front = waiting.copy(), np.flatnonzero(filled)

        def average(rows: NDArray[np.intp]) -> None:
            own = links[rows]
            own.data *= filled[own.indices]
            own.data /= np.repeat(own.sum(axis=1), np.diff(own.indptr))
            table[rows] = own.astype(np.float32) @ table

        while len(front := sorted_distinct((near := links[front].indices)[waiting[near]])):
            average(front)
            filled[front], waiting[front] = True, False
        linked = np.flatnonzero(free & filled & (links @ free > 0))
        for _ in range(_SETTLING_STEPS if len(linked) else 0):
            average(linked)


def known_rows(known: Nodes, given: Nodes) -> NDArray[np.int64]:
    """Return each node's row in a model, or -1. Refuse nodes that seem new only for their types."""
    rows = known.match(given)
    for row, key in enumerate(given.keys if (rows < 0).all() else ()):
        for kind in known.type_names:
            if known.get(key, kind) >= 0:
                raise InputError(
                    f"the model knows none of these nodes: {key!r} has the type {kind!r} there, "
                    f"and {given.type_at(row)!r} here"
                )
    return rows
