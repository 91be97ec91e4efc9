"""A graph's nodes shared among workers, and the exchange of their neighbours' rows.

A *shard* is a set of nodes with their rows of the adjacency matrix. Its *halo* is those nodes and
then their neighbours in the other shards, shard by shard.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import getitem
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._core import Csr, ThreadPool
from hine._utils.arrays import Rows
from hine._utils.sparse import stack_rows, take_rows
from hine.cluster.tasks import Future, Step, Tasks

Parts = list[Future]
"""A table, as one future or one `Step` for each shard."""


@dataclass(frozen=True)
class Shard:
    """Some rows of an adjacency matrix, whose columns number the halo.

    Attributes
    ----------
    halo : array of uint32
        Each column's node in the whole graph.
    owners : array of uint16
        Each column's shard.
    """

    adjacency: Csr
    halo: Rows
    owners: NDArray[np.uint16]

    @property
    def nodes(self) -> Rows:
        """Each row's node in the whole graph."""
        return self.halo[: self.adjacency.shape[0]]


class Placement:
    """Which shard holds each node. A shard keeps its nodes in the order of the graph."""

    def __init__(self, tasks: Tasks, owners: NDArray[np.uint16], count: int) -> None:
        self.tasks, self.owners, self.shards = tasks, owners, range(count)
        self.members = [np.flatnonzero(owners == s).astype(np.uint32) for s in self.shards]
        self.rows = np.empty(len(owners), np.uint32)
        for nodes in self.members:
            self.rows[nodes] = np.arange(len(nodes))

    @classmethod
    def of_runs(cls, tasks: Tasks, bounds: Sequence[int]) -> Placement:
        """Give shard s the nodes from ``bounds[s]`` up to ``bounds[s + 1]``."""
        shards = np.arange(len(bounds) - 1, dtype=np.uint16)
        return cls(tasks, shards.repeat(np.diff(bounds)), len(shards))

    def each(self, task: Callable[..., Any], *tables: Sequence[Any] | None) -> Parts:
        """Run ``task(pool, *parts)`` for every shard, with that shard's part of each table."""
        return self.tasks.started(self.steps(task, *tables))

    def steps(self, task: Callable[..., Any], *tables: Sequence[Any] | None) -> Parts:
        """As `each`, but leave the work to run inside whichever task needs it."""
        return [self.tasks.step(task, *self._parts(s, tables)) for s in self.shards]

    def distribute(self, table: NDArray[Any] | Csr) -> Parts:
        """Send each shard its rows of a table that is in this process."""
        return [self.tasks.put(s, take_rows(table, nodes)) for s, nodes in enumerate(self.members)]

    def collect(self, table: Parts) -> Any:
        """Bring a table into this process."""
        return _in_order(self.tasks.gather(table), self.members)

    def take(self, table: Parts, nodes: NDArray[np.integer]) -> Any:
        """Bring some rows of a table into this process."""
        places, pieces = self._pieces(table, nodes, self.owners[nodes], self.rows[nodes])
        return _in_order(self.tasks.gather(pieces), places)

    def receive(self, table: Parts, owners: NDArray[np.integer], rows: Rows) -> Parts:
        """Bring here a table in which node n is row `rows[n]` of part `owners[n]`."""
        moved = []
        for s, nodes in enumerate(self.members):
            places, pieces = self._pieces(table, nodes, owners[nodes], rows[nodes])
            moved.append(self.tasks.submit(s, _in_order, pieces, self.tasks.put(s, places)))
        return moved

    def _pieces(
        self, table: Parts, nodes: NDArray[np.integer], owners: NDArray[np.integer], rows: Rows
    ) -> tuple[list[NDArray[np.intp]], Parts]:
        """Return where each part's nodes stand among `nodes`, and their rows of `table`."""
        places = [np.flatnonzero(owners == s) for s in range(len(table))]
        submit = self.tasks.submit
        return places, [submit(s, take_rows, table[s], rows[at]) for s, at in enumerate(places)]

    @staticmethod
    def _parts(shard: int, tables: Sequence[Sequence[Any] | None]) -> list[Any]:
        return [None if table is None else table[shard] for table in tables]


