"""One table of edges, as delimited text or as Parquet."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from hine._utils.arrays import as_objects
from hine._utils.categorical import Categorical
from hine._utils.files import PathLike, suffix_of
from hine.convert import roles
from hine.convert.columns import EdgeColumns
from hine.convert.frames import PARQUET_SUFFIXES, directions, open_parquet
from hine.convert.sequences import as_text
from hine.io import edge_header
from hine.io.request import Request, finding_roles
from hine.tables import Scan, Table, open_table

_ONLY_A_WEIGHT = re.compile(r"\{'weight': ([\d.e+-]+)\}")
_NUMPY_REPR = re.compile(r"np\.\w+\((.*?)\)")
_LABELS = ("relation", "source_type", "target_type", "directed")


def read_edges(path: PathLike, request: Request | None = None) -> EdgeColumns:
    """Read the edges in one file. Their ids are text, in order of first appearance."""
    request = request or Request()
    if suffix_of(path) in PARQUET_SUFFIXES:
        with open_parquet(path) as frame:
            edges = frame.edges(request.columns, request.report, request.format)
            _ids_to_text(edges)
        return edges
    with open_table(path, request.text, partial(_is_header, request), request.report) as table:
        return _read_text(table, request)


def _ids_to_text(edges: EdgeColumns) -> None:
    if not set(map(type, edges.keys)) <= {str}:
        texts = Categorical.of(map(as_text, edges.keys))
        edges.keys = texts.values
        edges.sources, edges.targets = texts.codes[edges.sources], texts.codes[edges.targets]


def _is_header(request: Request, cells: Sequence[str]) -> bool:
    """Say whether a row names both ends, by their usual names or by those that the user gave."""
    named = [str(request.columns.get(role) or "") for role in ("source", "target")]
    return all(
        roles.plain(name) in map(roles.plain, cells)
        if name and not name.isdecimal()
        else roles.has_role_name(cells, role)
        for role, name in zip(("source", "target"), named, strict=True)
    )


def _read_text(table: Table, request: Request) -> EdgeColumns:
    if not table.rows:
        return EdgeColumns(as_objects([]), *np.zeros((2, 0), np.uint32))
    first = table.rows[0]
    has_header = edge_header.has_header(table, request)
    if has_header:
        table.take_header()
    has_attributes = table.dialect.rest is not None and table.width == 3
    with finding_roles(table) as found:
        sample = table.sample()[: table.dialect.rest]
        found |= roles.edge_roles(table.names, sample, request.columns, request.format)
        found |= {"attributes": 2} if has_attributes else {}
    labels = [role for role in (*_LABELS, "attributes") if role in found]
    groups = [[found["source"], found["target"]], *([found[role]] for role in labels)]
    scan = table.scan(groups, [found["weight"]] if "weight" in found else [], number_name="weight")
    sources, targets = scan.groups[0]
    if "" in sources.values:
        scan.require_filled(sources, "source")
        scan.require_filled(targets, "target")
    if has_header is None and not _first_edge_recurs(sources, targets):
        raise table.file.error(
            first.line + 1,
            f"{', '.join(first.cells[:5])!r} is ambiguous: it could be a header or an edge. "
            "Say which with --header or --no-header (header= in Python)",
        )
    if request.text.header is None and "weight" not in found:
        _refuse_second_header(scan, table, found)
    if request.text.header is None and not has_header and _is_counts(first.cells, sources, targets):
        raise table.file.error(
            first.line + 1,
            f"{' '.join(first.cells)!r} is ambiguous: it could be the numbers of nodes and edges, "
            "or an edge. Skip it with --header, or keep it with --no-header (header= in Python)",
        )
    edges = EdgeColumns(sources.values, sources.codes, targets.codes)
    edges.weights = scan.numbers[:, 0] if "weight" in found else None
    _add_labels(edges, scan, {role: g[0] for role, g in zip(labels, scan.groups[1:], strict=True)})
    check_weights(edges, scan)
    _note_ends(table, request, found)
    _note_doubts(table, found)
    return edges


def check_weights(edges: EdgeColumns, scan: Scan) -> None:
    """Refuse the first weight that is negative or not finite."""
    if edges.weights is not None:
        valid = np.isfinite(edges.weights) & (edges.weights >= 0)
        scan.require(valid, "the weight is {:g}; it must be finite and not negative", edges.weights)


def _first_edge_recurs(sources: Categorical, targets: Categorical) -> bool:
    """Say whether a later edge has an end of the first. Those ends have the lowest codes."""
    highest = targets.codes[:1].max(initial=0)
    return any(bool((end.codes[1:] <= highest).any()) for end in (sources, targets))


def _is_counts(cells: list[str], sources: Categorical, targets: Categorical) -> bool:
    """Say whether the first row counts the nodes and the rows below, and ends in no node."""
    if cells[1:] != [str(len(sources.codes) - 1)] or not cells[0].isdecimal():
        return False
    below = np.zeros(len(sources.values), bool)
    below[sources.codes[1:]] = below[targets.codes[1:]] = True
    return int(cells[0]) >= below.sum() > 0 and not below[targets.codes[0]]


def _refuse_second_header(scan: Scan, table: Table, found: dict[str, int]) -> None:
    """Refuse a header among the rows, as joining two files leaves it."""
    names = [table.names[found[role]] if table.names else role for role in ("source", "target")]
    sources, targets = scan.groups[0]
    for code in np.flatnonzero(targets.values == names[1]):
        for row in np.flatnonzero(targets.codes == code).tolist():
            if sources.values[sources.codes[row]].lstrip("\ufeff") == names[0]:
                raise scan.error(
                    row,
                    "this row looks like a header in the middle of the table: remove it, or give "
                    "--header or --no-header to read it as an edge",
                )


def _add_labels(edges: EdgeColumns, scan: Scan, columns: dict[str, Categorical]) -> None:
    edges.source_types, edges.target_types = columns.get("source_type"), columns.get("target_type")
    edges.relations = columns.get("relation")
    if attributes := columns.get("attributes"):
        parsed = [_parse_attributes(scan, attributes, text) for text in attributes.values]
        edges.weights = np.array([weight for weight, _ in parsed], np.float64)[attributes.codes]
        edges.relations = attributes.renamed(relation for _, relation in parsed)
    if edges.relations and not any(edges.relations.values):
        edges.relations = None
    if edges.relations:
        scan.require_filled(edges.relations, "relation")
    if flags := columns.get("directed"):
        edges.directed = directions(flags, scan.error)


def _parse_attributes(scan: Scan, column: Categorical, text: str) -> tuple[float, str]:
    """Return the weight and the relation in a dictionary that networkx wrote."""
    try:
        if simple := _ONLY_A_WEIGHT.fullmatch(text):
            return float(simple[1]), ""
        given: Any = ast.literal_eval(_NUMPY_REPR.sub(r"\1", text))
        return float(given.get("weight", 1)), str(given.get("relation", given.get("type", "")))
    except (AttributeError, OverflowError, RecursionError, SyntaxError, TypeError, ValueError):
        cause = f"{text[:60]!r} is not a dictionary with a finite weight; does an id hold a space?"
        raise scan.error(column.first_row(text) or 0, cause) from None


def _note_ends(table: Table, request: Request, found: dict[str, int]) -> None:
    """Say which columns were taken by their place. Under user, item they may be two types."""
    if table.names and not table.has_known_header and "source" not in request.columns:
        source, target = (table.names[found[role]] for role in ("source", "target"))
        typed = request.has_types or "source_type" in found
        caution = "" if typed else "; an id in both is one node, unless --end-types is given"
        table.file.note(f"took {source!r} for the source and {target!r} for the target{caution}")


def _note_doubts(table: Table, found: dict[str, int]) -> None:
    """Point out what was read as it stands, though a program may have added it."""
    sample = table.sample()
    ends = [*sample[found["source"]], *sample[found["target"]]]
    if not table.dialect.escape and any(re.fullmatch(r'".+"', cell) for cell in ends):
        table.file.note("kept the quotes round some ids, since the first row has none")
    if table.names or table.dialect.delimiter == " " or table.options.header is not None:
        return
    if [column[0] for column in sample] == [*map(str, range(table.width))]:
        table.file.note("took line 1 for an edge; if pandas numbered the columns, give --header")
    elif table.width > 2 and sample[0][1:] and sample[0] == [*map(str, range(len(sample[0])))]:
        table.file.note("took column 1 for the source; if it numbers the rows, use --column")
