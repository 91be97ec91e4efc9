"""HINE's time and memory as graphs grow, on all threads.

The graphs are synthetic, with ten edges a node. Set ``HINE_LARGEST=1e7`` to leave out the one of
100 million edges.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from benches.harness import DATA, Row, measure, peak_gigabytes, seconds


def fit(edges: int | str, parameters: dict | None = None) -> tuple[float, float, int]:
    """Return microseconds an edge, the process's peak memory and the edges."""
    import hine

    if isinstance(edges, str):
        graph = hine.read_graph(edges)
    else:
        graph = hine.datasets.bibliography(edges // 10, edges)[0]
    return (
        1e6 * seconds(lambda: hine.HINE(**parameters or {}).fit(graph)) / graph.n_edges,
        peak_gigabytes(),
        graph.n_edges,
    )


def rows() -> Iterator[Row]:
    small, medium, crawl = measure(fit, 10**6), measure(fit, 10**7), measure(fit, DATA / "cnr-2000")
    yield Row("cnr-2000, time an edge", "µs", crawl[0], "1M edges", small[0], 1 / 2.5, True)
    yield Row("cnr-2000, peak memory", "GB", crawl[1], "limit", 2, 1, True)
    yield Row("10M edges, time an edge", "µs", medium[0], "1M edges", small[0], 1 / 2.5, True)
    yield Row("10M edges, peak memory", "GB", medium[1], "limit", 2, 1, True)
    if float(os.environ.get("HINE_LARGEST", 1e8)) >= 1e8:
        large = measure(fit, 10**8)
        yield Row("100M edges, time an edge", "µs", large[0], "10M edges", medium[0], 1 / 1.5, True)
        yield Row("100M edges, peak memory", "GB", large[1], "limit", 16, 1, True)
