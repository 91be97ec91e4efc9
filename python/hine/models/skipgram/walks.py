"""Skip-gram on random walks: DeepWalk, node2vec and metapath2vec."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hine._core import Csr, ThreadPool
from hine._core.skipgram import Walker
from hine._utils import limits
from hine._utils.arrays import Codes, Rows
from hine._utils.files import PathLike
from hine._utils.parameters import BOOLEAN, Integer, Number, param
from hine.graph import Graph, require_graph
from hine.models.base import saved
from hine.models.local import LocalBackend
from hine.models.skipgram.corpus import Corpus, starts_of, train_on_walks
from hine.models.skipgram.estimator import PairEstimator
from hine.models.skipgram.metapaths import Schema
from hine.models.skipgram.partition import padded
from hine.models.skipgram.passes import Rule


class _WalkPlan(NamedTuple):
    """How a method walks: its walker, and the nodes that the walks start from."""

    walker: Walker
    starts: Rows
    negative_classes: Codes | None = None
    """Each node's class, if a negative is to have the class of the node that it stands in for."""
    metapaths: list[list[str]] | None = None


class _WalkEstimator(PairEstimator):
    """A method whose pairs are nodes that lie near each other in walks."""

    learning_rate: float = param(
        0.02, "The rate at the start; it falls linearly to 0.", Number(above=0)
    )
    walks: int = param(10, "Walks from each node.", Integer(1, 10**6))
    length: int = param(80, "Nodes in a walk that meets no dead end.", Integer(2, 10**5))
    window: int = param(10, "The greatest distance within a pair.", Integer(1, 1000))
    negatives: int = param(5, "Negatives for each positive sample.", Integer(1, 4096))

    def fit(self, graph: Graph, y: Any = None, *, checkpoint: PathLike | None = None) -> Self:
        """Embed a graph.

        Parameters
        ----------
        graph : Graph
        y : ignored
            For scikit-learn's pipelines.
        checkpoint : path, optional
            A file from which a fit that was killed resumes.

        Returns
        -------
        self
        """
        with self._fitting(graph, checkpoint=checkpoint) as (backend, progress):
            scales = self._load(backend, graph)
            plan = self._plan_walks(backend.pool, graph, backend.matrix("walking"))
            vectors, losses = train_on_walks(
                backend.pool,
                Corpus(plan.walker, plan.starts, self.walks, self.length, self.seed),
                dim=self.dim,
                window=self.window,
                rule=Rule(self.learning_rate, self.negatives),
                classes=plan.negative_classes,
                lock_free=self.schedule == "async",
                checkpoint=progress,
            )
            self._keep_result(backend, graph, scales, vectors, losses)
            if plan.metapaths is not None:
                self.metapaths_ = plan.metapaths
        return self

    def random_walks(self, graph: Graph) -> NDArray[np.int32]:
        """Return walks of the kind that `fit` trains on, one to a row, without fitting.

        Parameters
        ----------
        graph : Graph

        Returns
        -------
        array of shape (walks, length)
            An entry is a node's position in ``graph.ids``, or −1 after a dead end. Nodes that a
            walk cannot leave start none.
        """
        self.check_params()
        require_graph(graph, "random_walks")
        size = 4 * graph.n_nodes * self.walks * (self.length + 2) + 60 * graph.n_edges
        limits.require_memory(size, "this array of walks", "lower walks or length")
        self._load(backend := LocalBackend(self.threads), graph)
        plan = self._plan_walks(backend.pool, graph, backend.adjacency)
        corpus = Corpus(plan.walker, plan.starts, self.walks, self.length, self.seed)
        return next(corpus.batches(backend.pool, len(corpus))).view(np.int32)

    def memory_needed(self, nodes: int, edges: int) -> float:
        batch = min(nodes * self.walks * self.length * self.window, 2e8) * (1 + self.negatives / 40)
        return nodes * (8 * padded(self.dim) + 400 * bool(self.smoothing) + 60) + 50 * edges + batch

    @abstractmethod
    def _plan_walks(self, pool: ThreadPool, graph: Graph, matrix: Csr) -> _WalkPlan:
        """Return how to walk on `graph`, whose weighted adjacency is `matrix`."""


class DeepWalk(_WalkEstimator):
    """DeepWalk (Perozzi et al. 2014): skip-gram with negative sampling on weighted random walks.

    Attributes
    ----------
    embedding_ : Embedding
    history_ : dict
        ``"loss"`` has each batch's loss for a pair and its negatives.

    Examples
    --------
    >>> from hine.datasets import bibliography
    >>> DeepWalk(dim=16, walks=2).fit(bibliography(200)[0]).embedding_
    <Embedding of 200 nodes in 16 dimensions>
    """

    def _plan_walks(self, pool: ThreadPool, graph: Graph, matrix: Csr) -> _WalkPlan:
        return _WalkPlan(Walker(pool, matrix), starts_of(matrix))


class Node2Vec(_WalkEstimator):
    """node2vec (Grover and Leskovec 2016): DeepWalk whose steps depend on the node before.

    An edge's weight is multiplied by 1/p if it goes back to that node, by 1 if it goes to one of
    that node's successors, and by 1/q otherwise. Steps follow this distribution exactly, in memory
    that is linear in the edges. The attributes are those of `DeepWalk`.
    """

    p: float = param(1.0, "Above 1, walks seldom turn back.", Number(1e-4, 1e4))
    q: float = param(1.0, "Above 1, walks stay close; below, they roam.", Number(1e-4, 1e4))

    def _plan_walks(self, pool: ThreadPool, graph: Graph, matrix: Csr) -> _WalkPlan:
        return _WalkPlan(Walker(pool, matrix, self.p, self.q), starts_of(matrix))


class Metapath2Vec(_WalkEstimator):
    """metapath2vec (Dong et al. 2017): DeepWalk whose walks follow patterns of node types.

    A metapath that ends in its first type repeats; any other ends the walk. A walk starts at any
    place in any metapath from which its node can take a step. Nodes that no walk meets get zeros.

    Attributes
    ----------
    embedding_ : Embedding
    history_ : dict
        ``"loss"`` has each batch's loss for a pair and its negatives.
    metapaths_ : list of lists of str
        The metapaths that were followed.
    """

    metapaths: str | Sequence[str] | Sequence[Sequence[str]] | None = param(
        None,
        'One or more lists of types, or text such as "author-paper-author,paper-term-paper"; by '
        "default they are derived from the graph, and cover every type.",
    )
    typed_negatives: bool = param(
        False,
        "Whether negatives have the type of the node they stand in for (metapath2vec++).",
        BOOLEAN,
    )

    metapaths_: list[list[str]] = saved("metapaths_")

    def _plan_walks(self, pool: ThreadPool, graph: Graph, matrix: Csr) -> _WalkPlan:
        schema = Schema(graph.nodes, matrix)
        paths = schema.derive() if self.metapaths is None else schema.parse(self.metapaths)
        return _WalkPlan(
            Walker(pool, matrix, metapaths=(schema.kinds, schema.states(paths))),
            schema.starts(paths),
            graph.nodes.type_codes if self.typed_negatives else None,
            [[schema.names[kind] for kind in path] for path in paths],
        )
