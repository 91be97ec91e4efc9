"""The operations that a model asks of the place where it runs: this process, or a cluster.

A backend holds one adjacency matrix, and *tables* with a row for each node. A model treats a table
as a handle, and hands it from one operation to the next. `hine.models.local` is the plain form,
in which a table is an array. Every form gives the same bytes.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from hine._core import Csr, ThreadPool
from hine._utils.arrays import Doubles, Floats, Rows
from hine._utils.files import PathLike
from hine.embedding import Embedding
from hine.graph import Graph
from hine.graph.nodes import Nodes

if TYPE_CHECKING:
    from hine.models.hine.sampler import Sweep, ThetaSums
    from hine.models.skipgram.buckets import Trained
    from hine.models.skipgram.partition import Partition
    from hine.models.skipgram.passes import Order, Round
    from hine.models.smoothing import Smoothing

type Client = Any
"""A `dask.distributed.Client`."""

open_cluster: Callable[[Client, int | None, PathLike | None], AbstractContextManager[Backend[Any]]]
"""Returns a cluster's backend, given its client, the threads and `out`. The package sets it."""


class DistributedGraph(ABC):
    """A graph whose edges only a cluster's backend can read. See `Graph` for the members."""

    nodes: Nodes
    relation_names: tuple[str, ...]
    directed: frozenset[str]

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    @cached_property
    def n_edges(self) -> int:
        return int(self.relation_totals()[0].sum())

    @abstractmethod
    def degrees(self) -> NDArray[np.int64]: ...

    @abstractmethod
    def relation_totals(self, node_factors: Floats | None = None) -> tuple[Doubles, Doubles]: ...


type AnyGraph = Graph | DistributedGraph


class Backend[Table](Protocol):
    """Whole-array operations on a graph and on tables of its nodes."""

    pool: ThreadPool
    """The threads of this process."""

    def load(self, graph: AnyGraph, scales: Doubles, *, symmetric: bool) -> None:
        """Hold a graph's adjacency matrix A, or A + Aᵀ, with each relation's weights scaled."""

    def load_matrix(self, adjacency: Csr) -> None:
        """Hold an adjacency matrix that was made in this process."""

    def matrix(self, purpose: str) -> Csr:
        """Return the whole matrix. A cluster refuses, saying that `purpose` needs it."""

    def degrees(self) -> Rows:
        """Return the number of entries in each row of the matrix."""

    def column_counts(self) -> NDArray[np.int64]:
        """Return the number of entries in each column of the matrix."""

    def strengths(self) -> Doubles:
        """Return the sum of each row of the matrix."""

    def heaviest(self) -> float:
        """Return the largest entry of the matrix."""

    def scale(self, factors: Floats) -> None:
        """Multiply each entry of the matrix by the factors of its two nodes."""

    def components(self) -> Rows:
        """Return the first node of each node's connected component. The matrix is symmetric."""

    def distribute(self, rows: NDArray[Any] | Csr) -> Table:
        """Make a table of an array or a sparse matrix."""

    def collect(self, table: Table) -> Any:
        """Return a table as an array or a sparse matrix."""

    def take(self, table: Table, nodes: NDArray[np.integer]) -> Floats:
        """Return some rows of a dense table."""

    def map(self, function: Callable[..., Any], *tables: Table) -> Table:
        """Return ``function(pool, *tables)``. Each row of it must depend on that row alone."""

    def update(self, function: Callable[..., object], table: Table, *others: Table) -> Table:
        """As `map`, for a function that changes its first table in place. `table` is used up."""

    def total(self, function: Callable[..., Doubles], table: Table) -> Doubles:
        """Return ``function(pool, table)``, a sum over the rows that is exact in any order."""

    def smooth(self, table: Table, width: int, smoothing: Smoothing) -> Table:
        """Return a table of `width` columns, mixed with the neighbours' rows. It is used up."""

    def place_together(self, groups: Rows, centres: Floats) -> None:
        """Take a hint that edges mostly join nodes of one group, or of groups with near centres.

        No result changes. Every table made so far is used up.
        """

    def result_table(self, width: int) -> Table:
        """Return the table of zeros in which a fit makes its vectors."""

    def finish(self, nodes: Nodes, table: Table) -> Embedding | None:
        """Return a table as the fit's embedding, or None if a cluster's workers write it."""

    def gibbs_chain(self, theta: Table, guides: Table | None, seed: int) -> GibbsChain[Table]:
        """Start HINE's chain from `theta`. `guides` is extra prior for some nodes."""

    def expected_theta(
        self, theta: Table, guides: Table | None, inverse_shares: Floats, prior_tokens: float
    ) -> Table:
        """Return dense θ after one pass of Eq. 8 and 9 in expectation. `theta` is used up."""

    def edge_sgd(self, partition: Partition, unit: float | None) -> EdgeSgd[Table]:
        """Sort the matrix's entries into buckets, to train LINE on.

        With no `unit`, edges are drawn in proportion to their weights. With one they are drawn
        evenly, and a gradient is multiplied by the edge's weight over that unit.
        """


class GibbsChain[Table](Protocol):
    """The variables of HINE's sampler: θ for each node, and z for each token."""

    theta: Table

    def draw_theta(
        self, sweep: Sweep, classes: Table, mean: Table | None
    ) -> tuple[ThetaSums, Table | None]:
        """Eq. 8. Return its sums, and any `mean` with each node's scaled parameter added."""

    def draw_z(self, sweep: Sweep, totals: Floats, boosts: Floats) -> tuple[int, int]:
        """Eq. 9. Return the log-likelihood in fixed point, and how many tokens moved."""

    def counts(self, dim: int) -> Table:
        """Return the counts behind φ: the weight of each node's mentions in each dimension."""

    def state(self) -> dict[str, Any]:
        """Return what a checkpoint must hold, or nothing on a cluster."""

    def restore(self, state: dict[str, Any]) -> None:
        """Carry on from a `state`."""


class EdgeSgd[Table](Protocol):
    """A graph's edges in buckets, and the vectors that are trained on them."""

    masses: Doubles
    """Each bucket's part of the edges to draw, by the sources' part and then the targets'."""
    noise_masses: Doubles
    """Each part's part of the negatives to draw."""

    def start(self, orders: Sequence[Order], seed: int, saved: dict[str, Any] | None) -> None:
        """Make the tables of vectors, at random or from a checkpoint's `state`."""

    def run(self, rounds: Sequence[Round]) -> list[list[list[float]]]:
        """Train, and return the sums of the loss of each task of each round."""

    def state(self) -> dict[str, Any]:
        """Return what a checkpoint must hold, or nothing on a cluster."""

    def finish(self, orders: Sequence[Order]) -> Trained[Table]:
        """Return the trained rows in the order of the nodes."""
