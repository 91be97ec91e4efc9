"""The backend of a fit on a Dask cluster. `hine.models.backend` says what each operation does."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property, partial
from operator import getitem
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._core import Csr, ThreadPool
from hine._utils.arrays import Doubles, Floats, Rows, aligned_zeros
from hine._utils.files import PathLike
from hine.cluster import strips
from hine.cluster.chain import ClusterChain
from hine.cluster.graphs import SHARD_SIZE, PartitionedGraph, even_runs
from hine.cluster.grouping import owners_by_group
from hine.cluster.parts import check_parts_folder, write_parts
from hine.cluster.sgd import ClusterEdgeSgd
from hine.cluster.shards import Parts, Placement, Shard, Shards
from hine.cluster.tasks import Future, Step, Tasks
from hine.embedding import Embedding
from hine.errors import ParameterError
from hine.graph import Graph
from hine.graph.nodes import Nodes
from hine.models.backend import AnyGraph, Client
from hine.models.local import LocalBackend
from hine.models.skipgram.partition import Partition
from hine.models.smoothing import Smoothing
from hine.models.weights import adjacency, scaled_weights

SMALL_BYTES = 2**25
"""If a matrix and a strip of its table fit in this, each worker smooths whole columns."""
_WORTH_MOVING = 0.7
"""Nodes move to other shards if that leaves less than this share of the edges between shards."""


class ClusterBackend(AbstractContextManager["ClusterBackend"]):
    """A backend whose tables are lists of futures, one for each shard.

    Operations that return a table do not wait for the workers, and those that need no neighbours
    are fused into the next task. With `out`, the workers write the result to that folder.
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
        self._hold(None, graph.bounds)
        self._rows = graph.rows(scales, symmetric=symmetric)

    def load_matrix(self, adjacency: Csr) -> None:
        (whole := LocalBackend(self.tasks.threads)).load_matrix(adjacency)
        # A graph that one process can hold can have larger shards, which are quicker.
        self._hold(whole, even_runs(whole.degrees(), self.tasks.places, 2 * SHARD_SIZE))

    def _hold(self, whole: LocalBackend | None, bounds: list[int]) -> None:
        """Take a new matrix. Tables outlive a matrix, so a second keeps the first's shards.

        What concerns only a matrix that is `whole` in this process is quickest to work out here.
        """
        if "placement" not in vars(self):
            self.placement, self._bounds = Placement.of_runs(self.tasks, bounds), bounds
        self._whole = whole
        for name in "_rows", "_shards", "_degrees", "_copies":
            vars(self).pop(name, None)

    @cached_property
    def _rows(self) -> Parts:
        assert self._whole is not None
        return self.distribute(self._whole.adjacency)

    @cached_property
    def _shards(self) -> Shards:
        return Shards(self.placement, self._rows)

    @cached_property
    def _copies(self) -> Future | None:
        """The whole matrix, if it is so small that waiting costs more than each worker's copy."""
        whole = self._whole and self._whole.adjacency
        is_small = whole and whole.nbytes + 256 * whole.shape[0] < SMALL_BYTES
        return self.tasks.put(0, whole) if is_small else None

    @cached_property
    def _degrees(self) -> Rows:
        degrees: Rows = self.collect(self.map(_row_lengths, self._rows))
        return degrees

    def matrix(self, purpose: str) -> Csr:
        raise ParameterError(f"{purpose} needs the whole graph, so not a cluster")

    def degrees(self) -> Rows:
        return self._whole.degrees() if self._whole else self._degrees

    def column_counts(self) -> NDArray[np.int64]:
        return np.asarray(self.total(_column_counts, self._rows), np.int64)

    def strengths(self) -> Doubles:
        if self._whole:
            return self._whole.strengths()
        return np.asarray(self.collect(self.map(_row_sums, self._rows)))

    def heaviest(self) -> float:
        return float(max(self.tasks.gather(self.map(_heaviest, self._rows))))

    def scale(self, factors: Floats) -> None:
        if self._whole:
            self._whole.scale(factors)
            self._hold(self._whole, self._bounds)
            return
        every = [self.tasks.put(0, factors)] * len(self._rows)
        self._rows = self.placement.each(_scaled, self._rows, self.distribute(factors), every)
        vars(self).pop("_shards", None)

    def components(self) -> Rows:
        return (self._whole or self._shards).components()

    def distribute(self, rows: NDArray[Any] | Csr) -> Parts:
        return self.placement.distribute(rows)

    def collect(self, table: Parts) -> Any:
        return self.placement.collect(table)

    def take(self, table: Parts, nodes: NDArray[np.integer]) -> Floats:
        rows: Floats = self.placement.take(self.tasks.started(table), nodes)
        return rows

    def map(self, function: Callable[..., Any], *tables: Parts) -> Parts:
        return self.placement.steps(function, *map(self.tasks.started, tables))

    def update(self, function: Callable[..., object], table: Parts, *others: Parts) -> Parts:
        # Dask may need a task's input again, so only what is made in the same task may change.
        own = [part if _is_fresh(part) else Step(_copy, (part,)) for part in _used_up(table)]
        return self.placement.steps(
            partial(_update, function), own, *map(self.tasks.started, others)
        )

    def total(self, function: Callable[..., Any], table: Parts, *others: Parts) -> Doubles:
        return np.asarray(sum(self.tasks.gather(self.map(function, table, *others))))

    def smooth(self, table: Parts, width: int, smoothing: Smoothing) -> Parts:
        if not smoothing.steps:
            return table
        if self._copies:
            return strips.smooth_by_columns(
                self.placement, self._copies, _used_up(table), width, smoothing
            )
        return strips.smooth_by_rows(self._shards, _used_up(table), width, smoothing)

    def place_together(self, groups: Rows, centres: Floats) -> None:
        if self._copies:
            return
        old, rows = self.placement, self._rows
        owners = owners_by_group(groups, centres, self.degrees(), len(old.shards))
        choices = [self.tasks.put(0, np.stack([old.owners, owners]))] * len(rows)
        before, after = self.total(_crossings, self._shards.parts, choices)
        if after < _WORTH_MOVING * before and np.bincount(owners, minlength=len(rows)).all():
            self.placement = Placement(self.tasks, owners, len(old.shards))
            self._rows = self.placement.receive(rows, old.owners, old.rows)
            del self._shards

    def result_table(self, width: int) -> Parts:
        return self.placement.steps(
            _zeros, [(len(nodes), width) for nodes in self.placement.members]
        )

    def finish(self, nodes: Nodes, table: Parts) -> Embedding | None:
        if self._out is None:
            return Embedding(nodes, self.collect(table))
        runs, table = Placement.of_runs(self.tasks, self._bounds), self.tasks.started(table)
        if not np.array_equal(runs.owners, self.placement.owners):
            table = runs.receive(table, self.placement.owners, self.placement.rows)
        write_parts(self.tasks, self._out, nodes, self._bounds, table)
        return None

    def gibbs_chain(self, theta: Parts, guides: Parts | None, seed: int) -> ClusterChain:
        return ClusterChain(self._shards, theta, guides, seed)

    def expected_theta(
        self, theta: Parts, guides: Parts | None, inverse_shares: Floats, prior_tokens: float
    ) -> Parts:
        return strips.expected_theta(
            self._shards, _used_up(theta), guides, inverse_shares, prior_tokens
        )

    def edge_sgd(self, partition: Partition, unit: float | None) -> ClusterEdgeSgd:
        return ClusterEdgeSgd(self.placement, self._rows, self._bounds, partition, unit)


def _used_up(table: Parts) -> Parts:
    """Take the futures out of a table, so that the caller's handle keeps no memory alive."""
    futures = table.copy()
    table.clear()
    return futures


def _is_fresh(part: Any) -> bool:
    return isinstance(part, Step) and part.task is not getitem


def _copy(table: Floats) -> Floats:
    return table.copy()


def _update(function: Callable[..., object], pool: ThreadPool, table: Any, *others: Any) -> Any:
    function(pool, table, *others)
    return table


def _crossings(pool: ThreadPool, shard: Shard, choices: NDArray[np.uint16]) -> NDArray[np.intp]:
    """Count a sample of the entries that join two shards, under each choice of owners."""
    matrix = shard.adjacency
    entries = np.arange(0, len(matrix.columns), 64, dtype=np.uintp)
    starts = shard.halo[np.searchsorted(matrix.offsets, entries, "right") - 1]
    return np.asarray(
        np.sum(choices[:, starts] != choices[:, shard.halo[matrix.columns[entries]]], axis=1)
    )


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
