"""Fast, readable embeddings of typed graphs."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from hine import errors, io, models
from hine._core import __version__
from hine.embedding import Embedding
from hine.errors import HineError
from hine.graph import Graph
from hine.io import read_embedding, read_graph, read_labels
from hine.models import load

__all__ = [
    "HINE",
    "HOPE",
    "LINE",
    "DeepWalk",
    "Embedding",
    "GraRep",
    "Graph",
    "GraphFactorization",
    "HineError",
    "Metapath2Vec",
    "Node2Vec",
    "PTransE",
    "TransE",
    "TransH",
    "TransR",
    "__version__",
    "errors",
    "io",
    "load",
    "read_embedding",
    "read_graph",
    "read_labels",
]


def _open_cluster(client: Any, threads: int | None, out: Any) -> Any:
    from hine.cluster.backend import ClusterBackend

    return ClusterBackend(client, threads, out)


# The models ask for a cluster's backend without knowing where it comes from.
models.backend.open_cluster = _open_cluster

if TYPE_CHECKING:
    from hine import cluster as cluster
    from hine import datasets as datasets
    from hine import evaluate as evaluate
    from hine import plot as plot
    from hine import report as report
    from hine import testing as testing
    from hine.models.hine import HINE
    from hine.models.knowledge import PTransE, TransE, TransH, TransR
    from hine.models.skipgram.line import LINE, GraphFactorization
    from hine.models.skipgram.walks import DeepWalk, Metapath2Vec, Node2Vec
    from hine.models.spectral import HOPE, GraRep
else:

    def __getattr__(name: str) -> Any:
        """Import methods and subpackages on first use, so that ``import hine`` is quick."""
        if name in ("cluster", "datasets", "evaluate", "plot", "report", "testing"):
            return importlib.import_module(f"hine.{name}")
        for method in models.methods().values() if name[:1].isupper() else ():
            if method.__name__ == name:
                return method
        raise AttributeError(f"module 'hine' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
