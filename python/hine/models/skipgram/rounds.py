"""Training on buckets of edges, in rounds of tasks that share no rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hine import _core
from hine._core import Workers
from hine.arrays import Floats, aligned_zeros
from hine.display import progress
from hine.models.checkpoint import Checkpoint
from hine.models.skipgram.buckets import Bucket, Buckets, Part, Runner
from hine.models.skipgram.layout import padded
from hine.models.skipgram.passes import Purpose, Rule

_LEAST_PASSES, _MOST_PASSES = 8, 100
# A pass gives a node at least this many samples, and the whole graph this many.
_PER_NODE, _PER_PASS = 32, 2**13


class Order(NamedTuple):
    """An objective. The first has one table of `dim` columns, and the second two."""

    number: int
    dim: int
    rule: Rule

    @property
    def tables(self) -> list[str]:
        """The names of the table of sources and of the table of targets."""
        return ["first", "first"] if self.number == 1 else ["second", "contexts"]


class Visit(NamedTuple):
    """All that a round of a bucket depends on, besides its rows and the rule."""

    bucket: Bucket
    source_part: Part
    target_part: Part
    counts: list[int]
    key: tuple[int, ...]


class Task(NamedTuple):
    """One or two (table, part) names, and visits from the first to the last and then back."""

    held: list[tuple[str, int]]
    visits: list[Visit]


def train_tasks(
    workers: Workers,
    work: Sequence[tuple[Sequence[Floats], Sequence[Visit]]],
    rule: Rule,
    lock_free: bool = False,
) -> list[list[float]]:
    """Train each task's rows in place, side by side, and return the sums of each one's loss."""
    tasks = [
        (
            rows[0],
            rows[1] if len(rows) > 1 else None,
            [
                (*v.bucket, v.source_part.sources, v.target_part.noise, v.counts, v.key)
                for v in visits
            ],
        )
        for rows, visits in work
    ]
    return _core.skipgram.train_edges(workers, tasks, rule, lock_free)


@dataclass
class Training:
    """The schedule of a fit, and its tables: `rows` maps (table, part) to that part's rows."""

    runner: Runner
    buckets: Buckets
    orders: list[Order]
    samples: int
    seed: int
    lock_free: bool = False

    def __post_init__(self) -> None:
        self.rows: dict[tuple[str, int], Any] = {}
        per_pass = max(_PER_NODE * len(self.buckets.layout.slots), _PER_PASS)
        least = _MOST_PASSES if self.lock_free else _LEAST_PASSES
        self.passes = min(max(self.samples // per_pass, least), _MOST_PASSES)

    def run(self, checkpoint: Checkpoint) -> list[float]:
        """Train every order, and return the total loss of each pass."""
        losses, parts = self._start(checkpoint.resume("edges")), self.buckets.layout.parts
        with progress("edges", self.samples * len(self.orders), self.runner.workers) as advance:
            advance(self.samples * len(self.orders) * len(losses) // self.passes)
            for index in range(len(losses), self.passes):
                sums: dict[Order, list[Any]] = {order: [] for order in self.orders}
                for turn in range(parts):
                    for order in self.orders:
                        rule = order.rule.during(index * parts + turn, self.passes * parts)
                        sums[order] += self.train_round(list(self._tasks(order, index, turn)), rule)
                totals = {o: np.sum(self.runner.fetch(sums[o]), axis=0).tolist() for o in sums}
                losses.append(sum(order.rule.mean_loss(totals[order]) for order in totals))
                self.end_pass(checkpoint, losses)
        return losses

    def train_round(self, tasks: list[Task], rule: Rule) -> list[Any]:
        """Bring `rows` up to date with `tasks`, and return the sums of each one's loss."""
        work = [([self.rows[name] for name in task.held], task.visits) for task in tasks]
        return train_tasks(self.runner.workers, work, rule, self.lock_free)

    def end_pass(self, checkpoint: Checkpoint, losses: list[float]) -> None:
        """Offer the state to the checkpoint."""
        tables = {f"{table} {part}": rows for (table, part), rows in self.rows.items()}
        checkpoint.offer("edges", tables | {"losses": losses})

    def _start(self, saved: dict[str, Any] | None) -> list[float]:
        layout = self.buckets.layout
        for order in self.orders:
            for table in dict.fromkeys(order.tables):
                for part in range(layout.parts):
                    key = self.seed, Purpose.START, order.number, part
                    start = layout.size, order.dim, key if table == order.tables[0] else None
                    rows = self.runner.run(part, _first_rows, *start)
                    if saved:
                        rows[:] = saved.pop(f"{table} {part}")
                    self.rows[table, part] = rows
        return saved["losses"] if saved else []

    def _tasks(self, order: Order, index: int, turn: int) -> Iterator[Task]:
        """Yield the tasks of one round, in which part i meets part i XOR `turn`."""
        sources, targets = order.tables
        budgets = self.buckets.shares * self.samples * [1, order.rule.repelled_per_pair]
        before, after = (np.round(budgets * at / self.passes) for at in (index, index + 1))
        counts = (after - before).astype(np.int64).tolist()

        def visit(i: int, j: int) -> Visit:
            key = self.seed, Purpose.TRAINING, order.number, index, i, j
            ends = self.buckets.parts[i], self.buckets.parts[j]
            return Visit(self.buckets.grid[i][j], *ends, counts[i][j], key)

        for i in range(self.buckets.layout.parts):
            j = i ^ turn
            if sources != targets:
                yield Task([(sources, i), (targets, j)], [visit(i, j)])
            elif i == j:
                yield Task([(sources, i)], [visit(i, i)])
            elif i < j:
                yield Task([(sources, i), (sources, j)], [visit(i, j), visit(j, i)])

    def finish(self) -> list[Any]:
        """Return each part's `Trained`, and let go of the tables."""
        return [
            self.runner.run(
                part,
                _finish,
                self.buckets.parts[part],
                self.orders,
                [self.rows.pop(name) for name in list(self.rows) if name[1] == part],
            )
            for part in range(self.buckets.layout.parts)
        ]


def _first_rows(workers: Workers, size: int, dim: int, key: tuple[int, ...] | None) -> Floats:
    rows = aligned_zeros(size, padded(dim))
    if key:
        _core.dense.initialise(workers, rows, dim, key)
    return rows


class Trained(NamedTuple):
    """Rows of a result.

    Attributes
    ----------
    vectors : array of shape (rows, dim)
        The orders side by side, each of unit length if there are two.
    contexts : array of shape (rows, the second order's width)
    lengths : array of shape (rows, orders)
        What to multiply each order's vector by to have it as it was trained.
    """

    vectors: Floats
    contexts: Floats
    lengths: Floats


def _finish(workers: Workers, part: Part, orders: list[Order], tables: list[Floats]) -> Trained:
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
