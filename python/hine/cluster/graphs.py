"""Graphs whose edges live on a cluster's workers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._utils import limits
from hine._utils.arrays import Codes, Doubles, Floats, Rows, as_objects
from hine._utils.categorical import Categorical
from hine._utils.files import PathLike, suffix_of
from hine.cluster.tasks import Future, Tasks
from hine.errors import InputError
from hine.graph import Graph
from hine.graph.edges import Edges, find_relations, relation_totals
from hine.graph.nodes import DEFAULT_TYPE, Nodes
from hine.io.graphs import folders
from hine.io.graphs.columns import Assembly, EdgeColumns, NodeColumns, assemble, split_relation
from hine.io.graphs.edge_table import read_edges
from hine.io.graphs.node_table import read_nodes
from hine.io.graphs.request import Request
from hine.io.table.frame import PARQUET_SUFFIXES, parts_of
from hine.models.backend import Client, DistributedGraph

ENTRIES_A_NODE = 40
"""A node takes as much memory as this many entries of the adjacency matrix."""
SHARD_SIZE = 2**23
"""The size of a shard, in entries, until each worker has `_MOST_SHARDS` of them."""
_MOST_SHARDS = 4


@dataclass(frozen=True, eq=False)
class PartitionedGraph(DistributedGraph):
    """A graph with its nodes in this process and its edges on workers. See `read_parquet`."""

    tasks: Tasks
    nodes: Nodes
    relation_names: tuple[str, ...]
    directed: frozenset[str]
    bounds: list[int]
    """Shard s has the nodes from ``bounds[s]`` up to ``bounds[s + 1]``."""
    edges: list[Future]
    """The edges with an end in each shard."""

    def degrees(self) -> NDArray[np.int64]:
        """Return the number of edge ends at each node."""
        return np.concatenate(self._of_shards(_own_degrees))

    def relation_totals(self, node_factors: Floats | None = None) -> tuple[Doubles, Doubles]:
        """Add up each relation's edges and weights, as `Graph.relation_totals` does.

        Parameters
        ----------
        node_factors : array, optional

        Returns
        -------
        sizes, weights : array
        """
        factors = self.tasks.put(0, node_factors)
        sizes, weights = np.sum(self._of_shards(_own_totals, len(self.relation_names), factors), 0)
        return sizes, weights

    def _of_shards(self, task: Callable[..., Any], *arguments: Any) -> list[Any]:
        """Return ``task(edges, first node, last node + 1, *arguments)`` for each shard."""
        runs = enumerate(pairwise(self.bounds))
        return self.tasks.gather(
            [self.tasks.submit(s, task, self.edges[s], *run, *arguments) for s, run in runs]
        )

    def rows(self, scales: Doubles, *, symmetric: bool = False) -> list[Future]:
        """Return each shard's rows of the adjacency matrix.

        Parameters
        ----------
        scales : array
            A factor for the weights of each relation.
        symmetric : bool
            Whether to read directed relations both ways too.

        Returns
        -------
        list of futures
        """
        both_ways = [symmetric or name not in self.directed for name in self.relation_names]
        return [
            self.tasks.submit(
                s, _adjacency_rows, self.edges[s], self.n_nodes, *run, scales, both_ways
            )
            for s, run in enumerate(pairwise(self.bounds))
        ]

    def __repr__(self) -> str:
        return f"<PartitionedGraph of {self.n_nodes:,} nodes and {self.n_edges:,} edges>"


def read_parquet(
    path: PathLike,
    nodes: PathLike | None = None,
    *,
    client: Client,
    directed: bool | Iterable[str] | None = None,
) -> PartitionedGraph:
    """Have a cluster's workers read a folder of Parquet parts, as `hine.read_graph` would.

    This process holds the nodes and no edges. Every worker must see the folder at the same path.

    Parameters
    ----------
    path : path
        A folder of parts, or one that holds such a folder called ``edges``.
    nodes : path, optional
        A table of node, type and name; by default ``nodes.*`` in the folder.
    client : dask.distributed.Client
    directed : bool or iterable of str, optional

    Returns
    -------
    PartitionedGraph
    """
    tasks, folder = Tasks(client), Path(path).absolute()
    files, nodes = parquet_parts(folder), nodes or folders.find(folder, "nodes")
    if not files:
        raise InputError(f"{path} is not a folder of Parquet files")
    size = sum(file.path.stat().st_size for file in files)
    count = min(len(files), max(tasks.places, size // 2**24))
    cuts = pairwise(len(files) * at // count for at in range(count + 1))
    request = Request()
    groups = [
        tasks.submit(g, _read, files[a:b], request, bool(nodes)) for g, (a, b) in enumerate(cuts)
    ]

    whole, places = _number_nodes(tasks, groups, nodes, request)
    one_way = directed if directed is None else bool(directed)
    for g, rows in enumerate(places):
        types = tasks.put(g, (whole.type_codes[rows], whole.type_names))
        groups[g] = tasks.submit(g, _typed_graph, groups[g], types, one_way)
    graph = _shuffle(tasks, groups, whole, places)
    if directed is None or isinstance(directed, bool):
        return graph
    names = graph.relation_names
    return replace(graph, directed=frozenset(names[at] for at in find_relations(names, directed)))


def _number_nodes(
    tasks: Tasks, groups: list[Future], table: PathLike | None, request: Request
) -> tuple[Nodes, list[Rows]]:
    """Return all nodes, and the rows among them of each group of files' own nodes."""
    known, places = None, []
    if table is not None:
        known = NodeColumns.joined(
            [read_nodes(file, replace(request, constants=own), []) for file, own in parts_of(table)]
        )
    for g, group in enumerate(groups):
        joined = assemble([tasks.submit(g, _mentions, group).result()], known)
        nodes = joined.nodes
        known = NodeColumns(Categorical.of(nodes.keys), _types(nodes), nodes.given_names)
        places.append(joined.sources)
    return nodes, places


