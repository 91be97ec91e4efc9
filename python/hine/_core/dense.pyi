from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from . import Csr, ThreadPool

__all__ = [
    "SUM_UNIT",
    "group_sums",
    "initialise",
    "largest_shares",
    "log_ratios",
    "nearest",
    "pack",
    "product_rows",
    "smooth",
    "subtract",
    "unpack",
]
SUM_UNIT: float

type _Table = NDArray[np.float32]
type _Strip = NDArray[np.uint32]

def initialise(pool: ThreadPool, table: _Table, dim: int, key: Sequence[int]) -> None: ...
def pack(pool: ThreadPool, vectors: _Table, first: int, strip: _Strip, half: bool) -> None: ...
def unpack(pool: ThreadPool, vectors: _Table, first: int, strip: _Strip, half: bool) -> None: ...
def smooth(
    pool: ThreadPool, graph: Csr, strip: _Strip, out: _Strip, smoothing: tuple[float, bool]
) -> None: ...
def log_ratios(pool: ThreadPool, table: _Table, scales: _Table) -> None: ...
def subtract(pool: ThreadPool, table: _Table, centre: _Table, unit: bool) -> None: ...
def nearest(
    pool: ThreadPool,
    queries: _Table,
    vectors: _Table,
    candidates: NDArray[np.uint32],
    k: int,
    cosine: bool,
) -> tuple[NDArray[np.uint32], _Table]: ...
def group_sums(
    pool: ThreadPool, vectors: _Table, groups: NDArray[np.uint32], count: int
) -> NDArray[np.int64]: ...
def largest_shares(
    pool: ThreadPool, vectors: _Table, most: NDArray[np.uint32], least: float
) -> Csr: ...
def product_rows(pool: ThreadPool, left: Csr, rows: NDArray[np.uint32], right: Csr) -> _Table: ...
