"""Graphs of networkx."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._utils.arrays import as_objects
from hine._utils.text import listed
from hine.errors import InputError, MissingExtraError
from hine.io.graphs import sequences
from hine.io.graphs.columns import Assembly, EdgeColumns, assemble
from hine.io.table.values import as_text, texts_of


def from_networkx(
    network: Any, type: str | None, name: str | None, relation: str | None, weight: str | None
) -> Assembly:
    """Assemble a networkx graph, given the attributes that hold each part."""
    if not hasattr(network, "is_directed"):
        raise InputError(f"expected a networkx graph, not a {network.__class__.__name__}")
    rows = list(
        network.edges(data=True, keys=True) if network.is_multigraph() else network.edges(data=True)
    )
    of_nodes, of_edges = list(network.nodes.values()), [row[-1] for row in rows]
    _require_attributes("node", of_nodes, type=type, name=name)
    _require_attributes("edge", of_edges, relation=relation, weight=weight)
    table = sequences.nodes_of(list(network))
    table.types = texts_of([each.get(type) for each in of_nodes], len(network), "types")
    table.names = as_objects(as_text(each.get(name)) for each in of_nodes)
    edges = _edges(
        [row[:-1] for row in rows], has_keys=network.is_multigraph() and relation is not None
    )
    sequences.attach_attributes(edges, of_edges, weight, relation)
    flags = [each.get("directed", True) is not False for each in of_edges]
    edges.directed = np.array(flags, bool) & network.is_directed()
    return assemble([edges], table)


def is_edge_view(value: object) -> bool:
    """Say whether `value` is one of networkx's views of a graph's edges."""
    return type(value).__module__.startswith("networkx.") and "Edge" in type(value).__name__


def edges_of_view(view: Any) -> EdgeColumns:
    """Return the edges that a view yields. A multigraph's keys are never weights."""
    kind, rows = type(view).__name__, list(view)
    has_keys = "Multi" in kind and bool(view.keys)
    edges = sequences.edges_of_rows([(*row[:2], *row[2 + has_keys :]) for row in rows])
    edges.relations = edges.relations or _edges(rows, has_keys=has_keys).relations
    edges.directed = np.full(len(rows), kind.startswith(("Out", "In")))
    return edges


def _edges(rows: list[tuple[Any, ...]], *, has_keys: bool) -> EdgeColumns:
    """Return edges of a source, a target and perhaps a key. Keys that are text are relations."""
    edges = sequences.edges_between([row[0] for row in rows], [row[1] for row in rows])
    if has_keys and any(isinstance(row[2], str) for row in rows):
        sequences.attach(
            edges, relations=[row[2] if isinstance(row[2], str) else "edge" for row in rows]
        )
    return edges


def _require_attributes(
    what: str, attributes: list[Mapping[str, Any]], **names: str | None
) -> None:
    """Refuse an attribute that the user named and that nothing has."""
    for role, name in names.items():
        if name not in (None, role) and not any(name in each for each in attributes):
            known = listed(sorted({str(key) for each in attributes for key in each})) or "none"
            raise InputError(f"no {what} has the attribute {name!r}; their attributes are {known}")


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
