"""Vectors that the workers write themselves, as a folder of Parquet parts."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from hine._utils.arrays import Floats
from hine._utils.files import PathLike, check_writable, draft_folder
from hine.cluster.tasks import Future, Tasks
from hine.errors import DivergedError, OutputError
from hine.graph.nodes import Nodes
from hine.io import vectors as vector_files


def check_parts_folder(path: PathLike) -> None:
    """Raise `OutputError` now if `write_parts` could not write `path`."""
    folder = Path(path)
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise OutputError(f"cannot write parts to {path}: it must be a new or empty folder")
    check_writable(folder.with_name(f"{folder.name}.part") if folder.exists() else folder)


def write_parts(
    tasks: Tasks, path: PathLike, nodes: Nodes, bounds: Sequence[int], tables: Sequence[Future]
) -> None:
    """Write each run of rows from its worker. The folder appears whole or not at all."""
    folder = Path(path).resolve()
    try:
        with draft_folder(folder.parent) as hidden:
            (draft := hidden / "parts").mkdir()
            for s, run in enumerate(pairwise(bounds)):
                own = tasks.put(s, nodes.take(np.arange(*run)))
                tasks.submit(s, _write, draft / f"part-{s:05}.parquet", own, tables[s]).result()
            if folder.exists():  # It is empty. Windows cannot rename onto it.
                folder.rmdir()
            draft.replace(folder)
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error


def _write(path: Path, nodes: Nodes, vectors: Floats) -> None:
    if not np.isfinite(vectors.sum(dtype=np.float64)):
        raise DivergedError("training diverged: lower the learning rate")
    vector_files.write(path, nodes, vectors)
