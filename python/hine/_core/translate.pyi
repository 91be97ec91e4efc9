from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

from . import ThreadPool
from .graph import _Edges

__all__ = ["Bonuses", "distances", "find_rules", "rank", "train"]

type _Floats = NDArray[np.float32]
type _Model = tuple[_Floats, _Floats, _Floats, str, int, Bonuses | None]

@final
class Bonuses:
    def __new__(
        cls,
        pool: ThreadPool,
        edges: _Edges,
        rules: NDArray[np.int32],
        confidences: _Floats,
        most: float,
    ) -> Self: ...

def find_rules(pool: ThreadPool, edges: _Edges) -> tuple[NDArray[np.int32], _Floats]: ...
def train(
    pool: ThreadPool, edges: _Edges, relations: int, settings: dict[str, Any]
) -> tuple[_Floats, _Floats, _Floats]: ...
def distances(pool: ThreadPool, model: _Model, edges: _Edges) -> _Floats: ...
def rank(
    pool: ThreadPool, model: _Model, test: _Edges, known: _Edges, candidates: NDArray[np.uint32]
) -> NDArray[np.float64]: ...
