"""Training on buckets of edges on a Dask cluster, with the tasks of the local schedule."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import getitem
from typing import Any

import numpy as np

from hine._core import Workers
from hine.arrays import Floats, Rows, aligned_zeros
from hine.cluster.tasks import Future, Tasks
from hine.models.checkpoint import Checkpoint
from hine.models.skipgram.buckets import Runner
from hine.models.skipgram.layout import Layout
from hine.models.skipgram.passes import Rule
from hine.models.skipgram.rounds import Task, Trained, Training, Visit, train_tasks


class ClusterRunner(Runner):
    """Runs each task on one thread of a cluster's worker, and returns futures."""

    def __init__(self, workers: Workers, tasks: Tasks) -> None:
        super().__init__(workers)
        self.tasks = tasks

    def run(self, place: int, task: Callable[..., Any], *arguments: Any) -> Future:
        return self.tasks.submit(place, _WithWorkers(task), *arguments)

    def share(self, place: int, value: Any) -> Future:
        return self.tasks.put(place, value)

    def fetch(self, results: list[Any]) -> list[Any]:
        return list(self.tasks.client.gather(results))


@dataclass(frozen=True)
class _WithWorkers:
    task: Callable[..., Any]

    def __call__(self, *arguments: Any) -> Any:
        return self.task(Workers(1), *arguments)


class ClusterTraining(Training):
    """A fit whose rows are futures. Sources and buckets stay put, and the targets travel."""

    runner: ClusterRunner

    def train_round(self, tasks: list[Task], rule: Rule) -> list[Future]:
        submit, losses = self.runner.tasks.submit, []
        for held, visits in tasks:
            place, rows = held[0][1], [self.rows[name] for name in held]
            done = self.runner.run(place, _train_copies, rows, [*map(list, visits)], rule)
            for at, name in enumerate(held):
                self.rows[name] = submit(place, getitem, done, at)
            losses.append(submit(place, getitem, done, -1))
        return losses

    def end_pass(self, checkpoint: Checkpoint, losses: list[float]) -> None:
        if advance := self.runner.workers.on_progress:
            advance(self.samples * len(self.orders) // self.passes)


def _train_copies(
    workers: Workers, rows: list[Floats], visits: list[list[Any]], rule: Rule
) -> list[Any]:
    """Return the rows after one task, and its loss. Dask may need the inputs again."""
    copies = [aligned_zeros(*part.shape) for part in rows]
    for copy, part in zip(copies, rows, strict=True):
        copy[:] = part
    return [*copies, *train_tasks(workers, [(copies, [Visit(*visit) for visit in visits])], rule)]


def vectors_by_shard(
    runner: ClusterRunner, layout: Layout, parts: list[Future], bounds: Sequence[int]
) -> list[Future]:
    """Move the vectors of each part's `Trained` into runs of consecutive nodes."""
    tables = []
    for s, (start, stop) in enumerate(pairwise(bounds)):
        slots = runner.share(s, layout.slots[start:stop])
        pieces = [runner.run(i, _pick, part, slots, i, len(parts)) for i, part in enumerate(parts)]
        tables.append(runner.run(s, _interleave, pieces, slots))
    return tables


def _pick(workers: Workers, trained: Trained, slots: Rows, part: int, parts: int) -> Floats:
    return trained.vectors[Layout(parts, slots).members(part)[1]]


def _interleave(workers: Workers, pieces: list[Floats], slots: Rows) -> Floats:
    table = np.empty((len(slots), pieces[0].shape[1]), np.float32)
    for part, piece in enumerate(pieces):
        table[Layout(len(pieces), slots).members(part)[0]] = piece
    return table
