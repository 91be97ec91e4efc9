from collections.abc import Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from . import Csr, ThreadPool

__all__ = ["ANY", "Index", "Ranker", "end_counts", "end_types", "solve_rows"]
ANY: int

type _Rows = NDArray[np.uint32]
type _Floats = NDArray[np.float32]
type _Context = tuple[Index, _Floats]

@final
class Index:
    def __new__(
        cls,
        pool: ThreadPool,
        types: NDArray[np.uint16],
        edges: tuple[_Rows, _Rows, NDArray[np.uint16]],
        directed: Sequence[bool],
    ) -> Self: ...
    def degrees(self, step: int) -> _Rows: ...
    def rows(self, nodes: _Rows, step: int) -> Csr: ...
    def joining_paths(
        self, pool: ThreadPool, pairs: tuple[_Rows, _Rows], direct: int, longest: int
    ) -> list[list[tuple[list[int], float]]]: ...
    def bridges(
        self, pool: ThreadPool, pairs: tuple[_Rows, _Rows], paths: Sequence[Sequence[int]]
    ) -> list[tuple[int | None, int, list[int]]]: ...
    def duplicates(self, pool: ThreadPool, nodes: _Rows, threshold: float, k: int) -> Csr: ...
    def similar(
        self,
        pool: ThreadPool,
        vectors: tuple[_Floats, _Floats, float],
        nodes: tuple[_Rows, NDArray[np.bool_]],
        lists: tuple[Csr, Csr],
        k: int,
    ) -> Csr: ...

@final
class Ranker:
    def __new__(
        cls,
        known: Sequence[int],
        wanted: Sequence[bool],
        paths: Sequence[Sequence[int]],
        weights: tuple[Sequence[float], Sequence[float]],
        popular: _Rows,
        low_rank: tuple[_Rows, _Floats, float],
    ) -> Self: ...
    def describe(
        self, pool: ThreadPool, context: _Context, askers: _Rows, hidden: Csr, more: Csr
    ) -> tuple[_Rows, _Rows, _Rows, _Floats]: ...
    def score(
        self, pool: ThreadPool, context: _Context, askers: _Rows, targets: Csr
    ) -> _Floats: ...
    def rank(
        self, pool: ThreadPool, context: _Context, askers: _Rows, limits: tuple[_Rows, Csr], k: int
    ) -> Csr: ...

def end_counts(
    pool: ThreadPool, nodes: int, edges: tuple[_Rows, _Rows, NDArray[np.uint16]]
) -> _Rows: ...
def end_types(
    pool: ThreadPool, types: NDArray[np.uint16], edges: tuple[_Rows, _Rows, NDArray[np.uint16]]
) -> list[tuple[int, int, int]]: ...
def solve_rows(pool: ThreadPool, links: Csr, fixed: _Floats, alpha: float) -> _Floats: ...
