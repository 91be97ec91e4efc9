"""``hine predict``."""

from pathlib import Path

import click

from hine.cli.fitted import model_argument
from hine.errors import InputError
from hine.models import load
from hine.models.knowledge.translation import TranslationModel


@click.command("predict")
@model_argument
@click.option("--head", metavar="NODE", help="The id or name of the node whose tails are wanted.")
@click.option("--relation", required=True, help="The relation of the triples.")
@click.option("--tail", metavar="NODE", help="The id or name of the node whose heads are wanted.")
@click.option("-k", default=10, show_default=True, help="How many to list.")
@click.option("--type", "types", multiple=True, help="A node type to choose from; may be repeated.")
@click.option("--known", is_flag=True, help="Also list what the training graph already has.")
def command(
    model: Path,
    head: str | None,
    relation: str,
    tail: str | None,
    k: int,
    types: tuple[str, ...],
    known: bool,
) -> None:
    """List the likeliest tails or heads of a triple.

    MODEL is a saved TransE, TransH, TransR or PTransE model.
    """
    if (head is None) == (tail is None):
        raise click.UsageError("give either --head or --tail")
    fitted = load(model)
    if not isinstance(fitted, TranslationModel):
        raise InputError(
            f"{model} holds a {type(fitted).__name__} model, which has no relation vectors: "
            "embed with --method transe, transh, transr or ptranse"
        )
    predict, node = (fitted.predict_tails, head) if tail is None else (fitted.predict_heads, tail)
    click.echo(repr(predict(node, relation, k, type=types or None, known=known)))
