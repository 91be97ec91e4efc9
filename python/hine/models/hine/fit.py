"""A fit of HINE, step by step."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from hine._core import Csr
from hine._utils.arrays import Floats
from hine._utils.sparse import row_of_entries, take_rows, with_empty_rows
from hine.errors import InputError
from hine.graph import Graph
from hine.graph.labels import Labels
from hine.models.backend import AnyGraph, Backend
from hine.models.checkpoint import Checkpoint
from hine.models.hine.channels import feature_channel
from hine.models.hine.guidance import Guidance
from hine.models.hine.helpers import Helpers, with_helper_edges
from hine.models.hine.labelling import learn_labels
from hine.models.hine.posterior import sample_posterior
from hine.models.hine.tokens import DAMPING, damping, load_tokens
from hine.models.hine.vectors import vectors_of
from hine.retrieval.network import Network

if TYPE_CHECKING:
    from hine.models.hine.estimator import HINE


def fit_model(
    model: HINE,
    graph: AnyGraph,
    backend: Backend[Any],
    checkpoint: Checkpoint,
    labels: Labels | None,
    earlier: HINE | None,
) -> None:
    """Set the fitted attributes of `model`."""
    nodes, helpers = graph.nodes, None
    guidance = Guidance.of(nodes, model.dim, model.anchors, labels, earlier)

    # The tokens are the edges in both directions, and the links to the features' helper nodes.
    scales = load_tokens(backend, graph, model.weighting, model.relation_weights)
    if not backend.strengths().any():
        raise InputError("the graph has no edges of a weight above 0")
    if isinstance(graph, Graph) and graph.features and model.feature_weight != 0:
        tokens, weight = backend.matrix("features"), model.feature_weight
        helpers = Helpers.of(
            backend.pool, graph, tokens, weight, model.seed, keep=bool(guidance.labels)
        )
        backend.load_matrix(helpers.joined_to(backend.pool, tokens))
        del tokens
    degrees = backend.degrees() if helpers is None else helpers.without_noise(backend.degrees())
    if model.weighting == "damped":
        backend.scale(damping(degrees, *DAMPING))
    strengths = backend.strengths()

    # The memberships, and from them the vectors.
    posterior = sample_posterior(backend, model, nodes, strengths, guidance, checkpoint)
    table, model.history_ = posterior.theta, posterior.history
    if model.vectors == "log_ratio":
        table = vectors_of(backend, table, posterior.shares, strengths, model.smoothing, model.seed)
    if (embedding := backend.finish(nodes, table)) is None:
        return

    # What the answers need.
    assert isinstance(graph, Graph)
    theta, counts = backend.collect(posterior.sparse_theta), backend.collect(posterior.counts)
    model.embedding_, model.beta_, model.damping_ = embedding, model.beta, DAMPING
    model.theta_, model.counts_ = (
        with_empty_rows(theta, len(nodes)),
        with_empty_rows(counts, len(nodes)),
    )
    model.eta_ = None if posterior.eta is None else np.ascontiguousarray(posterior.eta.T)
    model.classes_ = posterior.classes
    model.dimension_names_, model.labelled_rows_ = dict(guidance.names), guidance.labelled
    model.name_types_ = None if earlier is None else earlier.name_types_
    model.degrees_ = degrees[: len(nodes)] if model.weighting == "damped" else None
    model.relation_scales_ = dict(zip(graph.relation_names, scales.tolist(), strict=True))
    model.edges_, model.rankers_, model.features_, model.labelling_ = (
        Network.edges_of(graph),
        [],
        {},
        None,
    )
    if helpers is not None:
        model.edges_ = with_helper_edges(model.edges_, helpers.earning(), len(nodes)) | {
            "helpers": helpers.nodes
        }
        model.features_ = _helper_state(helpers, table, theta, counts)
    if guidance.labels:
        blocks = zip(graph.features, helpers.reduced if helpers else (), strict=False)
        features = [feature_channel(block.rows, reduced) for block, reduced in blocks]
        network = Network(embedding, model.edges_, model.threads)
        model.labelling_ = learn_labels(guidance.labels, network, features, model.seed)


def _helper_state(helpers: Helpers, vectors: Floats, theta: Csr, counts: Csr) -> dict[str, Any]:
    """Return what places new nodes by their features, and the counts of the words with names."""
    rows = np.arange(len(vectors) - len(helpers.nodes), len(vectors))
    own, is_named = take_rows(counts, rows), helpers.nodes.names != ""
    kept, lengths = is_named[row_of_entries(own)], np.diff(own.offsets) * is_named
    offsets = np.r_[0, np.cumsum(lengths)].astype(np.uintp)
    return {
        "books": helpers.books,
        "vectors": np.array(vectors[rows]),
        "theta": take_rows(theta, rows),
        "counts": Csr(offsets, own.columns[kept], own.values[kept], own.shape[1]),
    }
