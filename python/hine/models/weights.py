"""Edge weights made comparable across relations, and the adjacency matrix that they give."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine.arrays import Doubles
from hine.cluster import PartitionedGraph
from hine.errors import ParameterError
from hine.graph import Graph
from hine.graph.edges import find_relations


def relation_factors(
    graph: Graph | PartitionedGraph, factors: Mapping[str, float] | None
) -> Doubles:
    """Return the user's factor for each relation, 1 where they gave none."""
    result = np.ones(len(graph.relation_names))
    if factors is None:
        return result
    if not isinstance(factors, Mapping) or not all(
        isinstance(factor, Real) and 0 <= float(factor) <= 1e6 for factor in factors.values()
    ):
        raise ParameterError(
            f"relation_weights must map relations to numbers from 0 to 1e6, not {factors!r}"
        )
    result[find_relations(graph.relation_names, factors)] = list(factors.values())
    return result


def relation_scales(graph: Graph | PartitionedGraph, *, balanced: bool) -> Doubles:
    """Return what to multiply each relation's weights by.

    Balanced, that is √(E / (R·E_r)) over the relation's mean weight, for E edges in R relations
    and E_r in this one. Otherwise it is 1 over the mean of all weights.
    """
    count = len(graph.relation_names)
    totals: NDArray[Any]
    if isinstance(graph, Graph):
        edges = np.bincount(graph.relation_codes, minlength=count)
        totals = np.bincount(graph.relation_codes, graph.given_weights, minlength=count)
    else:
        edges, totals = graph.relation_sums
    wanted = np.sqrt(graph.n_edges / np.count_nonzero(edges) * edges) if balanced else graph.n_edges
    found = totals if balanced else np.full(count, totals.sum())
    # Rounding to 24 bits hides the order in which the totals were added, which a cluster changes.
    fractions, exponents = np.frexp(wanted / np.maximum(found, 1e-290))
    scales: Doubles = np.ldexp(fractions.astype(np.float32).astype(np.float64), exponents)
    return scales


def scaled_weights(graph: Graph, scales: Doubles) -> Doubles:
    """Return each edge's weight times its relation's scale."""
    weights = scales[graph.relation_codes]
    return weights if graph.given_weights is None else np.multiply(weights, graph.weights, weights)


def adjacency(
    workers: _core.Workers,
    graph: Graph,
    weights: Doubles | None,
    *,
    symmetric: bool = False,
    transposed: bool = False,
) -> _core.Csr:
    """Return the weighted adjacency matrix, with undirected relations read both ways.

    With `symmetric` every relation is, which gives A + Aᵀ.
    """
    both_ways = [symmetric or name not in graph.directed for name in graph.relation_names]
    rows, columns = (graph.targets, graph.sources) if transposed else (graph.sources, graph.targets)
    edges = (graph.n_nodes, rows, columns, graph.relation_codes, weights)
    return _core.graph.adjacency(workers, edges, both_ways)
