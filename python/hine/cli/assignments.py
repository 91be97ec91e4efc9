"""``hine assignments``."""

from pathlib import Path

import click

from hine.cli.fitted import load_hine, model_argument
from hine.cli.outputs import show_table, table_option


@click.command("assignments")
@model_argument
@click.option("--type", "types", multiple=True, help="List only nodes of this type.")
@table_option
def command(model: Path, types: tuple[str, ...], output: Path | None) -> None:
    """List each node's main dimension, with its name and its share."""
    show_table(lambda: load_hine(model).assignments(types or None), output)
