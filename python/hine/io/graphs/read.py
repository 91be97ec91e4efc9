"""`read_graph`: finds the files and their format, and joins what their readers return."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hine import _core
from hine._utils.files import PathLike, suffix_of
from hine.errors import InputError, ParameterError
from hine.graph import Graph
from hine.graph.graph import Directed
from hine.io.features import folder_features, read_features
from hine.io.graphs import folders
from hine.io.graphs.adjacency import read_adjacency_list, read_mat
from hine.io.graphs.benchmarks import read_hgb, read_linqs, read_openke
from hine.io.graphs.columns import EdgeColumns, NodeColumns, assemble, split_relation
from hine.io.graphs.edge_table import read_edges
from hine.io.graphs.node_table import read_nodes
from hine.io.graphs.request import Request
from hine.io.table import TextOptions
from hine.io.table.frame import parts_of
from hine.io.table.roles import Chosen, check_chosen

FORMATS = ("edges", "triples", "adjlist", "mat", "hgb", "openke", "linqs")
_READERS: dict[str, Callable[[Path, Request], tuple[EdgeColumns, NodeColumns | None]]] = {
    "adjlist": read_adjacency_list,
    "mat": read_mat,
    "hgb": read_hgb,
    "openke": read_openke,
    "linqs": read_linqs,
}
_FORMAT_OF_NAME = {
    r".*\.adjlist": "adjlist",
    r".*\.mat": "mat",
    r"link\.dat(\.test)?": "hgb",
    r".*\.cites": "linqs",
    r"(train|valid|test)2id\.txt": "openke",
}


def read_graph(
    path: PathLike | Iterable[PathLike] | Mapping[Any, PathLike],
    nodes: PathLike | None = None,
    *,
    directed: Directed = None,
    format: str | None = None,
    columns: Chosen | None = None,
    end_types: tuple[str, str] | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    comments: bool | None = None,
    quotes: bool | None = None,
    relation_name: str | None = None,
    node_type: str | None = None,
    features: PathLike | None = None,
) -> Graph:
    """Read a graph from delimited text, Parquet, JSON Lines or a benchmark's files. Ids are text.

    What is not given is found from the file, and what is ambiguous is refused. The graph's
    `report` says how the file was read, and what was merged or dropped.

    Parameters
    ----------
    path : path, list of paths, or mapping to paths
        A file, or a folder of ``edges.*`` and ``nodes.*``, of parts, or of one file for each
        relation. The keys of a mapping are relations, or (source type, relation, target type).
    nodes : path, optional
        A table of node, type and name.
    directed : bool or iterable of str, optional
        The relations to read one way only. By default: triples, and what the file says is directed.
    format : {"edges", "triples", "adjlist", "mat", "hgb", "openke", "linqs"}, optional
    columns : mapping, optional
        The column for each role, by name or by number from 1, or None for no column. The roles are
        source, target, relation, weight, source_type, target_type, directed, node, type and name.
    end_types : (str, str), optional
        The type of every source and of every target.
    delimiter : str, optional
    header : bool, optional
    encoding : str, optional
        UTF-8 by default.
    decimal : {".", ","}, optional
        The decimal mark. The other one may then separate thousands.
    comments : bool, optional
        Whether a row that starts with ``#`` or ``%`` is a comment. By default it is one unless it
        fits the table.
    quotes : bool, optional
        Whether ``"`` starts a quoted cell. By default it does between commas and semicolons.
    relation_name : str, optional
        The relation of every edge, where the table has no column for it.
    node_type : str, optional
        The type of every row of `nodes`. By default its name, or that of its ids, may tell.
    features : path, optional
        Features of the nodes, as `hine.io.read_features` reads them.

    Returns
    -------
    Graph

    Raises
    ------
    InputError
        Naming the file, the line and the cause.

    Examples
    --------
    >>> _ = Path("ratings.csv").write_text("userId,movieId,rating\\n1,1,5\\n2,1,3\\n")
    >>> read_graph("ratings.csv", end_types=("user", "movie"), relation_name="rated")
    <Graph of 3 nodes (user 2, movie 1) and 2 edges (rated 2)>
    """
    if format not in (None, *FORMATS):
        raise ParameterError(f"there is no format {format!r}; choose from {', '.join(FORMATS)}")
    if end_types is not None and (isinstance(end_types, str) or len(end_types) != 2):
        raise ParameterError(f"end_types must be a source type and a target type: {end_types!r}")
    text = TextOptions(delimiter, header, encoding, decimal, comments, quotes)
    request = Request(text, check_chosen(columns), format)
    files, folder, is_training_split = _given_files(path), None, False
    if len(files) == 1 and files[0].key is None and files[0].path.is_dir():
        files, request, is_training_split = _open_folder(folder := files[0].path, request)
        nodes = nodes or folders.find(folder, "nodes")

    parts, tables, texts = [], [], _core.text.Numbering()
    for file, key, constants in files:
        (relation, *types), kind = split_relation(key), request.format or _format_of(file)
        types = [own or given for own, given in zip(types, end_types or (None, None), strict=True)]
        is_split = folders.stem_of(file).lower() in ("train", "valid", "test")
        own = replace(
            request, format=kind, end_types=tuple(types), is_split=is_split, constants=constants
        )
        edges, table = _READERS.get(kind or "", read_edges)(file, own)
        if len(files) > 1:  # Parts repeat most ids, and one copy of each saves much memory.
            edges.keys = texts.take(texts.add(_core.ThreadPool(), edges.keys.tolist()))
        if kind in ("triples", "openke") or (is_training_split and edges.relations):
            edges.directed = np.ones(len(edges), bool) if edges.directed is None else edges.directed
        parts.append(edges.label(relation or relation_name, *types))
        tables += [] if table is None else [table]
    if nodes is not None:
        tables = [
            read_nodes(file, replace(request, constants=constants), parts, node_type)
            for file, constants in parts_of(nodes)
        ] + [table for table in tables if table.features]
    try:
        assembly = assemble(
            [part for part in parts if len(part.keys)] or parts[:1], NodeColumns.joined(tables)
        )
        has_edges = len(assembly.sources) and (assembly.weights is None or assembly.weights.any())
        if not (has_edges or (features and tables)):
            raise InputError(
                "there are no edges" + " of a weight above 0" * bool(len(assembly.sources))
            )
        graph = assembly.to_graph(directed, request.report)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    for file in [Path(features)] if features else folder_features(folder) if folder else []:
        matrix, ids, names = read_features(file)
        try:
            graph = graph.with_features(matrix, ids, names=names)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
    return graph


def _given_files(path: Any) -> folders.Files:
    if isinstance(path, Mapping):
        pairs = [(file, key) for key, file in path.items()]
    else:
        pairs = [(file, None) for file in (path if isinstance(path, list | tuple) else [path])]
    for file, _ in pairs:
        if not isinstance(file, str | os.PathLike):
            raise InputError(
                f"read_graph takes paths, not a {type(file).__name__}: "
                "for data in memory, use Graph.from_edges or another Graph.from_ method"
            )
    return [folders.File(Path(file), key) for file, key in pairs]


def _open_folder(folder: Path, request: Request) -> tuple[folders.Files, Request, bool]:
    """Return a folder's edge files, the request for them, and whether it is a training split."""
    for format, name in ("hgb", "link"), ("openke", "train2id"):
        is_found = (
            request.format is None and _format_of(folders.find(folder, name) or folder) == format
        )
        if request.format == format or is_found:
            return [folders.File(folder)], replace(request, format=format), False
    if edges := folders.find(folder, "edges"):
        return (
            folders.edge_files(edges) if edges.is_dir() else [folders.File(edges)],
            request,
            False,
        )
    if train := folders.find(folder, "train"):
        return [folders.File(train)], request, True
    files = folders.edge_files(folder)
    if len(files) > 1 and files[0].key is not None:
        request.report.notes.append(
            f"read one relation from each of {len(files):,} files in {folder}"
        )
    return files, request, False


def _format_of(path: Path) -> str | None:
    name = folders.stem_of(path).lower() + suffix_of(path)
    return next((f for pattern, f in _FORMAT_OF_NAME.items() if re.fullmatch(pattern, name)), None)
