"""A graph as an edge table and a node table."""

from contextlib import ExitStack
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._utils.arrays import Doubles, Objects, as_objects, row_blocks
from hine._utils.categorical import Categorical, number
from hine._utils.files import PathLike, make_folder, write_bytes
from hine.errors import OutputError
from hine.graph import Graph
from hine.io.features import folder_features, write_features
from hine.io.graphs import folders
from hine.io.graphs.node_table import ATTRIBUTE_PREFIX
from hine.io.table import writing


def tables(graph: Graph, ids: Objects) -> list[dict[str, NDArray[Any]]]:
    """Return the columns of the edges and of the nodes, which go by `ids`."""
    return [{name: column.cells for name, column in each.items()} for each in _columns(graph, ids)]


def save(graph: Graph, folder: PathLike) -> None:
    """Write both tables and any features. No file replaces an old one until all are complete."""
    keys = graph.nodes.texts(qualified=False)
    if "" in keys:
        raise OutputError("an empty id cannot be written to a table")
    tables = dict(zip(("edges", "nodes"), _columns(graph, as_objects(keys)), strict=True))
    place = make_folder(folder)
    for stem in tables:
        if (old := folders.find(place, stem)) and old.name != f"{stem}.tsv":
            raise OutputError(f"{folder} holds another graph, in {old.name}: choose another folder")
    stale = set(folder_features(place))
    with ExitStack() as files:
        for stem, table in tables.items():
            _write(table, files.enter_context(write_bytes(place / f"{stem}.tsv")))
        for count, block in enumerate(graph.features, 1):
            path = place / ("features.npz" if count == 1 else f"features-{count}.npz")
            stale.discard(path)
            ids = graph.nodes.take(block.rows).texts()
            write_features(files.enter_context(write_bytes(path)), block, ids)
    for path in stale:
        path.unlink()


def _columns(graph: Graph, ids: Objects) -> tuple[dict[str, Categorical], dict[str, Categorical]]:
    nodes, relations = graph.nodes, graph.relation_codes.astype(np.uint32)
    rows, kinds = np.arange(len(nodes), dtype=np.uint32), nodes.type_codes.astype(np.uint32)
    edges = {
        "source": Categorical(graph.sources, ids),
        "target": Categorical(graph.targets, ids),
        "relation": Categorical(relations, as_objects(graph.relation_names)),
        "weight": _numbers(graph.weights),
    }
    types = as_objects(nodes.type_names)
    if ids is not nodes.ids and nodes.ids is not nodes.keys:
        edges["source_type"] = Categorical(kinds[graph.sources], types)
        edges["target_type"] = Categorical(kinds[graph.targets], types)
    if graph.directed:
        flags = np.array([name in graph.directed for name in graph.relation_names])
        edges["directed"] = Categorical(relations, flags)
    table = {"node": Categorical(rows, ids), "type": Categorical(kinds, types)}
    table["name"] = Categorical(rows, nodes.names)
    table |= {ATTRIBUTE_PREFIX + name: _numbers(each) for name, each in nodes.attributes.items()}
    return edges, table


def _numbers(values: Doubles) -> Categorical:
    """Return floats as codes, so that each distinct one becomes text only once."""
    if values.strides == (0,):
        return Categorical(np.zeros(len(values), np.uint32), values[:1])
    codes, firsts = number(np.ascontiguousarray(values).view(np.uint64))
    return Categorical(codes, values[firsts])


def _write(table: dict[str, Categorical], file: IO[bytes]) -> None:
    texts = [_texts(column.values) for column in table.values()]
    for column in texts:
        writing.check_writable_as_text(column)
    guarded = [*map(writing.guard, texts)]
    header, quoted = writing.quote(list(table), guarded, "\t")
    file.write((writing.GUARD_NOTICE * (guarded != texts) + header).encode())
    writer, pool = _core.text.CellWriter(quoted), _core.ThreadPool()
    codes = [column.codes for column in table.values()]
    for rows in row_blocks(len(codes[0])):
        file.writelines(writer.join(pool, [column[rows] for column in codes], "\t"))


def _texts(values: NDArray[Any]) -> list[str]:
    texts = [*map(str, values.tolist())]
    if values.dtype == object:
        return texts
    return ["" if text == "nan" else text.lower().removesuffix(".0") for text in texts]
