from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import Csr, Workers

__all__ = ["adjacency", "merge"]

_Rows: TypeAlias = NDArray[np.uint32]
_Weights: TypeAlias = NDArray[np.float64] | None
_Edges: TypeAlias = tuple[int, _Rows, _Rows, NDArray[np.uint16] | None, _Weights]

def merge(workers: Workers, edges: _Edges) -> tuple[_Rows, _Rows, NDArray[np.uint16], _Weights]: ...
def adjacency(workers: Workers, edges: _Edges, both_ways: Sequence[bool]) -> Csr: ...
