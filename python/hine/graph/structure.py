"""What a graph holds, and the parts of it that can be taken."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hine import _core
from hine._utils import limits
from hine._utils.arrays import Codes, Doubles, Floats, Mask, Rows
from hine.errors import InputError
from hine.graph.edges import (
    checked_indices,
    checked_weights,
    find_relations,
    relation_totals,
    type_pairs,
)
from hine.graph.nodes import HasNodes, Nodes
from hine.graph.report import ReadReport


class Structure(HasNodes):
    """The nodes and edges of a `Graph`, which adds the ways in and out."""

    def __init__(
        self,
        nodes: Nodes,
        sources: ArrayLike,
        targets: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        relation_codes: ArrayLike | None = None,
        relation_names: Sequence[str] = (),
        directed: bool | Iterable[str] = False,
    ) -> None:
        self.nodes = nodes
        self.report = ReadReport()
        ends = (
            checked_indices(sources, len(nodes), "source"),
            checked_indices(targets, len(nodes), "target"),
        )
        limits.require_at_most(len(ends[0]), limits.MAX_EDGES, "edges")
        if len(ends[0]) != len(ends[1]):
            raise InputError("there must be as many sources as targets")
        if relation_codes is None:
            relation_codes, relation_names = type_pairs(nodes, *ends, ordered=bool(directed))
        limits.require_at_most(len(relation_names), limits.MAX_RELATIONS, "relations")
        self.relation_names = tuple(relation_names)
        if len(set(self.relation_names)) < len(self.relation_names):
            raise InputError("two relations have the same name")
        if isinstance(directed, bool | np.bool_):
            directed = self.relation_names if directed else ()
        self.directed = frozenset(self.relation_names[r] for r in self.relation_rows(directed))
        codes = checked_indices(relation_codes, len(relation_names), "relation", np.uint16)
        checked = None if weights is None else checked_weights(weights)
        if len(codes) != len(ends[0]) or (checked is not None and len(checked) != len(codes)):
            raise InputError(f"{len(ends[0]):,} edges need as many relations and weights")
        self.sources: Rows
        self.targets: Rows
        self.relation_codes: Codes
        self.given_weights: Doubles | None
        self.sources, self.targets, self.relation_codes, self.given_weights = _core.graph.merge(
            _core.ThreadPool(), (len(nodes), *ends, codes, checked)
        )
        with np.errstate(over="ignore"):
            if not np.isfinite(self.total_weight):
                raise InputError("the weights add up to more than a float can hold")

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    @property
    def n_edges(self) -> int:
        return len(self.sources)

    @property
    def weights(self) -> Doubles:
        """Each edge's weight."""
        if self.given_weights is None:
            return np.broadcast_to(np.float64(1), self.n_edges)
        return self.given_weights

    @property
    def total_weight(self) -> float:
        return float(self.n_edges if self.given_weights is None else self.given_weights.sum())

    @property
    def node_types(self) -> dict[str, int]:
        """The number of nodes of each type."""
        return _tally(self.nodes.type_codes, self.nodes.type_names)

    @property
    def relations(self) -> dict[str, int]:
        """The number of edges of each relation."""
        return _tally(self.relation_codes, self.relation_names)

    def degrees(self) -> NDArray[np.int64]:
        """Return the number of edge ends at each node."""
        leaving = np.bincount(self.sources, minlength=self.n_nodes)
        return leaving + np.bincount(self.targets, minlength=self.n_nodes)

    def relation_totals(self, node_factors: Floats | None = None) -> tuple[Doubles, Doubles]:
        """Add up the edges of each relation.

        Parameters
        ----------
        node_factors : array of shape (nodes,), optional
            If given, an edge adds the product of its ends' factors to its relation's size, not 1.

        Returns
        -------
        sizes, weights : array of shape (relations,)
            In the order of `relation_names`.
        """
        edges = self.sources, self.targets, self.relation_codes, self.given_weights
        return relation_totals(edges, len(self.relation_names), node_factors)

    def relation_rows(self, relations: str | Iterable[str]) -> list[int]:
        """Return the positions of `relations` in `relation_names`."""
        return find_relations(self.relation_names, relations)

    def subgraph(
        self,
        *,
        types: str | Iterable[str] | None = None,
        relations: str | Iterable[str] | None = None,
        min_degree: int = 0,
    ) -> Self:
        """Return the part with the given node types and relations.

        Every node of the result has at least `min_degree` edge ends in it, so nodes are dropped
        until that holds. Choosing relations alone keeps every node.
        """
        nodes = np.zeros(self.n_nodes, bool)
        nodes[self.nodes.of_type(types)] = True
        edges = np.ones(self.n_edges, bool)
        if relations is not None:
            edges = np.isin(self.relation_codes, self.relation_rows(relations))
        part = self.select(nodes=nodes, edges=edges)
        while min_degree and not (enough := part.degrees() >= min_degree).all():
            part = part.select(nodes=enough)
        return part

    def select(self, *, nodes: Mask | None = None, edges: Mask | None = None) -> Self:
        """Return the part that two boolean masks keep. An edge goes with either of its ends."""
        kept = np.ones(self.n_edges, bool) if edges is None else edges
        if nodes is not None:
            kept = kept & nodes[self.sources] & nodes[self.targets]
        sources, targets = self.sources[kept], self.targets[kept]
        if nodes is not None:
            new_rows = (np.cumsum(nodes) - 1).astype(np.uint32)
            sources, targets = new_rows[sources], new_rows[targets]
        return type(self)(
            self.nodes if nodes is None else self.nodes.take(nodes),
            sources,
            targets,
            weights=None if self.given_weights is None else self.given_weights[kept],
            relation_codes=self.relation_codes[kept],
            relation_names=self.relation_names,
            directed=self.directed,
        )

    def __repr__(self) -> str:
        def listed(counts: dict[str, int]) -> str:
            shown = [f"{name} {count:,}" for name, count in list(counts.items())[:6]]
            return ", ".join(shown + ["..."] * (len(counts) > len(shown)))

        return (
            f"<Graph of {self.n_nodes:,} nodes ({listed(self.node_types)}) "
            f"and {self.n_edges:,} edges ({listed(self.relations)})>"
        )


def _tally(codes: Codes, names: Sequence[str]) -> dict[str, int]:
    counts = np.bincount(codes, minlength=len(names)).tolist()
    return {name: count for name, count in zip(names, counts, strict=True) if count}
