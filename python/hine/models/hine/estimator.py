"""The `HINE` estimator: its parameters and its fit."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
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
from hine.models.hine.guidance import KnownLabels, anchor_guides, anchor_rows
from hine.models.hine.labelling import extend_labels
from hine.models.hine.tokens import token_shards
from hine.models.hine.vectors import smoothed_log_ratios
from hine.models.parameters import param
from hine.models.result import Result
from hine.nodes import Nodes
from hine.shards import Shard
from hine.sparse import stack_rows, take_rows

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
        10, "Steps of neighbour smoothing of the vectors.", at_least=0, at_most=1000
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
        printed = {"weighting": "minmax", "start": "random", "estimate": "last", "vectors": "theta"}
        chosen = {"supervision": "printed", "floor": 0.0, "beta": 0.01, "sweeps": 100}
        return cls(**(printed | chosen | changes))

    def memory_needed(self, nodes: int, edges: int) -> float:
        table = 4 * max(self.dim, starts.WIDTH * (1 + (self.start == "deepwalk")))
        return nodes * (table + 500) + edges * 60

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
        earlier = None if warm_start is None else _earlier(warm_start, graph, self.dim)
        names = {} if warm_start is None else warm_start.dimension_names_
        with self._fitting(graph, client, out) as workers:
            nodes = graph.nodes
            known = None if labels is None else KnownLabels.match(nodes, labels)
            if known and client is not None:
                raise ParameterError("labels need the whole graph, so not a cluster")
            anchors = anchor_rows(nodes, self.anchors, self.dim)
            inputs = [
                *anchors,
                *((known and (known.rows, known.truth)) or ()),
                *((earlier and (earlier.columns, earlier.values)) or ()),
            ]
            with (
                resumable(checkpoint, self, graph, *inputs, client=client) as saved,
                Result(out, client) as result,
            ):
                shards, scales = token_shards(
                    workers, graph, self.weighting, self.relation_weights, client, self.threads
                )
                degrees = shards.join(shards.each(_degrees))
                if not degrees.any():
                    raise InputError("the graph has no edges of a weight above 0")
                chain = self._start_chain(
                    starts.Start(shards, degrees, self.seed),
                    nodes,
                    known,
                    anchors,
                    earlier,
                    saved,
                    result,
                )
                self._sample(chain, nodes, known, saved)
                table = chain.estimate(last=self.estimate == "last")
                if not result.in_parts:
                    self.counts_ = shards.join(chain.counts(self.dim))
                    self.theta_ = shards.join(
                        chain.theta if self.estimate == "last" else shards.each(_sparse, table)
                    )
                del chain
                if self.vectors == "log_ratio":
                    table = smoothed_log_ratios(shards, table, self.smoothing)
                if (embedding := result.finish(shards, nodes, table)) is not None:
                    self.embedding_ = embedding
            if isinstance(graph, Graph):
                kept = ("sources", "targets", "relation_codes", "relation_names")
                self.edges_ = {name: getattr(graph, name) for name in kept} | {
                    "directed": sorted(graph.directed)
                }
            self.beta_, self.degrees_ = self.beta, degrees if self.weighting == "damped" else None
            self.relation_scales_ = dict(zip(graph.relation_names, scales.tolist(), strict=True))
            self.dimension_names_ = names | dict(enumerate(map(str, self.anchors or ())))
            self.labelling_ = known and extend_labels(known, shards, self.embedding_)
        return self

    def _start_chain(
        self,
        start: starts.Start,
        nodes: Nodes,
        known: KnownLabels | None,
        anchors: list[Rows],
        earlier: Csr | None,
        saved: Checkpoint,
        result: Result,
    ) -> Chain:
        shards, state = start.shards, saved.resume("sweeps")
        if state:
            theta = state["theta"]
        elif earlier is not None:
            theta = starts.continued_theta(shards, earlier)
        else:
            theta = starts.first_theta(start, self.start, self.dim, anchors)
        self.classes_ = list(known.names if known else nodes.type_names)
        supervised = self.supervision != "none" and len(self.classes_) > 1
        eta = np.zeros((self.dim, len(self.classes_)), np.float32) if supervised else None
        sweep = Sweep(
            self.seed, 0, eta, self.supervision == "printed", self.beta, len(nodes), self.floor
        )
        guides = shards.split(anchor_guides(anchors, len(nodes), self.dim)) if anchors else None
        burn_in = self.sweeps // 3 if self.estimate == "mean" else self.sweeps
        chain = Chain(
            shards,
            sweep,
            theta,
            guides,
            result.zeros(shards, self.dim),
            sweeps=self.sweeps,
            burn_in=burn_in,
        )
        if state:
            chain.restore(state)
        return chain

    def _sample(
        self, chain: Chain, nodes: Nodes, known: KnownLabels | None, saved: Checkpoint
    ) -> None:
        types = chain.shards.split(nodes.type_codes)
        # A label's pull on η is spread over the dimensions, and labels are meant to be felt.
        rate = self.rate * (self.dim if known else 1)
        with progress("sampling", self.sweeps) as advance:
            advance(chain.sweep.index)
            while not chain.is_done:
                chain.step(
                    known.classes(len(nodes), chain.sweep.index) if known else types, rate, self.tol
                )
                saved.offer("sweeps", chain.state())
                advance(1)
        self.history_ = chain.history
        self.eta_ = None if chain.sweep.eta is None else np.ascontiguousarray(chain.sweep.eta.T)


def _earlier(model: HINE, graph: Graph | PartitionedGraph, dim: int) -> Csr:
    """Return an earlier model's θ for each node of `graph`, empty for those that are new."""
    if not isinstance(model, HINE) or model.embedding_.dim != dim:
        raise ParameterError(f"warm_start must be a fitted HINE model with dim={dim}")
    rows = model.embedding_.nodes.match(graph.nodes)
    if (rows < 0).all():
        raise InputError("the graph has none of the earlier model's nodes")
    empty = Csr(np.zeros(2, np.uintp), np.zeros(0, np.uint32), np.zeros(0, np.float32), dim)
    return take_rows(stack_rows([empty, model.theta_]), rows + 1)  # type: ignore[no-any-return]


def _degrees(workers: Workers, shard: Shard) -> Rows:
    return shard.degrees


def _sparse(workers: Workers, shard: Shard, table: Floats) -> Csr:
    return _core.dense.largest_shares(workers, table, shard.degrees + np.uint32(_SPARE_MEMBERSHIPS))
