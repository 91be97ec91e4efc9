"""Tables in memory, in Parquet and in JSON Lines, whose columns are fetched when needed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._utils import limits
from hine._utils.arrays import as_objects
from hine._utils.categorical import Categorical
from hine._utils.files import PathLike, read_bytes, suffix_of
from hine.errors import HineError, InputError
from hine.graph.report import ReadReport
from hine.io.table import values
from hine.io.table.base import Cells, Table

# An Arrow chunked array, or a NumPy array for whatever Arrow cannot hold.
type Column = Any

PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
ARROW_SUFFIXES = (*PARQUET_SUFFIXES, ".jsonl", ".ndjson")
_SAMPLE_ROWS = 200


class FrameTable(Table):
    """A table of typed columns. `head` has the first cells of each, and `column` fetches one."""

    def __init__(
        self,
        names: list[str],
        head: list[list[Any]],
        column: Callable[[int], Column],
        report: ReadReport,
        path: PathLike | None = None,
    ) -> None:
        self.names, self.column, self.report = names, column, report
        self.sample = [[*map(values.as_text, cells)] for cells in head]
        self.title, self.is_file = "the table" if path is None else str(path), path is not None
        self.layout = "named columns"

    @classmethod
    def of(cls, table: Any, report: ReadReport) -> FrameTable:
        """Wrap a pandas, polars or Arrow table, or a mapping from names to sequences."""
        if isinstance(table, Mapping):
            arrays = [as_objects(cells) for cells in table.values()]
            if len(set(map(len, arrays))) > 1:
                raise InputError("the columns of a table must be equally long")
            head = [array[:_SAMPLE_ROWS].tolist() for array in arrays]
            return cls([*map(str, table)], head, arrays.__getitem__, report)
        import narwhals

        try:
            frame = narwhals.from_native(_with_index_as_columns(table))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"this {type(table).__name__} is not a usable table: {error}"
            ) from None
        series = list((frame.collect() if hasattr(frame, "collect") else frame).iter_columns())
        head = [each.head(_SAMPLE_ROWS).to_list() for each in series]
        names = [str(each.name) for each in series]
        return cls(names, head, lambda at: _to_column(series[at]), report)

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
    ) -> Cells:
        try:
            codes, keys = self._ids(ids)
            blocks = [self._numbers(at, number_name, dtype) for at in numbers]
        except InputError as error:
            raise self.error(str(error)) from None
        groups = [[Categorical(codes[at :: len(ids)], keys) for at in range(len(ids))]]
        groups += [[self._texts(at)] for at in texts]
        table = (
            blocks[0]
            if len(blocks) == 1
            else np.hstack([np.empty((len(codes) // len(ids), 0), dtype), *blocks])
        )
        return Cells(groups, table, lambda row: f"{self.title}, row {row}")

    def read_objects(self, columns: Sequence[int]) -> list[list[Any]]:
        return [_to_numpy(self.column(at)).tolist() for at in columns]

    def _ids(self, positions: Sequence[int]) -> Categorical:
        """Number the ids in some columns, row by row."""
        columns = [self.column(at) for at in positions]
        for at, column in zip(positions, columns, strict=True):
            if getattr(column, "null_count", 0):
                row = np.argmax(column.is_null().to_numpy())
                raise InputError(f"an id is missing in row {row} of column {self.labels[at]!r}")
        if all(map(_is_text, columns)):
            return _number_text(columns)
        ids = values.ids_of([*map(_to_numpy, columns)])
        return ids.renamed(map(values.as_text, ids.values)) if self.is_file else ids

    def _texts(self, at: int) -> Categorical:
        if _is_text(column := self.column(at)):
            return _number_text([column.fill_null("")])
        return values.texts_of(_to_numpy(column), len(column), "labels")

    def _numbers(self, at: int, name: str, dtype: type) -> NDArray[Any]:
        """Return a column of numbers, or of equal lists of them, with a row for each cell."""
        column = self.column(at)
        if hasattr(getattr(column, "type", None), "value_type") and not column.null_count:
            import pyarrow.compute

            lengths = pyarrow.compute.list_value_length(column).to_numpy()
            if len(lengths) and np.all(lengths == lengths[0]):
                pieces = [each.flatten().to_numpy(zero_copy_only=False) for each in column.chunks]
                column = np.concatenate(pieces).reshape(len(lengths), -1)
        block = values.numbers_of(_to_numpy(column), name, dtype)
        return block[:, None] if block.ndim == 1 else block


def is_table(value: object) -> bool:
    """Say whether `value` is a dataframe, an Arrow table, or a series indexed by pairs."""
    is_keyed_series = getattr(getattr(value, "index", None), "nlevels", 0) > 1
    return (
        is_keyed_series or hasattr(type(value), "columns") or hasattr(type(value), "collect_schema")
    )


def _with_index_as_columns(table: Any) -> Any:
    """Make columns of a pandas index, unless it only numbers the rows."""
    if not hasattr(table, "reset_index"):
        return table
    table = table if hasattr(table, "columns") else table.to_frame(table.name or "value")
    index = table.index
    if index.nlevels == 1 and index.name is None and index.dtype.kind in "iu":
        return table
    names = [f"index{at or ''}" if name is None else name for at, name in enumerate(index.names)]
    new = [name for name in names if name not in table.columns]
    return table.rename_axis(names).reset_index(new)


def parquet_files(folder: PathLike) -> list[Path]:
    """Return the Parquet files in and below a folder, sorted by path, less hidden ones."""
    return [
        path
        for path in sorted(Path(folder).rglob("*"))
        if path.suffix.lower() in PARQUET_SUFFIXES and path.is_file()
        if not any(part.startswith((".", "_")) for part in path.relative_to(folder).parts)
    ]


def partition_keys(path: Path, folder: PathLike) -> dict[str, str | None]:
    """Return the columns that folders such as ``relation=cites`` below `folder` give a file."""
    from urllib.parse import unquote

    pairs = (part.split("=", 1) for part in path.relative_to(folder).parts[:-1] if "=" in part)
    return {
        key: None if text == "__HIVE_DEFAULT_PARTITION__" else unquote(text) for key, text in pairs
    }


def parts_of(path: PathLike) -> list[tuple[Path, dict[str, str | None]]]:
    """Return a file, or the Parquet files of a folder, each with its `partition_keys`."""
    if not Path(path).is_dir():
        return [(Path(path), {})]
    return [(file, partition_keys(file, path)) for file in parquet_files(path)]


@contextmanager
def open_arrow_file(
    path: PathLike, report: ReadReport, constants: Mapping[str, str | None]
) -> Iterator[FrameTable]:
    """Open a Parquet or JSON Lines file, with a further column for each of the `constants`."""
    import pyarrow

    is_parquet = suffix_of(path) in PARQUET_SUFFIXES
    try:
        with read_bytes(path) as stream:
            names, rows, head, fetch = (_parquet if is_parquet else _json_lines)(stream, path)
            added = {name: text for name, text in constants.items() if name not in names}
            head += [[text] * min(rows, _SAMPLE_ROWS) for text in added.values()]
            names += added

            def column(at: int) -> Column:
                if names[at] in added:
                    text = pyarrow.scalar(added[names[at]], pyarrow.large_string())
                    return pyarrow.chunked_array([pyarrow.repeat(text, rows)])
                if isinstance(cells := fetch(names[at]), np.ndarray):
                    return cells
                cells.validate(full=True)
                return _decoded(cells)

            yield FrameTable(names, head, column, report, path)
    except HineError, MemoryError:
        raise
    except (OverflowError, ValueError, pyarrow.ArrowException) as error:
        kind = "Parquet" if is_parquet else "JSON Lines"
        raise InputError(f"cannot read {path} as {kind}: {error}") from error


type _Opened = tuple[list[str], int, list[list[Any]], Callable[[str], Column]]


def _parquet(stream: Any, path: PathLike) -> _Opened:
    from pyarrow import parquet

    file = parquet.ParquetFile(stream)
    limits.require_memory(32 * file.metadata.num_rows, f"reading {path}")
    # pandas stores its index after the other columns.
    index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    names = sorted(file.schema_arrow.names, key=lambda name: name not in index)
    first = next(file.iter_batches(_SAMPLE_ROWS), None)
    head = [[*first[name].to_pylist()] if first else [] for name in names]

    def fetch(name: str) -> Column:
        vectors = _vectors(file, name)
        return file.read([name])[0] if vectors is None else vectors

    return names, file.metadata.num_rows, head, fetch


def _vectors(file: Any, name: str) -> NDArray[Any] | None:
    """Return a Parquet column of full, equally long lists of floats as a table, or else None.

    Arrow needs several times the column's memory to read it whole, so it is read in batches.
    """
    kind = file.schema_arrow.field(name).type
    if not hasattr(kind, "list_size") or str(kind.value_type) not in ("float", "double"):
        return None
    shape = file.metadata.num_rows, kind.list_size
    limits.require_memory(kind.value_type.byte_width * shape[0] * shape[1], f"reading {name!r}")
    table, start = np.empty(shape, f"f{kind.value_type.byte_width}"), 0
    for batch in file.iter_batches(4096, columns=[name]):
        if batch[0].null_count:
            return None
        numbers = batch[0].flatten().to_numpy(zero_copy_only=False)
        table[start : (start := start + len(batch))] = numbers.reshape(len(batch), shape[1])
    return table if start == len(table) else None


def _json_lines(stream: Any, path: PathLike) -> _Opened:
    import pyarrow
    from pyarrow import json

    content, blocks = pyarrow.py_buffer(stream.read()), json.ReadOptions(block_size=2**24)
    table = json.read_json(pyarrow.BufferReader(content), blocks)
    # Arrow takes text such as 2020-01-01 for a time, and an id must stay as it is written.
    if dates := [each.name for each in table.schema if pyarrow.types.is_timestamp(each.type)]:
        as_text = json.ParseOptions(pyarrow.schema([(name, pyarrow.string()) for name in dates]))
        table = json.read_json(pyarrow.BufferReader(content), blocks, as_text).select(
            table.column_names
        )
    head = [column[:_SAMPLE_ROWS].to_pylist() for column in table.columns]
    return table.column_names, len(table), head, table.column


def _to_column(series: Any) -> Column:
    import pyarrow

    # Arrow would turn Python's tuples into lists, and refuse a mix of types.
    if series.implementation.is_pandas_like() and series.to_native().dtype == object:
        objects = series.to_native().to_numpy()
        is_text = set(map(type, objects)) == {str}
        return pyarrow.chunked_array([objects], pyarrow.large_string()) if is_text else objects
    if type(series.dtype).__name__ == "Object":
        return as_objects(series.to_list())
    cells = series.to_arrow()
    return _decoded(pyarrow.chunked_array([cells]) if isinstance(cells, pyarrow.Array) else cells)


def _decoded(column: Column) -> Column:
    """Return categories as their values, and every kind of Arrow text as one kind."""
    import pyarrow

    if pyarrow.types.is_dictionary(column.type):
        pieces = [piece.dictionary_decode() for piece in column.chunks]
        column = pyarrow.chunked_array(pieces, column.type.value_type)
    is_text = str(column.type) in ("string", "string_view", "binary", "large_binary")
    return column.cast(pyarrow.large_string()) if is_text else column


def _is_text(column: Column) -> bool:
    return str(getattr(column, "type", "")) == "large_string"


def _to_numpy(column: Column) -> NDArray[Any]:
    if isinstance(column, np.ndarray):
        return column
    is_plain = str(column.type).startswith(("int", "uint", "float", "double"))
    if is_plain and not column.null_count:
        return np.asarray(column.to_numpy())
    return as_objects(column.to_pylist())


def _number_text(columns: Sequence[Column]) -> Categorical:
    buffers = []
    for cells in (column.combine_chunks() for column in columns):
        _, offsets, data = cells.buffers()
        bounds = np.frombuffer(offsets or b"", np.uintp)[cells.offset :][: len(cells) + 1]
        buffers.append((np.require(bounds, None, "A"), np.frombuffer(data or b"", np.uint8)))
    return Categorical(*_core.text.number_strings(_core.ThreadPool(), buffers))
