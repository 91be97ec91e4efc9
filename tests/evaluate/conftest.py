import numpy as np
import pytest

from hine import Embedding


@pytest.fixture(scope="session")
def planted(library):
    """Vectors that show each node's field through noise."""
    graph, fields = library
    codes = np.unique([fields[node] for node in graph.ids], return_inverse=True)[1]
    noise = np.random.default_rng(0).normal(0, 0.2, (graph.n_nodes, 8))
    return Embedding(graph.nodes, np.eye(8)[codes] + noise)
