"""``hine label``."""

from pathlib import Path

import click
import numpy as np

from hine._utils.arrays import as_objects
from hine.cli.fitted import load_hine, model_argument
from hine.cli.outputs import show_table, table_option
from hine.embedding import Table


@click.command("label")
@model_argument
@click.argument("nodes", nargs=-1)
@click.option("--confidence", is_flag=True, help="Add a column with each label's chance.")
@click.option("--min-confidence", default=0.0, metavar="CHANCE", help="Give no label below this.")
@click.option(
    "--uncertain", type=int, metavar="N", help="List the N nodes most worth labelling next."
)
@table_option
def command(
    model: Path,
    nodes: tuple[str, ...],
    confidence: bool,
    min_confidence: float,
    uncertain: int | None,
    output: Path | None,
) -> None:
    """Print predicted labels as CSV.

    MODEL comes from hine embed --labels. By default NODES are the unlabelled nodes of the types
    that had labels.
    """

    def make() -> Table:
        fitted = load_hine(model)
        wanted = (
            nodes or None
            if uncertain is None
            else [id for id, _ in fitted.least_certain(uncertain)]
        )
        predicted = fitted.predict(wanted, min_confidence=min_confidence)
        lists = [each if isinstance(each, list) else [each] for each in predicted.values()]
        owners = np.arange(len(lists)).repeat([*map(len, lists)])
        labels = as_objects(label for own in lists for label in own)
        columns = {"node": as_objects(predicted)[owners], "label": labels}
        if not confidence and uncertain is None:
            return Table(columns)
        chances, places = (
            fitted.predict_proba(predicted),
            {c: at for at, c in enumerate(fitted.classes_)},
        )
        own = [
            chances[row, places.get(label, chances[row].argmax())]
            for row, label in zip(owners, labels, strict=True)
        ]
        return Table({**columns, "confidence": np.array(own)})

    show_table(make, output, as_csv=True)
