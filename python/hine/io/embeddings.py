"""Reading embeddings, hine's own or any other tool's."""

from __future__ import annotations

from hine import vector_files
from hine._utils.files import PathLike
from hine.embedding import Embedding
from hine.errors import InputError


def read_embedding(path: PathLike, format: str | None = None) -> Embedding:
    """Read vectors from a file, in any format that `Embedding.save` writes. Ids are text.

    Parameters
    ----------
    format : str, optional
        By default the suffix says, and an unknown suffix means word2vec text.
    """
    embedding = Embedding(*vector_files.read(path, format))
    if not embedding.is_finite():
        raise InputError(f"{path} holds numbers that are missing or not finite")
    return embedding
