"""Answers to "why", as sums over dimensions."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hine._utils.arrays import Floats, scale_to_unit_length
from hine._utils.display import Printable, format_table
from hine._utils.parameters import Integer, require
from hine._utils.text import shorten
from hine.embedding import Ranking
from hine.graph.nodes import Nodes
from hine.models.hine.dimensions import Components, Dimension


@dataclass(frozen=True, repr=False)
class Explanation(Printable):
    """A quantity, and the dimensions that contribute most to it.

    Attributes
    ----------
    title : str
    total : float
        The sum of all dimensions' parts: 1 for a node's memberships, or else the score.
    dimensions : list of Dimension
    shares : list of float
        Each of those dimensions' part of `total`.
    """

    title: str
    total: float
    dimensions: list[Dimension]
    shares: list[float]

    @classmethod
    def of(
        cls,
        title: str,
        parts: NDArray[np.floating],
        components: Components,
        dimensions: int = 3,
        top: int = 5,
        total: float | None = None,
    ) -> Explanation:
        """Explain a `total`, by default the sum of the dimensions' `parts`, by the largest."""
        require("dimensions", dimensions, Integer(1))
        largest = [int(k) for k in np.argsort(-parts, kind="stable")[:dimensions] if parts[k] > 0]
        described = [components.describe(k, top) for k in largest]
        total = float(parts.sum()) if total is None else total
        return cls(title, total, described, parts[largest].tolist())

    def __repr__(self) -> str:
        rows: list[tuple[object, ...]] = []
        for dimension, share in zip(self.dimensions, self.shares, strict=True):
            rows.append((share, dimension.index, "", f"[{dimension.name}]"))
            rows += [("", "", *line) for line in dimension.lines()]
        if not rows:
            return self.title
        return f"{self.title}\n{format_table(['share', 'dimension', 'type', 'top nodes'], rows)}"


class ExplainedRanking(Ranking):
    """(id, score) pairs, best first, with an `Explanation` of each score in `reasons`."""

    def __init__(self, nodes: Nodes, rows: Iterable[int], reasons: list[Explanation]) -> None:
        super().__init__(nodes, rows, [reason.total for reason in reasons])
        self.reasons = reasons

    def __repr__(self) -> str:
        def because(why: Explanation) -> str:
            main = zip(why.dimensions[:1], why.shares, strict=False)
            return "".join(f"{part / why.total:4.0%} {each.name}" for each, part in main)

        rows = zip(self, self.names, self.reasons, strict=True)
        table = [
            (f"{score:#.3g}", str(node), shorten([name]), because(why))
            for (node, score), name, why in rows
        ]
        return format_table(["score", "id", "name", "largest part, and its dimension"], table)


def explain_pair(
    components: Components, vectors: Floats, asker: int, answer: int, score: float
) -> Explanation:
    """Share a pair's score out among the dimensions that both have, or else the answer's own."""
    own = np.maximum(vectors[[asker, answer]], 0)
    parts = own.prod(axis=0) if own.prod(axis=0).any() else own[1]
    parts *= max(score, 0) / (parts.sum() or 1)
    return Explanation.of(components.nodes.introduce(answer), parts, components, total=score)


def shared_parts(pair: Floats) -> tuple[float, Floats]:
    """Return the cosine of two vectors, and its parts: one for each dimension that both have.

    Lacking the same dimension also brings two centred vectors together, but is no reason to give.
    So a positive cosine is shared out by the products of the entries that are positive in both.
    """
    units = scale_to_unit_length(pair)
    cosine, products = units.prod(axis=0).sum(), np.maximum(units, 0).prod(axis=0)
    return float(cosine), products * np.float32(max(cosine, 0) / (products.sum() or 1))
