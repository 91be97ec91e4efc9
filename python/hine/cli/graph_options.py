"""The GRAPH argument, and the options that say how to read it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from hine.graph import Graph
from hine.io.graphs import FORMATS, read_graph


@dataclass
class GraphSource:
    """A graph that has not been read yet, so that a command can check its outputs first."""

    path: Path
    options: dict[str, Any]

    def read(self) -> Graph:
        return read_graph(self.path, **self.options)


def graph_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add GRAPH and its options. They reach `command` as one keyword, `graph_source`."""

    @click.argument("graph", type=click.Path(path_type=Path))
    @click.option("--nodes", type=click.Path(path_type=Path), help="A table of nodes.")
    @click.option("--directed/--undirected", default=None, help="Read edges one way only.")
    @click.option("--format", type=click.Choice(FORMATS), help="The layout of GRAPH.")
    @click.option("--delimiter", help="The character between columns.")
    @click.option("--header/--no-header", default=None, help="Whether columns have names.")
    @click.option("--encoding", help="The text encoding, if not UTF-8.")
    @functools.wraps(command)
    def with_source(*arguments: Any, graph: Path, **given: Any) -> Any:
        names = ("nodes", "directed", "format", "delimiter", "header", "encoding")
        source = GraphSource(graph, {name: given.pop(name) for name in names})
        return command(*arguments, graph_source=source, **given)

    return with_source
