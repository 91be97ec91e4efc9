"""``hine info``."""

from __future__ import annotations

import json

import click

from hine._utils.display import counted, format_table
from hine.cli.graph_options import GraphSource, graph_options


@click.command()
@graph_options
@click.option("--json", "as_json", is_flag=True, help="Print the counts as JSON.")
def command(graph_source: GraphSource, as_json: bool) -> None:
    """Count the nodes and edges of GRAPH, and say how it was read."""
    graph = graph_source.read(quiet=not as_json)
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
        str(graph.report),
    ]
    click.echo("\n\n".join(sections))
