"""What the user tells a fit: anchors for dimensions, and labels for some nodes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from hine import limits
from hine._core import Csr
from hine.arrays import Codes, Mask, Rows
from hine.errors import InputError, ParameterError
from hine.labels import Labels, find_rows, indicators, label_lists
from hine.nodes import Nodes

ANCHOR_STRENGTH = 10.0
"""An anchor's prior for its dimension, as a multiple of its own tokens' weight."""
_NO_CLASS = np.iinfo(np.uint16).max


def anchor_rows(
    nodes: Nodes, anchors: Mapping[str, Iterable[Hashable]] | None, dim: int
) -> list[Rows]:
    """Return the rows of each anchored dimension's nodes."""
    if anchors is None:
        return []
    if not isinstance(anchors, Mapping) or not all(anchors.values()):
        raise ParameterError(f"anchors must map names to lists of nodes, not be {anchors!r}")
    if len(anchors) > dim:
        raise ParameterError(f"{len(anchors)} anchored dimensions do not fit in dim={dim}")
    lists = ([given] if isinstance(given, str | int) else given for given in anchors.values())
    return [np.unique([nodes.index(node) for node in some]).astype(np.uint32) for some in lists]


def anchor_guides(anchors: list[Rows], nodes: int, dim: int) -> Csr:
    """Return each node's extra prior, which ties anchors to their dimensions."""
    rows = np.concatenate(anchors)
    order = np.argsort(rows, kind="stable")
    columns = np.repeat(np.arange(len(anchors), dtype=np.uint32), [*map(len, anchors)])[order]
    offsets = np.searchsorted(rows[order], np.arange(nodes + 1)).astype(np.uintp)
    return Csr(offsets, columns, np.full(len(rows), ANCHOR_STRENGTH, np.float32), dim)


@dataclass(frozen=True)
class KnownLabels:
    """The labelled nodes' rows, which classes each has, and the classes' names."""

    rows: Rows
    truth: Mask
    names: list[Hashable]

    @classmethod
    def match(cls, nodes: Nodes, labels: Labels) -> KnownLabels:
        """Find the labelled nodes among `nodes`."""
        lists = label_lists(labels)
        rows = find_rows(nodes, lists)
        if absent := [node for node, row in zip(lists, rows, strict=True) if row < 0]:
            examples = ", ".join(map(repr, absent[:3]))
            raise InputError(
                f"{len(absent):,} labelled nodes are not in the graph, such as {examples}"
            )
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
        classes = np.full(nodes, _NO_CLASS, np.uint16)
        classes[self.rows] = self.truth.nonzero()[1][np.cumsum(counts) - counts + sweep % counts]
        return classes
