"""Training on edges, as LINE and graph factorization do: passes of rounds over the buckets."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hine._utils.arrays import Doubles
from hine._utils.display import progress
from hine.models.backend import Backend
from hine.models.checkpoint import Checkpoint
from hine.models.skipgram.buckets import Trained
from hine.models.skipgram.partition import Partition, padded
from hine.models.skipgram.passes import Order, Purpose, Round, Task, Visit

_LEAST_PASSES, _MOST_PASSES = 8, 100
# A pass gives a node at least this many samples, and the whole graph this many.
_PER_NODE, _PER_PASS = 32, 2**13


def train_on_edges[Table](
    backend: Backend[Table],
    orders: Sequence[Order],
    *,
    samples: int,
    unit: float | None,
    seed: int,
    lock_free: bool,
    checkpoint: Checkpoint,
) -> tuple[Trained[Table], list[float]]:
    """Train each order on `samples` of the backend's edges. Return the rows, and each pass's loss.

    `unit` is as for `Backend.edge_sgd`.
    """
    partition = Partition.by_counts(backend.column_counts() + backend.degrees(), whole=lock_free)
    sgd, parts, saved = backend.edge_sgd(partition, unit), partition.parts, checkpoint.resume()
    sgd.start(orders, seed, saved)
    losses: list[float] = saved["losses"] if saved else []
    per_pass = max(_PER_NODE * len(partition.slots), _PER_PASS)
    passes = min(
        max(samples // per_pass, _MOST_PASSES if lock_free else _LEAST_PASSES), _MOST_PASSES
    )
    # Each bucket's share of the pairs, and of the sources that are repelled from negatives.
    shares = np.stack([sgd.masses, np.outer(sgd.masses.sum(axis=1), sgd.noise_masses)], axis=2)
    budgets = shares / shares.sum(axis=(0, 1)) * samples

    with progress("edges", passes) as advance:
        advance(len(losses))
        for index in range(len(losses), passes):
            rounds = [
                Round(
                    list(_tasks(order, turn, _counts(order, budgets, index, passes), seed, index)),
                    order.rule.during(index * parts + turn, passes * parts),
                    lock_free,
                )
                for turn in range(parts)
                for order in orders
            ]
            losses.append(_total_loss(orders, sgd.run(rounds)))
            checkpoint.offer(sgd.state() | {"losses": losses}, is_last=len(losses) == passes)
            advance(1)
    return sgd.finish(orders), losses


def edge_training_memory(orders: Sequence[Order], nodes: int, edges: int, smoothing: int) -> float:
    """Estimate the bytes that `train_on_edges` and any smoothing allocate."""
    widths = sum(padded(order.dim) * order.number for order in orders)
    return nodes * (8 * widths + 400 * bool(smoothing) + 100) + 90 * edges


def _counts(order: Order, budgets: Doubles, index: int, passes: int) -> Any:
    """Return each bucket's numbers of pairs and of repelled sources in one pass."""
    budgets = budgets * [1, order.rule.repelled_per_pair]
    before, after = (np.round(budgets * at / passes) for at in (index, index + 1))
    return (after - before).astype(np.int64).tolist()


def _tasks(order: Order, turn: int, counts: Any, seed: int, index: int) -> Iterator[Task]:
    """Yield the tasks of one round of pass `index`, in which part i meets part i XOR `turn`."""
    sources, targets = order.tables

    def visit(i: int, j: int) -> Visit:
        return Visit(i, j, counts[i][j], (seed, Purpose.TRAINING, order.number, index, i, j))

    for i in range(len(counts)):
        j = i ^ turn
        if sources != targets:
            yield Task([(sources, i), (targets, j)], [visit(i, j)])
        elif i == j:
            yield Task([(sources, i)], [visit(i, i)])
        elif i < j:
            yield Task([(sources, i), (sources, j)], [visit(i, j), visit(j, i)])


def _total_loss(orders: Sequence[Order], sums: list[list[list[float]]]) -> float:
    """Add up the orders' mean losses, given the sums of a pass in which they took turns."""
    own = (
        [task for tasks in sums[at :: len(orders)] for task in tasks] for at in range(len(orders))
    )
    pairs = zip(orders, own, strict=True)
    return sum(order.rule.mean_loss(np.sum(tasks, axis=0).tolist()) for order, tasks in pairs)
