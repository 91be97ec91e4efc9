"""The options that say where vectors go."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hine.cli.paths import PATH
from hine.embedding import Embedding
from hine.vector_files import FORMATS


def output_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add ``--output`` and ``--output-format``."""
    path = click.option(
        "-o",
        "--output",
        type=PATH,
        required=True,
        help="The file for the vectors; its suffix gives the format.",
    )
    format = click.option(
        "--output-format", type=click.Choice(FORMATS), help="The format, if not the suffix's."
    )
    return path(format(command))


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
