"""Fits on a Dask cluster. The tasks are pure, so Dask recomputes whatever a lost worker held."""

from hine.cluster.graphs import PartitionedGraph, read_parquet

__all__ = ["PartitionedGraph", "read_parquet"]
