"""What was learned about one relation."""

from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np

from hine import _core
from hine._utils.arrays import Doubles, Floats, Mask, Rows
from hine._utils.display import Printable, format_table
from hine._utils.text import as_plain_text, counted
from hine.retrieval.network import Network, Path, Question
from hine.retrieval.wording import draw_path

PER_PATH = 3
"""The signals of each path. Those of the candidate itself follow: five of its degrees, two of the
low-rank score, and the cosine of its vector with the asker's."""
LOW_RANK = 5
OTHER_PRIORS = 0.1, 0, 0, 0, -1, 0, 0, 1


@dataclass(frozen=True, eq=False, repr=False)
class Ranker(Printable):
    """The paths that predict one relation's links, and their weights. It prints as a table.

    Attributes
    ----------
    paths : list of tuples
        Sequences of steps from the asker. `importances` has them in words.
    votes : list of float
        Each path's say in the choice of candidates.
    weights : array
        The weight of each signal in the softmax.
    items, factors : array
        The nodes that have low-rank factors, and those factors.
    confidence : float
        The α that they were fitted with.
    recalls : array
        For each path, then popularity, then the low-rank score: the share of the hidden links that
        it alone put in the top 20.
    examples : int
        The number of links that were hidden to learn from.
    importances : dict
        The recall and the summed weight of each of those, by its name, the best first.
    """

    question: Question
    paths: list[Path]
    votes: list[float]
    weights: Doubles
    items: Rows
    factors: Floats
    confidence: float = 10
    recalls: Doubles = field(default_factory=lambda: np.zeros(0))
    examples: int = 0
    importances: dict[str, tuple[float, float]] = field(default_factory=dict)
    title: str = ""
    is_stale: bool = False
    """Whether nodes that have no factors have since got links."""

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Ranker:
        """Return the ranker whose fields a model file holds."""
        return replace(cls(**state), question=Question(*state["question"]))

    def keeping(self, kept: Mask) -> Ranker:
        """Return this ranker with only some of its paths."""
        signals = np.r_[kept.repeat(PER_PATH), np.ones(len(OTHER_PRIORS), bool)]
        paths, votes = [*compress(self.paths, kept)], [*compress(self.votes, kept)]
        weights, recalls = self.weights[signals], self.recalls[np.r_[kept, True, True]]
        return replace(self, paths=paths, votes=votes, weights=weights, recalls=recalls)

    def in_words(self, network: Network) -> Ranker:
        """Return this ranker with its `title` and `importances`."""
        (step, kind), own = self.question, PER_PATH * len(self.paths)
        names = [draw_path(network, kind, path) for path in self.paths]
        names += ["popularity", "low-rank factors of the relation"]
        sums = np.add.reduceat(self.weights[:-1], [*range(0, own + 1, PER_PATH), own + LOW_RANK])
        sums[-2] = self.weights[own]
        figures = zip(self.recalls.tolist(), sums.tolist(), strict=True)
        ranked = sorted(zip(names, figures, strict=True), key=lambda pair: -pair[1][0])
        title = f"{draw_path(network, kind, (step,))}, from {counted(self.examples, 'hidden link')}"
        return replace(self, title=title, importances=dict(ranked))

    def kernel(self, network: Network, way: Path = ()) -> _core.retrieval.Ranker:
        """Return the kernel, for askers that reach nodes of the asking type along `way`."""
        wanted = np.isin(np.arange(len(network.type_names)), network.leads_to(*self.question))
        return _core.retrieval.Ranker(
            (*way, self.question.step),
            wanted.tolist(),
            [way + path for path in self.paths],
            (self.votes, self.weights.tolist()),
            popular_nodes(network, self.question),
            (self.items, self.factors, self.confidence),
        )

    def __repr__(self) -> str:
        rows = [(*figures, name) for name, figures in self.importances.items()]
        table = format_table(["Recall@20 alone", "weight", "signal"], rows)
        return f"What predicts {as_plain_text(self.title)}\n{table}"


def popular_nodes(network: Network, question: Question) -> Rows:
    """Return the nodes that a question's links lead to, those with most links first."""
    links = network.index.degrees(network.inverse(question.step))
    rows = np.flatnonzero((links > 0) & np.isin(network.type_codes, network.leads_to(*question)))
    return rows[np.argsort(~links[rows], kind="stable")].astype(np.uint32)
