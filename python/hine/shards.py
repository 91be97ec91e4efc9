"""A graph's adjacency matrix as runs of rows, and the few ways in which data moves between them.

An algorithm written against `Shards` runs unchanged in one process, where there is one shard and
nothing moves, and on a cluster (`hine.cluster`), where each value stands for one part per shard.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from hine._core import Csr, Workers
from hine.arrays import Rows

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
PerNode = TypeVar("PerNode", bound=NDArray[Any] | Csr)


@dataclass(frozen=True)
class Shard:
    """Consecutive rows of an adjacency matrix.

    Attributes
    ----------
    adjacency : Csr
        The rows. Columns number the *halo*: the shard's own nodes and their neighbours, in order.
    first : int
        Where the first row's node stands in the halo.
    start : int
        Where it stands in the whole graph.
    """

    adjacency: Csr
    first: int = 0
    start: int = 0

    @property
    def rows(self) -> int:
        return self.adjacency.shape[0]

    @property
    def degrees(self) -> Rows:
        """The number of entries in each row."""
        return np.diff(self.adjacency.offsets).astype(np.uint32)

    @property
    def isolated(self) -> NDArray[np.bool_]:
        """Which rows have no entries."""
        return np.equal(self.degrees, 0)


class Shards:
    """The whole matrix as one shard in this process."""

    def __init__(self, workers: Workers, adjacency: Csr) -> None:
        self.workers = workers
        self.nodes = adjacency.shape[0]
        self.whole: Csr | None = adjacency
        self._shard = Shard(adjacency)

    def each(
        self,
        task: Callable[Concatenate[Workers, Shard, Arguments], Value],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Value:
        """Run `task` on every shard, with that shard's part of each argument."""
        return task(self.workers, self._shard, *arguments, **keywords)

    def reweigh(self, adjacency: Csr) -> None:
        """Replace each shard's rows by ones with the same entries and other weights."""
        self.whole, self._shard = adjacency, Shard(adjacency)

    def unzip(self, results: Value, count: int) -> Value:
        """Turn each shard's tuple of `count` values into a tuple of values."""
        return results

    def writable(self, table: PerNode) -> PerNode:
        """Return `table` for a task to change in place. The caller must not use `table` again."""
        return table

    def recycled(self, table: PerNode | None) -> PerNode | None:
        """Return a finished `table` for a task to overwrite, or None if it must make its own."""
        return table

    def halo(self, table: PerNode) -> PerNode:
        """Give each shard the rows of `table` for its halo."""
        return table

    def crossed(self, per_entry: NDArray[Any]) -> NDArray[Any]:
        """Give each shard the values of the entries in its own nodes' columns, in row order."""
        return per_entry

    def split(self, table: PerNode) -> PerNode:
        """Give each shard its own rows of a table that is in this process."""
        return table

    def join(self, table: PerNode) -> PerNode:
        """Bring every shard's rows into this process."""
        return table

    def total(self, value: Value) -> Value:
        """Add up every shard's numbers, arrays or tuples of them, in this process."""
        return value
