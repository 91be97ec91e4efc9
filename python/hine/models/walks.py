"""Skip-gram on random walks: DeepWalk, node2vec and metapath2vec."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hine import limits
from hine._core import Csr, Workers
from hine._core.skipgram import Walker
from hine.arrays import Codes, Rows
from hine.files import PathLike
from hine.graph import Graph, require_graph
from hine.models.checkpoint import resumable
from hine.models.skipgram.corpus import Corpus, starts_of, train_on_walks
from hine.models.skipgram.estimator import PairEstimator
from hine.models.skipgram.layout import padded
from hine.models.skipgram.metapaths import Schema
from hine.models.skipgram.passes import Rule
from hine.parameters import param


class _WalkEstimator(PairEstimator):
    """A method whose pairs are nodes that lie near each other in walks."""

    learning_rate: float = param(0.02, "The rate at the start; it falls linearly to 0.", above=0)
    walks: int = param(10, "Walks from each node.", at_least=1, at_most=10**6)
    length: int = param(80, "Nodes in a walk that meets no dead end.", at_least=2, at_most=10**5)
    window: int = param(10, "The greatest distance within a pair.", at_least=1, at_most=1000)
    negatives: int = param(5, "Negatives for each positive sample.", at_least=1, at_most=4096)

    def fit(self, graph: Graph, *, checkpoint: PathLike | None = None) -> Self:
        """Embed `graph`. With `checkpoint`, a fit that was killed resumes from that file."""
        with self._fitting(graph) as workers, resumable(checkpoint, self, graph) as saved:
            vectors, losses = train_on_walks(
                workers,
                self._corpus(workers, graph),
                dim=self.dim,
                window=self.window,
                rule=Rule(self.learning_rate, self.negatives),
                classes=self._classes(graph),
                lock_free=self.schedule == "async",
                checkpoint=saved,
            )
            self._set_result(workers, graph, vectors, losses)
        return self

    def random_walks(self, graph: Graph) -> NDArray[np.int32]:
        """Return walks of the kind that `fit` trains on, one to a row, without fitting.

        An entry is a node's position in ``graph.ids``, or −1 after a dead end. Nodes that a walk
        cannot leave start none.
        """
        self.check_params()
        require_graph(graph, "random_walks")
        size = 4 * graph.n_nodes * self.walks * (self.length + 2) + 60 * graph.n_edges
        limits.require_memory(size, "this array of walks", "lower walks or length")
        workers = Workers(self.threads)
        corpus = type(self)(**self.get_params())._corpus(workers, graph)
        return next(corpus.batches(workers, len(corpus))).view(np.int32)

    def memory_needed(self, nodes: int, edges: int) -> float:
        batch = min(nodes * self.walks * self.length * self.window, 2e8) * (1 + self.negatives / 40)
        return nodes * (8 * padded(self.dim) + 400 * bool(self.smoothing) + 60) + 50 * edges + batch

    def _corpus(self, workers: Workers, graph: Graph) -> Corpus:
        walker, starts = self._walker(workers, graph, self._adjacency(workers, graph))
        return Corpus(walker, starts, self.walks, self.length, self.seed)

    def _walker(self, workers: Workers, graph: Graph, matrix: Csr) -> tuple[Walker, Rows]:
        """Return the walker, and the nodes that its walks start from."""
        return Walker(workers, matrix), starts_of(matrix)

    def _classes(self, graph: Graph) -> Codes | None:
        return None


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


class Node2Vec(_WalkEstimator):
    """node2vec (Grover and Leskovec 2016): DeepWalk whose steps depend on the node before.

    An edge's weight is multiplied by 1/p if it goes back to that node, by 1 if it goes to one of
    that node's successors, and by 1/q otherwise. Steps follow this distribution exactly, in memory
    that is linear in the edges. The attributes are those of `DeepWalk`.
    """

    p: float = param(1.0, "Above 1, walks seldom turn back.", at_least=1e-4, at_most=1e4)
    q: float = param(
        1.0, "Above 1, walks stay close; below, they roam.", at_least=1e-4, at_most=1e4
    )

    def _walker(self, workers: Workers, graph: Graph, matrix: Csr) -> tuple[Walker, Rows]:
        return Walker(workers, matrix, self.p, self.q), starts_of(matrix)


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
        False, "Whether negatives have the type of the node they stand in for (metapath2vec++)."
    )

    def _walker(self, workers: Workers, graph: Graph, matrix: Csr) -> tuple[Walker, Rows]:
        schema = Schema(graph.nodes, matrix)
        paths = schema.derive() if self.metapaths is None else schema.parse(self.metapaths)
        self.metapaths_ = [[schema.names[kind] for kind in path] for path in paths]
        walker = Walker(workers, matrix, metapaths=(schema.kinds, schema.states(paths)))
        return walker, schema.starts(paths)

    def _classes(self, graph: Graph) -> Codes | None:
        return graph.nodes.type_codes if self.typed_negatives else None
