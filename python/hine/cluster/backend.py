"""The backend of a fit on a Dask cluster. `hine.models.backend` says what each operation does."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._core import Csr, ThreadPool
from hine._utils.arrays import Doubles, Floats, Rows, aligned_zeros
from hine._utils.files import PathLike
from hine.cluster.chain import ClusterChain
from hine.cluster.graphs import PartitionedGraph, even_runs
from hine.cluster.parts import check_parts_folder, write_parts
from hine.cluster.sgd import ClusterEdgeSgd
from hine.cluster.shards import Parts, Placement, Shard, Shards
from hine.cluster.tasks import Tasks
from hine.embedding import Embedding
from hine.errors import ParameterError
from hine.graph import Graph
from hine.graph.nodes import Nodes
from hine.models.backend import AnyGraph, Client
from hine.models.skipgram.partition import Partition
from hine.models.smoothing import Smoothing, new_strip
from hine.models.weights import adjacency, scaled_weights

_STRIP = 128
"""The most columns that are smoothed at once. Wide strips make for few, large tasks."""


class ClusterBackend(AbstractContextManager["ClusterBackend"]):
    """A backend whose tables are lists of futures, one for each shard.

    Operations that return a table only submit tasks, so the workers run on without waiting for this
    process. With `out`, the workers write the result to that folder.
    """

    def __init__(self, client: Client, threads: int | None, out: PathLike | None) -> None:
        self.tasks, self.pool, self._out = Tasks(client, threads), ThreadPool(threads), out
        if out is not None:
            check_parts_folder(out)

    def __exit__(self, *error: object) -> None:
        vars(self).clear()  # Dask frees a result once its future is dropped.

    def load(self, graph: AnyGraph, scales: Doubles, *, symmetric: bool) -> None:
        if isinstance(graph, Graph):
            weights = scaled_weights(graph, scales)
            self.load_matrix(adjacency(self.pool, graph, weights, symmetric=symmetric))
            return
        assert isinstance(graph, PartitionedGraph)
        self._place(graph.bounds)
        self._hold(graph.rows(scales, symmetric=symmetric))

    def load_matrix(self, adjacency: Csr) -> None:
        self._place(even_runs(np.diff(adjacency.offsets), self.tasks.places))
        self._hold(self.placement.distribute(adjacency))

    def _place(self, bounds: list[int]) -> None:
        """Share out the nodes. Tables outlive a matrix, so a second keeps the first's shards."""
        if "placement" not in vars(self):
            self.placement, self._bounds = Placement.of_runs(self.tasks, bounds), bounds

    def _hold(self, rows: Parts) -> None:
        self._rows = rows
        for name in "_shards", "_degrees":
            vars(self).pop(name, None)

    @cached_property
    def _shards(self) -> Shards:
        return Shards(self.placement, self._rows)

    @cached_property
    def _degrees(self) -> Rows:
        degrees: Rows = self.collect(self.map(_row_lengths, self._rows))
        return degrees

    def matrix(self, purpose: str) -> Csr:
        raise ParameterError(f"{purpose} needs the whole graph, so not a cluster")

    def degrees(self) -> Rows:
        return self._degrees

    def column_counts(self) -> NDArray[np.int64]:
        return np.asarray(self.total(_column_counts, self._rows), np.int64)

    def strengths(self) -> Doubles:
        strengths: Doubles = self.collect(self.map(_row_sums, self._rows))
        return strengths

    def heaviest(self) -> float:
        return float(max(self.tasks.gather(self.map(_heaviest, self._rows))))

    def scale(self, factors: Floats) -> None:
        every = [self.tasks.put(0, factors)] * len(self._rows)
        self._rows = self.map(_scaled, self._rows, self.distribute(factors), every)
        vars(self).pop("_shards", None)

    def components(self) -> Rows:
        return self._shards.components()

    def distribute(self, rows: NDArray[Any] | Csr) -> Parts:
        return self.placement.distribute(rows)

    def collect(self, table: Parts) -> Any:
        return self.placement.collect(table)

    def take(self, table: Parts, nodes: NDArray[np.integer]) -> Floats:
        rows: Floats = self.placement.take(table, nodes)
        return rows

    def map(self, function: Callable[..., Any], *tables: Parts) -> Parts:
        return self.placement.each(function, *tables)

    def update(self, function: Callable[..., object], table: Parts, *others: Parts) -> Parts:
        return self.map(partial(_update_copy, function), _used_up(table), *others)

    def total(self, function: Callable[..., Any], table: Parts) -> Doubles:
        return np.asarray(sum(self.tasks.gather(self.map(function, table))))

    def smooth(self, table: Parts, width: int, smoothing: Smoothing) -> Parts:
        if not smoothing.steps:
            return table
        half, strips = smoothing.half_precision, []
        # The kernel takes strips of 1 or 2 cache lines, or of 4 at half precision.
        columns = _STRIP if half and width > _STRIP // 2 else smoothing.strips(width).step
        for first in range(0, width, columns):
            strip = self.map(partial(_pack, first=first, columns=columns, half=half), table)
            for _ in range(smoothing.steps):
                strip = self._shards.each(partial(_smooth, smoothing=smoothing), strip)
            strips.append(strip)
        table.clear()
        return self.map(partial(_unpack, width=width, columns=columns, half=half), *strips)

    def result_table(self, width: int) -> Parts:
        return self.map(_zeros, [(len(nodes), width) for nodes in self.placement.members])

    def finish(self, nodes: Nodes, table: Parts) -> Embedding | None:
        if self._out is None:
            return Embedding(nodes, self.collect(table))
        write_parts(self.tasks, self._out, nodes, self._bounds, table)
        return None

    def gibbs_chain(self, theta: Parts, guides: Parts | None, seed: int) -> ClusterChain:
        return ClusterChain(self._shards, theta, guides, seed)

    def expected_theta(
        self, theta: Parts, guides: Parts | None, inverse_shares: Floats, prior_tokens: float
    ) -> Parts:
        pack = partial(_pack, first=0, columns=len(inverse_shares), half=True)
        expect = partial(_expect, inverse_shares=inverse_shares, prior_tokens=prior_tokens)
        return self._shards.each(expect, self.map(pack, _used_up(theta)), guides)

    def edge_sgd(self, partition: Partition, unit: float | None) -> ClusterEdgeSgd:
        return ClusterEdgeSgd(self.placement, self._rows, self._bounds, partition, unit)


