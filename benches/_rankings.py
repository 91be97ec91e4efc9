"""What the benchmarks of rankings share: matrices of links, recall, and HINE's start alone."""

from __future__ import annotations

import numpy as np
from scipy import sparse


def link_matrix(graph, relation: str | None = None, *, both_ways: bool = True) -> sparse.csr_array:
    """Return a 1 for each linked pair of different nodes, in one relation or in any."""
    kept = graph.sources != graph.targets
    if relation:
        kept &= graph.relation_codes == graph.relation_names.index(relation)
    ends, shape = (graph.sources[kept], graph.targets[kept]), (graph.n_nodes,) * 2
    links = sparse.csr_array((np.ones(len(ends[0]), np.float32), ends), shape)
    return (links + links.T if both_ways else links).sign()


def some_askers(truth: sparse.csr_array, count: int) -> np.ndarray:
    """Return a sample of the nodes that have right answers."""
    return np.random.default_rng(0).permutation(np.flatnonzero(np.diff(truth.indptr)))[:count]


def best_of(scores: np.ndarray, askers: np.ndarray, wanted: np.ndarray, k: int, known=None) -> list:
    """Return each asker's `k` best `wanted` nodes, less itself and its `known` partners."""
    scores = np.where(wanted, scores, -np.inf)
    scores[np.arange(len(askers)), askers] = -np.inf
    if known is not None:
        scores[known[askers].nonzero()] = -np.inf
    return list(np.argpartition(-scores, k, axis=1)[:, :k])


def recall(lists, truth: sparse.csr_array, askers: np.ndarray, most: float = np.inf) -> float:
    """Return the mean share of each asker's right answers, or of `most`, that its list holds."""
    right = np.split(truth[askers].indices, truth[askers].indptr[1:-1])
    pairs = zip(lists, right, strict=True)
    return float(np.mean([np.isin(own, found).sum() / min(len(own), most) for found, own in pairs]))


def start_alone(graph) -> tuple[np.ndarray, np.ndarray]:
    """Return the memberships and the vectors that a default fit would give with no sampling."""
    import hine
    from hine._utils.sparse import to_scipy
    from hine.models.hine import starts, tokens, vectors
    from hine.models.local import LocalBackend

    model, backend = hine.HINE(), LocalBackend(None)
    tokens.load_tokens(backend, graph, model.weighting, None)
    backend.scale(tokens.damping(backend.degrees(), *tokens.DAMPING))
    strengths = backend.strengths()
    theta = to_scipy(
        starts.first_theta(backend, model.start, model.dim, strengths, [], 0)
    ).toarray()
    shares = strengths @ theta / strengths.sum()
    return theta, vectors.vectors_of(backend, theta.copy(), shares, strengths, model.smoothing, 0)
