"""A fingerprint of a graph's edges, which tells whether many given edges are among them."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hine._utils.arrays import Rows, scramble
from hine.graph.graph import Graph
from hine.graph.nodes import Nodes

_SAMPLE = 2**15
_BITS_AN_EDGE = 16
_MOST = 0.55
"""Less may be honest: a third of WN18RR's test triples are training triples read backwards."""


class Fingerprint(NamedTuple):
    """A Bloom filter of a sample of edges. One pair in 16 matches by chance, so it lists no edge.

    Attributes
    ----------
    bits : array of uint8
    limit : int
        An edge is in the sample if a 32-bit hash of its ends is at most this.
    directed : list of str
        The relations in which the order of an edge's ends matters.
    """

    bits: NDArray[np.uint8]
    limit: int
    directed: list[str]

    @classmethod
    def of(cls, graph: Graph, *, as_triples: bool = False) -> Fingerprint:
        """Return the fingerprint of a graph that has edges. `as_triples`, all are directed."""
        directed = sorted(graph.relation_names if as_triples else graph.directed)
        size = min(graph.n_edges, _SAMPLE)
        bits = np.zeros(_BITS_AN_EDGE * size, bool)
        empty = cls(np.packbits(bits), (2**32 - 1) * size // graph.n_edges, directed)
        bits[empty._places(graph, graph.sources, graph.targets)] = True
        return empty._replace(bits=np.packbits(bits))

    def holds_many(self, nodes: Nodes, edges: Graph) -> bool:
        """Say whether most of `edges`, beyond doubt, are in the graph that had these nodes."""
        from scipy.special import bdtrc

        rows = nodes.match(edges.nodes)
        known = edges.select(edges=(rows[edges.sources] >= 0) & (rows[edges.targets] >= 0))
        ends = rows[known.sources].astype(np.uint32), rows[known.targets].astype(np.uint32)
        bits = np.unpackbits(self.bits)
        matches = bits[self._places(known, *ends)]
        by_chance = bdtrc(int(matches.sum()) - 1, len(matches), bits.mean())
        return bool(len(matches) and matches.mean() > _MOST and by_chance < 1e-5)

    def _places(self, graph: Graph, sources: Rows, targets: Rows) -> NDArray[np.uint64]:
        """Return the bit of each edge that is in the sample."""
        sampled = np.flatnonzero((sources ^ targets) * np.uint32(0x9E3779B1) <= self.limit)
        codes, first, second = graph.relation_codes[sampled], sources[sampled], targets[sampled]
        one_way = np.isin(graph.relation_names, self.directed)[codes]
        first, second = np.where(one_way | (first < second), [first, second], [second, first])
        pairs = scramble(first.astype(np.uint64) << np.uint64(32) | second)
        return scramble(pairs ^ _hashes(graph.relation_names)[codes]) % (8 * len(self.bits))


def _hashes(names: Iterable[str]) -> NDArray[np.uint64]:
    return np.array([zlib.crc32(ascii(name).encode()) for name in names], np.uint64)
