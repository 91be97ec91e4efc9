"""Tables in memory and in Parquet files, behind one small interface."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._utils import limits
from hine._utils.arrays import Mask, as_objects
from hine._utils.categorical import Categorical
from hine._utils.files import PathLike
from hine.convert import roles, sequences
from hine.convert.columns import EdgeColumns, NodeColumns
from hine.errors import HineError, InputError, MissingExtraError, ParameterError
from hine.graph.report import ReadReport
from hine.tables.table import describe_roles

# An Arrow chunked array, or a NumPy array for whatever Arrow cannot hold.
Column: TypeAlias = Any

PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
_SAMPLE_ROWS = 200


@dataclass
class Frame:
    """A table whose columns are fetched when they are needed.

    Attributes
    ----------
    head : lists
        The first cells of each column.
    """

    names: list[str]
    head: list[list[Any]]
    column: Callable[[int], Column]
    title: str = "the table"

    @classmethod
    def of(cls, table: Any) -> Frame:
        """Wrap a pandas, polars or Arrow table, or a mapping from names to sequences."""
        if isinstance(table, Mapping):
            arrays = [as_objects(cells) for cells in table.values()]
            if len(set(map(len, arrays))) > 1:
                raise InputError("the columns of a table must be equally long")
            head = [array[:_SAMPLE_ROWS].tolist() for array in arrays]
            return cls([*map(str, table)], head, arrays.__getitem__)
        import narwhals

        try:
            frame = narwhals.from_native(table)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"this {type(table).__name__} is not a usable table: {error}"
            ) from None
        series = list((frame.collect() if hasattr(frame, "collect") else frame).iter_columns())
        head = [each.head(_SAMPLE_ROWS).to_list() for each in series]
        return cls([str(each.name) for each in series], head, lambda at: _to_column(series[at]))

    def sample(self) -> list[list[str]]:
        """Return `head` as text."""
        return [[*map(sequences.as_text, cells)] for cells in self.head]

    def cells(self, at: int) -> list[Any]:
        """Return a column as Python objects."""
        column = self.column(at)
        return list(column.tolist() if isinstance(column, np.ndarray) else column.to_pylist())

    def ids(self, positions: Sequence[int]) -> Categorical:
        """Number the ids in some columns, row by row."""
        columns = [self.column(at) for at in positions]
        for at, column in zip(positions, columns, strict=True):
            if getattr(column, "null_count", 0):
                row = np.argmax(column.is_null().to_numpy())
                raise InputError(f"an id is missing in row {row} of column {self.names[at]!r}")
        if all(map(_is_text, columns)):
            return _number_text(columns)
        return sequences.ids_of([*map(_to_numpy, columns)])

    def labels(self, at: int | None) -> Categorical | None:
        """Return a column as text, empty where a cell is missing."""
        if at is None:
            return None
        if _is_text(column := self.column(at)):
            return _number_text([column.fill_null("")])
        return sequences.labels_of(_to_numpy(column), len(column), "labels")

    def edges(
        self, chosen: roles.Chosen, report: ReadReport, format: str | None = None
    ) -> EdgeColumns:
        """Return the table's edges."""
        found = roles.edge_roles(self.names, self.sample(), chosen, format)
        self._describe(found, report)
        edges = sequences.edges_of_ends(self.ids([found["source"], found["target"]]))
        edges.relations = self.labels(found.get("relation"))
        edges.source_types = self.labels(found.get("source_type"))
        edges.target_types = self.labels(found.get("target_type"))
        weights = _to_numpy(self.column(found["weight"])) if "weight" in found else None
        sequences.attach(edges, weights)
        if flags := self.labels(found.get("directed")):
            edges.directed = directions(flags, lambda row, cause: InputError(f"row {row}: {cause}"))
        return edges

    def nodes(self, chosen: roles.Chosen, report: ReadReport) -> NodeColumns:
        """Return the table's nodes."""
        found = roles.node_roles(self.names, self.sample(), chosen)
        self._describe(found, report)
        names = self.labels(found.get("name"))
        types = self.labels(found.get("type"))
        return NodeColumns(self.ids([found["node"]]), types, names.cells if names else None)

    def _describe(self, found: dict[str, int], report: ReadReport) -> None:
        report.layouts.append(f"{self.title}: {describe_roles(found, self.names)}")
        if spare := roles.unused(found, self.names, len(self.names)):
            report.notes.append(f"ignored the columns {', '.join(spare)}")


def is_table(value: object) -> bool:
    """Say whether `value` is a dataframe or an Arrow table."""
    return hasattr(type(value), "columns") or hasattr(type(value), "collect_schema")


def directions(flags: Categorical, error: Callable[[int, str], InputError]) -> Mask:
    """Return whether each edge is directed, from words such as true or Undirected."""
    for word in flags.values:
        if word.casefold() not in roles.DIRECTIONS:
            cause = f"{word!r} does not say whether the edge is directed: use true or false"
            raise error(flags.first_row(word) or 0, cause)
    meanings = np.array([roles.DIRECTIONS[word.casefold()] for word in flags.values], bool)
    return meanings[flags.codes]


def parquet_files(folder: PathLike) -> list[Path]:
    """Return the Parquet files in and below a folder, sorted by path, less hidden ones."""
    return [
        path
        for path in sorted(Path(folder).rglob("*"))
        if path.suffix.lower() in PARQUET_SUFFIXES and path.is_file()
        if not any(part.startswith((".", "_")) for part in path.relative_to(folder).parts)
    ]


@contextmanager
def open_parquet(path: PathLike) -> Iterator[Frame]:
    """Open a Parquet file. Errors while it is open name the file."""
    import pyarrow
    from pyarrow import parquet

    try:
        with Path(path).open("rb") as stream:
            file = parquet.ParquetFile(stream)
            names = file.schema_arrow.names
            limits.require_memory(32 * file.metadata.num_rows, f"reading {path}")
            first = next(file.iter_batches(_SAMPLE_ROWS), None)
            head = [[*first[at].to_pylist()] if first else [] for at in range(len(names))]

            def column(at: int) -> Column:
                cells = file.read([names[at]])[0]
                cells.validate(full=True)
                return _decoded(cells)

            yield Frame(names, head, column, f"{path} (Parquet)")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (HineError, MemoryError):
        raise
    except (OSError, OverflowError, ValueError, pyarrow.ArrowException) as error:
        raise InputError(f"cannot read {path} as Parquet: {error}") from error


def to_table(columns: Mapping[str, NDArray[Any]], backend: str) -> Any:
    """Return `columns` as a table of pandas, polars or pyarrow."""
    import narwhals

    if backend not in ("pandas", "polars", "pyarrow"):
        raise ParameterError(f"the backend is pandas, polars or pyarrow, not {backend!r}")

    def uniform(cells: NDArray[Any]) -> Any:
        if cells.dtype != object:
            return cells
        is_mixed = len(set(map(type, cells))) > 1 and backend != "pandas"
        return [*map(str, cells)] if is_mixed else cells.tolist()

    try:
        data = {name: uniform(cells) for name, cells in columns.items()}
        return narwhals.from_dict(data, backend=importlib.import_module(backend)).to_native()
    except ImportError as error:
        raise MissingExtraError(f"this needs {backend}: pip install {backend}") from error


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
