"""Files of node features."""

from pathlib import Path
from typing import IO, Any

import numpy as np

from hine._utils.arrays import Floats, Objects
from hine._utils.categorical import Categorical
from hine._utils.files import PathLike, read_bytes, suffix_of
from hine.graph.features import Features
from hine.graph.report import ReadReport
from hine.io import vectors
from hine.io.table.dialect import Dialect
from hine.io.table.text_file import open_text
from hine.io.vectors import npz


def read_features(path: PathLike) -> tuple[Any, list[Any], list[str] | None]:
    """Read features, as the arguments of `Graph.with_features`.

    Parameters
    ----------
    path : path
        Vectors in any format that `read_embedding` takes, in which a table may have empty cells; an
        ``.npz`` file of ``ids`` and a CSR matrix's ``data``, ``indices``, ``indptr`` and ``shape``;
        or a file such as ``cora.content``.

    Returns
    -------
    matrix : array or sparse array of shape (nodes, features)
    ids : list
        Each row's id, or its (type, id) if the file has types.
    names : list of str, or None
        The word that each column counts, if the file says.
    """
    if suffix_of(path) == ".content":
        ids, matrix, _ = read_content(path, ReadReport())
        return matrix, ids.values.tolist(), None
    if suffix_of(path) == ".npz" and (found := _read_sparse(path)):
        return found
    nodes, matrix = vectors.read(path, allow_missing=True)
    return matrix, nodes.references(), None


def read_content(path: PathLike, report: ReadReport) -> tuple[Categorical, Floats, Objects]:
    """Return the ids, the features and the labels in a file such as ``cora.content``."""
    with open_text(path, None, report) as file:
        width = len(file.head.partition("\n")[0].split())
        if width < 3:
            raise file.error(1, "each line must hold an id, some features and a label")
        file.describe("LINQS content; node, features, label")
        columns = range(1, width - 1)
        scan = file.scan(
            Dialect(" "), (width, width), [[0], [width - 1]], numbers=columns, dtype=np.float32
        )
    (ids,), (labels,) = scan.groups
    scan.require_distinct(ids, "node")
    return ids, scan.numbers, labels.cells


def folder_features(folder: Path) -> list[Path]:
    """Return the files of features that `Graph.save` leaves in a folder, in their order."""
    found = [*folder.glob("features.npz"), *folder.glob("features-[0-9]*.npz")]
    return sorted(found, key=lambda path: (len(path.name), path.name))


def write_features(file: IO[bytes], block: Features, ids: list[str]) -> None:
    """Write one block of features as an ``.npz`` file."""
    matrix = block.matrix
    arrays = {"vectors": matrix}
    if not isinstance(matrix, np.ndarray):
        arrays = {name: np.asarray(getattr(matrix, name)) for name in _SPARSE_PARTS}
    npz.write_arrays(file, arrays, {"ids": ids} | ({"names": block.names} if block.names else {}))


_SPARSE_PARTS = ("data", "indices", "indptr", "shape")


def _read_sparse(path: PathLike) -> tuple[Any, list[Any], list[str] | None] | None:
    """Read a file that `write_features` wrote. One of vectors with no names gives None."""
    from scipy.sparse import csr_array

    with read_bytes(path) as file, npz.open_arrays(file, path) as arrays:
        if "vectors" in arrays and "names" not in arrays:
            return None
        names = npz.read_texts(arrays, "names") if "names" in arrays else None
        if "vectors" in arrays:
            return arrays["vectors"], npz.read_texts(arrays, "ids"), names
        *parts, shape = (arrays[name] for name in _SPARSE_PARTS)
        (matrix := csr_array(tuple(parts), tuple(shape))).check_format()
        return matrix, npz.read_texts(arrays, "ids"), names
