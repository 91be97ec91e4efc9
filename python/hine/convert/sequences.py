"""Edges from plain Python sequences and NumPy arrays."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from hine.arrays import Doubles
from hine.convert.columns import Coded, EdgeColumns, NodeColumns, interleave, number
from hine.errors import InputError
from hine.nodes import as_objects


def edges_of(
    sources: Iterable[Hashable],
    targets: Iterable[Hashable],
    weights: Iterable[float] | None = None,
    relations: str | Iterable[str] | None = None,
    source_types: str | Iterable[str] | None = None,
    target_types: str | Iterable[str] | None = None,
) -> EdgeColumns:
    """Return the edges that equally long sequences describe. One label stands for every edge."""
    ends = [e if isinstance(e, np.ndarray) else as_objects(e) for e in (sources, targets)]
    count = len(ends[0])
    if any(end.shape != (count,) for end in ends):
        raise InputError("there must be as many sources as targets, each in a flat sequence")
    if np.result_type(*ends).kind in "iu":
        both = interleave(*ends)
        codes, firsts = number(both)
        keys = Coded(codes, as_objects(both[firsts]))
    else:
        keys = ids_of(interleave(*map(as_objects, ends)).tolist())
    edges = EdgeColumns(keys.values, keys.codes[::2], keys.codes[1::2])
    edges.weights = None if weights is None else _weights(weights, count)
    edges.relations = labels_of(relations, count, "relations")
    edges.source_types = labels_of(source_types, count, "source types")
    edges.target_types = labels_of(target_types, count, "target types")
    return edges


def nodes_of(nodes: Iterable[Hashable] | Mapping[Hashable, str]) -> NodeColumns:
    """Return the node table for a list of ids, or for a mapping from id to type."""
    keys = ids_of(nodes)
    types = nodes.values() if isinstance(nodes, Mapping) else None
    return NodeColumns(keys, labels_of(types, len(keys.codes), "types"))


def ids_of(cells: Iterable[Any]) -> Coded:
    """Number ids, and refuse missing ones."""
    try:
        ids = Coded.of(cells)
    except TypeError as error:
        raise InputError(f"an id must be hashable: {error}") from error
    if missing := [key for key in ids.values if is_missing(key)]:
        raise InputError(f"an id is missing: it is {missing[0]!r}")
    return ids


def labels_of(labels: str | Iterable[Any] | None, count: int, what: str) -> Coded | None:
    """Return `count` labels as text, empty where they are missing."""
    if labels is None:
        return None
    if isinstance(labels, str):
        return Coded.constant(labels, count)
    if isinstance(labels, np.ndarray) and labels.dtype.kind in "iu" and labels.ndim == 1:
        codes, firsts = number(labels)
        coded = Coded(codes, as_objects(map(str, labels[firsts])))
    else:
        coded = Coded.of("" if is_missing(label) else str(label) for label in labels)
    if len(coded.codes) != count:
        raise InputError(f"{count:,} rows need as many {what}, not {len(coded.codes):,}")
    return coded


def is_missing(value: object) -> bool:
    """Say whether `value` is None or NaN."""
    return value is None or (isinstance(value, float) and value != value)


def _weights(values: Iterable[float], count: int) -> Doubles:
    try:
        weights = np.asarray(values if hasattr(values, "__array__") else list(values), np.float64)
    except (OverflowError, TypeError, ValueError) as error:
        raise InputError(f"each weight must be a number: {error}") from error
    if weights.shape != (count,):
        raise InputError(f"{count:,} edges need as many weights, not {weights.size:,}")
    return weights
