"""Checks on the columns of a graph's edges, and the defaults for what they leave out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hine._utils.arrays import Codes, Doubles, Floats, Mask, Rows, as_objects, row_blocks
from hine._utils.categorical import Categorical
from hine.errors import InputError
from hine.graph.nodes import Nodes


def checked_indices(
    values: ArrayLike, limit: int, what: str, dtype: type = np.uint32
) -> NDArray[Any]:
    """Return `values` as contiguous whole numbers below `limit`."""
    array = np.asarray(values)
    whole = array.ndim == 1 and array.dtype.kind in "iu"
    if array.size and not (whole and array.min() >= 0 and array.max() < limit):
        raise InputError(f"each {what} must be a whole number from 0 to {limit - 1}")
    return np.ascontiguousarray(array, dtype)


def checked_weights(values: ArrayLike) -> Doubles:
    """Return `values` as contiguous floats that are finite and not negative."""
    weights = np.ascontiguousarray(values, np.float64)
    if len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        raise InputError(
            f"edge {bad[0]} has the weight {weights[bad[0]]}; a weight is finite and not negative"
        )
    return weights


def find_relations(names: Sequence[str], relations: str | Iterable[str]) -> list[int]:
    """Return the positions of `relations` among `names`."""
    wanted = [relations] if isinstance(relations, str) else list(relations)
    rows = {name: row for row, name in enumerate(names)}
    for name in wanted:
        if name not in rows:
            raise InputError(f"there is no relation {name!r}; the relations are {', '.join(names)}")
    return [rows[name] for name in wanted]


def type_pairs(
    nodes: Nodes, sources: Rows, targets: Rows, *, ordered: bool
) -> tuple[NDArray[np.integer], list[str]]:
    """Name each edge's relation after the types of its ends."""
    names = nodes.type_names
    if len(names) == 1:
        return np.zeros(len(sources), np.uint16), [f"{names[0]}-{names[0]}"]
    by_name = sorted(names)
    ranks = np.searchsorted(by_name, names).astype(np.uint32)[nodes.type_codes]
    first, second = ranks[sources], ranks[targets]
    if not ordered:
        first, second = np.minimum(first, second), np.maximum(first, second)
    pairs = first * len(names) + second
    found = np.unique(pairs)
    labels = [f"{by_name[pair // len(names)]}-{by_name[pair % len(names)]}" for pair in found]
    return np.searchsorted(found, pairs), labels


def directions(
    relations: Categorical | None, flags: Mask
) -> tuple[Categorical | None, bool | list[str]]:
    """Return the relations, and which are directed, given a flag for each edge."""
    if flags.all() or not flags.any():
        return relations, bool(flags.any())
    if relations is None:
        relations = Categorical(flags.astype(np.uint32), as_objects(["undirected", "directed"]))
    directed = np.unique(relations.codes[flags])
    for code in np.intersect1d(directed, relations.codes[~flags]):
        raise InputError(
            f"the relation {relations.values[code]!r} has both directed and undirected edges: "
            "say which it is with --directed or --undirected (directed= in Python)"
        )
    return relations, relations.values[directed].tolist()


def relation_totals(
    edges: tuple[Rows, Rows, Codes, Doubles | None], count: int, node_factors: Floats | None
) -> tuple[Doubles, Doubles]:
    """Return the size and the total weight of `count` relations. See `Graph.relation_totals`."""
    sources, targets, codes, weights = edges
    sizes, totals = np.zeros(count), np.zeros(count)
    for block in row_blocks(len(codes)):
        own = codes[block].astype(np.intp)
        factors = None
        if node_factors is not None:
            factors = node_factors[sources[block]] * node_factors[targets[block]]
        sizes += np.bincount(own, factors, count)
        totals += np.bincount(own, None if weights is None else weights[block], count)
    return sizes, totals
