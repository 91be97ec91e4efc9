"""A delimited table: where it starts, what its columns are called, and its decimal mark."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from hine._utils.display import counted
from hine._utils.files import PathLike, suffix_of
from hine.errors import ParameterError
from hine.graph.report import ReadReport
from hine.tables.dialect import (
    HEADER_WITHIN,
    HeaderTest,
    Row,
    find_dialect,
    is_number,
    parse_delimiter,
)
from hine.tables.text_file import Scan, TextFile, open_text
from hine.tables.writing import GUARD_NOTICE, unguard

_SEP_LINE = re.compile(r'"?sep=([^\n"\x80-\U0010ffff])"?[\t,;]*\n', re.IGNORECASE)
_PLAIN_COMMENT = re.compile(r"[#%]+(\s|$)|%%")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,]\d{3})")


@dataclass(frozen=True)
class TextOptions:
    """What the user says about a table. Whatever is None is found from the file."""

    delimiter: str | None = None
    header: bool | None = None
    encoding: str | None = None
    decimal: str | None = None
    comments: bool | None = None


class Table:
    """A table whose first rows have been examined.

    Attributes
    ----------
    rows : list of Row
        The first rows, less titles and comments above them. A header stays until `take_header`.
    has_known_header : bool
        Whether the first of `rows` has the names that the caller knows, or the shape of R's header.
    names : list of str, optional
        The header, once taken.
    """

    def __init__(self, file: TextFile, options: TextOptions, is_header: HeaderTest) -> None:
        if options.decimal not in (None, ".", ","):
            raise ParameterError(f"the decimal mark is '.' or ',', not {options.decimal!r}")
        self.file, self.options = file, options
        self.names: list[str] | None = None
        head, delimiter = file.head, None
        if declared := _SEP_LINE.match(head):
            head, delimiter = head[declared.end() - 1 :], declared[1]
        if options.delimiter is not None:
            delimiter = parse_delimiter(options.delimiter)
        self.dialect = find_dialect(head, suffix_of(file.path), is_header, delimiter)
        self.rows = self.dialect.rows(head)
        if head.startswith("%%MatrixMarket"):  # The first row is the matrix's size.
            self.rows = [row for row in self.rows if not row.marked][1:]
        self.width = _commonest([row.width for row in self._unmarked(self.rows) or self.rows])
        start = None if options.header is False else self._find_header(is_header)
        self.has_known_header = start is not None
        self._drop(self._find_first_row() if start is None else start)
        self._skip = self.rows[0].line if self.rows else file.head.count("\n") + 1
        self.first_line = self._skip + 1

    @property
    def body(self) -> list[Row]:
        """The sampled rows below the first, or below the header, that surely are data."""
        rows = self.rows[self.names is None :]
        return [row for row in rows if not self._is_comment(row) and len(row.cells) >= self.width]

    def sample(self) -> list[list[str]]:
        """Return the first cells of each column."""
        rows = self.body if self.names is not None else self.rows[:1] + self.body
        return [[row.cells[at] for row in rows if at < len(row.cells)] for at in range(self.width)]

    def take_header(self) -> None:
        """Make the first row the columns' names."""
        header = self.rows.pop(0) if self.rows else Row(0, [""])
        self.names = header.cells[: header.width]
        if self._has_row_names(header, self.rows):
            self.names.insert(0, "")
        self.width = len(self.names)
        self._skip += 1 + "".join(header.cells).count("\n")
        while header.marked and self.rows and self._is_comment(self.rows[0]):
            self._skip = self.rows.pop(0).line + 1

    def describe(self, roles: dict[str, int]) -> None:
        """Say in the report how the table is read."""
        names = self.names or [str(at + 1) for at in range(self.width)]
        header = "no header" if self.names is None else "a header"
        self.file.describe(f"{self.dialect}, {header}; {describe_roles(roles, names)}")

    def scan(
        self,
        groups: Sequence[Sequence[int]],
        numbers: Sequence[int] = (),
        widths: tuple[int, int] | None = None,
        **options: Any,
    ) -> Scan:
        """Read the rows, as `TextFile.scan` does. By default each must have every column."""
        scan = self.file.scan(
            self.dialect,
            widths or (self.width, self.width),
            groups,
            skip=self._skip,
            numbers=numbers,
            decimal=self.options.decimal or self._find_decimal(numbers),
            comments=self.options.comments,
            **options,
        )
        if self.file.head.startswith(GUARD_NOTICE):
            for first, *_ in scan.groups:
                first.values[:] = unguard(first.values)
        return scan

    def _unmarked(self, rows: list[Row]) -> list[Row]:
        return rows if self.options.comments is False else [r for r in rows if not r.marked]

    def _is_comment(self, row: Row) -> bool:
        """Say whether `row` is a comment, as far as its start and its width tell."""
        if not row.marked or self.options.comments is not None:
            return row.marked and bool(self.options.comments)
        is_lone_id = row.cells[0] in "#%" and self.dialect.delimiter != " "
        is_plain = _PLAIN_COMMENT.match(row.cells[0]) and not is_lone_id
        return bool(is_plain) or not row.width <= self.width <= len(row.cells)

    def _drop(self, count: int) -> None:
        """Drop the rows above the table. Titles, unlike comments, are worth a note."""
        if titles := self._unmarked(self.rows[:count]):
            first = " ".join(titles[0].cells).strip()[:60]
            self.file.note(f"skipped {counted(len(titles), 'line')} above the table: {first!r}")
        del self.rows[:count]

    def _find_header(self, is_header: HeaderTest) -> int | None:
        """Return the position of a row of known names, with nothing like data above it."""
        for at, row in enumerate(self.rows[:HEADER_WITHIN]):
            is_unnamed_index = row.cells[0] == "#" and self.dialect.delimiter != " "
            if (not row.marked or is_unnamed_index) and is_header(row.cells):
                above = [r for r in self._unmarked(self.rows[:at]) if r.filled == row.filled]
                if not all(self._is_set_apart(r, row) and not self._recurs(r) for r in above):
                    break
                return at
        for at, row in enumerate(self.rows[:HEADER_WITHIN]):
            if not row.marked:
                is_quoted = self.file.head.split("\n")[row.line].startswith('"')
                return at if is_quoted and self._has_row_names(row, self.rows[at + 1 :]) else None
            names = row.cells[row.cells[0] in "#%" :]
            if len(names) == self.width and is_header(names):  # As SNAP and NumPy write it.
                self.rows[at] = Row(row.line, ["#" + names[0].lstrip("#% "), *names[1:]])
                return at
        return None

    def _find_first_row(self) -> int:
        """Return the position of the first row that is neither a comment nor a title."""
        data = [row for row in self._unmarked(self.rows) if row.width == self.width]
        numeric = len(data) > 1 and all(all(map(is_number, row.cells[:2])) for row in data[1:])
        for at, row in enumerate(self.rows):
            is_prose = numeric and (row.cells[0][-1:] == ":" or not any(map(is_number, row.cells)))
            if row.marked and self.options.comments is not False:
                if not (self._is_comment(row) or (is_prose and not self._recurs(row))):
                    return at
            elif row.width == self.width or not data or row.line > data[0].line:
                return at
            elif row.width > self.width and len(row.cells) == len(data[0].cells):
                return at  # A header whose last columns are mostly empty.
            else:
                set_apart = self._is_set_apart(row, data[0])
                is_phrase = row.width == 1 and " " in row.cells[0]
                if self._recurs(row) or not (set_apart or is_prose or is_phrase):
                    return at
        return len(self.rows)

    def _is_set_apart(self, upper: Row, lower: Row) -> bool:
        """Say whether a comment or a blank line comes between two rows."""
        between = [row for row in self._unmarked(self.rows) if upper.line <= row.line < lower.line]
        return len(between) < lower.line - upper.line

    def _recurs(self, row: Row) -> bool:
        """Say whether a row shares an id with another, as data does and titles do not."""
        first, second = [*row.cells, ""][:2]
        ids = {first, "" if is_number(second) else second} - {""}
        others = (other for other in self.rows if other is not row and not self._is_comment(other))
        return any(ids.intersection(other.cells) for other in others)

    def _has_row_names(self, header: Row, rows: list[Row]) -> bool:
        """Say whether each row starts with a name that the header leaves out, as R writes it."""
        if not rows or any(len(row.cells) != len(header.cells) + 1 for row in rows):
            return False
        firsts = [row.cells[0] for row in rows]
        if self.file.head.split("\n")[rows[0].line].startswith('"') and self.dialect.escape:
            return len(set(firsts)) == len(firsts) and any(row.cells[-1] for row in rows)
        # Unquoted, the extra cell could as well be a weight that the header forgot.
        counts_up = firsts == [str(at + 1) for at in range(len(rows))]
        could_be_weights = header.width == 2 and all(is_number(row.cells[-1]) for row in rows)
        return counts_up and not could_be_weights and any(row.cells[-1] for row in rows)

    def _find_decimal(self, columns: Sequence[int]) -> str | None:
        """Return the decimal mark if a cell proves it, and refuse numbers that could be either."""
        unclear = None
        for row in self.rows[:50] if len(columns) > 1 else self.rows:
            for cell in (row.cells[at] for at in columns if at < len(row.cells)):
                marks = re.sub(r"[^.,]", "", cell)
                if not marks or row.marked or not is_number("".join(cell.split())):
                    continue
                if marks.count(marks[-1]) > 1:
                    return "." if marks[-1] == "," else ","
                if not _MAYBE_THOUSANDS.fullmatch(cell):
                    return marks[-1]
                if marks == "," or self.dialect.delimiter == ";":
                    unclear = unclear or (row, cell)
        if unclear:
            raise self.file.error(
                unclear[0].line + 1,
                f"the number {unclear[1]!r} is ambiguous, since the mark may separate thousands or "
                "decimals: name the decimal mark with --decimal , or --decimal .",
            )
        return None


def describe_roles(roles: dict[str, int], names: Sequence[str]) -> str:
    """Say which column plays each role."""
    return ", ".join(f"{role} = column {names[at]}" for role, at in roles.items())


def _commonest(widths: list[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


@contextmanager
def open_table(
    path: PathLike, options: TextOptions, is_header: HeaderTest, report: ReadReport | None = None
) -> Iterator[Table]:
    """Open a delimited file. `is_header` says whether a row's cells are known column names."""
    with open_text(path, options.encoding, report) as file:
        yield Table(file, options, is_header)
