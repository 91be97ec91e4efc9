"""Node classification, by the protocol of section 4.3 of the HINE paper."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from hine._core import ThreadPool
from hine._utils.arrays import Doubles, Mask, one_blas_thread
from hine._utils.display import progress
from hine._utils.parameters import Integer, OneOf, require, require_share
from hine.embedding import Embedding
from hine.errors import InputError, ParameterError
from hine.evaluate.checks import embedding_of, require_unseen
from hine.evaluate.labelled import Labelled, Missing
from hine.evaluate.results import Results, summarise
from hine.graph.labels import Labels
from hine.models import Estimator
from hine.models.regression import fit_one_vs_rest

type Protocol = Literal["threshold", "top-k"]
PROTOCOLS = {
    "threshold": "the classifier is not told how many labels a test node has",
    "top-k": "the classifier is told how many labels each test node has, as in the literature",
}
SHARES = (0.01, 0.05, 0.1, 0.5)


def classification(
    embedding: Embedding | Estimator,
    labels: Labels,
    *,
    train: float | Iterable[float] | None = None,
    runs: int = 10,
    protocol: Protocol = "threshold",
    type: str | None = None,
    missing: Missing = "error",
    seed: int = 0,
    threads: int | None = None,
) -> Results:
    """Train one-vs-rest logistic regression on some labelled nodes, and score it on the others.

    Parameters
    ----------
    embedding : Embedding or fitted model
    labels : mapping
        Each node's label, or list of labels.
    train : float or list of float, optional
        The shares of the labelled nodes to train on. By default, those of 1%, 5%, 10% and 50%
        that hold two nodes or more.
    runs : int
        Random splits for each share. They depend on the labelled ids and `seed` alone.
    protocol : {"threshold", "top-k"}
        "threshold" gives a node its best class and, if some training node has several labels,
        every other with a probability above ½. "top-k" gives it its k best classes, k being its
        true number of labels. They agree where each node has one label.
    type : str, optional
        Score the nodes of this type only.
    missing : {"error", "zeros", "drop"}
        What to do about labelled nodes that have no vector.
    threads : int, optional

    Returns
    -------
    Results
        A row for each share: the mean of `micro_f1`, `macro_f1` and `exact_match`, and their
        standard deviations over the runs as `micro_f1_std` and so on.
    """
    require_unseen(embedding, labels)
    embedding = embedding_of(embedding)
    labelled = Labelled.match(embedding.nodes, labels, type, missing)
    task = Classification.plan(labelled, train, runs, protocol, seed)
    rows = [{"type": type or "all"} | row for row in task.score(embedding, threads)]
    return Results("Node classification", task.describe(), rows, task.settings())


@dataclass(frozen=True)
class Classification:
    """Checked settings, under which any number of embeddings can be scored alike."""

    labelled: Labelled
    shares: list[float]
    runs: int
    protocol: Protocol
    seed: int

    @classmethod
    def plan(
        cls,
        labelled: Labelled,
        train: float | Iterable[float] | None,
        runs: int,
        protocol: Protocol,
        seed: int,
    ) -> Classification:
        """Check the settings against the labelled nodes."""
        require("protocol", protocol, OneOf(*PROTOCOLS))
        require("runs", runs, Integer(1))
        require("seed", seed, Integer(0))
        nodes = len(labelled.rows)
        if train is None:
            train = [share for share in SHARES if share * nodes >= 2] or SHARES[-1]
        shares = list(dict.fromkeys(train)) if isinstance(train, Iterable) else [train]
        if not shares:
            raise ParameterError("train must hold at least one share")
        for share in shares:
            require_share("train", share)
            if share * nodes < 1:
                raise InputError(f"a share of {share} of {nodes:,} labelled nodes holds no node")
        return cls(labelled, [*map(float, shares)], int(runs), protocol, int(seed))

    def score(self, embedding: Embedding, threads: int | None) -> list[dict[str, Any]]:
        """Return one row of means and spreads for each share."""
        from multiprocessing.pool import ThreadPool as Executor

        Estimator.parameters["threads"].check("threads", threads)
        features, truth = self.labelled.features(embedding), self.labelled.truth

        def run(split: tuple[float, int]) -> dict[str, float]:
            order = np.random.default_rng([split[1], self.seed]).permutation(len(truth))
            known, unknown = np.split(order, [int(split[0] * len(truth))])
            weights, intercepts = fit_one_vs_rest(features[known], truth[known])
            margins = features[unknown] @ weights + intercepts
            counts = label_counts(self.protocol, margins, truth[known], truth[unknown])
            return metrics(truth[unknown], best_classes(margins, counts))

        splits = [(share, number) for share in self.shares for number in range(self.runs)]
        scores = []
        with (
            one_blas_thread(),
            Executor(min(ThreadPool(threads).threads, len(splits))) as pool,
            progress("classifying", len(splits)) as advance,
        ):
            for scored in pool.imap(run, splits):
                scores.append(scored)
                advance(1)
        return [
            {"train": share} | summarise(scores[at * self.runs :][: self.runs])
            for at, share in enumerate(self.shares)
        ]

    def describe(self) -> list[str]:
        """Return the notes that go above a table of these scores."""
        protocol = f"Protocol: {self.protocol} ({PROTOCOLS[self.protocol]})."
        return [*self.labelled.describe(), protocol, f"Means of {self.runs} runs."]

    def settings(self) -> dict[str, Any]:
        """Return what a file of these scores must state."""
        return {
            "protocol": self.protocol,
            "runs": self.runs,
            "seed": self.seed,
            "missing_nodes": self.labelled.absent,
        }


def label_counts(protocol: Protocol, margins: Doubles, known: Mask, unknown: Mask) -> Any:
    """Return how many labels to give each test node. Only "top-k" looks at their true labels."""
    if protocol == "top-k":
        return unknown.sum(axis=1)
    if known.sum() == len(known):
        return np.ones(len(margins), int)
    return np.maximum((margins > 0).sum(axis=1), 1)


def best_classes(margins: Doubles, counts: Any) -> Mask:
    """Mark exactly `counts` classes in each row, those of the largest margins."""
    most = counts.max()
    if most == 1:
        order = margins.argmax(axis=1, keepdims=True)
    else:
        order = np.argsort(-margins, axis=1, kind="stable")[:, :most]
    predicted = np.zeros(margins.shape, bool)
    np.put_along_axis(predicted, order, np.arange(most) < counts[:, None], axis=1)
    return predicted


def metrics(truth: Mask, predicted: Mask) -> dict[str, float]:
    """Return Micro-F1 (Eq. 11), Macro-F1 (Eq. 12) and Exact Match (Eq. 13)."""
    hits = 2 * (truth & predicted).sum(axis=0)
    sizes = truth.sum(axis=0) + predicted.sum(axis=0)
    return {
        "micro_f1": float(hits.sum() / max(sizes.sum(), 1)),
        "macro_f1": float(np.mean(hits / np.maximum(sizes, 1))),
        "exact_match": float(np.mean((truth == predicted).all(axis=1))),
    }
