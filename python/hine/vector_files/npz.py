"""NumPy's archive: ``ids`` and ``vectors``, and ``about`` as JSON if nodes have types or names."""

from __future__ import annotations

import json
import zipfile
from tokenize import TokenError
from typing import Any

import numpy as np

from hine._utils import limits
from hine._utils.arrays import Floats
from hine._utils.files import PathLike, read_bytes, write_bytes
from hine.errors import InputError, OutputError
from hine.graph.nodes import DEFAULT_TYPE, Nodes


def check(nodes: Nodes) -> None:
    """Refuse ids that NumPy's text, which pads each to the longest with NULs, cannot hold."""
    ids = nodes.texts()
    if "\0" in "".join(ids):
        raise OutputError("an id holds a NUL character, which .npz would lose: use .parquet")
    padded = 4 * len(ids) * max(map(len, ids), default=0)
    limits.require_memory(padded, "padding every id to the longest for .npz", "use .parquet")


def write(path: PathLike, nodes: Nodes, vectors: Floats) -> None:
    arrays: dict[str, Any] = {"ids": np.array(nodes.texts(), str), "vectors": vectors}
    if nodes.type_names != (DEFAULT_TYPE,) or nodes.given_names is not None:
        names = None if nodes.given_names is None else nodes.given_names.tolist()
        about = {"type_names": nodes.type_names, "types": nodes.type_codes.tolist(), "names": names}
        arrays["about"] = np.frombuffer(json.dumps(about).encode(), np.uint8)
    with write_bytes(path) as file:
        np.savez(file, **arrays)


def read(path: PathLike) -> tuple[Nodes, Floats]:
    with read_bytes(path) as file:
        try:
            with np.lib.npyio.NpzFile(file) as arrays:
                assert arrays.zip is not None
                size = sum(entry.file_size for entry in arrays.zip.infolist())
                limits.require_memory(size, f"reading {path}")
                about = json.loads(arrays["about"].tobytes()) if "about" in arrays else {}
                with np.errstate(over="ignore"):
                    vectors = arrays["vectors"].astype(np.float32, casting="same_kind", copy=False)
                return Nodes(arrays["ids"].astype(str).tolist(), **about), vectors
        except (
            LookupError,
            OverflowError,
            RuntimeError,
            TokenError,
            TypeError,
            ValueError,
            zipfile.BadZipFile,
        ) as error:
            raise InputError(f"{path} is not an .npz file of ids and vectors ({error})") from error
