"""Reading graphs, labels and embeddings from files, and model files."""

from hine.io.graphs import read_embedding, read_graph, read_labels

__all__ = ["read_embedding", "read_graph", "read_labels"]
