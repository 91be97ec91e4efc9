"""Files of vectors."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from hine.arrays import Floats
from hine.errors import OutputError
from hine.files import PathLike, check_writable, write_whole
from hine.nodes import Nodes

FORMATS = ("npz", "word2vec")
_SUFFIXES = {".npz": "npz", ".txt": "word2vec", ".vec": "word2vec", ".emb": "word2vec"}


def check(path: PathLike, nodes: Nodes | None, format: str | None) -> str:
    format = format or _SUFFIXES.get(Path(path).suffix)
    if format not in FORMATS:
        raise OutputError(f"{path}: end the name with one of {', '.join(_SUFFIXES)}")
    if format == "word2vec" and nodes and any(len(str(id).split()) != 1 for id in nodes.ids):
        raise OutputError("word2vec ids cannot hold spaces: use .npz")
    check_writable(path)
    return format


def write(path: PathLike, nodes: Nodes, vectors: Floats, format: str | None) -> None:
    format = check(path, nodes, format)
    with write_whole(path) as draft, draft.open("wb") as file:
        if format == "npz":
            np.savez(file, ids=nodes.ids.astype(str), vectors=vectors)
            return
        file.write(f"{len(vectors)} {vectors.shape[1]}\n".encode())
        for id, row in zip(nodes.ids, vectors, strict=True):
            file.write(f"{id} {' '.join(map(str, row))}\n".encode())


def read(path: PathLike, format: str | None) -> tuple[Nodes, Floats]:
    if Path(path).suffix == ".npz":
        with np.load(path) as arrays:
            return Nodes(arrays["ids"]), arrays["vectors"]
    rows = [line.split() for line in Path(path).read_text("utf-8").splitlines()[1:]]
    return Nodes(row[0] for row in rows), np.array([row[1:] for row in rows], np.float32)
