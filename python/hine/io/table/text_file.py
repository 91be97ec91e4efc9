"""A text file that is looked at, and then streamed once through the tokenizer."""

import codecs
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hine import _core
from hine._utils import limits
from hine._utils.advice import spell
from hine._utils.arrays import Rows
from hine._utils.categorical import Categorical
from hine._utils.display import progress
from hine._utils.files import PathLike, read_bytes, suffix_of
from hine._utils.text import counted
from hine.errors import InputError, ParameterError
from hine.graph.report import ReadReport
from hine.io.table.base import Cells
from hine.io.table.dialect import DOUBLE_COLON, Dialect

ANY_WIDTH = 2**31
_HEAD, _BLOCK = 2**18, 2**20
_OTHER_KINDS = {
    "a spreadsheet: save it as CSV": ".xlsx .xlsm .xls .ods",
    "an archive: unpack it, or compress it with gzip": ".zip .tar .tgz .bz2 .xz .zst .7z",
    "not a table: read it with networkx, then use Graph.from_networkx": (
        ".graphml .gexf .gml .net .dot .gv .xml .json"
    ),
}


@dataclass
class Scan(Cells):
    """The cells of a text file, with each row's number of them if a group took every cell."""

    widths: Rows

    def ragged(self, what: str) -> tuple[Categorical, Categorical]:
        """Pair the first cell of each row, a `what`, with each later cell that is not empty."""
        codes, values = self.groups[0][0]
        starts = np.cumsum(self.widths, dtype=np.intp) - self.widths
        self.require_filled(Categorical(codes[starts], values), what)
        pairs = np.repeat(codes[starts], self.widths - 1), np.delete(codes, starts)
        for empty in np.flatnonzero(values == "").tolist():
            first, later = (column[pairs[1] != empty] for column in pairs)
            pairs, values = (
                (first - (first > empty), later - (later > empty)),
                np.delete(values, empty),
            )
        return Categorical(pairs[0], values), Categorical(pairs[1], values)


