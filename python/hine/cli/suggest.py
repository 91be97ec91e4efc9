"""``hine suggest``."""

from __future__ import annotations

from pathlib import Path

import click

from hine.cli.fitted import load_hine, model_argument


@click.command("suggest")
@model_argument
@click.argument("node")
@click.argument("relation")
@click.option("-k", "--top", "k", default=10, show_default=True, help="How many links to list.")
def command(model: Path, node: str, relation: str, k: int) -> None:
    """Suggest new links for a node, with reasons.

    RELATION may also be a node type that has only one.
    """
    click.echo(load_hine(model).suggest(node, relation, k))
