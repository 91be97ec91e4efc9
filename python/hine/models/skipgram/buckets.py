"""A graph's edges in buckets, one for each pair of parts, and SGD on them in this process.

The functions here are also the tasks of a cluster.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._core import Csr, ThreadPool
from hine._utils.arrays import Doubles, Floats, Mask, Rows, aligned_zeros
from hine.models.skipgram.partition import Partition, padded
from hine.models.skipgram.passes import NOISE_POWER, Order, Purpose, Round, Visit

type Edges = tuple[Rows, Floats]
"""A bucket's pairs of rows, and their weights."""
_NO_WEIGHTS = np.zeros(0, np.float32)


class AliasTable(NamedTuple):
    """A table for weighted draws, and the weights that multiply the drawn items' gradients."""

    alias: Rows
    weights: Floats

    @classmethod
    def of(cls, pool: ThreadPool, odds: NDArray[Any], weights: Floats = _NO_WEIGHTS) -> Self:
        return cls(_core.skipgram.alias_table(pool, np.asarray(odds, np.float32)), weights)


class Bucket(NamedTuple):
    """The edges from one part to another, as pairs of rows, and their part of all draws."""

    pairs: Rows
    edges: AliasTable
    mass: float


class Part(NamedTuple):
    """How a part's rows are drawn as sources and as negatives, and which of them have edges."""

    sources: AliasTable
    noise: AliasTable
    has_successors: Mask
    has_edges: Mask
    mass: float


class Trained[Table](NamedTuple):
    """Rows of a result.

    Attributes
    ----------
    vectors : table of shape (rows, dim)
        The orders side by side, each of unit length if there are two.
    contexts : table of shape (rows, the second order's width)
    lengths : table of shape (rows, orders)
        What to multiply each order's vector by to have it as it was trained.
    """

    vectors: Table
    contexts: Table
    lengths: Table


class LocalEdgeSgd:
    """The plain form of `hine.models.backend.EdgeSgd`."""

    def __init__(
        self, pool: ThreadPool, adjacency: Csr, partition: Partition, unit: float | None
    ) -> None:
        self.pool, self.partition, size = pool, partition, partition.size
        grid = split_edges(pool, adjacency, 0, partition)
        self.buckets = [[make_bucket(pool, edges, unit) for edges in row] for row in grid]
        self.parts = [
            make_part(pool, row, [arrivals(pool, each[at], size) for each in grid], size, unit)
            for at, row in enumerate(grid)
        ]
        self.masses = np.array([[bucket.mass for bucket in row] for row in self.buckets])
        self.noise_masses = np.array([part.mass for part in self.parts])

    def start(self, orders: Sequence[Order], seed: int, saved: dict[str, Any] | None) -> None:
        self.rows: dict[tuple[str, int], Floats] = {}
        for (table, part), arguments in starting_rows(orders, self.partition, seed):
            self.rows[table, part] = first_rows(self.pool, *arguments)
            if saved:
                self.rows[table, part][:] = saved.pop(f"{table} {part}")

    def run(self, rounds: Sequence[Round]) -> list[list[list[float]]]:
        sums = []
        for tasks, rule, lock_free in rounds:
            work = [
                kernel_task(
                    [self.rows[name] for name in held],
                    [visit_inputs(visit, self.buckets, self.parts) for visit in visits],
                )
                for held, visits in tasks
            ]
            sums.append(_core.skipgram.train_edges(self.pool, work, rule, lock_free))
        return sums

    def state(self) -> dict[str, Any]:
        return {f"{table} {part}": rows for (table, part), rows in self.rows.items()}

    def finish(self, orders: Sequence[Order]) -> Trained[Floats]:
        whole, self.buckets = None, []
        for at, part in enumerate(self.parts):
            tables = [self.rows.pop(name) for name in list(self.rows) if name[1] == at]
            own, (nodes, rows) = (
                finish_part(self.pool, part, orders, tables),
                self.partition.members(at),
            )
            if whole is None:
                count = len(self.partition.slots)
                whole = Trained(*(aligned_zeros(count, table.shape[1]) for table in own))
            for table, piece in zip(whole, own, strict=True):
                table[nodes] = piece[rows]
        assert whole is not None
        return whole


def split_edges(pool: ThreadPool, rows: Csr, first: int, partition: Partition) -> list[list[Edges]]:
    """Return the entries of rows that start at the node `first`, by source and target part."""
    parts = partition.parts
    flat = _core.skipgram.bucket_edges(pool, rows, first, partition.slots, parts)
    return [flat[start : start + parts] for start in range(0, len(flat), parts)]


