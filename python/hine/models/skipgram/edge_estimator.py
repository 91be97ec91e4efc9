"""The fit of a method whose pairs are edges, in this process or on a cluster."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self, cast

import numpy as np

from hine._core import Csr, Workers
from hine.arrays import Floats, aligned_zeros, scale_to_unit_length
from hine.cluster import PartitionedGraph
from hine.cluster.graphs import row_parts
from hine.cluster.results import write_parts
from hine.cluster.shards import ClusterShards, Parts
from hine.cluster.tasks import Client, Future, Tasks
from hine.errors import InputError, ParameterError
from hine.files import PathLike
from hine.graph import Graph
from hine.models.checkpoint import Checkpoint, resumable
from hine.models.skipgram.buckets import Buckets, Runner
from hine.models.skipgram.cluster import ClusterRunner, ClusterTraining, vectors_by_shard
from hine.models.skipgram.estimator import PairEstimator
from hine.models.skipgram.layout import Layout, padded
from hine.models.skipgram.rounds import Order, Trained, Training
from hine.models.smoothing import smooth_shards
from hine.parameters import param
from hine.sparse import take_rows


class EdgeEstimator(PairEstimator):
    """A method whose pairs are edges."""

    samples: int | None = param(
        None,
        "Edges to draw for each order; by default a number that suits the graph.",
        at_least=1,
        at_most=2**52,
    )

    def fit(
        self,
        graph: Graph | PartitionedGraph,
        *,
        checkpoint: PathLike | None = None,
        client: Client = None,
        out: PathLike | None = None,
    ) -> Self:
        """Embed `graph`.

        Parameters
        ----------
        graph : Graph, or what `hine.cluster.read_parquet` returns
        checkpoint : path, optional
            A file from which a fit that was killed resumes.
        client : dask.distributed.Client, optional
            A cluster to run on. The result is the same as without it.
        out : path, optional
            With `client`, a folder that the workers write the vectors to as Parquet, in place of
            `embedding_`.
        """
        if client is None and out is not None:
            raise ParameterError("out is a folder for a cluster's workers: give client too")
        if client is not None and self.schedule == "async":
            raise ParameterError("a fit on a cluster needs schedule='blocks'")
        with (
            self._fitting(graph, client, out) as workers,
            resumable(checkpoint, self, graph, client=client) as saved,
        ):
            if client is None:
                self._fit_here(workers, cast(Graph, graph), saved)
            else:
                self._fit_on_cluster(ClusterRunner(workers, Tasks(client)), graph, out)
        return self

    def _fit_here(self, workers: Workers, graph: Graph, saved: Checkpoint) -> None:
        training = self._plan(Training, Runner(workers), [self._edges(workers, graph)], [0])
        losses, layout, parts = training.run(saved), training.buckets.layout, training.finish()
        del training
        self._keep(workers, graph, _collect(layout, parts), losses)

    def _fit_on_cluster(
        self, runner: ClusterRunner, graph: Graph | PartitionedGraph, out: PathLike | None
    ) -> None:
        workers, tasks = runner.workers, runner.tasks
        if isinstance(graph, Graph):
            bounds, shards = row_parts(tasks, self._edges(workers, graph))
        else:
            bounds, shards = graph.bounds, self._partitioned_edges(graph)
        training = self._plan(ClusterTraining, runner, shards, bounds)
        del shards
        losses = training.run(Checkpoint())
        layout, parts = training.buckets.layout, training.finish()
        del training
        if out is None:
            self._keep(workers, cast(Graph, graph), _collect(layout, runner.fetch(parts)), losses)
            return
        tables = vectors_by_shard(runner, layout, parts, bounds)
        del parts
        if self.smoothing:
            tables = self._smooth_on_cluster(runner, graph, bounds, tables)
        write_parts(tasks, out, graph.nodes, bounds, tables)
        self.history_ = {"loss": np.array(losses)}

    def _plan(
        self, kind: type[Training], runner: Runner, shards: list[Any], bounds: Sequence[int]
    ) -> Training:
        """Deal the shards of the adjacency matrix into buckets, and set `samples_`."""
        outlines = runner.fetch([runner.run(s, _outline, shard) for s, shard in enumerate(shards)])
        nodes, entries, heaviest = zip(*outlines, strict=True)
        if not sum(entries):
            raise InputError("relation_weights leaves the graph with no edges")
        self.samples_ = self.samples or self._default_samples(sum(nodes), sum(entries))
        lock_free, unit = self.schedule == "async", self._unit(max(heaviest))
        buckets = Buckets.deal(runner, shards, bounds, unit=unit, whole=lock_free)
        return kind(runner, buckets, self._orders(), self.samples_, self.seed, lock_free)

    def _smooth_on_cluster(
        self,
        runner: ClusterRunner,
        graph: Graph | PartitionedGraph,
        bounds: Sequence[int],
        tables: list[Future],
    ) -> list[Future]:
        if isinstance(graph, Graph):
            matrix = self._adjacency(runner.workers, graph, symmetric=True)
            runs = (take_rows(matrix, np.arange(*run)) for run in pairwise(bounds))
            rows = [runner.share(s, run) for s, run in enumerate(runs)]
        else:
            rows = graph.rows(self._scales(graph), symmetric=True)
        units = Parts([runner.run(s, _unit_rows, table) for s, table in enumerate(tables)])
        shards = ClusterShards(runner.tasks, bounds, rows, self.threads)
        smoothed = smooth_shards(shards, cast(Floats, units), self.dim, self.smoothing)
        return cast(Parts, smoothed).futures

    def _partitioned_edges(self, graph: PartitionedGraph) -> list[Future]:
        return graph.rows(self._scales(graph))

    def memory_needed(self, nodes: int, edges: int) -> float:
        widths = sum(padded(order.dim) * order.number for order in self._orders())
        return nodes * (8 * widths + 400 * bool(self.smoothing) + 100) + 90 * edges

    def _edges(self, workers: Workers, graph: Graph) -> Csr:
        return self._adjacency(workers, graph)

    def _keep(self, workers: Workers, graph: Graph, trained: Trained, losses: list[float]) -> None:
        self._set_result(workers, graph, trained.vectors, losses)

    @abstractmethod
    def _orders(self) -> list[Order]: ...

    @abstractmethod
    def _unit(self, heaviest: float) -> float | None:
        """Return the weight that counts as 1 in a gradient, or None to draw edges by weight."""

    @abstractmethod
    def _default_samples(self, nodes: int, entries: int) -> int: ...


def _outline(workers: Workers, shard: Csr) -> tuple[int, int, float]:
    """Return a shard's numbers of rows and of entries, and its heaviest weight."""
    return shard.shape[0], len(shard.values), float(shard.values.max(initial=0))


def _unit_rows(workers: Workers, table: Floats) -> Floats:
    return scale_to_unit_length(table.copy())


def _collect(layout: Layout, parts: list[Trained]) -> Trained:
    """Put the parts' rows in the order of the nodes, emptying `parts`."""
    whole = Trained(*(aligned_zeros(len(layout.slots), table.shape[1]) for table in parts[0]))
    while parts:
        nodes, rows = layout.members(len(parts) - 1)
        for table, part in zip(whole, parts.pop(), strict=True):
            table[nodes] = part[rows]
    return whole
