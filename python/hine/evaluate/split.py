"""Holding links out of a graph, and drawing non-edges to set against them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hine._utils import limits
from hine._utils.advice import warn
from hine._utils.arrays import Mask, Rows, is_among, sorted_distinct
from hine._utils.parameters import Integer, require, require_share
from hine._utils.text import counted, listed
from hine.errors import InputError
from hine.graph import Graph, require_graph

Integers = NDArray[np.int64]


class LinkSplit(NamedTuple):
    """A graph to fit on, and the pairs to tell apart afterwards."""

    train: Graph
    """The graph with every node, less the held-out pairs."""
    held_out: Graph
    """The links to predict."""
    non_edges: Graph
    """One unlinked pair for each of those. A weight counts the times that a pair was drawn."""


def split_links(
    graph: Graph,
    test: float | Graph = 0.1,
    *,
    relations: str | Iterable[str] | None = None,
    seed: int = 0,
) -> LinkSplit:
    """Hold out a random share of the linked pairs of nodes.

    A held-out pair loses all its edges, in both directions and in every relation. Each node keeps
    a link to some other node, so a sparse graph may give less than `test`. Self-loops stay.

    Each held-out link gets a non-edge that keeps one of its ends and swaps the other for a random
    node of that end's type, one that has edges but none to the kept end in the whole graph. Where
    no such node exists, the link cannot be tested and stays in training.

    Parameters
    ----------
    graph : Graph
    test : float or Graph
        The share of pairs to hold out. Or your own test links, such as later ones: `graph` is then
        the training part, and test links that it has, or whose ends it lacks, are left out.
    relations : str or list of str, optional
        The relations to test; by default all.
    seed : int

    Returns
    -------
    LinkSplit
    """
    require_graph(graph, "split_links")
    require("seed", seed, Integer(0))
    limits.require_memory(100 * graph.n_edges, f"splitting {graph.n_edges:,} edges")
    random = np.random.default_rng(seed)
    if isinstance(test, Graph):
        return _given_split(
            graph, test if relations is None else test.subgraph(relations=relations), random
        )
    require_share("test", test)
    low, high = np.minimum(graph.sources, graph.targets), np.maximum(graph.sources, graph.targets)
    keys, pair_of_edge = np.unique(low.astype(np.int64) * graph.n_nodes + high, return_inverse=True)
    first, second = np.divmod(keys, max(graph.n_nodes, 1))
    negatives = _NegativeSampler(graph, first, second)

    wanted = low != high
    if relations is not None:
        wanted &= np.isin(graph.relation_codes, graph.relation_rows(relations))
    eligible = np.zeros(len(keys), bool)
    eligible[pair_of_edge[wanted]] = True
    held = _choose_pairs(first, second, eligible, test, graph.n_nodes, random)

    edges = np.flatnonzero(held[pair_of_edge] & wanted)
    edges = _once_each(graph, edges, pair_of_edge[edges])
    sources, targets = negatives.corrupt(graph.sources[edges], graph.targets[edges], random)
    testable = sources >= 0
    held[pair_of_edge[edges[~testable]]] = False
    if not testable.any():
        raise InputError(
            "no link can be held out: each node must keep an edge, "
            "and each held-out link needs an unlinked pair of the same types"
        )
    links = graph.sources[edges], graph.targets[edges], graph.relation_codes[edges]
    return _split(graph.select(edges=~held[pair_of_edge]), links, (sources, targets))


def _given_split(train: Graph, test: Graph, random: np.random.Generator) -> LinkSplit:
    rows, names, size = train.nodes.match(test.nodes), train.relation_names, train.n_nodes
    codes = np.array([names.index(name) if name in names else -1 for name in test.relation_names])
    links = rows[test.sources], rows[test.targets], codes[test.relation_codes]
    usable = (np.minimum.reduce(links) >= 0) & (links[0] != links[1])
    usable &= (train.degrees() > 0)[links[0]] & (train.degrees() > 0)[links[1]]

    def keys(sources: Any, targets: Any, codes: Any) -> Integers:
        one_way = np.isin(codes, train.relation_rows(train.directed)) | (sources < targets)
        first, second = np.where(one_way, [sources, targets], [targets, sources]).astype(np.int64)
        return np.asarray((first * size + second) * len(names) + codes)

    usable &= ~is_among(keys(*links), keys(train.sources, train.targets, train.relation_codes))
    if not usable.any():
        raise InputError(
            "no test link is a new one between nodes of the training graph, in its relations "
            f"({listed(names)}): read both graphs with the same types and relations"
        )
    if left_out := int(np.count_nonzero(~usable)):
        warn(f"left out {counted(left_out, 'test link')} that training has, or cannot know")
    once = np.flatnonzero(usable)[np.unique(keys(*links)[usable], return_index=True)[1]]
    sources, targets, codes = (column[once] for column in links)
    ends = np.sort([np.r_[train.sources, sources], np.r_[train.targets, targets]], axis=0)
    negatives = _NegativeSampler(train, *np.divmod(sorted_distinct(ends[0] * size + ends[1]), size))
    links_as_rows = sources.astype(np.uint32), targets.astype(np.uint32)
    return _split(train, (sources, targets, codes), negatives.corrupt(*links_as_rows, random))


def _split(
    train: Graph, links: tuple[Any, Any, Any], non_edges: tuple[Integers, Integers]
) -> LinkSplit:
    """Return the split with those of the held-out links for which a non-edge was found."""
    testable = non_edges[0] >= 0

    def pairs(sources: Integers, targets: Integers) -> Graph:
        return Graph(
            train.nodes,
            sources[testable],
            targets[testable],
            relation_codes=links[2][testable],
            relation_names=train.relation_names,
            directed=train.directed,
        )

    return LinkSplit(train, pairs(*links[:2]), pairs(*non_edges))


def _choose_pairs(
    first: Integers,
    second: Integers,
    eligible: Mask,
    share: float,
    nodes: int,
    random: np.random.Generator,
) -> Mask:
    """Take eligible pairs in random order, but never the last that a node has."""
    turn = np.where(eligible, random.random(len(first)), np.where(first == second, -1, 2))
    last = np.full(nodes, -1.0)
    np.maximum.at(last, first, turn)
    np.maximum.at(last, second, turn)
    spare = eligible & (turn < last[first]) & (turn < last[second])
    count = max(1, round(share * np.count_nonzero(eligible)))
    if count < np.count_nonzero(spare):
        spare &= turn < np.partition(turn[spare], count)[count]
    return np.asarray(spare)


def _once_each(graph: Graph, edges: Integers, pairs: Integers) -> Integers:
    """Drop the second copy of an undirected link that is stored in both directions."""
    codes = graph.relation_codes[edges]
    directed = np.isin(codes, graph.relation_rows(graph.directed))
    backward = directed & (graph.sources[edges] > graph.targets[edges])
    links = (pairs * len(graph.relation_names) + codes) * 2 + backward
    return edges[np.unique(links, return_index=True)[1]]


class _NegativeSampler:
    """Draws uniformly from the nodes of a type that a node is not linked to, with no rejection.

    Nodes are renumbered so that each type is one range, and the pair (u, v) is the cell u·N + v.
    A node's candidates are then a range of cells, and the r-th free cell is one binary search
    away, however dense the graph.
    """

    def __init__(self, graph: Graph, first: Integers, second: Integers) -> None:
        self.type_codes = graph.nodes.type_codes
        linked = np.flatnonzero(graph.degrees())
        self.node_at = linked[np.argsort(self.type_codes[linked], kind="stable")]
        self.size = len(linked)
        self.place = np.zeros(graph.n_nodes, np.int64)
        self.place[self.node_at] = np.arange(self.size)
        types = np.arange(len(graph.nodes.type_names) + 1)
        self.type_starts = np.searchsorted(self.type_codes[self.node_at], types)
        distinct = first != second
        u, v = self.place[first[distinct]], self.place[second[distinct]]
        diagonal = np.arange(self.size) * (self.size + 1)
        self.taken = np.concatenate([u * self.size + v, v * self.size + u, diagonal])
        self.taken.sort()
        self.free_before = self.taken - np.arange(len(self.taken))

    def draw(self, kept: Rows, replaced: Rows, random: np.random.Generator) -> Integers:
        """Return a stranger to each `kept` node, of the `replaced` node's type; -1 if none."""
        row, kind = self.place[kept] * self.size, self.type_codes[replaced].astype(np.int64)
        order = np.argsort(row)  # Searches in ascending order stay in the cache.
        cells = (row + self.type_starts[[kind, kind + 1]])[:, order]
        start, stop = cells - np.searchsorted(self.taken, cells)
        rank = random.integers(start, np.maximum(stop, start + 1))
        cell = rank + np.searchsorted(self.free_before, rank, side="right")
        negatives = np.empty(len(kept), np.int64)
        negatives[order] = np.where(stop > start, self.node_at[cell % max(self.size, 1)], -1)
        return negatives

    def corrupt(
        self, sources: Rows, targets: Rows, random: np.random.Generator
    ) -> tuple[Integers, Integers]:
        """Swap one end of each link, at random, for a stranger. The source is -1 if none exists."""
        new_targets = self.draw(sources, targets, random)
        new_sources = self.draw(targets, sources, random)
        swap_source = (new_targets < 0) | ((random.random(len(sources)) < 0.5) & (new_sources >= 0))
        return (
            np.where(swap_source, new_sources, sources),
            np.where(swap_source, targets, new_targets),
        )
