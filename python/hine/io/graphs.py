"""`read_graph`: finds the files and their format, and joins what their readers return."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from hine import _core
from hine._utils.files import PathLike, suffix_of
from hine.convert.columns import EdgeColumns, NodeColumns, assemble, split_relation
from hine.convert.frames import parquet_files
from hine.convert.roles import Chosen, check_chosen
from hine.errors import InputError, ParameterError
from hine.graph import Graph
from hine.graph.graph import Directed
from hine.io import folders
from hine.io.adjacency import read_adjacency_list, read_mat
from hine.io.benchmarks import read_hgb, read_openke
from hine.io.edge_table import read_edges
from hine.io.node_table import read_nodes
from hine.io.request import Request
from hine.tables import TextOptions

FORMATS = ("edges", "triples", "adjlist", "mat", "hgb", "openke")
_FORMAT_OF_NAME = {
    r".*\.adjlist": "adjlist",
    r".*\.mat": "mat",
    r"link\.dat(\.test)?": "hgb",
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
) -> Graph:
    """Read a graph from delimited text, Parquet or a benchmark's files. Ids are text.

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
    format : {"edges", "triples", "adjlist", "mat", "hgb", "openke"}, optional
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

    Raises
    ------
    InputError
        Naming the file, the line and the cause.
    """
    if format not in (None, *FORMATS):
        raise ParameterError(f"there is no format {format!r}; choose from {', '.join(FORMATS)}")
    if end_types is not None and (isinstance(end_types, str) or len(end_types) != 2):
        raise ParameterError(f"end_types must be a source type and a target type: {end_types!r}")
    text = TextOptions(delimiter, header, encoding, decimal, comments)
    request = Request(text, check_chosen(columns), format, has_types=bool(end_types or nodes))
    files, title, is_split = _given_files(path), str(path), False
    if len(files) == 1 and files[0][1] is None and (folder := files[0][0]).is_dir():
        files, request, is_split = _open_folder(folder, request)
        nodes = nodes or folders.find(folder, "nodes")

    parts, tables, texts = [], [], _core.text.Numbering()
    for file, key in files:
        relation, *types = split_relation(key)
        kind = request.format or _format_of(file)
        edges, table = _read_file(
            file, replace(request, format=kind, has_types=request.has_types or any(types))
        )
        if len(files) > 1:  # Parts repeat most ids, and one copy of each saves much memory.
            edges.keys = texts.take(texts.add(_core.ThreadPool(), edges.keys.tolist()))
        parts.append(edges.label(relation, *types).label(None, *end_types or ()))
        tables += [] if table is None else [table]
        if directed is None and (kind in ("triples", "openke") or (is_split and edges.relations)):
            directed = True
    if nodes is not None:
        node_files = parquet_files(nodes) if Path(nodes).is_dir() else [Path(nodes)]
        tables = [read_nodes(file, request, parts) for file in node_files]
    request.report.notes[:] = dict.fromkeys(request.report.notes)
    try:
        assembly = assemble([part for part in parts if len(part.keys)], NodeColumns.joined(tables))
        graph = Graph.from_assembly(assembly, directed, request.report)
        if not graph.n_edges:
            raise InputError(
                "there are no edges" + " of a weight above 0" * bool(len(assembly.sources))
            )
    except InputError as error:
        raise InputError(f"{title}: {error}") from None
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
    return [(Path(file), key) for file, key in pairs]


def _open_folder(folder: Path, request: Request) -> tuple[folders.Files, Request, bool]:
    """Return a folder's edge files, the request for them, and whether it is a training split."""
    for format, name in ("hgb", "link"), ("openke", "train2id"):
        is_found = (
            request.format is None and _format_of(folders.find(folder, name) or folder) == format
        )
        if request.format == format or is_found:
            return [(folder, None)], replace(request, format=format), False
    if edges := folders.find(folder, "edges"):
        return folders.edge_files(edges) if edges.is_dir() else [(edges, None)], request, False
    if train := folders.find(folder, "train"):
        return [(train, None)], request, True
    files = folders.edge_files(folder)
    if len(files) > 1:
        request.report.notes.append(f"read edges from {len(files):,} files in {folder}")
    return files, request, False


def _format_of(path: Path) -> str | None:
    name = folders.stem_of(path).lower() + suffix_of(path)
    return next((f for pattern, f in _FORMAT_OF_NAME.items() if re.fullmatch(pattern, name)), None)


def _read_file(path: Path, request: Request) -> tuple[EdgeColumns, NodeColumns | None]:
    match request.format:
        case "adjlist":
            return read_adjacency_list(path, request), None
        case "mat":
            return read_mat(path, request)
        case "hgb":
            return read_hgb(path, request)
        case "openke":
            return read_openke(path, request)
    return read_edges(path, request), None
