"""Graphs of networkx."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from hine._utils.arrays import as_objects
from hine.convert import sequences
from hine.convert.columns import Assembly, assemble
from hine.errors import InputError, MissingExtraError


def from_networkx(
    network: Any, type: str | None, name: str | None, relation: str | None, weight: str | None
) -> Assembly:
    """Assemble a networkx graph, given the attributes that hold each part."""
    if not hasattr(network, "is_directed"):
        raise InputError(f"expected a networkx graph, not a {network.__class__.__name__}")
    rows, attributes = list(network.edges(data=True)), list(network.nodes.values())
    table = sequences.nodes_of(list(network))
    table.types = sequences.labels_of([a.get(type) for a in attributes], len(network), "types")
    table.names = as_objects(sequences.as_text(each.get(name)) for each in attributes)
    edges = sequences.edges_between([row[0] for row in rows], [row[1] for row in rows])
    edges.weights = sequences.weights_of([row[2].get(weight, 1) for row in rows], len(rows))
    if any(relation in row[2] for row in rows):
        labels = [row[2].get(relation, "edge") for row in rows]
        edges.relations = sequences.labels_of(labels, len(rows), "relations")
    flags = [row[2].get("directed", True) is not False for row in rows]
    edges.directed = as_objects(flags).astype(bool) & network.is_directed()
    return assemble([edges], table)


def to_networkx(edges: Mapping[str, NDArray[Any]], nodes: Mapping[str, NDArray[Any]]) -> Any:
    """Return a multigraph with the columns of two tables as attributes."""
    try:
        import networkx
    except ImportError as error:
        raise MissingExtraError("this needs networkx: pip install networkx") from error

    def records(table: Mapping[str, NDArray[Any]], keys: int) -> list[tuple[Any, ...]]:
        names, rows = list(table)[keys:], zip(*(c.tolist() for c in table.values()), strict=True)
        return [(*row[:keys], dict(zip(names, row[keys:], strict=True))) for row in rows]

    network = networkx.MultiDiGraph() if "directed" in edges else networkx.MultiGraph()
    network.add_nodes_from(records(nodes, 1))
    network.add_edges_from(records(edges, 2))
    return network
