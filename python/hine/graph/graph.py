"""The `Graph` class."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hine import _core, limits
from hine.arrays import Codes, Doubles, Mask, Objects, Rows
from hine.convert.columns import Assembly, assemble
from hine.convert.sequences import edges_of, nodes_of
from hine.errors import InputError
from hine.files import PathLike, write_whole
from hine.nodes import Nodes


class Graph:
    """A graph with typed nodes and typed, weighted edges.

    Repeats of an edge add their weights, and an edge of zero weight is dropped. Edges are kept
    sorted by source, target and relation.

    Parameters
    ----------
    nodes : Nodes
    sources, targets : array of int
        The rows in `nodes` of each edge's ends.
    weights : array of float, optional
    relation_codes : array of int, optional
        Each edge's position in `relation_names`. Without them the pair of node types is the
        relation.
    relation_names : sequence of str
    directed : bool or iterable of str
        The relations that are read from source to target only.
    """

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
        ends = _indices(sources, len(nodes), "source"), _indices(targets, len(nodes), "target")
        limits.require_at_most(len(ends[0]), limits.MAX_EDGES, "edges")
        if len(ends[0]) != len(ends[1]):
            raise InputError("there must be as many sources as targets")
        if relation_codes is None:
            relation_codes, relation_names = _type_pairs(nodes, *ends, ordered=bool(directed))
        limits.require_at_most(len(relation_names), limits.MAX_RELATIONS, "relations")
        self.relation_names = tuple(relation_names)
        if isinstance(directed, bool):
            directed = self.relation_names if directed else ()
        self.directed = frozenset(self.relation_names[r] for r in self.relation_rows(directed))
        codes = _indices(relation_codes, len(relation_names), "relation", np.uint16)
        checked = None if weights is None else _checked_weights(weights)
        if len(codes) != len(ends[0]) or (checked is not None and len(checked) != len(codes)):
            raise InputError(f"{len(ends[0]):,} edges need as many relations and weights")
        self.sources: Rows
        self.targets: Rows
        self.relation_codes: Codes
        self.given_weights: Doubles | None
        self.sources, self.targets, self.relation_codes, self.given_weights = _core.graph.merge(
            _core.Workers(), (len(nodes), *ends, codes, checked)
        )
        with np.errstate(over="ignore"):
            if not np.isfinite(self.total_weight):
                raise InputError("the weights add up to more than a float can hold")

    @classmethod
    def from_assembly(cls, parts: Assembly, directed: bool | Iterable[str] | None = None) -> Graph:
        relations = parts.relations
        graph = cls(
            parts.nodes,
            parts.sources,
            parts.targets,
            weights=parts.weights,
            relation_codes=None if relations is None else relations.codes,
            relation_names=() if relations is None else relations.values.tolist(),
            directed=directed or False,
        )
        if directed is None and parts.directed is not None and relations is not None:
            graph.directed = frozenset(relations.values[np.unique(relations.codes[parts.directed])])
        return graph

    @classmethod
    def from_edges(
        cls,
        sources: Any,
        targets: Iterable[Hashable] | None = None,
        *,
        weights: Iterable[float] | None = None,
        relations: str | Iterable[str] | None = None,
        source_types: str | Iterable[str] | None = None,
        target_types: str | Iterable[str] | None = None,
        nodes: Iterable[Hashable] | Mapping[Hashable, str] | None = None,
        directed: bool | Iterable[str] = False,
    ) -> Graph:
        """Make a graph from two sequences of ids, or from one of (source, target) pairs."""
        if targets is None:
            sources, targets = zip(*sources, strict=True)
        edges = edges_of(sources, targets, weights, relations, source_types, target_types)
        table = None if nodes is None else nodes_of(nodes)
        return cls.from_assembly(assemble([edges], table), directed)

    def save(self, folder: PathLike) -> None:
        """Write ``edges.tsv`` and ``nodes.tsv``, which `read_graph` reads back."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        relations = np.array(self.relation_names, object)[self.relation_codes]
        edges = {"source": self.ids[self.sources], "target": self.ids[self.targets]}
        edges |= {"relation": relations, "weight": self.weights.astype(object)}
        if self.directed:
            edges["directed"] = np.array([str(r in self.directed).lower() for r in relations])
        nodes = {"node": self.ids, "type": self.types, "name": self.names}
        for name, table in {"nodes": nodes, "edges": edges}.items():
            rows = [table, *zip(*table.values(), strict=True)]
            with write_whole(Path(folder, f"{name}.tsv")) as draft:
                draft.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8")

    @property
    def ids(self) -> Objects:
        """Each node's id."""
        return self.nodes.ids

    @property
    def types(self) -> Objects:
        """Each node's type."""
        return self.nodes.types

    @property
    def names(self) -> Objects:
        """Each node's name, empty where it has none."""
        return self.nodes.names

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

    def relation_rows(self, relations: str | Iterable[str]) -> list[int]:
        """Return the positions of `relations` in `relation_names`."""
        wanted = [relations] if isinstance(relations, str) else list(relations)
        rows = {name: row for row, name in enumerate(self.relation_names)}
        for name in wanted:
            if name not in rows:
                known = ", ".join(self.relation_names)
                raise InputError(f"there is no relation {name!r}; the relations are {known}")
        return [rows[name] for name in wanted]

    def subgraph(
        self,
        *,
        types: str | Iterable[str] | None = None,
        relations: str | Iterable[str] | None = None,
        min_degree: int = 0,
    ) -> Graph:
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

    def select(self, *, nodes: Mask | None = None, edges: Mask | None = None) -> Graph:
        """Return the part that two boolean masks keep. An edge goes with either of its ends."""
        kept = np.ones(self.n_edges, bool) if edges is None else edges
        if nodes is not None:
            kept = kept & nodes[self.sources] & nodes[self.targets]
        sources, targets = self.sources[kept], self.targets[kept]
        if nodes is not None:
            new_rows = (np.cumsum(nodes) - 1).astype(np.uint32)
            sources, targets = new_rows[sources], new_rows[targets]
        return Graph(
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


def _indices(values: ArrayLike, limit: int, what: str, dtype: type = np.uint32) -> NDArray[Any]:
    array = np.asarray(values)
    whole = array.ndim == 1 and array.dtype.kind in "iu"
    if array.size and not (whole and array.min() >= 0 and array.max() < limit):
        raise InputError(f"each {what} must be a whole number from 0 to {limit - 1}")
    return np.ascontiguousarray(array, dtype)


def _checked_weights(values: ArrayLike) -> Doubles:
    weights = np.ascontiguousarray(values, np.float64)
    if len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        raise InputError(
            f"edge {bad[0]} has the weight {weights[bad[0]]}; a weight is finite and not negative"
        )
    return weights


def _type_pairs(
    nodes: Nodes, sources: Rows, targets: Rows, *, ordered: bool
) -> tuple[NDArray[np.integer], list[str]]:
    """Name each edge's relation after the types of its ends."""
    names = nodes.type_names
    if len(names) == 1:
        return np.zeros(len(sources), np.uint16), [f"{names[0]}-{names[0]}"]
    by_name = sorted(names)
    ranks = np.array([by_name.index(name) for name in names], np.uint32)[nodes.type_codes]
    first, second = ranks[sources], ranks[targets]
    if not ordered:
        first, second = np.minimum(first, second), np.maximum(first, second)
    pairs = first * len(names) + second
    found = np.unique(pairs)
    labels = [f"{by_name[pair // len(names)]}-{by_name[pair % len(names)]}" for pair in found]
    return np.searchsorted(found, pairs), labels


def _tally(codes: Codes, names: Sequence[str]) -> dict[str, int]:
    counts = np.bincount(codes, minlength=len(names)).tolist()
    return {name: count for name, count in zip(names, counts, strict=True) if count}
