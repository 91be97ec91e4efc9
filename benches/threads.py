"""Each trainer on two threads against one: the best of four fits each."""

from __future__ import annotations

from collections.abc import Iterator

from benches.harness import DATA, Row, measure, seconds

WORK = [
    ("HINE", "cora-authors", {}),
    ("HINE", "dbis", {}),
    ("LINE", "blogcatalog", {"samples": 2 * 10**7}),
    ("GraphFactorization", "blogcatalog", {"samples": 5 * 10**7}),
    ("DeepWalk", "blogcatalog", {"walks": 3}),
    ("Node2Vec", "blogcatalog", {"walks": 3, "q": 4}),
    ("Metapath2Vec", "imdb", {"walks": 3}),
    ("TransE", "wn18rr", {"epochs": 15}),
    ("TransH", "wn18rr", {"epochs": 15}),
    ("TransR", "wn18rr", {"epochs": 4}),
    ("PTransE", "fb15k-237", {"epochs": 15}),
    ("GraRep", "blogcatalog", {}),
    ("HOPE", "blogcatalog", {}),
]


def fit(method: str, dataset: str, parameters: dict) -> float:
    import hine

    graph, model = hine.read_graph(DATA / dataset), getattr(hine, method)(**parameters)
    return seconds(lambda: model.fit(graph), 4)


def rows() -> Iterator[Row]:
    for method, dataset, parameters in WORK:
        two, one = (measure(fit, method, dataset, parameters | {"threads": n}) for n in (2, 1))
        yield Row(f"{method} on {dataset}", "s", two, "one thread", one, 1.7, lower_is_better=True)
