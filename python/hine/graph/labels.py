"""Labels as users give them, matched to nodes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hine._utils import limits
from hine._utils.arrays import Mask, as_objects
from hine.errors import InputError
from hine.graph.nodes import Nodes

Labels: TypeAlias = Mapping[Any, Any]


def find_rows(nodes: Nodes, wanted: Iterable[Hashable]) -> NDArray[np.int64]:
    """Return the row of each node, or -1. Unlike a search, this takes no near spelling."""

    def find(node: Hashable) -> int:
        if (row := nodes.get(node)) >= 0:
            return row
        text = str(node[-1] if isinstance(node, tuple) and node else node)
        rows = [
            row
            for row in nodes.candidates(node)
            if text in (str(nodes.keys[row]), nodes.label_at(row))
            or text == f"{nodes.type_at(row)}:{nodes.keys[row]}"
        ]
        return nodes.index(node) if len(rows) > 1 else next(iter(rows), -1)

    return np.fromiter(map(find, wanted), np.int64)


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
    columns = {name: column for column, name in enumerate(names)}
    limits.require_memory(
        32 * len(lists) * len(names), f"labelling {len(lists):,} nodes in {len(names):,} classes"
    )
    truth = np.zeros((len(lists), len(names)), bool)
    rows = np.repeat(np.arange(len(lists)), [len(labels) for labels in lists] or 0)
    truth[rows, [columns[label] for labels in lists for label in labels]] = True
    return truth, names
