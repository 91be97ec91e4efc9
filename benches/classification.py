"""Node classification beside the plain scikit-learn loop, on the same splits of cora-authors."""

from __future__ import annotations

from collections.abc import Iterator

from benches.harness import DATA, Row, measure, seconds

RUNS = 4


def timings(share: float) -> tuple[float, float]:
    """Return the seconds that hine takes on all cores, and that the plain loop takes."""
    import numpy as np
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import accuracy_score, f1_score
    from sklearn.multiclass import OneVsRestClassifier

    import hine
    from hine.evaluate import classification
    from hine.evaluate.labelled import Labelled
    from hine.io import read_labels

    embedding = hine.HINE().fit(hine.read_graph(DATA / "cora-authors")).embedding_
    labels = read_labels(DATA / "cora-authors")
    labelled = Labelled.match(embedding.nodes, labels)
    features, classes = labelled.features(embedding), labelled.truth.argmax(axis=1)

    def plain() -> None:
        for run in range(RUNS):
            order = np.random.default_rng(run).permutation(len(classes))
            known, unknown = np.split(order, [int(share * len(classes))])
            model = OneVsRestClassifier(LogisticRegression(alpha=0.1))
            predicted = model.fit(features[known], classes[known]).predict(features[unknown])
            for average in ("micro", "macro"):
                f1_score(classes[unknown], predicted, average=average)
            accuracy_score(classes[unknown], predicted)

    ours = seconds(lambda: classification(embedding, labels, train=share, runs=RUNS))
    return ours, seconds(plain)


def rows() -> Iterator[Row]:
    for share in (0.05, 0.5):
        ours, theirs = measure(timings, share)
        name = f"Classifying cora-authors from {share:.0%} of its labels, {RUNS} runs, all cores"
        yield Row(name, "s", ours, "scikit-learn's loop", theirs, 2, lower_is_better=True)
