"""Where a fit's vectors go: memory, a memory-mapped file, or Parquet parts written by workers."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import numpy as np

from hine._core import Workers
from hine.arrays import Floats, aligned_zeros
from hine.cluster.results import write_parts
from hine.cluster.shards import ClusterShards
from hine.cluster.tasks import Client
from hine.embedding import Embedding
from hine.errors import OutputError
from hine.files import PathLike, write_whole
from hine.nodes import Nodes
from hine.shards import Shard, Shards


class Result(ExitStack):
    """The context in which a result is made. A mapped file appears only if it ends well."""

    def __init__(self, out: PathLike | None, client: Client) -> None:
        super().__init__()
        self.out, self.in_parts = out, out is not None and client is not None
        self._draft: Path | None = None

    def __enter__(self) -> Self:
        if self.out is not None and not self.in_parts:
            if Path(self.out).suffix != ".npy":
                raise OutputError(f"cannot map {self.out}: its name must end in .npy")
            self._draft = self.enter_context(write_whole(self.out))
        return self

    def zeros(self, shards: Shards, dim: int) -> Floats:
        """Return the table in which to make the vectors."""
        if self._draft is None:
            return shards.each(_zeros, dim)
        import shutil

        # A full disk would otherwise end the process at some later write to the map.
        if (size := 4 * shards.nodes * dim) > shutil.disk_usage(self._draft.parent).free:
            raise OutputError(f"cannot write {self.out}: the disk lacks {size / 1e9:,.1f} GB")
        return np.lib.format.open_memmap(self._draft, "w+", np.float32, (shards.nodes, dim))

    def finish(self, shards: Shards, nodes: Nodes, table: Any) -> Embedding | None:
        """Return the finished table as an embedding, unless the workers write it."""
        if self.out is not None and isinstance(shards, ClusterShards):
            write_parts(shards.tasks, self.out, nodes, shards.bounds, table.futures)
            return None
        if self._draft is not None:
            table.flush()
        return Embedding(nodes, shards.join(table))


def _zeros(workers: Workers, shard: Shard, dim: int) -> Floats:
    return aligned_zeros(shard.rows, dim)
