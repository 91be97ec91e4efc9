"""Graphs to try things on."""

from hine.datasets.synthetic import bibliography

__all__ = ["bibliography"]