def _shuffle(
    tasks: Tasks, graphs: list[Future], nodes: Nodes, places: list[Rows]
) -> PartitionedGraph:
    """Send each edge of the groups' graphs to the shards of its two ends."""
    said, degrees = [], np.zeros(len(nodes), np.int64)
    for g, rows in enumerate(places):
        relations, own_degrees = tasks.submit(g, _outline, graphs[g]).result()
        said.append(relations)
        degrees[rows] += own_degrees
    names = tuple(dict.fromkeys(name for relations in said for name in relations))
    limits.require_at_most(len(names), limits.MAX_RELATIONS, "relations")
    bounds, codes = (
        even_runs(degrees, tasks.places, SHARD_SIZE),
        {name: at for at, name in enumerate(names)},
    )
    numbers = [tasks.put(g, (rows, [*map(codes.get, said[g])])) for g, rows in enumerate(places)]
    edges = []
    for s, run in enumerate(pairwise(bounds)):
        sent = [tasks.submit(g, _touching, part, numbers[g], *run) for g, part in enumerate(graphs)]
        edges.append(tasks.submit(s, _merge, sent, len(nodes)))
        tasks.wait(edges)
    return PartitionedGraph(tasks, nodes, names, _directed(said), bounds, edges)


def parquet_parts(folder: Path) -> folders.Files:
    """Return the edge files of a folder, or nothing unless they are all Parquet."""
    if not folder.is_dir():
        return []
    edges = folders.find(folder, "edges") or folder
    files = folders.edge_files(edges) if edges.is_dir() else [folders.File(edges)]
    return files if all(suffix_of(file.path) in PARQUET_SUFFIXES for file in files) else []


