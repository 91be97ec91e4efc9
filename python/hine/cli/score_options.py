"""What `hine evaluate` and `hine compare` share: inputs, options and output."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from hine.cli.fitted import read_fitted
from hine.cli.graph_options import GraphSource
from hine.cli.paths import PATH, require_distinct
from hine.embedding import Embedding
from hine.evaluate import Results
from hine.evaluate.checks import embedding_of, require_unseen
from hine.evaluate.classify import PROTOCOLS
from hine.evaluate.labelled import MISSING
from hine.graph import Graph
from hine.graph.labels import Labels


def comma_list(each: Callable[[str], Any], what: str) -> dict[str, Any]:
    """Return the settings of an option whose values are separated by commas."""

    def read(text: str) -> list[Any]:
        try:
            return [each(part) for part in text.split(",")]
        except ValueError as error:
            raise click.BadParameter(f"{text!r} is not a list of {what}") from error

    return {"type": read, "metavar": what.upper()}


def share(text: str) -> float:
    """Read 0.05, or 5%."""
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def read_test(text: str, source: GraphSource) -> float | Graph:
    """Read what ``--test`` was given."""
    try:
        return share(text)
    except ValueError:
        return GraphSource(Path(text), source.options | {"features": None}).read()


def read_unsupervised(path: Path, labels: Labels) -> Embedding:
    """Open a model's or a file's vectors, unless the model has seen these labels."""
    fitted = read_fitted(path)
    require_unseen(fitted, labels)
    return embedding_of(fitted)


seed_option = click.option("--seed", default=0, show_default=True, help="The seed of the splits.")
threads_option = click.option("--threads", type=int, help="Threads to use; by default all.")
runs_option = click.option("--runs", default=10, show_default=True, help="Runs to average.")
train_option = click.option(
    "--train",
    **comma_list(share, "shares"),
    help="Shares of the labelled nodes to train on.  [default: 1%,5%,10%,50%]",
)
protocol_option = click.option(
    "--protocol",
    type=click.Choice(list(PROTOCOLS)),
    default="threshold",
    show_default=True,
    help=" ".join(f"{name}: {meaning}." for name, meaning in PROTOCOLS.items()),
)
missing_option = click.option(
    "--missing",
    type=click.Choice(MISSING),
    default="error",
    show_default=True,
    help="What to do about nodes that have no vector.",
)
test_option = click.option(
    "--test",
    default="0.1",
    metavar="SHARE|FILE",
    help="The share of links to hold out, or a file of links, read as GRAPH is.  [default: 10%]",
)
k_option = click.option("-k", default=20, show_default=True, help="The k of Recall@k and NDCG@k.")
relation_option = click.option(
    "--relation", "relations", multiple=True, help="A relation to test; by default all."
)


@dataclass
class Output:
    """How to print results, and where to save them."""

    form: str | None
    paths: Sequence[Path]

    def show(self, results: Results) -> None:
        """Save the results and then print them, so that a closed pipe loses nothing."""
        forms = {"json": results.to_json, "csv": results.to_csv}
        try:
            for path in self.paths:
                results.save(path)
        finally:
            click.echo(forms.get(self.form or "", results.__repr__)().rstrip("\n"))


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the output options. They are checked, and reach `command` as one keyword, `output`."""

    @click.option("--json", "form", flag_value="json", help="Print JSON instead of a table.")
    @click.option("--csv", "form", flag_value="csv", help="Print CSV instead of a table.")
    @click.option("-o", "--output", type=PATH, multiple=True, help="Also write a .csv or .json.")
    @functools.wraps(command)
    def with_output(form: str | None, output: Sequence[Path], **given: Any) -> None:
        others = (click.get_current_context().params | {"output": ()}).values()
        values = (
            one for value in others for one in (value if isinstance(value, tuple) else [value])
        )
        require_distinct([*output], [value for value in values if isinstance(value, Path)])
        for path in output:
            Results.check_savable(path)
        command(output=Output(form, output), **given)

    return with_output
