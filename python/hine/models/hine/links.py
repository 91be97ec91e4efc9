"""Likely links. A node picks a dimension, and the dimension picks a partner, as in the model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._core import Csr, ThreadPool, dense, graph
from hine._utils.arrays import Codes, Doubles, Floats, Mask, Rows, row_blocks
from hine._utils.sparse import dense_rows
from hine.errors import InputError
from hine.graph.edges import find_relations
from hine.graph.nodes import Nodes
from hine.models.hine.dimensions import Components
from hine.models.hine.explanations import ExplainedRanking, Explanation, introduce

_PRIOR_LINKS = 2
"""Added to each node's links in a relation, since one with none so far may yet get some."""
_STRAY_SHARE = 0.05
"""Links that follow popularity alone, beside those that follow the dimensions."""


@dataclass(frozen=True)
class _Relation:
    """One relation's links, and its ψ, which is made a few rows at a time."""

    starts: Rows
    ends: Rows
    arrivals: Csr
    """The links by their ends."""
    theta: Csr
    kinds: Codes
    totals: Floats
    """The links that lead to each type from each dimension."""

    @classmethod
    def of(cls, starts: Rows, ends: Rows, theta: Csr, kinds: Codes) -> _Relation:
        pool, types = ThreadPool(), np.arange(int(kinds.max()) + 1, dtype=np.uint32)

        def links_by(rows: Rows, count: int) -> Csr:
            size = max(count, len(kinds))
            square = graph.adjacency(pool, (size, rows, starts, None, None), [False])
            return Csr(square.offsets[: count + 1], square.columns, square.values, len(kinds))

        totals = dense.product_rows(pool, links_by(types[kinds[ends]], len(types)), types, theta)
        return cls(
            starts, ends, links_by(ends, len(kinds)), theta, kinds, np.maximum(totals, 1e-30)
        )

    def psi(self, nodes: NDArray[np.integer]) -> Iterator[tuple[slice, Floats]]:
        """Yield blocks of `nodes`, each with its rows of ψ. Equal nodes had best be together."""
        pool = ThreadPool()
        for block in row_blocks(len(nodes), self.theta.shape[1]):
            rows, repeats = np.unique(nodes[block].astype(np.uint32), return_inverse=True)
            links = dense.product_rows(pool, self.arrivals, rows, self.theta)
            yield block, (links / self.totals[self.kinds[rows]])[repeats]

    def log_expected(self, starts: NDArray[np.integer], ends: NDArray[np.integer]) -> Doubles:
        """Return the logarithm of the number of links expected from each start to its end."""
        leaving, arriving = (
            np.bincount(side, minlength=len(self.kinds)) + _PRIOR_LINKS
            for side in (self.starts, self.ends)
        )
        order, chances = np.argsort(ends), _STRAY_SHARE * arriving[ends] / arriving.sum()
        for block, psi in self.psi(ends[order]):
            pairs = order[block]
            chances[pairs] += np.vecdot(dense_rows(self.theta, starts[pairs]), psi)
        logs: Doubles = np.log(leaving[starts] * chances)
        return logs


class Links:
    """The edges that a model was fitted on, and the chances of others.

    The chance that a link from u leads to v is Σₖ θ_uk·ψ_kv. Here ψ_kv is v's share of the links
    that lead from dimension k to nodes of its type, each link counting in k by its start's θ.
    """

    def __init__(self, nodes: Nodes, theta: Csr, edges: dict[str, Any]) -> None:
        self.nodes, self.theta = nodes, theta
        self.sources: Rows = edges["sources"]
        self.targets: Rows = edges["targets"]
        self.codes: Codes = edges["relation_codes"]
        self.relations: tuple[str, ...] = edges["relation_names"]
        self.directed: list[str] = edges["directed"]
        self._last: dict[str, _Relation] = {}

    @cached_property
    def neighbours(self) -> Csr:
        """The symmetric adjacency matrix of all relations."""
        edges = (len(self.nodes), self.sources, self.targets, None, None)
        return graph.adjacency(ThreadPool(), edges, [True])

    def _relation(self, name: str) -> _Relation:
        """Return a relation. Its links lead both ways, unless it is directed within a type."""
        if (relation := self._last.get(name)) is None:
            [code], kinds = find_relations(self.relations, name), self.nodes.type_codes
            sources, targets = self.sources[own := self.codes == code], self.targets[own]
            back = (kinds[sources] != kinds[targets]) | (name not in self.directed)
            starts, ends = np.r_[sources, targets[back]], np.r_[targets, sources[back]]
            relation = _Relation.of(starts, ends, self.theta, kinds)
            self._last = {name: relation}
        return relation

    def _relation_to(self, kind: str) -> str:
        """Return the one relation that nodes of a type have."""
        is_kind = self.nodes.type_codes == self.nodes.type_names.index(kind)
        codes = np.unique(self.codes[is_kind[self.sources] | is_kind[self.targets]])
        if len(names := [self.relations[code] for code in codes]) != 1:
            raise InputError(f"{kind!r} is a node type: name one of its relations, {names}")
        return names[0]

    def _open_ends(self, row: int, name: str) -> Mask:
        """Mark the nodes of the types that a relation leads to from `row`, less its partners."""
        relation, kinds = self._relation(name), self.nodes.type_codes
        starts, start_kinds = np.array([row]), kinds[relation.starts]
        if kinds[row] not in start_kinds:
            starts = np.r_[self.targets[self.sources == row], self.sources[self.targets == row]]
        wanted = np.isin(kinds, kinds[relation.ends[np.isin(start_kinds, kinds[starts])]])
        if not wanted.any():
            raise InputError(
                f"{name!r} leads nowhere from {introduce(self.nodes, row)} or its neighbours"
            )
        wanted[relation.ends[np.isin(relation.starts, starts)]] = wanted[row] = False
        return wanted

    def suggest(self, row: int, name: str, k: int, components: Components) -> ExplainedRanking:
        """Return the `k` likeliest new partners of a node in a relation. See `HINE.suggest`."""
        ends = self.nodes.of_type(None)
        if name not in self.relations and name in self.nodes.type_names:
            ends, name = self.nodes.of_type(name), self._relation_to(name)
        relation, ends = self._relation(name), ends[self._open_ends(row, name)[ends]]
        [theta], chances = dense_rows(self.theta, np.array([row])), np.zeros(len(ends))
        for block, psi in relation.psi(ends):
            chances[block] = np.vecdot(psi, theta)
        best = ends[np.argsort(-chances, kind="stable")[: min(k, np.count_nonzero(chances))]]
        parts = (each for _, psi in relation.psi(best) for each in psi * theta)
        reasons = [
            Explanation.of(introduce(self.nodes, end), each, components)
            for end, each in zip(best, parts, strict=True)
        ]
        return ExplainedRanking(self.nodes, best, reasons)

    def score(
        self, sources: NDArray[np.integer], targets: NDArray[np.integer], name: str
    ) -> Doubles:
        """Return the logarithm of the number of links of a relation expected between each pair."""
        expected = self._relation(name).log_expected
        if name in self.directed:
            return expected(sources, targets)
        return (expected(sources, targets) + expected(targets, sources)) / 2
