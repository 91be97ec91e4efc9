"""SGD on buckets of edges on a cluster: the form of `hine.models.backend.EdgeSgd` for shards.

A part's sources and buckets stay on one worker, and the rows of the targets travel.
"""

from collections.abc import Sequence
from operator import attrgetter, getitem
from typing import Any

import numpy as np

from hine import _core
from hine._core import ThreadPool
from hine._utils.arrays import Floats, aligned_zeros
from hine.cluster.shards import Parts, Placement
from hine.models.skipgram import buckets
from hine.models.skipgram.buckets import Edges, Trained
from hine.models.skipgram.partition import Partition
from hine.models.skipgram.passes import Order, Round, Rule


class ClusterEdgeSgd:
    """`rows` are runs of the adjacency matrix that start at `bounds`, one for each shard."""

    def __init__(
        self,
        placement: Placement,
        rows: Parts,
        bounds: Sequence[int],
        partition: Partition,
        unit: float | None,
    ) -> None:
        self.placement, self.tasks, self.partition = placement, placement.tasks, partition
        run, submit, size = self.tasks.run, self.tasks.submit, partition.size
        shared, parts = self.tasks.put(0, partition), range(partition.parts)
        split = [run(s, buckets.split_edges, own, bounds[s], shared) for s, own in enumerate(rows)]
        leaving = [submit(i, _join, self.tasks.items(split, i)) for i in parts]
        grid = [[submit(i, getitem, leaving[i], j) for j in parts] for i in parts]
        self.buckets = [
            [run(i, buckets.make_bucket, edges, unit) for edges in grid[i]] for i in parts
        ]
        arriving = [[run(i, buckets.arrivals, grid[i][j], size) for i in parts] for j in parts]
        self.parts = [run(i, buckets.make_part, leaving[i], arriving[i], size, unit) for i in parts]
        mass = attrgetter("mass")
        masses = [
            [submit(i, mass, each) for each in [*self.buckets[i], self.parts[i]]] for i in parts
        ]
        found = np.array(self.tasks.gather(masses))
        self.masses, self.noise_masses = np.ascontiguousarray(found[:, :-1]), found[:, -1]

    def start(self, orders: Sequence[Order], seed: int, saved: dict[str, Any] | None) -> None:
        self.rows = {
            name: self.tasks.run(name[1], buckets.first_rows, *arguments)
            for name, arguments in buckets.starting_rows(orders, self.partition, seed)
        }

    def run(self, rounds: Sequence[Round]) -> list[list[list[float]]]:
        losses: list[Parts] = []
        for tasks, rule, _ in rounds:
            losses.append([])
            for held, visits in tasks:
                inputs = [buckets.visit_inputs(visit, self.buckets, self.parts) for visit in visits]
                place, rows = held[0][1], [self.rows[name] for name in held]
                done = self.tasks.run(place, _train_copies, rows, inputs, rule)
                for at, name in enumerate(held):
                    self.rows[name] = self.tasks.submit(place, getitem, done, at)
                losses[-1].append(self.tasks.submit(place, getitem, done, -1))
        return self.tasks.gather(losses)

    def state(self) -> dict[str, Any]:
        return {}

    def finish(self, orders: Sequence[Order]) -> Trained[Parts]:
        finished, self.buckets = [], []
        for at, part in enumerate(self.parts):
            tables = [self.rows.pop(name) for name in list(self.rows) if name[1] == at]
            finished.append(self.tasks.run(at, buckets.finish_part, part, list(orders), tables))
        rows, owners = np.divmod(self.partition.slots, np.uint32(self.partition.parts))
        tables = [self.tasks.items(finished, at) for at in range(len(Trained._fields))]
        return Trained(*(self.placement.receive(table, owners, rows) for table in tables))


def _join(pieces: list[list[Edges]]) -> list[Edges]:
    """Join what each shard has of the buckets that leave one part."""
    columns = (zip(*bucket, strict=True) for bucket in zip(*pieces, strict=True))
    return [(np.concatenate(pairs), np.concatenate(weights)) for pairs, weights in columns]


def _train_copies(
    pool: ThreadPool, rows: list[Floats], visits: list[list[Any]], rule: Rule
) -> list[Any]:
    """Return the rows after one task, and its loss. Dask may need the inputs again."""
    copies = [aligned_zeros(*part.shape) for part in rows]
    for copy, part in zip(copies, rows, strict=True):
        copy[:] = part
    task = buckets.kernel_task(copies, visits)
    return [*copies, *_core.skipgram.train_edges(pool, [task], rule, False)]
