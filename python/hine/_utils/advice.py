"""Advice and warnings, in the language of whoever called: Python, or the command line."""

import contextlib
import os
import shlex
import sys
import warnings
from collections.abc import Mapping
from contextvars import ContextVar
from pathlib import Path

from hine._utils.text import as_plain_text
from hine.errors import HineWarning

on_command_line = ContextVar("on_command_line", default=False)
_PASSED_OVER = str(Path(__file__).parents[1]) + os.sep, contextlib.__file__


def spell(**options: object) -> str:
    """Write options as the user would: ``header=False`` in Python, and ``--no-header`` if not."""
    if not on_command_line.get():
        return ", ".join(f"{name}={value!r}" for name, value in options.items())
    words = []
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(
                f"--{flag}" if value else "--undirected" if name == "directed" else f"--no-{flag}"
            )
        elif isinstance(value, Mapping):
            for key, each in value.items():
                words += [f"--{flag.removesuffix('s')}", f"{key}={'' if each is None else each}"]
        elif isinstance(value, list):
            words += [word for each in value for word in (f"--{flag.removesuffix('s')}", str(each))]
        else:
            words += [f"--{flag}", *map(str, value if isinstance(value, tuple) else [value])]
    return shlex.join(words)


def warn(note: str) -> None:
    """Raise a `HineWarning` that points at the line outside hine which led to it."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PASSED_OVER):
        frame, level = frame.f_back, level + 1
    warnings.warn(as_plain_text(note), HineWarning, stacklevel=level)
