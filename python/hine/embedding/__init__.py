"""Vectors for nodes: look-up, search and files."""

from hine.embedding.embedding import Embedding
from hine.embedding.search import Ranking

__all__ = ["Embedding", "Ranking"]
