"""Parameters declared once, for the constructor, its documentation, validation and the CLI."""

from __future__ import annotations

import dataclasses
import inspect
import math
import textwrap
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, Self, dataclass_transform

from hine.errors import ParameterError


@dataclasses.dataclass(frozen=True)
class Parameter:
    """A parameter's default, meaning and range."""

    default: Any
    help: str
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    choices: Sequence[object] | None = None

    def check(self, name: str, annotation: str, value: Any) -> None:
        """Raise `ParameterError` unless `value` suits the parameter."""
        kind = annotation.removesuffix(" | None")
        if value is None and kind != annotation:
            return
        choices = (True, False) if kind == "bool" else self.choices
        if choices is not None:
            wanted, valid = f"one of {', '.join(map(repr, choices))}", value in choices
        elif kind in ("int", "float"):
            wanted = ("a whole number" if kind == "int" else "a finite number") + self._range()
            is_number = isinstance(value, Integral if kind == "int" else Real)
            valid = is_number and not isinstance(value, bool) and self._holds(value)
        else:
            return
        if not valid:
            raise ParameterError(f"{name} must be {wanted}, not {value!r}")

    def _range(self) -> str:
        bounds = {"at least": self.at_least, "above": self.above, "at most": self.at_most}
        return "".join(f", {words} {at:,}" for words, at in bounds.items() if at is not None)

    def _holds(self, value: float) -> bool:
        return (
            -math.inf < value < math.inf
            and (self.at_least is None or value >= self.at_least)
            and (self.above is None or value > self.above)
            and (self.at_most is None or value <= self.at_most)
        )


def param(default: Any, help: str, **allowed: Any) -> Any:
    """Declare a parameter. `allowed` may give `at_least`, `above`, `at_most` or `choices`."""
    return dataclasses.field(default=default, metadata={"": Parameter(default, help, **allowed)})


def require_whole(name: str, value: Any, at_least: int, at_most: int | None = None) -> None:
    """Raise `ParameterError` unless an argument is a whole number in a range."""
    Parameter(None, "", at_least=at_least, at_most=at_most).check(name, "int", value)


def require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    """Raise `ParameterError` unless an argument is one of the `choices`."""
    Parameter(None, "", choices=choices).check(name, "str", value)


def require_share(name: str, value: object) -> None:
    """Raise `ParameterError` unless an argument is strictly between 0 and 1."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ParameterError(f"{name} must be a share between 0 and 1, like 0.1, not {value!r}")


@dataclass_transform(kw_only_default=True, eq_default=False)
class Parameterised:
    """Gives subclasses a keyword-only constructor that only stores, as scikit-learn expects."""

    parameters: ClassVar[dict[str, Parameter]]
    _annotations: ClassVar[dict[str, str]]

    def __init_subclass__(cls) -> None:
        summary, examples, rest = inspect.cleandoc(cls.__doc__ or "").partition("\nExamples\n")
        fields = dataclasses.fields(dataclasses.dataclass(cls, kw_only=True, eq=False, repr=False))  # type: ignore[arg-type]
        cls.parameters = {field.name: field.metadata[""] for field in fields}
        cls._annotations = {field.name: str(field.type) for field in fields}
        entries = (
            f"{name} : {cls._annotations[name]}, default {parameter.default!r}\n"
            + textwrap.indent(textwrap.fill(parameter.help, 84), "    ")
            for name, parameter in cls.parameters.items()
        )
        section = "\n".join(["Parameters", "----------", *entries])
        cls.__doc__ = f"{summary.rstrip()}\n\n{section}\n{examples}{rest}"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters by name."""
        return {name: getattr(self, name) for name in self.parameters}

    def set_params(self, **values: Any) -> Self:
        """Change parameters, and return the estimator."""
        for name in values.keys() - self.parameters.keys():
            known = ", ".join(self.parameters)
            raise ParameterError(f"{type(self).__name__} has no parameter {name}; it has {known}")
        vars(self).update(values)
        return self

    def check_params(self) -> None:
        """Raise `ParameterError` for the first parameter outside its range."""
        for name, parameter in self.parameters.items():
            parameter.check(name, self._annotations[name], getattr(self, name))

    def __repr__(self) -> str:
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(self.parameters[name].default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"
