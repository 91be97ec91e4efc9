"""``hine label``."""

from __future__ import annotations

import csv
import sys
from pathlib import Path

import click

from hine.cli.fitted import load_hine, model_argument
from hine.tables.writing import guard


@click.command("label")
@model_argument
@click.argument("nodes", nargs=-1)
def command(model: Path, nodes: tuple[str, ...]) -> None:
    """Print predicted labels as CSV.

    MODEL comes from hine embed --labels. By default NODES are the unlabelled nodes of the types
    that had labels.
    """
    writer = csv.writer(sys.stdout, lineterminator="\n")
    predicted = load_hine(model).predict(nodes or None)
    writer.writerow(["node", "label"])
    for node, labels in predicted.items():
        for label in labels if isinstance(labels, list) else [labels]:
            writer.writerow(guard([str(node), "" if label is None else str(label)]))
