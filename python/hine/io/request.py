"""What the user asked of one call to `read_graph`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from hine.convert.roles import Chosen, unused
from hine.errors import InputError
from hine.graph.report import ReadReport
from hine.tables import Table, TextOptions


@dataclass(frozen=True)
class Request:
    """The options that every reader may need, and the report that each adds to."""

    text: TextOptions = field(default_factory=TextOptions)
    columns: Chosen = field(default_factory=dict)
    format: str | None = None
    has_types: bool = False
    report: ReadReport = field(default_factory=ReadReport)


@contextmanager
def finding_roles(table: Table) -> Iterator[dict[str, int]]:
    """Yield a table's roles to be filled in. Then report them; or name the file in any error."""
    roles: dict[str, int] = {}
    try:
        yield roles
    except InputError as error:
        line = f", line {table.first_line}" if table.rows else ""
        raise InputError(f"{table.file.path}{line}: {error}") from None
    table.describe(roles)
    if spare := unused(roles, table.names, table.width):
        table.file.note(f"ignored the columns {', '.join(spare)}")
