"""HINE's accuracy, with one set of defaults, beside the figures that it is to reach.

Micro-F1 is in percent, with 5% of the labels known and each node's number of labels given, over
five splits and three seeds.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from statistics import fmean

from benches.harness import DATA, Row, measure
from benches.hine_speed import neighbour_lists

# Each dataset's floor, and its goal.
DATASETS = {
    "academic": (96.5, 97.0),
    "acm": (79.5, 81.0),
    "aminer": (83.0, 85.0),
    "cora": (81.5, 83.0),
    "cora-authors": (54.0, 57.0),
    "dblp-citations": (85.5, 86.5),
    "foursquare": (40.0, 43.0),
    "imdb": (50.5, 53.0),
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


def start_of(graph, seed: int = 0):
    """Return the start of a default fit, and the vectors that it clusters."""
    from hine.shards import Shard

    from hine._core import ThreadPool
    from hine.models.hine import starts
    from hine.models.hine.tokens import token_shards

    shards, _ = token_shards(ThreadPool(), graph, "damped", None, None, None)
    start = starts.Start(shards, Shard(shards.whole).degrees, seed)
    return start, starts.landmark_vectors(start)


def classification_rows() -> Iterator[Row]:
    import hine

    full, half, starts = [], [], []
    for dataset, (floor, goal) in DATASETS.items():
        graph, labels = load(dataset)
        fits = [hine.HINE(seed=seed).fit_transform(graph) for seed in SEEDS]
        full.append(fmean(micro_f1(fit, labels) for fit in fits))
        half.append(fmean(micro_f1(fit, labels, 0.025) for fit in fits))
        vectors = (start_of(graph, seed)[1] for seed in SEEDS)
        starts.append(fmean(micro_f1(hine.Embedding(graph.nodes, x), labels) for x in vectors))
        yield Row(f"{dataset} (goal {goal})", "", full[-1], "floor", floor)
    yield Row("Mean", "", fmean(full), "floor", 71.8)
    yield Row("Mean", "", fmean(full), "goal", 74.0)
    yield Row("Mean with half the labels", "", fmean(half), "goal", 72.0)
    yield Row("Mean, less the start's", "points", fmean(full) - fmean(starts), "goal", 2.0)
    graph, labels = load("blogcatalog")
    scores = [micro_f1(hine.HINE(seed=seed).fit(graph), labels, 0.1) for seed in SEEDS]
    yield Row("blogcatalog, 10% of the labels", "", fmean(scores), "goal", 37.5)


def link_rows() -> Iterator[Row]:
    import hine
    from hine.evaluate import score_split, split_links

    for dataset in ("pubmed", "lastfm"):
        split, best = split_links(hine.read_graph(DATA / dataset), 0.2), {}
        for method in (hine.HINE, hine.DeepWalk, hine.LINE):
            scores = score_split(method().fit(split.train), split).rows
            best[method.__name__] = max(row["auc"] for row in scores if row["relation"] == "(mean)")
        for peer in ("DeepWalk", "LINE"):
            yield Row(f"Link AUC, {dataset}", "", best["HINE"], f"our {peer}", best[peer])


def lda_top_nodes(dataset: str) -> list[list[str]]:
    import tomotopy

    model = tomotopy.LDAModel(k=128, seed=0)
    for words in neighbour_lists(dataset).values():
        model.add_doc(words)
    model.train(100, workers=1)
    return [[word for word, _ in model.get_topic_words(k, 10)] for k in range(128)]


def coherence_rows() -> Iterator[Row]:
    import numpy as np

    import hine
    from hine._utils.sparse import to_scipy
    from hine.models.hine.dimensions import coherence
    from hine.models.hine.starts import k_means

    found = {"HINE": [], "the start's clusters": [], "tomotopy LDA": []}
    for dataset in ("cora-authors", "dblp-citations", "imdb"):
        graph, _ = load(dataset)
        start, vectors = start_of(graph)
        tokens, clusters = start.shards.whole, k_means(start, vectors, 128, 0).columns
        heaviest = np.argsort(-to_scipy(tokens).sum(axis=1))
        topics = measure(lda_top_nodes, dataset, peer="common")
        values = [
            [dimension.coherence for dimension in hine.HINE().fit(graph).dimensions()],
            [coherence(tokens, heaviest[clusters[heaviest] == k][:10]) for k in range(128)],
            [coherence(tokens, map(graph.nodes.get, topic)) for topic in topics],
        ]
        for means, each in zip(found.values(), values, strict=True):
            means.append(np.nanmean(each))
    ours = 1 + fmean(found.pop("HINE"))
    for peer, means in found.items():
        yield Row("1 + mean coherence, three datasets", "", ours, peer, 1 + fmean(means))


def guidance_rows() -> Iterator[Row]:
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
            model = OneVsRestClassifier(LogisticRegression(C=10, solver="liblinear"))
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
            model = hine.HINE(seed=seed).fit(
                graph, dict(zip(graph.ids[nodes[known]], truth[known], strict=True))
            )
            guessed = [*model.predict(graph.ids[nodes[rest]]).values()]
            figures.append(
                [
                    accuracy(joined, known, late),
                    accuracy(refit, known, late),
                    100 * np.mean(guessed == truth[rest]),
                    accuracy(refit, known, rest),
                ]
            )
        new, refitted, predicted, plain = np.mean(figures, axis=0)
        yield Row(
            f"Nodes from transform, {dataset}", "", new, "a refit, less 2 points", refitted - 2
        )
        yield Row(f"predict, {dataset}", "", predicted, "a classifier on plain vectors", plain)


def rows() -> Iterator[Row]:
    for group in (classification_rows, guidance_rows, coherence_rows, link_rows):
        yield from group()
