from collections.abc import Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from . import ThreadPool

__all__ = [
    "CellWriter",
    "Numbering",
    "Scanner",
    "format_rows",
    "number_integers",
    "number_strings",
    "split",
]

type _Codes = NDArray[np.uint32]
type _Dialect = tuple[str, str | None, int | None]

@final
class CellWriter:
    def __new__(cls, columns: Sequence[Sequence[str]]) -> Self: ...
    def join(self, pool: ThreadPool, codes: Sequence[_Codes], delimiter: str) -> list[bytes]: ...

@final
class Numbering:
    def __new__(cls) -> Self: ...
    def __len__(self) -> int: ...
    def add(self, pool: ThreadPool, texts: list[str]) -> _Codes: ...
    def take(self, codes: _Codes) -> NDArray[np.object_]: ...

@final
class Scanner:
    def __new__(
        cls,
        parts: _Dialect,
        lines_before: int,
        widths: tuple[int, int],
        groups: Sequence[Sequence[int]],
        numbers: tuple[Sequence[int], str, str | None, bool],
        marks: tuple[bool | None, bool],
    ) -> Self: ...
    def feed(
        self, pool: ThreadPool, text: str
    ) -> tuple[list[_Codes], NDArray[np.float64], _Codes]: ...
    def values(self) -> list[NDArray[np.object_]]: ...
    def line_of(self, row: int) -> int: ...
    @property
    def counts(self) -> tuple[int, int, int]: ...
    @property
    def nbytes(self) -> int: ...

def split(text: str, parts: _Dialect, most: int) -> list[tuple[int, list[str]]]: ...
def number_integers(pool: ThreadPool, values: NDArray[np.uint64]) -> _Codes: ...
def number_strings(
    pool: ThreadPool, columns: Sequence[tuple[NDArray[np.uintp], NDArray[np.uint8]]]
) -> tuple[_Codes, NDArray[np.object_]]: ...
def format_rows(
    pool: ThreadPool, prefixes: Sequence[str], vectors: NDArray[np.float32], delimiter: str
) -> list[bytes]: ...
