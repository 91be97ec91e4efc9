"""LINE, and the graph factorization that it is compared with."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._utils.arrays import Floats, scale_to_unit_length
from hine._utils.files import PathLike
from hine._utils.parameters import BOOLEAN, Integer, Number, OneOf, param
from hine.embedding import Embedding
from hine.errors import ParameterError
from hine.graph import Graph
from hine.models.backend import AnyGraph, Client
from hine.models.base import saved
from hine.models.fold_in import FoldIn
from hine.models.skipgram.estimator import PairEstimator, check_cluster_options
from hine.models.skipgram.passes import NOISE_POWER, Order, Purpose, Rule
from hine.models.skipgram.trainer import edge_training_memory, train_on_edges
from hine.models.weights import adjacency, scaled_weights

_SAMPLES = param(
    None,
    "Edges to draw for each order; by default a number that suits the graph.",
    Integer(1, 2**52),
)
_FIRST_ORDER_PACE = 0.35
_NOISE_ROWS = 1024
_FOLDING_ROUNDS = 3


class LINE(PairEstimator):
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

    samples: int | None = _SAMPLES
    order: Literal[1, 2, "both"] = param(
        "both",
        "The proximity to keep. With both, each has half of dim and unit length.",
        OneOf(1, 2, "both"),
    )
    negatives: int = param(5, "Negatives for each positive sample.", Integer(1, 4096))
    edge_sampling: bool = param(
        True,
        "Draw edges by weight; if not, evenly with the weight in the gradient (LINE-SGD).",
        BOOLEAN,
    )
    expand: int = param(
        0,
        "Add neighbours' neighbours to each node until it has this many links.",
        Integer(0, 10**6),
    )

    samples_: int = saved("samples_")
    contexts_: Embedding | None = saved("contexts_")
    lengths_: Floats = saved("lengths_")
    noise_rows_: NDArray[np.int64] = saved("noise_rows_")

    def fit(
        self,
        graph: AnyGraph,
        y: Any = None,
        *,
        checkpoint: PathLike | None = None,
        client: Client = None,
        out: PathLike | None = None,
    ) -> Self:
        """Embed a graph.

        Parameters
        ----------
        graph : Graph, or what `hine.cluster.read_parquet` returns
        y : ignored
            For scikit-learn's pipelines.
        checkpoint : path, optional
            A file from which a fit that was killed resumes.
        client : dask.distributed.Client, optional
            A cluster to run on. The result is the same as without it.
        out : path, optional
            With `client`, a folder that the workers write the vectors to as Parquet, in place of
            `embedding_`.

        Returns
        -------
        self
        """
        check_cluster_options(self, client, out)
        with self._fitting(graph, client=client, out=out, checkpoint=checkpoint) as (
            backend,
            progress,
        ):
            scales = self._load(backend, graph)
            if self.expand:
                if not isinstance(graph, Graph):
                    raise ParameterError(
                        "expand needs the whole graph in one process: use read_graph"
                    )
                edges = adjacency(backend.pool, graph, scaled_weights(graph, scales))
                key = self.seed, Purpose.EXPANSION
                backend.load_matrix(_core.skipgram.expand(backend.pool, edges, self.expand, key))
            entries = int(backend.degrees().sum(dtype=np.int64))
            self.samples_ = self.samples or max(800 * graph.n_nodes + 40 * entries, 200_000)
            trained, losses = train_on_edges(
                backend,
                self._orders(),
                samples=self.samples_,
                unit=None if self.edge_sampling else backend.heaviest(),
                seed=self.seed,
                lock_free=self.schedule == "async",
                checkpoint=progress,
            )
            self._keep_result(backend, graph, scales, trained.vectors, losses)
            if out is None and isinstance(graph, Graph):
                self.lengths_, contexts = map(backend.collect, (trained.lengths, trained.contexts))
                self.contexts_ = Embedding(graph.nodes, contexts) if self.order != 1 else None
                # A sample of negatives lets `transform` work without a pass over the known nodes.
                weights, ends = scaled_weights(graph, scales), (graph.sources, graph.targets)
                odds = sum(np.bincount(end, weights, graph.n_nodes) for end in ends) ** NOISE_POWER
                random = np.random.default_rng([self.seed, Purpose.NEW_NODES])
                self.noise_rows_ = random.choice(graph.n_nodes, _NOISE_ROWS, p=odds / np.sum(odds))
        return self

    def transform(self, graph: Graph) -> Embedding:
        """Return vectors for the nodes of `graph` that the model has not seen.

        Each order's loss is minimised on the new nodes' edges, with the known vectors frozen. A
        model with `smoothing` gives a new node the mean of its neighbours instead.

        Parameters
        ----------
        graph : Graph
            The time depends on it alone, so it need hold only the new nodes' edges.

        Returns
        -------
        Embedding
            A vector for each new node. One with no path to a known node gets zeros.
        """
        fold_in = self._fold_in(graph)
        vectors = fold_in.take(self.embedding_.vectors)
        if not self.smoothing:
            self._train_new_rows(fold_in, vectors)
        return fold_in.embedding(vectors)

    def memory_needed(self, nodes: int, edges: int) -> float:
        edges += nodes * min(self.expand, nodes) // 2
        return edge_training_memory(self._orders(), nodes, edges, self.smoothing)

    def _orders(self) -> list[Order]:
        first = {1: self.dim, 2: 0, "both": self.dim // 2}[self.order]
        # The first order's dot products stay near 0, where negatives are at their noisiest.
        gentle = Rule(self.learning_rate * _FIRST_ORDER_PACE, self.negatives, pooled=1)
        second = Order(2, self.dim - first, Rule(self.learning_rate, self.negatives))
        return [order for order in (Order(1, first, gentle), second) if order.dim]

    def _train_new_rows(self, fold_in: FoldIn, vectors: Floats) -> None:
        """Fill in the new nodes' rows of `vectors`, order by order (section 4.3 of the paper)."""
        start = 0
        lengths, noise = fold_in.take(self.lengths_), self.noise_rows_
        for at, (number, dim, rule) in enumerate(self._orders()):
            columns, start = slice(start, start + dim), start + dim
            own = vectors[:, columns] * lengths[:, [at]]
            own_noise = self.embedding_.vectors[noise, columns] * self.lengths_[noise, at, None]
            links = fold_in.links(symmetric=number == 1)
            fits = [(own, links, own, own_noise)]
            if number == 2 and self.contexts_ is not None:
                contexts = fold_in.take(self.contexts_.vectors)
                fits = [
                    (own, links, contexts, self.contexts_.vectors[noise]),
                    (contexts, links.T.tocsr(), own, own_noise),
                ]
            key = self.seed, Purpose.NEW_NODES, number
            for _ in range(_FOLDING_ROUNDS if fold_in.are_linked else 1):
                for table, edges, targets, negatives in fits:
                    usable = fold_in.usable(edges, targets)
                    table[fold_in.is_new] = _core.skipgram.fold_in(
                        fold_in.pool, usable, targets, negatives, rule, key
                    )
            # As in a fit, a node that no edge leaves has its context for a vector.
            sinks = fold_in.is_new & ~own.any(axis=1)
            own[sinks] = fits[-1][0][sinks]
            new = own[fold_in.is_new]
            vectors[fold_in.is_new, columns] = scale_to_unit_length(new) if dim < self.dim else new


