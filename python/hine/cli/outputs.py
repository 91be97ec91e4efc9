"""The options that say where vectors, tables and graphs go."""

import filecmp
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hine._utils.files import check_folder, draft_folder
from hine._utils.text import as_plain_text, listed
from hine.cli.console import say
from hine.cli.paths import PATH
from hine.embedding import Embedding
from hine.embedding.rankings import Tabular
from hine.errors import OutputError
from hine.graph import Graph
from hine.io.results import check_table_path, csv_text
from hine.io.vectors import FORMATS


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
    say(f"Wrote {len(embedding):,} vectors of {embedding.dim} numbers to {output}.")
    if len(untrained := embedding.untrained):
        examples = listed(map(repr, untrained[:3]))
        say(f"{len(untrained):,} are zeros, for nodes with no edges, such as {examples}.")


table_option = click.option(
    "-o", "--output", type=PATH, help="Write a .csv or .parquet table in place of printing."
)


def show_table(make: Callable[[], Tabular], output: Path | None, *, as_csv: bool = False) -> None:
    """Write a table, or print it: in brief on a terminal, and else whole, as CSV."""
    if output:
        check_table_path(output)
        make().save(output)
        say(f"Wrote {output}.")
    elif sys.stdout.isatty() and not as_csv:
        click.echo(make())
    else:
        sys.stdout.writelines(csv_text([make().columns()]))


def graph_output_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add ``--output`` for a graph's folder, and ``--overwrite``."""
    folder = click.option(
        "-o", "--output", required=True, type=PATH, help="The folder for edges.tsv and nodes.tsv."
    )
    overwrite = click.option("--overwrite", is_flag=True, help="Replace a graph in that folder.")
    return folder(overwrite(command))


def save_graph(make: Callable[[], Graph], folder: Path, overwrite: bool) -> None:
    """Check the folder, make a graph and write it, unless that would lose another graph."""
    names = ("edges.tsv", "nodes.tsv")
    check_folder(folder, names)
    graph = make()
    check_folder(folder, names)  # It is now known which files are inputs.
    if not overwrite and any((folder / name).exists() for name in names):
        with draft_folder(folder) as draft:
            graph.save(draft)
            if not all(_is_copy(file, folder / file.name) for file in draft.iterdir()):
                raise OutputError(
                    f"{folder} holds another graph: choose another folder, or give --overwrite"
                )
    graph.save(folder)
    click.echo(as_plain_text(f"Wrote {folder}: {str(graph).strip('<>')}"))


def _is_copy(file: Path, other: Path) -> bool:
    return other.is_file() and filecmp.cmp(file, other, shallow=False)
