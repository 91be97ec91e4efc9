"""GraRep on BlogCatalog against gensim's DeepWalk, and both factorisations on two threads.

gensim is timed on 3,000 walks, and its time is scaled to ten walks a node.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator

from benches.harness import DATA, Row, measure, peak_gigabytes, seconds
from benches.skipgram import LENGTH, export, gensim_tokens

DATASET = DATA / "blogcatalog"


def fit(method: str, threads: int) -> tuple[float, float, int]:
    """Return the seconds and gigabytes of a default fit, and the number of nodes."""
    import hine

    graph, model = hine.read_graph(DATASET), getattr(hine, method)(threads=threads)
    return seconds(lambda: model.fit(graph)), peak_gigabytes(), graph.n_nodes


def rows() -> Iterator[Row]:
    fits = {(name, n): measure(fit, name, n) for name in ("GraRep", "HOPE") for n in (1, 2)}
    time, memory, nodes = fits["GraRep", 1]
    with tempfile.TemporaryDirectory() as folder:
        measure(export, DATASET, folder, 3000)
        theirs = 10 * nodes * LENGTH / measure(gensim_tokens, folder, 1, peer="common")
    yield Row("GraRep, 4 steps", "s", time, "gensim DeepWalk", theirs, lower_is_better=True)
    yield Row("GraRep, peak memory", "GB", memory, "limit", 2, lower_is_better=True)
    for name in "GraRep", "HOPE":
        two, one = fits[name, 2][0], fits[name, 1][0]
        yield Row(f"{name}, two threads", "s", two, "one thread", one, 1.7, lower_is_better=True)
