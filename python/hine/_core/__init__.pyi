from collections.abc import Callable, Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from . import dense, factor, graph, hine, retrieval, skipgram, text, translate

__all__ = [
    "Csr",
    "ThreadPool",
    "__version__",
    "crc32_each",
    "dense",
    "factor",
    "graph",
    "hine",
    "retrieval",
    "skipgram",
    "text",
    "translate",
]
__version__: str

def crc32_each(pool: ThreadPool, pieces: Sequence[NDArray[np.uint8]]) -> list[int]: ...

@final
class ThreadPool:
    on_progress: Callable[[int], object] | None
    def __new__(cls, threads: int | None = None, simd: str | None = None) -> Self: ...
    @property
    def threads(self) -> int: ...
    @property
    def simd(self) -> str: ...
    @staticmethod
    def simd_levels() -> list[str]: ...

@final
class Csr:
    def __new__(
        cls,
        offsets: NDArray[np.uintp],
        columns: NDArray[np.uint32],
        values: NDArray[np.float32],
        width: int,
    ) -> Self: ...
    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def nbytes(self) -> int: ...
    @property
    def offsets(self) -> NDArray[np.uintp]: ...
    @property
    def columns(self) -> NDArray[np.uint32]: ...
    @property
    def values(self) -> NDArray[np.float32]: ...
    def row_sums(self, pool: ThreadPool) -> NDArray[np.float64]: ...
    def take(self, rows: NDArray[np.uint32]) -> Csr: ...
    def transposed(self) -> Csr: ...
    def densify(self, table: NDArray[np.float32]) -> None: ...
    def beside(self, pool: ThreadPool, larger: Csr) -> Csr: ...
    def scaled(
        self,
        pool: ThreadPool,
        row_factors: NDArray[np.float32],
        column_factors: NDArray[np.float32],
    ) -> Csr: ...
    def __getnewargs__(
        self,
    ) -> tuple[NDArray[np.uintp], NDArray[np.uint32], NDArray[np.float32], int]: ...
