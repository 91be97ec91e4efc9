"""A table of nodes, as delimited text or as Parquet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from hine._utils.files import PathLike, suffix_of
from hine.convert import roles
from hine.convert.columns import EdgeColumns, NodeColumns
from hine.convert.frames import PARQUET_SUFFIXES, open_parquet
from hine.convert.sequences import as_text
from hine.errors import InputError
from hine.io.request import Request, finding_roles
from hine.tables import Table, is_number, open_table

# More types than this, each with one node, are names under no header.
_FEW_TYPES = 20


def read_nodes(path: PathLike, request: Request, edges: Sequence[EdgeColumns]) -> NodeColumns:
    """Read a node table. The ids of `edges` tell whether its first row is a header."""
    if suffix_of(path) in PARQUET_SUFFIXES:
        with open_parquet(path) as frame:
            nodes = frame.nodes(request.columns, request.report)
        return replace(nodes, keys=nodes.keys.renamed(map(as_text, nodes.keys.values)))
    options = replace(request.text, header=None)
    with open_table(path, options, partial(_is_header, request), request.report) as table:
        if not table.rows:
            raise InputError(f"{path}: the node table is empty")
        if _has_header(table, request, edges):
            table.take_header()
        with finding_roles(table) as found:
            found |= roles.node_roles(table.names, table.sample(), request.columns)
        # Editors drop the empty cells at the end of a row, so a name may be missing.
        fewest = 1 + max(found["node"], found.get("type", 0))
        scan = table.scan([[at] for at in found.values()], widths=(fewest, table.width))
    columns = {role: group[0] for role, group in zip(found, scan.groups, strict=True)}
    scan.require_filled(columns["node"], "node")
    types, names = columns.get("type"), columns.get("name")
    if table.names is None and types and len(types.values) == len(scan) > _FEW_TYPES:
        raise InputError(
            f"{path}: every node would have its own type; if column 2 holds names, "
            "add the header node, name or give --column node=1 --column name=2"
        )
    return NodeColumns(columns["node"], types, names.cells if names else None)


def _is_header(request: Request, cells: Sequence[str]) -> bool:
    if (name := str(request.columns.get("node") or "")) and not name.isdecimal():
        return roles.plain(name) in map(roles.plain, cells)
    plain = {*map(roles.plain, cells)}
    return roles.has_role_name(cells[:2], "node") or "name" in plain or "type" in plain


def _has_header(table: Table, request: Request, edges: Sequence[EdgeColumns]) -> bool:
    first, body = table.rows[0].cells, [row.cells for row in table.body]
    is_linked = any(first[0] in part.keys for part in edges)
    if table.has_known_header:
        all_names = all(any(roles.has_role_name([c], r) for r in roles.NODE_ROLES) for c in first)
        return (all_names and len(first) > 1) or not is_linked
    if is_linked or is_number(first[0]) or any(first[1:2] == row[1:2] != [] for row in body):
        return False
    if body and all(is_number(row[0]) for row in body):
        return True
    if request.text.header is None:
        raise table.file.error(
            table.first_line,
            f"{', '.join(first[:5])!r} is ambiguous: it could be a header or a node. Name the "
            "columns node, type and name, or give --header or --no-header",
        )
    return request.text.header
