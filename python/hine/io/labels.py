"""Reading the labels of nodes."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from hine._utils.advice import warn
from hine._utils.files import PathLike, suffix_of
from hine.errors import InputError
from hine.graph.report import ReadReport, look_alikes
from hine.io.features import read_content
from hine.io.graphs import folders
from hine.io.graphs.adjacency import read_matrix
from hine.io.graphs.benchmarks import HGB_NODES
from hine.io.table import Expected, Table, TextOptions, open_table
from hine.io.table.dialect import is_number
from hine.io.table.names import has_role_name, plain
from hine.io.table.roles import label_roles
from hine.io.table.text import TextTable
from hine.io.table.text_file import ANY_WIDTH, open_text
from hine.io.table.values import as_text

Pairs = Iterable[tuple[str, str]]


def read_labels(
    path: PathLike,
    *,
    delimiter: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
) -> dict[str, list[str]]:
    """Return the labels of each labelled node, by id. Ids and labels are text.

    Parameters
    ----------
    path : path
        A table of node and label, with a row for each label; lines of a node and its labels, with
        no header; HGB's ``label.dat``; ``cora.content``; a MATLAB file with the matrix
        ``group``; or a folder that holds ``labels.*`` or ``label.dat``.
    delimiter, header, encoding : optional
        As for `read_graph`.

    Returns
    -------
    dict
        A list of labels for each id.
    """
    file = Path(path)
    if file.is_dir():
        found = folders.find(file, "labels") or folders.find(file, "label")
        found = found or next(iter([*file.glob("*.mat"), *file.glob("*.content")]), None)
        if found is None:
            raise InputError(f"{path} holds no labels: expected a file such as labels.tsv")
        file = found
    labels: dict[str, list[str]] = {}
    for node, label in dict.fromkeys(_pairs(file, TextOptions(delimiter, header, encoding))):
        if label:
            labels.setdefault(node, []).append(label)
    for note in look_alikes(dict.fromkeys(label for some in labels.values() for label in some)):
        warn(f"{file.name}: {note}")
    return labels


def _pairs(path: Path, options: TextOptions) -> Pairs:
    if suffix_of(path) == ".mat":
        group = read_matrix(path, "group")
        entries = np.stack([group["rows"], group["columns"]], axis=1)[group["values"] != 0]
        return ((str(row), str(column)) for row, column in sorted(entries.tolist()))
    if suffix_of(path) == ".content":
        ids, _, classes = read_content(path, ReadReport())
        return zip(ids.cells, classes, strict=True)
    if path.name.lower().startswith("label.dat"):
        with open_text(path, options.encoding) as file:
            (nodes,), (labels,) = file.scan(HGB_NODES, (4, 4), [[0], [3]]).groups
        cells = zip(nodes.cells, labels.cells, strict=True)
        return ((node, label.strip()) for node, text in cells for label in text.split(","))
    with open_table(path, Expected(_has_names), options) as table:
        if not isinstance(table, TextTable):
            return _pairs_of_frame(table)
        table.require_settled_header("a labelled node")
        if table.names:
            found = label_roles(table)
            scan = table.read([found["node"]], [found["label"]], least_width=found["node"] + 1)
            (nodes,), (labels,) = scan.groups
            scan.require_filled(nodes, "node")
        else:
            _require_lists_of_labels(table)
            nodes, labels = table.scan([[]], (1, ANY_WIDTH)).ragged("node")
    return zip(nodes.cells, labels.cells, strict=True)


def _pairs_of_frame(table: Table) -> Pairs:
    """Return the pairs in a table whose cells may be lists of labels."""
    roles = label_roles(table)
    ids, cells = table.read_objects([roles["node"], roles["label"]])
    lists = (cell if isinstance(cell, list) else [cell] for cell in cells)
    pairs = zip(ids, lists, strict=True)
    return [(as_text(id), as_text(label)) for id, some in pairs for label in some]


def _has_names(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and (has_role_name(cells[:2], "node") or "label" in map(plain, cells))


def _require_lists_of_labels(table: TextTable) -> None:
    """Refuse lines with no header that are not each a node and its labels."""
    rows = [[cell for cell in row.cells[1:] if cell] for row in table.rows if not row.marked]
    if rows and not any(rows):
        raise table.error("it has one column, and labels need two: a node, and its label")
    numbers = [[cell for cell in row if is_number(cell)] for row in rows if len(row) > 1]
    if any(len(set(row)) < len(row) or not all(map(str.isdecimal, row)) for row in numbers):
        raise table.error(
            "the columns after the first hold numbers that look like features, and not labels: "
            "add a header that names one column node and another label"
        )
