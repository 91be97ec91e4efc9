"""Cells that read back exactly, and that a spreadsheet shows as text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from hine.errors import OutputError
from hine.tables.dialect import COMMENT_MARKS, is_number

GUARD_NOTICE = "# hine put an apostrophe before text that a spreadsheet would take for a formula\n"

_FORMULA = re.compile(r"'*\s*[-=+@]")
_UNWRITABLE = re.compile(r"[\r\0]")
# Between commas, a spreadsheet may split at semicolons and tabs too.
_NEEDS_QUOTES = {",": re.compile(r'[,;\t\n"]|^ | $'), "\t": re.compile(r'[\t\n]|^[ "]| $')}


def _is_formula(text: str) -> bool:
    return _FORMULA.match(text) is not None and not is_number(text)


def guard(texts: Iterable[str]) -> list[str]:
    """Put an apostrophe before each text that starts like a formula."""
    return ["'" + text if _is_formula(text) else text for text in texts]


def unguard(texts: Iterable[str]) -> list[str]:
    """Undo `guard`."""
    return [text[1:] if text[:1] == "'" and _is_formula(text) else text for text in texts]


def check_writable_as_text(texts: Iterable[str], advice: str = "") -> None:
    """Refuse text that no delimited file gives back unchanged."""
    if bad := next(filter(_UNWRITABLE.search, texts), None):
        raise OutputError(f"a text file cannot hold {bad!r}, for its control character{advice}")


def quote(
    header: Sequence[str], columns: Sequence[Sequence[str]], delimiter: str
) -> tuple[str, Sequence[Sequence[str]]]:
    """Return the header's line and the columns, with quotes where they are needed.

    Between tabs quotes count only below a quoted header, so then the header is quoted too.
    """

    def quoted(text: str) -> str:
        return '"' + text.replace('"', '""') + '"'

    def cell(text: str) -> str:
        return quoted(text) if needs(text) or text.startswith(COMMENT_MARKS) else text

    needs = _NEEDS_QUOTES[delimiter].search
    if any(any(map(needs, column)) for column in columns):
        columns = [[*map(cell, column)] for column in columns]
        header = [*map(quoted, header)] if delimiter == "\t" else header
    return delimiter.join(header) + "\n", columns
