"""One option for each parameter of any method, made from the methods' own declarations."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import click

from hine._utils.parameters import Parameter
from hine.errors import ParameterError
from hine.models import Estimator, method, methods


def flag(name: str) -> str:
    """Return the option that stands for a parameter."""
    return "--" + name.replace("_", "-")


def parse_value(text: str) -> Any:
    """Read numbers, lists and mappings as JSON, and anything else as text."""
    try:
        return json.loads(text)
    except ValueError:
        try:
            return float(text)
        except ValueError:
            return text


def model_options[Command: Callable[..., Any]](command: Command) -> Command:
    """Add the options. Each reaches `command` as a keyword, which is None unless it was given."""
    owners: dict[str, dict[str, Parameter]] = defaultdict(dict)
    for label, estimator in methods().items():
        for name, parameter in estimator.parameters.items():
            owners[name][label] = parameter
    for name, users in reversed(owners.items()):
        labels: dict[str, list[str]] = defaultdict(list)
        for label, parameter in users.items():
            labels[str(parameter.default)].append(label)
        defaults = [
            default if len(some) == len(methods()) else f"{', '.join(some)}: {default}"
            for default, some in labels.items()
        ]
        first = next(iter(users.values()))
        text = f"{first.help} [{'; '.join(defaults)}]"
        if isinstance(first.default, bool):
            switch = f"{flag(name)}/{flag('no_' + name)}"
            command = click.option(switch, default=None, help=text)(command)
        else:
            command = click.option(flag(name), type=parse_value, metavar="X", help=text)(command)
    return command


def make_model(name: str, options: Mapping[str, Any], preset: str | None = None) -> Estimator:
    """Return the method called `name`, with the options that were given as its parameters."""
    estimator = method(name)
    given = {option: value for option, value in options.items() if value is not None}
    for option in given.keys() - estimator.parameters.keys():
        known = ", ".join(map(flag, estimator.parameters))
        raise ParameterError(f"{name} has no option {flag(option)}; it has {known}")
    if preset and (preset != "paper" or not hasattr(estimator, preset)):
        raise ParameterError(f"{name} has no preset {preset!r}")
    model: Estimator = getattr(estimator, preset)(**given) if preset else estimator(**given)
    model.check_params()
    return model
