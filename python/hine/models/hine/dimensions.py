"""Dimensions as people read them: their top nodes, a name and a coherence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, islice

import numpy as np
from numpy.typing import NDArray

from hine._core import Csr
from hine._core.retrieval import ANY
from hine._utils.arrays import Doubles, Floats, Rows, largest_first, sorted_distinct
from hine._utils.display import Printable, format_table
from hine._utils.parameters import Integer, require
from hine._utils.sparse import densify, stack_rows, take_rows
from hine._utils.text import shorten
from hine.embedding import Ranking
from hine.models.hine.naming import Namer
from hine.retrieval.network import Network

COHERENCE_TOP = 10


@dataclass(frozen=True, repr=False)
class Dimension(Printable):
    """One dimension: a distribution over nodes.

    Attributes
    ----------
    index : int
    name : str
        The name that you gave it, or else its most distinctive nodes'.
    share : float
        Its share of all tokens' weight.
    top : dict
        For each node type, (id, probability) pairs with the most distinctive node first.
    """

    index: int
    name: str
    share: float
    top: dict[str, Ranking]
    _components: Components = field(compare=False)

    @property
    def coherence(self) -> float:
        """The mean NPMI of its ten likeliest nodes sharing a neighbour, from −1 to 1."""
        return self._components.coherence(self.index)

    def typical(self, type: str | Iterable[str] | None = None, k: int = 5) -> Ranking:
        """Return the nodes that belong most wholly to this dimension, such as papers to read first.

        Parameters
        ----------
        type : str or list of str, optional
            By default the graph's main type.
        k : int

        Returns
        -------
        Ranking
            (id, share) pairs. Among like shares, nodes with more edges come first.
        """
        return self._components.typical(self.index, type, k)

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
    network : Network
    theta : Csr
    counts : (Csr, Csr or None)
        The weight of each node's mentions in each dimension; and of each named word's.
    names : (dict, list of str or None)
        The names that the user gave dimensions, by index; and the types to name the others by.
    """

    def __init__(
        self,
        network: Network,
        theta: Csr,
        counts: tuple[Csr, Csr | None],
        beta: float,
        names: tuple[dict[int, str], list[str] | None],
    ) -> None:
        self.network, self.theta, self.beta, self.given_names = network, theta, beta, names[0]
        self.nodes, self.counts, self.dim = network.nodes, counts[0], theta.shape[1]
        mentions = self.counts
        if counts[1] is not None and len(counts[1].values):
            self.nodes, mentions = network.with_helpers(), stack_rows(counts)
        self._by_dimension, self._node_totals = (
            mentions.transposed(),
            mentions.row_sums(network.pool),
        )
        self.totals = self._by_dimension.row_sums(network.pool)
        self._namer, self._names = Namer(self.nodes, names[1]), dict[int, str]()

    def dense(self) -> Floats:
        """Return φ: each dimension's counts plus β, scaled to sum to 1."""
        counts = self.counts.transposed()
        phi = densify(counts, np.zeros(counts.shape, np.float32))
        phi += np.float32(self.beta)
        phi /= (counts.row_sums(self.network.pool) + self.beta * counts.shape[1])[:, None]
        return phi

    def _members(self, index: int) -> tuple[Rows, Doubles]:
        """Return the nodes that are mentioned in a dimension, and their counts there."""
        row = take_rows(self._by_dimension, np.array([index]))
        return row.columns, row.values.astype(np.float64)

    def _distinctive(self, index: int, top: int) -> Iterator[tuple[int, Rows, Doubles, Doubles]]:
        """Yield each type with its `top` nodes, their counts, and how distinctive they are.

        That is a node's count times the share of its mentions that fall here, so one that is common
        everywhere comes after one that belongs.
        """
        rows, counts = self._members(index)
        relevance, codes = counts * counts / self._node_totals[rows], self.nodes.type_codes[rows]
        order = np.argsort(codes, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(rows) else []
        by_type = [own[largest_first(relevance[own], top)] for own in groups]
        for own in sorted(by_type, key=lambda own: -relevance[own[0]]):
            yield int(codes[own[0]]), rows[own], counts[own], relevance[own]

    def name(self, index: int) -> str:
        """Return the name that the user gave a dimension, or else one made of its nodes'."""
        if index not in self._names:
            found = [*islice(self._distinctive(index, 30), 30)]
            rows, scores = (np.concatenate([[], *(each[at] for each in found)]) for at in (1, 3))
            rows = rows.astype(np.uint32)
            # A tag of two films may be all in one dimension, and yet say little of it.
            support = np.square(self.network.link_counts[rows], dtype=float)
            self._names[index] = self._namer.name(rows, scores * support / (support + 200))
        return self.given_names.get(index) or self._names[index]

    def describe(self, index: int, top: int) -> Dimension:
        """Return a dimension with its `top` nodes of each type."""
        require("top", top, Integer(1))
        total = self.totals[index] + self.beta * len(self.nodes)
        by_type = {
            self.nodes.type_names[kind]: Ranking(self.nodes, rows, (counts + self.beta) / total)
            for kind, rows, counts, _ in self._distinctive(index, top)
        }
        share = float(self.totals[index] / (self.totals.sum() or 1))
        return Dimension(index, self.name(index), share, by_type, self)

    @cached_property
    def _theta_by_dimension(self) -> Csr:
        return self.theta.transposed()

    def typical(self, index: int, types: str | Iterable[str] | None, k: int) -> Ranking:
        """See `Dimension.typical`."""
        require("k", k, Integer(1))
        network, members = self.network, take_rows(self._theta_by_dimension, np.array([index]))
        is_wanted = network.nodes.has_type(types or network.main_type)[members.columns]
        rows, shares = members.columns[is_wanted], members.values[is_wanted]
        # A node with few edges falls into one dimension too easily.
        degrees = network.degrees[rows]
        best = largest_first(shares * degrees / (degrees + 5), k)
        return Ranking(network.nodes, rows[best], shares[best])

    def coherence(self, index: int) -> float:
        """Return the coherence of a dimension's likeliest nodes."""
        rows, counts = self._members(index)
        best = rows[largest_first(counts, COHERENCE_TOP)]
        return coherence(self.network.index.rows(best, ANY), range(len(best)))


def coherence(adjacency: Csr, rows: Iterable[int]) -> float:
    """Return the mean over pairs of `rows` of the NPMI of being a random node's neighbour.

    That is log(p(a, b) / (p(a)·p(b))) / −log p(a, b): −1 for a pair that never shares a neighbour,
    0 for chance and 1 for always. With fewer than two rows the result is NaN.
    """
    nodes, offsets = adjacency.shape[1], adjacency.offsets
    lists = sorted(
        (sorted_distinct(adjacency.columns[offsets[row] : offsets[row + 1]]) for row in rows),
        key=len,
    )

    def npmi(few: NDArray[np.uint32], many: NDArray[np.uint32]) -> float:
        both = np.count_nonzero(many.take(np.searchsorted(many, few), mode="clip") == few)
        if both in (0, nodes):
            return 1 if both else -1
        return float(np.log(both * nodes / (len(few) * len(many))) / np.log(nodes / both))

    values = [npmi(*pair) for pair in combinations(lists, 2)]
    return float(np.mean(values)) if values else np.nan
