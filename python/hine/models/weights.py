"""Edge weights made comparable across relations, and the adjacency matrix that they give."""

from collections.abc import Mapping
from numbers import Real

import numpy as np

from hine import _core
from hine._utils.arrays import Doubles, Floats
from hine.errors import ParameterError
from hine.graph import Graph
from hine.graph.edges import find_relations
from hine.models.backend import AnyGraph

_TRUSTED_EDGES, _LARGEST_BOOST = 100, 12


def relation_factors(graph: AnyGraph, factors: Mapping[str, float] | None) -> Doubles:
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


def mean_scales(graph: AnyGraph) -> Doubles:
    """Return a scale for each relation that brings the mean of all weights to 1."""
    totals = graph.relation_totals()[1]
    return _rounded(np.full(len(totals), graph.n_edges / max(totals.sum(), 1e-290)))


def balanced_scales(graph: AnyGraph) -> Doubles:
    """Return √(E / (R·E_r)) over each relation's mean weight, for E edges in R relations."""
    edges, totals = graph.relation_totals()
    wanted = np.sqrt(graph.n_edges / np.count_nonzero(edges) * edges)
    return _rounded(wanted / np.maximum(totals, 1e-290))


def capped_scales(graph: AnyGraph, node_factors: Floats) -> Doubles:
    """Return scales that give small relations a say, without letting a few stray edges rule.

    A relation's size counts each edge by the factors of its ends. One that is n times smaller than
    the largest gets √n times the weight. That boost fades out for a relation of under
    100 edges, and levels off towards 12. The mean weight of an edge comes to 1.
    """
    edges, totals = graph.relation_totals()
    sizes = graph.relation_totals(node_factors)[0] if len(edges) > 1 else edges
    boosts = np.sqrt(sizes.max() / np.maximum(sizes, 1e-9))
    boosts **= sizes / (sizes + _TRUSTED_EDGES)
    boosts /= np.hypot(1, boosts / _LARGEST_BOOST)
    wanted = boosts * edges * graph.n_edges / (boosts @ edges)
    return _rounded(wanted / np.maximum(totals, 1e-290))


def _rounded(scales: Doubles) -> Doubles:
    """Round to 24 bits, which hides the order in which a cluster added up the totals."""
    fractions, exponents = np.frexp(scales)
    rounded: Doubles = np.ldexp(fractions.astype(np.float32).astype(np.float64), exponents)
    return rounded


def scaled_weights(graph: Graph, scales: Doubles) -> Doubles:
    """Return each edge's weight times its relation's scale."""
    weights = scales[graph.relation_codes]
    return weights if graph.given_weights is None else np.multiply(weights, graph.weights, weights)


def adjacency(
    pool: _core.ThreadPool,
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
    return _core.graph.adjacency(pool, edges, both_ways)
