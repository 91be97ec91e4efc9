"""Extending a few labels to all nodes."""

from __future__ import annotations

from typing import Any

import numpy as np

from hine._core import dense
from hine._utils.arrays import (
    Floats,
    Mask,
    centred_units,
    one_blas_thread,
    row_blocks,
    scale_to_unit_length,
)
from hine.embedding import Embedding
from hine.models.backend import Backend
from hine.models.hine.guidance import KnownLabels
from hine.models.regression import fit_one_vs_rest
from hine.models.smoothing import Smoothing

_CENTRE_PULL = 3
"""The logits that a node gains for each unit of cosine with a class's centre."""
_CORRECTING_STEPS = 8


def extend_labels(
    known: KnownLabels, backend: Backend[Any], embedding: Embedding
) -> dict[str, Any]:
    """Return what `predict` needs: the labelled rows, and each node's predicted classes.

    A logistic regression on the vectors guesses. Its errors at the labelled nodes are then spread
    to their surroundings to correct it. Where nodes have several labels, a node gets the classes of
    even odds or better, or else the likeliest.
    """
    several, kinds = bool(known.truth.sum() > len(known.rows)), embedding.nodes.type_codes
    trained = np.any(embedding.vectors, axis=1)
    peers = np.isin(kinds, kinds[known.rows]) & trained
    peers[known.rows] = True
    with one_blas_thread():
        scores = _guess(known, embedding.vectors, peers, exclusive=not several)

    errors = np.zeros((len(scores), len(known.names) + 1), np.float32)
    errors[known.rows, :-1], errors[known.rows, -1] = known.truth - scores[known.rows], 1
    errors = backend.smooth(errors, errors.shape[1], Smoothing(_CORRECTING_STEPS))
    scores += errors[:, :-1] / (errors[:, -1:] + errors[peers, -1].mean() + 1e-30)

    most = np.maximum(np.count_nonzero(scores >= 0.5, axis=1) * several, 1) * trained
    scores[known.rows], most[known.rows] = known.truth, known.truth.sum(axis=1)
    predicted = dense.largest_shares(
        backend.pool, np.maximum(scores, 1e-9), most.astype(np.uint32), 0
    )
    return {"rows": known.rows, "predicted": predicted, "several": several}


def _guess(known: KnownLabels, vectors: Floats, peers: Mask, *, exclusive: bool) -> Floats:
    """Return each node's chance of each class.

    Exclusive classes also draw on the unlabelled `peers`: each class gets a centre from its likely
    members, and nodes lean to the nearest.
    """
    from scipy.special import expit

    blocks = list(row_blocks(*vectors.shape))
    middle: Any = sum(
        scale_to_unit_length(vectors[rows][peers[rows]]).sum(axis=0) for rows in blocks
    ) / np.float32(peers.sum())

    def features(rows: Any) -> Floats:
        return centred_units(np.array(vectors[rows]), middle)

    weights, intercepts = fit_one_vs_rest(features(known.rows).astype(np.float64), known.truth)
    logits = np.empty((len(vectors), len(intercepts)), np.float32)
    centres = 5 * known.truth.T @ features(known.rows)
    for rows in blocks:
        logits[rows] = (own := features(rows)) @ weights + intercepts
        chances = expit(logits[rows][peers[rows]])
        centres += (chances / chances.sum(axis=1, keepdims=True)).T @ own[peers[rows]]
    for rows in blocks if exclusive else ():
        cosines = features(rows) @ scale_to_unit_length(centres).T
        logits[rows] += _CENTRE_PULL * (cosines - cosines.max(axis=1, keepdims=True))
    expit(logits, out=logits)
    return logits
