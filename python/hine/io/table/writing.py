"""Cells that read back exactly, and that a spreadsheet shows as text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from hine._utils.text import as_plain_text
from hine.errors import OutputError
from hine.io.table.dialect import COMMENT_MARKS, is_number

GUARD_NOTICE = "# hine put an apostrophe before text that a spreadsheet would take for a formula\n"

_FORMULA = re.compile(r"'*\s*[-=+@]")
_FORMULA_IN_COLUMN = re.compile("\0" + _FORMULA.pattern)
_UNWRITABLE = re.compile(r"[\r\0]")
# Between commas, a spreadsheet may split at semicolons and tabs too.
_NEEDS_QUOTES = {",": re.compile(r'[,;\t\n"]|\0 | \0'), "\t": re.compile(r'[\t\n]|\0[ "]| \0')}


def _may_match(pattern: re.Pattern[str], texts: Sequence[str]) -> bool:
    """Search a whole column at once, each text after a NUL, which is far quicker than each."""
    return pattern.search("\0".join(["", *texts, ""])) is not None


def _is_formula(text: str) -> bool:
    return _FORMULA.match(text) is not None and not is_number(text)


def guard(texts: Iterable[str]) -> list[str]:
    """Put an apostrophe before each text that starts like a formula."""
    texts = list(texts)
    if not _may_match(_FORMULA_IN_COLUMN, texts):
        return texts
    return ["'" + text if _is_formula(text) else text for text in texts]


def unguard(texts: Iterable[str]) -> list[str]:
    """Undo `guard`."""
    return [text[1:] if text[:1] == "'" and _is_formula(text) else text for text in texts]


def check_writable_as_text(texts: Sequence[str], advice: str = "") -> None:
    """Refuse text that no delimited file gives back unchanged."""
    if _UNWRITABLE.search("".join(texts)):
        bad = next(filter(_UNWRITABLE.search, texts))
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
        return quoted(text) if _may_match(needs, [text]) or text.startswith(COMMENT_MARKS) else text

    needs = _NEEDS_QUOTES[delimiter]
    if any(_may_match(needs, column) for column in columns):
        columns = [[*map(cell, column)] for column in columns]
        header = [*map(quoted, header)] if delimiter == "\t" else header
    return delimiter.join(map(cell, header) if delimiter == "," else header) + "\n", columns


def csv_lines(columns: Mapping[str, Sequence[object]]) -> Iterator[str]:
    """Yield a header and rows for people to read. Text is guarded, and loses control characters."""
    texts = [
        guard(as_plain_text(str(cell)) if cell is not None else "" for cell in column)
        for column in columns.values()
    ]
    header, cells = quote(guard(map(as_plain_text, columns)), texts, ",")
    yield header
    yield from (",".join(row) + "\n" for row in zip(*cells, strict=True))
