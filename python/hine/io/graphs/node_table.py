"""A table of nodes, from a file or from memory."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from hine._utils.advice import spell
from hine._utils.categorical import Categorical
from hine.io.graphs.columns import EdgeColumns, NodeColumns
from hine.io.graphs.request import Request
from hine.io.table import Expected, Table, open_table
from hine.io.table.names import has_role_name, id_space, kind_of, plain
from hine.io.table.roles import node_roles
from hine.io.table.text import TextTable

ATTRIBUTE_PREFIX = "attribute:"
"""A column whose name starts so holds an attribute of the nodes."""
# More types than this, each with one node, are names under no header.
_FEW_TYPES = 20


def read_nodes(
    source: Any, request: Request, edges: Sequence[EdgeColumns], node_type: str | None = None
) -> NodeColumns:
    """Read a node table. The `edges` help to find its header, and the type that it describes."""
    expected = Expected(
        partial(_has_names, request),
        is_known_id=lambda text: any(text in part.keys for part in edges),
    )
    options = replace(request.text, header=None)
    with open_table(source, expected, options, request.report, request.constants) as table:
        if not table.sample:
            raise table.error("the node table is empty")
        if isinstance(
            table, TextTable
        ):  # The user's word on a header is first of all for the edges.
            table.require_settled_header("a node", request.text.header)
        found = node_roles(table, request.columns)
        numbers = {
            name: at for at, name in enumerate(table.labels) if name.startswith(ATTRIBUTE_PREFIX)
        }
        found.roles |= numbers
        roles = found.finish()
        texts = [role for role in ("type", "name") if role in roles]
        cells = table.read(
            [roles["node"]],
            [roles[role] for role in texts],
            [*numbers.values()],
            allow_missing=True,
            # Editors drop the empty cells at the end of a row, so a name may be missing.
            least_width=1 + max(roles["node"], roles.get("type", 0)),
        )
    keys, *others = (column for (column,) in cells.groups)
    types, names = map(dict(zip(texts, others, strict=True)).get, ("type", "name"))
    if table.is_file:
        cells.require_filled(keys, "node")
    if table.names is None and types and len(types.values) == len(cells) > _FEW_TYPES:
        raise table.error(
            "every node would have its own type; if column 2 holds names, add the header "
            f"node, name or give {spell(columns={'node': 1, 'name': 2})}"
        )
    id_name = table.labels[roles["node"]]
    if kind := id_space(id_name) or (
        not types and (node_type or _described_type(table, id_name, edges))
    ):
        types = Categorical.constant(kind, len(cells))
    attributes = {
        name.removeprefix(ATTRIBUTE_PREFIX): cells.numbers[:, at] for at, name in enumerate(numbers)
    }
    return NodeColumns(keys, types, names.cells if names else None, attributes)


def _has_names(request: Request, cells: Sequence[str]) -> bool:
    if (name := str(request.columns.get("node") or "")) and not name.isdecimal():
        return plain(name) in map(plain, cells)
    return has_role_name(cells[:2], "node") or not {"name", "type"}.isdisjoint(map(plain, cells))


def _described_type(table: Table, id_name: str, edges: Sequence[EdgeColumns]) -> str | None:
    """Return the one type that the table's ids, or its file, are named after."""
    words = {kind_of(id_name), plain(Path(table.title).name.partition(".")[0]).removesuffix("s")}
    found = {
        side.values[0]
        for part in edges
        for name, side in zip(part.end_names, part.types, strict=True)
        if side is not None and len(side.values) == 1
        if (table.names and name == id_name) or plain(side.values[0]) in words
    }
    return str(found.pop()) if len(found) == 1 else None
