"""Graphs from what is in memory: tables of edges, sequences, and other graphs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hine._utils.arrays import as_objects
from hine._utils.categorical import Categorical
from hine.errors import InputError
from hine.graph.graph import Directed, Graph
from hine.graph.nodes import DEFAULT_TYPE
from hine.io.graphs import networks, sequences
from hine.io.graphs.columns import Assembly, EdgeColumns, NodeColumns, assemble
from hine.io.graphs.edge_table import read_edges
from hine.io.graphs.node_table import read_nodes
from hine.io.graphs.request import Request
from hine.io.table.frame import is_table
from hine.io.table.roles import Chosen, check_chosen


def from_edges(
    sources: Any,
    targets: Any,
    given: tuple[Any, Any, Any, Any],
    nodes: Any,
    columns: Chosen | None,
    directed: Directed,
) -> Graph:
    """Do the work of `Graph.from_edges`. `given` has the weights, relations and ends' types."""
    roles = zip(("weight", "relation", "source_type", "target_type"), given, strict=True)
    settled: Chosen = {role: None for role, cells in roles if cells is not None}
    request = Request(columns={**settled, **check_chosen(columns)})
    edges = (
        _edges_in(sources, request)
        if targets is None
        else sequences.edges_between(sources, targets)
    )
    sequences.attach(edges, *given)
    table = None
    if nodes is not None:
        table = (
            read_nodes(nodes, request, [edges]) if is_table(nodes) else sequences.nodes_of(nodes)
        )
    return assemble([edges], table).to_graph(directed, request.report)


def _edges_in(source: Any, request: Request) -> EdgeColumns:
    """Return the edges in a table, in rows, or in a view of networkx's."""
    if networks.is_edge_view(source):
        return networks.edges_of_view(source)
    if isinstance(source, list) and source and all(isinstance(row, Mapping) for row in source):
        names = dict.fromkeys(name for row in source for name in row)
        source = {name: [row.get(name) for row in source] for name in names}
    elif isinstance(source, Mapping) and source and all(isinstance(key, tuple) for key in source):
        source = [(*pair, value) for pair, value in source.items()]
    if is_table(source) or isinstance(source, Mapping):
        return read_edges(source, request)[0]
    return sequences.edges_of_rows(source)


def union(graphs: Sequence[Graph]) -> Assembly:
    """Assemble all the nodes and edges of `graphs`. Nodes are matched by type and id."""
    # Ids from a file are text, so beside those a type's whole numbers stand for their digits.
    texts = {kind for graph in graphs for kind in _types_with_text_ids(graph)}
    tables = [_node_table(graph, texts) for graph in graphs]
    joined = NodeColumns.joined(tables)
    assert joined is not None
    assert joined.types is not None
    keys, types = joined.keys, joined.types
    loops = EdgeColumns(keys.values, keys.codes, keys.codes, source_types=types, target_types=types)
    assembly = assemble([loops], joined)  # A loop at each row tells which node that row is.
    rows = np.split(assembly.sources, np.cumsum([*map(len, tables)])[:-1])

    parts = list(zip(graphs, rows, strict=True))
    assembly.sources = np.concatenate([own[graph.sources] for graph, own in parts])
    assembly.targets = np.concatenate([own[graph.targets] for graph, own in parts])
    assembly.weights = np.concatenate([graph.weights for graph in graphs])
    relations = [
        Categorical(g.relation_codes.astype(np.uint32), as_objects(g.relation_names))
        for g in graphs
    ]
    assembly.relations = Categorical.joined(relations)
    assembly.directed = np.concatenate(
        [np.isin(g.relation_codes, g.relation_rows(g.directed)) for g in graphs]
    )
    nodes, assembly.notes = assembly.nodes, []
    if nodes.ids is not nodes.keys and DEFAULT_TYPE in nodes.type_names:
        untyped = nodes.types == DEFAULT_TYPE
        if shared := set(nodes.keys[untyped]) & set(nodes.keys[~untyped]):
            raise InputError(
                f"the id {min(map(str, shared))!r} has a type in one graph and none in another, "
                "so it could be one node or two: give the types when you read that graph"
            )
    return assembly


def _types_with_text_ids(graph: Graph) -> set[str]:
    is_text = np.fromiter((isinstance(key, str) for key in graph.nodes.keys), bool, graph.n_nodes)
    return {graph.nodes.type_names[code] for code in np.unique(graph.nodes.type_codes[is_text])}


def _node_table(graph: Graph, text_types: set[str]) -> NodeColumns:
    nodes, keys = graph.nodes, graph.nodes.keys.copy()
    for kind in text_types & {*nodes.type_names} - _types_with_text_ids(graph):
        rows = nodes.of_type(kind)
        keys[rows] = as_objects(str(key) if isinstance(key, int) else key for key in keys[rows])
    types = Categorical(nodes.type_codes.astype(np.uint32), as_objects(nodes.type_names))
    return NodeColumns(
        Categorical.of(keys.tolist()),
        types,
        nodes.given_names,
        nodes.attributes,
        list(graph.features),
    )
