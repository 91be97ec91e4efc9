"""Reading graphs from files."""

from __future__ import annotations

import gzip
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from hine import vector_files
from hine.convert.columns import Coded, NodeColumns, assemble
from hine.convert.sequences import edges_of
from hine.embedding import Embedding
from hine.errors import InputError
from hine.files import PathLike
from hine.graph import Graph
from hine.nodes import as_objects

FORMATS = ("edges", "triples", "adjlist", "mat", "hgb", "openke")


def _table(path: Path) -> dict[str, list[str]]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        lines = file.read().removesuffix("\n").split("\n")
    delimiter = next((mark for mark in "\t," if mark in lines[0]), " ")
    header = lines[0].split(delimiter)
    if {"source", "node"} & set(header):
        del lines[0]
    else:
        header = ["source", "target", "weight"][: len(header)]
    cells = delimiter.join(lines).split(delimiter) if lines else []
    return {name: cells[at :: len(header)] for at, name in enumerate(header)}


def read_graph(
    path: PathLike,
    nodes: PathLike | None = None,
    *,
    directed: bool | Iterable[str] | None = None,
    format: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
) -> Graph:
    """Read a graph from a file or a folder."""
    path = Path(path)
    if path.is_dir():
        nodes = nodes or next(path.glob("nodes.*"), None)
        path = next(path.glob("edges.*"), None) or next(path.glob("train.*"), path)
        if path.name.startswith("train.") and directed is None:
            directed = True
    table = _table(path)
    weights = map(float, table["weight"]) if "weight" in table else None
    edges = edges_of(table["source"], table["target"], weights, table.get("relation"))
    if "directed" in table:
        edges.directed = np.array(table["directed"]) == "true"
    listed = None
    if nodes:
        table = _table(Path(nodes))
        names = as_objects(table["name"]) if "name" in table else None
        listed = NodeColumns(Coded.of(table["node"]), Coded.of(table["type"]), names)
    return Graph.from_assembly(assemble([edges], listed), directed)


def read_labels(path: PathLike) -> dict[str, list[str]]:
    """Read each node's labels."""
    path = Path(path)
    table = _table(next(path.glob("labels.*")) if path.is_dir() else path)
    labels: dict[str, list[str]] = {}
    for node, label in zip(table["node"], table["label"], strict=True):
        labels.setdefault(node, []).append(label)
    return labels


def read_embedding(path: PathLike, format: str | None = None) -> Embedding:
    """Read vectors."""
    return Embedding(*vector_files.read(path, format))
