"""Which delimiter and quotes a table uses, judged from its first rows."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hine import _core
from hine.errors import ParameterError

type HeaderTest = Callable[[Sequence[str]], bool]

COMMENT_MARKS = ("#", "%")
DOUBLE_COLON = "\x1f"
"""What stands for the delimiter ``::`` once a file has been opened."""
SAMPLE_ROWS = 500
HEADER_WITHIN = 50
# In order of preference: commas are common inside the cells of the first two.
DELIMITERS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}

_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_ATTRIBUTES = re.compile(r"(?<=[\s,;|])\{('.*|)\}\s*$")
_SPACED_WITH_DECIMAL_COMMA = re.compile(r" *[^\s,;]+ +[^\s,;]+ +\d+(,\d+)? *")
_DOUBLE_COLONS = re.compile(r"\d+::.*|\w+(::[^\s,;|:]+)+\s*")
_QUOTED_PHRASE = re.compile(r'(^|\s)"[^"\s][^"]* [^"]*"(\s|$)')


def is_number(cell: str) -> bool:
    """Say whether `cell` looks like a number, with any decimal mark."""
    return _NUMBER.fullmatch(cell) is not None


class Row(NamedTuple):
    """A row's cells, and the number of lines above it."""

    line: int
    cells: list[str]

    @property
    def marked(self) -> bool:
        """Whether it starts like a comment."""
        return self.cells[0].startswith(COMMENT_MARKS)

    @property
    def filled(self) -> int:
        """The number of cells that are not empty."""
        return sum(map(bool, self.cells))

    @property
    def width(self) -> int:
        """The number of cells, up to the last one that is not empty."""
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1]), 0)


class Dialect(NamedTuple):
    """How cells are written.

    Attributes
    ----------
    delimiter : str
        A space stands for any run of spaces and tabs.
    escape : str, optional
        What escapes a quote in a quoted cell. With none, a quote is an ordinary character.
    rest : int, optional
        The index of a cell that takes the rest of its line.
    """

    delimiter: str
    escape: str | None = None
    rest: int | None = None

    def rows(self, text: str, most: int = SAMPLE_ROWS) -> list[Row]:
        """Return the first rows of `text` that are not blank."""
        return [Row(*row) for row in _core.text.split(text, self, most) if any(row[1])]

    def __str__(self) -> str:
        name = (
            "::"
            if self.delimiter == DOUBLE_COLON
            else DELIMITERS.get(self.delimiter, repr(self.delimiter))
        )
        return f"{name}-separated" + ", quoted" * (self.delimiter in "\t " and bool(self.escape))


def parse_delimiter(text: str) -> str:
    """Return the delimiter that the user means by a character, a name, or ``\\t``."""
    delimiter = {
        "\\t": "\t",
        "::": DOUBLE_COLON,
        **{name: mark for mark, name in DELIMITERS.items()},
    }.get(text, text)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '\r\n"':
        names = ", ".join(DELIMITERS.values())
        raise ParameterError(
            f"a delimiter is one ASCII character, :: or one of {names}, not {text!r}"
        )
    return delimiter


def uses_double_colons(head: str) -> bool:
    """Say whether each of the first lines has ``::`` right after a first cell of one plain word."""
    lines = [line for line in head.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if line.strip()]
    return bool(lines) and all(map(_DOUBLE_COLONS.fullmatch, lines))


def find_dialect(head: str, suffix: str, is_header: HeaderTest, delimiter: str | None) -> Dialect:
    """Return the dialect of the table that starts with `head`."""
    lines = [line for line in head.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if line.strip()]
    lines = [line for line in lines if not line.lstrip().startswith(COMMENT_MARKS)] or lines
    # networkx ends each line with a dictionary, whose own commas and spaces say nothing.
    has_attributes = bool(lines) and all(map(_ATTRIBUTES.search, lines))
    if has_attributes:
        lines = [_ATTRIBUTES.sub("", line) for line in lines]
    delimiter = delimiter or _find_delimiter(lines, suffix, is_header)
    return Dialect(delimiter, _find_escape(head, lines, delimiter), 2 if has_attributes else None)


def _find_delimiter(lines: list[str], suffix: str, is_header: HeaderTest) -> str:
    by_suffix = "," if suffix == ".csv" else "\t"
    text = "\n".join(lines)
    rows = {mark: Dialect(mark, None if mark in "\t " else '"').rows(text) for mark in DELIMITERS}
    headers = [(row, mark) for mark in "\t;,|" for row in rows[mark][:HEADER_WITHIN]]
    for row, mark in sorted(headers, key=lambda header: header[0].line):
        if row.width > 1 and is_header(row.cells):
            return mark
    if not lines or (len(lines[0].split()) == 1 and is_header([lines[0].strip().strip('"')])):
        return by_suffix
    if suffix != ".csv" and all(map(_SPACED_WITH_DECIMAL_COMMA.fullmatch, lines)):
        return " "
    for mark in DELIMITERS:
        if 2 * sum(row.width > 1 for row in rows[mark]) >= len(rows[mark]):
            return " " if mark == "\t" and _mixes_tabs_and_spaces(rows[mark]) else mark
    return by_suffix


def _mixes_tabs_and_spaces(rows: list[Row]) -> bool:
    """Say whether spaces part cells too: in lines with no tab, or between nothing but numbers."""
    spaced = [row for row in rows if " " in "".join(row.cells)]
    words = [" ".join(row.cells).split() for row in rows]
    if not spaced or len(set(map(len, words))) > 1:
        return False
    return all(row.width == 1 for row in spaced) or all(all(map(is_number, w)) for w in words)


def _find_escape(head: str, lines: list[str], delimiter: str) -> str | None:
    """Between tabs or spaces a quote is ordinary, unless the first row is quoted, as by R."""
    if delimiter not in "\t ":
        return None if delimiter == DOUBLE_COLON else '"'
    first = next((line for line in lines if delimiter in line), lines[0] if lines else "")
    bare = re.sub(r'"[^"]*"', " ", first).split()
    is_quoted = '"' in first and all(map(is_number, bare))
    if not (is_quoted or (delimiter == " " and any(map(_QUOTED_PHRASE.search, lines)))):
        return None

    def broken_rows(escape: str) -> int:
        return sum(row.width == 1 for row in Dialect(delimiter, escape).rows(head))

    return min('"', "\\", key=broken_rows)
