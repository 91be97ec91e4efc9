"""Extending a few labels to all nodes, with chances that can be trusted.

Three classifiers give each node a signal for each class: ridge regression on all its channels,
logistic regression on its vector, and the cosine with the class's centre. How much each signal
counts is learned on labels that the classifiers have not seen, which also calibrates the chances.
"""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from hine._utils.arrays import (
    Doubles,
    Floats,
    Mask,
    Rows,
    in_parallel,
    one_blas_thread,
    row_blocks,
    scale_to_unit_length,
)
from hine._utils.sparse import dense_rows, with_empty_rows
from hine.errors import NotFittedError
from hine.models.hine.channels import Channels, solve_ridge, weigh, without_unused_columns
from hine.models.hine.guidance import KnownLabels
from hine.models.regression import fit_one_vs_rest
from hine.retrieval.network import Network
from hine.retrieval.softmax import fit_softmax

_FOLDS, _ENOUGH_HELD_OUT = 5, 1000
_PEERS = 10_000
"""The unlabelled nodes that help to place the classes' centres."""


def learn_labels(
    known: KnownLabels, network: Network, features: Sequence[tuple[Rows, Any]], seed: int
) -> dict[str, Any]:
    """Return the state of a `Labeller`."""
    random, kinds = np.random.default_rng([seed, 4]), network.nodes.type_codes
    order = random.permutation(len(known.rows))
    rows, truth, several = (
        known.rows[order],
        known.truth[order],
        bool(known.truth.sum() > len(order)),
    )
    peers = random.permutation(np.flatnonzero(np.isin(kinds, kinds[rows])))[:_PEERS].astype(
        np.uint32
    )
    channels = Channels(network, Channels.commonest_steps(network, rows), features, [])
    with one_blas_thread():
        others = channels.of(peers)[0]
        tables = [without_unused_columns(each)[0] for each in channels.of(rows)]
        weights = weigh(tables, truth.astype(float))
        folds = np.arange(len(rows)) % max(_FOLDS, len(rows) // (2 * _ENOUGH_HELD_OUT))
        held: list[tuple[Floats, Mask]] = []
        for fold in range(min(_FOLDS, len(rows))):
            if sum(len(own) for own, _ in held) < _ENOUGH_HELD_OUT:
                seen, unseen = (
                    [each[np.flatnonzero(part)] for each in tables]
                    for part in (folds != fold, folds == fold)
                )
                state = _fit_classifiers(seen, truth[folds != fold], weights, others)
                held.append(
                    (_signals(state, _ridge_weights(state, seen), unseen), truth[folds == fold])
                )
        state = _fit_classifiers(tables, truth, weights, others)
    signals, answers = map(np.concatenate, zip(*held, strict=True))
    state |= (_calibrate_several if several else _calibrate)(signals, answers)
    state |= {"rows": rows, "truth": truth, "several": several}
    return state | {"steps": channels.steps, "features": [*features], "centres": channels.centres}


def _fit_classifiers(
    tables: list[Any], truth: Mask, weights: Doubles, others: Floats
) -> dict[str, Any]:
    from scipy.special import expit

    shares = truth.mean(axis=0).astype(np.float32)
    slopes, intercepts = fit_one_vs_rest(tables[0].astype(np.float64), truth)
    chances = expit(others @ slopes + intercepts.clip(-8, 8))
    centres = 5 * truth.T @ tables[0] + (chances / chances.sum(axis=1, keepdims=True)).T @ others
    return {
        "shares": shares,
        "weights": weights,
        "alpha": solve_ridge(tables, weights, truth - shares),
        "slopes": slopes.astype(np.float32),
        "intercepts": intercepts.clip(-8, 8).astype(np.float32),
        "class_centres": scale_to_unit_length(centres.astype(np.float32)),
    }


def _ridge_weights(state: dict[str, Any], seen: list[Any]) -> list[Floats]:
    factors = state["weights"].tolist()
    return [factor * (each.T @ state["alpha"]) for factor, each in zip(factors, seen, strict=False)]


def _signals(state: dict[str, Any], ridge: list[Floats], tables: list[Any]) -> Floats:
    """Return an array of shape (nodes, classes, 4). The last signal is how common a class is."""
    fitted = state["shares"] + sum(each @ own for each, own in zip(tables, ridge, strict=True))
    logits = tables[0] @ state["slopes"] + state["intercepts"]
    common = np.broadcast_to(np.log(state["shares"] + 1 / len(state["alpha"])), logits.shape)
    return np.stack([4 * fitted, logits, 3 * tables[0] @ state["class_centres"].T, common], axis=2)


def _calibrate(signals: Floats, truth: Mask) -> dict[str, Any]:
    """Return the signals' weights, where each node has one class."""
    from scipy.special import log_softmax

    owners, right = np.arange(len(truth)).repeat(truth.shape[1]), truth.ravel().astype(np.float64)

    def fit(columns: Floats, prior: Doubles) -> Doubles:
        return fit_softmax(columns.reshape(len(right), -1), owners, right, 0 * right, prior)

    mix = np.maximum(fit(signals[:, :, :3], np.full(3, 0.5)), 0.05)
    # With few labels that is mostly the prior, so the sharpness must be earned apart. It is shrunk
    # by as much as its gain in log-likelihood could be luck.
    scores = (signals[:, :, :3] * mix).sum(axis=2, dtype=np.float32)
    [sharpness] = fit(scores, np.zeros(1))
    gain = np.sum(log_softmax(sharpness * scores, axis=1)[truth] + np.log(truth.shape[1]))
    sharpness = max(sharpness * (1 - 2 / max(gain, 2)), 0.05)
    return {"mix": np.append(mix * sharpness, 0), "bias": 0.0, "threshold": 1.0}


def _calibrate_several(signals: Floats, truth: Mask) -> dict[str, Any]:
    """Return the signals' weights, a bias, and the chance from which a further label is given."""
    from scipy.special import expit

    # A logistic regression is a softmax between each class and a rival whose signals are zero.
    pairs = np.zeros((truth.size, 2, 5), np.float32)
    pairs[:, 0, :4], pairs[:, 0, 4] = signals.reshape(-1, 4), 1
    rewards = np.stack([truth, ~truth], axis=2).ravel().astype(np.float64)
    owners, prior = np.arange(truth.size).repeat(2), np.array([0.5, 0.5, 0, 0, -1])
    *mix, bias = fit_softmax(pairs.reshape(-1, 5), owners, rewards, 0 * rewards, prior)
    chances = expit((signals * mix).sum(axis=2) + bias)

    def micro_f1(threshold: float) -> float:
        chosen = _chosen(chances, threshold)
        return float((chosen & truth).sum() / (chosen.sum() + truth.sum()))

    threshold = max([0.5, 0.4, 0.3, 0.25, 0.2], key=micro_f1)
    return {"mix": np.array(mix), "bias": bias, "threshold": threshold}


def _chosen(chances: Doubles, threshold: float) -> Mask:
    chosen = chances >= threshold
    chosen[np.arange(len(chances)), chances.argmax(axis=1)] = True
    return chosen


class Labeller:
    """The labels of a network's nodes, from the `state` that `learn_labels` returned."""

    def __init__(self, network: Network, state: dict[str, Any], classes: list[Hashable]) -> None:
        self.network, self.state, self.classes = network, state, classes

    def unlabelled(self) -> Rows:
        """Return the nodes that have no label, of the types that had some."""
        kinds, given = self.network.nodes.type_codes, self.state["rows"]
        wanted = np.isin(kinds, kinds[given])
        wanted[given] = False
        return np.flatnonzero(wanted).astype(np.uint32)

    @cached_property
    def _ridge(self) -> tuple[Channels, list[Any], list[Floats]]:
        state = self.state
        channels = Channels(self.network, state["steps"], state["features"], state["centres"])
        tables, columns = zip(*map(without_unused_columns, channels.of(state["rows"])), strict=True)
        return channels, [*columns], _ridge_weights(state, [*tables])

    def chances(self, rows: Rows) -> Doubles:
        """Return each node's chance of each class. A labelled node is sure of its own."""
        from scipy.special import expit, softmax

        if "predicted" in (state := self.state):
            raise NotFittedError(
                "this model was saved with labels and no confidences: fit it again"
            )
        chances = np.empty((len(rows), len(self.classes)))

        def work_out(block: slice) -> None:
            tables = [
                each[:, own] for each, own in zip(channels.of(rows[block]), columns, strict=True)
            ]
            scores = (_signals(state, ridge, tables) * state["mix"]).sum(axis=2) + state["bias"]
            chances[block] = expit(scores) if state["several"] else softmax(scores, axis=1)

        with one_blas_thread():
            channels, columns, ridge = self._ridge
            in_parallel(self.network.pool.threads, work_out, row_blocks(len(rows), 64))
        total = 1 if state["several"] else state["shares"].sum(dtype=float)
        chances[~self._is_placed(rows)] = state["shares"] / total
        places = np.full(len(self.network), -1)
        places[state["rows"]] = np.arange(len(state["rows"]))
        chances[places[rows] >= 0] = state["truth"][places[rows][places[rows] >= 0]]
        return chances

    def _is_placed(self, rows: Rows) -> Mask:
        """Say which nodes have a vector. Its first number nearly always settles that."""
        vectors = self.network.embedding.vectors
        is_placed: Mask = vectors[rows, 0] != 0
        is_placed[~is_placed] = vectors[rows[~is_placed]].any(axis=1)
        return is_placed

    def predict(self, rows: Rows, min_confidence: float) -> list[Any]:
        """Return each node's label, or its list of labels, or None."""
        if "predicted" in self.state and not min_confidence:  # As a file of format 3 holds them.
            chances = dense_rows(
                with_empty_rows(self.state["predicted"], len(self.network)), rows
            ).astype(float)
            chosen = chances > 0
        else:
            chosen = _chosen(chances := self.chances(rows), self.state["threshold"])
            chosen &= (chances >= min_confidence) & (
                self._is_placed(rows) | np.isin(rows, self.state["rows"])
            )[:, None]
        owners, classes = np.nonzero(chosen)
        order = np.lexsort((-chances[owners, classes], owners))
        lists: list[list[Hashable]] = [[] for _ in rows]
        for owner, at in zip(owners[order].tolist(), classes[order].tolist(), strict=True):
            lists[owner].append(self.classes[at])
        return [(some if self.state["several"] else some[0]) if some else None for some in lists]
