"""``hine themes``."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np

from hine._utils.arrays import as_objects
from hine._utils.files import sparing_inputs
from hine.cli.fitted import load_hine, model_argument
from hine.cli.outputs import show_table, table_option
from hine.cli.paths import PATH
from hine.embedding import Rankings, Table
from hine.errors import ParameterError


@click.group()
def command() -> None:
    """Read a model's dimensions as themes. hine explain lists them."""


def _table_command(function: Callable[..., None]) -> click.Command:
    kind = click.option("--type", help="The type of the nodes; by default the main one.")
    return command.command()(model_argument(kind(table_option(function))))


@_table_command
def typical(model: Path, type: str | None, output: Path | None) -> None:
    """List the five most typical nodes of each theme."""

    def make() -> Table:
        dimensions = load_hine(model).dimensions(top=1)
        lists = Rankings(each.typical(type) for each in dimensions)
        own, lengths = lists.columns(), [*map(len, lists)]
        names = as_objects(each.name for each in dimensions).repeat(lengths)
        heads = {"dimension": np.arange(len(lists)).repeat(lengths), "dimension_name": names}
        return Table(heads | {"node": own["id"], "name": own["name"], "share": own["score"]})

    show_table(make, output)


@_table_command
@click.option("-k", default=20, show_default=True, help="How many to list.")
def outliers(model: Path, type: str | None, output: Path | None, k: int) -> None:
    """List the nodes that fit no theme."""
    show_table(lambda: load_hine(model).outliers(type, k), output)


@_table_command
@click.option("--threshold", default=0.7, show_default=True, help="The least likeness, up to 1.")
def duplicates(model: Path, type: str | None, output: Path | None, threshold: float) -> None:
    """List the pairs of nodes that have nearly the same neighbours."""
    show_table(lambda: load_hine(model).near_duplicates(type, threshold), output)


@command.command()
@model_argument
@click.option("--over", metavar="ATTRIBUTE", help="By default the one that is named like a time.")
@click.option("--plot", type=PATH, help="Also draw them in a .png, .svg or .pdf.")
@table_option
def trends(model: Path, over: str | None, plot: Path | None, output: Path | None) -> None:
    """List each theme's share over time."""
    fitted = load_hine(model)
    if plot:
        from hine import plot as pictures

        pictures.trends(fitted, over).save(plot)
    show_table(lambda: fitted.trends(over), output)


@command.command()
@model_argument
@click.argument("names", nargs=-1, metavar="[INDEX=NAME]...")
@click.option(
    "--by", multiple=True, metavar="TYPE", help="Name the others after nodes of this type."
)
def rename(model: Path, names: tuple[str, ...], by: tuple[str, ...]) -> None:
    """Change the names of themes, in MODEL itself."""
    new: dict[Any, str] = {}
    for which, equals, name in (text.partition("=") for text in names):
        if not equals:
            raise ParameterError(f"write a new name like '3=Graph drawing', not {which!r}")
        new[int(which) if which.isdecimal() else which] = name
    fitted = load_hine(model, to_replace=True).rename(new, by=by or None)
    with sparing_inputs():  # Writing over the model is the point of this command.
        fitted.save(model)
    click.echo(fitted.dimensions())
