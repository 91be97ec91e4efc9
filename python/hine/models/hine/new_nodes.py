"""Nodes that a fitted model has not seen: their vectors, and a model that has them."""

from __future__ import annotations

from copy import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from hine import _core
from hine._utils.arrays import Doubles, Floats, Rows, scale_to_unit_length
from hine._utils.sparse import dense_rows, stack_rows, with_empty_rows
from hine.embedding import Embedding
from hine.errors import InputError
from hine.graph import Graph
from hine.graph.features import Features
from hine.graph.nodes import DEFAULT_TYPE, Nodes
from hine.models.fold_in import FoldIn, known_rows
from hine.models.hine.channels import feature_channel
from hine.models.hine.helpers import Links, edges_of, links_for, with_helper_edges
from hine.models.hine.tokens import damping
from hine.models.weights import mean_scales, scaled_weights
from hine.retrieval.growth import grown_edges, grown_nodes
from hine.retrieval.network import Network

if TYPE_CHECKING:
    from hine.models.hine.estimator import HINE

_SHARPENING = 0.2
"""How much a neighbour's θ counts for a new node, beside its vector."""


class NewNodes:
    """A graph of new nodes, with their edges to known ones and their links to helpers."""

    def __init__(self, model: HINE, graph: Graph) -> None:
        self.model, self.graph, self.pool = model, graph, _core.ThreadPool(model.threads)
        self.rows = known_rows(model.embedding_.nodes, graph.nodes)
        self.links: list[tuple[Links, float]] = []
        self.reduced: list[tuple[int, Rows, Floats]] = []
        for block in graph.features if model.features_ else ():
            if len((block := block.take(self.rows[block.rows] < 0)).rows):
                book = model.features_["books"][at := self._book_for(block)]
                links, reduced = links_for(self.pool, book, block)
                self.links += [(each, book["weight"]) for each in links]
                self.reduced.append((at, block.rows, reduced))

    def _book_for(self, block: Features) -> int:
        """Return which of the model's blocks of features these are."""
        books = [book["codebook"] for book in self.model.features_["books"]]
        types = {*self.graph.nodes.take(block.rows).types} - {DEFAULT_TYPE}
        for at, book in enumerate(books):
            if book["width"] == block.width and types <= {*book["types"]}:
                return at
        known = "; ".join(f"{book['width']:,} for {', '.join(book['types'])}" for book in books)
        raise InputError(f"the new nodes have {block.width:,} features, and the model has {known}")

    def place(self) -> tuple[Floats, Floats]:
        """Return the new nodes' vectors and θ, each the weighted mean of their neighbours'.

        That mean is one more step of smoothing, which a little of the neighbours' θ makes up for.
        """
        model, graph, known = self.model, self.graph, np.flatnonzero(self.rows >= 0)
        vectors = np.zeros((graph.n_nodes, model.embedding_.dim), np.float32)
        theta = vectors.copy()
        vectors[known], theta[known] = (
            model.embedding_.vectors[self.rows[known]],
            dense_rows(model.theta_, self.rows[known]),
        )
        starts, ends, strengths = edges_of([links for links, _ in self.links], 0)
        helpers, places = np.unique(ends, return_inverse=True)
        if len(helpers):
            vectors = np.vstack([vectors, model.features_["vectors"][helpers]])
            theta = np.vstack([theta, dense_rows(model.features_["theta"], helpers)])
        joined = Graph(
            Nodes(range(len(vectors)), distinct=True),
            np.r_[graph.sources, starts],
            np.r_[graph.targets, places + graph.n_nodes],
            weights=np.r_[self._weights(np.bincount(starts, minlength=graph.n_nodes)), strengths],
        )
        fold_in = FoldIn(self.pool, np.r_[self.rows, helpers], joined, joined.weights)
        sizes = np.abs(vectors).sum(axis=1, keepdims=True)
        scale_to_unit_length(vectors)[:] += _SHARPENING * scale_to_unit_length(theta.copy())
        fold_in.spread(table := np.hstack([vectors, sizes, theta]))
        vectors, sizes, theta = np.split(
            table[fold_in.is_new], [vectors.shape[1], vectors.shape[1] + 1], 1
        )
        return vectors * sizes / np.maximum(
            np.abs(vectors).sum(axis=1, keepdims=True), 1e-30
        ), theta

    def _weights(self, helper_links: Any) -> Doubles:
        """Return the edges' weights as the fit would have had them."""
        model, graph = self.model, self.graph
        own = zip(graph.relation_names, mean_scales(graph), strict=True)
        weights = scaled_weights(
            graph, np.array([model.relation_scales_.get(*pair) for pair in own])
        )
        if model.degrees_ is not None:
            degrees = graph.degrees() + helper_links + model.degrees_[self.rows] * (self.rows >= 0)
            factors = damping(degrees, *model.damping_)
            weights *= factors[graph.sources] * factors[graph.targets]
        return weights

    def embedding(self) -> Embedding:
        """Return the new nodes with their vectors."""
        return Embedding(self.graph.nodes.take(self.rows < 0), self.place()[0])

    def added_to[Model: HINE](self, model: Model, network: Network) -> Model:
        """Return a copy of the model with the new nodes, and with all the graph's edges."""
        (vectors, theta), grown, is_new = self.place(), copy(model), self.rows < 0
        rows = np.where(is_new, len(model.embedding_) + np.cumsum(is_new) - 1, self.rows).astype(
            np.uint32
        )
        books = model.features_.get("books", [])
        hints = [(own, books[at]["codebook"]["types"]) for at, own, _ in self.reduced]
        nodes, relations = grown_nodes(network, self.graph, self.rows, hints)
        edges = grown_edges(network, self.graph, rows, relations)
        links = [each._replace(rows=rows[each.rows]) for each, weight in self.links if weight]
        grown.edges_ = model.edges_ | with_helper_edges(edges, links, len(nodes))
        grown.embedding_ = Embedding(nodes, np.vstack([model.embedding_.vectors, vectors]))
        grown.embedding_.fitted_on = model.embedding_.fitted_on
        theta, most = np.ascontiguousarray(theta), np.full(len(theta), 16, np.uint32)
        shares = _core.dense.largest_shares(self.pool, theta, most, 0.01)
        grown.theta_ = stack_rows([model.theta_, shares])
        grown.counts_ = with_empty_rows(model.counts_, len(nodes))
        new_types = {*nodes.type_codes[len(model.embedding_) :].tolist()}
        grown.rankers_ = [
            state | {"is_stale": True}
            if new_types & {*network.leads_to(*state["question"])}
            else state
            for state in model.rankers_
        ]
        if model.degrees_ is not None:
            added = np.bincount(rows, self.graph.degrees(), len(nodes)).astype(np.uint32)
            grown.degrees_ = np.pad(model.degrees_, (0, len(theta))) + added
        if model.labelling_ and (features := [*model.labelling_.get("features", [])]):
            for at, own, reduced in self.reduced:
                features[at] = feature_channel(rows[own], reduced, features[at])
            grown.labelling_ = model.labelling_ | {"features": features}
        return grown
