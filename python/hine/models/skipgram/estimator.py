"""What LINE, graph factorization and the walk methods share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hine._core import ThreadPool
from hine._utils.arrays import Doubles, Floats, scale_to_unit_length
from hine._utils.parameters import BOOLEAN, Integer, Number, OneOf, param
from hine.embedding import Embedding
from hine.errors import InputError, ParameterError
from hine.graph import Graph, require_graph
from hine.models.backend import AnyGraph, Backend, Client
from hine.models.base import Estimator, saved
from hine.models.fold_in import FoldIn, known_rows
from hine.models.smoothing import Smoothing
from hine.models.weights import balanced_scales, mean_scales, relation_factors, scaled_weights


class PairEstimator(Estimator):
    """A method that trains on pairs of nodes."""

    learning_rate: float = param(
        0.025, "The rate at the start; it falls linearly to 0.", Number(above=0)
    )
    schedule: str = param(
        "blocks",
        "Reproducible blocks, or lock-free updates that vary from run to run on several threads.",
        OneOf("blocks", "async"),
    )
    balanced: bool = param(
        False, "Whether to rescale weights so that every relation has a say.", BOOLEAN
    )
    relation_weights: Mapping[str, float] | None = param(
        None, "A factor for the weights of each named relation."
    )
    smoothing: int = param(
        0, "Steps of averaging each vector with its neighbours'.", Integer(0, 1000)
    )

    relation_scales_: dict[str, float] = saved("relation_scales_")
    history_: dict[str, Doubles] = saved("history_")

    def transform(self, graph: Graph) -> Embedding:
        """Return vectors for the nodes of `graph` that the model has not seen.

        They come from the edges that link new nodes to known ones and to each other. Known vectors
        stay as they are, and a new node with no path to a known one gets zeros.

        Parameters
        ----------
        graph : Graph
            The time depends on it alone, so it need hold only the new nodes' edges.

        Returns
        -------
        Embedding
            A vector for each new node.
        """
        fold_in = self._fold_in(graph)
        return fold_in.embedding(fold_in.take(self.embedding_.vectors))

    def _fold_in(self, graph: Graph) -> FoldIn:
        """Match a graph of new nodes to the fitted one, with its weights on the same scale."""
        known, fitted = self.embedding_.nodes, self.relation_scales_
        require_graph(graph, "transform")
        own = np.full(len(graph.relation_names), max(fitted.values()))
        named = zip(
            graph.relation_names, balanced_scales(graph) if self.balanced else own, strict=True
        )
        weights = scaled_weights(graph, np.array([fitted.get(*pair) for pair in named]))
        return FoldIn(ThreadPool(self.threads), known_rows(known, graph.nodes), graph, weights)

    def _load(self, backend: Backend[Any], graph: AnyGraph) -> Doubles:
        """Give the backend the graph's edges, and return the scale of each relation's weights."""
        scales = balanced_scales(graph) if self.balanced else mean_scales(graph)
        scales *= relation_factors(graph, self.relation_weights)
        backend.load(graph, scales, symmetric=False)
        if not backend.degrees().any():
            raise InputError("relation_weights leaves the graph with no edges")
        return scales

    def _keep_result[Table](
        self,
        backend: Backend[Table],
        graph: AnyGraph,
        scales: Doubles,
        vectors: Table,
        losses: list[float],
    ) -> None:
        """Smooth the trained vectors if that is asked for, and set the attributes."""
        if self.smoothing:
            backend.load(graph, scales, symmetric=True)
            units = backend.update(_to_unit_length, vectors)
            vectors = backend.smooth(units, self.dim, Smoothing(self.smoothing))
        self.relation_scales_ = dict(zip(graph.relation_names, scales.tolist(), strict=True))
        self.history_ = {"loss": np.array(losses)}
        if (embedding := backend.finish(graph.nodes, vectors)) is not None:
            self.embedding_ = embedding


def check_cluster_options(model: PairEstimator, client: Client, out: object) -> None:
    """Refuse arguments of a fit on edges that do not go together."""
    if client is None and out is not None:
        raise ParameterError("out is a folder for a cluster's workers: give client too")
    if client is not None and model.schedule == "async":
        raise ParameterError("a fit on a cluster needs schedule='blocks'")


def _to_unit_length(pool: ThreadPool, vectors: Floats) -> None:
    with np.errstate(invalid="ignore"):  # A fit that diverged is refused later.
        scale_to_unit_length(vectors)
