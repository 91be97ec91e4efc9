"""From a graph to its tokens: the entries of A + Aᵀ, after the weights are normalised."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from hine._core import Csr, Workers
from hine.arrays import Doubles, Floats
from hine.cluster import PartitionedGraph
from hine.cluster.graphs import row_parts
from hine.cluster.shards import ClusterShards
from hine.cluster.tasks import Client, Tasks
from hine.errors import ParameterError
from hine.graph import Graph
from hine.models.weights import adjacency, relation_factors, relation_scales, scaled_weights
from hine.shards import Shard, Shards

LEAF_DAMPING = 0.9
HUB_DAMPING = 0.05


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


def damping(degrees: NDArray[np.integer]) -> Floats:
    """Return the factor for each token at a node with this many neighbours.

    A leaf only echoes its one neighbour, and a hub says little about any of its own.
    """
    counts = np.maximum(degrees, 1).astype(np.float32)
    factors: Floats = (1 - LEAF_DAMPING / counts) * counts**-HUB_DAMPING
    return factors


def token_shards(
    workers: Workers,
    graph: Graph | PartitionedGraph,
    weighting: str,
    factors: Mapping[str, float] | None,
    client: Client,
    threads: int | None,
) -> tuple[Shards, Doubles]:
    """Return the tokens, here or on a cluster, and the scale of each relation's weights."""
    given = relation_factors(graph, factors)
    scales = given * relation_scales(graph, balanced=True)
    shards: Shards
    if isinstance(graph, PartitionedGraph):
        if weighting == "minmax":
            raise ParameterError("weighting='minmax' needs the whole graph: use hine.read_graph")
        rows = graph.rows(scales, symmetric=True)
        shards = ClusterShards(graph.tasks, graph.bounds, rows, threads)
    else:
        if weighting == "minmax":
            weights = min_max(graph, modularity_weights(graph)) * given[graph.relation_codes]
        else:
            weights = scaled_weights(graph, scales)
        tokens = adjacency(workers, graph, weights, symmetric=True)
        if client is None:
            shards = Shards(workers, tokens)
        else:
            tasks = Tasks(client)
            shards = ClusterShards(tasks, *row_parts(tasks, tokens), threads)
    if weighting == "damped":
        shards.reweigh(shards.each(_damped, shards.halo(shards.each(_own_damping))))
    return shards, scales


def _own_damping(workers: Workers, shard: Shard) -> Floats:
    return damping(shard.degrees)


def _damped(workers: Workers, shard: Shard, factors: Floats) -> Csr:
    return shard.adjacency.scaled(workers, factors[shard.first :][: shard.rows], factors)
