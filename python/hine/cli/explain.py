"""``hine explain``."""

from pathlib import Path

import click

from hine.cli.fitted import load_hine, model_argument


@click.command("explain")
@model_argument
@click.argument("node", required=False)
@click.argument("other", required=False)
@click.option("--dimension", metavar="INDEX|NAME", help="Describe this dimension.")
@click.option("--dimensions", default=3, show_default=True, help="How many dimensions to show.")
@click.option("--top", default=5, show_default=True, help="How many nodes of each type to show.")
def command(
    model: Path,
    node: str | None,
    other: str | None,
    dimension: str | None,
    dimensions: int,
    top: int,
) -> None:
    """Say what a node is about, or why two are alike.

    NODE and OTHER are ids, names, or TYPE:NAME. With no node, it lists the dimensions.
    """
    fitted = load_hine(model)
    if dimension is not None:
        click.echo(fitted.dimension(int(dimension) if dimension.isdecimal() else dimension, top))
    elif node is None:
        click.echo(fitted.dimensions())
    elif other is None:
        click.echo(fitted.explain(node, dimensions, top))
    else:
        click.echo(fitted.explain_similarity(node, other, dimensions, top))
