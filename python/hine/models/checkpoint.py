"""Checkpoints, from which a killed fit resumes and ends with the same bytes."""

from __future__ import annotations

import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hine._core import Workers, __version__
from hine.cluster import PartitionedGraph
from hine.errors import ModelFileError, ParameterError
from hine.files import PathLike, check_writable
from hine.graph import Graph
from hine.io.model_file import read_model_file, write_model_file
from hine.models.base import Estimator


class Checkpoint:
    """The saved state of one stage of a fit. With no path it saves and finds nothing.

    A state is written once the work since the last one is worth `PATIENCE` times the cost of
    writing it, and has taken `LEAST_SECONDS`.
    """

    PATIENCE = 20
    LEAST_SECONDS = 1.0
    _BYTES_PER_SECOND = 500e6

    def __init__(self, path: PathLike | None = None, job: str = "") -> None:
        self._path, self._job = path, job
        self._saved: dict[str, Any] = {}
        self._last = time.monotonic()
        if path is None:
            return
        check_writable(path)
        if Path(path).exists():
            self._saved = read_model_file(path)
            if self._saved.get("job") != job:
                raise ModelFileError(
                    f"{path} is not a checkpoint of this graph, these parameters and this "
                    "version of hine: delete it or choose another path"
                )

    def resume(self, stage: str) -> dict[str, Any] | None:
        """Return the state that was saved, if the fit had got to `stage` and no further."""
        return self._saved.pop("state", None) if self._saved.get("stage") == stage else None

    def offer(self, stage: str, state: Mapping[str, Any]) -> None:
        """Save `state` if it is time to."""
        if self._path is None:
            return
        cost = sum(getattr(value, "nbytes", 0) for value in state.values()) / self._BYTES_PER_SECOND
        if time.monotonic() - self._last >= max(self.LEAST_SECONDS, self.PATIENCE * cost):
            write_model_file(self._path, {"job": self._job, "stage": stage, "state": state})
            self._last = time.monotonic()


@contextmanager
def resumable(
    path: PathLike | None,
    model: Estimator,
    graph: Graph | PartitionedGraph,
    *inputs: object,
    client: object = None,
) -> Iterator[Checkpoint]:
    """Yield the checkpoint of a fit, and delete its file once the fit is done.

    `inputs` are any further arrays that the result depends on.
    """
    if path is None:
        yield Checkpoint()
        return
    if client is not None or not isinstance(graph, Graph):
        raise ParameterError("a fit on a cluster takes no checkpoint: Dask recomputes lost work")
    parameters = model.get_params() | {"threads": None}
    edges = (graph.sources, graph.targets, graph.relation_codes, graph.given_weights)
    arrays: list[Any] = [*edges, graph.nodes.type_codes, *inputs]
    sums = [zlib.crc32(array) for array in arrays if array is not None]
    build = (__version__, Workers(1).simd)
    job = (build, type(model).__name__, parameters, graph.relation_names, sorted(graph.directed))
    yield Checkpoint(path, repr((*job, sums)))
    Path(path).unlink(missing_ok=True)
