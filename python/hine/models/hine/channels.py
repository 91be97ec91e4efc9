"""What a classifier sees of a node: its vector, its features, and each of its relations apart."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hine._utils.arrays import Doubles, Floats, Rows, centred_units, scale_to_unit_length
from hine._utils.sparse import row_of_entries, to_scipy
from hine.retrieval.network import Network

_MOST_STEPS = 8
_WEIGHING_SAMPLE, _WEIGHING_ROUNDS = 500, 15
_LEAST_NOISE = 0.05
_MOST_ITERATIONS = 100


class Channels:
    """Makes a table of unit rows for each channel.

    Parameters
    ----------
    steps : list of int
        Each gives a node's neighbours along it, weighted by their rarity, and their mean vector.
    features : list of (rows, table)
        Sorted rows of nodes, and their reduced features.
    centres : list of arrays
        The mean of each dense channel. The first call fills it in.
    """

    def __init__(
        self,
        network: Network,
        steps: list[int],
        features: Sequence[tuple[Rows, Any]],
        centres: list[Floats],
    ) -> None:
        self.network, self.steps, self.features, self.centres = network, steps, features, centres
        self.rarities = np.log((len(network) + 1) / (network.degrees + 1), dtype=np.float32)

    @staticmethod
    def commonest_steps(network: Network, rows: Rows) -> list[int]:
        """Return the few steps that most of these nodes can take."""
        forward = range(0, 2 * len(network.relations), 2)
        steps = sorted({*forward, *map(network.inverse, forward)})
        counts = {
            step: np.count_nonzero(np.diff(network.index.rows(rows[:2000], step).offsets))
            for step in steps
        }
        return sorted((step for step in steps if counts[step]), key=lambda step: -counts[step])[
            :_MOST_STEPS
        ]

    def of(self, rows: Rows) -> list[Any]:
        """Return each channel's dense or sparse table for some nodes. The vectors come first."""
        vectors, size = self.network.embedding.vectors, len(self.network.nodes)
        dense, sparse = [np.array(vectors[rows])], []
        for step in self.steps:
            links = self.network.index.rows(rows, step)
            sparse.append(own := to_scipy(links))
            if self.network.end_types[step // 2][0][1] < len(self.network.nodes.type_names):
                dense.append(own[:, :size] @ vectors)
            own.data *= self.rarities[own.indices]
            owners = row_of_entries(links)
            own.data /= np.sqrt(np.bincount(owners, own.data**2) + 1e-12, dtype=np.float32)[owners]
        for at, table in enumerate(dense):
            has_any = table.any(axis=1, keepdims=True)
            if at == len(self.centres):
                self.centres.append(
                    scale_to_unit_length(table).sum(axis=0) / np.float32(has_any.sum() + 1)
                )
            centred_units(table, self.centres[at])[:] *= has_any
        for holders, table in self.features:
            places = np.searchsorted(holders, rows).clip(max=len(holders) - 1)
            dense.append(table[places].astype(np.float32) * (holders[places] == rows)[:, None])
        return dense + sparse


def weigh(channels: Sequence[Any], truth: Doubles) -> Doubles:
    """Return each channel's weight, and last the noise's, that make the labels likeliest.

    The labels are taken for a Gaussian process whose kernel is the weighted sum of the channels'
    dot products. Its cost is cubic, so only the first labels count.
    """
    targets = truth[:_WEIGHING_SAMPLE] - truth[:_WEIGHING_SAMPLE].mean(axis=0)
    targets /= np.sqrt(np.mean(targets**2)) or 1
    products = (each[: len(targets)] @ each[: len(targets)].T for each in channels)
    dense = [each if isinstance(each, np.ndarray) else each.toarray() for each in products]
    kernels, weights = (
        np.array([*dense, np.eye(len(targets))]),
        np.full(len(dense) + 1, 1 / (len(dense) + 1)),
    )
    for _ in range(_WEIGHING_ROUNDS):
        inverse = np.linalg.inv(np.tensordot(weights, kernels, 1))
        solved = inverse @ targets
        fit, size = np.tensordot(kernels, solved @ solved.T, 2), np.tensordot(kernels, inverse, 2)
        weights *= np.sqrt(np.maximum(fit, 0) / np.maximum(targets.shape[1] * size, 1e-12))
        weights[-1] = max(weights[-1], _LEAST_NOISE)
    return weights


def solve_ridge(channels: Sequence[Any], weights: Doubles, targets: Floats) -> Floats:
    """Solve (kernel + noise)·α = targets by conjugate gradients, in time linear in the labels."""
    *factors, noise = weights.tolist()
    solution, residual = np.zeros_like(targets), targets.copy()
    direction, first = residual.copy(), (squares := np.sum(residual**2, axis=0))
    for _ in range(_MOST_ITERATIONS):
        if np.all(squares <= 1e-4 * first):
            break
        image = noise * direction
        for factor, each in zip(factors, channels, strict=True):
            image += each @ (factor * (each.T @ direction))
        length = squares / (np.sum(direction * image, axis=0) + 1e-30)
        solution += length * direction
        residual -= length * image
        before, squares = squares, np.sum(residual**2, axis=0)
        direction = residual + squares / (before + 1e-30) * direction
    return solution


def without_unused_columns(table: Any) -> tuple[Any, Any]:
    """Return a table, if sparse with only the columns that it uses, and which those are."""
    if isinstance(table, np.ndarray):
        return table, slice(None)
    return table[:, used := np.unique(table.indices)], used


def feature_channel(rows: Rows, reduced: Floats, earlier: Sequence[Any] = ()) -> tuple[Rows, Any]:
    """Return nodes in order with their reduced features in 16 bits, after any `earlier` ones."""
    order = np.argsort(rows)
    own = rows[order], reduced[order].astype(np.float16)
    return (np.r_[earlier[0], own[0]], np.vstack([earlier[1], own[1]])) if earlier else own
