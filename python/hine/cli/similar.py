"""``hine similar``."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from hine.cli.fitted import load_hine, model_argument, read_fitted
from hine.cli.questions import Questions, question_options
from hine.embedding import Rankings
from hine.errors import ParameterError
from hine.evaluate.checks import embedding_of
from hine.models.hine import HINE
from hine.retrieval.choices import prefer_type


@click.command("similar")
@model_argument
@click.argument("named", nargs=-1, metavar="[NODE]...")
@question_options
@click.option(
    "--type", "types", multiple=True, help="List nodes of this type; with --all, ask for it."
)
@click.option("--minus", multiple=True, metavar="NODE", help="Subtract this node, for an analogy.")
@click.option(
    "--why", is_flag=True, help="Rank by the vectors alone, and name the shared dimensions."
)
def command(
    model: Path,
    named: tuple[str, ...],
    questions: Questions,
    types: tuple[str, ...],
    minus: tuple[str, ...],
    why: bool,
) -> None:
    """List the nodes most like a NODE, with evidence.

    MODEL is a model file, or vectors in any format. Only a HINE model has evidence. Several NODEs
    are added up as vectors.
    """
    questions.check(named)
    fitted = load_hine(model) if why else read_fitted(model)
    embedding, k, kinds = embedding_of(fitted), questions.k, types or None
    askers, limits = questions.named(embedding.nodes, named), questions.limits(embedding.nodes)
    if questions.everyone:
        askers = embedding.ids[embedding.nodes.of_type(kinds)].tolist()
    elif questions.askers and types:
        askers = prefer_type(embedding.nodes, askers, types[0])

    def by_vectors(askers: Any) -> Rankings[Any]:
        if not named:
            return embedding.most_similar_each(askers, k, type=kinds)
        found = embedding.most_similar([*named], k, negative=[*minus] or None, type=kinds)
        if why and isinstance(fitted, HINE):
            found = fitted.explain_ranking(named[0], found)
        return Rankings([found])

    if isinstance(fitted, HINE) and len(named) < 2 and not (minus or why):
        limits |= {"evidence": questions.evidence, "reveal": questions.reveal}
        fitted.set_params(threads=questions.threads)
        questions.answer(partial(fitted.similar_each, k=k, type=kinds, **limits), askers)
    elif questions.among or questions.exclude or (minus and not named):
        raise ParameterError("--among and --exclude need a HINE model, and --minus needs a NODE")
    else:
        questions.answer(by_vectors, askers)
