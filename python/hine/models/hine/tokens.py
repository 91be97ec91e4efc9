"""From a graph to its tokens: the entries of A + Aᵀ, after the weights are normalised."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._utils.arrays import Doubles, Floats
from hine.errors import ParameterError
from hine.graph import Graph
from hine.graph.years import year_types
from hine.models.backend import AnyGraph, Backend
from hine.models.weights import adjacency, capped_scales, relation_factors

DAMPING = 0.95, 0.03
"""The a and b of `damping`."""
_YEAR_WEIGHT = 0.01
"""Years describe dimensions, and weigh too little to form them."""


def modularity_weights(graph: Graph) -> Doubles:
    """Eq. 2-3: how far each weight exceeds what chance would give, as a share of its relation's.

    An undirected relation counts in both directions.
    """
    codes, weights, count = graph.relation_codes, graph.weights, len(graph.relation_names)
    both_ways = np.array([name not in graph.directed for name in graph.relation_names])[codes]
    shares = weights / np.bincount(codes, weights, count)[codes] / (1 + both_ways)
    ends = np.stack([graph.sources, graph.targets]).astype(np.int64) * count + codes
    sources, targets = np.unique(ends, return_inverse=True)[1].reshape(2, -1)
    size = int(max(sources.max(), targets.max())) + 1
    leaving, arriving = np.bincount(sources, shares, size), np.bincount(targets, shares, size)
    out_shares = leaving[sources] + both_ways * arriving[sources]
    in_shares = arriving[targets] + both_ways * leaving[targets]
    excess: Doubles = shares - out_shares * in_shares
    return excess


def min_max(graph: Graph, values: Doubles) -> Doubles:
    """Scale each relation's values to run from 0 to 1. Where they are all equal, they become 1."""
    codes, count = graph.relation_codes, len(graph.relation_names)
    low, high = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(low, codes, values)
    np.maximum.at(high, codes, values)
    spread = (high - low)[codes]
    varies = spread > 1e-12 * np.abs(high[codes])
    scaled = np.ones(len(values))
    np.divide(values - low[codes], spread, out=scaled, where=varies)
    return scaled


def damping(degrees: NDArray[np.integer], a: float, b: float) -> Floats:
    """Return (1 − a/d)·d^−b, the factor for each token at a node with d neighbours.

    A leaf only echoes its one neighbour, and a hub says little about any of its own.
    """
    counts = np.maximum(degrees, 1).astype(np.float32)
    factors: Floats = (1 - a / counts) * counts**-b
    return factors


def _relations_to_years(graph: Graph, chosen: Mapping[str, float]) -> list[int]:
    """Return the relations that end in years or dates, less those that the user has weighted."""
    if not (kinds := year_types(graph.nodes)):
        return []
    is_year = np.isin(np.arange(graph.n_nodes), graph.nodes.of_type(kinds))
    others = np.unique(graph.relation_codes[~(is_year[graph.sources] | is_year[graph.targets])])
    names = enumerate(graph.relation_names) if len(others) else []
    return [code for code, name in names if code not in others and name not in chosen]


def load_tokens(
    backend: Backend[Any], graph: AnyGraph, weighting: str, factors: Mapping[str, float] | None
) -> Doubles:
    """Give the backend the graph's tokens, undamped, and return each relation's scale."""
    given = relation_factors(graph, factors)
    if weighting != "minmax" and isinstance(graph, Graph):
        given[_relations_to_years(graph, factors or {})] = _YEAR_WEIGHT
    # Leaves and chains count for less in a relation's size, so a fringe barely shifts the balance.
    scales = given * capped_scales(graph, damping(graph.degrees(), DAMPING[0], 0))
    if weighting != "minmax":
        backend.load(graph, scales, symmetric=True)
    elif isinstance(graph, Graph):
        weights = min_max(graph, modularity_weights(graph)) * given[graph.relation_codes]
        backend.load_matrix(adjacency(backend.pool, graph, weights, symmetric=True))
    else:
        raise ParameterError("weighting='minmax' needs the whole graph: use hine.read_graph")
    return scales
