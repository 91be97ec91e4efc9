"""What every method shares: common parameters, the frame of a fit, and saving."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

from hine._utils import limits
from hine._utils.advice import warn
from hine._utils.files import PathLike
from hine._utils.parameters import Integer, Parameterised, param
from hine.embedding import Embedding
from hine.embedding.search import sampled_reciprocal_rank
from hine.errors import DivergedError, InputError, NotFittedError, ParameterError
from hine.graph import Graph, require_graph
from hine.graph.fingerprint import Fingerprint
from hine.io.model_file import write_model_file
from hine.models import backend as backends
from hine.models.backend import Backend, Client, DistributedGraph
from hine.models.checkpoint import Checkpoint
from hine.models.local import LocalBackend


class _Saved:
    """An attribute that a fit sets. Python turns to this object only while it is not set."""

    def __init__(self, key: str) -> None:
        self.key = key

    def __get__(self, model: Estimator | None, owner: type) -> Self:
        if model is None:
            return self
        if "out_" in vars(model):
            raise NotFittedError(f"the workers wrote this fit's vectors to {vars(model)['out_']}")
        raise NotFittedError(f"this {owner.__name__} is not fitted: call fit first")


def saved(key: str) -> Any:
    """Declare a fitted attribute. A model file holds it under `key`, whatever its name."""
    return _Saved(key)


class Estimator(Parameterised, ABC):
    """A method that embeds a graph.

    Attributes
    ----------
    embedding_ : Embedding
        A vector for each node, after `fit`.
    """

    dim: int = param(128, "The width of the result.", Integer(1, limits.MAX_DIM))
    seed: int = param(0, "The seed of every random choice.", Integer(0, 2**64 - 1))
    threads: int | None = param(
        None, "Threads to use; by default all that the process may.", Integer(1, 1024)
    )

    embedding_: Embedding = saved("embedding_")

    _ignores_direction = False
    _uses_features = False
    _reads_triples = False

    @abstractmethod
    def fit(self, graph: Graph, y: Any = None, /) -> Self:
        """Embed `graph`, set `embedding_`, and return the estimator."""

    @abstractmethod
    def memory_needed(self, nodes: int, edges: int) -> float:
        """Estimate the memory that a fit allocates, besides the graph itself.

        Parameters
        ----------
        nodes, edges : int
            The size of the graph.

        Returns
        -------
        float
            A number of bytes.
        """

    def fit_transform(self, graph: Graph, y: Any = None, **options: Any) -> Embedding:
        """Fit, and return the vectors.

        Parameters
        ----------
        graph : Graph
        y : optional
            A mapping from nodes to labels goes to `fit`. Anything else is ignored, since a
            scikit-learn pipeline passes its last step's targets here.
        **options
            Further arguments of `fit`.

        Returns
        -------
        Embedding
            The same object as `embedding_`.
        """
        labels = [y] if isinstance(y, Mapping) else []
        return self.fit(graph, *labels, **options).embedding_

    def score(self, graph: Graph, y: Any = None) -> float:
        """Say how well the vectors predict a graph's edges, as scikit-learn's searches ask.

        Parameters
        ----------
        graph : Graph
            Edges that the fit has not seen. scikit-learn's splitters divide a graph by its edges.
        y : ignored

        Returns
        -------
        float
            The mean reciprocal rank, by cosine, of each target among 100 random nodes of its type.
        """
        require_graph(graph, "score")
        return sampled_reciprocal_rank(self.embedding_.nodes, self.embedding_.vectors, graph)

    def save(self, path: PathLike) -> None:
        """Write the fitted model to a file that `hine.load` opens, in this or any later version.

        Parameters
        ----------
        path : path
            By convention it ends in ``.hine``.
        """
        state = {key: getattr(self, name) for name, key in self._saved_attributes().items()}
        content = {"method": type(self).__name__, "parameters": self.get_params(), "state": state}
        write_model_file(path, content)

    @classmethod
    def _saved_attributes(cls) -> dict[str, str]:
        """Return the name of each fitted attribute, with its key in a model file."""
        members = (pair for owner in reversed(cls.__mro__) for pair in vars(owner).items())
        return {name: member.key for name, member in members if isinstance(member, _Saved)}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __sklearn_is_fitted__(self) -> bool:
        return "embedding_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(None, TargetTags(required=False), TransformerTags())

    @contextmanager
    def _fitting(
        self,
        graph: Graph | DistributedGraph,
        *,
        client: Client = None,
        out: PathLike | None = None,
        checkpoint: PathLike | None = None,
    ) -> Iterator[tuple[Backend[Any], Checkpoint]]:
        """Check the job, and yield where it runs and its checkpoint.

        A fit that fails leaves the estimator as it was.
        """
        self._check_job(graph, client, out)
        if client is not None and checkpoint is not None:
            raise ParameterError(
                "a fit on a cluster takes no checkpoint: Dask recomputes lost work"
            )
        progress = Checkpoint(checkpoint, self, graph)
        before = self.__dict__
        self.__dict__ = {name: value for name, value in before.items() if not self._is_fitted(name)}
        try:
            with (
                LocalBackend(self.threads, out)
                if client is None
                else backends.open_cluster(client, self.threads, out)
            ) as backend:
                yield backend, progress
                if client is not None and out is not None:
                    self.out_ = str(out)
                elif not self.embedding_.is_finite():
                    raise DivergedError(f"{type(self).__name__} diverged: lower its learning rate")
                elif isinstance(graph, Graph):
                    self.embedding_.fitted_on = Fingerprint.of(
                        graph, as_triples=self._reads_triples
                    )
        except BaseException:
            self.__dict__ = before
            raise
        progress.delete()

    def _is_fitted(self, name: str) -> bool:
        """Say whether an attribute is a result of a fit, or was worked out from one."""
        return name.endswith("_") or isinstance(getattr(type(self), name, None), cached_property)

    def _check_job(
        self, graph: Graph | DistributedGraph, client: Client, out: PathLike | None
    ) -> None:
        """Refuse a job that cannot be done, before any work."""
        self.check_params()
        on_workers = client is not None and out is not None
        if not isinstance(graph, DistributedGraph):
            require_graph(graph, "fit")
        elif not on_workers:
            raise ParameterError(
                "a partitioned graph needs a method that runs on a cluster, "
                "with client= and with out=, a folder for the vectors"
            )
        if not graph.n_edges:
            raise InputError("the graph has no edges")
        if self._ignores_direction and isinstance(graph, Graph) and graph.report.directed_by_user:
            warn(f"{type(self).__name__} ignores direction: its vectors read each edge both ways")
        if not self._uses_features and isinstance(graph, Graph) and graph.features:
            warn(f"{type(self).__name__} ignores the nodes' features; HINE uses them")
        if not on_workers:
            result = 4 * self.dim * graph.n_nodes
            needed = (
                self.memory_needed(graph.n_nodes, graph.n_edges) if client is None else 2 * result
            )
            limits.require_memory(
                needed - (0 if out is None else result),
                f"{type(self).__name__} on {graph.n_nodes:,} nodes and {graph.n_edges:,} edges",
                "lower dim, or take a subgraph",
            )
