from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import Csr, Workers

__all__ = ["nearest", "smooth"]

_Table: TypeAlias = NDArray[np.float32]

def smooth(workers: Workers, graph: Csr, first: int, vectors: _Table, out: _Table) -> None: ...
def nearest(
    workers: Workers,
    queries: _Table,
    vectors: _Table,
    candidates: NDArray[np.uint32],
    k: int,
    cosine: bool,
) -> tuple[NDArray[np.uint32], _Table]: ...
