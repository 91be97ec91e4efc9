"""The `HINE` estimator: its parameters and its fit."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from copy import copy
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from hine._core import Csr, ThreadPool
from hine._utils import limits
from hine._utils.arrays import Doubles, Floats, Rows
from hine._utils.files import PathLike
from hine._utils.parameters import BOOLEAN, Integer, Number, OneOf, param, require
from hine._utils.sparse import dense_rows, densify, take_rows
from hine.embedding import Embedding, Ranking, Rankings
from hine.errors import InputError, NotFittedError, ParameterError
from hine.graph import Graph, require_graph
from hine.graph.labels import Labels
from hine.models.backend import AnyGraph, Client
from hine.models.base import Estimator, saved
from hine.models.hine import starts
from hine.models.hine.dimensions import Components, Dimension, Dimensions
from hine.models.hine.explanations import ExplainedRanking, Explanation, explain_pair, shared_parts
from hine.models.hine.fitting import sample_posterior
from hine.models.hine.guidance import Guidance
from hine.models.hine.labelling import extend_labels
from hine.models.hine.new_nodes import place_new_nodes
from hine.models.hine.tokens import DAMPING, load_tokens
from hine.models.hine.vectors import vectors_of
from hine.retrieval import Answer, Ranker
from hine.retrieval.choices import Request, asker_rows
from hine.retrieval.links import LikelyLinks
from hine.retrieval.network import Network
from hine.retrieval.similar import SimilarNodes


class HINE(Estimator):
    """Heterogeneous information network embedding (Chen and Wang, 2017).

    Every dimension is a distribution over nodes (φ), and every node a mixture of dimensions (θ).
    The defaults depart from the paper in `weighting`, `start`, `estimate` and `vectors`;
    `HINE.paper()` is the model as printed.

    Attributes
    ----------
    embedding_ : Embedding
    memberships_ : array of shape (nodes, dim)
        θ. `theta_` holds the same as sparse rows.
    components_ : array of shape (dim, nodes)
        φ. `counts_` holds the counts behind it, as a sparse row for each node.
    eta_ : array of shape (classes, dim), or None
        η, for the node types or the labels in `classes_`.
    history_ : dict of lists
        For each sweep: ``log_likelihood`` per unit of weight, ``type_accuracy`` (or that of the
        labels, if given) and the share of tokens that ``moved``.
    labelled_rows_ : array of int
        The nodes whose labels supervised this fit, or one that it was warm-started from.

    Examples
    --------
    >>> graph, fields = hine.datasets.bibliography()
    >>> model = HINE(dim=8).fit(graph)
    >>> print(model.explain("SIGIR"))  # doctest: +SKIP
    """

    sweeps: int = param(6, "Sweeps of the Gibbs sampler.", Integer(1, 10**6))
    tol: float | None = param(
        None,
        "Stop sooner, once a sweep changes the log-likelihood by less than this.",
        Number(above=0),
    )
    weighting: str = param(
        "damped",
        "'balanced' evens out the relations, 'damped' also weakens leaves and hubs, "
        "and 'minmax' is the paper's Eq. 2-3.",
        OneOf("damped", "balanced", "minmax"),
    )
    relation_weights: Mapping[str, float] | None = param(
        None, "A factor for some relations' weights."
    )
    start: str = param(
        "landmarks",
        "The vectors whose clusters the sampler starts from: 'landmarks', 'deepwalk' or 'random'.",
        OneOf("landmarks", "deepwalk", "random"),
    )
    estimate: str = param(
        "expected",
        "The memberships: the 'last' draw, the 'mean' over the last two thirds of the sweeps, or "
        "that mean after three passes with the 'expected' z in place of a draw.",
        OneOf("expected", "mean", "last"),
    )
    vectors: str = param(
        "log_ratio",
        "The vectors: the memberships' smoothed 'log_ratio' to their mean, or 'theta' itself.",
        OneOf("log_ratio", "theta"),
    )
    smoothing: int = param(10, "Steps of neighbour smoothing of the vectors.", Integer(0, 1000))
    beta: float = param(
        0.05, "β, the prior count of each node in each dimension.", Number(1e-6, 1e6)
    )
    floor: float = param(
        0.1,
        "Shares of a draw of θ under this are rounded, at random, to it or to 0.",
        Number(0, 1),
    )
    balance: bool = param(
        True,
        "Whether to keep small dimensions alive, by capping the neighbours' prior and by "
        "favouring dimensions that are nearly empty.",
        BOOLEAN,
    )
    supervision: str = param(
        "exact",
        "The last factor of Eq. 9: the 'exact' conditional, as 'printed', or 'none'.",
        OneOf("exact", "printed", "none"),
    )
    rate: float = param(1.0, "The learning rate (λ, for HINE).", Number(above=0, at_most=1e6))
    anchors: Mapping[str, Iterable[Hashable]] | None = param(
        None, "Names for the first dimensions, each with example nodes to tie it to."
    )

    theta_: Csr = saved("theta_")
    counts_: Csr = saved("counts_")
    beta_: float = saved("beta_")
    eta_: Floats | None = saved("eta_")
    classes_: list[Hashable] = saved("classes_")
    history_: dict[str, list[float]] = saved("history_")
    dimension_names_: dict[int, str] = saved("dimension_names_")
    edges_: dict[str, Any] = saved("edges_")
    relation_scales_: dict[str, float] = saved("relation_scales_")
    degrees_: Rows | None = saved("degrees_")
    damping_: tuple[float, float] = saved("damping_")
    labelling_: dict[str, Any] | None = saved("labelling_")
    labelled_rows_: Rows = saved("labelled_rows_")
    rankers_: list[dict[str, Any]] = saved("rankers_")

    _ignores_direction = True
    _uses_features = True

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """Return the model as printed, with β = 0.01, λ = 1 and 100 sweeps, and any `changes`."""
        printed: dict[str, Any] = {
            "weighting": "minmax",
            "start": "random",
            "estimate": "last",
            "vectors": "theta",
            "supervision": "printed",
            "floor": 0.0,
            "balance": False,
            "beta": 0.01,
            "sweeps": 100,
        }
        return cls(**(printed | changes))

    def memory_needed(self, nodes: int, edges: int) -> float:
        table = 4 * max(self.dim, starts.WIDTH * (1 + (self.start == "deepwalk")))
        draws = 24 * self.dim * (self.floor < 1e-3)  # With no floor, θ is dense.
        return nodes * (table + draws + 500) + edges * 60

    def fit(
        self,
        graph: AnyGraph,
        labels: Labels | None = None,
        *,
        warm_start: HINE | None = None,
        client: Client = None,
        checkpoint: PathLike | None = None,
        out: PathLike | None = None,
    ) -> Self:
        """Embed `graph`.

        Parameters
        ----------
        labels : mapping, optional
            A label, or a list of labels, for some nodes. They supervise the fit in place of the
            node types, and `predict` then labels the rest.
        warm_start : HINE, optional
            A model of an earlier state of the graph, whose dimensions keep their meaning.
        client : dask.distributed.Client, optional
            A cluster to run on. The result is the same, byte for byte.
        checkpoint : path, optional
            A file in which progress is kept. The same call resumes from it after a kill.
        out : path, optional
            A ``.npy`` file that holds the vectors in place of memory. With `client`, a new folder
            in which the workers write them as Parquet; the model then keeps only `history_`.
        """
        earlier = copy(warm_start)  # It may be this very model, which the fit empties.
        if labels is not None and client is not None:
            raise ParameterError("labels need the whole graph, so not a cluster")
        with self._fitting(graph, client=client, out=out, checkpoint=checkpoint) as job:
            (backend, progress), nodes = job, graph.nodes
            if not isinstance(earlier, HINE | None):
                raise ParameterError(f"warm_start must be a fitted HINE model with dim={self.dim}")
            guidance = Guidance.of(nodes, self.dim, self.anchors, labels, earlier)
            scales = load_tokens(backend, graph, self.weighting, self.relation_weights)
            strengths = backend.strengths()
            if not strengths.any():
                raise InputError("the graph has no edges of a weight above 0")

            posterior = sample_posterior(backend, self, nodes, strengths, guidance, progress)
            table = posterior.theta
            if self.vectors == "log_ratio":
                table = vectors_of(
                    backend, table, posterior.shares, strengths, self.smoothing, self.seed
                )
            self.history_ = posterior.history
            if (embedding := backend.finish(nodes, table)) is None:
                return self

            assert isinstance(graph, Graph)
            self.embedding_, self.beta_ = embedding, self.beta
            self.theta_ = backend.collect(posterior.sparse_theta)
            self.counts_ = backend.collect(posterior.counts)
            self.eta_ = None if posterior.eta is None else np.ascontiguousarray(posterior.eta.T)
            self.classes_ = list(guidance.labels.names if guidance.labels else nodes.type_names)
            self.dimension_names_, self.labelled_rows_ = guidance.names, guidance.labelled
            self.degrees_ = backend.degrees() if self.weighting == "damped" else None
            self.damping_, self.rankers_ = DAMPING, []
            self.relation_scales_ = dict(zip(graph.relation_names, scales.tolist(), strict=True))
            self.edges_ = Network.edges_of(graph)
            known = guidance.labels
            self.labelling_ = None if known is None else extend_labels(known, backend, embedding)
        return self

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
    def _network(self) -> Network:
        return Network(self.embedding_, self.edges_, self.threads)

    @cached_property
    def _components(self) -> Components:
        nodes = self.embedding_.nodes
        return Components(nodes, self.counts_, self.beta_, self.dimension_names_, self._network)

    @cached_property
    def _similar(self) -> SimilarNodes:
        return SimilarNodes(self._network, self._explain_pair)

    @cached_property
    def _links(self) -> LikelyLinks:
        return LikelyLinks(self._network, self.rankers_, self.seed, self._explain_pair)

    def _explain_pair(self, asker: int, answer: int, score: float) -> Explanation:
        return explain_pair(self._components, self.embedding_.vectors, asker, answer, score)

    def set_params(self, **changes: Any) -> Self:
        """Change parameters, and return the estimator. Later answers obey a new `threads`."""
        super().set_params(**changes)
        if "_network" in vars(self):
            self._network.threads = self.threads
        return self

    def dimension(self, which: int | str, top: int = 5) -> Dimension:
        """Describe a dimension, given by index or anchor name, with its `top` nodes by type."""
        indices = {name: index for index, name in self.dimension_names_.items()}
        index: Any = indices.get(which, which) if isinstance(which, str) else which
        require("the dimension", index, Integer(0, self.embedding_.dim - 1))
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
        title = nodes.introduce(row) + ("" if shares.any() else " had no edges to learn from")
        return Explanation.of(title, shares, self._components, dimensions, top)

    def explain_similarity(
        self, first: Hashable, second: Hashable, dimensions: int = 3, top: int = 5
    ) -> Explanation:
        """Return the cosine of two nodes, and the dimensions that add most to it."""
        nodes = self.embedding_.nodes
        rows = [nodes.index(first), nodes.index(second)]
        cosine, parts = shared_parts(self.embedding_.vectors[rows])
        title = f"{nodes.introduce(rows[0])} and {nodes.introduce(rows[1])}: cosine {cosine:.3f}"
        return Explanation.of(title, parts, self._components, dimensions, top, total=cosine)

    def explain_ranking(self, node: Hashable, similar: Ranking) -> ExplainedRanking:
        """Add to the result of ``embedding_.most_similar(node)`` why each is like `node`."""
        reasons = [self.explain_similarity(node, other) for other, _ in similar]
        return ExplainedRanking(self.embedding_.nodes, similar.rows, reasons)

    def similar(self, node: Hashable, k: int = 10, **options: Any) -> Answer:
        """Return the nodes most like one, with evidence.

        Parameters
        ----------
        node : id, name, or (type, id or name)
        k : int
        **options
            As for `similar_each`.

        Returns
        -------
        Answer
            (id, score) pairs, best first. A score is at most 1.

        Examples
        --------
        >>> model = HINE(dim=8).fit(hine.datasets.bibliography()[0])
        >>> model.similar("SIGIR", 3).types
        ['venue', 'venue', 'venue']
        """
        return self.similar_each([node], k, **options)[0]

    def similar_each(
        self,
        nodes: Iterable[Hashable],
        k: int = 10,
        *,
        type: str | Iterable[str] | None = None,
        exclude: Any = None,
        among: Iterable[Hashable] | None = None,
        evidence: bool = False,
        reveal: bool = False,
    ) -> Rankings[Answer]:
        """Return `similar` for many nodes, in one parallel pass.

        Parameters
        ----------
        nodes : iterable of nodes
        k : int
        type : str or list of str, optional
            The node types to search; by default each node's own.
        exclude, among, evidence, reveal
            As for `suggest_each`.

        Returns
        -------
        Rankings
            An `Answer` for each of `nodes`, in their order.
        """
        request = Request(k, exclude, among, evidence, reveal)
        return self._similar.find(asker_rows(self.embedding_.nodes, nodes), type, request)

    def suggest(self, node: Hashable, relation: str, k: int = 10, **options: Any) -> Answer:
        """Return a node's likeliest new partners in a relation, with evidence.

        Parameters
        ----------
        node : id, name, or (type, id or name)
            One of a type that the relation does not join stands for its neighbours: a director is
            offered the actors that their films would star, and have not yet.
        relation : str
            A node type that has only one relation may be given in its place.
        k : int
        **options
            As for `suggest_each`. `exclude` may also be a list of nodes.

        Returns
        -------
        Answer
            (id, score) pairs, best first. A score is the chance that the next link leads there.

        Examples
        --------
        >>> model = HINE(dim=8).fit(hine.datasets.bibliography()[0])
        >>> model.suggest("On search and ranking", "written_by", 2).types
        ['author', 'author']
        """
        return self.suggest_each([node], relation, k, **options)[0]

    def suggest_each(
        self,
        nodes: Iterable[Hashable],
        relation: str,
        k: int = 10,
        *,
        exclude: Any = None,
        among: Iterable[Hashable] | None = None,
        reverse: bool = False,
        evidence: bool = False,
        reveal: bool = False,
    ) -> Rankings[Answer]:
        """Return `suggest` for many nodes, in one parallel pass.

        Parameters
        ----------
        nodes : iterable of nodes
        relation : str
        k : int
        exclude : Graph, table, or list of pairs, optional
            Pairs never to offer, besides the links that the model has. A table has them in its
            first two columns, unless it has ``source`` and ``target``, or ``node`` and ``id``.
        among : iterable of nodes, optional
            The only nodes to offer.
        reverse : bool
            Offer the sources of a directed relation, such as the papers that should cite these.
        evidence : bool
            Work out all the evidence now, and give it a column in `to_frame` and `save`.
        reveal : bool
            Let the evidence name other users, whom it otherwise only counts.

        Returns
        -------
        Rankings
            An `Answer` for each of `nodes`, in their order.
        """
        request = Request(k, exclude, among, evidence, reveal)
        askers = asker_rows(self.embedding_.nodes, nodes)
        return self._links.suggest(askers, relation, reverse, request)

    def ranker(self, relation: str, type: str | None = None, *, reverse: bool = False) -> Ranker:
        """Return what predicts a relation. It is learned on first use, and `save` then keeps it.

        Parameters
        ----------
        relation : str
        type : str, optional
            The type of the nodes that ask; by default that of the relation's sources.
        reverse : bool
            As for `suggest_each`.

        Returns
        -------
        Ranker
            It prints as a table of paths, the most telling first.
        """
        return self._links.ranker_for(relation, type, reverse)

    def score_edges(self, graph: Graph) -> Doubles:
        """Return how likely the model finds each edge of a graph.

        Parameters
        ----------
        graph : Graph

        Returns
        -------
        array of shape (edges,)
            The logarithm of the number of such links to expect. It is NaN where the model does not
            know an end, or the relation between such types.
        """
        require_graph(graph, "score_edges")
        return self._links.score(graph)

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
        """Return vectors for the nodes of a graph that the model has not seen.

        Parameters
        ----------
        graph : Graph
            Their edges, to known nodes and to each other, and any features.

        Returns
        -------
        Embedding
        """
        require_graph(graph, "transform")
        return place_new_nodes(ThreadPool(self.threads), self, graph)
