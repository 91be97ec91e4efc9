"""GraRep and HOPE: the leading singular vectors of matrices of proximities."""

import math
import os
from functools import partial
from typing import Any, Self

import numpy as np

from hine import _core
from hine._utils import limits
from hine._utils.arrays import Doubles, Floats, Rows, aligned_zeros
from hine._utils.display import progress
from hine._utils.parameters import Integer, Number, param
from hine._utils.svd import randomised_svd, sketch_width, sparse_product, svd_memory
from hine.embedding import Embedding
from hine.graph import Graph
from hine.models.base import Estimator, saved
from hine.models.weights import adjacency

_ITERATIONS = "Power iterations of the randomised SVD."
_SAMPLED_COLUMNS = 64


class GraRep(Estimator):
    """GraRep (Cao et al., 2015): factors of the chances that a walk of k steps joins two nodes.

    For each k up to `steps` it takes U√Σ from the SVD of max(0, log(Pᵏ / Γ) − log(λ / N)), where P
    is the transition matrix, Γ holds the column sums of Pᵏ, λ is `negatives`, and N counts the
    nodes that have edges. The steps share `dim` equally. Every edge is read in both directions.

    Examples
    --------
    >>> from hine.datasets import bibliography
    >>> GraRep(dim=32).fit(bibliography(600)[0]).embedding_
    <Embedding of 600 nodes in 32 dimensions>
    """

    steps: int = param(4, "The longest walk.", Integer(1, 64))
    negatives: int = param(1, "Negatives for each positive sample.", Integer(1, 10**6))
    iterations: int = param(3, _ITERATIONS, Integer(0, 100))

    _ignores_direction = True

    def fit(self, graph: Graph, y: Any = None) -> Self:
        """Embed `graph`, once a sample of its matrices' columns shows that they fit in memory.

        Parameters
        ----------
        graph : Graph
        y : ignored
            For scikit-learn's pipelines.

        Returns
        -------
        self
        """
        with self._fitting(graph) as (backend, _):
            pool = backend.pool
            transposed = _transposed_transitions(pool, graph)
            size, random = graph.n_nodes, np.random.default_rng(self.seed)
            beta = self.negatives / np.count_nonzero(np.diff(transposed.offsets))
            vectors = np.zeros((size, self.dim), np.float32)
            shares = np.array_split(vectors, min(self.steps, self.dim), axis=1)

            def log_transitions(columns: Rows, step: int, to_come: int) -> list[_core.Csr]:
                """Return some columns, and refuse to go on unless `to_come` like them would fit."""
                bands = _core.factor.log_transitions(pool, transposed, columns, step, beta)
                limits.require_memory(
                    1.2 * sum(band.nbytes for band in bands) * to_come / len(columns)
                    + self.memory_needed(size, 0),
                    f"GraRep with {step} steps on {size:,} nodes",
                    "lower steps, raise negatives, or take a subgraph",
                )
                return bands

            every_column = np.arange(size, dtype=np.uint32)
            # On a graph with two sides, the last step need not be the densest.
            for step in range(len(shares), 0, -1)[:2]:
                log_transitions(random.permutation(every_column)[:_SAMPLED_COLUMNS], step, size)
            for step, share in enumerate(shares, 1):
                bands = []
                with progress(f"step {step} of {len(shares)}", size, pool):
                    # A sample can miss dense columns, so memory is checked on the way too.
                    for slab in np.array_split(every_column, min(16, size // 8192 + 1)):
                        bands += log_transitions(
                            slab, step, min(len(slab), size - 1 - int(slab[-1]))
                        )
                # The bands hold the transpose, whose V is the U that is wanted.
                _, values, left = randomised_svd(
                    pool,
                    sparse_product(pool, bands),
                    size,
                    share.shape[1],
                    iterations=self.iterations,
                    random=random,
                )
                np.multiply(left, np.sqrt(values), out=share[:, : len(values)])
            self.embedding_ = Embedding(graph.nodes, vectors)
        return self

    def memory_needed(self, nodes: int, edges: int) -> float:
        # This leaves out the matrices, which `fit` estimates from a sample.
        strips = 280.0 * nodes * min(self.threads or os.cpu_count() or 1, nodes / 32 + 1)
        factors = svd_memory(-(-self.dim // self.steps), nodes)
        return 4.0 * nodes * self.dim + 72.0 * edges + max(strips, factors)


class HOPE(Estimator):
    """HOPE (Ou et al., 2016): factors of the Katz index, which keep the direction of edges.

    From the SVD of S = βA + β²A² + ..., the first half of a node's vector is its row of U√Σ, for
    its role as a source, and the second half its row of V√Σ, for its role as a target. The dot
    product of one node's first half and another's second approximates S. An odd `dim` ends in 0.

    Attributes
    ----------
    embedding_ : Embedding
    beta_ : float
        β, which is `decay` over the largest singular value of the adjacency matrix A.

    Examples
    --------
    >>> from hine.datasets import bibliography
    >>> HOPE(dim=32).fit(bibliography(600)[0]).embedding_
    <Embedding of 600 nodes in 32 dimensions>
    """

    decay: float = param(
        0.5,
        "How much a path counts beside one a step shorter, at most.",
        Number(above=0, at_most=0.95),
    )
    iterations: int = param(3, _ITERATIONS, Integer(0, 100))

    beta_: float = saved("beta_")

    def fit(self, graph: Graph, y: Any = None) -> Self:
        """Embed `graph`. S is never formed: its series is summed until a term is under 1e-3.

        Parameters
        ----------
        graph : Graph
        y : ignored
            For scikit-learn's pipelines.

        Returns
        -------
        self
        """
        with self._fitting(graph) as (backend, _):
            pool = backend.pool
            size, heaviest = graph.n_nodes, float(graph.weights.max())
            random = np.random.default_rng(self.seed)
            forward = adjacency(pool, graph, graph.weights / heaviest)
            _, [norm], _ = randomised_svd(
                pool, sparse_product(pool, [forward]), size, 1, iterations=4, random=random
            )
            beta, terms = self.decay / float(norm), math.ceil(math.log(1e-3, self.decay))
            backward = forward
            if graph.directed:
                backward = adjacency(pool, graph, graph.weights / heaviest, transposed=True)
            katz = partial(_katz, pool, (forward, backward), beta, terms)
            half = max(1, self.dim // 2)
            left, values, right = randomised_svd(
                pool, katz, size, half, iterations=self.iterations, random=random
            )
            vectors = np.zeros((size, self.dim), np.float32)
            for first, factor in zip(range(0, self.dim, half), (left, right), strict=False):
                np.multiply(
                    factor, np.sqrt(beta * values), out=vectors[:, first:][:, : len(values)]
                )
            self.beta_ = beta / heaviest
            self.embedding_ = Embedding(graph.nodes, vectors)
        return self

    def memory_needed(self, nodes: int, edges: int) -> float:
        half = max(1, self.dim // 2)
        return (
            4.0 * nodes * (self.dim + sketch_width(half, nodes))
            + 64.0 * edges
            + svd_memory(half, nodes)
        )


def _katz(
    pool: _core.ThreadPool,
    matrices: tuple[_core.Csr, _core.Csr],
    beta: float,
    terms: int,
    table: Floats,
    transposed: bool,
) -> Floats:
    """Return S / β, or its transpose, times `table`, by Horner's rule. `matrices` are A and Aᵀ."""
    matrix, total = matrices[transposed], table
    out, spare = (aligned_zeros(*table.shape) for _ in range(2))
    for _ in range(terms - 1):
        _core.factor.multiply_add(pool, beta, matrix, total, table, out)
        total, out, spare = out, spare, out
    _core.factor.multiply(pool, [matrix], total, out, transposed=False)
    return out


def _transposed_transitions(pool: _core.ThreadPool, graph: Graph) -> _core.Csr:
    """Return Pᵀ, where P is A + Aᵀ with each row scaled to sum to 1."""
    weights: Doubles | None = graph.given_weights
    if weights is not None:  # Only their ratios count, so they are centred in float32's range.
        weights = weights / max(
            np.sqrt(weights.min()) * np.sqrt(weights.max()), weights.max() / 1e32
        )
    matrix = adjacency(pool, graph, weights, symmetric=True)
    degrees = np.bincount(matrix.columns, matrix.values, graph.n_nodes)
    chances = (matrix.values / degrees[matrix.columns]).astype(np.float32)
    return _core.Csr(matrix.offsets, matrix.columns, chances, graph.n_nodes)
