"""What the user tells a fit: anchors for dimensions, labels for some nodes, an earlier model."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hine._core import Csr
from hine._utils import limits
from hine._utils.arrays import Codes, Mask, Rows
from hine._utils.sparse import take_rows, with_empty_rows
from hine.errors import InputError, ParameterError
from hine.graph.labels import Labels, indicators, match_labels, require_found
from hine.graph.nodes import Nodes

if TYPE_CHECKING:
    from hine.models.hine.estimator import HINE

type Anchors = Mapping[str, Iterable[Hashable]]

ANCHOR_STRENGTH = 10.0
"""An anchor's prior for its dimension, as a multiple of its own tokens' weight."""
NO_CLASS = np.iinfo(np.uint16).max


def anchor_rows(nodes: Nodes, anchors: Anchors | None, dim: int) -> list[Rows]:
    """Return the rows of each anchored dimension's nodes."""
    if anchors is None:
        return []
    given = anchors.values() if isinstance(anchors, Mapping) else [[]]
    lists = [
        [some] if isinstance(some, str) or not isinstance(some, Iterable) else [*some]
        for some in given
    ]
    if not all(lists):
        raise ParameterError(f"anchors must map names to lists of nodes, not be {anchors!r}")
    if len(lists) > dim:
        raise ParameterError(f"{len(lists)} anchored dimensions do not fit in dim={dim}")
    return [np.unique([nodes.index(node) for node in some]).astype(np.uint32) for some in lists]


def inherit(model: HINE, nodes: Nodes, dim: int) -> tuple[Csr, Rows]:
    """Return an earlier model's θ for `nodes`, empty for new ones, and which it had labels for."""
    if model.embedding_.dim != dim:
        raise ParameterError(f"warm_start must be a fitted HINE model with dim={dim}")
    rows = model.embedding_.nodes.match(nodes)
    if (rows < 0).all():
        raise InputError("the graph has none of the earlier model's nodes")
    size = len(model.embedding_) + 1
    theta: Csr = take_rows(with_empty_rows(model.theta_, size), rows % size)
    return theta, np.flatnonzero(np.isin(rows, model.labelled_rows_)).astype(np.uint32)


def anchored_dimensions(
    anchors: dict[str, Rows], earlier: Csr, earlier_names: dict[int, str]
) -> list[int]:
    """Return each anchor's dimension in an earlier model: its own, or the one its nodes favour."""
    taken, dim = {name: index for index, name in earlier_names.items()}, earlier.shape[1]
    for name in [name for name in anchors if name not in taken]:
        if len(taken) == dim:
            raise ParameterError(f"every dimension has a name, so none is left for {name!r}")
        theta = take_rows(earlier, anchors[name])
        shares = np.bincount(theta.columns, theta.values, dim)
        shares[[*taken.values()]] = -1
        taken[name] = int(shares.argmax())
    return [taken[name] for name in anchors]


@dataclass(frozen=True)
class KnownLabels:
    """The labelled nodes' rows, which classes each has, and the classes' names."""

    rows: Rows
    truth: Mask
    names: list[Hashable]

    @classmethod
    def match(cls, nodes: Nodes, labels: Labels) -> KnownLabels:
        """Find the labelled nodes among `nodes`."""
        lists, rows = match_labels(nodes, labels)
        require_found(rows, lists, "labelled nodes are not in the graph")
        truth, names = indicators([*lists.values()])
        if len(names) < 2:
            raise InputError("the labels must have at least two classes")
        limits.require_at_most(len(names), limits.MAX_TYPES, "classes")
        limits.require_memory(12 * len(nodes) * len(names), f"learning {len(names):,} classes")
        order = np.argsort(rows)
        return cls(rows[order].astype(np.uint32), truth[order], names)

    def classes(self, nodes: int, sweep: int) -> Codes:
        """Return each node's class in one sweep. A node with several takes them in turn."""
        counts = self.truth.sum(axis=1)
        classes = np.full(nodes, NO_CLASS, np.uint16)
        classes[self.rows] = self.truth.nonzero()[1][np.cumsum(counts) - counts + sweep % counts]
        return classes


@dataclass(frozen=True)
class Guidance:
    """The anchors, the labels and the earlier model, with nodes as their rows in the graph."""

    anchors: dict[int, Rows]
    """The rows that are tied to a dimension. Without an earlier model, those are the first."""
    labels: KnownLabels | None
    earlier: Csr | None
    names: dict[int, str]
    """The names of dimensions, by index."""
    labelled: Rows
    """The rows whose labels shape the fit: its own, and those behind the earlier model."""

    @classmethod
    def of(
        cls,
        nodes: Nodes,
        dim: int,
        anchors: Anchors | None,
        labels: Labels | None,
        model: HINE | None,
    ) -> Guidance:
        """Match what the user gave to `nodes`."""
        rows = anchor_rows(nodes, anchors, dim)
        known = None if labels is None else KnownLabels.match(nodes, labels)
        named = dict(zip(map(str, anchors or ()), rows, strict=True))
        earlier, names, indices = None, {}, [*range(len(named))]
        labelled = np.zeros(0, np.uint32) if known is None else known.rows
        if model is not None:
            earlier, inherited = inherit(model, nodes, dim)
            names, labelled = model.dimension_names_, np.union1d(labelled, inherited)
            indices = anchored_dimensions(named, earlier, names)
        tied = dict(zip(indices, rows, strict=True))
        return cls(tied, known, earlier, names | dict(zip(indices, named, strict=True)), labelled)

    def guides(self, nodes: int, dim: int) -> Csr:
        """Return each node's extra prior, which ties anchors to their dimensions."""
        rows, sizes = np.concatenate([*self.anchors.values()]), [*map(len, self.anchors.values())]
        order = np.argsort(rows, kind="stable")
        columns = np.repeat(np.array([*self.anchors], np.uint32), sizes)[order]
        offsets = np.searchsorted(rows[order], np.arange(nodes + 1)).astype(np.uintp)
        return Csr(offsets, columns, np.full(len(rows), ANCHOR_STRENGTH, np.float32), dim)

    def arrays(self) -> list[object]:
        """Return the arrays that a checkpoint must have been made with."""
        labels = [self.labels.rows, self.labels.truth] if self.labels else []
        earlier = [self.earlier.columns, self.earlier.values] if self.earlier else []
        return [*self.anchors.values(), *labels, *earlier]
