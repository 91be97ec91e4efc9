"""``hine compare``."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from hine import evaluate
from hine.cli import score_options as options
from hine.cli.graph_options import GraphSource, graph_options
from hine.cli.model_options import make_model, parse_value
from hine.cli.paths import PATH
from hine.cli.score_options import Output, comma_list
from hine.errors import HineError, ParameterError
from hine.evaluate import Comparison
from hine.evaluate.comparison import Entry, default_methods
from hine.io import read_labels
from hine.models import Estimator


def _parse_method(text: str, common: dict[str, Any]) -> tuple[str, Estimator]:
    """Read a method and its parameters, such as ``node2vec p=1 q=4``; return a name for it too."""
    try:
        name, *words = shlex.split(text)
        given = {key: parse_value(value) for key, value in (word.split("=", 1) for word in words)}
    except ValueError as error:
        raise ParameterError(f"write a method like 'node2vec p=1 q=4', not {text!r}") from error
    given = {key.replace("-", "_"): value for key, value in given.items()}
    preset = given.pop("preset", None)
    model = make_model(name, common | given, preset and str(preset))
    return " ".join([type(model).__name__, *words]), model


def _refuse_unused(names: Sequence[str], reason: str) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        given = context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
        if given and option.name in names:
            raise ParameterError(f"{option.opts[-1]} {reason}")


@click.command()
@graph_options
@click.option("--labels", type=PATH, help="A table of node and label.")
@click.option(
    "-m",
    "--method",
    "--methods",
    "methods",
    multiple=True,
    help="Names separated by commas, or one name with parameters, such as 'node2vec p=1 q=4' or "
    "'hine preset=paper'. May be repeated.  [default: every method]",
)
@click.option("--vectors", type=PATH, multiple=True, help="Also score these finished vectors.")
@click.option("--dim", "dims", **comma_list(int, "widths"), help="Widths to fit, such as 32,128.")
@options.train_option
@options.runs_option
@options.protocol_option
@click.option("--type", help="Score the nodes of this type only.")
@options.missing_option
@options.test_option
@options.k_option
@options.relation_option
@options.seed_option
@options.threads_option
@click.option("--plot", type=PATH, help="Also draw the scores in a .png, .svg or .pdf.")
@options.output_options
def command(plot: Path | None, output: Output, **given: Any) -> None:
    """Fit several methods on GRAPH, and score them side by side.

    With --labels the task is node classification. Without, it is link prediction.
    """
    if plot:
        from hine import plot as pictures

        pictures.Picture.check_savable(plot)
    comparison = _compare(**given)
    try:
        if plot and comparison.rows:
            pictures.comparison(comparison).save(plot)
    finally:
        output.show(comparison)
    if not comparison.rows:
        raise HineError("every method failed")


def _compare(
    graph_source: GraphSource,
    labels: Path | None,
    methods: Sequence[str],
    vectors: Sequence[Path],
    dims: list[int] | None,
    test: str,
    k: int,
    relations: Sequence[str],
    seed: int,
    threads: int | None,
    **settings: Any,
) -> Comparison:
    texts = [one for text in methods for one in ([text] if "=" in text else text.split(","))]
    common: dict[str, Any] = {"seed": seed, "threads": threads}
    entries: dict[str, Entry] = dict(
        _parse_method(one, common) for one in texts or default_methods()
    )
    if labels is None:
        _refuse_unused(["vectors", *settings], "needs --labels")
        return evaluate.compare_links(
            graph_source.read(),
            entries,
            dims=dims,
            test=options.read_test(test, graph_source),
            k=k,
            relations=relations or None,
            **common,
        )
    _refuse_unused(
        ["test", "k", "relations"], "is for link prediction, which runs without --labels"
    )
    known = read_labels(labels)
    entries |= {str(path): options.read_unsupervised(path, known) for path in vectors}
    return evaluate.compare(graph_source.read(), known, entries, dims=dims, **common, **settings)
