from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from . import Csr, ThreadPool

__all__ = ["add_low_rank", "combine", "gram", "log_transitions", "multiply", "multiply_add"]

type _Table = NDArray[np.float32]

def multiply(
    pool: ThreadPool, bands: Sequence[Csr], vectors: _Table, out: _Table, *, transposed: bool
) -> None: ...
def multiply_add(
    pool: ThreadPool, factor: float, matrix: Csr, vectors: _Table, term: _Table, out: _Table
) -> None: ...
def gram(pool: ThreadPool, vectors: _Table) -> NDArray[np.float64]: ...
def combine(pool: ThreadPool, vectors: _Table, mix: _Table) -> None: ...
def log_transitions(
    pool: ThreadPool, transposed: Csr, columns: NDArray[np.uint32], steps: int, beta: float
) -> list[Csr]: ...
def add_low_rank(pool: ThreadPool, vectors: _Table, left: _Table, right: _Table) -> None: ...
