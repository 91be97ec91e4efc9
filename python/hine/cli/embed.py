"""``hine embed``."""

import inspect
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import click

from hine._utils.files import check_writable
from hine.cli.console import say
from hine.cli.fitted import load_hine
from hine.cli.graph_options import GraphSource, graph_options
from hine.cli.model_options import flag, make_model, model_options
from hine.cli.outputs import output_options, save_vectors
from hine.cli.paths import PATH, require_distinct
from hine.cluster import PartitionedGraph, read_parquet
from hine.cluster.graphs import parquet_parts
from hine.cluster.tasks import connect
from hine.embedding import Embedding
from hine.errors import ParameterError
from hine.io import read_labels
from hine.models import Estimator, methods
from hine.models.backend import Client

_FIT_ARGUMENTS = {
    "labels": "labels",
    "warm_start": "warm_start",
    "checkpoint": "checkpoint",
    "memory_map": "out",
    "scheduler": "client",
}


@click.command("embed")
@graph_options
@output_options
@click.option(
    "--method",
    default="hine",
    metavar="NAME",
    show_default=True,
    help=f"One of {', '.join(methods())}.",
)
@click.option("--preset", type=click.Choice(["paper"]), help="HINE as its paper prints it.")
@click.option(
    "--save-model", type=PATH, help="Also write the model, for explain, similar, infer and so on."
)
@click.option(
    "--labels", type=PATH, help="Labels of some nodes, to supervise HINE. See hine label."
)
@click.option(
    "--warm-start", type=PATH, help="An earlier HINE model, whose dimensions keep their meaning."
)
@click.option(
    "--learn",
    multiple=True,
    metavar="RELATION",
    help="Also learn to suggest it, in the saved model.",
)
@click.option("--checkpoint", type=PATH, help="Keep progress in this file, and resume from it.")
@click.option(
    "--memory-map", type=PATH, help="Make HINE's vectors in this .npy file, in place of memory."
)
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run on a Dask cluster. From a folder of Parquet parts to -o NAME.parquet, "
    "the workers do the reading and writing.",
)
@model_options
def command(
    graph_source: GraphSource,
    output: Path,
    output_format: str | None,
    method: str,
    preset: str | None,
    save_model: Path | None,
    learn: tuple[str, ...],
    **options: Any,
) -> None:
    """Embed a graph, and write a vector for each node."""
    given = {name: value for name in _FIT_ARGUMENTS if (value := options.pop(name))}
    model: Any = make_model(method, options, preset)
    _require_accepted(model, given)
    if learn and not (save_model and hasattr(model, "ranker")):
        raise ParameterError("--learn is for a HINE model that --save-model keeps")
    outputs = [output, save_model, given.get("checkpoint"), given.get("memory_map")]
    require_distinct(
        outputs, [graph_source.path, graph_source.options["nodes"], given.get("labels")]
    )
    if save_model:
        check_writable(save_model)
    with ExitStack() as stack:
        arguments = {_FIT_ARGUMENTS[name]: value for name, value in given.items()}
        if "scheduler" in given:
            if "memory_map" in given:
                raise ParameterError("give --scheduler or --memory-map, not both")
            arguments["client"] = stack.enter_context(connect(given["scheduler"]))
            if output.suffix == ".parquet" and parquet_parts(graph_source.path):
                if save_model:
                    raise ParameterError("--save-model needs an output other than Parquet here")
                model.fit(_read_parts(graph_source, arguments["client"]), out=output, **arguments)
                say(f"The workers wrote the vectors to {output}.")
                return
        Embedding.check_savable(output, None, output_format)
        for name, read in (
            ("labels", read_labels),
            ("warm_start", partial(load_hine, to_replace=True)),
        ):
            if name in arguments:
                arguments[name] = read(arguments[name])
        graph = graph_source.read()
        Embedding.check_savable(output, graph.nodes, output_format)
        for path in filter(None, outputs[1:]):  # Now that it is known which files are inputs.
            check_writable(path)
        graph.relation_rows(learn)
        model.fit(graph, **arguments)
    for block, weight in zip(graph.features, getattr(model, "feature_weights_", ()), strict=False):
        say(
            f"The {block.width:,} features of {len(block.rows):,} nodes got a weight of {weight:g}."
        )
    for relation in learn:
        model.ranker(relation)
    if save_model:
        model.save(save_model)
    save_vectors(model.embedding_, output, output_format)


def _require_accepted(model: Estimator, given: dict[str, Any]) -> None:
    accepted = inspect.signature(model.fit).parameters
    for name in given:
        if _FIT_ARGUMENTS[name] not in accepted:
            raise ParameterError(f"{type(model).__name__} takes no {flag(name)}")


def _read_parts(source: GraphSource, client: Client) -> PartitionedGraph:
    options = dict(source.options)
    nodes, directed = options.pop("nodes"), options.pop("directed")
    if any(options.values()):
        raise ParameterError(
            "workers read Parquet by its column names: give only --nodes and --directed"
        )
    return read_parquet(source.path, nodes, client=client, directed=directed)
