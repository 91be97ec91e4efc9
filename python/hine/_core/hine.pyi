from typing import Protocol, type_check_only

import numpy as np
from numpy.typing import NDArray

from . import Csr, ThreadPool

__all__ = [
    "GRADIENT_UNIT",
    "count_tokens",
    "expected_theta",
    "first_tokens",
    "mirror",
    "resample_theta",
    "resample_tokens",
]
GRADIENT_UNIT: float

type _Floats = NDArray[np.float32]
type _Codes = NDArray[np.uint16]
type _Sums = NDArray[np.int64]

@type_check_only
class _Shard(Protocol):
    @property
    def adjacency(self) -> Csr: ...
    @property
    def nodes(self) -> NDArray[np.uint32]: ...

@type_check_only
class _Sweep(Protocol):
    seed: int
    index: int
    eta: _Floats | None
    as_printed: bool
    beta: float
    nodes: int
    floor: float
    prior_tokens: float
    unit: float

def mirror(pool: ThreadPool, tokens: Csr) -> NDArray[np.uint32]: ...
def first_tokens(pool: ThreadPool, shard: _Shard, theta: Csr, seed: int) -> _Codes: ...
def count_tokens(pool: ThreadPool, tokens: Csr, z: _Codes, dim: int) -> Csr: ...
def resample_theta(
    pool: ThreadPool,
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
    pool: ThreadPool,
    shard: _Shard,
    sweep: _Sweep,
    theta: Csr,
    z: _Codes,
    evidence: _Floats | None,
    totals: _Floats,
    boosts: _Floats,
) -> tuple[_Codes, tuple[int, int]]: ...
def expected_theta(
    pool: ThreadPool,
    tokens: Csr,
    theta: NDArray[np.uint32],
    guides: Csr | None,
    inverse_shares: _Floats,
    prior_tokens: float,
    out: _Floats,
) -> None: ...
