"""TransE, TransH, TransR and PTransE: models in which a relation moves its head to its tail."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._utils import limits
from hine._utils.arrays import Codes, Floats, Mask, Rows, scale_to_unit_length
from hine._utils.display import progress
from hine._utils.parameters import Integer, Number, OneOf, param, require
from hine.embedding import Embedding, Ranking
from hine.errors import DivergedError, InputError
from hine.graph import Graph, require_graph
from hine.graph.nodes import Nodes
from hine.models.base import Estimator, saved

type Triples = tuple[Rows, Rows, Codes]
"""The rows of the heads, of the tails and of the relations."""

type Scorer = tuple[Floats, Floats, Floats, str, int, _core.translate.Bonuses | None]
"""A model as the core takes it: entities, relations, projections, their kind, norm and bonuses."""


class TranslationModel(Estimator):
    """A model that scores a triple (h, r, t) as −‖P_r(h) + r − P_r(t)‖.

    Each edge is one triple, from its source to its target. Weights are not used.
    """

    epochs: int = param(60, "Passes over the edges.", Integer(1, 10**6))
    negatives: int = param(64, "Negatives for each positive sample.", Integer(1, 4096))
    learning_rate: float | None = param(
        None,
        "The starting rate, which falls linearly to 0; by default one that suits the loss.",
        Number(above=0),
    )
    norm: int = param(1, "Whether distances are L1 or L2.", OneOf(1, 2))
    loss: str = param(
        "adversarial",
        "Self-adversarial negatives, or the original margin loss on entities of length at most 1.",
        OneOf("adversarial", "margin"),
    )
    margin: float | None = param(
        None, "The loss's margin; by default one that suits the loss and the norm.", Number(above=0)
    )
    temperature: float = param(
        1.0, "How strongly the adversarial loss prefers near negatives.", Number(0, 100)
    )

    relations_: Embedding = saved("relations_")
    projections_: Floats = saved("projections_")
    triples_: Triples = saved("triples_")
    directed_: list[str] = saved("directed_")

    _reads_triples = True

    @property
    @abstractmethod
    def _projection(self) -> str:
        """The core's name for P_r."""

    def fit(self, graph: Graph, y: Any = None) -> Self:
        """Learn `embedding_` and `relations_`, and keep the edges for filtering.

        Parameters
        ----------
        graph : Graph
        y : ignored
            For scikit-learn's pipelines.

        Returns
        -------
        self
        """
        with self._fitting(graph) as (backend, _):
            pool = backend.pool
            self._require_memory_for_relations(graph, pool)
            self.triples_ = (graph.sources, graph.targets, graph.relation_codes)
            self.directed_ = sorted(graph.directed)
            with progress("training", self.epochs * graph.n_edges, pool):
                entities, relations, projections = _core.translate.train(
                    pool,
                    (graph.n_nodes, *self.triples_, None),
                    len(graph.relation_names),
                    self._settings(),
                )
            if not (np.isfinite(relations).all() and np.isfinite(projections).all()):
                raise DivergedError(f"{type(self).__name__} diverged: lower its learning rate")
            self.embedding_ = Embedding(graph.nodes, entities)
            self.relations_ = Embedding(graph.relation_names, relations)
            if self._projection == "hyperplane":
                projections = scale_to_unit_length(projections.reshape(-1, self.dim))
            elif self._projection == "matrix":
                projections = projections.reshape(-1, self.dim, self.dim)
            self.projections_ = projections
        return self

    def memory_needed(self, nodes: int, edges: int) -> float:
        return nodes * (8.0 * self.dim + 80) + edges * 36.0

    def _require_memory_for_relations(self, graph: Graph, pool: _core.ThreadPool) -> None:
        """Refuse a fit whose copies of the relations, one for each bucket of a round, won't fit."""
        rows = {"identity": 1, "hyperplane": 2, "matrix": self.dim + 1}[self._projection]
        relations = len(graph.relation_names)
        copies = 3 + min(32, (graph.n_edges / (64 * relations)) ** 0.5)
        batches = min(pool.threads, 32) * (rows + 3 * (self.negatives + 256))
        limits.require_memory(
            4.0 * (self.dim + 16) * (copies * relations * rows + batches),
            f"{type(self).__name__} on {relations:,} relations",
            "lower dim",
        )

    def _settings(self) -> dict[str, Any]:
        margin, rate = {
            ("adversarial", 1): (6, 3),
            ("adversarial", 2): (4, 1.5),
            ("margin", 1): (self.dim**0.5 / 3, 0.75),
            ("margin", 2): (0.5, 0.75),
        }[self.loss, self.norm]
        return self.get_params() | {
            "projection": self._projection,
            "norm": int(self.norm),
            "margin": self.margin or margin,
            "learning_rate": self.learning_rate or rate,
            "paths": None,
        }

    @cached_property
    def _bonuses(self) -> _core.translate.Bonuses | None:
        return None

    def scorer(self) -> Scorer:
        """Return the fitted model as the core's kernels take it."""
        vectors = self.embedding_.vectors, self.relations_.vectors, self.projections_.reshape(-1)
        return (*vectors, self._projection, int(self.norm), self._bonuses)

    def _scores(self, triples: Triples) -> Floats:
        edges = (len(self.embedding_), *triples, None)
        return -_core.translate.distances(_core.ThreadPool(self.threads), self.scorer(), edges)

    def score(
        self, triples: Graph | Iterable[tuple[Hashable, str, Hashable]], y: Any = None
    ) -> Any:
        """Return the score of each triple. Higher is likelier.

        Parameters
        ----------
        triples : iterable of (head, relation, tail), or Graph
            A whole graph gets one figure, as from any other method's `score`.
        y : ignored

        Returns
        -------
        array of shape (triples,), or float
        """
        if isinstance(triples, Graph):
            return super().score(triples)
        rows = [(self._row(h), self._row(t), self._relation_row(r)) for h, r, t in triples]
        heads, tails, relations = np.array(rows, np.uint32).reshape(-1, 3).T.copy()
        return self._scores((heads, tails, relations.astype(np.uint16)))

    def score_edges(self, graph: Graph) -> Floats:
        """Return each edge's score, or NaN where training never met an end or the relation.

        Parameters
        ----------
        graph : Graph

        Returns
        -------
        array of shape (edges,)
        """
        triples, seen = match_triples(graph, self.embedding_, self.relations_)
        scores = np.full(graph.n_edges, np.nan, np.float32)
        scores[seen] = self._scores(triples)
        return scores

    def predict_tails(
        self,
        head: Hashable,
        relation: str,
        k: int = 10,
        *,
        type: str | Iterable[str] | None = None,
        known: bool = False,
    ) -> Ranking:
        """Return the `k` likeliest tails of (`head`, `relation`, ?), as (id, score) pairs.

        Parameters
        ----------
        head : node
        relation : str
        k : int
        type : str or list of str, optional
            The node types to choose from.
        known : bool
            Whether to keep the tails that the training graph already gives. `head` itself is a
            candidate only if the relation has self-loops.

        Returns
        -------
        Ranking
        """
        return self._predict(head, relation, k, type, known, end=1)

    def predict_heads(
        self,
        tail: Hashable,
        relation: str,
        k: int = 10,
        *,
        type: str | Iterable[str] | None = None,
        known: bool = False,
    ) -> Ranking:
        """Return the `k` likeliest heads of (?, `relation`, `tail`).

        Parameters
        ----------
        tail : node
        relation, k, type, known
            As for `predict_tails`.

        Returns
        -------
        Ranking
        """
        return self._predict(tail, relation, k, type, known, end=0)

    def _predict(
        self,
        node: Hashable,
        relation: str,
        k: int,
        types: str | Iterable[str] | None,
        known: bool,
        end: int,
    ) -> Ranking:
        require("k", k, Integer(1))
        anchor, code = self._row(node), self._relation_row(relation)
        edges = self.triples_[2] == code
        anchors, answers = self.triples_[1 - end][edges], self.triples_[end][edges]
        allowed = np.zeros(len(self.embedding_), bool)
        allowed[self.triples_[0]] = allowed[self.triples_[1]] = True
        allowed[anchor] = (anchors == answers).any()
        if not known:
            allowed[answers[anchors == anchor]] = False
            if relation not in self.directed_:
                allowed[anchors[answers == anchor]] = False
        rows = self.embedding_.nodes.of_type(types)
        rows = rows[allowed[rows]]
        fixed, codes = np.full_like(rows, anchor), np.full(len(rows), code, np.uint16)
        scores = self._scores((fixed, rows, codes) if end else (rows, fixed, codes))
        best = np.argsort(-scores, kind="stable")[:k]
        return Ranking(self.embedding_.nodes, rows[best], scores[best])

    def _row(self, node: Hashable) -> int:
        row = self.embedding_.nodes.index(node)
        if not self.embedding_.vectors[row].any():
            raise InputError(f"{node!r} had no edges to learn from, so it has no scores")
        return row

    def _relation_row(self, relation: str) -> int:
        row = self.relations_.nodes.get(relation)
        if row < 0 or not self.relations_.vectors[row].any():
            names = self.relations_.ids[self.relations_.vectors.any(axis=1)].tolist()
            names.sort(key=lambda name: str(relation) not in name)
            listed = ", ".join(names[:12] + ["..."] * (len(names) > 12))
            raise InputError(f"there is no relation {relation!r}; the relations are {listed}")
        return row


