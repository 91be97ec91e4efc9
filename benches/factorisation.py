"""GraRep on BlogCatalog against gensim's DeepWalk.

gensim is timed on 3,000 walks, and its time is scaled to ten walks a node.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator

from benches.harness import DATA, Row, measure, peak_gigabytes, seconds
from benches.skipgram import LENGTH, export, gensim_tokens

DATASET = DATA / "blogcatalog"


def fit() -> tuple[float, float, int]:
    """Return the seconds and gigabytes of a default fit, and the number of nodes."""
    import hine

    graph, model = hine.read_graph(DATASET), hine.GraRep(threads=1)
    return seconds(lambda: model.fit(graph)), peak_gigabytes(), graph.n_nodes


def rows() -> Iterator[Row]:
    time, memory, nodes = measure(fit)
    with tempfile.TemporaryDirectory() as folder:
        measure(export, DATASET, folder, 3000)
        theirs = 10 * nodes * LENGTH / measure(gensim_tokens, folder, 1, peer="common")
    yield Row("GraRep, 4 steps", "s", time, "gensim DeepWalk", theirs, lower_is_better=True)
    yield Row("GraRep, peak memory", "GB", memory, "limit", 2, lower_is_better=True)
