from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import Workers
from .graph import _Edges

__all__ = ["distances", "rank", "train"]

_Floats: TypeAlias = NDArray[np.float32]
_Model: TypeAlias = tuple[_Floats, _Floats, _Floats, str, int]

def train(
    workers: Workers, edges: _Edges, relations: int, settings: dict[str, Any]
) -> tuple[_Floats, _Floats, _Floats]: ...
def distances(workers: Workers, model: _Model, edges: _Edges) -> _Floats: ...
def rank(
    workers: Workers, model: _Model, test: _Edges, known: _Edges, candidates: NDArray[np.uint32]
) -> NDArray[np.float64]: ...
