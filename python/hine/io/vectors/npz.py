"""NumPy's archive: ``ids`` and ``vectors``, and ``about`` as JSON if nodes have types or names."""

import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from hine._utils import limits
from hine._utils.arrays import Floats, row_blocks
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
    arrays: dict[str, Any] = {"vectors": vectors}
    if nodes.type_names != (DEFAULT_TYPE,) or nodes.given_names is not None:
        names = None if nodes.given_names is None else nodes.given_names.tolist()
        about = {"type_names": nodes.type_names, "types": nodes.type_codes.tolist(), "names": names}
        arrays["about"] = np.frombuffer(json.dumps(about).encode(), np.uint8)
    with write_bytes(path) as file:
        write_arrays(file, arrays, {"ids": nodes.texts()})


def write_arrays(
    file: IO[bytes], arrays: Mapping[str, Any], texts: Mapping[str, Sequence[str]]
) -> None:
    """Write an archive. Lists of `texts` are compressed where padding would be most of them."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, values in texts.items():
            longest = max(1, max(map(len, values), default=0))
            entry = zipfile.ZipInfo(f"{name}.npy")
            if longest * len(values) > 3 * sum(map(len, values)):
                entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w", force_zip64=True) as out:
                header = {"descr": f"<U{longest}", "fortran_order": False, "shape": (len(values),)}
                npy.write_array_header_1_0(out, header)
                for rows in row_blocks(len(values), longest):
                    out.write(np.array(values[rows], f"<U{longest}").tobytes())
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as out:
                npy.write_array(out, array, allow_pickle=False)


def read(path: PathLike) -> tuple[Nodes, Floats]:
    with read_bytes(path) as file, open_arrays(file, path) as arrays:
        about = json.loads(arrays["about"].tobytes()) if "about" in arrays else {}
        with np.errstate(over="ignore"):
            vectors = arrays["vectors"].astype(np.float32, casting="same_kind", copy=False)
        return Nodes(read_texts(arrays, "ids"), **about), vectors


def read_texts(arrays: Any, name: str) -> list[str]:
    """Return one of an archive's arrays as a list of text."""
    return list(arrays[name].astype(str, copy=False).tolist())


@contextmanager
def open_arrays(file: IO[bytes], path: PathLike) -> Iterator[Any]:
    """Open an archive. Whatever is wrong with its content becomes an `InputError`."""
    damage = LookupError, OverflowError, RuntimeError, TokenError, TypeError, ValueError
    try:
        with np.lib.npyio.NpzFile(file) as arrays:
            assert arrays.zip is not None
            size = sum(entry.file_size for entry in arrays.zip.infolist())
            limits.require_memory(size, f"reading {path}")
            yield arrays
    except (*damage, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not an .npz file of ids and vectors ({error})") from error
