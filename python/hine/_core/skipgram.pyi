from collections.abc import Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from . import Csr, ThreadPool

__all__ = [
    "SHARED",
    "Walker",
    "WindowTrainer",
    "alias_table",
    "bucket_edges",
    "expand",
    "fold_in",
    "gather",
    "train_edges",
]

type _Table = NDArray[np.float32]
type _Rows = NDArray[np.uint32]
type _Codes = NDArray[np.uint16]
type _Key = Sequence[int]
type _Rule = tuple[float, int, int, float | None]
type _AliasTable = tuple[_Rows, _Table]
type _Visit = tuple[_Rows, _AliasTable, _AliasTable, _AliasTable, Sequence[int], _Key]
type _Task = tuple[_Table, _Table | None, Sequence[_Visit]]

SHARED: int

def gather(pool: ThreadPool, source: _Table, rows: _Rows, out: _Table) -> None: ...
def alias_table(pool: ThreadPool, weights: _Table) -> _Rows: ...
def bucket_edges(
    pool: ThreadPool, shard: Csr, first: int, slots: _Rows, parts: int
) -> list[tuple[_Rows, _Table]]: ...
def train_edges(
    pool: ThreadPool, tasks: Sequence[_Task], rule: _Rule, lock_free: bool
) -> list[list[float]]: ...
def expand(pool: ThreadPool, graph: Csr, limit: int, key: _Key) -> Csr: ...
def fold_in(
    pool: ThreadPool, links: Csr, targets: _Table, noise: _Table, rule: _Rule, key: _Key
) -> _Table: ...

@final
class Walker:
    def __new__(
        cls,
        pool: ThreadPool,
        graph: Csr,
        p: float = 1.0,
        q: float = 1.0,
        metapaths: tuple[_Codes, Sequence[tuple[int, int | None]]] | None = None,
    ) -> Self: ...
    def walks(self, pool: ThreadPool, starts: _Rows, length: int, key: _Key) -> _Rows: ...
    def visits(
        self, pool: ThreadPool, starts: _Rows, length: int, key: _Key
    ) -> NDArray[np.uint64]: ...

@final
class WindowTrainer:
    def __new__(
        cls,
        pool: ThreadPool,
        slots: _Rows,
        classes: _Codes,
        noise: Csr,
        parts: int,
        window: tuple[int, float],
        lock_free: bool,
    ) -> Self: ...
    def train(
        self,
        pool: ThreadPool,
        vectors: _Table,
        contexts: _Table,
        walks: _Rows,
        rule: _Rule,
        key: _Key,
    ) -> list[float]: ...
