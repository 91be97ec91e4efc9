"""What a fitted HINE model can tell: its distributions, explanations, links and labels."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from hine import limits
from hine._core import Csr, Workers
from hine.arrays import Doubles, Floats, Rows, scale_to_unit_length
from hine.embedding import Embedding, Ranking
from hine.errors import NotFittedError
from hine.graph import Graph, require_graph
from hine.models.base import Estimator
from hine.models.hine.dimensions import Components, Dimension, Dimensions
from hine.models.hine.explanations import ExplainedRanking, Explanation, introduce
from hine.models.hine.links import Links
from hine.models.hine.tokens import damping
from hine.models.newcomers import Newcomers
from hine.models.weights import relation_scales, scaled_weights
from hine.parameters import require_whole
from hine.sparse import dense_rows, densify, take_rows

_SHARPENING = 0.2
"""How much a neighbour's θ counts for a new node, beside its vector."""


class FittedHINE(Estimator):
    """The part of `HINE` that reads the result of a fit."""

    if TYPE_CHECKING:

        def __post_init__(self) -> None:
            self.theta_: Csr
            self.counts_: Csr
            self.beta_: float
            self.eta_: Floats | None
            self.classes_: list[Hashable]
            self.history_: dict[str, list[float]]
            self.dimension_names_: dict[int, str]
            self.edges_: dict[str, Any]
            self.relation_scales_: dict[str, float]
            self.degrees_: Rows | None
            self.labelling_: dict[str, Any] | None
            self.labelled_rows_: Rows

    @property
    def memberships_(self) -> Floats:
        """θ, with a row for each node that sums to 1. It is made from `theta_` on first use."""
        return self._memberships

    @property
    def components_(self) -> Floats:
        """φ, with a row for each dimension that sums to 1. It is made on first use."""
        return self._phi

    @cached_property
    def _memberships(self) -> Floats:
        limits.require_memory(self.embedding_.vectors.nbytes, "memberships_", "use theta_")
        table = densify(self.theta_, np.zeros(self.theta_.shape, np.float32))
        table[np.diff(self.theta_.offsets) == 0] = 1 / table.shape[1]
        return table

    @cached_property
    def _phi(self) -> Floats:
        limits.require_memory(self.embedding_.vectors.nbytes, "components_", "use counts_")
        return self._components.dense()

    @cached_property
    def _links(self) -> Links:
        return Links(self.embedding_.nodes, self.theta_, self.edges_)

    @cached_property
    def _components(self) -> Components:
        return Components(
            self.embedding_.nodes, self.counts_, self.beta_, self.dimension_names_, self._links
        )

    def dimension(self, which: int | str, top: int = 5) -> Dimension:
        """Describe a dimension, given by index or anchor name, with its `top` nodes by type."""
        indices = {name: index for index, name in self.dimension_names_.items()}
        index: Any = indices.get(which, which) if isinstance(which, str) else which
        require_whole("the dimension", index, 0, self.embedding_.dim - 1)
        return self._components.describe(int(index), top)

    def dimensions(self, top: int = 5) -> Dimensions:
        """Describe every dimension."""
        return Dimensions(self.dimension(index, top) for index in range(self.embedding_.dim))

    def explain(self, node: Hashable, dimensions: int = 3, top: int = 5) -> Explanation:
        """Return a node's largest dimensions, each with its `top` nodes by type.

        `node` is an id, a name, or a (type, id or name) pair.
        """
        nodes = self.embedding_.nodes
        row = nodes.index(node)
        [shares] = dense_rows(self.theta_, np.array([row]))
        title = introduce(nodes, row) + ("" if shares.any() else " had no edges to learn from")
        return Explanation.of(title, shares, self._components, dimensions, top)

    def explain_similarity(
        self, first: Hashable, second: Hashable, dimensions: int = 3, top: int = 5
    ) -> Explanation:
        """Return the cosine of two nodes, and the dimensions that add most to it."""
        nodes = self.embedding_.nodes
        rows = [nodes.index(first), nodes.index(second)]
        parts = scale_to_unit_length(self.embedding_.vectors[rows]).prod(axis=0)
        title = (
            f"{introduce(nodes, rows[0])} and {introduce(nodes, rows[1])}: cosine {parts.sum():.3f}"
        )
        return Explanation.of(title, parts, self._components, dimensions, top)

    def explain_ranking(self, node: Hashable, similar: Ranking) -> ExplainedRanking:
        """Add to the result of ``embedding_.most_similar(node)`` why each is like `node`."""
        reasons = [self.explain_similarity(node, other) for other, _ in similar]
        return ExplainedRanking(self.embedding_.nodes, similar.rows, reasons)

    def suggest(self, node: Hashable, relation: str, k: int = 10) -> ExplainedRanking:
        """Return the `k` likeliest new partners of a node in a relation, with reasons.

        A node of a type that the relation does not join stands for its neighbours: a director is
        offered the actors that their films would star, and have not yet. A node type that has only
        one relation may be given in its place.
        """
        require_whole("k", k, 1)
        return self._links.suggest(self.embedding_.nodes.index(node), relation, k, self._components)

    def score_edges(self, graph: Graph) -> Doubles:
        """Return how likely the model finds each edge of `graph`, as a log expected count.

        The score is NaN where the model does not know an end or the relation.
        """
        require_graph(graph, "score_edges")
        rows = self.embedding_.nodes.match(graph.nodes)
        sources, targets = rows[graph.sources], rows[graph.targets]
        scores = np.full(graph.n_edges, np.nan)
        for code, relation in enumerate(graph.relation_names):
            known = (graph.relation_codes == code) & (sources >= 0) & (targets >= 0)
            if relation in self._links.relations and known.any():
                scores[known] = self._links.score(sources[known], targets[known], relation)
        return scores

    def predict(self, nodes: Iterable[Hashable] | None = None) -> dict[Hashable, Any]:
        """Return a label for each of `nodes`, after a fit with `labels`.

        By default the nodes are the unlabelled ones of the types that had labels. Where nodes had
        several labels, each gets a list. A node with no edges and no label gets None.
        """
        if self.labelling_ is None:
            raise NotFittedError("this model was fitted without labels")
        every, given = self.embedding_.nodes, self.labelling_["rows"]
        if nodes is None:
            wanted = np.isin(every.type_codes, every.type_codes[given])
            wanted[given] = False
            rows = np.flatnonzero(wanted)
            keys = every.ids[rows].tolist()
        else:
            keys = [nodes] if isinstance(nodes, str) else list(nodes)
            rows = np.array([every.index(node) for node in keys], np.int64)
        chosen = take_rows(self.labelling_["predicted"], rows)
        names, ends = [self.classes_[at] for at in chosen.columns.tolist()], chosen.offsets.tolist()
        lists = (names[start:end] for start, end in pairwise(ends))
        several = self.labelling_["several"]
        return {
            key: (some if several else some[0]) if some else None
            for key, some in zip(keys, lists, strict=True)
        }

    def transform(self, graph: Graph) -> Embedding:
        """Return vectors for the nodes of `graph` that the model has not seen.

        Each points along the weighted mean of its neighbours' vectors, with some of their θ to make
        up for that one more step of smoothing. `graph` needs only the new nodes' edges, and the
        model is not changed.
        """
        require_graph(graph, "transform")
        own = zip(graph.relation_names, relation_scales(graph, balanced=False), strict=True)
        weights = scaled_weights(
            graph, np.array([self.relation_scales_.get(*pair) for pair in own])
        )
        rows = self.embedding_.nodes.match(graph.nodes)
        if self.degrees_ is not None:
            factors = damping(graph.degrees() + self.degrees_[rows] * (rows >= 0))
            weights *= factors[graph.sources] * factors[graph.targets]
        newcomers = Newcomers(Workers(self.threads), self.embedding_.nodes, graph, weights)
        known = ~newcomers.is_new
        table = newcomers.take(self.embedding_.vectors)
        sums = table.sum(axis=1, keepdims=True)
        theta = dense_rows(self.theta_, rows[known])
        scale_to_unit_length(table)[known] += _SHARPENING * scale_to_unit_length(theta)
        newcomers.spread(both := np.hstack([table, sums]))
        table, sums = both[:, :-1], both[:, -1:]
        table *= sums / np.maximum(table.sum(axis=1, keepdims=True), 1e-30)
        return Embedding(graph.nodes.take(newcomers.is_new), table[newcomers.is_new])