def even_runs(degrees: NDArray[np.integer], places: int, size: int) -> list[int]:
    """Cut the nodes into runs of equal work, a whole number of them for each worker."""
    work = np.cumsum(degrees.astype(np.int64) + ENTRIES_A_NODE)
    count = places * min(-(-int(work[-1]) // (places * size)), _MOST_SHARDS)
    cuts = np.searchsorted(work, work[-1] * np.arange(1, count) // count)
    return sorted({0, *cuts.tolist(), len(degrees)})


def _directed(said: list[dict[str, bool]]) -> frozenset[str]:
    one_way = frozenset(name for part in said for name in part if part[name])
    for name in one_way & {name for part in said for name in part if not part[name]}:
        raise InputError(f"{name!r} is directed in some parts only: say which relations are")
    return one_way


def _read(files: folders.Files, request: Request, has_node_table: bool) -> Assembly:
    parts = []
    for path, key, constants in files:
        edges, _ = read_edges(path, replace(request, constants=constants))
        edges.advice_on_types = None if has_node_table else edges.advice_on_types
        parts.append(edges.label(*split_relation(key)))
    return assemble(parts)


def _types(nodes: Nodes) -> Categorical:
    names = as_objects("" if name == DEFAULT_TYPE else name for name in nodes.type_names)
    return Categorical(nodes.type_codes.astype(np.uint32), names)


def _mentions(part: Assembly) -> EdgeColumns:
    """Return a loop at each node, from which `assemble` finds the nodes' rows in the whole."""
    keys, types = Categorical.of(part.nodes.keys), _types(part.nodes)
    return EdgeColumns(keys.values, keys.codes, keys.codes, source_types=types, target_types=types)


def _typed_graph(
    part: Assembly, types: tuple[Codes, tuple[str, ...]], directed: bool | None
) -> Graph:
    unnamed = np.empty(len(part.nodes), object)
    nodes = Nodes(unnamed, types[0], type_names=types[1], distinct=True)
    return replace(part, nodes=nodes).to_graph(directed)


def _outline(graph: Graph) -> tuple[dict[str, bool], NDArray[np.int64]]:
    return {name: name in graph.directed for name in graph.relation_names}, graph.degrees()


def _touching(graph: Graph, numbers: tuple[Rows, list[int]], start: int, stop: int) -> Edges:
    rows, codes = numbers[0], np.array(numbers[1], np.uint16)
    inside = (rows >= start) & (rows < stop)
    kept = inside[graph.sources] | inside[graph.targets]
    ends = rows[graph.sources[kept]], rows[graph.targets[kept]]
    return *ends, codes[graph.relation_codes[kept]], graph.weights[kept]


def _merge(parts: list[Edges], nodes: int) -> Edges:
    sources, targets, codes, weights = map(np.concatenate, zip(*parts, strict=True))
    return _core.graph.merge(_core.ThreadPool(1), (nodes, sources, targets, codes, weights))


def _own_totals(edges: Edges, start: int, stop: int, count: int, factors: Floats | None) -> Any:
    """Return the relations' totals over the edges that start in this shard."""
    own = slice(*np.searchsorted(edges[0], [start, stop]))
    weights = None if edges[3] is None else edges[3][own]
    return relation_totals((edges[0][own], edges[1][own], edges[2][own], weights), count, factors)


def _own_degrees(edges: Edges, start: int, stop: int) -> NDArray[np.intp]:
    ends = np.concatenate([end[(end >= start) & (end < stop)] for end in edges[:2]])
    return np.bincount(ends - np.uint32(start), minlength=stop - start)


def _adjacency_rows(
    edges: Edges, nodes: int, start: int, stop: int, scales: Doubles, both_ways: list[bool]
) -> _core.Csr:
    sources, targets, codes, given = edges
    weights = scales[codes] if given is None else scales[codes] * given
    whole = _core.graph.adjacency(
        _core.ThreadPool(1), (nodes, sources, targets, codes, weights), both_ways
    )
    offsets = whole.offsets[start : stop + 1]
    own = slice(offsets[0], offsets[-1])
    return _core.Csr(offsets - offsets[0], whole.columns[own], whole.values[own], nodes)