def make_bucket(pool: ThreadPool, edges: Edges, unit: float | None) -> Bucket:
    """Prepare a bucket's edges for drawing. `unit` is as for `Backend.edge_sgd`."""
    pairs, weights = edges
    if unit is None:
        return Bucket(pairs, AliasTable.of(pool, weights), float(weights.sum(dtype=np.float64)))
    return Bucket(pairs, AliasTable.of(pool, _NO_WEIGHTS, weights / np.float32(unit)), len(pairs))


def arrivals(pool: ThreadPool, edges: Edges, size: int) -> Doubles:
    """Return the weight that a bucket brings to each of the `size` rows of its target part."""
    return np.bincount(edges[0][:, 1], edges[1], size).astype(np.float64, copy=False)


def make_part(
    pool: ThreadPool, leaving: list[Edges], arriving: list[Doubles], size: int, unit: float | None
) -> Part:
    """Prepare a part, given the buckets that leave it and the `arrivals` of those that reach it."""
    totals, counts = np.zeros((2, size))
    for pairs, weights in leaving:
        rows = pairs[:, 0].astype(np.intp)
        totals += np.bincount(rows, weights, size)
        counts += np.bincount(rows, None, size)
    odds = (totals + sum(arriving)) ** NOISE_POWER
    if unit is None:
        sources = AliasTable.of(pool, totals)
    else:
        sources = AliasTable.of(pool, counts, (totals / np.maximum(counts, 1) / unit).astype("f4"))
    return Part(sources, AliasTable.of(pool, odds), counts > 0, odds > 0, float(odds.sum()))


def starting_rows(
    orders: Sequence[Order], partition: Partition, seed: int
) -> Iterator[tuple[tuple[str, int], tuple[int, int, tuple[int, ...] | None]]]:
    """Yield each (table, part) with its arguments of `first_rows`. Contexts start at zero."""
    for order in orders:
        for table in dict.fromkeys(order.tables):
            for part in range(partition.parts):
                key = (
                    (seed, Purpose.START, order.number, part) if table == order.tables[0] else None
                )
                yield (table, part), (partition.size, order.dim, key)


def first_rows(pool: ThreadPool, size: int, dim: int, key: tuple[int, ...] | None) -> Floats:
    """Return one part of a table: small random numbers, or zeros with no `key`."""
    rows = aligned_zeros(size, padded(dim))
    if key:
        _core.dense.initialise(pool, rows, dim, key)
    return rows


def visit_inputs(visit: Visit, buckets: list[list[Any]], parts: list[Any]) -> list[Any]:
    """Return a visit's bucket, its two parts, its counts and its key."""
    i, j, counts, key = visit
    return [buckets[i][j], parts[i], parts[j], counts, key]


def kernel_task(rows: Sequence[Floats], visits: Sequence[Sequence[Any]]) -> Any:
    """Return a task as the kernel takes it, given its rows and each visit's `visit_inputs`."""
    inputs = [
        (bucket.pairs, bucket.edges, source.sources, target.noise, counts, key)
        for bucket, source, target, counts, key in visits
    ]
    return rows[0], rows[1] if len(rows) > 1 else None, inputs


def finish_part(
    pool: ThreadPool, part: Part, orders: Sequence[Order], tables: list[Floats]
) -> Trained[Floats]:
    """Return a part's rows of the result, given its rows of each table."""

    def keep(table: Floats, dim: int) -> Floats:
        # In place, yet the task stays pure: zeroing, and the copy below, can be done again.
        table = np.require(table, requirements="W")
        table[~part.has_edges] = 0
        return table[:, :dim]

    halves = [keep(table, order.dim) for order, table in zip(orders, tables, strict=False)]
    number, dim, _ = orders[-1]
    contexts = keep(tables[-1], dim if number == 2 else 0)
    if number == 2:
        # A node that no edge leaves was only ever trained as a context.
        halves[-1][~part.has_successors] = contexts[~part.has_successors]
    if len(halves) == 1:
        return Trained(halves[0], contexts, np.ones((len(contexts), 1), np.float32))
    lengths = np.stack([np.sqrt(np.einsum("ij,ij->i", half, half)) for half in halves], axis=1)
    vectors = np.hstack(halves)
    with np.errstate(invalid="ignore"):
        for half, length in zip(np.hsplit(vectors, [orders[0].dim]), lengths.T, strict=True):
            half /= np.where(length > 0, length, 1)[:, None]
    return Trained(vectors, contexts, lengths)
