"""Vectors in any table, and in Parquet files."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hine._utils.arrays import Floats, as_objects, row_blocks
from hine._utils.categorical import concatenate
from hine._utils.files import PathLike, write_bytes
from hine.errors import InputError
from hine.graph.nodes import Nodes
from hine.io.table import Expected, TextOptions, open_table
from hine.io.table.frame import parts_of
from hine.io.table.names import ROW_NUMBERS, has_role_name, plain
from hine.io.table.roles import is_numeric, node_roles
from hine.io.table.text import TextTable
from hine.io.table.writing import unguard
from hine.io.vectors.text_rows import checked_rows


def dimension_names(dim: int) -> list[str]:
    """Return the name of each dimension's column."""
    return [f"d{column}" for column in range(dim)]


def read_table(
    source: Any, allow_missing: bool = False, constants: Any = None
) -> tuple[Nodes, Floats]:
    """Return the nodes and the vectors in any table: ids, perhaps types and names, and numbers."""
    with open_table(
        source, Expected(_names_dimensions), TextOptions(comments=False), None, constants
    ) as table:
        if len(table.sample) < 2:
            raise table.error("it needs a column of ids, and a column for each dimension")
        table.names = table.names or ["first", *dimension_names(len(table.sample) - 1)]
        if not table.names[0] and is_numeric(table.names[1:2]):  # As pandas writes an index.
            table.names[0] = "id"
        found = node_roles(table, {})
        roles, ids = found.roles, found.roles["node"]
        has_fractions = any("." in cell and is_numeric([cell]) for cell in table.sample[ids])
        if has_fractions and not has_role_name([table.names[ids]], "node"):
            raise table.error("it needs a column of ids, named id, before the vectors")
        texts = [role for role in ("type", "name") if role in roles]
        numbers = [at for at in found.free() if not ROW_NUMBERS.fullmatch(plain(table.names[at]))]
        cells = table.read(
            [ids],
            [roles[role] for role in texts],
            numbers,
            dtype=np.float32,
            allow_missing=allow_missing,
        )
    columns = [column for (column,) in cells.groups]
    if isinstance(table, TextTable):
        checked_rows(cells, allow_missing=allow_missing, distinct="type" not in roles)
        columns = [each._replace(values=as_objects(unguard(each.values))) for each in columns]
    given = {role: column.cells for role, column in zip(texts, columns[1:], strict=True)}
    return Nodes(columns[0].cells, given.get("type"), given.get("name")), cells.numbers


def _names_dimensions(cells: Sequence[str]) -> bool:
    """Say whether a row names the dimensions, with words or by counting as pandas does."""
    counts = [[*map(str, range(start, len(cells) - 1 + start))] for start in (0, 1)]
    if list(cells[1:]) in counts:
        return not cells[0] or has_role_name(cells[:1], "node") or len(cells) > 4
    return len(cells) > 1 and all(cells[1:]) and not any(is_numeric([cell]) for cell in cells[1:])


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
    parts = [read_table(file, constants=constants) for file, constants in parts_of(path)]
    if len({vectors.shape[1:] for _, vectors in parts}) != 1:
        raise InputError(f"{path} must hold Parquet files of vectors, all of one width")
    if len(parts) == 1:
        return parts[0]
    columns = zip(*((nodes.ids, nodes.types, nodes.names) for nodes, _ in parts), strict=True)
    return Nodes(*map(concatenate, columns)), concatenate([vectors for _, vectors in parts])
