"""``hine similar``."""

from __future__ import annotations

from pathlib import Path

import click

from hine.cli.fitted import load_hine, model_argument, read_fitted
from hine.evaluate.checks import embedding_of
from hine.models.hine import HINE


@click.command("similar")
@model_argument
@click.argument("nodes", nargs=-1, required=True)
@click.option("-k", "--top", "k", default=10, show_default=True, help="How many nodes to list.")
@click.option("--type", "types", multiple=True, help="List only nodes of this type.")
@click.option("--minus", multiple=True, metavar="NODE", help="Subtract this node, for an analogy.")
@click.option(
    "--why", is_flag=True, help="Name the dimensions that each shares with the first of NODES."
)
def command(
    model: Path,
    nodes: tuple[str, ...],
    k: int,
    types: tuple[str, ...],
    minus: tuple[str, ...],
    why: bool,
) -> None:
    """List the nodes most like one or more NODES.

    MODEL is a model file, or vectors in any format.
    """
    fitted = load_hine(model) if why else read_fitted(model)
    found = embedding_of(fitted).most_similar(
        [*nodes], k, negative=[*minus] or None, type=types or None
    )
    click.echo(
        fitted.explain_ranking(nodes[0], found) if why and isinstance(fitted, HINE) else found
    )