class TextFile:
    """An open text file.

    Attributes
    ----------
    head : str
        Its first lines.
    """

    def __init__(self, path: PathLike, stream: io.TextIOBase, report: ReadReport) -> None:
        self.path, self.report, self._stream = path, report, stream
        self._has_double_colons = False
        self.head = (stream.read(_HEAD) + stream.readline(_BLOCK)).removeprefix("\ufeff")
        if "\0" in self.head:
            raise self.error(
                self.head.count("\n", 0, self.head.index("\0")) + 1,
                "it holds a NUL byte, so it is not text, or its encoding is UTF-16 "
                f"({spell(encoding='utf-16-le')})",
            )

    def split_at_double_colons(self) -> None:
        """Read each ``::`` as one character, which is what the tokenizer takes for a delimiter."""
        self.head, self._has_double_colons = self.head.replace("::", DOUBLE_COLON), True

    def error(self, line: int, cause: str) -> InputError:
        """Return an error that names a line, counted from 1."""
        return InputError(f"{self.path}, line {line}: {cause}")

    def note(self, text: str) -> None:
        """Add a note on this file to the report."""
        self.report.notes.append(f"{Path(self.path).name}: {text}")

    def describe(self, layout: str) -> None:
        """Say in the report how this file was read."""
        self.report.layouts.append(f"{self.path}: {layout}")

    def scan(
        self,
        dialect: Dialect,
        widths: tuple[int, int],
        groups: Sequence[Sequence[int]],
        *,
        skip: int = 0,
        numbers: Sequence[int] = (),
        number_name: str = "value",
        decimal: str | None = None,
        dtype: type = np.float64,
        allow_missing: bool = False,
        comments: bool | None = None,
        trust_quotes: bool = False,
    ) -> Scan:
        """Read every row after the first `skip` lines.

        Parameters
        ----------
        widths : (int, int)
            The fewest and the most cells in a row.
        groups : lists of int
            The text columns, in groups that share their values. An empty group takes every cell.
        comments : bool, optional
            Whether a row that starts with # or % is a comment. By default it is, unless it fits.
        trust_quotes : bool
            Whether a quoted cell may hold lines that would also fit the table as rows.
        """
        pool = _core.ThreadPool()
        number_layout = numbers, number_name, decimal, allow_missing
        scanner = _core.text.Scanner(
            dialect, skip, widths, groups, number_layout, (comments, trust_quotes)
        )
        blocks, held = [], 0
        for text in self._blocks(skip):
            try:
                codes, values, row_widths = scanner.feed(pool, text)
            except ValueError as error:
                if len(error.args) < 2:
                    raise InputError(f"{self.path}: {error}") from None
                cause, line = error.args
                if "is not a number" in cause and "," in cause:
                    cause += f"; if the comma is the decimal mark, give {spell(decimal=',')}"
                if "quote" in cause:
                    cause += f". Give {spell(quotes=False)} if quotes are ordinary characters"
                    cause += f", or {spell(quotes=True)} for one cell" * ("could be a row" in cause)
                raise self.error(line, cause) from None
            with np.errstate(over="ignore"):
                blocks.append([*codes, values.astype(dtype, copy=False), row_widths])
            held += sum(array.nbytes for array in blocks[-1])
            limits.require_memory(held + 3 * scanner.nbytes, f"reading {self.path}")
        *coded, floats, lengths = zip(*blocks, strict=True)
        columns = [
            [Categorical(column, values) for column in _columns(pieces, len(group) or 1)]
            for group, pieces, values in zip(groups, coded, scanner.values(), strict=True)
        ]
        rows, skipped, marked = scanner.counts
        if skipped:
            self.note(f"skipped {counted(skipped, 'comment')} among the rows")
        if marked and comments is None:
            self.note(
                f"kept {counted(marked, 'row')} starting with # or %; "
                f"{spell(comments=True)} skips them"
            )
        table = np.concatenate(floats).reshape(rows, len(numbers))

        def place(row: int) -> str:
            return f"{self.path}, line {scanner.line_of(row)}"

        return Scan(columns, table, place, np.concatenate(lengths))

    def read_all(self) -> str:
        """Return the whole text."""
        return "".join(self._blocks(0))

    def _blocks(self, skip: int) -> Iterator[str]:
        """Yield the text after `skip` lines, and last an empty block."""
        if rest := "".join(self.head.split("\n", skip)[skip:]):
            yield rest
        descriptor, done = self._stream.fileno(), 0
        size = os.fstat(descriptor).st_size if Path(self.path).is_file() else 0
        with progress("reading", size) as advance:
            for text in iter(lambda: self._stream.read(_BLOCK), ""):
                if self._has_double_colons:
                    text = (text + self._stream.readline(_BLOCK)).replace("::", DOUBLE_COLON)
                yield text
                position = os.lseek(descriptor, 0, os.SEEK_CUR) if size else 0
                advance(position - done)
                done = position
        yield ""


def _columns(pieces: Sequence[Rows], width: int) -> list[Rows]:
    return [np.concatenate([piece[at::width] for piece in pieces]) for at in range(width)]


@contextmanager
def open_text(
    path: PathLike, encoding: str | None = None, report: ReadReport | None = None
) -> Iterator[TextFile]:
    """Open a text file, gzipped or not, with any line ends. It is UTF-8 unless `encoding` says."""
    for advice, suffixes in _OTHER_KINDS.items():
        if suffix_of(path) in suffixes.split():
            raise InputError(f"{path} is {advice}")
    with read_bytes(path) as file:
        try:
            stream = io.TextIOWrapper(file, encoding or "utf-8")
        except LookupError:
            raise ParameterError(f"there is no text encoding {encoding!r}") from None
        try:
            yield TextFile(path, stream, report or ReadReport())
        except UnicodeError as error:
            name = codecs.lookup(stream.encoding).name
            raise InputError(
                f"{_place_of_bad_text(path, name)}: it is not {name} text ({_quote(error)}): name "
                f"its encoding, such as {spell(encoding='cp1252')}, "
                "or utf-16 for Excel's Unicode text"
            ) from None


def _place_of_bad_text(path: PathLike, encoding: str) -> str:
    """Name the file and, unless it is a pipe, the first line that cannot be decoded."""
    if Path(path).is_file():
        with read_bytes(path) as file, suppress(UnicodeError):
            for number, line in enumerate(io.TextIOWrapper(file, encoding, "replace"), 1):
                if "\ufffd" in line:
                    return f"{path}, line {number}"
    return str(path)


def _quote(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return str(error)
    return f"near {error.object[max(0, error.start - 20) : error.start + 20]!r}"