def match_triples(graph: Graph, entities: Embedding, relations: Embedding) -> tuple[Triples, Mask]:
    """Return the edges whose ends and relation have trained vectors, as rows and as a mask."""
    require_graph(graph, "scoring triples")
    rows, codes = (
        _trained_rows(entities, graph.nodes),
        _trained_rows(relations, Nodes(graph.relation_names)),
    )
    heads, tails, codes = rows[graph.sources], rows[graph.targets], codes[graph.relation_codes]
    seen = (heads >= 0) & (tails >= 0) & (codes >= 0)
    ends = heads[seen].astype(np.uint32), tails[seen].astype(np.uint32)
    return (*ends, codes[seen].astype(np.uint16)), seen


def _trained_rows(embedding: Embedding, nodes: Nodes) -> NDArray[np.int64]:
    rows = np.arange(len(nodes)) if nodes is embedding.nodes else embedding.nodes.match(nodes)
    return np.where(np.asarray(embedding.vectors.any(axis=1))[rows], rows, -1)


class TransE(TranslationModel):
    """TransE (Bordes et al., 2013): the score of a triple is −‖h + r − t‖.

    Attributes
    ----------
    embedding_, relations_ : Embedding
        The vectors of the nodes and of the relations, exactly as they are scored.

    Examples
    --------
    >>> from hine.datasets import bibliography
    >>> model = TransE(dim=32, epochs=20).fit(bibliography(600)[0])
    >>> model.predict_heads("SIGIR", "published_in", k=3, type="paper").types
    ['paper', 'paper', 'paper']
    """

    _projection = "identity"


