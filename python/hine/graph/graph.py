"""The `Graph` class: its conversions from and to other libraries' data."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from hine._utils.display import counted
from hine._utils.files import PathLike
from hine.convert import networks, sequences
from hine.convert.columns import Assembly, assemble
from hine.convert.frames import Frame, is_table, to_table
from hine.convert.matrices import Ids, from_hetero_data, from_matrices
from hine.convert.records import Columns, Recipe, by_column, from_records
from hine.convert.roles import Chosen, check_chosen
from hine.errors import InputError
from hine.graph import export
from hine.graph.edges import directions
from hine.graph.report import ReadReport
from hine.graph.structure import Structure
from hine.tables import TextOptions

# All relations, none, the named ones, or (None) those that the input says are directed.
Directed: TypeAlias = bool | Iterable[str] | None


class Graph(Structure):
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

    Attributes
    ----------
    report : ReadReport
        How the input was read, and what was merged or dropped.
    """

    @classmethod
    def from_assembly(
        cls, parts: Assembly, directed: Directed = None, report: ReadReport | None = None
    ) -> Graph:
        """Finish a graph from the columns that a reader or a converter assembled."""
        relations = parts.relations
        if directed is None and parts.directed is not None:
            relations, directed = directions(relations, parts.directed)
        graph = cls(
            parts.nodes,
            parts.sources,
            parts.targets,
            weights=parts.weights,
            relation_codes=None if relations is None else relations.codes,
            relation_names=() if relations is None else relations.values.tolist(),
            directed=False if directed is None else directed,
        )
        graph.report = report or ReadReport()
        graph.report.notes += parts.notes
        for names in (graph.relation_names, graph.nodes.type_names):
            graph.report.note_look_alikes(names)
        zeros = 0 if parts.weights is None else int(np.count_nonzero(parts.weights == 0))
        if zeros:
            graph.report.notes.append(f"dropped {counted(zeros, 'edge')} of weight 0")
        if repeats := len(parts.sources) - zeros - graph.n_edges:
            graph.report.notes.append(f"merged {counted(repeats, 'repeated edge')}, adding weights")
        return graph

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
        columns: Chosen | None = None,
        directed: Directed = None,
    ) -> Graph:
        """Make a graph from a table of edges, from rows, or from two sequences of ids.

        Parameters
        ----------
        sources : table, iterable of rows, or iterable of ids
            A pandas, polars or Arrow table, whose columns are found as `read_graph` finds them;
            (source, target) or (source, target, weight) rows; or the sources of `targets`.
        weights, relations, source_types, target_types : iterable, optional
            One for each edge. One text stands for every edge.
        nodes : table, iterable of ids, or mapping from id to type, optional
            These come first, and may have no edges.
        columns : mapping, optional
            The column for each role, such as ``{"source": "user", "weight": "plays"}``.
        directed : bool or iterable of str, optional

        Examples
        --------
        >>> likes = [("ann", "jazz"), ("bo", "jazz")]
        >>> Graph.from_edges(likes, source_types="user", target_types="tag")
        <Graph of 3 nodes (user 2, tag 1) and 2 edges (tag-user 2)>
        """
        report, chosen = ReadReport(), check_chosen(columns)
        if targets is not None:
            edges = sequences.edges_between(sources, targets)
        elif is_table(sources) or isinstance(sources, Mapping):
            edges = Frame.of(sources).edges(chosen, report)
        else:
            edges = sequences.edges_of_rows(sources)
        sequences.attach(edges, weights, relations, source_types, target_types)
        table = None
        if nodes is not None:
            is_frame = is_table(nodes)
            table = Frame.of(nodes).nodes(chosen, report) if is_frame else sequences.nodes_of(nodes)
        return cls.from_assembly(assemble([edges], table), directed, report)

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
        vectorizer: Any = None,
        delimiter: str | None = None,
        encoding: str | None = None,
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
        vectorizer : scikit-learn vectoriser, optional
            By default ``TfidfVectorizer(stop_words="english")``.
        delimiter, encoding : str, optional
            For a text file.

        Examples
        --------
        >>> papers = {"key": ["p1", "p2"], "by": ["Ann; Bo", "Bo"], "cites": ["", "p1"]}
        >>> Graph.from_table(papers, row_type="paper", id="key", split={"by": ";"}, links="cites")
        <Graph of 4 nodes (paper 2, by 2) and 4 edges (paper-by 3, cites 1)>
        """
        roles = by_column(columns), by_column(links), by_column(text, "term")
        recipe, report = Recipe(row_type, id, name, *roles, split, vectorizer), ReadReport()
        parts = from_records(table, recipe, TextOptions(delimiter, True, encoding), report)
        return cls.from_assembly(parts, None, report)

    @classmethod
    def from_scipy(cls, matrices: Any, *, ids: Ids = None, directed: Directed = None) -> Graph:
        """Make a graph with one edge for each entry of sparse or dense matrices.

        Parameters
        ----------
        matrices : matrix, or mapping to matrices
            The keys are relations, or (row type, relation, column type).
        ids : sequence, or mapping from type to sequence, optional
            By default a node's id is its row number within its type.
        """
        return cls.from_assembly(from_matrices(matrices, ids), directed)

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
        """Make a graph from any kind of networkx graph. The keywords name its attributes."""
        parts = networks.from_networkx(network, type, name, relation, weight)
        return cls.from_assembly(parts, directed)

    @classmethod
    def from_pyg(
        cls, data: Any, *, weight: str = "edge_weight", directed: Directed = None
    ) -> Graph:
        """Make a graph from PyTorch Geometric's `HeteroData`. A node is (type, row number)."""
        return cls.from_assembly(from_hetero_data(data, weight), directed)

    def to_frames(self, backend: str = "pandas") -> tuple[Any, Any]:
        """Return the edge table and the node table, of pandas, polars or pyarrow."""
        edges, nodes = export.tables(self, self.nodes.keys)
        return to_table(edges, backend), to_table(nodes, backend)

    def to_scipy(self, relations: str | Iterable[str] | None = None) -> Any:
        """Return a CSR array with one entry for each edge, in the direction in which it was given.

        Rows and columns follow `ids`. The weights of the chosen relations, or of all, add up.
        """
        from scipy import sparse

        part = self if relations is None else self.subgraph(relations=relations)
        entries = np.array(part.weights), (part.sources, part.targets)
        return sparse.csr_array(entries, shape=(self.n_nodes, self.n_nodes))

    def to_networkx(self) -> Any:
        """Return a `MultiGraph`, or a `MultiDiGraph` if any relation is directed."""
        return networks.to_networkx(*export.tables(self, self.ids))

    def save(self, folder: PathLike) -> None:
        """Write ``edges.tsv`` and ``nodes.tsv``, which `read_graph` reads back, ids as text."""
        export.save(self, folder)


def require_graph(value: object, taker: str) -> None:
    """Raise `InputError` unless the `value` that was given to `taker` is a `Graph`."""
    if not isinstance(value, Graph):
        raise InputError(
            f"{taker} takes a hine.Graph, not a {type(value).__name__}: "
            "use hine.read_graph or one of the Graph.from_ methods"
        )
