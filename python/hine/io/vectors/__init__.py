"""Files of vectors. Each format is a way to check, write and read nodes with their rows."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hine._utils.arrays import Floats
from hine._utils.files import PathLike, check_folder, check_writable, suffix_of
from hine.embedding import Embedding
from hine.errors import InputError, OutputError, ParameterError
from hine.graph.nodes import Nodes
from hine.io.vectors import delimited, frames, npz, word2vec


class _Format(NamedTuple):
    suffixes: str
    check: Callable[[Nodes], object]
    write: Callable[[PathLike, Nodes, Floats], None]
    read: Callable[[PathLike], tuple[Nodes, Floats]]


_FORMATS = {
    "npz": _Format(".npz", npz.check, npz.write, npz.read),
    "word2vec": _Format(
        ".txt .vec .emb .emd .embeddings .w2v",
        word2vec.check,
        word2vec.write_text,
        word2vec.read_text,
    ),
    "word2vec-binary": _Format(".bin", word2vec.check, word2vec.write_binary, word2vec.read_binary),
    "parquet": _Format(".parquet .pq", Nodes.texts, frames.write_parquet, frames.read_parquet),
    "csv": _Format(".csv", delimited.check, partial(delimited.write, ","), frames.read_table),
    "tsv": _Format(".tsv", delimited.check, partial(delimited.write, "\t"), frames.read_table),
    "projector": _Format("", Nodes.texts, delimited.write_projector, delimited.read_projector),
}
FORMATS = tuple(_FORMATS)


def _choose(path: PathLike, format: str | None) -> str | None:
    if format is None:
        named = (
            name for name, each in _FORMATS.items() if suffix_of(path) in each.suffixes.split()
        )
        return next(named, None)
    if format not in _FORMATS:
        raise ParameterError(f"there is no format {format!r}; choose from {', '.join(FORMATS)}")
    return format


def check(path: PathLike, nodes: Nodes | None, format: str | None = None) -> str:
    """Refuse a path, a suffix or nodes that cannot be written; return the format's name."""
    format = _choose(path, format)
    if format is None:
        suffixes = ", ".join(
            each.suffixes.split()[0] for each in _FORMATS.values() if each.suffixes
        )
        raise OutputError(f"cannot tell the format of {path}: end its name with one of {suffixes}")
    if format in ("npz", "parquet") and Path(path).suffix.lower() == ".gz":
        raise OutputError(f"cannot write {path}: {format} files are not gzipped")
    if format == "projector":
        check_folder(path, delimited.PROJECTOR_FILES)
    else:
        check_writable(path)
    if nodes is not None:
        _FORMATS[format].check(nodes)
    return format


def write(path: PathLike, nodes: Nodes, vectors: Floats, format: str | None = None) -> None:
    """Write a file whole, or not at all."""
    try:
        _FORMATS[check(path, nodes, format)].write(path, nodes, vectors)
    except UnicodeError as error:
        raise OutputError(f"cannot write {path}: an id or a name is not valid text") from error


def read(
    path: PathLike, format: str | None = None, *, allow_missing: bool = False
) -> tuple[Nodes, Floats]:
    """Read a file. One with an unknown suffix is taken for word2vec text."""
    if format is None and Path(path).is_dir():
        is_projector = Path(path, delimited.PROJECTOR_FILES[0]).exists()
        format = "projector" if is_projector else "parquet"
    reader = _FORMATS[_choose(path, format) or "word2vec"].read
    is_table = reader is frames.read_table
    nodes, vectors = frames.read_table(path, allow_missing) if is_table else reader(path)
    if vectors.ndim != 2 or len(vectors) != len(nodes) or not vectors.shape[1]:
        raise InputError(f"{path}: {len(nodes):,} ids do not fit vectors of shape {vectors.shape}")
    return nodes, vectors


def read_embedding(path: PathLike, format: str | None = None) -> Embedding:
    """Read vectors from a file, in any format that `Embedding.save` writes.

    Parameters
    ----------
    path : path
    format : str, optional
        By default the suffix says, and an unknown suffix means word2vec text.

    Returns
    -------
    Embedding
        Its ids are text.
    """
    embedding = Embedding(*read(path, format))
    if not embedding.is_finite():
        raise InputError(f"{path} holds numbers that are missing or not finite")
    return embedding
