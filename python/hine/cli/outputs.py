"""The options that say where vectors go."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hine.embedding import Embedding
from hine.errors import OutputError
from hine.io.folders import find
from hine.vector_files import FORMATS

_TABLES = ("edges", "nodes", "labels", "train", "valid", "test")


def output_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add ``--output`` and ``--output-format``."""
    path = click.option(
        "-o",
        "--output",
        type=click.Path(path_type=Path),
        required=True,
        help="The file for the vectors; its suffix gives the format.",
    )
    format = click.option(
        "--output-format", type=click.Choice(FORMATS), help="The format, if not the suffix's."
    )
    return path(format(command))


def require_distinct(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Refuse to write one file twice, or over an input."""
    given = [Path(path) for path in inputs if path]
    tables = [find(path, stem) for path in given if path.is_dir() for stem in _TABLES]
    taken = {path.resolve() for path in [*given, *tables] if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise OutputError(f"cannot write {path}: this command also uses it for something else")
        taken.add(path.resolve())


def save_vectors(embedding: Embedding, output: Path, format: str | None) -> None:
    """Write the vectors, and say on standard error what was written."""
    embedding.save(output, format)
    click.echo(
        f"Wrote {len(embedding):,} vectors of {embedding.dim} numbers to {output}.", err=True
    )
    if len(untrained := embedding.untrained):
        examples = ", ".join(map(repr, untrained[:3]))
        click.echo(
            f"{len(untrained):,} are zeros, for nodes with no edges, such as {examples}.",
            err=True,
        )
