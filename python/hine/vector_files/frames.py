"""Vectors in dataframes and in Parquet files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hine._utils.arrays import Floats, row_blocks
from hine._utils.categorical import concatenate
from hine._utils.files import PathLike, write_bytes
from hine.convert import roles
from hine.convert.frames import Frame, open_parquet, parquet_files
from hine.errors import InputError
from hine.graph.nodes import Nodes


def dimension_names(dim: int) -> list[str]:
    """Return the name of each dimension's column."""
    return [f"d{column}" for column in range(dim)]


def vector_columns(
    names: Sequence[str], sample: Sequence[Sequence[str]]
) -> tuple[dict[str, int], list[int]]:
    """Return the columns of the ids, types and names, and the columns of the vectors."""
    found = roles.node_roles(names, sample, {})
    spare = roles.unused(found, names, len(names))
    numbers = [at for at, name in enumerate(names) if name in spare and at not in found.values()]
    if any("." in cell and roles.is_numeric([cell]) for cell in sample[found["node"]]) and (
        not roles.has_role_name([names[found["node"]]], "node")
    ):
        raise InputError("the table needs a column of ids, named id, before the vectors")
    return found, numbers


def from_frame(frame: Frame) -> tuple[Nodes, Floats]:
    """Return the nodes and vectors in a table."""
    if not frame.names:
        raise InputError("the table has no columns")
    found, numbers = vector_columns(frame.names, frame.sample())
    types, names = (frame.labels(found.get(role)) for role in ("type", "name"))
    ids = frame.ids([found["node"]]).cells
    nodes = Nodes(ids, types.cells if types else None, names.cells if names else None)
    try:
        blocks = [_block(frame.column(at)) for at in numbers]
        return nodes, blocks[0] if len(blocks) == 1 else np.hstack(blocks)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"every column but the id, type and name must hold numbers or equal lists ({error})"
        ) from None


def _block(column: Any) -> Floats:
    """Return a column of numbers, or of lists of them, with one row for each cell."""
    if not isinstance(column, np.ndarray):
        column = column.combine_chunks()
        if hasattr(column.type, "list_size") and not column.null_count:
            width = column.type.list_size
            column = column.flatten().to_numpy(zero_copy_only=False).reshape(-1, width)
        else:
            column = column.to_numpy(zero_copy_only=False)
    with np.errstate(over="ignore"):
        block = np.array(column.tolist() if column.dtype == object else column, np.float32)
    return block[:, None] if block.ndim == 1 else block


def write_parquet(path: PathLike, nodes: Nodes, vectors: Floats) -> None:
    """Write the columns ``id``, ``type``, ``name`` and ``vector``."""
    import pyarrow
    from pyarrow import parquet

    text, dim = pyarrow.string(), vectors.shape[1]
    columns: dict[str, Any] = {"id": nodes.texts(), "type": nodes.types, "name": nodes.names}
    vector = "vector", pyarrow.list_(pyarrow.float32(), dim)
    schema = pyarrow.schema([*((name, text) for name in columns), vector])
    packing = dict.fromkeys(columns, "snappy")  # Floats would not shrink.
    with (
        write_bytes(path) as file,
        parquet.ParquetWriter(file, schema, use_dictionary=["type"], compression=packing) as out,
    ):
        for rows in row_blocks(len(vectors), dim // 32):
            lists = pyarrow.FixedSizeListArray.from_arrays(vectors[rows].reshape(-1), dim)
            out.write_batch(
                pyarrow.record_batch([*(c[rows] for c in columns.values()), lists], schema=schema)
            )


def read_parquet(path: PathLike) -> tuple[Nodes, Floats]:
    """Read one file, or a folder of them in the order of their names."""
    parts, blocks = [], []
    for file in parquet_files(path) if Path(path).is_dir() else [Path(path)]:
        with open_parquet(file) as frame:
            nodes, vectors = from_frame(frame)
        parts.append([np.array(nodes.texts(), object), nodes.types, nodes.names])
        blocks.append(vectors)
    if len({block.shape[1:] for block in blocks}) != 1:
        raise InputError(f"{path} must hold Parquet files of vectors, all of one width")
    return Nodes(*map(concatenate, zip(*parts, strict=True))), concatenate(blocks)
