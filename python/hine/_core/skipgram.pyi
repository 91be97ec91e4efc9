from collections.abc import Sequence
from typing import Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from . import Csr, Workers

__all__ = [
    "END",
    "SHARED",
    "Walker",
    "WindowTrainer",
    "alias_table",
    "deal_edges",
    "expand",
    "fold_in",
    "gather",
    "train_edges",
]

_Table: TypeAlias = NDArray[np.float32]
_Rows: TypeAlias = NDArray[np.uint32]
_Codes: TypeAlias = NDArray[np.uint16]
_Key: TypeAlias = Sequence[int]
_Rule: TypeAlias = tuple[float, int, int, float | None]
_Urn: TypeAlias = tuple[_Rows, _Table]
_Visit: TypeAlias = tuple[_Rows, _Urn, _Urn, _Urn, Sequence[int], _Key]
_Task: TypeAlias = tuple[_Table, _Table | None, Sequence[_Visit]]

END: int
SHARED: int

def gather(workers: Workers, source: _Table, rows: _Rows, out: _Table) -> None: ...
def alias_table(workers: Workers, weights: _Table) -> _Rows: ...
def deal_edges(
    workers: Workers, shard: Csr, first: int, slots: _Rows, parts: int
) -> list[tuple[_Rows, _Table]]: ...
def train_edges(
    workers: Workers, tasks: Sequence[_Task], rule: _Rule, lock_free: bool
) -> list[list[float]]: ...
def expand(workers: Workers, graph: Csr, limit: int, key: _Key) -> Csr: ...
def fold_in(
    workers: Workers, links: Csr, targets: _Table, noise: _Table, rule: _Rule, key: _Key
) -> _Table: ...

@final
class Walker:
    def __new__(
        cls,
        workers: Workers,
        graph: Csr,
        p: float = 1.0,
        q: float = 1.0,
        metapaths: tuple[_Codes, Sequence[tuple[int, int | None]]] | None = None,
    ) -> Self: ...
    def walks(self, workers: Workers, starts: _Rows, length: int, key: _Key) -> _Rows: ...
    def visits(
        self, workers: Workers, starts: _Rows, length: int, key: _Key
    ) -> NDArray[np.uint64]: ...

@final
class WindowTrainer:
    def __new__(
        cls,
        workers: Workers,
        slots: _Rows,
        classes: _Codes,
        noise: Csr,
        parts: int,
        window: tuple[int, float],
        lock_free: bool,
    ) -> Self: ...
    def train(
        self,
        workers: Workers,
        vectors: _Table,
        contexts: _Table,
        walks: _Rows,
        rule: _Rule,
        key: _Key,
    ) -> list[float]: ...
