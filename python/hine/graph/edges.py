"""Checks on the columns of a graph's edges, and the defaults for what they leave out."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hine import _core
from hine._utils import limits
from hine._utils.arrays import Codes, Doubles, Floats, Rows, row_blocks
from hine.errors import InputError
from hine.graph.nodes import Nodes

type Edges = tuple[Rows, Rows, Codes, Doubles | None]
"""The sources, the targets, the relations' codes, and the weights unless all are 1."""


def checked(
    nodes: Nodes,
    ends: tuple[ArrayLike, ArrayLike],
    weights: ArrayLike | None,
    relations: tuple[ArrayLike | None, Sequence[str]],
    is_directed: bool,
) -> tuple[Edges, tuple[str, ...]]:
    """Return the arguments of `Graph` as sorted edges with no repeats, and the relations' names."""
    sources = checked_indices(ends[0], len(nodes), "source")
    targets = checked_indices(ends[1], len(nodes), "target")
    limits.require_at_most(len(sources), limits.MAX_EDGES, "edges")
    if len(sources) != len(targets):
        raise InputError("there must be as many sources as targets")
    given, names = relations
    if given is None:
        given, names = type_pairs(nodes, sources, targets, ordered=is_directed)
    limits.require_at_most(len(names), limits.MAX_RELATIONS, "relations")
    if len(set(names)) < len(names):
        raise InputError("two relations have the same name")
    codes = checked_indices(given, len(names), "relation", np.uint16)
    values = None if weights is None else checked_weights(weights)
    if len(codes) != len(sources) or (values is not None and len(values) != len(codes)):
        raise InputError(f"{len(sources):,} edges need as many relations and weights")
    edges = _core.graph.merge(_core.ThreadPool(), (len(nodes), sources, targets, codes, values))
    with np.errstate(over="ignore"):
        if edges[3] is not None and not np.isfinite(edges[3].sum()):
            raise InputError("the weights add up to more than a float can hold")
    return edges, tuple(names)


def count_codes(codes: Codes, names: Sequence[str]) -> dict[str, int]:
    """Return how often each name's code occurs, leaving out those that never do."""
    counts = np.bincount(codes, minlength=len(names)).tolist()
    return {name: count for name, count in zip(names, counts, strict=True) if count}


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


def relation_totals(
    edges: Edges, count: int, node_factors: Floats | None
) -> tuple[Doubles, Doubles]:
    """Return the size and the total weight of `count` relations.

    With `node_factors`, an edge counts as the product of its ends' factors, and not as 1.
    """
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
