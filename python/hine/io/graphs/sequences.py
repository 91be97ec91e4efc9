"""Edges and nodes from Python sequences, NumPy arrays and tensors."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from hine.errors import InputError
from hine.io.graphs.columns import EdgeColumns, NodeColumns
from hine.io.table.values import flat, ids_of, texts_of, weights_of


def edges_between(sources: Iterable[Hashable], targets: Iterable[Hashable]) -> EdgeColumns:
    """Return the edges from each source to its target."""
    columns = [flat(sources), flat(targets)]
    if columns[0].ndim != 1 or columns[0].shape != columns[1].shape:
        raise InputError("there must be as many sources as targets, each in a flat sequence")
    ends = ids_of(columns)
    return EdgeColumns(ends.values, ends.codes[::2], ends.codes[1::2])


def edges_of_rows(rows: Any) -> EdgeColumns:
    """Return the edges in rows of a source, a target, and perhaps a weight or attributes."""
    if (table := flat(rows)).ndim == 2:
        return _edges_of_array(table)
    listed = [row.tolist() if hasattr(row, "tolist") else row for row in table.tolist()]
    widths = {len(row) if isinstance(row, tuple | list) else 0 for row in listed}
    if widths not in ({2}, {3}, set()):
        raise InputError(
            "each edge must be (source, target), (source, target, weight) or (source, target, "
            "attributes); or pass the sources and the targets apart"
        )
    sources, targets, *rest = list(zip(*listed, strict=True)) or [(), ()]
    edges = edges_between(sources, targets)
    if rest and all(isinstance(each, Mapping) for each in rest[0]):
        attach_attributes(edges, rest[0], "weight", "relation")
    elif rest:
        edges.weights = weights_of(rest[0], len(edges))
    return edges


def _edges_of_array(table: Any) -> EdgeColumns:
    if table.shape[1] not in (2, 3) or table.shape == (2, 3):
        raise InputError(
            f"an array of shape {table.shape} could be an edge index, and not one row for each "
            "edge: pass the sources and the targets apart"
        )
    ends = table[:, :2]
    if table.dtype.kind == "f" and ((ends == np.trunc(ends)) & (abs(ends) < 2**53)).all():
        ends = ends.astype(np.int64)  # They are floats only for the weights' sake.
    edges = edges_between(*ends.T)
    edges.weights = weights_of(table[:, 2], len(edges)) if table.shape[1] == 3 else None
    return edges


def attach_attributes(
    edges: EdgeColumns,
    attributes: Iterable[Mapping[Any, Any]],
    weight: str | None,
    relation: str | None,
) -> None:
    """Give `edges` the weights and the relations in a dictionary for each, as networkx has them."""
    edges.weights = weights_of([each.get(weight, 1) for each in attributes], len(edges))
    if any(relation in each for each in attributes):
        attach(edges, relations=[each.get(relation, "edge") for each in attributes])


def attach(
    edges: EdgeColumns,
    weights: Iterable[float] | None = None,
    relations: str | Iterable[str] | None = None,
    source_types: str | Iterable[str] | None = None,
    target_types: str | Iterable[str] | None = None,
) -> None:
    """Give `edges` those of these columns that are not None, and refuse a missing relation."""
    if weights is not None:
        edges.weights = weights_of(weights, len(edges))
    given = {"relations": relations, "source_types": source_types, "target_types": target_types}
    for name, texts in given.items():
        if texts is not None:
            setattr(edges, name, texts_of(texts, len(edges), name.replace("_", " ")))
    if edges.relations and (row := edges.relations.first_row("")) is not None:
        raise InputError(f"the relation is missing in row {row}")


def nodes_of(nodes: Iterable[Hashable] | Mapping[Hashable, str]) -> NodeColumns:
    """Return the node table for a list of ids, or for a mapping from id to type."""
    keys = ids_of([flat(list(nodes) if isinstance(nodes, Mapping) else nodes)])
    if not isinstance(nodes, Mapping):
        return NodeColumns(keys)
    # A view of networkx's nodes maps each to its attributes.
    types = [each.get("type") if isinstance(each, Mapping) else each for each in nodes.values()]
    return NodeColumns(keys, texts_of(types, len(keys.codes), "types"))
