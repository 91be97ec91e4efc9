"""Results as dataframes."""

import importlib
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from hine.errors import MissingExtraError, ParameterError


def to_frame(columns: Mapping[str, NDArray[Any]], backend: str) -> Any:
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
