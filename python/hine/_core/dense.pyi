from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import Csr, Workers

__all__ = [
    "SUM_UNIT",
    "copy_columns",
    "group_sums",
    "initialise",
    "largest_shares",
    "nearest",
    "product_rows",
    "smooth",
]
SUM_UNIT: float

_Table: TypeAlias = NDArray[np.float32]

def initialise(workers: Workers, table: _Table, dim: int, key: Sequence[int]) -> None: ...
def smooth(workers: Workers, graph: Csr, first: int, vectors: _Table, out: _Table) -> None: ...
def nearest(
    workers: Workers,
    queries: _Table,
    vectors: _Table,
    candidates: NDArray[np.uint32],
    k: int,
    cosine: bool,
) -> tuple[NDArray[np.uint32], _Table]: ...
def group_sums(
    workers: Workers, vectors: _Table, groups: NDArray[np.uint32], count: int
) -> NDArray[np.int64]: ...
def largest_shares(workers: Workers, vectors: _Table, most: NDArray[np.uint32]) -> Csr: ...
def product_rows(workers: Workers, left: Csr, rows: NDArray[np.uint32], right: Csr) -> _Table: ...
def copy_columns(
    workers: Workers, source: _Table, first: int, target: _Table, place: int
) -> None: ...
