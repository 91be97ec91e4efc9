"""What the user tells a fit: anchors for dimensions, and labels for some nodes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hine import limits
from hine._core import Csr, dense
from hine.arrays import Codes, Floats, Mask, Rows, in_blocks, scale_to_unit_length
from hine.errors import InputError, ParameterError
from hine.labels import Labels, find_rows, indicators, label_lists
from hine.models.smoothing import smooth_shards
from hine.nodes import Nodes
from hine.shards import Shards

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

    def extend(self, shards: Shards, vectors: Floats) -> dict[str, Any]:
        """Return what `predict` needs: the labelled rows, and each node's predicted classes.

        With several labels to a node, those are the classes of even odds or better, or else the
        likeliest.
        """
        scores, several = self._scores(shards, vectors), bool(self.truth.sum() > len(self.rows))
        most = np.maximum(np.count_nonzero(scores >= 0.5, axis=1) * several, 1) * vectors.any(
            axis=1
        )
        scores[self.rows], most[self.rows] = self.truth, self.truth.sum(axis=1)
        predicted = dense.largest_shares(
            shards.workers, np.maximum(scores, 1e-9), most.astype(np.uint32)
        )
        return {"rows": self.rows, "predicted": predicted, "several": several}

    def _scores(self, shards: Shards, vectors: Floats) -> Floats:
        """Return each node's chance of each class.

        A logistic regression on the vectors guesses, and its errors at the labelled nodes are
        then spread to their surroundings to correct it.
        """
        from scipy.special import expit
        from sklearn.linear_model import LogisticRegression

        centre = scale_to_unit_length(vectors[self.rows]).mean(axis=0)

        def features(rows: Floats) -> Floats:
            return scale_to_unit_length(scale_to_unit_length(np.array(rows)) - centre)

        known = features(vectors[self.rows]).astype(np.float64)
        weights = np.zeros((len(self.names), vectors.shape[1] + 1))
        for row, column in zip(weights, self.truth.T, strict=True):
            if column.all():
                row[-1] = 30
            else:
                fit = LogisticRegression(C=10, solver="liblinear", random_state=0).fit(
                    known, column
                )
                row[:-1], row[-1] = fit.coef_[0], fit.intercept_[0]

        def guess(rows: Floats, out: Floats) -> None:
            out[:] = expit(features(rows) @ weights[:, :-1].T + weights[:, -1])

        scores = np.empty((len(vectors), len(self.names)), np.float32)
        in_blocks(1, guess, vectors, scores)
        errors = np.zeros((len(vectors), len(self.names) + 1), np.float32)
        errors[self.rows, :-1], errors[self.rows, -1] = self.truth - scores[self.rows], 1
        errors = smooth_shards(shards, errors, errors.shape[1], STEPS)
        scores += GAIN * errors[:, :-1] / (errors[:, -1:] + PRIOR * errors[:, -1].mean())
        return scores


STEPS = 8
GAIN = 1
PRIOR = 1
