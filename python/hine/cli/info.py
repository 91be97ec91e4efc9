"""``hine info``."""

import json
import warnings

import click

from hine._utils.display import format_table
from hine._utils.text import counted
from hine.cli.graph_options import GraphSource, graph_options
from hine.errors import HineWarning
from hine.graph import Graph
from hine.graph.features import Features


@click.command()
@graph_options
@click.option("--json", "as_json", is_flag=True, help="Print the counts as JSON.")
def command(graph_source: GraphSource, as_json: bool) -> None:
    """Count the nodes and edges of GRAPH, and say how it was read."""
    with warnings.catch_warnings(action="always" if as_json else "ignore", category=HineWarning):
        graph = graph_source.read()
    if as_json:
        counts = {
            "nodes": graph.n_nodes,
            "edges": graph.n_edges,
            "total_weight": graph.total_weight,
        }
        click.echo(
            json.dumps(counts | {"node_types": graph.node_types, "relations": graph.relations})
        )
        return
    isolated = int((graph.degrees() == 0).sum())
    loops = int((graph.sources == graph.targets).sum())
    relations = [
        (name, count, "one way" if name in graph.directed else "both ways")
        for name, count in graph.relations.items()
    ]
    sections = [
        f"{counted(graph.n_nodes, 'node')} ({isolated:,} with no edges), "
        f"{counted(graph.n_edges, 'edge')} ({counted(loops, 'self-loop')}), "
        f"total weight {graph.total_weight:,.10g}",
        format_table(["node type", "nodes"], graph.node_types.items()),
        format_table(["relation", "edges", "read"], relations),
        *(_describe(block, graph) for block in graph.features),
        str(graph.report),
    ]
    click.echo("\n\n".join(sections))


def _describe(block: Features, graph: Graph) -> str:
    kind = "sparse feature" if block.is_sparse else "feature"
    return f"{counted(block.width, kind)} on {len(block.rows):,} of {graph.n_nodes:,} nodes"
