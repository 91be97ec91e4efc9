"""A graph as an edge table and a node table."""

from __future__ import annotations

from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from hine._utils.arrays import Objects, as_objects, row_blocks
from hine._utils.categorical import Categorical
from hine._utils.files import PathLike, make_folder, write_bytes
from hine.errors import OutputError
from hine.graph.structure import Structure
from hine.tables import writing


def tables(graph: Structure, ids: Objects) -> list[dict[str, NDArray[Any]]]:
    """Return the columns of the edges and of the nodes, which go by `ids`."""
    return [{name: column.cells for name, column in each.items()} for each in _columns(graph, ids)]


def save(graph: Structure, folder: PathLike) -> None:
    """Write both tables. Neither replaces an old one until both are complete."""
    keys = graph.nodes.texts(qualified=False)
    if "" in keys:
        raise OutputError("an empty id cannot be written to a table")
    edges, nodes = _columns(graph, as_objects(keys))
    place = make_folder(folder)
    with write_bytes(place / "edges.tsv") as first, write_bytes(place / "nodes.tsv") as second:
        _write(edges, first)
        _write(nodes, second)


def _columns(
    graph: Structure, ids: Objects
) -> tuple[dict[str, Categorical], dict[str, Categorical]]:
    nodes, relations = graph.nodes, graph.relation_codes.astype(np.uint32)
    rows, kinds = np.arange(len(nodes), dtype=np.uint32), nodes.type_codes.astype(np.uint32)
    weights, weight_codes = np.unique(graph.weights, return_inverse=True)
    edges = {
        "source": Categorical(graph.sources, ids),
        "target": Categorical(graph.targets, ids),
        "relation": Categorical(relations, as_objects(graph.relation_names)),
        "weight": Categorical(weight_codes.astype(np.uint32), weights),
    }
    types = as_objects(nodes.type_names)
    if ids is not nodes.ids and nodes.ids is not nodes.keys:
        edges["source_type"] = Categorical(kinds[graph.sources], types)
        edges["target_type"] = Categorical(kinds[graph.targets], types)
    if graph.directed:
        flags = np.array([name in graph.directed for name in graph.relation_names])
        edges["directed"] = Categorical(relations, flags)
    names = Categorical(rows, nodes.names)
    return edges, {"node": Categorical(rows, ids), "type": Categorical(kinds, types), "name": names}


def _write(table: dict[str, Categorical], file: IO[bytes]) -> None:
    texts = [[*map(_text, column.values.tolist())] for column in table.values()]
    for column in texts:
        writing.check_writable_as_text(column)
    guarded = [*map(writing.guard, texts)]
    header, quoted = writing.quote(list(table), guarded, "\t")
    file.write((writing.GUARD_NOTICE * (guarded != texts) + header).encode())
    columns = [
        Categorical(c.codes, as_objects(v)) for c, v in zip(table.values(), quoted, strict=True)
    ]
    for rows in row_blocks(len(columns[0].codes), len(columns)):
        cells = (column.values[column.codes[rows]].tolist() for column in columns)
        file.write(("\n".join(map("\t".join, zip(*cells, strict=True))) + "\n").encode())


def _text(value: object) -> str:
    if isinstance(value, bool | float):
        return str(value).lower().removesuffix(".0")
    return str(value)
