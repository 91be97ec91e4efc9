"""Typed graphs."""

from hine.graph.graph import Graph

__all__ = ["Graph"]
