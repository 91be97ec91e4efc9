"""``hine report``."""

from collections.abc import Sequence
from pathlib import Path

import click

from hine._utils.files import check_writable
from hine._utils.text import as_plain_text
from hine.cli.fitted import model_argument, read_fitted
from hine.cli.paths import PATH, require_distinct
from hine.io import read_labels
from hine.report import SAMPLE, write_report


@click.command()
@model_argument
@click.option("-o", "--output", type=PATH, required=True, help="The HTML file to write.")
@click.option("--labels", type=PATH, help="A table of node and label, to colour the map by.")
@click.option("--sample", default=SAMPLE, show_default=True, help="The most nodes to put in.")
@click.option("--include", multiple=True, help="A node that the sample must hold.")
@click.option("--title", help="The heading; by default MODEL's name.")
@click.option("--type", help="The node type on the map; by default the main one.")
@click.option("--seed", default=0, show_default=True, help="The seed of the sample and the map.")
def command(
    model: Path,
    output: Path,
    labels: Path | None,
    sample: int,
    include: Sequence[str],
    title: str | None,
    seed: int,
    type: str | None,
) -> None:
    """Write one self-contained page for exploring a model.

    MODEL is a model file of any method, or a file of vectors.
    """
    require_distinct([output], [model, labels])
    check_writable(output)
    write_report(
        read_fitted(model),
        output,
        labels=read_labels(labels) if labels else None,
        sample=sample,
        include=include,
        title=title or model.name,
        seed=seed,
        type=type,
    )
    click.echo(as_plain_text(f"Wrote {output}"))
