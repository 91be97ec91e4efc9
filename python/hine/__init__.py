"""Fast, readable embeddings of typed graphs."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from hine import errors, io, models
from hine._core import __version__
from hine.embedding import Embedding
from hine.errors import HineError
from hine.graph import Graph
from hine.models import load

__all__ = ["Embedding", "Graph", "HineError", "__version__", "errors", "load"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("cluster", "datasets", "evaluate", "plot", "report", "testing"):
            return importlib.import_module(f"hine.{name}")
        if name in ("read_graph", "read_embedding"):
            return getattr(io, name)
        for method in models.methods().values():
            if method.__name__ == name:
                return method
        raise AttributeError(f"module 'hine' has no attribute {name!r}")
