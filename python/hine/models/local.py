"""The backend of a fit in this process. `hine.models.backend` says what each operation does."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._core import Csr, ThreadPool
from hine._utils.arrays import Codes, Doubles, Floats, Rows, aligned_zeros
from hine._utils.files import PathLike, write_whole
from hine.embedding import Embedding
from hine.errors import OutputError
from hine.graph import Graph
from hine.graph.nodes import Nodes
from hine.models.backend import AnyGraph
from hine.models.skipgram.buckets import LocalEdgeSgd
from hine.models.skipgram.partition import Partition
from hine.models.smoothing import Smoothing, new_strip, smooth
from hine.models.weights import adjacency, scaled_weights

if TYPE_CHECKING:
    from hine.models.hine.sampler import Sweep, ThetaSums


class LocalBackend(ExitStack):
    """A backend whose tables are NumPy arrays and `Csr` matrices.

    With `out`, the result is made in a memory-mapped file, which appears once the context has
    ended without an error.
    """

    adjacency: Csr

    def __init__(self, threads: int | None = None, out: PathLike | None = None) -> None:
        super().__init__()
        self.pool, self._out = ThreadPool(threads), out

    def __enter__(self) -> Self:
        if self._out is not None:
            if Path(self._out).suffix != ".npy":
                raise OutputError(f"cannot map {self._out}: its name must end in .npy")
            if sys.platform == "win32":
                raise OutputError(f"cannot map {self._out}: Windows cannot rename a mapped file")
            self._draft = self.enter_context(write_whole(self._out))
        return self

    def load(self, graph: AnyGraph, scales: Doubles, *, symmetric: bool) -> None:
        assert isinstance(graph, Graph)
        weights = scaled_weights(graph, scales)
        self.adjacency = adjacency(self.pool, graph, weights, symmetric=symmetric)

    def load_matrix(self, adjacency: Csr) -> None:
        self.adjacency = adjacency

    def matrix(self, purpose: str) -> Csr:
        return self.adjacency

    def degrees(self) -> Rows:
        return np.diff(self.adjacency.offsets).astype(np.uint32)

    def column_counts(self) -> NDArray[np.int64]:
        return np.bincount(self.adjacency.columns, minlength=self.adjacency.shape[1])

    def strengths(self) -> Doubles:
        return self.adjacency.row_sums(self.pool)

    def heaviest(self) -> float:
        return float(self.adjacency.values.max(initial=0))

    def scale(self, factors: Floats) -> None:
        self.adjacency = self.adjacency.scaled(self.pool, factors, factors)

    def components(self) -> Rows:
        return _core.graph.components(self.pool, self.adjacency)

    def distribute(self, rows: NDArray[Any] | Csr) -> Any:
        return rows

    def collect(self, table: Any) -> Any:
        return table

    def take(self, table: Floats, nodes: NDArray[np.integer]) -> Floats:
        rows: Floats = np.asarray(table).take(nodes, axis=0)
        return rows

    def map(self, function: Callable[..., Any], *tables: Any) -> Any:
        return function(self.pool, *tables)

    def update(self, function: Callable[..., object], table: Any, *others: Any) -> Any:
        function(self.pool, table, *others)
        return table

    def total(self, function: Callable[..., Doubles], table: Any) -> Doubles:
        return function(self.pool, table)

    def smooth(self, table: Floats, width: int, smoothing: Smoothing) -> Floats:
        return smooth(self.pool, self.adjacency, table, smoothing)

    def place_together(self, groups: Rows, centres: Floats) -> None:
        pass

    def result_table(self, width: int) -> Floats:
        shape = self.adjacency.shape[0], width
        if self._out is None:
            return aligned_zeros(*shape)
        # A full disk would otherwise end the process at some later write to the map.
        if (size := 4 * shape[0] * width) > shutil.disk_usage(self._draft.parent).free:
            raise OutputError(f"cannot write {self._out}: the disk lacks {size / 1e9:,.1f} GB")
        return np.lib.format.open_memmap(self._draft, "w+", np.float32, shape)

    def finish(self, nodes: Nodes, table: Floats) -> Embedding:
        if isinstance(table, np.memmap):
            table.flush()
            if len(table) > len(nodes):  # The helpers' rows stay behind, where no reader looks.
                header = np.lib.format.header_data_from_array_1_0(table[: len(nodes)])
                with self._draft.open("r+b") as file:
                    np.lib.format.write_array_header_1_0(file, header)
        return Embedding(nodes, table[: len(nodes)])

    def gibbs_chain(self, theta: Csr, guides: Csr | None, seed: int) -> LocalChain:
        return LocalChain(self.pool, self.adjacency, theta, guides, seed)

    def expected_theta(
        self, theta: Floats, guides: Csr | None, inverse_shares: Floats, prior_tokens: float
    ) -> Floats:
        strip = new_strip(len(theta), theta.shape[1], half_precision=True)
        _core.dense.pack(self.pool, theta, 0, strip, True)
        _core.hine.expected_theta(
            self.pool, self.adjacency, strip, guides, inverse_shares, prior_tokens, theta
        )
        return theta

    def edge_sgd(self, partition: Partition, unit: float | None) -> LocalEdgeSgd:
        return LocalEdgeSgd(self.pool, self.adjacency, partition, unit)


class LocalChain:
    """HINE's θ and z. The kernels read `adjacency` and `nodes`, which here are the whole graph."""

    def __init__(
        self, pool: ThreadPool, adjacency: Csr, theta: Csr, guides: Csr | None, seed: int
    ) -> None:
        self.pool, self.adjacency, self.theta, self.guides = pool, adjacency, theta, guides
        self.nodes = np.arange(adjacency.shape[0], dtype=np.uint32)
        self.z = _core.hine.first_tokens(pool, self, theta, seed)
        self.mirror = _core.hine.mirror(pool, adjacency)

    def draw_theta(
        self, sweep: Sweep, classes: Codes, mean: Floats | None
    ) -> tuple[ThetaSums, Floats | None]:
        self.theta, self.evidence, sums = _core.hine.resample_theta(
            self.pool, self, sweep, self.theta, self.z, self.mirror, classes, self.guides, mean
        )
        return sums, mean

    def draw_z(self, sweep: Sweep, totals: Floats, boosts: Floats) -> tuple[int, int]:
        self.z, seen = _core.hine.resample_tokens(
            self.pool, self, sweep, self.theta, self.z, self.evidence, totals, boosts
        )
        return seen

    def counts(self, dim: int) -> Csr:
        return _core.hine.count_tokens(self.pool, self.adjacency, self.z, dim)

    def state(self) -> dict[str, Any]:
        return {"theta": self.theta, "z": self.z}

    def restore(self, state: dict[str, Any]) -> None:
        self.theta, self.z = state["theta"], state["z"]
