"""Vectors for nodes: look-up, search, and rankings as tables."""

from hine.embedding.embedding import Embedding
from hine.embedding.rankings import Ranking, Rankings, Table

__all__ = ["Embedding", "Ranking", "Rankings", "Table"]
