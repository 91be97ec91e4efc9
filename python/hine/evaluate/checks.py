"""Checks on the arguments that the tasks share."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real

import numpy as np

from hine.embedding import Embedding
from hine.errors import InputError, ParameterError
from hine.labels import Labels, find_rows, label_lists
from hine.models import Estimator
from hine.models.hine import HINE
from hine.models.parameters import Parameter


def embedding_of(source: Embedding | Estimator) -> Embedding:
    """Return an embedding as it is, or a fitted model's."""
    if isinstance(source, Estimator):
        return source.embedding_
    if not isinstance(source, Embedding):
        raise InputError(
            f"expected an Embedding or a fitted model, not a {type(source).__name__}: "
            "use hine.read_embedding(path) or hine.Embedding(ids, vectors)"
        )
    return source


def require_unseen(fitted: Embedding | Estimator, labels: Labels) -> None:
    """Refuse to score a model on labels that supervised its fit."""
    if isinstance(fitted, HINE) and fitted.labelling_:
        rows = find_rows(fitted.embedding_.nodes, label_lists(labels))
        if seen := np.count_nonzero(np.isin(rows, fitted.labelling_["rows"])):
            raise InputError(
                f"the model was fitted with the labels of {seen:,} of these nodes, "
                "so they would leak: score it on other nodes' labels only"
            )


def require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    """Refuse a value that is none of the `choices`."""
    Parameter(None, "", choices=choices).check(name, "str", value)


def require_share(name: str, value: object) -> None:
    """Refuse a value that is not strictly between 0 and 1."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ParameterError(f"{name} must be a share between 0 and 1, like 0.1, not {value!r}")
