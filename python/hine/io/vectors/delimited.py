"""Vectors in CSV and TSV files, and the TensorBoard projector's pair of TSV files."""

import re
from pathlib import Path

import numpy as np

from hine._utils.arrays import Floats
from hine._utils.files import PathLike, make_folder, write_bytes
from hine.graph.nodes import DEFAULT_TYPE, Nodes
from hine.io.table import writing
from hine.io.table.dialect import Dialect
from hine.io.table.text_file import open_text
from hine.io.vectors.frames import dimension_names
from hine.io.vectors.text_rows import write_rows

PROJECTOR_FILES = ("vectors.tsv", "metadata.tsv", "projector_config.pbtxt")
_PROJECTOR_CONFIG = b"""embeddings {
  tensor_name: "hine"
  tensor_path: "vectors.tsv"
  metadata_path: "metadata.tsv"
}
"""
_BREAKS_A_CELL = re.compile(r'[\0-\x1f]|^\s*"')


def _labels(nodes: Nodes) -> dict[str, list[str]]:
    """Return the ids, and the types and names if there are any."""
    columns = {"id": nodes.texts()}
    if nodes.type_names != (DEFAULT_TYPE,):
        columns["type"] = nodes.types.tolist()
    if nodes.given_names is not None:
        columns["name"] = [*map(str, nodes.given_names)]
    return columns


def check(nodes: Nodes) -> None:
    for column in _labels(nodes).values():
        writing.check_writable_as_text(column, ": write .npz or .parquet instead")


def write(delimiter: str, path: PathLike, nodes: Nodes, vectors: Floats) -> None:
    labels = _labels(nodes)
    names = [*labels, *dimension_names(vectors.shape[1])]
    header, columns = writing.quote(names, [*map(writing.guard, labels.values())], delimiter)
    prefixes = [delimiter.join(row) + delimiter for row in zip(*columns, strict=True)]
    with write_bytes(path) as file:
        file.write(header.encode())
        write_rows(file, prefixes, vectors, delimiter)


def write_projector(folder: PathLike, nodes: Nodes, vectors: Floats) -> None:
    """Write the projector's files. They have no escapes, so a tab or line end becomes a space."""
    labels = _labels(nodes)
    if "name" in labels:  # The projector shows the column called "label".
        labels["label"] = [
            name or id for name, id in zip(labels.pop("name"), labels["id"], strict=True)
        ]
    columns = [
        writing.guard(_BREAKS_A_CELL.sub(_harmless, text) for text in column)
        for column in labels.values()
    ]
    rows = [*[tuple(labels)] * (len(labels) > 1), *zip(*columns, strict=True)]
    paths = [make_folder(folder) / name for name in PROJECTOR_FILES]
    with (
        write_bytes(paths[0]) as table,
        write_bytes(paths[1]) as metadata,
        write_bytes(paths[2]) as config,
    ):
        write_rows(table, [""] * len(vectors), vectors, "\t")
        metadata.write("".join("\t".join(row) + "\n" for row in rows).encode())
        config.write(_PROJECTOR_CONFIG)


def _harmless(found: re.Match[str]) -> str:
    """A spreadsheet would unquote a cell, and might then find a formula."""
    return "'\"" if found[0].endswith('"') else " "


def read_projector(folder: PathLike) -> tuple[Nodes, Floats]:
    """Read the projector's files. The first column of the metadata gives the ids."""
    tabs = Dialect("\t")
    with open_text(Path(folder, PROJECTOR_FILES[0])) as file:
        dim = file.head.partition("\n")[0].rstrip().count("\t") + 1
        vectors = file.scan(tabs, (dim, dim), [], numbers=range(dim), dtype=np.float32).numbers
    with open_text(Path(folder, PROJECTOR_FILES[1])) as file:
        names = file.head.partition("\n")[0].split("\t")
        extras = {name: at for at, name in enumerate(names) if at and name in ("type", "label")}
        groups = [[0], *([at] for at in extras.values())]
        scan = file.scan(tabs, (1, len(names)), groups, skip=len(names) > 1, comments=False)
    ids, *others = (writing.unguard(column.cells) for (column,) in scan.groups)
    cells = dict(zip(extras, others, strict=True))
    return Nodes(ids, cells.get("type"), cells.get("label")), vectors
