"""Tables of results as CSV or Parquet files."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import IO, Any

from numpy.typing import NDArray

from hine._utils.files import PathLike, check_writable, suffix_of, write_bytes
from hine.errors import OutputError
from hine.io.table.writing import csv_lines

type Parts = Iterable[Mapping[str, NDArray[Any]]]
"""Consecutive parts of one table, so that it need never be in memory whole."""


def check_table_path(path: PathLike) -> None:
    """Raise `OutputError` now if `write_table` could not write `path` later."""
    if suffix_of(path) != ".csv" and not str(path).lower().endswith(".parquet"):
        raise OutputError(f"cannot write {path}: tables are saved as .csv or .parquet")
    check_writable(path)


def write_table(path: PathLike, parts: Parts) -> None:
    """Write a table whole, or not at all."""
    check_table_path(path)
    with write_bytes(path) as file:
        if suffix_of(path) == ".csv":
            file.writelines(text.encode(errors="replace") for text in csv_text(parts))
        else:
            _write_parquet(file, parts)


def csv_text(parts: Parts) -> Iterable[str]:
    """Yield a table as CSV, a part at a time."""
    for at, part in enumerate(parts):
        lines = [*csv_lines({name: _rounded(column) for name, column in part.items()})]
        yield "".join(lines[bool(at) :])


def _rounded(column: NDArray[Any]) -> list[Any]:
    if column.dtype.kind != "f":
        return list(column.tolist())
    return [f"{value:.6g}" if value == value else "" for value in column.tolist()]


def _write_parquet(file: IO[bytes], parts: Parts) -> None:
    import pyarrow
    from pyarrow import parquet

    def array(column: NDArray[Any]) -> Any:
        if column.dtype != object:
            return column
        return pyarrow.array([None if c is None else str(c) for c in column], pyarrow.string())

    with ExitStack() as stack:
        writer = None
        for part in parts:
            table = pyarrow.table({name: array(column) for name, column in part.items()})
            writer = writer or stack.enter_context(parquet.ParquetWriter(file, table.schema))
            writer.write_table(table)
