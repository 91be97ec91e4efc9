"""Checks on the arguments that the tasks share."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real

from hine.embedding import Embedding
from hine.errors import InputError, ParameterError
from hine.models import Estimator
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


def require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    """Refuse a value that is none of the `choices`."""
    Parameter(None, "", choices=choices).check(name, "str", value)


def require_count(name: str, value: object, at_least: int) -> None:
    """Refuse a value that is not a whole number of `at_least` or more."""
    Parameter(None, "", at_least=at_least).check(name, "int", value)


def require_share(name: str, value: object) -> None:
    """Refuse a value that is not strictly between 0 and 1."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ParameterError(f"{name} must be a share between 0 and 1, like 0.1, not {value!r}")
