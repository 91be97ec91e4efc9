"""The edges that a model was fitted on, indexed for following paths."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hine import _core
from hine._core.retrieval import ANY, Index
from hine._utils.arrays import Codes, Floats, Rows
from hine._utils.text import listed
from hine.embedding import Embedding
from hine.errors import InputError
from hine.graph import Graph
from hine.graph.edges import find_relations
from hine.graph.nodes import Nodes

type Path = tuple[int, ...]
"""Steps. Step 2r follows relation r, step 2r + 1 a directed one backwards, and `ANY` every one."""


CODEWORD = "codeword"
"""The type of the helpers that stand for regions of the features' space."""


class Question(NamedTuple):
    """Which links are wanted: those that a step makes from nodes of one type."""

    step: int
    asking_type: int


class Network:
    """Nodes with their vectors, and edges without their weights.

    Parameters
    ----------
    embedding : Embedding
    edges : mapping
        ``sources``, ``targets``, ``relation_codes``, ``relation_names`` and ``directed``, as a
        `Graph` has them. Any ``helpers`` are nodes that stand for features. They come after the
        others, can be passed through, and are never offered.
    threads : int or None
    """

    def __init__(self, embedding: Embedding, edges: Mapping[str, Any], threads: int | None) -> None:
        self.embedding, self.nodes, self.threads = embedding, embedding.nodes, threads
        self.columns: tuple[Rows, Rows, Codes]
        self.columns = edges["sources"], edges["targets"], edges["relation_codes"]
        self.relations: tuple[str, ...] = tuple(edges["relation_names"])
        self.is_directed = [name in edges["directed"] for name in self.relations]
        self.helpers: Nodes = edges.get("helpers") or Nodes([], [], [])
        self.type_codes, self.type_names = self.nodes.type_codes, self.nodes.type_names
        if len(self.helpers):
            shifted = self.helpers.type_codes + np.uint16(len(self.type_names))
            self.type_codes = np.concatenate([self.type_codes, shifted])
            self.type_names += self.helpers.type_names

    @staticmethod
    def edges_of(graph: Graph) -> dict[str, Any]:
        """Return what a network needs of a graph's edges."""
        kept = ("sources", "targets", "relation_codes", "relation_names")
        return {name: getattr(graph, name) for name in kept} | {"directed": sorted(graph.directed)}

    def __len__(self) -> int:
        return len(self.type_codes)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("index", "_pool")}

    @property
    def pool(self) -> _core.ThreadPool:
        """The threads, which are kept between questions, but do not survive a fork."""
        owner, pool = vars(self).get("_pool", (None, None))
        if owner != (key := (os.getpid(), self.threads)):
            self._pool = key, (pool := _core.ThreadPool(self.threads))
        return pool  # type: ignore[no-any-return]

    @cached_property
    def index(self) -> Index:
        """Each node's neighbours by step."""
        return Index(self.pool, self.type_codes, self.columns, self.is_directed)

    @property
    def context(self) -> tuple[Index, Floats]:
        """What a ranker's kernels read."""
        return self.index, self.embedding.vectors

    @cached_property
    def degrees(self) -> Rows:
        """Each node's number of neighbours."""
        return self.index.degrees(ANY)

    @cached_property
    def link_counts(self) -> Rows:
        """Each node's number of edge ends, which is quicker than `degrees` as it needs no index."""
        return _core.retrieval.end_counts(self.pool, len(self), self.columns)

    @cached_property
    def components(self) -> Rows:
        """Each node's connected component."""
        everyone = np.arange(len(self), dtype=np.uint32)
        return _core.graph.components(self.pool, self.index.rows(everyone, ANY))

    @cached_property
    def end_types(self) -> list[list[tuple[int, int]]]:
        """For each relation, the (source type, target type) pairs that it has, commonest first."""
        pairs: list[list[tuple[int, int]]] = [[] for _ in self.relations]
        for relation, *types in _core.retrieval.end_types(self.pool, self.type_codes, self.columns):
            pairs[relation].append((types[0], types[1]))
        return pairs

    @cached_property
    def main_type(self) -> str:
        """The type that the graph is about: it has attributes, or is in the most relations."""
        nodes, scores = self.nodes, np.zeros(len(self.type_names))
        for pairs in self.end_types:
            for source, target in pairs:
                scores[[source, target]] += 1
                scores[source] += 0.01
        for values in nodes.attributes.values():
            scores[nodes.type_codes[~np.isnan(values)][:1]] += len(self.relations)
        return self.type_names[int(scores[: len(nodes.type_names)].argmax())]

    def with_helpers(self) -> Nodes:
        """Return the nodes, and after them the helpers."""
        own, helpers = self.nodes, self.helpers
        keys, names = np.r_[own.keys, helpers.keys], np.r_[own.names, helpers.names]
        nodes = Nodes(keys, self.type_codes, names, type_names=self.type_names, distinct=True)
        nodes.ids = np.r_[own.ids, helpers.ids]
        return nodes

    def inverse(self, step: int) -> int:
        """Return the step that leads back."""
        return step if step == ANY else step ^ self.is_directed[step // 2]

    def leads_to(self, step: int, kind: int) -> list[int]:
        """Return the types that a step leads to from a type, commonest first."""
        pairs = self.end_types[step // 2]
        turned = [(second, first) for first, second in pairs]
        pairs = turned if step % 2 else pairs if self.is_directed[step // 2] else pairs + turned
        return list(dict.fromkeys(end for start, end in pairs if start == kind))

    def question(self, relation: str, kind: int, *, reverse: bool = False) -> Question | None:
        """Return what a type asks of a relation, or None if the relation does not join that type.

        A type that only receives a directed relation asks for its sources.
        """
        [code] = find_relations(self.relations, relation)
        steps = [2 * code, self.inverse(2 * code)][:: -1 if reverse else 1]
        return next((Question(step, kind) for step in steps if self.leads_to(step, kind)), None)

    def relation_of(self, name: str, asking: int | None = None) -> tuple[str, str | None]:
        """Return the relation that a name stands for, and that name if it is a node type.

        Of a type's several relations, those that join it to the `asking` type are meant.
        """
        own = len(self.nodes.type_names)
        if name in self.relations or name not in self.nodes.type_names:
            pairs = zip(self.relations, self.end_types, strict=True)
            find_relations(
                [each for each, types in pairs if all(max(p) < own for p in types)], name
            )
            return name, None
        kind = self.nodes.type_names.index(name)
        joins = [
            (relation, {*pair})
            for relation, pairs in zip(self.relations, self.end_types, strict=True)
            for pair in pairs
            if kind in pair and max(pair) < own
        ]
        direct = [relation for relation, ends in joins if ends == {kind, asking}]
        found = [*dict.fromkeys(direct or [relation for relation, _ in joins])]
        if len(found) != 1:
            raise InputError(f"{name!r} is a node type: name one of its relations, {listed(found)}")
        return found[0], name
