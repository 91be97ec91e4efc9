"""``hine records``."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from hine.cli.outputs import graph_output_options, save_graph
from hine.cli.paths import PATH
from hine.errors import ParameterError
from hine.graph import Graph


def _by_column(values: Iterable[str], default: str | None = None) -> dict[str, str]:
    parts = (value.partition("=") for value in values)
    return {column: given or default or column for column, _, given in parts}


@click.command()
@click.argument("table", type=PATH)
@graph_output_options
@click.option("--row-type", default="record", show_default=True, help="The node type of the rows.")
@click.option("--id", metavar="COLUMN", help="The rows' ids; by default their numbers.")
@click.option("--name", metavar="COLUMN", help="The rows' names.")
@click.option("--column", multiple=True, metavar="COLUMN[=TYPE]", help="Make a node of each value.")
@click.option(
    "--split", multiple=True, metavar="COLUMN=SEPARATOR", help="Split cells that are lists."
)
@click.option("--text", multiple=True, metavar="COLUMN[=TYPE]", help="Make a node of each word.")
@click.option(
    "--link", multiple=True, metavar="COLUMN[=RELATION]", help="Link to the rows with these ids."
)
@click.option(
    "--attribute",
    multiple=True,
    metavar="COLUMN[=NAME]",
    help="Keep years, dates or numbers to describe the rows. They take no part in a fit.",
)
@click.option("--feature", multiple=True, metavar="COLUMN", help="Use these numbers as features.")
@click.option("--match-case", is_flag=True, help="Keep values apart that differ in letter case.")
@click.option("--header/--no-header", default=None, help="Whether the first row names columns.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark.")
@click.option("--quotes/--no-quotes", default=None, help='Whether " starts a quoted cell.')
@click.option("--comments/--no-comments", default=None, help="Whether # starts a comment.")
@click.option("--delimiter", metavar="CHARACTER", help="What separates columns; also tab or space.")
@click.option("--encoding", metavar="NAME", help="The text encoding, if not UTF-8.")
def command(
    table: Path,
    output: Path,
    column: tuple[str, ...],
    split: tuple[str, ...],
    text: tuple[str, ...],
    link: tuple[str, ...],
    attribute: tuple[str, ...],
    feature: tuple[str, ...],
    overwrite: bool,
    **options: Any,
) -> None:
    """Turn a TABLE of records, such as a bibliography, into a typed graph.

    Each row becomes a node, linked to a node for each value in the columns that you name.
    """
    for value in split:
        if not value.partition("=")[2]:
            raise ParameterError(
                f"--split takes COLUMN=SEPARATOR, such as 'authors=;', not {value!r}"
            )
    options |= {"columns": _by_column(column), "split": _by_column(split)}
    options |= {"text": _by_column(text, "term"), "links": _by_column(link)}
    options |= {"attributes": _by_column(attribute), "features": feature}
    save_graph(lambda: Graph.from_table(table, **options), output, overwrite)
