"""HINE's time and memory as graphs grow, on all threads.

The graphs are synthetic, with ten edges a node. Set ``HINE_LARGEST=1e7`` to leave out the one of
100 million edges.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from benches.harness import DATA, Row, measure, peak_gigabytes, seconds


def fit(edges: int | str) -> tuple[float, float, int]:
    """Return microseconds an edge, the process's peak memory and the edges."""
    import hine

    if isinstance(edges, str):
        graph = hine.read_graph(edges)
    else:
        graph = hine.datasets.bibliography(edges // 10, edges)[0]
    return (
        1e6 * seconds(lambda: hine.HINE().fit(graph), 1 + (graph.n_edges < 5e7)) / graph.n_edges,
        peak_gigabytes(),
        graph.n_edges,
    )


def fit_with_features() -> tuple[float, float]:
    """Return the seconds and peak memory with 384 noisy numbers for each node."""
    import numpy as np

    import hine

    graph, fields = hine.datasets.bibliography(10**6)
    codes = np.unique([fields.get(node, "") for node in graph.ids], return_inverse=True)[1]
    random = np.random.default_rng(0)
    features = random.standard_normal((graph.n_nodes, 384), np.float32)
    for code in range(codes.max() + 1):
        features[codes == code] += random.normal(0, 0.5, 384).astype(np.float32)
    graph = graph.with_features(features, graph.ids)
    del features
    return seconds(lambda: hine.HINE().fit(graph), 2), peak_gigabytes()


def fit_with_types(count: int) -> float:
    """Return the seconds for 1M edges, between nodes that are given random types."""
    import numpy as np

    import hine

    graph = hine.datasets.bibliography(10**5)[0]
    types = np.random.default_rng(0).integers(count, size=graph.n_nodes).astype(str)
    kinds = {"source_types": types[graph.sources], "target_types": types[graph.targets]}
    graph = hine.Graph.from_edges(graph.sources, graph.targets, relations="link", **kinds)
    return seconds(lambda: hine.HINE().fit(graph), 3)


def rows() -> Iterator[Row]:
    small, medium, crawl = measure(fit, 10**6), measure(fit, 10**7), measure(fit, DATA / "cnr-2000")
    yield Row("cnr-2000, time an edge", "µs", crawl[0], "1M edges", small[0], 1 / 2.5, True)
    yield Row("cnr-2000, peak memory", "GB", crawl[1], "limit", 2, 1, True)
    yield Row("10M edges, time an edge", "µs", medium[0], "1M edges", small[0], 1 / 2.5, True)
    yield Row("10M edges, peak memory", "GB", medium[1], "limit", 2, 1, True)
    took, peak = measure(fit_with_features)
    plain = medium[0] * medium[2] / 1e6
    yield Row("10M edges with 384 features a node", "s", took, "none", plain, 1 / 3, True)
    yield Row("The same, peak memory", "GB", peak, "none", medium[1], 0, True)
    few, many = (measure(fit_with_types, count) for count in (4, 1000))
    yield Row("1M edges with 1,000 node types", "s", many, "four types", few, 1 / 1.5, True)
    if float(os.environ.get("HINE_LARGEST", 1e8)) >= 1e8:
        large = measure(fit, 10**8)
        yield Row("100M edges, time an edge", "µs", large[0], "10M edges", medium[0], 1 / 1.5, True)
        yield Row("100M edges, peak memory", "GB", large[1], "limit", 16, 1, True)
