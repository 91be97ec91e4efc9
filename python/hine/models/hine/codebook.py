"""From a node's features to a few helper nodes: its words, and its nearest codewords."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._core import Csr, ThreadPool
from hine._utils.arrays import (
    Floats,
    Rows,
    in_parallel,
    one_blas_thread,
    row_blocks,
    scale_to_unit_length,
)
from hine._utils.svd import principal_axes
from hine.graph.features import Features
from hine.models.hine.kmeans import k_means

WIDTH = 128
"""Wider features are reduced to their first principal components."""
CODEWORDS, NEAREST = 256, 12
_SAMPLE, _MOST_WORDS = 16_384, 20_000
_NARROW = 64
"""Up to this many dense columns count as measurements, each of which is ranked."""
_EMPHASIS = 0.4
"""The power of a direction's likeness between neighbours, by which it is stretched."""


@dataclass(frozen=True)
class Codebook:
    """How one block of features is read. A model file holds these fields.

    Attributes
    ----------
    width : int
    types : list of str
        The types of the nodes that had these features.
    words : array of int, or None
        For counts, the columns that two or more nodes have. Each becomes a word node.
    columns, scales : array
        The columns that are reduced. For counts, each one's inverse document frequency; for narrow
        dense features, its quantiles; for wide ones, its mean and its standard deviation.
    axes, centre, size : array, array, float
        The principal components, the rows' mean along them, and their typical distance from it.
    stretch, codewords : array
        What reduced rows are multiplied by, and the centres that they are then compared with.
    """

    width: int
    types: list[str]
    words: Rows | None
    columns: Rows
    scales: Floats
    axes: Floats | None = None
    centre: Floats | None = None
    size: float = 1
    stretch: Floats | None = None
    codewords: Floats | None = None

    @classmethod
    def start(
        cls, pool: ThreadPool, block: Features, types: list[str], random: np.random.Generator
    ) -> Codebook:
        """Return a codebook that can `reduce`, and has no codewords yet."""
        sample = block.matrix[np.sort(random.permutation(len(block.rows))[:_SAMPLE])]
        if _are_counts(sample):
            counts = _sparse(block.matrix)
            holders = np.bincount(counts.indices, minlength=block.width)
            words = np.flatnonzero((holders > 1) & (counts.data.min(initial=0) >= 0)).astype(
                np.uint32
            )
            columns = np.sort(np.argsort(-holders, kind="stable")[:_MOST_WORDS]).astype(np.uint32)
            rarities = 1 + np.log((len(block.rows) + 1) / (holders[columns] + 1), dtype=np.float32)
            book = cls(block.width, types, words, columns, rarities)
        else:
            book = cls(block.width, types, None, np.zeros(0, np.uint32), _column_scales(sample))
        if (points := book._normalised(sample)).shape[1] > WIDTH:
            book = replace(book, axes=principal_axes(pool, points, WIDTH, random, iterations=1)[1])
        reduced = book.reduce(pool, sample)
        return replace(
            book, centre=reduced.mean(axis=0), size=float(np.sqrt(reduced.var(axis=0).sum()))
        )

    def _normalised(self, matrix: Any) -> Any:
        """Return TF-IDF rows for counts, and else standard scores, which are 0 where missing."""
        if self.words is not None:
            weighted = _sparse(matrix)[:, self.columns]
            weighted.data *= self.scales[weighted.indices]
            return weighted
        table = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
        if self.width > _NARROW:
            table = (table - self.scales[0]) / self.scales[1]
            return np.where(table == table, table.clip(-5, 5), np.float32(0))
        return np.stack([*map(_normal_scores, table.T, self.scales.T, strict=True)], axis=1)

    def reduce(self, pool: ThreadPool, matrix: Any) -> Floats:
        """Return centred rows of at most `WIDTH` numbers."""
        width = self.axes.shape[1] if self.axes is not None else len(self.columns) or self.width
        reduced = np.empty((matrix.shape[0], width), np.float32)

        def fill(rows: slice) -> None:
            points = self._normalised(matrix[rows])
            points = points if self.axes is None else points @ self.axes
            reduced[rows] = points if isinstance(points, np.ndarray) else points.toarray()
            if self.words is not None:
                scale_to_unit_length(reduced[rows])
            if self.centre is not None:
                reduced[rows] -= self.centre * reduced[rows].any(axis=1, keepdims=True)
                reduced[rows] /= self.size or 1

        with one_blas_thread():
            in_parallel(pool.threads, fill, row_blocks(len(reduced), 2 * width))
        return reduced

    def with_codewords(
        self, pool: ThreadPool, points: Floats, around: Floats, random: np.random.Generator
    ) -> Codebook:
        """Place codewords among reduced `points`, given the mean row `around` each in the graph."""
        with one_blas_thread():
            variances, axes = np.linalg.eigh(points.T.astype(float) @ points)
            roots = np.sqrt(np.maximum(variances, 0) + 1e-3 * variances.mean() + 1e-30)
            shared = (axes / roots).T @ (points.T @ around) @ (axes / roots)
            likeness, turns = np.linalg.eigh(shared + shared.T)
            gains = np.maximum(likeness / max(likeness.max(), 1e-30), 0.01) ** _EMPHASIS
            stretch = (axes / roots) @ (turns * gains) @ turns.T @ (axes * roots).T
            stretch /= np.sqrt(np.mean(np.sum((points @ stretch) ** 2, axis=1))) or 1
        book = replace(self, stretch=np.ascontiguousarray(stretch, np.float32))
        units, count = book._units(pool, points), min(CODEWORDS, max(len(points) // 4, 2))
        shares = np.full(len(units), 1 / len(units), np.float32)
        return replace(book, codewords=k_means(pool, units, shares, count, [], random))

    def _units(self, pool: ThreadPool, reduced: Floats) -> Floats:
        """Stretch rows, and put them on a sphere. A constant column keeps their lengths apart."""
        assert self.stretch is not None
        _core.factor.combine(pool, stretched := reduced.copy(), self.stretch)
        constant = np.full((len(reduced), 1), reduced.shape[1] ** -0.5, np.float32)
        return scale_to_unit_length(np.hstack([stretched, constant]))

    def nearest(self, pool: ThreadPool, reduced: Floats) -> Csr:
        """Return each row's nearest codewords, best first, and their lead over the next."""
        assert self.codewords is not None
        every = np.arange(len(self.codewords), dtype=np.uint32)
        count = min(NEAREST, max(len(every) // 8, 1), len(every) - 1)
        found, gaps = (
            np.empty((len(reduced), count), np.uint32),
            np.empty((len(reduced), count), np.float32),
        )
        for rows in row_blocks(len(reduced), 8):
            near, cosines = _core.dense.nearest(
                pool, self._units(pool, reduced[rows]), self.codewords, every, count + 1, False
            )
            found[rows], gaps[rows] = near[:, :-1], cosines[:, :-1] - cosines[:, -1:] + 1e-6
        has_any = reduced.any(axis=1)
        offsets = np.concatenate([[0], np.cumsum(has_any * count)]).astype(np.uintp)
        return Csr(offsets, found[has_any].ravel(), gaps[has_any].ravel(), len(every))

    def counts(self, matrix: Any) -> Csr:
        """Return each row's counts of the word nodes."""
        own = _sparse(matrix)[:, self.words]
        values = np.maximum(own.data, np.float32(1e-30))
        return Csr(own.indptr.astype(np.uintp), own.indices.astype(np.uint32), values, own.shape[1])


def _are_counts(sample: Any) -> bool:
    """Say whether rows are sparse, or else mostly zeros and never negative, as PyG holds counts."""
    if not isinstance(sample, np.ndarray):
        return bool(sample.nnz < 0.5 * sample.shape[0] * sample.shape[1] or sample.data.min() >= 0)
    is_thin = np.count_nonzero(sample) < sample.size / 5
    return bool(sample.shape[1] >= 32 and sample.min() >= 0 and is_thin)


def _sparse(matrix: Any) -> Any:
    from scipy.sparse import csr_array

    return csr_array(np.nan_to_num(matrix)) if isinstance(matrix, np.ndarray) else matrix


def _column_scales(sample: Any) -> Floats:
    """Return each column's quantiles or, for a wide table, its mean and its standard deviation."""
    table = np.array(sample if isinstance(sample, np.ndarray) else sample.toarray(), np.float64)
    table[:, np.isnan(table).all(axis=0)] = 0
    if table.shape[1] <= _NARROW:
        return np.nanquantile(table, np.linspace(0, 1, 101), axis=0).astype(np.float32)
    deviations = np.nanstd(table, axis=0)
    return np.array(
        [np.nanmean(table, axis=0), np.where(deviations > 0, deviations, 1)], np.float32
    )


def _normal_scores(values: Floats, quantiles: Floats) -> NDArray[np.floating]:
    """Return where each value's rank lies in a normal distribution, or 0 if it is missing."""
    from scipy.special import ndtri

    distinct, ties = np.unique(quantiles, return_inverse=True)
    scores = ndtri((np.arange(len(quantiles)) + 0.5) / len(quantiles))
    found = np.interp(values, distinct, np.bincount(ties, scores) / np.bincount(ties))
    return np.where(np.isnan(values), 0, found).astype(np.float32)
