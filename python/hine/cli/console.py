"""What commands print. Users' text stays text, and redirected output is UTF-8."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from hine._utils.advice import on_command_line
from hine._utils.text import as_plain_text
from hine.errors import HineWarning


def say(message: str) -> None:
    """Print one line on standard error, apart from the results."""
    click.echo(as_plain_text(message), err=True)


@contextmanager
def command_line() -> Iterator[None]:
    """Give advice as options, and print each `HineWarning` once as a note."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    shown, show_other = set[str](), warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if not issubclass(category, HineWarning):
            show_other(message, category, *place, **more)
        elif str(message) not in shown:
            shown.add(str(message))
            say(f"note: {message}")

    token = on_command_line.set(True)
    try:
        with warnings.catch_warnings(action="always", category=HineWarning):
            warnings.showwarning = show
            yield
    finally:
        on_command_line.reset(token)
