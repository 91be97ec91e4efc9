"""``hine demo``."""

from __future__ import annotations

import time
from pathlib import Path

import click

from hine.files import write_whole
from hine.models.hine import HINE


@click.command("demo")
@click.option(
    "--save",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Also write the graph and its labels here, to try other commands on.",
)
def command(save: Path | None) -> None:
    """Embed and explain a synthetic bibliography."""
    from hine.datasets import bibliography

    graph, fields = bibliography()
    if save:
        graph.save(save)
        with write_whole(save / "labels.tsv") as draft:
            rows = [("node", "label"), *fields.items()]
            draft.write_text("".join(f"{node}\t{field}\n" for node, field in rows), "utf-8")
    start = time.perf_counter()
    model = HINE(dim=8).fit(graph)
    seconds = time.perf_counter() - start
    types = ", ".join(f"{count:,} {kind}s" for kind, count in graph.node_types.items())
    similar = model.embedding_.most_similar("SIGIR", 4, type="venue")
    steps = [
        "hine embed edges.csv -o vectors.npz --save-model my.hine",
        "hine explain my.hine NODE",
    ]
    sections = {
        "A synthetic bibliography in eight fields:": (
            f"{types} and {graph.n_edges:,} edges, embedded in {seconds:.2f} s."
        ),
        "Every dimension is a group of nodes:": model.dimensions(),
        "What SIGIR is about:": model.explain("SIGIR", 1, 4),
        "Venues like SIGIR, and why:": model.explain_ranking("SIGIR", similar),
        "Now on your own graph:": "\n".join(steps),
    }
    click.echo(
        "\n\n".join(f"{click.style(title, bold=True)}\n{body}" for title, body in sections.items())
    )
