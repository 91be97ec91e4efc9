"""Parameters declared once, for the constructor, its documentation, validation and the CLI."""

import inspect
import math
import textwrap
from annotationlib import Format, get_annotations
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self

from hine.errors import ParameterError


@dataclass(frozen=True)
class Number:
    """The constraint of being a finite number, within any bounds that are given."""

    at_least: float | None = None
    at_most: float | None = None
    above: float | None = None
    kind: ClassVar[tuple[Any, str]] = Real, "a finite number"

    def __contains__(self, value: Any) -> bool:
        return (
            isinstance(value, self.kind[0])
            and not isinstance(value, bool)
            and -math.inf < value < math.inf
            and (self.at_least is None or value >= self.at_least)
            and (self.above is None or value > self.above)
            and (self.at_most is None or value <= self.at_most)
        )

    def __str__(self) -> str:
        bounds = {"at least": self.at_least, "above": self.above, "at most": self.at_most}
        given = (f"{words} {bound:,}" for words, bound in bounds.items() if bound is not None)
        return ", ".join([self.kind[1], *given])


class Integer(Number):
    """The constraint of being a whole number, within any bounds that are given."""

    kind = Integral, "a whole number"


class OneOf:
    """The constraint of being one of a few values."""

    def __init__(self, *choices: object) -> None:
        self.choices = choices

    def __contains__(self, value: object) -> bool:
        return value in self.choices

    def __str__(self) -> str:
        return f"one of {', '.join(map(repr, self.choices))}"


BOOLEAN = OneOf(True, False)


def require(name: str, value: object, constraint: Number | OneOf) -> None:
    """Raise `ParameterError` unless the argument called `name` meets a constraint."""
    if value not in constraint:
        raise ParameterError(f"{name} must be {constraint}, not {value!r}")


def require_share(name: str, value: object) -> None:
    """Raise `ParameterError` unless an argument is strictly between 0 and 1."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ParameterError(f"{name} must be a share between 0 and 1, like 0.1, not {value!r}")


@dataclass(frozen=True)
class Parameter:
    """A parameter's default, its meaning, and the values that it may take."""

    default: Any
    help: str = ""
    constraint: Number | OneOf | None = None
    may_be_none: bool = False

    def check(self, name: str, value: object) -> None:
        """Raise `ParameterError` unless `value` suits the parameter."""
        if self.constraint is not None and not (value is None and self.may_be_none):
            require(name, value, self.constraint)


def param(default: Any, help: str, constraint: Number | OneOf | None = None) -> Any:
    """Declare a parameter in the body of a class. It may be None if that is its default."""
    return Parameter(default, help, constraint, may_be_none=default is None)


class Parameterised:
    """Gives subclasses a keyword-only constructor that only stores, as scikit-learn expects.

    A subclass adds a parameter with `param`, or as an annotated attribute with a plain default. A
    plain default for an inherited parameter keeps that one's constraint.
    """

    parameters: ClassVar[dict[str, Parameter]] = {}

    def __init_subclass__(cls) -> None:
        parameters: dict[str, Parameter] = {}
        for base in reversed(cls.__bases__):
            parameters |= getattr(base, "parameters", {})
        annotated = get_annotations(cls, format=Format.FORWARDREF)
        for name, value in list(vars(cls).items()):
            is_plain = name in annotated and name == name.strip("_")
            if isinstance(value, Parameter):
                parameters[name] = value
                setattr(cls, name, value.default)
            elif name in parameters or is_plain:
                parameters[name] = replace(parameters.get(name, Parameter(value)), default=value)
        cls.parameters, cls.__doc__ = parameters, _documented(cls.__doc__ or "", parameters)
        keyword = inspect.Parameter.KEYWORD_ONLY
        cls.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
            [inspect.Parameter(name, keyword, default=p.default) for name, p in parameters.items()]
        )

    def __init__(self, **values: Any) -> None:
        if unknown := sorted(values.keys() - self.parameters.keys()):
            raise TypeError(f"{type(self).__name__}() got an unexpected keyword {unknown[0]!r}")
        vars(self).update({name: each.default for name, each in self.parameters.items()} | values)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters.

        Parameters
        ----------
        deep : bool
            Has no effect. scikit-learn passes it.

        Returns
        -------
        dict
            Each parameter's value, by name.
        """
        return {name: getattr(self, name) for name in self.parameters}

    def set_params(self, **values: Any) -> Self:
        """Change parameters. The next fit checks them.

        Parameters
        ----------
        **values
            The new values, by name.

        Returns
        -------
        self
        """
        for name in values.keys() - self.parameters.keys():
            known = ", ".join(self.parameters)
            raise ParameterError(f"{type(self).__name__} has no parameter {name}; it has {known}")
        vars(self).update(values)
        return self

    def check_params(self) -> None:
        """Raise `ParameterError` for the first parameter that breaks its constraint."""
        for name, parameter in self.parameters.items():
            parameter.check(name, getattr(self, name))

    def __repr__(self) -> str:
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(self.parameters[name].default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"


def _documented(docstring: str, parameters: dict[str, Parameter]) -> str:
    """Return a class's docstring with a section on its parameters, before any other section."""
    lines = inspect.cleandoc(docstring).splitlines()
    first = next((at - 1 for at, line in enumerate(lines) if line.startswith("---")), len(lines))
    section = ["Parameters", "----------"]
    for name, each in parameters.items():
        allowed = "" if each.constraint is None else f"{each.constraint}; "
        section.append(f"{name} : {allowed}default {each.default!r}")
        section += textwrap.wrap(each.help, 88, initial_indent="    ", subsequent_indent="    ")
    return "\n".join(["\n".join(lines[:first]).rstrip(), "", *section, "", *lines[first:]])
