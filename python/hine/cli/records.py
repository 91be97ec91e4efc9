"""``hine records``."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from hine._utils.files import check_folder
from hine.cli.graph_options import show_notes
from hine.cli.paths import PATH
from hine.errors import OutputError, ParameterError
from hine.graph import Graph


def _by_column(values: Iterable[str], default: str | None = None) -> dict[str, str]:
    parts = (value.partition("=") for value in values)
    return {column: given or default or column for column, _, given in parts}


@click.command()
@click.argument("table", type=PATH)
@click.option(
    "-o",
    "--output",
    required=True,
    type=PATH,
    help="The folder for edges.tsv and nodes.tsv.",
)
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
@click.option("--delimiter", metavar="CHARACTER", help="What separates columns; also tab or space.")
@click.option("--encoding", metavar="NAME", help="The text encoding, if not UTF-8.")
def command(
    table: Path,
    output: Path,
    column: tuple[str, ...],
    split: tuple[str, ...],
    text: tuple[str, ...],
    link: tuple[str, ...],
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
    names = ("edges.tsv", "nodes.tsv")
    check_folder(output, names)
    if any((output / name).resolve() == table.resolve() for name in names):
        raise OutputError(f"writing to {output} would replace {table}: choose another folder")
    graph = Graph.from_table(
        table,
        columns=_by_column(column),
        split=_by_column(split),
        text=_by_column(text, "term"),
        links=_by_column(link),
        **options,
    )
    show_notes(graph)
    graph.save(output)
    click.echo(f"Wrote {output}: {str(graph).strip('<>')}")
