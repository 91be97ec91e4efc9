"""The `HINE` estimator: its parameters and its fit."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from copy import copy
from typing import Any, Self

import numpy as np

from hine import _core
from hine._core import Csr, Workers
from hine.arrays import Floats, Rows
from hine.cluster import PartitionedGraph
from hine.cluster.tasks import Client
from hine.display import progress
from hine.errors import InputError, ParameterError
from hine.files import PathLike
from hine.graph import Graph
from hine.labels import Labels
from hine.models.checkpoint import Checkpoint, resumable
from hine.models.hine import starts
from hine.models.hine.chain import Chain, Sweep
from hine.models.hine.fitted import FittedHINE
from hine.models.hine.guidance import Guidance
from hine.models.hine.labelling import extend_labels
from hine.models.hine.tokens import token_shards
from hine.models.hine.vectors import vectors_of
from hine.models.result import Result
from hine.nodes import Nodes
from hine.parameters import param
from hine.shards import Shard, Shards

_SPARE_MEMBERSHIPS = 16
"""`theta_` keeps a node's largest shares: one for each neighbour, and this many more."""


class HINE(FittedHINE):
    """Heterogeneous information network embedding (Chen and Wang, 2017).

    Every dimension is a distribution over nodes (φ), and every node a mixture of dimensions (θ).
    The defaults depart from the paper in `weighting`, `start`, `estimate` and `vectors`;
    `HINE.paper()` is the model as printed.

    Attributes
    ----------
    embedding_ : Embedding
    memberships_ : array of shape (nodes, dim)
        θ. `theta_` holds the same as sparse rows.
    components_ : array of shape (dim, nodes)
        φ. `counts_` holds the counts behind it, as a sparse row for each node.
    eta_ : array of shape (classes, dim), or None
        η, for the node types or the labels in `classes_`.
    history_ : dict of lists
        For each sweep: ``log_likelihood`` per unit of weight, ``type_accuracy`` (or that of the
        labels, if given) and the share of tokens that ``moved``.
    labelled_rows_ : array of int
        The nodes whose labels supervised this fit, or one that it was warm-started from.

    Examples
    --------
    >>> graph, fields = hine.datasets.bibliography()
    >>> model = HINE(dim=8).fit(graph)
    >>> print(model.explain("SIGIR"))  # doctest: +SKIP
    """

    sweeps: int = param(30, "Sweeps of the Gibbs sampler.", at_least=1, at_most=10**6)
    tol: float | None = param(
        None, "Stop sooner, once a sweep changes the log-likelihood by less than this.", above=0
    )
    weighting: str = param(
        "damped",
        "'balanced' evens out the relations, 'damped' also weakens leaves and hubs, "
        "and 'minmax' is the paper's Eq. 2-3.",
        choices=("damped", "balanced", "minmax"),
    )
    relation_weights: Mapping[str, float] | None = param(
        None, "A factor for some relations' weights."
    )
    start: str = param(
        "landmarks",
        "The vectors whose clusters the sampler starts from: 'landmarks', 'deepwalk' or 'random'.",
        choices=(*starts.VECTORS, "random"),
    )
    estimate: str = param(
        "mean",
        "The memberships: the 'mean' over the last two thirds of the sweeps, or the 'last' draw.",
        choices=("mean", "last"),
    )
    vectors: str = param(
        "log_ratio",
        "The vectors: the memberships' smoothed 'log_ratio' to their mean, or 'theta' itself.",
        choices=("log_ratio", "theta"),
    )
    smoothing: int = param(
        12, "Steps of neighbour smoothing of the vectors.", at_least=0, at_most=1000
    )
    beta: float = param(
        0.02, "β, the prior count of each node in each dimension.", at_least=1e-6, at_most=1e6
    )
    floor: float = param(
        0.03, "Shares under this are dropped from each draw of θ.", at_least=0, at_most=1
    )
    supervision: str = param(
        "exact",
        "The last factor of Eq. 9: the 'exact' conditional, as 'printed', or 'none'.",
        choices=("exact", "printed", "none"),
    )
    rate: float = param(1.0, "The learning rate (λ, for HINE).", above=0, at_most=1e6)
    anchors: Mapping[str, Iterable[Hashable]] | None = param(
        None, "Names for the first dimensions, each with example nodes to tie it to."
    )

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """Return the model as printed, with β = 0.01, λ = 1 and 100 sweeps, and any `changes`."""
        printed: dict[str, Any] = {
            "weighting": "minmax",
            "start": "random",
            "estimate": "last",
            "vectors": "theta",
            "supervision": "printed",
            "floor": 0.0,
            "beta": 0.01,
            "sweeps": 100,
        }
        return cls(**(printed | changes))

    def memory_needed(self, nodes: int, edges: int) -> float:
        table = 4 * max(self.dim, starts.WIDTH * (1 + (self.start == "deepwalk")))
        draws = 24 * self.dim * (self.floor < 1e-3)  # With no floor, θ is dense.
        return nodes * (table + draws + 500) + edges * 60

    def fit(
        self,
        graph: Graph | PartitionedGraph,
        labels: Labels | None = None,
        *,
        warm_start: HINE | None = None,
        client: Client = None,
        checkpoint: PathLike | None = None,
        out: PathLike | None = None,
    ) -> Self:
        """Embed `graph`.

        Parameters
        ----------
        labels : mapping, optional
            A label, or a list of labels, for some nodes. They supervise the fit in place of the
            node types, and `predict` then labels the rest.
        warm_start : HINE, optional
            A model of an earlier state of the graph, whose dimensions keep their meaning.
        client : dask.distributed.Client, optional
            A cluster to run on. The result is the same, byte for byte.
        checkpoint : path, optional
            A file in which progress is kept. The same call resumes from it after a kill.
        out : path, optional
            A ``.npy`` file that holds the vectors in place of memory. With `client`, a new folder
            in which the workers write them as Parquet; the model then keeps only `history_`.
        """
        earlier = copy(warm_start)  # It may be this very model, which the fit empties.
        with self._fitting(graph, client, out) as workers, Result(out, client) as result:
            guidance = Guidance.of(graph.nodes, self.dim, self.anchors, labels, earlier)
            if guidance.labels and client is not None:
                raise ParameterError("labels need the whole graph, so not a cluster")
            with resumable(checkpoint, self, graph, *guidance.arrays(), client=client) as saved:
                shards, scales = token_shards(
                    workers, graph, self.weighting, self.relation_weights, client, self.threads
                )
                table = self._sample(shards, graph.nodes, guidance, saved, result)
                if self.vectors == "log_ratio":
                    table = vectors_of(shards, table, self.dim, self.smoothing)
                if (embedding := result.finish(shards, graph.nodes, table)) is not None:
                    self.embedding_, self.labelling_ = embedding, None
                    if guidance.labels:
                        self.labelling_ = extend_labels(guidance.labels, shards, embedding)
            if isinstance(graph, Graph):
                kept = ("sources", "targets", "relation_codes", "relation_names")
                self.edges_ = {name: getattr(graph, name) for name in kept}
                self.edges_["directed"] = sorted(graph.directed)
            self.relation_scales_ = dict(zip(graph.relation_names, scales.tolist(), strict=True))
            self.beta_, self.dimension_names_ = self.beta, guidance.names
            self.labelled_rows_ = guidance.labelled
        return self

    def _sample(
        self, shards: Shards, nodes: Nodes, guidance: Guidance, saved: Checkpoint, result: Result
    ) -> Floats:
        """Run the chain, keep what it learned, and return the table of memberships."""
        chain, labels = self._start(shards, nodes, guidance, saved, result), guidance.labels
        types = shards.split(nodes.type_codes)
        # A label's pull on η is spread over the dimensions, and labels are meant to be felt.
        rate = self.rate * (self.dim if labels else 1)
        with progress("sampling", self.sweeps) as advance:
            advance(chain.sweep.index)
            while not chain.is_done:
                classes = labels.classes(len(nodes), chain.sweep.index) if labels else types
                chain.step(classes, rate, self.tol)
                saved.offer("sweeps", chain.state())
                advance(1)
        self.history_ = chain.history
        self.eta_ = None if chain.sweep.eta is None else np.ascontiguousarray(chain.sweep.eta.T)
        table = chain.estimate(last=self.estimate == "last")
        if not result.in_parts:
            self.counts_ = shards.join(chain.counts(self.dim))
            last = chain.theta if self.estimate == "last" else None
            del chain
            self.theta_ = shards.join(shards.each(_sparse, table) if last is None else last)
        return table

    def _start(
        self, shards: Shards, nodes: Nodes, guidance: Guidance, saved: Checkpoint, result: Result
    ) -> Chain:
        """Return the chain before its first sweep, or as a checkpoint left it."""
        degrees = shards.join(shards.each(_degrees))
        if not degrees.any():
            raise InputError("the graph has no edges of a weight above 0")
        self.degrees_ = degrees if self.weighting == "damped" else None
        if state := saved.resume("sweeps"):
            theta = state["theta"]
        elif guidance.earlier is not None:
            theta = starts.continued_theta(shards, guidance.earlier)
        else:
            start = starts.Start(shards, degrees, self.seed)
            theta = starts.first_theta(start, self.start, self.dim, [*guidance.anchors.values()])
        self.classes_ = list(guidance.labels.names if guidance.labels else nodes.type_names)
        supervised = self.supervision != "none" and len(self.classes_) > 1
        eta = np.zeros((self.dim, len(self.classes_)), np.float32) if supervised else None
        as_printed = self.supervision == "printed"
        chain = Chain(
            shards,
            Sweep(self.seed, 0, eta, as_printed, self.beta, len(nodes), self.floor),
            theta,
            shards.split(guidance.guides(len(nodes), self.dim)) if guidance.anchors else None,
            result.zeros(shards, self.dim),
            sweeps=self.sweeps,
            burn_in=self.sweeps // 3 if self.estimate == "mean" else self.sweeps,
        )
        if state:
            chain.restore(state)
        return chain


def _degrees(workers: Workers, shard: Shard) -> Rows:
    return shard.degrees


def _sparse(workers: Workers, shard: Shard, table: Floats) -> Csr:
    return _core.dense.largest_shares(workers, table, shard.degrees + np.uint32(_SPARE_MEMBERSHIPS))
