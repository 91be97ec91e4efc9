"""Reading the labels of nodes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from hine._utils.files import PathLike, suffix_of
from hine.convert import roles
from hine.convert.frames import PARQUET_SUFFIXES, open_parquet
from hine.convert.sequences import as_text
from hine.errors import InputError
from hine.io import folders
from hine.io.adjacency import read_matrix
from hine.io.benchmarks import HGB_NODES
from hine.io.request import finding_roles
from hine.tables import Table, TextOptions, is_number, open_table, open_text
from hine.tables.text_file import ANY_WIDTH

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
        no header; HGB's ``label.dat``; a MATLAB file with the matrix ``group``; or a folder that
        holds ``labels.*`` or ``label.dat``.
    delimiter, header, encoding : optional
        As for `read_graph`.
    """
    file = Path(path)
    if file.is_dir():
        found = folders.find(file, "labels") or folders.find(file, "label")
        if (found := found or next(file.glob("*.mat"), None)) is None:
            raise InputError(f"{path} holds no labels: expected a file such as labels.tsv")
        file = found
    labels: dict[str, list[str]] = {}
    for node, label in dict.fromkeys(_pairs(file, TextOptions(delimiter, header, encoding))):
        if label:
            labels.setdefault(node, []).append(label)
    return labels


def _pairs(path: Path, options: TextOptions) -> Pairs:
    if suffix_of(path) == ".mat":
        group = read_matrix(path, "group")
        entries = np.stack([group["rows"], group["columns"]], axis=1)[group["values"] != 0]
        return ((str(row), str(column)) for row, column in sorted(entries.tolist()))
    if suffix_of(path) in PARQUET_SUFFIXES:
        with open_parquet(path) as frame:
            found = roles.label_roles(frame.names)
            cells = zip(frame.cells(found["node"]), frame.cells(found["label"]), strict=True)
            lists = [(node, cell if isinstance(cell, list) else [cell]) for node, cell in cells]
        return ((as_text(node), as_text(label)) for node, labels in lists for label in labels)
    if path.name.lower().startswith("label.dat"):
        with open_text(path, options.encoding) as file:
            (nodes,), (labels,) = file.scan(HGB_NODES, (4, 4), [[0], [3]]).groups
        cells = zip(nodes.cells, labels.cells, strict=True)
        return ((node, label.strip()) for node, text in cells for label in text.split(","))
    with open_table(path, options, _is_header) as table:
        return _table_pairs(table)


def _is_header(cells: Sequence[str]) -> bool:
    is_named = roles.has_role_name(cells[:2], "node") or "label" in map(roles.plain, cells)
    return len(cells) > 1 and is_named


def _table_pairs(table: Table) -> Pairs:
    if table.rows and _has_header(table):
        table.take_header()
        with finding_roles(table) as found:
            found |= roles.label_roles(table.names or [])
        scan = table.scan(
            [[found["node"]], [found["label"]]], widths=(found["node"] + 1, table.width)
        )
        (nodes,), (labels,) = scan.groups
        scan.require_filled(nodes, "node")
    else:
        nodes, labels = table.scan([[]], widths=(1, ANY_WIDTH)).ragged("node")
    return zip(nodes.cells, labels.cells, strict=True)


def _has_header(table: Table) -> bool:
    if table.options.header is not None or table.has_known_header:
        return table.options.header is not False
    first, body = table.rows[0].cells, [row.cells for row in table.body]
    if any(map(is_number, first)) or any(set(first) & set(row) for row in body) or not body:
        return False
    has_numbers = any(all(map(is_number, column)) for column in zip(*body, strict=False))
    if has_numbers or roles.has_role_name(first[1:], "label"):
        return True
    if any(map(str.isdigit, first[0])):
        return False
    raise table.file.error(
        table.first_line,
        f"{', '.join(first[:5])!r} is ambiguous: it could be a header or a labelled node. "
        "Name the columns node and label",
    )
