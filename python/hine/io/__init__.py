"""Every way in and out: graphs, labels, features, vectors and model files."""

from hine.io.features import read_features
from hine.io.graphs.read import read_graph
from hine.io.labels import read_labels
from hine.io.vectors import read_embedding

__all__ = ["read_embedding", "read_features", "read_graph", "read_labels"]
