"""`Shards` on a cluster."""

from __future__ import annotations

import copy
import operator
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._core import Csr, Workers
from hine.arrays import Rows
from hine.cluster.tasks import Future, Tasks
from hine.shards import Shard, Shards
from hine.sparse import stack_rows, take_rows


@dataclass(frozen=True)
class Parts:
    """One value for each shard: a future or, with `stacked`, a list of futures to stack."""

    futures: list[Any]
    stacked: bool = False
    copied: bool = False


class ClusterShards(Shards):
    """Runs of rows held by a cluster's workers. See `Shards` for what the methods do.

    Parameters
    ----------
    bounds : sequence of int
        Shard s has the rows from ``bounds[s]`` up to ``bounds[s + 1]``.
    rows : list of futures
        Those rows, as `Csr` matrices with the whole graph's columns.
    threads : int or None
        For each task.
    """

    def __init__(
        self, tasks: Tasks, bounds: Sequence[int], rows: list[Future], threads: int | None
    ) -> None:
        self.tasks, self.bounds, self.threads = tasks, list(bounds), threads
        self.nodes, self.whole = self.bounds[-1], None
        self._places = range(len(rows))
        submit = tasks.submit
        halos = [submit(s, _halo_nodes, rows[s], bounds[s]) for s in self._places]
        self._shards = [submit(s, _renumber, rows[s], halos[s], bounds[s]) for s in self._places]
        # What shard s wants of shard t's rows, and which of its entries lie in t's columns.
        self._wanted = self._for_pairs(_rows_between, lambda s, t: [halos[s], *bounds[t : t + 2]])
        self._crossing = self._for_pairs(
            _entries_between, lambda s, t: [rows[s], *bounds[t : t + 2]]
        )
        tasks.wait(self._shards)

    def _for_pairs(
        self, task: Callable[..., Any], arguments: Callable[[int, int], list[Any]]
    ) -> list[list[Future]]:
        """Run `task` for each pair of shards, on the first one's worker."""
        places = self._places
        return [[self.tasks.submit(s, task, *arguments(s, t)) for t in places] for s in places]

    def each(self, task: Any, *arguments: Any, **keywords: Any) -> Any:
        forms = [(a.stacked, a.copied) if isinstance(a, Parts) else None for a in arguments]
        shared = [a for a in arguments if not isinstance(a, Parts)]
        call = _Call(self.threads, forms, pickle.dumps((task, shared, keywords)))
        parts = [a.futures for a in arguments if isinstance(a, Parts)]
        futures = (
            self.tasks.submit(s, call, self._shards[s], *(part[s] for part in parts))
            for s in self._places
        )
        return Parts(self.tasks.wait(futures))

    def reweigh(self, adjacency: Any) -> None:
        self._shards = self.each(_with_adjacency, adjacency).futures

    def unzip(self, results: Any, count: int) -> Any:
        return tuple(
            Parts(
                [
                    self.tasks.submit(s, operator.getitem, results.futures[s], at)
                    for s in self._places
                ]
            )
            for at in range(count)
        )

    def writable(self, table: Any) -> Any:
        return Parts(table.futures, copied=True)

    def recycled(self, table: Any) -> None:
        return None

    def halo(self, table: Any) -> Any:
        return self._exchange(lambda s, t: [table.futures[s], self._wanted[t][s]])

    def crossed(self, per_entry: Any) -> Any:
        return self._exchange(lambda s, t: [per_entry.futures[s], self._crossing[s][t]])

    def _exchange(self, arguments: Callable[[int, int], list[Any]]) -> Parts:
        sent = self._for_pairs(take_rows, arguments)
        return Parts([list(received) for received in zip(*sent, strict=True)], stacked=True)

    def split(self, table: Any) -> Any:
        runs = (np.arange(*self.bounds[s : s + 2]) for s in self._places)
        return Parts([self.tasks.put(s, take_rows(table, rows)) for s, rows in enumerate(runs)])

    def join(self, table: Any) -> Any:
        return stack_rows(self.tasks.client.gather(table.futures))

    def total(self, value: Any) -> Any:
        parts = self.tasks.client.gather(value.futures)
        return (
            tuple(map(sum, zip(*parts, strict=True))) if isinstance(parts[0], tuple) else sum(parts)
        )


@dataclass(frozen=True)
class _Call:
    """A task with the arguments that all shards share, awaiting one shard's parts."""

    threads: int | None
    forms: list[tuple[bool, bool] | None]
    """For each argument, how its part is to be prepared; None for a shared one."""
    pickled: bytes
    """The task, the shared arguments and the keywords. Pickled once, their arrays stay aligned."""

    def __call__(self, shard: Shard, *parts: Any) -> Any:
        task, shared, keywords = pickle.loads(self.pickled)
        own = iter(parts)
        arguments = [_prepare(next(own), *form) if form else shared.pop(0) for form in self.forms]
        return task(Workers(self.threads), shard, *arguments, **keywords)


def _prepare(part: Any, stacked: bool, copied: bool) -> Any:
    return stack_rows(part) if stacked else copy.copy(part) if copied else part


def _with_adjacency(workers: Workers, shard: Shard, adjacency: Csr) -> Shard:
    return Shard(adjacency, shard.first, shard.start)


def _halo_nodes(rows: Csr, start: int) -> Rows:
    inside = np.zeros(rows.shape[1], bool)
    inside[rows.columns] = inside[start : start + rows.shape[0]] = True
    return np.flatnonzero(inside).astype(np.uint32)


def _renumber(rows: Csr, halo: Rows, start: int) -> Shard:
    places = np.zeros(rows.shape[1], np.uint32)
    places[halo] = np.arange(len(halo))
    adjacency = Csr(rows.offsets, places[rows.columns], rows.values, len(halo))
    return Shard(adjacency, int(np.searchsorted(halo, start)), start)


def _rows_between(halo: Rows, start: int, stop: int) -> NDArray[np.integer]:
    return halo[slice(*np.searchsorted(halo, [start, stop]))] - np.uint32(start)


def _entries_between(rows: Csr, start: int, stop: int) -> Rows:
    return np.flatnonzero((rows.columns >= start) & (rows.columns < stop)).astype(np.uint32)
