"""A network with more nodes and edges."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._utils.arrays import Rows, as_objects
from hine._utils.categorical import Categorical
from hine._utils.text import listed
from hine.errors import InputError
from hine.graph import Graph
from hine.graph.nodes import DEFAULT_TYPE, Nodes
from hine.retrieval.network import Network


def grown_nodes(
    network: Network, graph: Graph, rows: NDArray[np.int64], hints: Sequence[tuple[Rows, list[str]]]
) -> tuple[Nodes, Categorical]:
    """Return the network's nodes with the graph's new ones, and the relation of each of its edges.

    `rows` are the graph's nodes in the network, -1 for new ones. A new node with no type gets the
    only one that fits its edges or the `hints`. An edge that is only named after its ends' types
    gets the network's only relation between them.
    """
    old, own, is_new = network.nodes, graph.nodes, rows < 0
    types = np.where(is_new, own.types, old.take(rows).types)
    is_open = (types == DEFAULT_TYPE) & (DEFAULT_TYPE not in old.type_names)
    for some, kinds in hints:
        if len(kinds) == 1:
            types[some[is_open[some]]], is_open[some] = kinds[0], False
    fits = _Fits(network, graph)
    edges = [
        *zip(
            graph.sources.tolist(),
            graph.targets.tolist(),
            graph.relation_codes.tolist(),
            strict=True,
        )
    ]
    for source, target, code in [*edges, *edges[::-1]] if is_open.any() else ():
        known = (None if is_open[end] else types[end] for end in (source, target))
        if (is_open[source] or is_open[target]) and len(found := fits.find(code, *known)) == 1:
            _, types[source], types[target] = found[0]
            is_open[[source, target]] = False
    if is_open.any():
        raise InputError(
            f"the new node {own.ids[is_open.argmax()]!r} could have more than one type: give the "
            f"edges a relation, or the node one of the types {listed(old.type_names)}"
        )
    found_each = (fits.find(code, types[source], types[target]) for source, target, code in edges)
    relations = [
        found[0][0] if len(found) == 1 else graph.relation_names[edge[2]]
        for found, edge in zip(found_each, edges, strict=True)
    ]

    type_names = list(dict.fromkeys([*old.type_names, *types[is_new]]))
    codes = np.r_[old.type_codes, [*map(type_names.index, types[is_new])]].astype(np.uint16)
    has_names = old.given_names is not None or own.given_names is not None
    names = np.r_[old.names, own.names[is_new]] if has_names else None
    keys, is_qualified = np.r_[old.keys, own.keys[is_new]], old.ids is not old.keys
    nodes = Nodes(keys, codes, names, type_names=type_names, distinct=is_qualified)
    if is_qualified:
        nodes.ids = np.r_[
            old.ids, as_objects(map("{}:{}".format, types[is_new], own.keys[is_new], strict=True))
        ]
    for name, values in old.attributes.items():
        nodes.attributes[name] = np.r_[
            values, own.attributes.get(name, np.full(len(own), np.nan))[is_new]
        ]
    return nodes, Categorical.of(relations)


class _Fits:
    """Finds the network's (relation, source type, target type) that a graph's edge may be."""

    def __init__(self, network: Network, graph: Graph) -> None:
        names, self.graph, self.found = network.nodes.type_names, graph, dict[Any, Any]()
        self.known = [
            (relation, names[first], names[second])
            for relation, pairs in zip(network.relations, network.end_types, strict=True)
            for first, second in pairs
            if second < len(names)
        ]

    def find(self, code: int, source: str | None, target: str | None) -> list[tuple[str, str, str]]:
        if (key := (code, source, target)) not in self.found:
            name, own = self.graph.relation_names[code], self.graph.nodes.type_names
            named = [each for each in self.known if each[0] == name]
            options = named or self.known * all(part in own for part in name.split("-", 1))
            both = dict.fromkeys([*options, *((relation, b, a) for relation, a, b in options)])
            self.found[key] = [
                each for each in both if source in (None, each[1]) and target in (None, each[2])
            ]
        return list(self.found[key])


def grown_edges(
    network: Network, graph: Graph, rows: Rows, relations: Categorical
) -> dict[str, Any]:
    """Return the network's edges and the graph's, whose nodes are now in `rows`."""
    sources, targets, codes = network.columns
    size, names = len(network.nodes), list(dict.fromkeys([*network.relations, *relations.values]))
    targets = np.where(targets < size, targets, targets + np.uint32(np.count_nonzero(rows >= size)))
    own = np.array([*map(names.index, relations.values)], np.uint16)[relations.codes]
    directed = {
        *compress(network.relations, network.is_directed),
        *(graph.directed - {*network.relations}),
    }
    return {
        "sources": np.r_[sources, rows[graph.sources]],
        "targets": np.r_[targets, rows[graph.targets]],
        "relation_codes": np.r_[codes, own],
        "relation_names": tuple(names),
        "directed": sorted(directed),
    }
