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
    """One future for each shard."""

    futures: list[Future]


@dataclass(frozen=True)
class _Prepared:
    """An argument whose part is made when a shard's task starts, so few exist at a time."""

    fetch: Callable[[int], Any]
    """Returns a shard's future, or a list of them."""
    finish: Callable[[Any], Any] | None = None
    """Turns their values into the argument, on the worker."""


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
        given = [_Prepared(a.futures.__getitem__) if isinstance(a, Parts) else a for a in arguments]
        own = {at: a for at, a in enumerate(given) if isinstance(a, _Prepared)}
        shared = [None if at in own else a for at, a in enumerate(given)]
        finishes = {at: a.finish for at, a in own.items()}
        call = _Call(self.threads, pickle.dumps((task, shared, keywords, finishes)))
        futures: list[Future] = []
        # One shard a worker at a time, which bounds what each worker holds in transit.
        for first in self._places[:: self.tasks.places]:
            futures += self.tasks.wait(
                self.tasks.submit(s, call, self._shards[s], *(a.fetch(s) for a in own.values()))
                for s in self._places[first : first + self.tasks.places]
            )
        return Parts(futures)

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
        def hand_over(s: int) -> Future:
            future, table.futures[s] = table.futures[s], None
            return future

        return _Prepared(hand_over, copy.copy)

    def recycled(self, table: Any) -> None:
        return None

    def halo(self, table: Any) -> Any:
        return self._exchange(lambda s, t: [table.futures[s], self._wanted[t][s]])

    def crossed(self, per_entry: Any) -> Any:
        return self._exchange(lambda s, t: [per_entry.futures[s], self._crossing[s][t]])

    def _exchange(self, arguments: Callable[[int, int], list[Any]]) -> _Prepared:
        def received(t: int) -> list[Future]:
            return [self.tasks.submit(s, take_rows, *arguments(s, t)) for s in self._places]

        return _Prepared(received, stack_rows)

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
    pickled: bytes
    """The task, its shared arguments and how to finish the others. Arrays here stay aligned."""

    def __call__(self, shard: Shard, *parts: Any) -> Any:
        task, arguments, keywords, finishes = pickle.loads(self.pickled)
        for (at, finish), part in zip(finishes.items(), parts, strict=True):
            arguments[at] = finish(part) if finish else part
        return task(Workers(self.threads), shard, *arguments, **keywords)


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
