"""A softmax over each asker's candidates, fitted by Newton's method."""

import numpy as np
from numpy.typing import NDArray

from hine._utils.arrays import Doubles, Floats, one_blas_thread

_PENALTY = 3.0
_MOST_STEPS = 12


def fit_softmax(
    signals: Floats, owners: NDArray[np.intp], rewards: Doubles, offsets: Doubles, prior: Doubles
) -> Doubles:
    """Return the weights that give the rewarded candidates the highest chances.

    Parameters
    ----------
    signals : array of shape (candidates, signals)
    owners : array of shape (candidates,)
        Each candidate's asker, in ascending order.
    rewards : array of shape (candidates,)
        How much each candidate counts as a right answer.
    offsets : array of shape (candidates,)
        The logarithm of the number of nodes that each candidate stands for.
    prior : array of shape (signals,)
        The weights that an L2 penalty draws towards, and the result if there are no rewards.
    """
    useful = np.isin(owners, owners[rewards > 0])
    if not useful.any():
        return prior
    signals, rewards, offsets = signals[useful], rewards[useful], offsets[useful]
    _, starts, owners = np.unique(owners[useful], return_index=True, return_inverse=True)
    totals = np.add.reduceat(rewards, starts)

    def evaluate(weights: Doubles) -> tuple[float, Doubles]:
        scores = signals @ weights.astype(np.float32) + offsets
        scores -= np.maximum.reduceat(scores, starts)[owners]
        scores -= np.log(np.add.reduceat(np.exp(scores), starts))[owners]
        penalty = _PENALTY * np.sum((weights - prior) ** 2) / 2
        return float(penalty - rewards @ scores), np.exp(scores)

    def newton_step(weights: Doubles, chances: Doubles) -> Doubles:
        expected = (chances * totals[owners]).astype(np.float32)
        gradient = (expected - rewards).astype(np.float32) @ signals + _PENALTY * (weights - prior)
        means = np.add.reduceat(signals * chances.astype(np.float32)[:, None], starts)
        spread = (signals - means[owners]) * np.sqrt(expected)[:, None]
        return np.linalg.solve(spread.T @ spread + _PENALTY * np.eye(len(prior)), gradient)

    with one_blas_thread():
        weights, (loss, chances) = prior, evaluate(prior)
        for _ in range(_MOST_STEPS):
            step, before = newton_step(weights, chances), loss
            for length in 0.5 ** np.arange(10):
                if (tried := evaluate(weights - length * step))[0] < loss:
                    weights, (loss, chances) = weights - length * step, tried
                    break
            if before - loss < 1e-3 * totals.sum():
                break
    return weights
