"""The files that commands are given, and the refusal to write over one of them."""

from pathlib import Path

import click

from hine.errors import OutputError
from hine.io.graphs.folders import find

PATH = click.Path(path_type=Path)

_TABLES = ("edges", "nodes", "labels", "train", "valid", "test")


def require_distinct(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Refuse to write one file twice, or over an input."""
    given = [Path(path) for path in inputs if path]
    tables = [find(path, stem) for path in given if path.is_dir() for stem in _TABLES]
    taken = {path.resolve() for path in [*given, *tables] if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise OutputError(f"cannot write {path}: this command also uses it for something else")
        taken.add(path.resolve())
