"""Edges and nodes from Python sequences and NumPy arrays."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._utils.arrays import Doubles, as_objects
from hine._utils.categorical import Categorical, interleave
from hine.convert.columns import EdgeColumns, NodeColumns
from hine.errors import InputError


def edges_between(sources: Iterable[Hashable], targets: Iterable[Hashable]) -> EdgeColumns:
    """Return the edges from each source to its target."""
    ends = [_flat(sources), _flat(targets)]
    if ends[0].ndim != 1 or ends[0].shape != ends[1].shape:
        raise InputError("there must be as many sources as targets, each in a flat sequence")
    return edges_of_ends(ids_of(ends))


def edges_of_ends(ends: Categorical) -> EdgeColumns:
    """Return the edges whose ends are the first source, the first target, and so on."""
    return EdgeColumns(ends.values, ends.codes[::2], ends.codes[1::2])


def edges_of_rows(rows: Iterable[Sequence[Any]]) -> EdgeColumns:
    """Return the edges in (source, target) or (source, target, weight) rows."""
    columns: list[Any]
    if isinstance(rows, np.ndarray) and rows.ndim == 2 and rows.shape[1] in (2, 3):
        if len(rows) == 2 == rows.shape[1] - 1:
            raise InputError(
                "an array of shape (2, 3) could be two weighted edges or an edge index: "
                "pass the sources and the targets apart"
            )
        columns = list(rows.T)
        ends = rows[:, :2]
        if rows.dtype.kind == "f" and ((ends == np.trunc(ends)) & (abs(ends) < 2**53)).all():
            columns[:2] = ends.astype(np.int64).T  # They are floats only for the weights' sake.
    else:
        listed = _flat(rows).tolist()
        widths = {len(row) if isinstance(row, tuple | list) else 0 for row in listed}
        if widths not in ({2}, {3}, set()):
            raise InputError(
                "each edge must be (source, target) or (source, target, weight); "
                "or pass the sources and the targets apart"
            )
        columns = list(zip(*listed, strict=True)) or [(), ()]
    edges = edges_between(*columns[:2])
    edges.weights = weights_of(columns[2], len(edges)) if len(columns) == 3 else None
    return edges


def attach(
    edges: EdgeColumns,
    weights: Iterable[float] | None,
    relations: str | Iterable[str] | None = None,
    source_types: str | Iterable[str] | None = None,
    target_types: str | Iterable[str] | None = None,
) -> None:
    """Give `edges` those of these columns that are not None, and refuse a missing relation."""
    count = len(edges)
    edges.weights = edges.weights if weights is None else weights_of(weights, count)
    edges.relations = labels_of(relations, count, "relations") or edges.relations
    edges.source_types = labels_of(source_types, count, "source types") or edges.source_types
    edges.target_types = labels_of(target_types, count, "target types") or edges.target_types
    if edges.relations and (row := edges.relations.first_row("")) is not None:
        raise InputError(f"the relation is missing in row {row}")


def nodes_of(nodes: Iterable[Hashable] | Mapping[Hashable, str]) -> NodeColumns:
    """Return the node table for a list of ids, or for a mapping from id to type."""
    keys = ids_of([_flat(nodes)])
    types = nodes.values() if isinstance(nodes, Mapping) else None
    return NodeColumns(keys, labels_of(types, len(keys.codes), "types"))


def ids_of(columns: Sequence[NDArray[Any]]) -> Categorical:
    """Number the ids in `columns` row by row, and refuse missing ones."""
    if {column.dtype.kind for column in columns} in ({"i"}, {"u"}):
        return Categorical.of(interleave(columns))
    try:
        ids = Categorical.of(interleave([*map(as_objects, columns)]).tolist())
    except TypeError as error:
        raise InputError(f"an id must be hashable: {error}") from error
    for code in np.flatnonzero([*map(is_missing, ids.values)])[:1]:
        raise InputError(f"an id is missing in row {np.argmax(ids.codes == code) // len(columns)}")
    return ids


def labels_of(labels: str | Iterable[Any] | None, count: int, what: str) -> Categorical | None:
    """Return `count` labels as text, empty where they are missing. One text stands for all."""
    if labels is None:
        return None
    if isinstance(labels, str):
        return Categorical.constant(labels, count)
    cells = _flat(labels)
    if cells.shape != (count,):
        raise InputError(f"{count:,} rows need as many {what}, not {cells.size:,}")
    coded = Categorical.of(cells if cells.dtype.kind in "iu" else map(as_text, cells.tolist()))
    return Categorical(coded.codes, as_objects(map(str, coded.values)))


def weights_of(values: Iterable[float], count: int) -> Doubles:
    """Return `count` weights as floats."""
    try:
        if (given := _flat(values)).dtype.kind in "cmM":
            raise TypeError(f"they are {given.dtype}")
        weights = given.astype(np.float64, copy=False)
    except (OverflowError, TypeError, ValueError) as error:
        raise InputError(f"each weight must be a number: {error}") from error
    if weights.shape != (count,):
        raise InputError(f"{count:,} edges need as many weights, not {weights.size:,}")
    return weights


def is_missing(value: object) -> bool:
    """Say whether `value` is None, NaN, or one of pandas' missing values."""
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def as_text(value: object) -> str:
    """Return a cell as text: empty if it is missing, and with no ``.0`` after a whole number."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return "" if is_missing(value) else str(value)


def _flat(values: Iterable[Any]) -> NDArray[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"expected a sequence with one value for each row, not {values!r}")
    array = np.asarray(values) if hasattr(values, "__array__") else as_objects(values)
    return array.astype("datetime64[us]") if array.dtype.kind == "M" else array
