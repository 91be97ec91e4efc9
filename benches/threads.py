"""Each trainer on two threads against one: the best of five fits each, taken in turns."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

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


def fits(method: str, dataset: str, parameters: dict) -> list[float]:
    """Return the seconds on one thread, and on two."""
    import hine

    graph = hine.read_graph(DATA / dataset)
    models = [getattr(hine, method)(threads=threads, **parameters) for threads in (1, 2)]
    turns = [[seconds(partial(model.fit, graph)) for model in models] for _ in range(5)]
    return [min(times) for times in zip(*turns, strict=True)]


def rows() -> Iterator[Row]:
    for method, dataset, parameters in WORK:
        one, two = measure(fits, method, dataset, parameters)
        yield Row(f"{method} on {dataset}", "s", two, "one thread", one, 1.7, lower_is_better=True)
