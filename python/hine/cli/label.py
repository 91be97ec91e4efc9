"""``hine label``."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from hine.cli.fitted import load_hine, model_argument
from hine.io.table.writing import csv_lines


@click.command("label")
@model_argument
@click.argument("nodes", nargs=-1)
def command(model: Path, nodes: tuple[str, ...]) -> None:
    """Print predicted labels as CSV.

    MODEL comes from hine embed --labels. By default NODES are the unlabelled nodes of the types
    that had labels.
    """
    predicted = load_hine(model).predict(nodes or None)
    pairs = [
        (node, label)
        for node, labels in predicted.items()
        for label in (labels if isinstance(labels, list) else [labels])
    ]
    table = {name: [pair[at] for pair in pairs] for at, name in enumerate(["node", "label"])}
    sys.stdout.writelines(csv_lines(table))
