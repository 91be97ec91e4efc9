"""Opening the models and vectors that commands are given."""

from pathlib import Path

import click

from hine.cli.paths import PATH
from hine.embedding import Embedding
from hine.errors import InputError
from hine.io import read_embedding
from hine.io.model_file import is_model_file
from hine.models import Estimator, load
from hine.models.hine import HINE

model_argument = click.argument("model", type=PATH)


def load_hine(path: Path, *, to_replace: bool = False) -> HINE:
    """Open a model whose dimensions can be read. Windows cannot replace a file that is mapped."""
    model = load(path, memory_map=not to_replace)
    if not isinstance(model, HINE):
        raise InputError(f"{path} holds a {type(model).__name__} model; this needs a HINE model")
    return model


def read_fitted(path: Path) -> Estimator | Embedding:
    """Open a model file, or vectors in any format."""
    return load(path, memory_map=True) if is_model_file(path) else read_embedding(path)
