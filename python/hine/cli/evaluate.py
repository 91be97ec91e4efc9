"""``hine evaluate``."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from hine import evaluate
from hine._utils.files import check_folder
from hine.cli import score_options as options
from hine.cli.fitted import read_fitted
from hine.cli.graph_options import GraphSource, graph_options
from hine.cli.model_options import make_model, model_options
from hine.cli.paths import PATH
from hine.cli.score_options import Output, output_options
from hine.embedding import Embedding
from hine.errors import InputError, OutputError
from hine.evaluate import LinkSplit, Results
from hine.evaluate.dims import DIMS
from hine.graph.labels import find_rows
from hine.io import read_graph, read_labels
from hine.io.graphs.read import FORMATS


class _Tasks(click.Group):
    """Takes a first argument that names no task for the start of ``classify``."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = not args or args[0] in (*self.commands, *ctx.help_option_names)
        return super().parse_args(ctx, args if named else ["classify", *args])


@click.group(cls=_Tasks)
def command() -> None:
    """Score vectors or a method on a task.

    VECTORS is a model file, or vectors from any tool. `hine evaluate VECTORS --labels L` is short
    for `hine evaluate classify VECTORS --labels L`.
    """


def _labelled_task(task: Callable[..., None]) -> Callable[..., None]:
    """Add the arguments that classification and clustering share."""
    for add in (
        output_options,
        options.seed_option,
        options.runs_option,
        options.missing_option,
        click.option("--graph", type=PATH, help="The graph, for types if VECTORS holds none."),
        click.option("--by-type", is_flag=True, help="Score each labelled type by itself."),
        click.option("--type", "types", multiple=True, help="Score this node type by itself."),
        click.option("--labels", type=PATH, required=True, help="A table of node and label."),
        click.argument("vectors", type=PATH),
    ):
        task = add(task)
    return task


def _score_types(
    task: Callable[..., Results],
    vectors: Path,
    labels: Path,
    graph: Path | None,
    types: Sequence[str],
    by_type: bool,
    **settings: Any,
) -> Results:
    """Run `task` on all labelled nodes or, joining the results, on each type."""
    known = read_labels(labels)
    embedding = options.read_unsupervised(vectors, known)
    if graph:
        nodes = read_graph(graph).nodes
        rows = find_rows(embedding.nodes, nodes.ids)
        embedding = Embedding(nodes.take(rows >= 0), embedding.vectors[rows[rows >= 0]])
    if by_type and not types:
        rows = find_rows(embedding.nodes, known)
        types = sorted(set(embedding.types[rows[rows >= 0]]))
    if len(types) < 2:
        return task(embedding, known, type=next(iter(types), None), **settings)
    parts = {kind: task(embedding, known, type=kind, **settings) for kind in types}
    first = parts[types[0]]
    shared = [note for note in first.notes if all(note in part.notes for part in parts.values())]
    own = [f"{kind}: {note}" for kind in parts for note in parts[kind].notes if note not in shared]
    joined = [row for part in parts.values() for row in part.rows]
    return replace(first, notes=own + shared, rows=joined)


@command.command()
@_labelled_task
@options.train_option
@options.protocol_option
@options.threads_option
def classify(output: Output, **given: Any) -> None:
    """Predict labels: Micro-F1, Macro-F1 and Exact Match."""
    output.show(_score_types(evaluate.classification, **given))


@command.command()
@_labelled_task
def cluster(output: Output, **given: Any) -> None:
    """Compare k-means clusters with labels: NMI and ARI."""
    output.show(_score_types(evaluate.clustering, **given))


@command.command()
@graph_options
@options.test_option
@options.relation_option
@options.k_option
@click.option("--method", default="hine", show_default=True, help="The method to fit.")
@click.option("--preset", help="Start from a preset of the method, such as HINE's 'paper'.")
@output_options
@model_options
def links(
    output: Output,
    graph_source: GraphSource,
    test: str,
    k: int,
    relations: Sequence[str],
    method: str,
    preset: str | None,
    **parameters: Any,
) -> None:
    """Hold out links, fit a method, and predict them."""
    model = make_model(method, parameters, preset)
    results = evaluate.link_prediction(
        model,
        graph_source.read(),
        test=options.read_test(test, graph_source),
        k=k,
        relations=relations or None,
        seed=model.seed,
    )
    output.show(results)


@command.command()
@graph_options
@click.option("-o", "--output", type=PATH, required=True, help="A new or empty folder.")
@options.test_option
@options.relation_option
@options.seed_option
def split(
    graph_source: GraphSource, output: Path, test: str, relations: Sequence[str], seed: int
) -> None:
    """Save a split of the links, to try another tool on.

    The folder gets three graphs: train, held_out and non_edges. Fit on train alone, then run
    `hine evaluate held-out`.
    """
    check_folder(output, ["split"])
    if any(output.glob("*")):
        raise OutputError(f"cannot write {output}: it is not empty")
    graph = graph_source.read()
    parts = evaluate.split_links(
        graph, options.read_test(test, graph_source), relations=relations or None, seed=seed
    )
    for name, part in parts._asdict().items():
        (part if part is parts.train else part.subgraph(min_degree=1)).save(output / name)
    click.echo(f"Held out {parts.held_out.n_edges:,} links. Fit on {output / 'train'}")


@command.command()
@graph_options
@click.option(
    "--dim", "dims", **options.comma_list(int, "widths"), help="Widths to try, such as 8,16,32."
)
@click.option("--type", help="The type whose themes are compared; by default the main one.")
@output_options
def dims(
    output: Output, graph_source: GraphSource, dims: list[int] | None, type: str | None
) -> None:
    """Find how many themes GRAPH supports."""
    output.show(evaluate.choose_dim(graph_source.read(), dims or DIMS, type=type))


@command.command("held-out")
@click.argument("vectors", type=PATH)
@click.argument("folder", type=PATH)
@click.option(
    "--missing",
    type=click.Choice(["error", "zeros"]),
    default="error",
    help="What to do about nodes that have no vector.  [default: error]",
)
@options.k_option
@output_options
def held_out(output: Output, vectors: Path, folder: Path, missing: Any, k: int) -> None:
    """Score vectors on the links that `split` held out."""
    if not all((folder / name).is_dir() for name in LinkSplit._fields):
        raise InputError(f"{folder} is not a folder that `hine evaluate split` wrote")
    parts = LinkSplit(*(read_graph(folder / name) for name in LinkSplit._fields))
    output.show(evaluate.score_split(read_fitted(vectors), parts, missing=missing, k=k))


@command.command()
@click.argument("vectors", type=PATH)
@click.argument("test", type=PATH)
@click.option("--known", type=PATH, multiple=True, help="More true triples to filter out.")
@click.option("--format", type=click.Choice(FORMATS), help="The layout of TEST and --known.")
@options.threads_option
@output_options
def rank(
    output: Output,
    vectors: Path,
    test: Path,
    known: Sequence[Path],
    format: str | None,
    threads: int | None,
) -> None:
    """Rank the triples in TEST: filtered MRR and Hits@k.

    A translation model, or HINE, filters out its training triples itself. For other vectors, which
    are ranked by cosine, give them with --known.
    """
    tested, *filters = (read_graph(path, format=format) for path in (test, *known))
    ranks = evaluate.rank_triples(read_fitted(vectors), tested, known=filters, threads=threads)
    notes = ["Heads and tails are both ranked, and ties take their mean rank."]
    output.show(Results("Filtered ranking", notes, [ranks.summary()]))
