"""The classifier behind both `HINE.predict` and the evaluation of any vectors."""

from __future__ import annotations

import numpy as np

from hine.arrays import Doubles, Mask

INVERSE_PENALTY = 10


def fit_one_vs_rest(features: Doubles, truth: Mask) -> tuple[Doubles, Doubles]:
    """Fit LIBLINEAR once for each class; return weights of shape (dim, classes) and intercepts.

    A class that all nodes have, or none, gets an infinite intercept.
    """
    from sklearn import config_context
    from sklearn.linear_model import LogisticRegression

    weights = np.zeros((features.shape[1], truth.shape[1]))
    intercepts = np.where(truth.all(axis=0), np.inf, -np.inf)
    model = LogisticRegression(solver="liblinear", C=INVERSE_PENALTY, random_state=0)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for column in np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0)):
            model.fit(features, truth[:, column])
            weights[:, column], intercepts[column] = model.coef_[0], model.intercept_[0]
    return weights, intercepts
