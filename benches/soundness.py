"""Whether a default fit keeps its dimensions in use, on dense graphs and beside a fringe."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from benches.harness import DATA, Row
from benches.hine_accuracy import load, micro_f1

DENSE = ("films", "amazon", "lastfm", "blogcatalog", "wikipedia-pos")
SPARSE = ("pubmed", "cora", "cora-authors", "imdb")


def health_rows(dataset: str) -> Iterator[Row]:
    from scipy.stats import entropy

    import hine

    model = hine.HINE().fit(hine.read_graph(DATA / dataset))
    shares = np.array([each.share for each in model.dimensions(top=1)])
    pairs = np.random.default_rng(0).choice(model.embedding_.vectors, (2, 100_000))
    yield Row(f"{dataset}, dimensions in effective use", "", np.exp(entropy(shares)), "floor", 40)
    yield Row(f"{dataset}, empty dimensions", "", np.sum(shares == 0), "limit", 6, 1, True)
    cosine = np.median(np.vecdot(*pairs))
    yield Row(
        f"{dataset}, 1 + median cosine of random pairs", "", 1 + cosine, "limit", 1.5, 1, True
    )


def fringe_rows() -> Iterator[Row]:
    import hine

    graph, labels = load("cora")
    old = np.random.default_rng(0).choice(graph.ids[graph.types == "paper"], (2, 1000)).tolist()
    papers, words = ([f"new {kind} {n}" for n in range(10_000)] for kind in ("paper", "word"))
    fringes = {
        "1,000 stars": (papers[:1000] * 3, words[:3000], "has_word", "word"),
        "10,000 pairs": (papers, words, "has_word", "word"),
        "a chain of 10,000": (papers, old[0][:1] + papers[:-1], "cites", "paper"),
        "1,000 relations of one edge": (*old, words[:1000], "paper"),
    }
    alone = micro_f1(hine.HINE().fit(graph), labels)
    for name, (sources, targets, relations, kind) in fringes.items():
        fringe = hine.Graph.from_edges(
            sources, targets, relations=relations, source_types="paper", target_types=kind
        )
        found = micro_f1(hine.HINE().fit(graph.union(fringe)), labels)
        yield Row(f"Micro-F1 on cora with {name}", "%", found, "cora alone", alone, 1 - 2.5 / alone)


def rows() -> Iterator[Row]:
    for dataset in DENSE + SPARSE:
        yield from health_rows(dataset)
    yield from fringe_rows()
