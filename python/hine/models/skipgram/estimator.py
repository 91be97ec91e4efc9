"""What LINE, graph factorization and the walk methods share."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from hine._core import Csr, Workers
from hine.arrays import Doubles, Floats, scale_to_unit_length
from hine.cluster import PartitionedGraph
from hine.embedding import Embedding
from hine.errors import InputError
from hine.graph import Graph, require_graph
from hine.models.base import Estimator
from hine.models.newcomers import Newcomers
from hine.models.smoothing import smooth
from hine.models.weights import adjacency, relation_factors, relation_scales, scaled_weights
from hine.parameters import param


class PairEstimator(Estimator):
    """A method that trains on pairs of nodes."""

    learning_rate: float = param(0.025, "The rate at the start; it falls linearly to 0.", above=0)
    schedule: str = param(
        "blocks",
        "Reproducible blocks, or lock-free updates that vary from run to run on several threads.",
        choices=("blocks", "async"),
    )
    balanced: bool = param(False, "Whether to rescale weights so that every relation has a say.")
    relation_weights: Mapping[str, float] | None = param(
        None, "A factor for the weights of each named relation."
    )
    smoothing: int = param(
        0, "Steps of averaging each vector with its neighbours'.", at_least=0, at_most=1000
    )

    def transform(self, graph: Graph) -> Embedding:
        """Return vectors for the nodes of `graph` that the model has not seen.

        They come from the edges that link new nodes to known ones and to each other. Known vectors
        stay as they are, and a new node with no path to a known one gets zeros. The time depends
        on `graph` alone, so it need hold only the new edges.
        """
        known = self.embedding_
        require_graph(graph, "transform")
        fallback = relation_scales(graph, balanced=self.balanced)
        if not self.balanced:
            fallback[:] = max(self.relation_scales_.values())
        named = zip(graph.relation_names, fallback, strict=True)
        scales = np.array([self.relation_scales_.get(name, scale) for name, scale in named])
        workers = Workers(self.threads)
        newcomers = Newcomers(workers, known.nodes, graph, scaled_weights(graph, scales))
        vectors = self._place(workers, newcomers)
        newcomers.spread(vectors)
        return Embedding(graph.nodes.take(newcomers.is_new), vectors[newcomers.is_new])

    def _place(self, workers: Workers, newcomers: Newcomers) -> Floats:
        """Return a row for each node. New nodes left at zero get their neighbours' mean."""
        return newcomers.take(self.embedding_.vectors)

    def _scales(self, graph: Graph | PartitionedGraph) -> Doubles:
        """Return what each relation's weights are multiplied by, and set `relation_scales_`."""
        scales = relation_scales(graph, balanced=self.balanced)
        scales *= relation_factors(graph, self.relation_weights)
        self.relation_scales_ = dict(zip(graph.relation_names, scales.tolist(), strict=True))
        return scales

    def _weights(self, graph: Graph) -> Doubles:
        return scaled_weights(graph, self._scales(graph))

    def _adjacency(self, workers: Workers, graph: Graph, *, symmetric: bool = False) -> Csr:
        matrix = adjacency(workers, graph, self._weights(graph), symmetric=symmetric)
        if not len(matrix.columns):
            raise InputError("relation_weights leaves the graph with no edges")
        return matrix

    def _set_result(
        self, workers: Workers, graph: Graph, vectors: Floats, losses: list[float]
    ) -> None:
        if self.smoothing:
            both_ways = self._adjacency(workers, graph, symmetric=True)
            with np.errstate(invalid="ignore"):
                smooth(workers, both_ways, scale_to_unit_length(vectors), self.smoothing)
        self.embedding_ = Embedding(graph.nodes, vectors)
        self.history_ = {"loss": np.array(losses)}
