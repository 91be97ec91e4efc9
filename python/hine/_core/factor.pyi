from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import Csr, Workers

__all__ = ["combine", "gram", "log_transitions", "multiply", "multiply_add"]

_Table: TypeAlias = NDArray[np.float32]

def multiply(
    workers: Workers, bands: Sequence[Csr], vectors: _Table, out: _Table, *, transposed: bool
) -> None: ...
def multiply_add(
    workers: Workers, factor: float, matrix: Csr, vectors: _Table, term: _Table, out: _Table
) -> None: ...
def gram(workers: Workers, vectors: _Table) -> NDArray[np.float64]: ...
def combine(workers: Workers, vectors: _Table, mix: _Table) -> None: ...
def log_transitions(
    workers: Workers, transposed: Csr, columns: NDArray[np.uint32], steps: int, beta: float
) -> list[Csr]: ...
