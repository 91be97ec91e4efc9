"""Reading graphs, labels and embeddings from files, and model files."""

from hine.io.embeddings import read_embedding
from hine.io.graphs import read_graph
from hine.io.labels import read_labels

__all__ = ["read_embedding", "read_graph", "read_labels"]
