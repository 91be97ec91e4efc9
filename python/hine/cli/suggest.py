"""``hine suggest``."""

from functools import partial
from pathlib import Path

import click

from hine.cli.fitted import load_hine, model_argument
from hine.cli.questions import Questions, question_options
from hine.retrieval.choices import prefer_type


@click.command("suggest")
@model_argument
@click.argument("words", nargs=-1, required=True, metavar="[NODE] RELATION")
@question_options
@click.option("--reverse", is_flag=True, help="Offer the sources of a directed relation.")
@click.option("--paths", is_flag=True, help="Print which paths predict RELATION, and no answers.")
def command(
    model: Path, words: tuple[str, ...], questions: Questions, reverse: bool, paths: bool
) -> None:
    """Suggest new links, with evidence.

    RELATION may also be the wanted node type, if only one relation leads there. With --all, the
    relation's sources ask.
    """
    *named, relation = words
    if len(named) > 1:
        raise click.UsageError("give one NODE, or list several in a file for --nodes")
    if not paths:
        questions.check(named)
    fitted = load_hine(model).set_params(threads=questions.threads)
    nodes = fitted.embedding_.nodes
    if paths:
        kind = nodes.type_at(nodes.index(named[0])) if named else None
        click.echo(fitted.ranker(relation, kind, reverse=reverse))
        return
    askers, options = questions.named(nodes, named), questions.limits(nodes)
    if not named:
        kind = nodes.type_names[fitted.ranker(relation, reverse=reverse).question.asking_type]
        askers = (
            nodes.ids[nodes.of_type(kind)].tolist()
            if questions.everyone
            else prefer_type(nodes, askers, kind)
        )
    options |= {"evidence": questions.evidence, "reveal": questions.reveal, "reverse": reverse}
    questions.answer(
        partial(fitted.suggest_each, relation=relation, k=questions.k, **options), askers
    )
