"""HINE's accuracy, with one set of defaults, beside the figures that it is to reach.

Micro-F1 is in percent, with 5% of the labels known and each node's number of labels given, over
five splits and three seeds.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from statistics import fmean

from benches.harness import DATA, Row

# The figure of gensim's DeepWalk, with 10 walks of 80 and a window of 10.
DATASETS = {
    "academic": 96.9,
    "acm": 78.7,
    "aminer": 82.0,
    "cora": 68.4,
    "cora-authors": 51.0,
    "dblp-citations": 80.8,
    "foursquare": 38.8,
    "imdb": 49.7,
}
SEEDS = range(3)


@cache
def load(dataset: str):
    import hine

    return hine.read_graph(DATA / dataset), hine.io.read_labels(DATA / dataset)


def micro_f1(embedding, labels, train: float = 0.05) -> float:
    from hine.evaluate import classification

    scores = classification(embedding, labels, train=train, runs=5, protocol="top-k")
    return 100 * scores.row(train=train)["micro_f1"]


def classification_rows() -> Iterator[Row]:
    import hine

    scores = []
    for dataset, deepwalk in DATASETS.items():
        graph, labels = load(dataset)
        scores.append(fmean(micro_f1(hine.HINE(seed=seed).fit(graph), labels) for seed in SEEDS))
        yield Row(dataset, "%", scores[-1], "gensim DeepWalk", deepwalk)
    yield Row("Mean", "%", fmean(scores), "floor", 73.2)
    graph, labels = load("blogcatalog")
    scores = [micro_f1(hine.HINE(seed=seed).fit(graph), labels, 0.1) for seed in SEEDS]
    yield Row("blogcatalog, 10% of the labels", "%", fmean(scores), "gensim DeepWalk", 33.4)


def new_node_rows() -> Iterator[Row]:
    import numpy as np
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.preprocessing import normalize

    import hine

    for dataset in ("cora-authors", "acm", "dblp-citations"):
        graph, labels = load(dataset)
        nodes, truth = np.array([*map(graph.nodes.get, labels)]), np.array([*labels.values()])[:, 0]

        def accuracy(vectors, known, asked, nodes=nodes, truth=truth):
            features = normalize(vectors[nodes])
            features = normalize(features - features.mean(axis=0))
            model = OneVsRestClassifier(LogisticRegression(alpha=0.1))
            return 100 * model.fit(features[known], truth[known]).score(
                features[asked], truth[asked]
            )

        figures = []
        for seed in SEEDS:
            order = np.random.default_rng(seed).permutation(len(nodes))
            known, rest = np.split(order, [len(nodes) // 20])
            late = rest[: len(nodes) // 10]
            hidden = np.isin(np.arange(graph.n_nodes), nodes[late])
            refit = hine.HINE(seed=seed).fit_transform(graph).vectors
            model, joined = hine.HINE(seed=seed).fit(graph.select(nodes=~hidden)), refit.copy()
            arrivals = graph.select(edges=hidden[graph.sources] | hidden[graph.targets])
            joined[~hidden], joined[hidden] = (
                model.embedding_.vectors,
                model.transform(arrivals).vectors,
            )
            figures.append([accuracy(joined, known, late), accuracy(refit, known, late)])
        new, refitted = np.mean(figures, axis=0)
        yield Row(
            f"Nodes from transform, {dataset}", "", new, "a refit, less 2 points", refitted - 2
        )


def rows() -> Iterator[Row]:
    yield from classification_rows()
    yield from new_node_rows()
