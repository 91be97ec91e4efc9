"""LINE, and the graph factorization that it is compared with."""

from __future__ import annotations

from abc import abstractmethod
from typing import Literal, Self

import numpy as np

from hine import _core
from hine._core import Csr, Workers
from hine.arrays import Floats, aligned_zeros, scale_to_unit_length
from hine.embedding import Embedding
from hine.files import PathLike
from hine.graph import Graph
from hine.models.checkpoint import resumable
from hine.models.parameters import param
from hine.models.skipgram.buckets import Buckets, Runner
from hine.models.skipgram.estimator import PairEstimator
from hine.models.skipgram.layout import Layout, padded
from hine.models.skipgram.newcomers import Newcomers
from hine.models.skipgram.passes import NOISE_POWER, Purpose, Rule
from hine.models.skipgram.rounds import Order, Trained, Training

_FIRST_ORDER_PACE = 0.35
_NOISE_ROWS = 1024
_FOLDING_ROUNDS = 3


class _EdgeEstimator(PairEstimator):
    """A method whose pairs are edges."""

    samples: int | None = param(
        None,
        "Edges to draw for each order; by default a number that suits the graph.",
        at_least=1,
        at_most=2**52,
    )

    def fit(self, graph: Graph, *, checkpoint: PathLike | None = None) -> Self:
        """Embed `graph`. With `checkpoint`, a fit that was killed resumes from that file."""
        with self._fitting(graph) as workers, resumable(checkpoint, self, graph) as saved:
            matrix, runner = self._edges(workers, graph), Runner(workers)
            lock_free, unit = self.schedule == "async", self._unit(float(matrix.values.max()))
            buckets = Buckets.deal(runner, [matrix], [0], unit=unit, whole=lock_free)
            self.samples_ = self.samples or self._default_samples(
                graph.n_nodes, len(matrix.columns)
            )
            del matrix
            training = Training(
                runner, buckets, self._orders(), self.samples_, self.seed, lock_free
            )
            losses = training.run(saved)
            self._keep(workers, graph, _collect(buckets.layout, training.finish()), losses)
        return self

    def memory_needed(self, nodes: int, edges: int) -> float:
        widths = sum(padded(order.dim) * order.number for order in self._orders())
        return nodes * (8 * widths + 400 * bool(self.smoothing) + 100) + 90 * edges

    def _edges(self, workers: Workers, graph: Graph) -> Csr:
        return self._adjacency(workers, graph)

    def _keep(self, workers: Workers, graph: Graph, trained: Trained, losses: list[float]) -> None:
        self._set_result(workers, graph, trained.vectors, losses)

    @abstractmethod
    def _orders(self) -> list[Order]: ...

    @abstractmethod
    def _unit(self, heaviest: float) -> float | None:
        """Return the weight that counts as 1 in a gradient, or None to draw edges by weight."""

    @abstractmethod
    def _default_samples(self, nodes: int, entries: int) -> int: ...


def _collect(layout: Layout, parts: list[Trained]) -> Trained:
    """Put the parts' rows in the order of the nodes, emptying `parts`."""
    whole = Trained(*(aligned_zeros(len(layout.slots), table.shape[1]) for table in parts[0]))
    while parts:
        nodes, rows = layout.members(len(parts) - 1)
        for table, part in zip(whole, parts.pop(), strict=True):
            table[nodes] = part[rows]
    return whole


class LINE(_EdgeEstimator):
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


class GraphFactorization(_EdgeEstimator):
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
