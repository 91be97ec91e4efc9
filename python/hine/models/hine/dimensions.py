"""Dimensions as people read them: their top nodes, a name and a coherence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from hine._core import Csr
from hine._core.retrieval import ANY
from hine._utils.arrays import Doubles, Floats
from hine._utils.display import Printable, format_table
from hine._utils.parameters import Integer, require
from hine._utils.text import shorten
from hine.embedding import Ranking
from hine.graph.nodes import Nodes
from hine.retrieval.network import Network

COHERENCE_TOP = 10
_NAME_PARTS, _SHORT_NAME, _NAME_LENGTH = 3, 20, 28


@dataclass(frozen=True, repr=False)
class Dimension(Printable):
    """One dimension: a distribution over nodes.

    Attributes
    ----------
    index : int
    name : str
        Its anchor's name, or else its most distinctive nodes'.
    share : float
        Its share of all tokens' weight.
    top : dict
        For each node type, (id, probability) pairs with the most distinctive node first.
    """

    index: int
    name: str
    share: float
    top: dict[str, Ranking]
    _coherence: Callable[[int], float] = field(compare=False)

    @property
    def coherence(self) -> float:
        """The mean NPMI of its ten likeliest nodes sharing a neighbour, from −1 to 1."""
        return self._coherence(self.index)

    def lines(self) -> list[tuple[str, str]]:
        """Return each type with the names of its top nodes."""
        return [(kind, shorten(nodes.names)) for kind, nodes in self.top.items()] or [("", "")]

    def __repr__(self) -> str:
        title = f"Dimension {self.index}, {self.share:.1%} of the weight: {self.name}"
        return f"{title}\n{format_table(['type', 'top nodes'], self.lines())}"


class Dimensions(Printable, list[Dimension]):
    """A list of dimensions that prints as a table."""

    def __repr__(self) -> str:
        rows = [(each.index, each.share, each.coherence, each.name) for each in self]
        return format_table(["dimension", "share", "coherence", "name"], rows)


class Components:
    """φ, kept as the counts behind it.

    Parameters
    ----------
    counts : Csr
        The weight of each node's mentions in each dimension.
    given_names : dict
        The names that the user gave dimensions, by index.
    network : Network
    """

    def __init__(
        self,
        nodes: Nodes,
        counts: Csr,
        beta: float,
        given_names: dict[int, str],
        network: Network,
    ) -> None:
        self.nodes, self.counts, self.beta = nodes, counts, beta
        self.given_names, self.network = given_names, network
        self.dim = counts.shape[1]
        self._rows = np.repeat(
            np.arange(len(nodes), dtype=np.uint32), np.diff(counts.offsets).astype(np.int64)
        )
        self.totals = np.bincount(counts.columns, counts.values, self.dim)
        self._node_totals = np.bincount(self._rows, counts.values, len(nodes))

    def dense(self) -> Floats:
        """Return φ: each dimension's counts plus β, scaled to sum to 1."""
        phi = np.full((self.dim, len(self.nodes)), self.beta, np.float32)
        phi[self.counts.columns, self._rows] += self.counts.values
        phi /= (self.totals + self.beta * len(self.nodes))[:, None]
        return phi

    @cached_property
    def _entries(self) -> list[NDArray[np.intp]]:
        order = np.argsort(self.counts.columns.astype(np.uint16), kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.counts.columns, minlength=self.dim))[:-1])

    def _members(self, index: int) -> tuple[NDArray[np.uint32], Doubles]:
        entries = self._entries[index]
        return self._rows[entries], self.counts.values[entries].astype(np.float64)

    def describe(self, index: int, top: int) -> Dimension:
        """Return a dimension with its `top` nodes of each type.

        Nodes are ranked by their count there times the share of their mentions that fall there,
        so one that is common everywhere comes after one that belongs.
        """
        require("top", top, Integer(1))
        rows, counts = self._members(index)
        relevance = counts * counts / self._node_totals[rows]
        order = np.argsort(-relevance, kind="stable")
        rows, phi = (
            rows[order],
            (counts[order] + self.beta) / (self.totals[index] + self.beta * len(self.nodes)),
        )
        kinds, firsts = np.unique(codes := self.nodes.type_codes[rows], return_index=True)
        best = {kind: np.flatnonzero(codes == kind)[:top] for kind in kinds[np.argsort(firsts)]}
        by_type = {
            self.nodes.type_names[kind]: Ranking(self.nodes, rows[at], phi[at])
            for kind, at in best.items()
        }
        name = self.given_names.get(index) or self._name(rows[:500].tolist())
        return Dimension(
            index,
            name,
            float(self.totals[index] / (self.totals.sum() or 1)),
            by_type,
            self.coherence,
        )

    def _name(self, rows: list[int]) -> str:
        """Join three names, best first, preferring short ones and no more than two of a type."""
        seen: Counter[str] = Counter()

        def drawback(row: int) -> tuple[bool, bool, bool]:
            name = "" if self.nodes.given_names is None else self.nodes.given_names[row]
            is_long = len(self.nodes.label_at(row)) > _SHORT_NAME
            seen[kind := self.nodes.type_at(row)] += not is_long
            return not name, is_long, seen[kind] > 2

        labels = dict.fromkeys(self.nodes.label_at(row) for row in sorted(rows, key=drawback))
        return shorten([*labels][:_NAME_PARTS], _NAME_LENGTH, 100) or "(unused)"

    def coherence(self, index: int) -> float:
        """Return the coherence of a dimension's likeliest nodes."""
        rows, counts = self._members(index)
        best = rows[np.argsort(-counts, kind="stable")[:COHERENCE_TOP]]
        return coherence(self.network.index.rows(best, ANY), range(len(best)))


def coherence(adjacency: Csr, rows: Iterable[int]) -> float:
    """Return the mean over pairs of `rows` of the NPMI of being a random node's neighbour.

    That is log(p(a, b) / (p(a)·p(b))) / −log p(a, b): −1 for a pair that never shares a neighbour,
    0 for chance and 1 for always. With fewer than two rows the result is NaN.
    """
    nodes, offsets = adjacency.shape[1], adjacency.offsets
    lists = sorted(
        (np.unique(adjacency.columns[offsets[row] : offsets[row + 1]]) for row in rows), key=len
    )

    def npmi(few: NDArray[np.uint32], many: NDArray[np.uint32]) -> float:
        both = np.count_nonzero(many.take(np.searchsorted(many, few), mode="clip") == few)
        if both in (0, nodes):
            return 1 if both else -1
        return float(np.log(both * nodes / (len(few) * len(many))) / np.log(nodes / both))

    values = [npmi(*pair) for pair in combinations(lists, 2)]
    return float(np.mean(values)) if values else np.nan
