"""LINE, and the graph factorization that it is compared with."""

from __future__ import annotations

from typing import Literal

import numpy as np

from hine import _core
from hine._core import Csr, Workers
from hine.arrays import Floats, scale_to_unit_length
from hine.cluster import PartitionedGraph
from hine.cluster.tasks import Future
from hine.embedding import Embedding
from hine.errors import ParameterError
from hine.graph import Graph
from hine.models.newcomers import Newcomers
from hine.models.skipgram.edge_estimator import EdgeEstimator
from hine.models.skipgram.passes import NOISE_POWER, Purpose, Rule
from hine.models.skipgram.rounds import Order, Trained
from hine.parameters import param

_FIRST_ORDER_PACE = 0.35
_NOISE_ROWS = 1024
_FOLDING_ROUNDS = 3


class LINE(EdgeEstimator):
    """LINE (Tang et al. 2015): vectors that predict a node's edges.

    The first order makes linked nodes alike, and the second makes nodes alike that link to the
    same nodes. Edges are drawn in proportion to their weights, and negatives by degree^0.75.
    The first order learns at 0.35 of `learning_rate`.

    Attributes
    ----------
    embedding_ : Embedding
    contexts_ : Embedding or None
        The second order's context vectors.
    history_ : dict
        ``"loss"`` has each pass's loss for a sample, summed over the orders.
    samples_ : int
        The edges drawn for each order.

    Examples
    --------
    >>> from hine.datasets import bibliography
    >>> LINE(dim=16, order=2).fit(bibliography(200)[0]).embedding_
    <Embedding of 200 nodes in 16 dimensions>
    """

    order: Literal[1, 2, "both"] = param(
        "both",
        "The proximity to keep. With both, each has half of dim and unit length.",
        choices=(1, 2, "both"),
    )
    negatives: int = param(5, "Negatives for each positive sample.", at_least=1, at_most=4096)
    edge_sampling: bool = param(
        True, "Draw edges by weight; if not, evenly with the weight in the gradient (LINE-SGD)."
    )
    expand: int = param(
        0,
        "Add neighbours' neighbours to each node until it has this many links.",
        at_least=0,
        at_most=10**6,
    )

    def memory_needed(self, nodes: int, edges: int) -> float:
        return super().memory_needed(nodes, edges + nodes * min(self.expand, nodes) // 2)

    def _edges(self, workers: Workers, graph: Graph) -> Csr:
        matrix, key = super()._edges(workers, graph), (self.seed, Purpose.EXPANSION)
        return _core.skipgram.expand(workers, matrix, self.expand, key) if self.expand else matrix

    def _partitioned_edges(self, graph: PartitionedGraph) -> list[Future]:
        if self.expand:
            raise ParameterError("expand needs the whole graph in one process: use read_graph")
        return super()._partitioned_edges(graph)

    def _orders(self) -> list[Order]:
        first = {1: self.dim, 2: 0, "both": self.dim // 2}[self.order]
        # The first order's dot products stay near 0, where negatives are at their noisiest.
        gentle = Rule(self.learning_rate * _FIRST_ORDER_PACE, self.negatives, pooled=1)
        second = Order(2, self.dim - first, Rule(self.learning_rate, self.negatives))
        return [order for order in (Order(1, first, gentle), second) if order.dim]

    def _unit(self, heaviest: float) -> float | None:
        return None if self.edge_sampling else heaviest

    def _default_samples(self, nodes: int, entries: int) -> int:
        return max(800 * nodes + 40 * entries, 200_000)

    def _keep(self, workers: Workers, graph: Graph, trained: Trained, losses: list[float]) -> None:
        super()._keep(workers, graph, trained, losses)
        self.contexts_ = Embedding(graph.nodes, trained.contexts) if self.order != 1 else None
        self.lengths_ = trained.lengths
        # A sample of negatives lets `transform` work without a pass over the known nodes.
        weights, ends = self._weights(graph), (graph.sources, graph.targets)
        odds = sum(np.bincount(end, weights, graph.n_nodes) for end in ends) ** NOISE_POWER
        random = np.random.default_rng([self.seed, Purpose.NEW_NODES])
        self.noise_rows_ = random.choice(graph.n_nodes, _NOISE_ROWS, p=odds / np.sum(odds))

    def _place(self, workers: Workers, newcomers: Newcomers) -> Floats:
        """Minimise each order's loss on the new nodes' edges, with the known rows frozen."""
        vectors, start = super()._place(workers, newcomers), 0
        if self.smoothing:
            return vectors
        lengths, noise = newcomers.take(self.lengths_), self.noise_rows_
        for at, (number, dim, rule) in enumerate(self._orders()):
            columns, start = slice(start, start + dim), start + dim
            own = vectors[:, columns] * lengths[:, [at]]
            own_noise = self.embedding_.vectors[noise, columns] * self.lengths_[noise, at, None]
            links = newcomers.links(symmetric=number == 1)
            fits = [(own, links, own, own_noise)]
            if number == 2 and self.contexts_ is not None:
                contexts = newcomers.take(self.contexts_.vectors)
                fits = [
                    (own, links, contexts, self.contexts_.vectors[noise]),
                    (contexts, links.T.tocsr(), own, own_noise),
                ]
            key = self.seed, Purpose.NEW_NODES, number
            for _ in range(_FOLDING_ROUNDS if newcomers.are_linked else 1):
                for table, edges, targets, negatives in fits:
                    usable = newcomers.usable(edges, targets)
                    table[newcomers.is_new] = _core.skipgram.fold_in(
                        workers, usable, targets, negatives, rule, key
                    )
            # As in a fit, a node that no edge leaves has its context for a vector.
            sinks = newcomers.is_new & ~own.any(axis=1)
            own[sinks] = fits[-1][0][sinks]
            new = own[newcomers.is_new]
            vectors[newcomers.is_new, columns] = (
                scale_to_unit_length(new) if dim < self.dim else new
            )
        return vectors


class GraphFactorization(EdgeEstimator):
    """Graph factorization (Ahmed et al. 2013): vectors whose dot products are the edges' weights.

    It minimises ½ Σ (w_ij − y_i·y_j)² + ½ λ (‖y_i‖² + ‖y_j‖²) over the edges by SGD. Weights are
    scaled to a mean of 1, and an edge's error counts as at most 1 in a step.

    Attributes
    ----------
    embedding_ : Embedding
    history_ : dict
        ``"loss"`` has each pass's mean of the first term.
    samples_ : int
        The edges drawn.
    """

    penalty: float = param(0.1, "λ, the penalty on squared lengths.", at_least=0, at_most=10)

    def _orders(self) -> list[Order]:
        return [Order(1, self.dim, Rule(self.learning_rate, 0, penalty=self.penalty))]

    def _unit(self, heaviest: float) -> float:
        return 1

    def _default_samples(self, nodes: int, entries: int) -> int:
        return 200 * nodes + 10 * entries
