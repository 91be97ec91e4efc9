"""Placing tasks on a cluster's workers, and waiting for them."""

from __future__ import annotations

import copyreg
import pickle
from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass, replace
from operator import getitem
from typing import Any, TypeAlias

import numpy as np

from hine._core import Csr, ThreadPool
from hine.errors import MissingExtraError, ParameterError
from hine.models.backend import Client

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
    threads : int or None
        The threads of each task.
    """

    def __init__(self, client: Client, threads: int | None = None) -> None:
        if not hasattr(client, "nthreads"):
            raise ParameterError(f"client must be a dask.distributed.Client, not {client!r}")
        self.client, self.threads = client, threads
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

    def run(self, place: int, task: Callable[..., Any], *arguments: Any) -> Future:
        """As `submit`, for a task whose first argument is a pool of threads."""
        return self.submit(place, _WithPool(task, self.threads), *arguments)

    def items(self, futures: list[Future], index: int) -> list[Future]:
        """Return one item of each place's result, so that it can travel or be freed by itself."""
        return [self.submit(place, getitem, each, index) for place, each in enumerate(futures)]

    def gather(self, futures: list[Any]) -> list[Any]:
        """Bring the results of `futures`, or of lists of them, into this process."""
        return list(_align(self.client.gather(futures)))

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


class _WithPool:
    """A task that is given threads. It travels as bytes, so any arrays in it stay aligned."""

    def __init__(self, task: Callable[..., Any], threads: int | None) -> None:
        self.pickled, self.threads = pickle.dumps(task), threads

    def __call__(self, *arguments: Any) -> Any:
        return pickle.loads(self.pickled)(ThreadPool(self.threads), *arguments)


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
    if is_dataclass(value) and not isinstance(value, type):
        return replace(
            value, **{each.name: _align(getattr(value, each.name)) for each in fields(value)}
        )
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
