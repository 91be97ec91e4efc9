"""HINE's sweeps beside tomotopy's LDA, and its whole fit beside gensim's DeepWalk.

A rate of sweeps is the best of three runs, for both, since a virtual machine can be slow to hand
out fresh memory. gensim is timed on one walk from a tenth of the nodes, and scaled to ten from all.
"""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterator

from benches.harness import DATA, Row, measure, seconds, table

DATASET = "cora-authors"


def neighbour_lists(dataset: str) -> dict[str, list[str]]:
    """Return each node's distinct neighbours: the documents that LDA sees."""
    lists = defaultdict(dict)
    for source, target, *_ in table(dataset):
        lists[source][target] = lists[target][source] = None
    return {node: list(others) for node, others in lists.items()}


def our_sweeps(dim: int) -> float:
    """Return tokens a second over the thirty sweeps (θ, z and η) of a default fit."""
    from hine.models.hine.chain import Chain

    import hine

    step, times, tokens = Chain.step, [], []

    def timed(chain, *arguments):
        times.append(seconds(lambda: step(chain, *arguments)))
        tokens.append(chain.tokens)

    Chain.step = timed
    hine.HINE(dim=dim, threads=1).fit(hine.read_graph(DATA / DATASET))
    return sum(tokens) / sum(times)


def lda_sweeps(dim: int) -> float:
    import tomotopy

    model = tomotopy.LDAModel(k=dim, seed=0)
    model.optim_interval = 0
    for words in neighbour_lists(DATASET).values():
        model.add_doc(words)
    model.train(1, workers=1)
    return 30 * model.num_words / seconds(lambda: model.train(30, workers=1))


def our_fit(threads: int) -> float:
    import hine

    graph = hine.read_graph(DATA / DATASET)
    return seconds(lambda: hine.HINE(threads=threads).fit(graph), 3)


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
    alone = measure(our_fit, 1)
    yield Row(
        "A default fit", "s", alone, "gensim DeepWalk", measure(gensim_fit, peer="common"), 50, True
    )