class GraphFactorization(PairEstimator):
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

    samples: int | None = _SAMPLES
    penalty: float = param(0.1, "λ, the penalty on squared lengths.", Number(0, 10))

    samples_: int = saved("samples_")

    def fit(
        self,
        graph: AnyGraph,
        y: Any = None,
        *,
        checkpoint: PathLike | None = None,
        client: Client = None,
        out: PathLike | None = None,
    ) -> Self:
        """Embed a graph.

        Parameters
        ----------
        graph : Graph, or what `hine.cluster.read_parquet` returns
        y : ignored
            For scikit-learn's pipelines.
        checkpoint : path, optional
            A file from which a fit that was killed resumes.
        client : dask.distributed.Client, optional
            A cluster to run on. The result is the same as without it.
        out : path, optional
            With `client`, a folder that the workers write the vectors to as Parquet, in place of
            `embedding_`.

        Returns
        -------
        self
        """
        check_cluster_options(self, client, out)
        with self._fitting(graph, client=client, out=out, checkpoint=checkpoint) as (
            backend,
            progress,
        ):
            scales = self._load(backend, graph)
            entries = int(backend.degrees().sum(dtype=np.int64))
            self.samples_ = self.samples or 200 * graph.n_nodes + 10 * entries
            trained, losses = train_on_edges(
                backend,
                self._orders(),
                samples=self.samples_,
                unit=1,
                seed=self.seed,
                lock_free=self.schedule == "async",
                checkpoint=progress,
            )
            self._keep_result(backend, graph, scales, trained.vectors, losses)
        return self

    def memory_needed(self, nodes: int, edges: int) -> float:
        return edge_training_memory(self._orders(), nodes, edges, self.smoothing)

    def _orders(self) -> list[Order]:
        return [Order(1, self.dim, Rule(self.learning_rate, 0, penalty=self.penalty))]
