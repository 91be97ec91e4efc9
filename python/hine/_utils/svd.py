"""Randomised SVD (Halko et al., 2011) of a square matrix that is known only by its products.

The work on long tables is done in Rust, because BLAS would add in an order that depends on its own
threads. LAPACK sees only small square matrices, on one thread.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hine import _core
from hine._utils.arrays import Doubles, Floats, aligned_zeros, one_blas_thread
from hine._utils.display import progress

type Product = Callable[[Floats, bool], Floats]
"""Returns the matrix times a table or, given True, its transpose times the table."""


def sparse_product(pool: _core.ThreadPool, bands: Sequence[_core.Csr]) -> Product:
    """Return the product with the square matrix whose rows are those of `bands`."""

    def product(table: Floats, transposed: bool) -> Floats:
        out = aligned_zeros(*table.shape)
        _core.factor.multiply(pool, bands, table, out, transposed=transposed)
        return out

    return product


def sketch_width(rank: int, size: int) -> int:
    """Return how many random columns are drawn: some to spare, in whole SIMD vectors."""
    return -(-min(rank + 10, size) // 16) * 16


def svd_memory(rank: int, size: int) -> float:
    """Estimate the bytes that `randomised_svd` allocates."""
    width = sketch_width(rank, size)
    return 4.0 * 3 * size * width + 8.0 * width * min(size / 4 + 6 * width, 22 * width)


def randomised_svd(
    pool: _core.ThreadPool,
    product: Product,
    size: int,
    rank: int,
    *,
    iterations: int,
    random: np.random.Generator,
) -> tuple[Floats, Doubles, Floats]:
    """Return U, σ and V for the `rank` largest singular values, or all `size` if that is less.

    Beyond the matrix's own rank, values and vectors are zero.
    """
    right = aligned_zeros(size, sketch_width(rank, size))
    _core.dense.initialise(pool, right, right.shape[1], [int(random.integers(2**63))])
    with progress("factorising", iterations + 1) as advance:
        for _ in range(iterations + 1):
            left = product(right, False)
            _orthonormalise(pool, left)
            right = product(left, True)
            values, rotation = _orthonormalise(pool, right)
            advance(1)
    _core.factor.combine(pool, left, rotation)
    kept = min(rank, size)
    return left[:, :kept], values[:kept], right[:, :kept]


def principal_axes(
    pool: _core.ThreadPool,
    points: Any,
    count: int,
    random: np.random.Generator,
    iterations: int = 0,
) -> tuple[Doubles, Floats]:
    """Return the largest sums of squares of dense or sparse rows, and their directions."""

    def scatter(table: Floats, transposed: bool) -> Floats:
        return np.ascontiguousarray(points.T @ (points @ table))

    with one_blas_thread():
        _, sums, axes = randomised_svd(
            pool, scatter, points.shape[1], count, iterations=iterations, random=random
        )
    return sums, np.ascontiguousarray(axes)


def _orthonormalise(pool: _core.ThreadPool, table: Floats) -> tuple[Doubles, Floats]:
    """Replace `table` with its left singular vectors, and return the values and the right ones."""
    gram = _core.factor.gram(pool, table)
    with one_blas_thread():
        squares, vectors = np.linalg.eigh(gram)
    squares, vectors = squares[::-1], vectors[:, ::-1]
    above_noise = squares > max(1e-11 * squares[0], 1e-60)
    values = np.sqrt(np.where(above_noise, squares, 0))
    inverses = np.divide(1, values, out=np.zeros_like(values), where=above_noise)
    _core.factor.combine(pool, table, np.ascontiguousarray(vectors * inverses, np.float32))
    return values, np.ascontiguousarray(vectors * above_noise, np.float32)
