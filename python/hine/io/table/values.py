"""Columns of Python objects and NumPy arrays, as ids, text and numbers."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._utils.arrays import Doubles, as_objects
from hine._utils.categorical import Categorical, interleave
from hine.errors import InputError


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


def texts_of(texts: str | Iterable[Any], count: int, what: str) -> Categorical:
    """Return `count` values as text, empty where they are missing. One text stands for all."""
    if isinstance(texts, str):
        return Categorical.constant(texts, count)
    cells = flat(texts)
    if cells.shape != (count,):
        raise InputError(f"{count:,} rows need as many {what}, not {cells.size:,}")
    found = Categorical.of(cells if cells.dtype.kind in "iu" else map(as_text, cells.tolist()))
    return Categorical(found.codes, as_objects(map(str, found.values)))


def numbers_of(values: Iterable[Any], what: str, dtype: type = np.float64) -> NDArray[Any]:
    """Return numbers, or equal lists of them, as floats. Missing ones become NaN."""
    try:
        if (given := flat(values)).dtype.kind in "cmM":
            raise TypeError(f"they are {given.dtype}")
        if given.dtype == object:
            given = np.array([np.nan if is_missing(each) else each for each in given], np.float64)
        with np.errstate(over="ignore"):
            return given.astype(dtype, copy=False)
    except (OverflowError, TypeError, ValueError) as error:
        raise InputError(f"each {what} must be a number: {error}") from error


def weights_of(values: Iterable[float], count: int) -> Doubles:
    """Return `count` weights as floats."""
    if (weights := numbers_of(values, "weight")).shape != (count,):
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


def flat(values: Iterable[Any]) -> NDArray[Any]:
    """Return any sequence or tensor as an array."""
    values = values.detach().cpu() if hasattr(values, "detach") else values
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"expected a sequence with one value for each row, not {values!r}")
    array = np.asarray(values) if hasattr(values, "__array__") else as_objects(values)
    return array.astype("datetime64[us]") if array.dtype.kind == "M" else array
