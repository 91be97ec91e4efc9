"""Placing tasks on a cluster's workers, and waiting for them."""

from __future__ import annotations

import copyreg
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np

from hine._core import Csr
from hine.errors import MissingExtraError, ParameterError

Client: TypeAlias = Any
Future: TypeAlias = Any


def connect(address: str) -> Client:
    """Return a client of the scheduler at `address`."""
    try:
        import distributed
    except ImportError as error:
        raise MissingExtraError("a cluster needs Dask: install hine's extra `cluster`") from error
    try:
        return distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise ParameterError(f"cannot reach a Dask scheduler at {address}: {error}") from error


class Tasks:
    """Submits tasks so that those of one *place* prefer one worker, which keeps data where it is.

    Attributes
    ----------
    places : int
        The number of workers.
    """

    def __init__(self, client: Client) -> None:
        if not hasattr(client, "nthreads"):
            raise ParameterError(f"client must be a dask.distributed.Client, not {client!r}")
        self.client = client
        self._addresses: list[str] = sorted(client.nthreads())
        if not self._addresses:
            raise ParameterError("the cluster has no workers")
        self.places = len(self._addresses)

    def submit(self, place: int, task: Callable[..., Any], *arguments: Any) -> Future:
        """Start `task`. Futures among the arguments, or in lists there, arrive as their values."""
        worker = self._addresses[place % self.places]
        return self.client.submit(
            _Aligned(task), *arguments, pure=False, workers=[worker], allow_other_workers=True
        )

    def put(self, place: int, value: Any) -> Future:
        """Send `value` inside a task: unlike scattered data, it can then be had again."""
        import warnings

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.submit(place, _Constant(value))

    def wait(self, futures: Iterable[Future]) -> list[Future]:
        """Return `futures` once they are done, or raise the first one's error."""
        from distributed import wait

        done = list(futures)
        wait(done)
        for future in done:
            if future.status in ("error", "cancelled"):
                future.result()
        return done


class _Aligned:
    """A task whose arrays are aligned first: Dask delivers them at any byte of a message."""

    def __init__(self, task: Callable[..., Any]) -> None:
        self.task, self.__name__ = task, getattr(task, "__name__", type(task).__name__)

    def __call__(self, *arguments: Any) -> Any:
        return self.task(*_align(arguments))


def _align(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return np.require(value, requirements="A")
    if type(value) in (list, tuple):
        return type(value)(map(_align, value))
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(_align, value))
    return value


def _received_csr(*parts: Any) -> Csr:
    return Csr(*_align(parts))


copyreg.pickle(Csr, lambda matrix: (_received_csr, matrix.__getnewargs__()))


class _Constant:
    """A task that returns a value, which Dask does not look into."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self) -> Any:
        return self.value
