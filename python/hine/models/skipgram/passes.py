"""What one pass over the buckets is told, and what it reports."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from hine._core.skipgram import SHARED

NOISE_POWER = 0.75


class Purpose(IntEnum):
    """The first step of a random stream's path under the seed."""

    START = 0
    ORDER = 1
    VISITS = 2
    WALKS = 3
    TRAINING = 4
    NEW_NODES = 5
    EXPANSION = 6


class Rule(NamedTuple):
    """How gradients become updates.

    Attributes
    ----------
    negatives : int
        K, the weight of the negatives against one pair.
    pooled : int
        The pairs of one source that share a computation of its negatives.
    penalty : float or None
        If given, the loss is squared error with this penalty, and not logistic.
    """

    rate: float
    negatives: int
    pooled: int = 4
    penalty: float | None = None

    @property
    def repelled_per_pair(self) -> float:
        """How many sources meet a group of negatives, for each pair."""
        return self.negatives / (SHARED * self.pooled)

    def during(self, index: int, passes: int) -> Rule:
        """Return the rule of one pass, for a rate that falls linearly to 0."""
        return self._replace(rate=self.rate * (1 - (index + 0.5) / passes))

    def mean_loss(self, sums: Sequence[float]) -> float:
        """Return the loss of a pair and its negatives, from the sums that kernels return."""
        attraction, pairs, repulsion, negatives = sums
        return attraction / max(pairs, 1) + self.negatives * repulsion / max(negatives, 1)


class Order(NamedTuple):
    """An objective. The first has one table of `dim` columns, and the second two."""

    number: int
    dim: int
    rule: Rule

    @property
    def tables(self) -> list[str]:
        """The names of the table of sources and of the table of targets."""
        return ["first", "first"] if self.number == 1 else ["second", "contexts"]


class Visit(NamedTuple):
    """One bucket's turn: its two parts, how many pairs and repelled sources to draw, and a key."""

    source_part: int
    target_part: int
    counts: list[int]
    key: tuple[int, ...]


class Task(NamedTuple):
    """One or two (table, part) names, and visits from the first to the last and then back."""

    held: list[tuple[str, int]]
    visits: list[Visit]


class Round(NamedTuple):
    """Tasks that share no rows, and so may run side by side."""

    tasks: list[Task]
    rule: Rule
    lock_free: bool
