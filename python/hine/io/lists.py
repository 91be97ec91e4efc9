"""Files that list nodes, or pairs of nodes."""

from collections.abc import Callable, Sequence
from typing import Any

from hine._utils.files import PathLike, suffix_of
from hine.io.table import Expected, open_table
from hine.io.table.frame import ARROW_SUFFIXES
from hine.io.table.names import has_role_name
from hine.io.table.text_file import open_text
from hine.io.table.values import as_text


def read_ids(path: PathLike, is_known: Callable[[str], bool]) -> list[str]:
    """Return the nodes in a file: one on each line, or else in the first column of a table."""
    if suffix_of(path) not in ARROW_SUFFIXES:
        with open_text(path) as file:
            lines = [line.strip() for line in file.read_all().split("\n") if line.strip()]
        # A name may hold a comma or a space, so whole lines come first.
        if not lines or any(map(is_known, lines[:20])):
            is_header = bool(lines) and not is_known(lines[0]) and suffix_of(path) != ".txt"
            return lines[is_header:]
    return [*map(as_text, next(iter(read_pairs(path, is_known, 1).values())))]


def read_pairs(
    path: PathLike, is_known: Callable[[str], bool], width: int = 4
) -> dict[str, list[Any]]:
    """Return the first columns of a table by name, or by number if it has no header."""
    with open_table(path, Expected(_has_names, (0,), is_known)) as table:
        labels = table.labels[:width]
        if not labels:
            raise table.error("it lists no nodes")
        return dict(zip(labels, table.read_objects(range(len(labels))), strict=True))


def _has_names(cells: Sequence[str]) -> bool:
    return has_role_name(cells[:2], "node", "source")
