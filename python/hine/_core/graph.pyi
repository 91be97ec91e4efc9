from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from . import Csr, ThreadPool

__all__ = ["adjacency", "components", "merge"]

type _Rows = NDArray[np.uint32]
type _Weights = NDArray[np.float64] | None
type _Edges = tuple[int, _Rows, _Rows, NDArray[np.uint16] | None, _Weights]

def merge(pool: ThreadPool, edges: _Edges) -> tuple[_Rows, _Rows, NDArray[np.uint16], _Weights]: ...
def adjacency(pool: ThreadPool, edges: _Edges, both_ways: Sequence[bool]) -> Csr: ...
def components(pool: ThreadPool, graph: Csr) -> _Rows: ...
