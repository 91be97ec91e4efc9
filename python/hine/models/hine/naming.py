"""Names that say what a dimension is about."""

import re
from collections.abc import Iterable
from functools import cache

import numpy as np

from hine._utils.arrays import Doubles, Rows
from hine._utils.text import shorten
from hine.graph.nodes import Nodes
from hine.retrieval.wording import is_personal, pronoun

_PARTS, _PART_LENGTH = 3, 32
_HANDFUL = 12
_DESCRIBING = re.compile(r"term|word|tag|topic|subject|genre|categor|concept|theme", re.IGNORECASE)
_LIKE_AN_ID = re.compile(r"\S*\d\S*|[\d\W]*")


class Namer:
    """Names a dimension after distinctive nodes: of the `types`, or else of the most telling."""

    def __init__(self, nodes: Nodes, types: Iterable[str] | None) -> None:
        self.nodes, self.types = nodes, None if types is None else {*types}
        self.sizes = np.bincount(nodes.type_codes)

    def label(self, row: int) -> str:
        """Return a node's name, or else its id without any type before it."""
        names = self.nodes.given_names
        return str((names is not None and names[row]) or self.nodes.keys[row]).strip()

    def appeal(self, row: int) -> float:
        """Return how well a node would serve in a name, as a factor of its distinctiveness."""
        kind, label = self.nodes.type_at(row), self.label(row)
        if self.types is not None:
            return 1 if kind in self.types else 1e-12
        if is_personal(kind):
            return 1e-12
        if _LIKE_AN_ID.fullmatch(label) and (
            label == str(self.nodes.keys[row]) or not re.search(r"[^\W\d]", label)
        ):
            return 1e-9
        if self.sizes[self.nodes.type_codes[row]] <= _HANDFUL:
            return 1e-5
        return _type_appeal(kind) * (1 if len(label) <= _PART_LENGTH else 0.2)

    def name(self, rows: Rows, distinctiveness: Doubles) -> str:
        """Join a few of these nodes' names, no two of which say the same."""
        scores = distinctiveness * [*map(self.appeal, rows.tolist())]
        order, parts = np.argsort(-scores, kind="stable"), dict[frozenset[str], str]()
        for at in order[scores[order] >= 1e-4 * scores.max(initial=0)].tolist():
            words = _stems(label := self.label(int(rows[at])))
            if any(words <= other for other in parts):
                continue
            parts = {other: text for other, text in parts.items() if not other < words} | {
                words: label
            }
            if len(parts) == _PARTS:
                break
        return shorten(parts.values(), _PART_LENGTH, 110) or "(unused)"


@cache
def _type_appeal(kind: str) -> float:
    if _DESCRIBING.search(kind):
        return 1
    return (
        0.01
        if any(pronoun(word.removesuffix("s"), "") for word in re.split(r"[\W_]", kind))
        else 0.1
    )


def _stems(label: str) -> frozenset[str]:
    words = re.findall(r"\w+", label.casefold()) or [label]
    return frozenset(re.sub(r"(?<=\w{3})(ing|e?s|e)$", "", word) for word in words)
