"""``hine convert``."""

from pathlib import Path

import click

from hine.cli.graph_options import GraphSource, graph_options
from hine.cli.outputs import graph_output_options, save_graph


@click.command("convert")
@graph_options
@graph_output_options
def command(graph_source: GraphSource, output: Path, overwrite: bool) -> None:
    """Save GRAPH as a folder that needs no options to read."""
    save_graph(graph_source.read, output, overwrite)
