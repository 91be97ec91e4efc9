"""Labels: on published splits with node features, and from `predict` with its confidences."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from benches.harness import DATA, Row, table
from benches.hine_accuracy import DATASETS, SEEDS, load, micro_f1

# The kind of F1, the kinds of features, and a self-supervised graph neural network's figure.
PUBLISHED = {
    "heco-acm": ("macro", ("no", "sparse", "dense"), "AdaMEOW", 0.912),
    "planetoid-cora": ("micro", ("no", "sparse", "dense", "shuffled"), "GraphMAE", 0.842),
    "heco-aminer": ("macro", ("no",), "HeCo", 0.745),
}
FLOORS = {
    ("heco-acm", "sparse"): 0.91,
    ("heco-acm", "dense"): 0.91,
    ("planetoid-cora", "sparse"): 0.818,
    ("planetoid-cora", "dense"): 0.818,
    ("planetoid-cora", "shuffled"): 0.71,
    ("heco-aminer", "no"): 0.76,
}


def with_features(dataset: str, kind: str):
    """Return a graph with its word counts, a dense SVD of them, or another node's counts."""
    from scipy import sparse
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import Normalizer

    import hine

    folder = DATA / dataset
    graph = hine.read_graph(folder / "edges.tsv.gz", nodes=folder / "nodes.tsv.gz")
    if kind == "no":
        return graph
    file = np.load(folder / "features.npz")
    counts = sparse.csr_array((file["data"], file["indices"], file["indptr"]), file["shape"])
    if kind == "dense":
        steps = TfidfTransformer(), TruncatedSVD(128, random_state=0), Normalizer()
        counts = make_pipeline(*steps).fit_transform(counts)
    ids = np.random.default_rng(0).permutation(file["ids"]) if kind == "shuffled" else file["ids"]
    return graph.with_features(counts, ids.tolist())


def published_f1(dataset: str, kind: str, average: str) -> float:
    """Fit a softmax on each split's train part, tune it on the valid part, and score the test."""
    import pandas
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import f1_score

    import hine
    from hine._utils.arrays import centred_units

    labels = pandas.Series({node: label for node, label, *_ in table(dataset, "labels")})
    splits = pandas.read_table(DATA / dataset / "splits.tsv.gz", dtype=str)
    graph, scores = with_features(dataset, kind), []
    for seed in SEEDS:
        vectors = hine.HINE(seed=seed).fit_transform(graph)[labels.index.tolist()]
        frame = pandas.DataFrame(centred_units(np.array(vectors)), labels.index)
        for _, split in splits.groupby("split"):
            train, valid, test = (
                (frame.loc[nodes := split.node[split.part == part]], labels[nodes])
                for part in ("train", "valid", "test")
            )
            penalties = 10, 1, 0.1, 0.01
            fits = [LogisticRegression(alpha=each, max_iter=300).fit(*train) for each in penalties]
            best = fits[np.argmax([fit.score(*valid) for fit in fits])]
            scores.append(f1_score(test[1], best.predict(test[0]), average=average))
    return np.mean(scores)


def predict_rows(dataset: str) -> Iterator[Row]:
    """Give each node as many of its likeliest labels as it truly has, as `micro_f1` does."""
    import hine
    from hine.evaluate.labelled import Labelled

    graph, labels = load(dataset)
    ids, figures = graph.ids[Labelled.match(graph.nodes, labels).rows], []
    for seed in SEEDS:
        known, asked = np.split(np.random.default_rng(seed).permutation(ids), [len(ids) // 20])
        model = hine.HINE(seed=seed).fit(graph, {node: labels[node] for node in known})
        chances, wanted = model.predict_proba(asked), [labels[node] for node in asked]
        ranked = np.array(model.classes_)[np.argsort(-chances, axis=1)]
        right = sum(
            len({*own} & {*best[: len(own)]}) for own, best in zip(wanted, ranked, strict=True)
        )
        plain = micro_f1(hine.HINE(seed=seed).fit(graph), labels) / 100
        figures.append([right / sum(map(len, wanted)), plain, chances.max(axis=1).mean()])
    f1, plain, confidence = np.mean(figures, axis=0)
    peer = "a classifier on the vectors"
    yield Row(f"predict, {dataset}", "%", 100 * f1, peer, 100 * plain, 1 - 0.005 / plain)
    if all(len(labels[node]) == 1 for node in ids):
        gap = 100 * abs(confidence - f1)
        yield Row(f"Confidence less accuracy, {dataset}", "points", gap, "limit", 5, 1, True)


def rows() -> Iterator[Row]:
    for dataset, (average, kinds, network, published) in PUBLISHED.items():
        for kind in kinds:
            name = f"{dataset}, {average} F1, {kind} features"
            found = published_f1(dataset, kind, average)
            yield Row(
                name,
                "%",
                100 * found,
                network,
                100 * published,
                FLOORS.get((dataset, kind), 0) / published,
            )
    for dataset in [*DATASETS, "wikipedia-pos"]:
        yield from predict_rows(dataset)