class TransH(TranslationModel):
    """TransH (Wang et al., 2014): TransE after projecting on each relation's hyperplane.

    P_r(x) = x − (x·w)w, for the relation's unit normal w.

    Attributes
    ----------
    embedding_, relations_ : Embedding
    projections_ : array of shape (relations, dim)
        The normals.
    """

    _projection = "hyperplane"


class TransR(TranslationModel):
    """TransR (Lin et al., 2015): TransE after mapping entities into each relation's own space.

    P_r(x) = xM, for the relation's matrix M, which starts as the identity.

    Attributes
    ----------
    embedding_, relations_ : Embedding
    projections_ : array of shape (relations, dim, dim)
        The matrices.
    """

    _projection = "matrix"


class PTransE(TranslationModel):
    """PTransE (Lin et al., 2015): TransE whose relations also learn from paths of two steps.

    A path between the ends of a triple should compose to its relation. Paths count in proportion
    to their reliability under path-constraint resource allocation. A triple's score is TransE's,
    plus a bonus for the surest path between its ends in the training graph.

    Attributes
    ----------
    embedding_, relations_ : Embedding
    rules_ : array of shape (rules, 3)
        A relation r and the two steps of a path p, as rows of `relations_`. A step that goes
        backwards is −1 − its row.
    confidences_ : array of shape (rules,)
        Pr(r | p): the share of such paths whose ends r joins.
    """

    composition: str = param(
        "add", "How the steps of a path are composed.", OneOf("add", "mul", "rnn")
    )
    path_weight: float = param(
        0.01, "The weight of the loss on paths beside that on triples.", Number(0, 1000)
    )
    path_bonus: float = param(
        0.25, "What a sure path adds to a score, as a share of the margin.", Number(0, 1000)
    )

    _projection = "identity"

    rules_: NDArray[np.int32] = saved("rules_")
    confidences_: Floats = saved("confidences_")

    def fit(self, graph: Graph, y: Any = None) -> Self:
        self._check_job(graph, None, None)
        # The rules come first, so that a fit which is stopped leaves the model as it was.
        edges = (graph.n_nodes, graph.sources, graph.targets, graph.relation_codes, None)
        rules = _core.translate.find_rules(_core.ThreadPool(self.threads), edges)
        super().fit(graph)
        self.rules_, self.confidences_ = rules
        return self

    @cached_property
    def _bonuses(self) -> _core.translate.Bonuses | None:
        if not self.path_bonus:
            return None
        edges = (len(self.embedding_), *self.triples_, None)
        most, pool = self.path_bonus * self._settings()["margin"], _core.ThreadPool(self.threads)
        return _core.translate.Bonuses(pool, edges, self.rules_, self.confidences_, most)

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {"paths": (self.composition, self.path_weight)}
