"""Rankings that can say why."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from hine._core import Csr
from hine._utils.arrays import Rows
from hine._utils.display import format_table
from hine._utils.text import shorten
from hine.embedding import Ranking
from hine.graph.nodes import Nodes
from hine.retrieval.evidence import Evidence


@dataclass(frozen=True)
class Explainer:
    """How to work out, when asked, the evidence for answers and the dimensions behind them."""

    evidence: Callable[[Rows, Rows], list[Evidence]]
    """Takes the rows of askers, and of one answer for each."""
    reason: Callable[[int, int, float], Any]
    """Takes the rows of an asker and an answer, and the score."""


class Answer(Ranking):
    """(id, score) pairs, best first, that print with their evidence.

    Attributes
    ----------
    note : str
        Why there are no pairs, if there are none.
    evidence : list of Evidence
        For each pair, the paths that lead to it, in words. It is worked out on first use.
    reasons : list of Explanation
        For each pair, the dimensions that it shares with `node`.
    """

    note = ""
    shows_evidence = False
    _explainer: Explainer

    @cached_property
    def evidence(self) -> list[Evidence]:
        answers = np.array(self.rows, np.uint32)
        return self._explainer.evidence(np.full_like(answers, self.asker), answers) if self else []

    @cached_property
    def reasons(self) -> list[Any]:
        pairs = zip(self.rows, self, strict=True)
        return [self._explainer.reason(self.asker, row, score) for row, (_, score) in pairs]

    def more_columns(self) -> dict[str, Iterable[Any]]:
        """Return the evidence as a column, if it was asked for."""
        return {"evidence": map(str, self.evidence)} if self.shows_evidence else {}

    def __repr__(self) -> str:
        if len(self) != len(self.rows) or not self:
            return shorten([self.note], 300) if self.note else list.__repr__(self)
        columns = zip(self, self.names, self.evidence, strict=True)
        table = [
            (f"{score:#.3g}", shorten([str(id)], 24), shorten([name], 48), why)
            for (id, score), name, why in columns
        ]
        return format_table(["score", "id", "name", "evidence"], table, widest=240)


def answers_of(
    nodes: Nodes, askers: Rows, found: Csr, explainer: Explainer, *, evidence: bool
) -> list[Answer]:
    """Return an answer for each asker, from its row of `found`."""
    rows, scores, bounds = found.columns.tolist(), found.values.tolist(), found.offsets.tolist()
    texts = explainer.evidence(askers.repeat(np.diff(bounds)), found.columns) if evidence else []
    answers = []
    for asker, (start, end) in zip(askers.tolist(), pairwise(bounds), strict=True):
        answers.append(answer := Answer(nodes, rows[start:end], scores[start:end], asker))
        answer._explainer, answer.shows_evidence = explainer, evidence
        if evidence:
            answer.evidence = texts[start:end]
    return answers
