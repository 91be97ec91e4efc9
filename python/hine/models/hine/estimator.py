"""The `HINE` estimator: its parameters and its fit."""

from collections.abc import Hashable, Iterable, Mapping
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np

from hine._core import Csr
from hine._utils import limits
from hine._utils.advice import spell
from hine._utils.arrays import Doubles, Floats, Rows
from hine._utils.files import PathLike
from hine._utils.parameters import BOOLEAN, Integer, Number, OneOf, param, require
from hine._utils.sparse import dense_rows, densify
from hine.embedding import Embedding, Ranking, Rankings, Table
from hine.errors import NotFittedError, ParameterError
from hine.graph import Graph, require_graph
from hine.graph.labels import Labels
from hine.models.backend import AnyGraph, Client
from hine.models.base import Estimator, saved
from hine.models.hine import starts, themes
from hine.models.hine.dimensions import Components, Dimension, Dimensions
from hine.models.hine.explanations import ExplainedRanking, Explanation, explain_pair, shared_parts
from hine.models.hine.fit import fit_model
from hine.models.hine.labelling import Labeller
from hine.models.hine.new_nodes import NewNodes
from hine.models.hine.themes import Types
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
    >>> model.embedding_
    <Embedding of 2,000 nodes in 8 dimensions>
    >>> fields[model.similar("SIGIR")[0][0]]
    'retrieval'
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
    feature_weight: float | None = param(
        None,
        "A factor for the weight of the nodes' features. By default it is 1, or less for features "
        "that are unrelated to the edges.",
        Number(0, 1000),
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
    features_: dict[str, Any] = saved("features_")
    name_types_: list[str] | None = saved("name_types_")

    _ignores_direction = True
    _uses_features = True

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """Return the model as printed, with β = 0.01, λ = 1 and 100 sweeps.

        Parameters
        ----------
        **changes
            Parameters to set otherwise.

        Returns
        -------
        HINE
        """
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
        graph : Graph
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

        Returns
        -------
        self
        """
        earlier = copy(warm_start)  # It may be this very model, which the fit empties.
        if labels is not None and client is not None:
            raise ParameterError("labels need the whole graph, so not a cluster")
        if (
            client is not None
            and isinstance(graph, Graph)
            and graph.features
            and self.feature_weight != 0
        ):
            raise ParameterError(
                "features need the whole graph, so not a cluster: fit in one process, or leave "
                f"them out with {spell(feature_weight=0)}"
            )
        if not isinstance(earlier, HINE | None):
            raise ParameterError(f"warm_start must be a fitted HINE model with dim={self.dim}")
        with self._fitting(graph, client=client, out=out, checkpoint=checkpoint) as job:
            fit_model(self, graph, *job, labels, earlier)
        return self

    @property
    def memberships_(self) -> Floats:
        """θ, with a row for each node that sums to 1. It is made from `theta_` on first use."""
        return self._memberships

    @property
    def components_(self) -> Floats:
        """φ, with a row for each dimension that sums to 1. It is made on first use."""
        return self._phi

    @property
    def main_type_(self) -> str:
        """The node type that the graph is about: it has attributes, or is in the most relations."""
        return self._network.main_type

    @property
    def attributes_(self) -> list[str]:
        """What `trends` can follow, the default first."""
        return themes.attribute_names(self._network)

    @property
    def feature_weights_(self) -> list[float]:
        """The factor that each block of the graph's features got: 0 for noise, and 1 as a rule."""
        return [book["weight"] for book in self.features_.get("books", [])]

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
        counts = self.counts_, self.features_.get("counts")
        names = self.dimension_names_, self.name_types_
        return Components(self._network, self.theta_, counts, self.beta_, names)

    @cached_property
    def _similar(self) -> SimilarNodes:
        return SimilarNodes(self._network, self._explain_pair)

    @cached_property
    def _links(self) -> LikelyLinks:
        return LikelyLinks(self._network, self.rankers_, self.seed, self._explain_pair)

    @cached_property
    def _labeller(self) -> Labeller:
        if self.labelling_ is None:
            raise NotFittedError("this model was fitted without labels")
        return Labeller(self._network, self.labelling_, self.classes_)

    def _explain_pair(self, asker: int, answer: int, score: float) -> Explanation:
        return explain_pair(self._components, self.embedding_.vectors, asker, answer, score)

    def set_params(self, **values: Any) -> Self:
        super().set_params(**values)
        if "_network" in vars(self):
            self._network.threads = self.threads
        return self

    def dimension(self, which: int | str, top: int = 5) -> Dimension:
        """Describe one dimension.

        Parameters
        ----------
        which : int or str
            Its index, or the name that you gave it.
        top : int
            How many nodes of each type to list.

        Returns
        -------
        Dimension
        """
        indices = {name: index for index, name in self.dimension_names_.items()}
        index: Any = indices.get(which, which) if isinstance(which, str) else which
        require("the dimension", index, Integer(0, self.embedding_.dim - 1))
        return self._components.describe(int(index), top)

    def dimensions(self, top: int = 5) -> Dimensions:
        """Describe every dimension.

        Parameters
        ----------
        top : int
            How many nodes of each type to list.

        Returns
        -------
        list of Dimension
        """
        return Dimensions(self.dimension(index, top) for index in range(self.embedding_.dim))

    def rename(self, names: Mapping[int | str, str] | None = None, *, by: Types = None) -> Self:
        """Change the names of dimensions. `save` keeps them.

        Parameters
        ----------
        names : mapping, optional
            New names, by index or by an earlier name of yours. An empty one undoes yours.
        by : str or list of str, optional
            The node types after which the other dimensions are named.

        Returns
        -------
        self
        """
        new = {self.dimension(which).index: str(name) for which, name in (names or {}).items()}
        given = {index: name for index, name in (self.dimension_names_ | new).items() if name}
        if len({*given.values()}) < len(given):
            raise ParameterError("two dimensions would have the same name")
        if by is not None:
            self._components.nodes.of_type(kinds := [by] if isinstance(by, str) else [*by])
            self.name_types_ = kinds or None
        self.dimension_names_ = given
        vars(self).pop("_components", None)
        return self

    def assignments(self, type: Types = None) -> Table:
        """Return each node's main dimension.

        Parameters
        ----------
        type : str or list of str, optional
            The node types to list; by default all.

        Returns
        -------
        Table
            ``node``, ``name``, ``dimension``, ``dimension_name`` and ``share``, in the nodes'
            order. A node with no edges has the dimension -1.

        Examples
        --------
        >>> model = HINE(dim=8).fit(hine.datasets.bibliography()[0])
        >>> len(set(model.assignments("paper")["dimension"]))
        8
        """
        return themes.assignments(self._components, type)

    def outliers(self, type: Types = None, k: int = 10) -> Ranking:
        """Return the nodes that fit their main dimension worst, and so fit no theme.

        Parameters
        ----------
        type : str or list of str, optional
            By default the graph's main type.
        k : int

        Returns
        -------
        Ranking
            (id, its neighbours' mean share in that dimension) pairs, the lowest first.
        """
        require("k", k, Integer(1))
        return themes.outliers(self._components, type, k)

    def near_duplicates(self, type: Types = None, threshold: float = 0.7) -> Table:
        """Return the pairs of nodes, of five or more edges, that have nearly the same neighbours.

        Parameters
        ----------
        type : str or list of str, optional
            By default the graph's main type.
        threshold : float
            The least cosine of their neighbour lists, in which rare neighbours count most.

        Returns
        -------
        Table
            ``node``, ``name``, ``other``, ``other_name`` and ``score``, the highest first.
        """
        require("threshold", threshold, Number(above=0, at_most=1))
        return themes.near_duplicates(self._network, type, threshold)

    def trends(self, attribute: str | None = None) -> Table:
        """Return each dimension's share of the nodes of each year, or of any other number.

        Parameters
        ----------
        attribute : str, optional
            One of the `attributes` of `Graph.from_table`; by default one named like a time.

        Returns
        -------
        Table
            The start of the period, ``dimension``, ``dimension_name``, ``share``, and the period's
            number of ``nodes``.
        """
        return themes.trends(self._components, attribute)

    def explain(self, node: Hashable, dimensions: int = 3, top: int = 5) -> Explanation:
        """Say what a node is about.

        Parameters
        ----------
        node : id, name, or (type, id or name)
        dimensions, top : int
            How many of its largest dimensions to show, and how many nodes of each type in each.

        Returns
        -------
        Explanation
        """
        nodes = self.embedding_.nodes
        row = nodes.index(node)
        [shares] = dense_rows(self.theta_, np.array([row]))
        title = nodes.introduce(row) + ("" if shares.any() else " had no edges to learn from")
        return Explanation.of(title, shares, self._components, dimensions, top)

    def explain_similarity(
        self, first: Hashable, second: Hashable, dimensions: int = 3, top: int = 5
    ) -> Explanation:
        """Say why two nodes' vectors are alike.

        Parameters
        ----------
        first, second : nodes
        dimensions, top : int
            As for `explain`.

        Returns
        -------
        Explanation
            Their cosine, and the dimensions that add most to it.
        """
        nodes = self.embedding_.nodes
        rows = [nodes.index(first), nodes.index(second)]
        cosine, parts = shared_parts(self.embedding_.vectors[rows])
        title = f"{nodes.introduce(rows[0])} and {nodes.introduce(rows[1])}: cosine {cosine:.3f}"
        return Explanation.of(title, parts, self._components, dimensions, top, total=cosine)

    def explain_ranking(self, node: Hashable, similar: Ranking) -> ExplainedRanking:
        """Add to a ranking by vectors why each node is like the one that asked.

        Parameters
        ----------
        node : node
        similar : Ranking
            The result of ``embedding_.most_similar(node)``.

        Returns
        -------
        Ranking
            With an `Explanation` of each score in ``reasons``.
        """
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
            The wanted node type may be given in its place, if only one relation leads there.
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

    def predict(
        self, nodes: Iterable[Hashable] | None = None, *, min_confidence: float = 0
    ) -> dict[Hashable, Any]:
        """Return a label for each node, after a fit with `labels`.

        Parameters
        ----------
        nodes : iterable of nodes, optional
            By default the unlabelled ones of the types that had labels.
        min_confidence : float
            Give no label whose chance is less than this.

        Returns
        -------
        dict
            Each node's label or, where nodes had several, its list. It is None for a node with no
            label sure enough, or with neither edges nor features.

        Examples
        --------
        >>> graph, fields = hine.datasets.bibliography()
        >>> model = HINE(dim=16).fit(graph, dict(list(fields.items())[:100]))
        >>> model.predict(["SIGIR"])
        {'SIGIR': 'retrieval'}
        """
        require("min_confidence", min_confidence, Number(0, 1))
        keys = None if nodes is None else [nodes] if isinstance(nodes, str) else list(nodes)
        rows = self._rows_to_label(keys)
        labels = self._labeller.predict(rows, min_confidence)
        return dict(zip(keys or self.embedding_.ids[rows].tolist(), labels, strict=True))

    def predict_proba(self, nodes: Iterable[Hashable] | None = None) -> Doubles:
        """Return each node's chance of each class, calibrated on held-out labels.

        Parameters
        ----------
        nodes : iterable of nodes, optional
            As for `predict`.

        Returns
        -------
        array of shape (nodes, classes)
            The columns follow `classes_`. A row sums to 1, unless nodes had several labels.
        """
        return self._labeller.chances(self._rows_to_label(nodes))

    def least_certain(self, k: int = 10) -> Ranking:
        """Return the unlabelled nodes that are most worth labelling next.

        Parameters
        ----------
        k : int

        Returns
        -------
        Ranking
            (id, chance of its likeliest class) pairs, the lowest first.
        """
        require("k", k, Integer(1))
        rows = self._rows_to_label(None)
        rows = rows[np.any(self.embedding_.vectors[rows], axis=1)]
        confidences = self._labeller.chances(rows).max(axis=1)
        order = np.argsort(confidences, kind="stable")[:k]
        return Ranking(self.embedding_.nodes, rows[order], confidences[order])

    def _rows_to_label(self, nodes: Iterable[Hashable] | None) -> Rows:
        return (
            self._labeller.unlabelled()
            if nodes is None
            else asker_rows(self.embedding_.nodes, nodes)
        )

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
        return NewNodes(self, graph).embedding()

    def extend(self, graph: Graph) -> Self:
        """Return a copy of the model with more nodes and edges, without a refit.

        The new nodes can ask, be offered, be explained and be labelled. The others keep their
        vectors, and their answers follow their new edges.

        Parameters
        ----------
        graph : Graph
            New edges, and any features of new nodes. A node's type may be left out where its edges
            allow only one.

        Returns
        -------
        HINE

        Examples
        --------
        >>> model = HINE(dim=8).fit(hine.datasets.bibliography()[0])
        >>> paper = model.similar("On search and ranking")[0][0]
        >>> grown = model.extend(Graph.from_edges([(paper, "Zoe")], relations="written_by"))
        >>> grown.similar("Zoe", 1).evidence[0].startswith("shares")
        True
        """
        require_graph(graph, "extend")
        return NewNodes(self, graph).added_to(self, self._network)