def _used_up(table: Parts) -> Parts:
    """Take the futures out of a table, so that the caller's handle keeps no memory alive."""
    futures = table.copy()
    table.clear()
    return futures


def _update_copy(
    function: Callable[..., object], pool: ThreadPool, table: Any, *others: Any
) -> Any:
    """Change a copy, since Dask may need a task's input again."""
    function(pool, copy := table.copy(), *others)
    return copy


def _row_lengths(pool: ThreadPool, rows: Csr) -> Rows:
    return np.diff(rows.offsets).astype(np.uint32)


def _row_sums(pool: ThreadPool, rows: Csr) -> Doubles:
    return rows.row_sums(pool)


def _column_counts(pool: ThreadPool, rows: Csr) -> NDArray[np.intp]:
    return np.bincount(rows.columns, minlength=rows.shape[1])


def _heaviest(pool: ThreadPool, rows: Csr) -> float:
    return float(rows.values.max(initial=0))


def _scaled(pool: ThreadPool, rows: Csr, own_factors: Floats, factors: Floats) -> Csr:
    return rows.scaled(pool, own_factors, factors)


def _zeros(pool: ThreadPool, shape: tuple[int, int]) -> Floats:
    return aligned_zeros(*shape)


def _pack(pool: ThreadPool, table: Floats, first: int, columns: int, half: bool) -> Rows:
    _core.dense.pack(pool, table, first, strip := new_strip(len(table), columns, half), half)
    return strip


def _unpack(pool: ThreadPool, *strips: Rows, width: int, columns: int, half: bool) -> Floats:
    table = aligned_zeros(len(strips[0]), width)
    for at, strip in enumerate(strips):
        _core.dense.unpack(pool, table, at * columns, strip, half)
    return table


def _smooth(pool: ThreadPool, shard: Shard, halo: Rows, smoothing: Smoothing) -> Rows:
    strip = aligned_zeros(len(shard.nodes), halo.shape[1]).view(np.uint32)
    _core.dense.smooth(pool, shard.adjacency, halo, strip, smoothing[1:])
    return strip


def _expect(
    pool: ThreadPool,
    shard: Shard,
    halo: Rows,
    guides: Csr | None,
    inverse_shares: Floats,
    prior_tokens: float,
) -> Floats:
    theta = aligned_zeros(len(shard.nodes), len(inverse_shares))
    _core.hine.expected_theta(
        pool, shard.adjacency, halo, guides, inverse_shares, prior_tokens, theta
    )
    return theta
