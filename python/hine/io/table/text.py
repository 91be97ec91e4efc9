"""A delimited table: where it starts, what its columns are called, and its decimal mark."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hine._utils.advice import spell
from hine._utils.files import suffix_of
from hine._utils.text import counted, listed
from hine.errors import InputError, ParameterError
from hine.io.table.base import Table
from hine.io.table.dialect import (
    DOUBLE_COLON,
    HEADER_WITHIN,
    HeaderTest,
    Row,
    find_dialect,
    is_number,
    parse_delimiter,
    uses_double_colons,
)
from hine.io.table.header import Expected, is_header
from hine.io.table.text_file import Scan, TextFile
from hine.io.table.writing import GUARD_NOTICE, unguard

_MATRIX_MARKET = re.compile(r"%+\s*MatrixMarket", re.IGNORECASE)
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
    quotes: bool | None = None


class TextTable(Table):
    """A delimited text file.

    Attributes
    ----------
    rows : list of Row
        The first rows of data.
    preamble : str
        The comments and titles above the table.
    matrix_size : list of str, optional
        In a Matrix Market file, the line that gives the size.
    """

    is_file = True

    def __init__(self, file: TextFile, options: TextOptions, expected: Expected) -> None:
        if options.decimal not in (None, ".", ","):
            raise ParameterError(f"the decimal mark is '.' or ',', not {options.decimal!r}")
        self.file, self.options, self.names = file, options, None
        self.title, self.report = str(file.path), file.report
        self._find_rows(expected.has_names)
        self.width = _commonest([row.width for row in self._unmarked(self.rows) or self.rows])
        start = None if options.header is False else self._find_header(expected.has_names)
        self._drop(self._find_first_row() if start is None else start)
        self._skip = self.rows[0].line if self.rows else file.head.count("\n") + 1
        self._first_line = self._skip + 1
        self.preamble = "".join(file.head.splitlines(keepends=True)[: self._skip])

        self._has_header = options.header
        if not self.rows or self.dialect.rest is not None or self.matrix_size is not None:
            self._has_header = False  # networkx and Matrix Market write none.
        elif options.header is None:
            first, body = self.rows[0], [row.cells for row in self._data(self.rows[1:])]
            self._has_header = (start is not None and first.marked) or is_header(
                first.cells[: max(first.width, self.width)],
                body,
                expected,
                has_names=start is not None,
            )
        self._settle(bool(self._has_header))

    def _find_rows(self, has_names: HeaderTest) -> None:
        """Find the dialect, and split the first lines by it."""
        options, file = self.options, self.file
        declared = _SEP_LINE.match(file.head)
        delimiter = declared and declared[1]
        if options.delimiter is not None:
            delimiter = parse_delimiter(options.delimiter)
        if delimiter == DOUBLE_COLON or (not delimiter and uses_double_colons(file.head)):
            delimiter = DOUBLE_COLON
            file.split_at_double_colons()
        head = file.head[declared.end() - 1 if declared else 0 :]
        self.dialect = find_dialect(head, suffix_of(file.path), has_names, delimiter)
        if options.quotes is not None:
            escape = (self.dialect.escape or '"') if options.quotes else None
            self.dialect = self.dialect._replace(escape=escape)
        self.rows, self.matrix_size = self.dialect.rows(head), None
        if _MATRIX_MARKET.match(head):
            size, *self.rows = [row for row in self.rows if not row.marked] or [Row(0, [])]
            self.matrix_size = " ".join(size.cells).split()

    def _settle(self, has_header: bool) -> None:
        """Take the first row for the columns' names if it is a header, and sample the data."""
        if has_header:
            header = self.rows.pop(0)
            self.names = header.cells[: header.width]
            if self._has_row_names(header, self.rows):
                self.names.insert(0, "")
            self.width = len(self.names)
            self._skip += 1 + "".join(header.cells).count("\n")
            while header.marked and self.rows and self._is_comment(self.rows[0]):
                self._skip = self.rows.pop(0).line + 1
        rows = self._data(self.rows) if has_header else self.rows[:1] + self._data(self.rows[1:])
        self.sample = [
            [row.cells[at] for row in rows if at < len(row.cells)]
            for at in range(self.width * bool(has_header or rows))
        ]
        self.layout = f"{self.dialect}, {'a' if has_header else 'no'} header"

    def require_settled_header(self, what: str, otherwise: bool | None = None) -> None:
        """Refuse a first row that could be a header or `what`, unless `otherwise` says which."""
        if self._has_header is None and otherwise is None:
            raise self.error(
                f"{listed(self.rows[0].cells, 5)!r} is ambiguous: it could be a header or {what}. "
                f"Say which with {spell(header=True)} or {spell(header=False)}"
            )
        if self._has_header is None:
            self._has_header = otherwise
            self._settle(bool(otherwise))

    def read(
        self,
        ids: Sequence[int],
        texts: Sequence[int] = (),
        numbers: Sequence[int] = (),
        *,
        number_name: str = "value",
        dtype: type = np.float64,
        allow_missing: bool = False,
        least_width: int | None = None,
    ) -> Scan:
        return self.scan(
            [ids, *([at] for at in texts)],
            (least_width or self.width, self.width),
            numbers=numbers,
            number_name=number_name,
            decimal=self.decimal_mark(numbers),
            dtype=dtype,
            allow_missing=allow_missing,
        )

    def read_objects(self, columns: Sequence[int]) -> list[list[Any]]:
        return [column.cells.tolist() for (column,) in self.read(columns[:1], columns[1:]).groups]

    def scan(
        self, groups: Sequence[Sequence[int]], widths: tuple[int, int], **options: Any
    ) -> Scan:
        """Read the rows of data, as `TextFile.scan` does."""
        options |= {"comments": self.options.comments, "trust_quotes": bool(self.options.quotes)}
        scan = self.file.scan(self.dialect, widths, groups, skip=self._skip, **options)
        if self.file.head.startswith(GUARD_NOTICE):
            for first, *_ in scan.groups:
                first.values[:] = unguard(first.values)
        return scan

    def error(self, cause: str) -> InputError:
        return self.file.error(self._first_line, cause)

    def note(self, text: str) -> None:
        self.file.note(text)

    def _data(self, rows: list[Row]) -> list[Row]:
        """Return those of `rows` that surely are data."""
        return [row for row in rows if not self._is_comment(row) and len(row.cells) >= self.width]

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

    def _find_header(self, has_names: HeaderTest) -> int | None:
        """Return the position of a row of known names, with nothing like data above it."""
        for at, row in enumerate(self.rows[:HEADER_WITHIN]):
            is_unnamed_index = row.cells[0] == "#" and self.dialect.delimiter != " "
            if (not row.marked or is_unnamed_index) and has_names(row.cells):
                above = [r for r in self._unmarked(self.rows[:at]) if r.filled == row.filled]
                if not all(self._is_set_apart(r, row) and not self._recurs(r) for r in above):
                    break
                return at
        for at, row in enumerate(self.rows[:HEADER_WITHIN]):
            if not row.marked:
                is_quoted = self.file.head.split("\n")[row.line].startswith('"')
                return at if is_quoted and self._has_row_names(row, self.rows[at + 1 :]) else None
            names = row.cells[row.cells[0] in "#%" :]
            if len(names) == self.width and has_names(names):  # As SNAP and NumPy write it.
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

    def decimal_mark(self, columns: Sequence[int]) -> str | None:
        """Return the decimal mark if a cell proves it, and refuse numbers that could be either."""
        if self.options.decimal:
            return self.options.decimal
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
                f"decimals: give {spell(decimal=',')} or {spell(decimal='.')}",
            )
        return None


def _commonest(widths: list[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)
