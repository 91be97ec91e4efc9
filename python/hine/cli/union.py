"""``hine union``."""

from pathlib import Path

import click

from hine.cli.outputs import graph_output_options, save_graph
from hine.cli.paths import PATH
from hine.graph import Graph
from hine.io import read_graph


@click.command("union")
@click.argument("graphs", type=PATH, nargs=-1, required=True)
@graph_output_options
def command(graphs: tuple[Path, ...], output: Path, overwrite: bool) -> None:
    """Join GRAPHS into one. Nodes are matched by type and id.

    For a file that needs options, first use hine convert or hine records.
    """
    save_graph(lambda: Graph.union(*map(read_graph, graphs)), output, overwrite)
