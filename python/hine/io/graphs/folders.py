"""Which files of a folder hold a graph."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from hine._utils.files import suffix_of
from hine.errors import InputError
from hine.io.table.frame import ARROW_SUFFIXES, parts_of


class File(NamedTuple):
    """A file of edges, with what its name, its folders or the user say of them."""

    path: Path
    key: Any = None
    """The relation, or (source type, relation, target type)."""
    constants: Mapping[str, str | None] = {}


type Files = list[File]

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".edges", ".edgelist", *ARROW_SUFFIXES)
_GRAPH_SUFFIXES = (*_TABLE_SUFFIXES, ".adjlist", ".mat", ".mtx", ".cites")
_NOT_EDGES = re.compile(r"[._].*|nodes|labels|features|readme|licen[cs]e")
_SERIAL = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|[0-9a-f]{8,}|\d+")
"""What tells the parts of one table apart: a UUID, a hash or a number."""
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
        parts = [
            File(p, None, keys)
            for p, keys in parts_of(folder)
            if not _NOT_EDGES.fullmatch(stem_of(p).lower())
        ]
        if not parts:
            raise InputError(f"{folder} holds no graph: expected a file such as edges.tsv")
        return parts
    stems = [*map(stem_of, files)]
    patterns = {_SERIAL.sub("", stem) for stem in stems}
    if (len(patterns) == 1 and "__" not in stems[0]) or all(map(_PART.fullmatch, stems)):
        return [File(path) for path in files]
    keys = (tuple(re.split(r"_{2,3}", stem)) for stem in stems)
    return [
        File(p, key if len(key) == 3 else stem_of(p)) for p, key in zip(files, keys, strict=True)
    ]


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from error
