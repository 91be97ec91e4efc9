"""Array types and the few operations on them that every layer needs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Doubles = NDArray[np.float64]
type Rows = NDArray[np.uint32]
type Codes = NDArray[np.uint16]
type Objects = NDArray[np.object_]
type Mask = NDArray[np.bool_]

_CACHE_LINE = 64


def aligned_zeros(rows: int, width: int) -> Floats:
    """Return a table of zeros that starts on a cache line."""
    buffer = np.zeros(rows * width + _CACHE_LINE // 4, np.float32)
    start = -buffer.ctypes.data % _CACHE_LINE // 4
    return buffer[start : start + rows * width].reshape(rows, width)


def row_blocks(rows: int, width: int = 1) -> Iterator[slice]:
    """Cut a table's rows into slices whose temporaries stay in the cache."""
    step = max(1, 2**18 // max(width, 1))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def largest_first(values: NDArray[np.floating], k: int) -> NDArray[np.intp]:
    """Return the positions of the `k` largest values. Of equal ones, the earlier comes first."""
    least = np.partition(values, -k)[-k] if len(values) > k else -np.inf
    kept = np.flatnonzero(values >= least)
    return kept[np.argsort(-values[kept], kind="stable")[:k]]


def in_parallel(threads: int, work: Callable[[slice], object], blocks: Iterable[slice]) -> None:
    """Call `work` on each block of rows, on several threads."""
    blocks = list(blocks)
    if threads == 1 or len(blocks) < 4:
        for block in blocks:
            work(block)
    else:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, blocks))


@cache
def _thread_pools() -> Any:
    """Find the thread pools of the loaded libraries, which takes longer than a small product."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold NumPy's products to one thread, so that they add in one order on any number of cores."""
    with _thread_pools().limit(limits=1):
        yield


def scale_to_unit_length[Float: (np.float32, np.float64)](table: NDArray[Float]) -> NDArray[Float]:
    """Scale each row in place to length 1, leaving rows of zeros alone, and return the table."""
    for rows in row_blocks(*table.shape):
        block = table[rows]
        lengths = np.sqrt(np.einsum("ij,ij->i", block, block))
        block /= np.where(lengths > 0, lengths, 1)[:, None]
    return table


def as_objects(values: Iterable[Any]) -> Objects:
    """Return a flat array of plain Python objects. Tuples stay whole."""
    if isinstance(values, np.ndarray) and values.ndim == 1:
        return values.astype(object, copy=False)
    objects = np.fromiter(values, object)
    if any(
        hasattr(kind, "item") for kind in set(map(type, objects))
    ):  # NumPy's and torch's scalars
        return np.fromiter((v.item() if getattr(v, "ndim", 1) == 0 else v for v in objects), object)
    return objects


def sorted_distinct(values: NDArray[Any]) -> NDArray[Any]:
    """Return ``np.unique(values)``. It sorts, which for many numbers is quicker than hashing."""
    values = np.sort(values, axis=None)
    is_first = np.ones(len(values), bool)
    is_first[1:] = values[1:] != values[:-1]
    return np.asarray(values[is_first])


def is_among(values: NDArray[Any], others: NDArray[Any]) -> Mask:
    """Return ``np.isin(values, others)``, quickly even for numbers that lie far apart."""
    if not len(others := np.sort(others)):
        return np.zeros(len(values), bool)
    return np.asarray(others.take(np.searchsorted(others, values), mode="clip") == values)


def scramble(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Return a hash of each number that looks random: the output function of SplitMix64."""
    mixed = values + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def centred_units[Float: (np.float32, np.float64)](
    table: NDArray[Float], centre: NDArray[Float] | None = None
) -> NDArray[Float]:
    """Scale the rows to unit length, centre the columns, and scale the rows again, in place.

    The `centre` is by default the mean of the unit rows.
    """
    scale_to_unit_length(table)
    table -= table.mean(axis=0) if centre is None else centre
    # What is left of a row that equals the centre is rounding error, which scaling would blow up.
    table[np.abs(table).max(axis=1) < 64 * np.finfo(table.dtype).eps] = 0
    return scale_to_unit_length(table)
