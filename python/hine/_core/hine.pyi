from typing import Protocol, TypeAlias, type_check_only

import numpy as np
from numpy.typing import NDArray

from . import Csr, Workers

__all__ = [
    "GRADIENT_UNIT",
    "count_tokens",
    "first_tokens",
    "mirror",
    "resample_theta",
    "resample_tokens",
]
GRADIENT_UNIT: float

_Floats: TypeAlias = NDArray[np.float32]
_Codes: TypeAlias = NDArray[np.uint16]
_Sums: TypeAlias = NDArray[np.int64]

@type_check_only
class _Shard(Protocol):
    @property
    def adjacency(self) -> Csr: ...
    @property
    def first(self) -> int: ...
    @property
    def start(self) -> int: ...

@type_check_only
class _Sweep(Protocol):
    seed: int
    index: int
    eta: _Floats | None
    as_printed: bool
    beta: float
    nodes: int
    floor: float
    unit: float

def mirror(workers: Workers, tokens: Csr) -> NDArray[np.uint32]: ...
def first_tokens(workers: Workers, shard: _Shard, theta: Csr, seed: int) -> _Codes: ...
def count_tokens(workers: Workers, tokens: Csr, z: _Codes, dim: int) -> Csr: ...
def resample_theta(
    workers: Workers,
    shard: _Shard,
    sweep: _Sweep,
    theta: Csr,
    z: _Codes,
    mirror: NDArray[np.uint32],
    classes: _Codes,
    guides: Csr | None,
    mean: _Floats | None,
) -> tuple[Csr, _Floats, tuple[_Sums, _Sums, int, int]]: ...
def resample_tokens(
    workers: Workers,
    shard: _Shard,
    sweep: _Sweep,
    theta: Csr,
    z: _Codes,
    evidence: _Floats,
    totals: _Floats,
) -> tuple[_Codes, tuple[int, int]]: ...
