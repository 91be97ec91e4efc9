"""The memory of four Dask workers that read 10M edges from Parquet, beside one process's."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benches.harness import Row, measure, million_node_file
from benches.scale import fit

BRIEF = {"sweeps": 6, "smoothing": 2}
"""The cluster's fit is cut short, since further steps repeat the same peak."""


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
        hine.HINE(threads=1, **BRIEF).fit(graph, client=client, out=Path(folder, "vectors"))
        return (
            time.perf_counter() - start,
            max(client.run(peak_gigabytes).values()),
            peak_gigabytes(),
        )


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        measure(write_parquet, folder)
        alone, (took, worker, client) = measure(fit, folder, BRIEF), measure(fit_on_cluster, folder)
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
