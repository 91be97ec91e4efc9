"""HINE's tokens of a graph, for tests that look at its weights."""

from hine._utils.sparse import to_scipy
from hine.models.hine.tokens import DAMPING, damping, load_tokens
from hine.models.local import LocalBackend


def token_matrix(graph, weighting="damped", factors=None):
    load_tokens(backend := LocalBackend(1), graph, weighting, factors)
    if weighting == "damped":
        backend.scale(damping(backend.degrees(), *DAMPING))
    return to_scipy(backend.adjacency)
