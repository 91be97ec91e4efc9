"""Search by cosine similarity, and its printable result."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from hine import _core
from hine._utils.arrays import Floats, Rows, scale_to_unit_length
from hine._utils.display import Printable, format_table
from hine._utils.parameters import Integer, require
from hine.graph.nodes import Nodes


class Ranking(Printable, list[tuple[Hashable, float]]):
    """A list of (id, score) pairs, best first, that prints as a table with types and names."""

    def __init__(self, nodes: Nodes, rows: Iterable[int], scores: Iterable[float]) -> None:
        self.rows = [int(row) for row in rows]
        self.types = [nodes.type_at(row) for row in self.rows]
        self.names = [nodes.label_at(row) for row in self.rows]
        super().__init__(zip(nodes.ids[self.rows], map(float, scores), strict=True))

    def __repr__(self) -> str:
        if len(self) != len(self.rows):
            return super().__repr__()
        rows = zip(self, self.types, self.names, strict=True)
        table = [(score, kind, str(node), name) for (node, score), kind, name in rows]
        return format_table(["score", "type", "id", "name"], table)


def rank_by_cosine(
    nodes: Nodes,
    vectors: Floats,
    queries: Floats,
    candidates: Rows,
    k: int,
    skipped: Sequence[Sequence[int]],
) -> list[Ranking]:
    """Rank the `k` nearest `candidates` to each query, leaving out that query's `skipped` rows."""
    require("k", k, Integer(1))
    depth = min(k + max(map(len, skipped), default=0), len(candidates))
    if not depth:
        return [Ranking(nodes, [], []) for _ in queries]
    units = scale_to_unit_length(np.array(queries, np.float32, order="C"))
    found, scores = _core.dense.nearest(_core.ThreadPool(), units, vectors, candidates, depth, True)
    rankings = []
    counts = np.where(units.any(axis=1), k, 0)  # Nothing is like a vector of zeros.
    for rows, values, skip, count in zip(
        found.tolist(), scores.tolist(), skipped, counts, strict=True
    ):
        kept = [at for at, row in enumerate(rows) if row not in skip][:count]
        rankings.append(Ranking(nodes, [rows[at] for at in kept], [values[at] for at in kept]))
    return rankings
