"""HINE's sweeps beside tomotopy's LDA, and its whole fit beside pycleora and gensim's DeepWalk.

A figure is the best of a few runs, for both, since a virtual machine can be slow to hand out fresh
memory. gensim is timed on one walk from a tenth of the nodes, and scaled to ten from all.
"""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benches.harness import DATA, Row, measure, million_node_file, seconds, table

DATASET = "cora-authors"


def neighbour_lists(dataset: str) -> dict[str, list[str]]:
    """Return each node's distinct neighbours: the documents that LDA sees."""
    lists = defaultdict(dict)
    for source, target, *_ in table(dataset):
        lists[source][target] = lists[target][source] = None
    return {node: list(others) for node, others in lists.items()}


def our_sweeps(dim: int) -> float:
    """Return tokens a second over thirty sweeps (θ, z and η)."""
    import hine
    from hine.models.hine.sampler import Sampler

    step, times, tokens = Sampler.step, [], []

    def timed(sampler, *arguments):
        times.append(seconds(lambda: step(sampler, *arguments)))
        tokens.append(sampler.tokens)

    Sampler.step = timed
    hine.HINE(dim=dim, sweeps=30, threads=1).fit(hine.read_graph(DATA / DATASET))
    return sum(tokens) / sum(times)


def lda_sweeps(dim: int) -> float:
    import tomotopy

    model = tomotopy.LDAModel(k=dim, seed=0)
    model.optim_interval = 0
    for words in neighbour_lists(DATASET).values():
        model.add_doc(words)
    model.train(1, workers=1)
    return 30 * model.num_words / seconds(lambda: model.train(30, workers=1))


def our_fit(path: str, repeats: int) -> float:
    import hine

    graph = hine.read_graph(path)
    return seconds(lambda: hine.HINE(threads=1).fit(graph), repeats)


def cleora_fit(path: str) -> float:
    import pycleora

    with Path(path).open(encoding="utf-8") as file:
        lines = (line.replace("\t", " ").strip() for line in islice(file, 1, None))
        graph = pycleora.SparseMatrix.from_iterator(lines, "complex::reflexive::node")
    return seconds(lambda: pycleora.embed(graph, feature_dim=128, num_workers=1))


def gensim_fit() -> float:
    import random

    from gensim.models import Word2Vec

    random.seed(0)
    lists = neighbour_lists(DATASET)
    walks = [[node] for node in random.sample(list(lists), len(lists) // 10)]
    for walk in walks:
        while len(walk) < 80:
            walk.append(random.choice(lists[walk[-1]]))
    model = Word2Vec(vector_size=128, window=10, negative=5, sg=1, min_count=0, workers=1)
    model.build_vocab(walks)
    start = time.perf_counter()
    model.train(walks, total_examples=len(walks), epochs=1)
    return (time.perf_counter() - start) * 10 * len(lists) / len(walks)


def rows() -> Iterator[Row]:
    for dim, target in ((300, 3), (1000, 8)):
        ours = max(measure(our_sweeps, dim) for _ in range(3))
        theirs = max(measure(lda_sweeps, dim, peer="common") for _ in range(3))
        yield Row(
            f"A sweep, dim {dim}", "M tokens/s", ours / 1e6, "tomotopy LDA", theirs / 1e6, target
        )
    ours, theirs = measure(our_fit, DATA / DATASET, 3), measure(gensim_fit, peer="common")
    yield Row(f"A default fit of {DATASET}", "s", ours, "gensim DeepWalk", theirs, 50, True)
    path = million_node_file()
    ours, theirs = measure(our_fit, path, 2), measure(cleora_fit, path, peer="pycleora")
    yield Row("A default fit of the 1M graph", "s", ours, "pycleora", theirs, 5, True)
