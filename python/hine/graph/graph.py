"""The `Graph` class. Its ways in and out call `hine.io`, which they import when first used."""

import copy
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hine._utils.arrays import Doubles, Floats, Mask
from hine._utils.files import PathLike
from hine._utils.frames import to_frame
from hine._utils.text import listed
from hine.errors import InputError
from hine.graph import edges as edge_columns
from hine.graph.features import Features, merged
from hine.graph.labels import require_rows
from hine.graph.nodes import HasNodes, Nodes
from hine.graph.report import ReadReport

# All relations, none, the named ones, or (None) those that the input says are directed.
type Directed = bool | Iterable[str] | None
type Columns = str | Iterable[str] | Mapping[str, str]


class Graph(HasNodes):
    """A graph with typed nodes and typed, weighted edges.

    Repeats of an edge add their weights, and an edge of zero weight is dropped. Edges are kept
    sorted by source, target and relation. Most graphs come from `hine.read_graph` or from one of
    the ``from_`` methods.

    Parameters
    ----------
    nodes : Nodes
    sources, targets : array of int
        The rows in `nodes` of each edge's ends.
    weights : array of float, optional
    relation_codes : array of int, optional
        Each edge's position in `relation_names`. Without them the pair of node types is the
        relation.
    relation_names : sequence of str
    directed : bool or iterable of str
        The relations that are read from source to target only.
    features : iterable of Features

    Attributes
    ----------
    report : ReadReport
        How the input was read, and what was merged or dropped.
    features : tuple of Features
        See `with_features`.
    """

    def __init__(
        self,
        nodes: Nodes,
        sources: ArrayLike,
        targets: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        relation_codes: ArrayLike | None = None,
        relation_names: Sequence[str] = (),
        directed: bool | Iterable[str] = False,
        features: Iterable[Features] = (),
    ) -> None:
        self.nodes, self.features, self.report = nodes, merged(features, nodes), ReadReport()
        columns, self.relation_names = edge_columns.checked(
            nodes, (sources, targets), weights, (relation_codes, relation_names), bool(directed)
        )
        if isinstance(directed, bool | np.bool_):
            directed = self.relation_names if directed else ()
        self.directed = frozenset(self.relation_names[r] for r in self.relation_rows(directed))
        self.sources, self.targets, self.relation_codes, self.given_weights = columns

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return len(self.nodes)

    @property
    def n_edges(self) -> int:
        """The number of edges."""
        return len(self.sources)

    @property
    def weights(self) -> Doubles:
        """Each edge's weight."""
        if self.given_weights is None:
            return np.broadcast_to(np.float64(1), self.n_edges)
        return self.given_weights

    @property
    def total_weight(self) -> float:
        """The sum of the edges' weights."""
        return float(self.n_edges if self.given_weights is None else self.given_weights.sum())

    @property
    def node_types(self) -> dict[str, int]:
        """The number of nodes of each type."""
        return edge_columns.count_codes(self.nodes.type_codes, self.nodes.type_names)

    @property
    def relations(self) -> dict[str, int]:
        """The number of edges of each relation."""
        return edge_columns.count_codes(self.relation_codes, self.relation_names)

    def degrees(self) -> NDArray[np.int64]:
        """Return the number of edge ends at each node."""
        leaving = np.bincount(self.sources, minlength=self.n_nodes)
        return leaving + np.bincount(self.targets, minlength=self.n_nodes)

    def relation_totals(self, node_factors: Floats | None = None) -> tuple[Doubles, Doubles]:
        """Add up each relation's edges, and their weights.

        Parameters
        ----------
        node_factors : array of shape (nodes,), optional
            If given, an edge counts as the product of its ends' factors, and not as 1.

        Returns
        -------
        sizes, weights : array of shape (relations,)
        """
        edges = self.sources, self.targets, self.relation_codes, self.given_weights
        return edge_columns.relation_totals(edges, len(self.relation_names), node_factors)

    def relation_rows(self, relations: str | Iterable[str]) -> list[int]:
        """Return the positions of `relations` in `relation_names`.

        Parameters
        ----------
        relations : str or iterable of str

        Returns
        -------
        list of int
        """
        return edge_columns.find_relations(self.relation_names, relations)

    def subgraph(
        self,
        *,
        types: str | Iterable[str] | None = None,
        relations: str | Iterable[str] | None = None,
        min_degree: int = 0,
    ) -> Self:
        """Return the part with the given node types and relations.

        Parameters
        ----------
        types, relations : str or iterable of str, optional
            Choosing relations alone keeps every node.
        min_degree : int
            Nodes are dropped until each has this many edge ends in the result.

        Returns
        -------
        Graph
        """
        nodes = np.zeros(self.n_nodes, bool)
        nodes[self.nodes.of_type(types)] = True
        edges = np.ones(self.n_edges, bool)
        if relations is not None:
            edges = np.isin(self.relation_codes, self.relation_rows(relations))
        part = self.select(nodes=nodes, edges=edges)
        while min_degree and not (enough := part.degrees() >= min_degree).all():
            part = part.select(nodes=enough)
        return part

    def select(self, *, nodes: Mask | None = None, edges: Mask | None = None) -> Self:
        """Return the part that two boolean masks keep.

        Parameters
        ----------
        nodes, edges : array of bool, optional
            An edge goes with either of its ends.

        Returns
        -------
        Graph
        """
        kept = np.ones(self.n_edges, bool) if edges is None else edges
        if nodes is not None:
            kept = kept & nodes[self.sources] & nodes[self.targets]
        sources, targets, features = self.sources[kept], self.targets[kept], self.features
        if nodes is not None:
            new_rows = (np.cumsum(nodes) - 1).astype(np.uint32)
            sources, targets = new_rows[sources], new_rows[targets]
            blocks = (block.take(nodes[block.rows]) for block in features)
            features = tuple(replace(block, rows=new_rows[block.rows]) for block in blocks)
        part = type(self)(
            self.nodes if nodes is None else self.nodes.take(nodes),
            sources,
            targets,
            weights=None if self.given_weights is None else self.given_weights[kept],
            relation_codes=self.relation_codes[kept],
            relation_names=self.relation_names,
            directed=self.directed,
            features=features,
        )
        part.report.directed_by_user = self.report.directed_by_user
        return part

    def with_features(
        self, matrix: Any, ids: Iterable[Hashable], *, names: Iterable[str] | None = None
    ) -> Self:
        """Return this graph with features on some of its nodes, besides any that it has.

        Parameters
        ----------
        matrix : array, sparse matrix, tensor or dataframe of shape (ids, features)
            Sparse rows are counts, such as of words. Dense rows may hold NaN for missing values.
        ids : iterable of nodes
            The node that each row describes.
        names : iterable of str, optional
            The word that each sparse column counts. Named words can appear in dimensions.

        Returns
        -------
        Graph
            It shares this graph's edges, and a dense `matrix` of 32-bit floats is not copied.

        Examples
        --------
        >>> Graph.from_edges([("a", "b")]).with_features([[0.5, 2.0]], ["a"]).features[0].width
        2
        """
        rows = require_rows(self.nodes, ids, "ids of the features")
        graph = copy.copy(self)
        graph.features = merged([*self.features, Features.of(matrix, rows, names)], self.nodes)
        return graph

    def union(*graphs: Graph) -> Graph:
        """Join graphs into one. Nodes are matched by type and id, and relations by name.

        Parameters
        ----------
        *graphs : Graph
            An edge that is in several adds its weights. A node keeps the first name that it has.

        Returns
        -------
        Graph

        Examples
        --------
        >>> likes = Graph.from_edges([("ann", 1)], source_types="user", target_types="film")
        >>> tags = Graph.from_edges([(1, "noir")], source_types="film", target_types="tag")
        >>> Graph.union(likes, tags)
        <Graph of 3 nodes (user 1, film 1, tag 1) and 2 edges (film-user 1, film-tag 1)>
        """
        from hine.io.graphs import memory

        for graph in graphs or [None]:
            require_graph(graph, "union")
        return memory.union(graphs).to_graph()

    @classmethod
    def from_edges(
        cls,
        sources: Any,
        targets: Iterable[Hashable] | None = None,
        *,
        weights: Iterable[float] | None = None,
        relations: str | Iterable[str] | None = None,
        source_types: str | Iterable[str] | None = None,
        target_types: str | Iterable[str] | None = None,
        nodes: Any = None,
        columns: Mapping[str, str | int | None] | None = None,
        directed: Directed = None,
    ) -> Graph:
        """Make a graph from a table of edges, from rows, or from two sequences of ids.

        Parameters
        ----------
        sources : table, iterable of rows, or iterable of ids
            A pandas, polars or Arrow table, whose columns are found as `read_graph` finds them;
            rows of (source, target), perhaps with a weight or a dictionary of attributes; or the
            sources of `targets`.
        targets : iterable of ids, optional
        weights, relations, source_types, target_types : iterable, optional
            One for each edge. One text stands for every edge.
        nodes : table, iterable of ids, or mapping from id to type, optional
            These come first, and may have no edges.
        columns : mapping, optional
            The column for each role, such as ``{"source": "user", "weight": "plays"}``.
        directed : bool or iterable of str, optional

        Returns
        -------
        Graph

        Examples
        --------
        >>> likes = [("ann", "jazz"), ("bo", "jazz")]
        >>> Graph.from_edges(likes, source_types="user", target_types="tag")
        <Graph of 3 nodes (user 2, tag 1) and 2 edges (tag-user 2)>
        """
        from hine.io.graphs import memory

        given = weights, relations, source_types, target_types
        return memory.from_edges(sources, targets, given, nodes, columns, directed)

    @classmethod
    def from_table(
        cls,
        table: Any,
        *,
        row_type: str = "record",
        id: str | None = None,
        name: str | None = None,
        columns: Columns = (),
        split: str | Mapping[str, str] | None = None,
        text: Columns = (),
        links: Columns = (),
        attributes: Columns = (),
        features: Columns = (),
        vectorizer: Any = None,
        match_case: bool = False,
        **options: Any,
    ) -> Graph:
        """Make a typed graph from records: a node for each row, linked to the values in it.

        Parameters
        ----------
        table : path, table, or mapping from names to sequences
        row_type : str
            The node type of the rows.
        id, name : str, optional
            The columns of the rows' ids and names. Rows with one id merge. By default a row's id
            is its number, from 0.
        columns : list of str, or mapping from column to node type
            Each distinct value becomes a node. Columns may share a type.
        split : str, or mapping from column to str, optional
            What separates the values in a cell. Cells that are lists need none.
        text : list of str, or mapping from column to node type
            Each word becomes a node of the type ``term``, linked by its TF-IDF weight.
        links : list of str, or mapping from column to relation
            Columns of other rows' ids, which become directed edges.
        attributes : list of str, or mapping from column to name
            Columns of numbers or dates that describe the rows, and take no part in a fit.
        features : list of str
            Columns of numbers, or of lists of numbers, that become the rows' features.
        vectorizer : scikit-learn vectoriser, optional
            By default ``TfidfVectorizer(stop_words="english")``.
        match_case : bool
            Keep values apart that differ only in letter case.
        **options
            For a text file: `delimiter`, `header`, `encoding` and the others of `read_graph`.

        Returns
        -------
        Graph

        Examples
        --------
        >>> papers = {"key": ["p1", "p2"], "by": ["Ann; Bo", "Bo"], "cites": ["", "p1"]}
        >>> Graph.from_table(papers, row_type="paper", id="key", split={"by": ";"}, links="cites")
        <Graph of 4 nodes (paper 2, by 2) and 4 edges (paper-by 3, cites 1)>
        """
        from hine.io.graphs.records import Recipe, by_column, from_records

        roles = by_column(columns), by_column(links), by_column(text, "term")
        numbers = by_column(attributes), by_column(features)
        recipe = Recipe(row_type, id, name, *roles, *numbers, split, vectorizer, match_case)
        return from_records(table, recipe, options)

    @classmethod
    def from_scipy(cls, matrices: Any, *, ids: Any = None, directed: Directed = None) -> Graph:
        """Make a graph with one edge for each entry of sparse or dense matrices.

        Parameters
        ----------
        matrices : matrix, or mapping to matrices
            The keys are relations, or (row type, relation, column type).
        ids : sequence, or mapping from type to sequence, optional
            By default a node's id is its row number within its type.
        directed : bool or iterable of str, optional

        Returns
        -------
        Graph
        """
        from hine.io.graphs.matrices import from_matrices

        return from_matrices(matrices, ids).to_graph(directed)

    @classmethod
    def from_networkx(
        cls,
        network: Any,
        *,
        type: str | None = "type",
        name: str | None = "name",
        relation: str | None = "relation",
        weight: str | None = "weight",
        directed: Directed = None,
    ) -> Graph:
        """Make a graph from any kind of networkx graph.

        Parameters
        ----------
        network : networkx graph
        type, name, relation, weight : str or None
            The attributes that hold these. A multigraph's keys are relations if they are text.
        directed : bool or iterable of str, optional

        Returns
        -------
        Graph
        """
        from hine.io.graphs.networks import from_networkx

        return from_networkx(network, type, name, relation, weight).to_graph(directed)

    @classmethod
    def from_pyg(
        cls, data: Any, *, weight: str = "edge_weight", directed: Directed = None
    ) -> Graph:
        """Make a graph from PyTorch Geometric's, with its rows' order and ``x`` as features.

        Parameters
        ----------
        data : Data or HeteroData
            A node's id is its row number. The reverse relations of ``ToUndirected`` are left out,
            unless `directed` is True.
        weight : str
            The edges' attribute that holds their weights.
        directed : bool or iterable of str, optional

        Returns
        -------
        Graph
        """
        from hine.io.graphs.matrices import from_pyg

        return from_pyg(data, weight, keep_reverse=directed is True).to_graph(directed)

    def to_frames(self, backend: str = "pandas") -> tuple[Any, Any]:
        """Return the edge table and the node table.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}

        Returns
        -------
        edges, nodes : table
        """
        from hine.io.graphs import export

        edges, nodes = export.tables(self, self.nodes.keys)
        return to_frame(edges, backend), to_frame(nodes, backend)

    def to_scipy(self, relations: str | Iterable[str] | None = None) -> Any:
        """Return a CSR array with one entry for each edge, in the direction in which it was given.

        Parameters
        ----------
        relations : str or iterable of str, optional
            The relations whose weights add up; by default all.

        Returns
        -------
        scipy.sparse.csr_array
            Its rows and columns follow `ids`.
        """
        from scipy import sparse

        part = self if relations is None else self.subgraph(relations=relations)
        entries = np.array(part.weights), (part.sources, part.targets)
        return sparse.csr_array(entries, shape=(self.n_nodes, self.n_nodes))

    def to_networkx(self) -> Any:
        """Return a `MultiGraph`, or a `MultiDiGraph` if any relation is directed."""
        from hine.io.graphs import export, networks

        return networks.to_networkx(*export.tables(self, self.ids))

    def save(self, folder: PathLike) -> None:
        """Write the graph as files that `read_graph` reads back, with ids as text.

        Parameters
        ----------
        folder : path
            It gets ``edges.tsv``, ``nodes.tsv`` and, for features, ``features.npz``.
        """
        from hine.io.graphs import export

        export.save(self, folder)

    # scikit-learn's splitters take a graph for a sequence of its edges.
    __iter__ = None

    @property
    def shape(self) -> tuple[int]:
        """The number of edges, as scikit-learn asks for it."""
        return (self.n_edges,)

    def __getitem__(self, edges: Any) -> Self:
        """Return all the nodes with some of the edges, which are chosen as an array's items are."""
        kept = np.zeros(self.n_edges, bool)
        kept[edges] = True
        return self.select(edges=kept)

    def __repr__(self) -> str:
        types, relations = (
            listed((f"{name} {count:,}" for name, count in counts.items()), 6)
            for counts in (self.node_types, self.relations)
        )
        return (
            f"<Graph of {self.n_nodes:,} nodes ({types}) and {self.n_edges:,} edges ({relations})>"
        )


def require_graph(value: object, taker: str) -> None:
    """Raise `InputError` unless the `value` that was given to `taker` is a `Graph`."""
    if not isinstance(value, Graph):
        raise InputError(
            f"{taker} takes a hine.Graph, not a {type(value).__name__}: "
            "use hine.read_graph or one of the Graph.from_ methods"
        )
