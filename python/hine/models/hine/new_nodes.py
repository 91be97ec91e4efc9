"""Vectors for nodes that a fitted model has not seen."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from hine._core import ThreadPool
from hine._utils.arrays import scale_to_unit_length
from hine._utils.sparse import dense_rows
from hine.embedding import Embedding
from hine.graph import Graph
from hine.models.fold_in import FoldIn
from hine.models.hine.tokens import damping
from hine.models.weights import mean_scales, scaled_weights

if TYPE_CHECKING:
    from hine.models.hine.estimator import HINE

_SHARPENING = 0.2
"""How much a neighbour's θ counts for a new node, beside its vector."""


def place_new_nodes(pool: ThreadPool, model: HINE, graph: Graph) -> Embedding:
    """Point each new node of `graph` along the weighted mean of its neighbours' vectors.

    That mean is one more step of smoothing, which a little of the neighbours' θ makes up for.
    """
    known, own = model.embedding_, zip(graph.relation_names, mean_scales(graph), strict=True)
    weights = scaled_weights(graph, np.array([model.relation_scales_.get(*pair) for pair in own]))
    rows = known.nodes.match(graph.nodes)
    if model.degrees_ is not None:
        factors = damping(graph.degrees() + model.degrees_[rows] * (rows >= 0), *model.damping_)
        weights *= factors[graph.sources] * factors[graph.targets]
    fold_in = FoldIn(pool, known.nodes, graph, weights)
    table = fold_in.take(known.vectors)
    sizes = np.abs(table).sum(axis=1, keepdims=True)
    theta = dense_rows(model.theta_, rows[rows >= 0])
    scale_to_unit_length(table)[rows >= 0] += _SHARPENING * scale_to_unit_length(theta)
    fold_in.spread(both := np.hstack([table, sizes]))
    table, sizes = both[:, :-1], both[:, -1:]
    table *= sizes / np.maximum(np.abs(table).sum(axis=1, keepdims=True), 1e-30)
    return Embedding(graph.nodes.take(fold_in.is_new), table[fold_in.is_new])
