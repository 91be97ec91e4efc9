"""What every method shares: common parameters, the frame of a fit, and saving."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

from hine import limits
from hine._core import Workers
from hine.cluster import PartitionedGraph
from hine.cluster.results import check_parts_folder
from hine.cluster.tasks import Client
from hine.embedding import Embedding
from hine.errors import DivergedError, InputError, NotFittedError, ParameterError
from hine.files import PathLike
from hine.graph import Graph, require_graph
from hine.io.model_file import write_model_file
from hine.parameters import Parameterised, param


class Estimator(Parameterised, ABC):
    """A method that embeds a graph.

    A fit sets attributes whose names end in ``_``. They are all that `save` writes besides the
    parameters, so their names and meanings are part of the model file format.
    """

    dim: int = param(128, "The width of the result.", at_least=1, at_most=limits.MAX_DIM)
    seed: int = param(0, "The seed of every random choice.", at_least=0, at_most=2**64 - 1)
    threads: int | None = param(
        None, "Threads to use; by default all that the process may.", at_least=1, at_most=1024
    )

    if TYPE_CHECKING:

        def __post_init__(self) -> None:
            self.embedding_: Embedding

    else:

        def __getattr__(self, name):
            if _is_fitted_name(name) and "out_" in vars(self):
                raise NotFittedError(f"the workers wrote this fit's vectors to {self.out_}")
            if _is_fitted_name(name) and "embedding_" not in vars(self):
                raise NotFittedError(f"this {type(self).__name__} is not fitted: call fit first")
            return object.__getattribute__(self, name)

    @abstractmethod
    def fit(self, graph: Graph) -> Self:
        """Embed `graph`, set `embedding_`, and return the estimator."""

    @abstractmethod
    def memory_needed(self, nodes: int, edges: int) -> float:
        """Estimate the bytes that a fit allocates, besides the graph itself."""

    def fit_transform(self, graph: Graph) -> Embedding:
        """Fit, and return `embedding_`."""
        return self.fit(graph).embedding_

    def save(self, path: PathLike) -> None:
        """Write the fitted model to a file that `hine.load` opens."""
        state = {"embedding_": self.embedding_} | self._fitted_state()
        content = {"method": type(self).__name__, "parameters": self.get_params(), "state": state}
        write_model_file(path, content)

    def _fitted_state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if _is_fitted_name(name)}

    def __getstate__(self) -> dict[str, Any]:
        return self.get_params() | self._fitted_state()

    def _check(self, graph: Graph | PartitionedGraph, client: Client, out: PathLike | None) -> None:
        """Refuse a job that cannot be done, before any work."""
        self.check_params()
        if isinstance(graph, PartitionedGraph):
            if client is None or out is None:
                raise ParameterError(
                    "a partitioned graph needs a method that runs on a cluster, "
                    "with client= and with out=, a folder for the vectors"
                )
        else:
            require_graph(graph, "fit")
        if not graph.n_edges:
            raise InputError("the graph has no edges")
        if client is not None and out is not None:
            check_parts_folder(out)
        else:
            result = 4 * self.dim * graph.n_nodes
            needed = (
                self.memory_needed(graph.n_nodes, graph.n_edges) if client is None else 2 * result
            )
            limits.require_memory(
                needed - (0 if out is None else result),
                f"{type(self).__name__} on {graph.n_nodes:,} nodes and {graph.n_edges:,} edges",
                "lower dim, or take a subgraph",
            )

    @contextmanager
    def _fitting(
        self, graph: Graph | PartitionedGraph, client: Client = None, out: PathLike | None = None
    ) -> Iterator[Workers]:
        """Check the job and yield its threads. A fit that fails leaves the estimator as it was."""
        self._check(graph, client, out)
        before, self.__dict__ = self.__dict__, self.get_params()
        try:
            yield Workers(self.threads)
            if client is not None and out is not None:
                self.out_ = str(out)
            elif not self.embedding_.is_finite():
                raise DivergedError(f"{type(self).__name__} diverged: lower its learning rate")
        except BaseException:
            self.__dict__ = before
            raise


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.endswith("__") and not name.startswith("_repr")
