"""The GRAPH argument, and the options that say how to read it."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from hine.cli.paths import PATH
from hine.errors import ParameterError
from hine.graph import Graph
from hine.io.graphs.read import FORMATS, read_graph

_PASSED_ON = (
    "nodes",
    "format",
    "end_types",
    "delimiter",
    "header",
    "encoding",
    "decimal",
    "comments",
    "quotes",
    "relation_name",
    "node_type",
    "features",
)


@dataclass
class GraphSource:
    """A graph that has not been read yet, so that a command can check its outputs first."""

    path: Path
    options: dict[str, Any]

    def read(self) -> Graph:
        """Read the graph."""
        return read_graph(self.path, **self.options)


def _columns(values: Iterable[str]) -> dict[str, str]:
    for value in values:
        if "=" not in value:
            raise ParameterError(f"--column takes ROLE=COLUMN, such as source=user, not {value!r}")
    return {role: column for role, _, column in (value.partition("=") for value in values)}


def graph_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add GRAPH and its options. They reach `command` as one keyword, `graph_source`."""

    @click.argument("graph", type=PATH)
    @click.option("--nodes", type=PATH, help="A table of node, type and name.")
    @click.option("--directed/--undirected", default=None, help="Read every edge one way, or both.")
    @click.option(
        "--directed-relation", multiple=True, metavar="NAME", help="Read this relation one way."
    )
    @click.option("--format", type=click.Choice(FORMATS), help="The layout of GRAPH.")
    @click.option(
        "--column",
        multiple=True,
        metavar="ROLE=COLUMN",
        help="The column, by name or number, for source, target, weight, relation and so on.",
    )
    @click.option(
        "--end-types", nargs=2, metavar="SOURCE TARGET", help="The types of an edge's ends."
    )
    @click.option(
        "--delimiter", metavar="CHARACTER", help="What separates columns; also tab or space."
    )
    @click.option("--header/--no-header", default=None, help="Whether the first row names columns.")
    @click.option("--encoding", metavar="NAME", help="The text encoding, if not UTF-8.")
    @click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark.")
    @click.option(
        "--comments/--no-comments",
        default=None,
        help="Whether rows that start with # or % are comments, even if they fit the table.",
    )
    @click.option("--quotes/--no-quotes", default=None, help='Whether " starts a quoted cell.')
    @click.option("--relation-name", metavar="NAME", help="The relation of every edge.")
    @click.option("--node-type", metavar="TYPE", help="The type of every row of --nodes.")
    @click.option("--features", type=PATH, help="A table or .npz file of the nodes' features.")
    @functools.wraps(command)
    def with_source(*arguments: Any, graph: Path, **given: Any) -> Any:
        options = {name: given.pop(name) for name in _PASSED_ON}
        directed, relations = given.pop("directed"), given.pop("directed_relation")
        if relations and directed is not None:
            raise ParameterError("give --directed-relation without --directed or --undirected")
        options["directed"] = relations or directed
        options["columns"] = _columns(given.pop("column"))
        return command(*arguments, graph_source=GraphSource(graph, options), **given)

    return with_source
