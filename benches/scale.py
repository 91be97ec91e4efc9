"""HINE's time and memory as graphs grow, on all threads, and its workers' memory on a cluster.

The graphs are synthetic, with ten edges a node. Set ``HINE_LARGEST=1e7`` to leave out the one of
100 million edges.
"""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benches.harness import DATA, Row, measure, million_node_file, peak_gigabytes, seconds


def fit(edges: int | str) -> tuple[float, float, int]:
    """Return microseconds an edge, the process's peak memory and the edges."""
    import hine

    if isinstance(edges, str):
        graph = hine.read_graph(edges)
    else:
        graph = hine.datasets.bibliography(edges // 10, edges)[0]
    return (
        1e6 * seconds(lambda: hine.HINE().fit(graph)) / graph.n_edges,
        peak_gigabytes(),
        graph.n_edges,
    )


def write_parquet(folder: str) -> None:
    import polars

    edges = polars.read_csv(million_node_file(), separator="\t", infer_schema=False)
    for index, part in enumerate(edges.iter_slices(len(edges) // 16 + 1)):
        part.write_parquet(Path(folder, f"part-{index:02}.parquet"))


def fit_on_cluster(folder: str) -> tuple[float, float, float]:
    """Return the seconds, the largest of four workers' peak memory, and the client's."""
    from distributed import LocalCluster

    import hine
    from benches.harness import peak_gigabytes

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    with (
        LocalCluster(n_workers=4, threads_per_worker=1, **local) as cluster,
        cluster.get_client() as client,
    ):
        start = time.perf_counter()
        graph = hine.cluster.read_parquet(folder, client=client)
        hine.HINE(threads=1).fit(graph, client=client, out=Path(folder, "vectors"))
        return (
            time.perf_counter() - start,
            max(client.run(peak_gigabytes).values()),
            peak_gigabytes(),
        )


def rows() -> Iterator[Row]:
    small, medium, crawl = measure(fit, 10**6), measure(fit, 10**7), measure(fit, DATA / "cnr-2000")
    yield Row("cnr-2000, time an edge", "µs", crawl[0], "1M edges", small[0], 1 / 2.5, True)
    yield Row("cnr-2000, peak memory", "GB", crawl[1], "limit", 2, 1, True)
    yield Row("10M edges, time an edge", "µs", medium[0], "1M edges", small[0], 1 / 2.5, True)
    yield Row("10M edges, peak memory", "GB", medium[1], "limit", 2, 1, True)
    with tempfile.TemporaryDirectory() as folder:
        measure(write_parquet, folder)
        alone, (took, worker, client) = measure(fit, folder), measure(fit_on_cluster, folder)
    yield Row(
        "10M edges on 4 workers, a worker's peak", "GB", worker, "one process", alone[1], 2, True
    )
    yield Row("The same, the client's peak", "GB", client, "one process", alone[1], 1, True)
    yield Row(
        "The same on the same cores, time",
        "s",
        took,
        "one process",
        alone[0] * alone[2] / 1e6,
        0,
        True,
    )
    if float(os.environ.get("HINE_LARGEST", 1e8)) >= 1e8:
        large = measure(fit, 10**8)
        yield Row("100M edges, time an edge", "µs", large[0], "10M edges", medium[0], 1 / 1.5, True)
        yield Row("100M edges, peak memory", "GB", large[1], "limit", 16, 1, True)
