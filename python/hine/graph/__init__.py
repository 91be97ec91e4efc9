"""Typed graphs."""

from hine.graph.graph import Graph, require_graph

__all__ = ["Graph", "require_graph"]