class Shards:
    """An adjacency matrix on a cluster, given each shard's `rows` with all the columns."""

    def __init__(self, placement: Placement, rows: Parts) -> None:
        self.placement, self.tasks = placement, placement.tasks
        owners = self.tasks.put(0, placement.owners)
        self.parts = [self.tasks.submit(s, _renumber, rows[s], owners, s) for s in placement.shards]
        self._wanted = self._for_pairs(
            lambda s, t: self.tasks.submit(
                t, _rows_in, self.tasks.submit(s, _wanted, self.parts[s], t), owners, t
            )
        )

    def each(self, task: Callable[..., Any], halo: Parts, *tables: Sequence[Any] | None) -> Parts:
        """Run ``task(pool, shard, rows of the halo, *parts)`` for every shard."""
        return self.exchange(task, [halo], tables)

    def exchange(
        self,
        task: Callable[..., Any],
        halos: Sequence[Parts],
        tables: Sequence[Sequence[Any] | None],
        per_entry: Parts | None = None,
        stack: Callable[[Sequence[Any]], Any] = stack_rows,
    ) -> Parts:
        """As `each`, with several `halos`. All that one shard has for another travels at once.

        After the halos, the task gets any values `per_entry` that lie in its own nodes' columns.
        """
        shards, done = self.placement.shards, []
        for s in shards:
            own = [table[s] for table in halos]
            own += [Step(take_rows, (per_entry[s], self._crossing[s, s]))] if per_entry else []
            sent = []
            for t in (t for t in shards if t != s):
                pieces = [Step(take_rows, (table[t], self._wanted[s, t])) for table in halos]
                pieces += (
                    [Step(take_rows, (per_entry[t], self._crossing[t, s]))] if per_entry else []
                )
                sent.append(self.tasks.submit(t, _send, *pieces))
            stacks = [
                Step(stack, ([first, *(Step(getitem, (each, at)) for each in sent)],))
                for at, first in enumerate(own)
            ]
            parts = [None if table is None else table[s] for table in tables]
            done.append(self.tasks.run(s, task, self.parts[s], *stacks, *parts))
            # A worker with several shards takes one at a time, which bounds the rows in transit.
            if len(shards) > self.tasks.places and (s + 1) % self.tasks.places == 0:
                self.tasks.wait(done)
        return done

    @cached_property
    def _crossing(self) -> dict[tuple[int, int], Future]:
        """For each pair of shards, the entries of the first that lie in the second's columns."""
        shards, submit = self.placement.shards, self.tasks.submit
        return {(s, t): submit(s, _entries_in, self.parts[s], t) for s in shards for t in shards}

    def _for_pairs(self, make: Callable[[int, int], Future]) -> dict[tuple[int, int], Future]:
        shards = self.placement.shards
        return {(s, t): make(s, t) for s in shards for t in shards if s != t}

    def components(self) -> Rows:
        """Return the first node of each node's component, by joining up each shard's own."""
        links = self.tasks.gather(self.placement.each(_component_links, self.parts))
        nodes, roots = (np.concatenate(ends) for ends in zip(*links, strict=True))
        pool, edges = (
            ThreadPool(self.tasks.threads),
            (len(self.placement.owners), nodes, roots, None, None),
        )
        return _core.graph.components(pool, _core.graph.adjacency(pool, edges, [True]))


def _send(*pieces: Any) -> tuple[Any, ...]:
    return pieces


def _in_order(pieces: list[Any], places: Sequence[NDArray[np.integer]]) -> Any:
    """Join pieces of a table, whose rows belong at these `places`."""
    order = np.concatenate(places)
    if np.all(order[1:] > order[:-1]):
        return stack_rows(pieces)
    if isinstance(pieces[0], Csr):
        return take_rows(stack_rows(pieces), np.argsort(order))
    table = np.empty((len(order), *pieces[0].shape[1:]), pieces[0].dtype)
    for piece, rows in zip(pieces, places, strict=True):
        table[rows] = piece
    return table


def _renumber(rows: Csr, owners: NDArray[np.uint16], shard: int) -> Shard:
    is_neighbour = np.zeros(len(owners), bool)
    is_neighbour[rows.columns] = True
    others = np.flatnonzero(is_neighbour & (owners != shard))
    halo = np.r_[np.flatnonzero(owners == shard), others[np.argsort(owners[others], kind="stable")]]
    columns = np.zeros(len(owners), np.uint32)
    columns[halo] = np.arange(len(halo))
    adjacency = Csr(rows.offsets, columns[rows.columns], rows.values, len(halo))
    return Shard(adjacency, halo.astype(np.uint32), owners[halo])


def _wanted(shard: Shard, owner: int) -> Rows:
    return np.extract(shard.owners == owner, shard.halo)


def _rows_in(nodes: Rows, owners: NDArray[np.uint16], shard: int) -> NDArray[np.intp]:
    return np.searchsorted(np.flatnonzero(owners == shard), nodes)


def _entries_in(shard: Shard, owner: int) -> Rows:
    return np.flatnonzero((shard.owners == owner)[shard.adjacency.columns]).astype(np.uint32)


def _component_links(pool: ThreadPool, shard: Shard) -> tuple[Rows, Rows]:
    return shard.halo, shard.halo[_core.graph.components(pool, shard.adjacency)]
