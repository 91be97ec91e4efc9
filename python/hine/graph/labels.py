"""Labels as users give them, matched to nodes."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._utils import limits
from hine._utils.advice import warn
from hine._utils.arrays import Mask, Rows, as_objects
from hine._utils.text import listed
from hine.errors import InputError
from hine.graph.nodes import Nodes
from hine.graph.report import look_alikes

type Labels = Mapping[Any, Any]


def find_rows(nodes: Nodes, wanted: Iterable[Hashable]) -> NDArray[np.int64]:
    """Return the row of each node, or -1. Unlike a search, this takes no near spelling."""

    def find(node: Hashable) -> int:
        text = str(node[-1] if isinstance(node, tuple) and node else node)
        rows = [
            row
            for row in nodes.candidates(node)
            if text in (str(nodes.keys[row]), nodes.label_at(row))
            or text == f"{nodes.type_at(row)}:{nodes.keys[row]}"
        ]
        return nodes.index(node) if len(rows) > 1 else next(iter(rows), -1)

    wanted = as_objects(wanted).tolist()
    rows = nodes.rows_of_ids(wanted)
    for at in np.flatnonzero(rows < 0).tolist():
        rows[at] = find(wanted[at])
    return rows


def require_found(
    rows: NDArray[np.int64], wanted: Iterable[Hashable], fault: str, advice: str = "check the ids"
) -> None:
    """Raise `InputError`, naming a few of them, if some of the `wanted` nodes have no row."""
    if (rows < 0).any():
        absent = [node for node, row in zip(wanted, rows, strict=True) if row < 0]
        examples = listed(map(repr, absent[:3]))
        raise InputError(
            f"{len(absent):,} of the {len(rows):,} {fault}, such as {examples}; {advice}"
        )


def require_once(nodes: Nodes, rows: NDArray[np.int64], what: str) -> None:
    """Raise `InputError` if a node is found twice, as by its id and by its name."""
    counts = np.bincount(rows[rows >= 0], minlength=1)
    if counts.max() > 1:
        raise InputError(f"the {what} name the node {nodes.ids[counts.argmax()]!r} more than once")


def require_rows(nodes: Nodes, wanted: Iterable[Hashable], what: str) -> Rows:
    """Return the row of each node, each of which must be there, and be named once."""
    ids = as_objects([wanted] if isinstance(wanted, str) else wanted)
    rows = find_rows(nodes, ids)
    require_found(rows, ids, f"{what} are not in the graph")
    require_once(nodes, rows, what)
    return rows.astype(np.uint32)


def match_labels(
    nodes: Nodes, labels: Labels
) -> tuple[dict[Hashable, list[Hashable]], NDArray[np.int64]]:
    """Return each labelled node's labels, in order of the ids' text, and its row or -1."""
    lists = dict(sorted(label_lists(labels).items(), key=lambda pair: str(pair[0])))
    rows = find_rows(nodes, lists)
    require_once(nodes, rows, "labels")
    return lists, rows


def label_lists(labels: Labels) -> dict[Hashable, list[Hashable]]:
    """Return each labelled node's labels. None and NaN stand for no label."""
    if not hasattr(labels, "items"):
        raise InputError(
            "labels must map each node to a label or a list of labels, "
            f"as hine.read_labels gives them, not be a {type(labels).__name__}"
        )
    lists = {}
    for node, value in labels.items():
        several = isinstance(value, list | tuple | set | frozenset | np.ndarray)
        given = value if several else [value]
        if names := [label for label in as_objects(given) if label is not None and label == label]:
            lists[node] = names
    return lists


def indicators(lists: Sequence[list[Hashable]]) -> tuple[Mask, list[Hashable]]:
    """Return which classes (columns) each list of labels has, and the classes."""
    names = sorted({label for labels in lists for label in labels}, key=str)
    for note in look_alikes(names):
        warn(f"among the labels, {note}")
    columns = {name: column for column, name in enumerate(names)}
    limits.require_memory(
        32 * len(lists) * len(names), f"labelling {len(lists):,} nodes in {len(names):,} classes"
    )
    truth = np.zeros((len(lists), len(names)), bool)
    rows = np.repeat(np.arange(len(lists)), [len(labels) for labels in lists] or 0)
    truth[rows, [columns[label] for labels in lists for label in labels]] = True
    return truth, names
