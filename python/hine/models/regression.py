"""Logistic regression, one class against the rest: behind `HINE.predict` and the evaluation.

It minimises LIBLINEAR's objective, ½‖w‖² + C·Σ log(1 + exp(−y·w·x)) with the intercept among the
weights, and by its method, Newton steps solved by conjugate gradients. LIBLINEAR takes one class at
a time. Here classes are the columns of matrix products, which is many times faster.
"""

import numpy as np

from hine._utils.arrays import Doubles, Floats, Mask

INVERSE_PENALTY = 10
"""C."""
_TOLERANCE = 1e-3
"""The length of the last gradient, which bounds the distance to the best weights."""
_CLASSES_AT_ONCE = 128
_MOST_STEPS = 100


def fit_one_vs_rest(features: Doubles, truth: Mask) -> tuple[Doubles, Doubles]:
    """Return weights of shape (dim, classes), and the intercepts.

    A class that all nodes have, or none, gets an infinite intercept.
    """
    inputs = np.hstack([features, np.ones((len(features), 1))])
    weights = np.zeros((inputs.shape[1], truth.shape[1]))
    weights[-1] = np.where(truth.all(axis=0), np.inf, -np.inf)
    mixed = np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0))
    for first in range(0, len(mixed), _CLASSES_AT_ONCE):
        classes = mixed[first : first + _CLASSES_AT_ONCE]
        weights[:, classes] = _minimise(inputs, truth[:, classes])
    return weights[:-1], weights[-1]


def _minimise(inputs: Doubles, truth: Mask) -> Doubles:
    """Take Newton steps, for each class until its gradient is short."""
    result, rough = np.zeros((inputs.shape[1], truth.shape[1])), inputs.astype(np.float32)
    result[-1] = np.log(truth.sum(axis=0) / (~truth).sum(axis=0)) / 2
    unsettled = np.arange(truth.shape[1])
    for _ in range(_MOST_STEPS):
        weights, wanted = result[:, unsettled], truth[:, unsettled]
        logits = inputs @ weights
        chances = (1 + np.tanh(logits / 2)) / 2
        gradient = weights + INVERSE_PENALTY * (inputs.T @ (chances - wanted))
        if (settled := np.linalg.norm(gradient, axis=0) < _TOLERANCE).all():
            break
        curvature = (INVERSE_PENALTY * chances * (1 - chances)).astype(np.float32)
        step = _newton_step(rough, curvature, gradient.astype(np.float32)).astype(np.float64)
        lengths = _step_lengths(weights, step, logits, inputs @ step, wanted)
        result[:, unsettled] += step * lengths * ~settled
        unsettled = unsettled[~settled]
    return result


def _newton_step(inputs: Floats, curvature: Floats, gradient: Floats) -> Floats:
    """Solve (I + XᵀDX)·step = −gradient roughly, each column with its own D."""
    diagonal, tiny = 1 + np.square(inputs).T @ curvature, np.float32(1e-30)
    step, residual = np.zeros_like(gradient), -gradient
    direction = residual / diagonal
    size = first_size = (residual * direction).sum(axis=0)
    for _ in range(_MOST_STEPS):
        image = direction + inputs.T @ (curvature * (inputs @ direction))
        length = size / ((direction * image).sum(axis=0) + tiny)
        step += length * direction
        residual -= length * image
        last_size, size = size, (residual**2 / diagonal).sum(axis=0)
        if np.all(size <= 0.01 * first_size):
            break
        direction = residual / diagonal + size / (last_size + tiny) * direction
    return step


def _step_lengths(
    weights: Doubles, step: Doubles, logits: Doubles, change: Doubles, truth: Mask
) -> Doubles:
    """Halve each class's step until it does not raise the objective."""

    def objective(lengths: Doubles) -> Doubles:
        moved = logits + change * lengths
        losses = np.maximum(moved, 0) - moved * truth + np.log(1 + np.exp(-np.abs(moved)))
        penalty = np.square(weights + step * lengths).sum(axis=0) / 2
        return np.asarray(penalty + INVERSE_PENALTY * losses.sum(axis=0))

    lengths = np.ones(step.shape[1])
    limit = objective(0 * lengths) * (1 + 1e-12)
    while (too_far := objective(lengths) > limit).any():
        lengths[too_far] /= 2
    return lengths
