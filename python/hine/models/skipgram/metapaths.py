"""Metapaths: reading them, deriving them from a graph, and turning them into a walker's states."""

from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np

from hine._core import Csr
from hine._utils import limits
from hine._utils.arrays import Rows
from hine.errors import ParameterError
from hine.graph.nodes import Nodes

type Metapath = list[int]

MAX_TYPES = 256


class Schema:
    """The steps between node types that a graph's edges allow. Types are numbered as in `names`."""

    def __init__(self, nodes: Nodes, adjacency: Csr) -> None:
        self.names, self.kinds = nodes.type_names, np.ascontiguousarray(nodes.type_codes)
        count = len(self.names)
        limits.require_at_most(count, MAX_TYPES, "node types for metapaths")
        limits.require_memory(17 * count * len(nodes), "walking along metapaths")
        # Which types each node has an edge to.
        self._reaches = np.zeros((len(nodes), count), bool)
        degrees = np.diff(adjacency.offsets).astype(np.intp)
        sources = np.repeat(np.arange(len(nodes), dtype=np.uint32), degrees)
        self._reaches[sources, self.kinds[adjacency.columns]] = True
        self._linked = np.array([self._reaches[self.kinds == k].sum(axis=0) for k in range(count)])
        self.steps = [(int(a), int(b)) for a, b in np.argwhere(self._linked)]

    def derive(self) -> list[Metapath]:
        """Return metapaths that take every step: there and back, and through each middle type.

        For papers with authors and venues, those are author-paper-author, venue-paper-venue and
        author-paper-venue-paper-author. A step with no way back is a metapath of its own.
        """
        paths, both_ways = [], (self._linked > 0) & (self._linked.T > 0)
        for a, b in self.steps:
            if a == b or not both_ways[a, b]:
                paths.append([a, b])
            elif a < b:
                paths.append([a, b, a])
        for middle, row in enumerate(both_ways):
            ends = [end for end in np.flatnonzero(row).tolist() if end != middle]
            paths += [[a, middle, b, middle, a] for a, b in combinations(ends, 2)]
        return paths

    def parse(self, given: object) -> list[Metapath]:
        """Return the user's metapaths, or raise an error that lists the valid steps."""
        if isinstance(given, str):
            given = given.split(",")
        if not isinstance(given, Sequence) or not given:
            raise self._refusal(f"metapaths must be lists of node types, not {given!r}")
        if all(isinstance(item, str) and (item in self.names or "-" not in item) for item in given):
            given = [given]
        return [self._checked(path) for path in given]

    def _checked(self, names: object) -> Metapath:
        if isinstance(names, str):
            names = [name.strip() for name in names.split("-")]
        if not isinstance(names, Sequence) or len(names) < 2:
            raise self._refusal(f"a metapath needs two node types or more, not {names!r}")
        for name in names:
            if name not in self.names:
                raise self._refusal(f"a metapath holds {name!r}, which is not a node type")
        path = [self.names.index(name) for name in names]
        for a, b in pairwise(path):
            if not self._linked[a, b]:
                raise self._refusal(f"no edge leads from {self.names[a]} to {self.names[b]}")
        return path

    def _refusal(self, cause: str) -> ParameterError:
        steps = ", ".join(f"{self.names[a]}-{self.names[b]}" for a, b in self.steps)
        return ParameterError(f"{cause}; the valid steps are {steps}")

    @staticmethod
    def states(paths: list[Metapath]) -> list[tuple[int, int | None]]:
        """Return each place in each metapath, as its type and the place that follows it."""
        states: list[tuple[int, int | None]] = []
        for path in paths:
            first, repeats = len(states), path[0] == path[-1]
            kinds = path[:-1] if repeats else path
            states += [(kind, first + at + 1) for at, kind in enumerate(kinds[:-1])]
            states.append((kinds[-1], first if repeats else None))
        return states

    def starts(self, paths: list[Metapath]) -> Rows:
        """Return the nodes that can take a step of one of `paths`."""
        taken = np.zeros(self._linked.shape, bool)
        for path in paths:
            taken[path[:-1], path[1:]] = True
        return np.flatnonzero((self._reaches & taken[self.kinds]).any(axis=1)).astype(np.uint32)
