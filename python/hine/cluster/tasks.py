"""Placing tasks on a cluster's workers, and waiting for them."""

import copyreg
import pickle
import warnings
from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass, replace
from operator import getitem
from typing import Any, NamedTuple

import numpy as np

from hine._core import Csr, ThreadPool
from hine.errors import MissingExtraError, ParameterError
from hine.models.backend import Client

type Future = Any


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


class Step(NamedTuple):
    """Work that has not started. As a task's argument it runs inside that task, which saves one."""

    task: Callable[..., Any]
    arguments: tuple[Any, ...]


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
        """Start `task`. Futures and steps among the arguments, or in lists, arrive as values."""
        worker, futures = self._addresses[place % self.places], list[Future]()
        program = _Program(_with_slots(Step(task, arguments), futures))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(
                program, *futures, pure=False, workers=[worker], allow_other_workers=True
            )

    def step(self, task: Callable[..., Any], *arguments: Any) -> Step:
        """Return, without starting it, a task whose first argument is a pool of threads."""
        return Step(task, (Step(ThreadPool, (self.threads,)), *arguments))

    def run(self, place: int, task: Callable[..., Any], *arguments: Any) -> Future:
        """As `submit`, for a task whose first argument is a pool of threads."""
        return self.submit(place, task, *self.step(task, *arguments).arguments)

    def started(self, parts: list[Any]) -> list[Future]:
        """Start the steps among a table's parts, which the list then holds as futures."""
        for place, part in enumerate(parts):
            if isinstance(part, Step):
                parts[place] = self.submit(place, part.task, *part.arguments)
        return parts

    def items(self, futures: list[Future], index: int) -> list[Future]:
        """Return one item of each place's result, so that it can travel or be freed by itself."""
        return [self.submit(place, getitem, each, index) for place, each in enumerate(futures)]

    def gather(self, futures: list[Any]) -> list[Any]:
        """Bring the results of `futures`, or of lists of them, into this process."""
        # Other machines' workers may be reachable only through the scheduler.
        is_near = all("//127.0.0.1:" in address for address in self._addresses)
        return list(_align(self.client.gather(self.started(futures), direct=is_near or None)))

    def put(self, place: int, value: Any) -> Future:
        """Send `value` inside a task: unlike scattered data, it can then be had again."""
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


class _Slot(NamedTuple):
    """The place of a future among a task's inputs."""

    at: int


def _with_slots(value: Any, futures: list[Future]) -> Any:
    """Move the futures out of steps and lists, where Dask would not look for them."""
    import distributed

    if isinstance(value, distributed.Future):
        futures.append(value)
        return _Slot(len(futures) - 1)
    if isinstance(value, Step):
        return Step(value.task, _with_slots(value.arguments, futures))
    if type(value) in (list, tuple):
        return type(value)(_with_slots(each, futures) for each in value)
    return value


class _Program:
    """Nested steps as one task. They travel as bytes, so the arrays in them stay aligned."""

    def __init__(self, step: Step) -> None:
        task = getattr(step.task, "func", step.task)
        self.__name__ = getattr(task, "__name__", type(task).__name__).strip("_")
        self.pickled = pickle.dumps(step)

    def __call__(self, *inputs: Any) -> Any:
        inputs = _align(inputs)  # Dask delivers arrays at any byte of a message.

        def evaluate(value: Any) -> Any:
            if isinstance(value, _Slot):
                return inputs[value.at]
            if isinstance(value, Step):
                return value.task(*evaluate(value.arguments))
            return type(value)(map(evaluate, value)) if type(value) in (list, tuple) else value

        return evaluate(pickle.loads(self.pickled))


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
    """A task that returns a value."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self) -> Any:
        return self.value
