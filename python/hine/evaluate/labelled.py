"""Labels matched to nodes, and the features that classification and clustering share."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from hine._utils.arrays import Doubles, Mask, centred_units
from hine._utils.parameters import OneOf, require
from hine.embedding import Embedding
from hine.errors import InputError
from hine.graph.labels import Labels, find_rows, indicators, match_labels, require_found
from hine.graph.nodes import Nodes

type Missing = Literal["error", "zeros", "drop"]
MISSING = ("error", "zeros", "drop")


def vectors_at(embedding: Embedding, rows: NDArray[np.integer]) -> Doubles:
    """Return the vectors in `rows`, and zeros for a row of -1."""
    vectors: Doubles = embedding.vectors[rows].astype(np.float64)
    vectors[rows < 0] = 0
    if not np.isfinite(vectors).all():
        raise InputError("the vectors hold numbers that are not finite")
    return vectors


@dataclass(frozen=True)
class Labelled:
    """The nodes that a task scores, in an order that depends on their ids alone."""

    rows: NDArray[np.int64]
    """Each one's row among the nodes, or -1 where it is scored with zeros."""
    truth: Mask
    """Which classes (columns) each one has."""
    absent: int
    """How many labelled nodes have no vector."""

    @classmethod
    def match(
        cls, nodes: Nodes, labels: Labels, type: str | None = None, missing: Missing = "error"
    ) -> Labelled:
        """Find the labelled nodes among `nodes`, optionally those of one type."""
        require("missing", missing, OneOf(*MISSING))
        lists, rows = match_labels(nodes, labels)
        ids = list(lists)
        if missing == "error" or (rows < 0).all():
            advice = "check the ids, or set missing to 'zeros' to score them or 'drop' to skip them"
            require_found(rows, ids, "labelled nodes have no vector", advice)
        absent = int(np.count_nonzero(rows < 0))
        if type is None:
            kept = (rows >= 0) | (missing == "zeros")
        elif absent and missing == "zeros":
            raise InputError("a node with no vector has no known type: set missing to 'drop'")
        else:
            kept = np.isin(rows, nodes.of_type(type))
        truth, _ = indicators([lists[ids[at]] for at in np.flatnonzero(kept)])
        if truth.shape[1] < 2:
            among = "" if type is None else f" of the type {type!r}"
            raise InputError(f"the labelled nodes{among} must have at least two classes")
        return cls(rows[kept], truth, absent)

    def align(self, embedding: Embedding, nodes: Nodes, missing: Missing) -> tuple[Embedding, int]:
        """Put another tool's vectors in the order of `nodes`; count the labelled ones it lacks."""
        wanted = self.rows[self.rows >= 0]
        rows = find_rows(embedding.nodes, nodes.ids[wanted])
        if missing != "zeros" or (rows < 0).all():
            advice = "methods must be compared on the same nodes, so set missing to 'zeros'"
            require_found(rows, nodes.ids[wanted], "labelled nodes have no vector", advice)
        vectors = np.zeros((len(nodes), embedding.dim), np.float32)
        vectors[wanted] = vectors_at(embedding, rows)
        return Embedding(nodes, vectors), int(np.count_nonzero(rows < 0))

    def features(self, embedding: Embedding) -> Doubles:
        """Scale the rows to unit length, centre the columns, and scale the rows again.

        No label is used. It puts methods whose vectors differ in scale on one footing.
        """
        return centred_units(vectors_at(embedding, self.rows))

    def describe(self) -> list[str]:
        """Say what is scored, and what became of labelled nodes with no vector."""
        nodes, classes = self.truth.shape
        kind = ", multi-label" if self.truth.sum() > nodes else ""
        notes = [f"{nodes:,} labelled nodes in {classes:,} classes{kind}."]
        if self.absent:
            fate = "scored with zeros" if (self.rows < 0).any() else "left out"
            notes.append(f"{self.absent:,} labelled nodes have no vector, and are {fate}.")
        return notes
