"""Tables, whether delimited text, Parquet, JSON Lines or dataframes, behind one interface."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from hine._utils.files import suffix_of
from hine.graph.report import ReadReport
from hine.io.table.base import Cells, Table
from hine.io.table.frame import ARROW_SUFFIXES, FrameTable, open_arrow_file
from hine.io.table.header import Expected
from hine.io.table.text import TextOptions, TextTable
from hine.io.table.text_file import open_text

__all__ = ["Cells", "Expected", "Table", "TextOptions", "open_table"]


@contextmanager
def open_table(
    source: Any,
    expected: Expected,
    options: TextOptions | None = None,
    report: ReadReport | None = None,
    constants: Mapping[str, str | None] | None = None,
) -> Iterator[Table]:
    """Open a file, or wrap a table in memory.

    Parameters
    ----------
    expected : Expected
        What the reader knows of the columns, by which a text file's header is told from data.
    constants : mapping, optional
        Further columns of a Parquet file, from the names of the folders that it lies in.
    """
    report = report or ReadReport()
    if not isinstance(source, str | os.PathLike):
        yield FrameTable.of(source, report)
    elif suffix_of(source) in ARROW_SUFFIXES:
        with open_arrow_file(source, report, constants or {}) as table:
            yield table
    else:
        options = options or TextOptions()
        with open_text(source, options.encoding, report) as file:
            yield TextTable(file, options, expected)
