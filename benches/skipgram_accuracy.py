"""The accuracy of LINE and the walk methods, beside that of the original programs.

The originals' figures are from an earlier measurement, under the same protocol. Micro-F1 is scored
as in `hine_accuracy`, here with one seed.
"""

from __future__ import annotations

from collections.abc import Iterator
from statistics import fmean

from benches.harness import DATA, Row
from benches.hine_accuracy import DATASETS, load, micro_f1

# A method, its parameters, the original, and that one's score on BlogCatalog.
BLOGCATALOG = [
    ("LINE", {"order": 1, "samples": 10**8}, "the authors' C++", 32.4),
    ("LINE", {"order": 2, "samples": 10**8}, "the authors' C++", 30.8),
    ("LINE", {"dim": 256, "samples": 10**8}, "the authors' C++", 33.1),
    ("DeepWalk", {}, "gensim", 33.4),
    ("Node2Vec", {"q": 4}, "gensim", 31.7),
]
GENSIM_MEAN = 68.3


def score(model, dataset: str, train: float = 0.05) -> float:
    graph, labels = load(dataset)
    return micro_f1(model.fit(graph), labels, train)


def rows() -> Iterator[Row]:
    import hine

    for method, parameters, original, theirs in BLOGCATALOG:
        model = getattr(hine, method)(**parameters)
        ours = score(model, "blogcatalog", 0.1)
        yield Row(f"{model} on blogcatalog", "", ours, f"{original}, less 0.5", theirs - 0.5)

    plain, typed = (
        fmean(score(method(), dataset) for dataset in DATASETS)
        for method in (hine.DeepWalk, hine.Metapath2Vec)
    )
    yield Row("DeepWalk, mean of eight", "", plain, "gensim, less 0.3", GENSIM_MEAN - 0.3)
    yield Row("Metapath2Vec, mean of eight", "", typed, "gensim DeepWalk", GENSIM_MEAN)

    variants, lastfm = (
        [hine.LINE(), hine.LINE(edge_sampling=False)],
        hine.read_graph(DATA / "lastfm"),
    )
    ours, theirs = (score(model, "wikipedia-pos", 0.1) for model in variants)
    yield Row("LINE on wikipedia-pos", "", ours, "LINE-SGD", theirs)
    ours, theirs = (
        max(row["auc"] for row in scores.rows if row["relation"] == "(mean)")
        for scores in (hine.evaluate.link_prediction(model, lastfm) for model in variants)
    )
    yield Row("LINE on lastfm, link AUC", "", ours, "LINE-SGD", theirs)
