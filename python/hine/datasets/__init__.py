"""Graphs to try things on."""

from hine.datasets.public import blogcatalog, fetch, imdb
from hine.datasets.synthetic import bibliography

__all__ = ["bibliography", "blogcatalog", "fetch", "imdb"]
