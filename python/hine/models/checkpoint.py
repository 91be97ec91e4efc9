"""Checkpoints, from which a killed fit resumes and ends with the same bytes."""

import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np

from hine._core import ThreadPool, __version__
from hine._utils.files import PathLike, check_writable
from hine._utils.parameters import Parameterised
from hine.errors import ModelFileError
from hine.io.model_file import read_model_file, write_model_file

_kept: ContextVar[list[PathLike] | None] = ContextVar("kept_checkpoints", default=None)


@contextmanager
def keeping_checkpoints() -> Iterator[None]:
    """Keep each fit's last state until this context ends well, with the results saved."""
    token = _kept.set(paths := list[PathLike]())
    try:
        yield
    finally:
        _kept.reset(token)
    for path in paths:
        Path(path).unlink(missing_ok=True)


class Checkpoint:
    """The saved state of a fit of `model` on `graph`. With no path it saves and finds nothing.

    A state is written once the work since the last one is worth `PATIENCE` times the cost of
    writing it, and has taken `LEAST_SECONDS`.
    """

    PATIENCE = 20
    LEAST_SECONDS = 1.0
    _BYTES_PER_SECOND = 500e6

    def __init__(
        self, path: PathLike | None = None, model: Parameterised | None = None, graph: Any = None
    ) -> None:
        self._path, self._last = path, time.monotonic()
        self._job: list[object] = []
        if path is not None and model is not None:
            check_writable(path)
            build, parameters = (__version__, ThreadPool(1).simd), model.get_params()
            self._job += [build, type(model).__name__, parameters | {"threads": None}]
            self._job += [graph.relation_names, sorted(graph.directed)]
            edges = graph.sources, graph.targets, graph.relation_codes, graph.given_weights
            self.depend_on(*edges, graph.nodes.type_codes)
            for block in graph.features:
                matrix = block.matrix
                parts = (
                    (matrix.indptr, matrix.indices, matrix.data) if block.is_sparse else [matrix]
                )
                self.depend_on(np.ascontiguousarray(block.rows), *parts)

    def depend_on(self, *arrays: Any) -> None:
        """Name further arrays that the result depends on, before `resume`."""
        if self._path is not None:
            self._job += [zlib.crc32(array) for array in arrays if array is not None]

    def resume(self) -> dict[str, Any] | None:
        """Return the state that was saved, if there is one."""
        if self._path is None or not Path(self._path).exists():
            return None
        content = read_model_file(self._path)
        if content.get("job") != repr(self._job):
            raise ModelFileError(
                f"{self._path} is not a checkpoint of this graph, these parameters and this "
                "version of hine: delete it or choose another path"
            )
        return dict(content["state"])

    def offer(self, state: Mapping[str, Any], *, is_last: bool) -> None:
        """Save `state` if it is time to, or if it is the last and is to be kept."""
        if self._path is None:
            return
        cost = sum(getattr(value, "nbytes", 0) for value in state.values()) / self._BYTES_PER_SECOND
        is_due = time.monotonic() - self._last >= max(self.LEAST_SECONDS, self.PATIENCE * cost)
        if is_due or (is_last and _kept.get() is not None):
            write_model_file(self._path, {"job": repr(self._job), "state": state})
            self._last = time.monotonic()

    def delete(self) -> None:
        """Remove the file, once the fit's result is safe."""
        if self._path is None:
            return
        if (kept := _kept.get()) is None:
            Path(self._path).unlink(missing_ok=True)
        else:
            kept.append(self._path)
