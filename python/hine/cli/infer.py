"""``hine infer``."""

from pathlib import Path

import click

from hine.cli.fitted import model_argument
from hine.cli.graph_options import GraphSource, graph_options
from hine.cli.outputs import output_options, save_vectors
from hine.cli.paths import PATH, require_distinct
from hine.embedding import Embedding
from hine.errors import InputError
from hine.models import load


@click.command("infer")
@model_argument
@graph_options
@output_options
@click.option("--save-model", type=PATH, help="Also write a HINE model that has the new nodes.")
def command(
    model: Path,
    graph_source: GraphSource,
    output: Path,
    output_format: str | None,
    save_model: Path | None,
) -> None:
    """Embed new nodes with a saved model, which stays as it is.

    GRAPH holds their edges, to known nodes and to each other.
    """
    require_distinct(
        [output, save_model], [model, graph_source.path, graph_source.options["nodes"]]
    )
    Embedding.check_savable(output, None, output_format)
    fitted = load(model, memory_map=True)
    if not hasattr(fitted, "transform"):
        raise InputError(
            f"{model} holds a {type(fitted).__name__} model, which cannot embed new nodes"
        )
    graph = graph_source.read()
    embedding = fitted.transform(graph)
    if save_model:
        if not hasattr(fitted, "extend"):
            raise InputError(f"--save-model needs a HINE model, and {model} is not one")
        fitted.extend(graph).save(save_model)
    if not (len(embedding) or save_model):
        raise InputError(f"the model already has every node of {graph_source.path}")
    save_vectors(embedding, output, output_format)
