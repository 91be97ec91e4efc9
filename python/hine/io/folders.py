"""Which files of a folder hold a graph."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, TypeAlias

from hine._utils.files import suffix_of
from hine.convert.frames import PARQUET_SUFFIXES, parquet_files
from hine.errors import InputError

# Each file, with its relation or (type, relation, type) if its name or the user gives one.
Files: TypeAlias = list[tuple[Path, Any]]

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".edges", ".edgelist", *PARQUET_SUFFIXES)
_GRAPH_SUFFIXES = (*_TABLE_SUFFIXES, ".adjlist", ".mat", ".mtx")
_NOT_EDGES = re.compile(r"[._].*|nodes|labels|readme|licen[cs]e")
_PART = re.compile(r"(part|chunk|data|edges)?([-_.]?\d[\w.-]*)")


def stem_of(path: Path) -> str:
    """Return a file's name without its suffix and any ``.gz``."""
    return Path(re.sub(r"(?i)\.gz$", "", path.name)).stem


def find(folder: Path, stem: str) -> Path | None:
    """Return the one table or folder called `stem` in a folder, if there is one."""
    found = [
        path
        for path in _entries(folder)
        if stem_of(path).lower() == stem and suffix_of(path) in (*_GRAPH_SUFFIXES, "", ".dat")
    ]
    if len(found) > 1:
        raise InputError(f"{folder} holds both {found[0].name} and {found[1].name}: name one file")
    return found[0] if found else None


def edge_files(folder: Path) -> Files:
    """Return the parts of one table, or one file for each relation, named after it."""
    files = [
        path
        for path in _entries(folder)
        if suffix_of(path) in _GRAPH_SUFFIXES and path.is_file()
        if not _NOT_EDGES.fullmatch(stem_of(path).lower())
    ]
    if not files:
        files = [p for p in parquet_files(folder) if not _NOT_EDGES.fullmatch(stem_of(p).lower())]
        if not files:
            raise InputError(f"{folder} holds no graph: expected a file such as edges.tsv")
        return [(path, _partition(path.relative_to(folder))) for path in files]
    stems = [*map(stem_of, files)]
    if len({re.sub(r"\d+", "", stem) for stem in stems}) == 1 and "__" not in stems[0]:
        return [(path, None) for path in files]
    if all(map(_PART.fullmatch, stems)):
        return [(path, None) for path in files]
    keys = (tuple(re.split(r"_{2,3}", stem)) for stem in stems)
    return [(p, key if len(key) == 3 else stem_of(p)) for p, key in zip(files, keys, strict=True)]


def _partition(path: Path) -> Any:
    """Return what folders such as ``relation=cites`` say of a file's edges."""
    from urllib.parse import unquote

    values = {key: unquote(value) for key, _, value in (p.partition("=") for p in path.parts[:-1])}
    return values.get("source_type"), values.get("relation"), values.get("target_type")


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from error
