"""Fits on Dask workers beside one process on the same cores: time, traffic and memory."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benches.harness import DATA, Row, measure, million_node_file, peak_gigabytes, seconds

BRIEF = {"HINE": {}, "LINE": {"samples": 10**8}}


@contextmanager
def workers(count: int) -> Iterator[object]:
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    with (
        LocalCluster(n_workers=count, threads_per_worker=1, **local) as cluster,
        cluster.get_client() as client,
    ):
        yield client


def gigabytes_sent(client) -> float:
    sent = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
    return sum(sent.values()) / 1e9


def times(dataset: str) -> tuple[float, float, float]:
    """Return the best seconds on two workers and in one process, and a fit's traffic in GB."""
    import hine

    graph = hine.read_graph(DATA / dataset)
    alone = seconds(lambda: hine.HINE().fit(graph), 4)
    with workers(2) as client:
        took = seconds(lambda: hine.HINE(threads=1).fit(graph, client=client), 4)
        return took, alone, gigabytes_sent(client) / 4


def write_parquet(folder: str) -> None:
    import polars

    edges = polars.read_csv(million_node_file(), separator="\t", infer_schema=False)
    for index, part in enumerate(edges.iter_slices(len(edges) // 16 + 1)):
        part.write_parquet(Path(folder, f"part-{index:02}.parquet"))


def fit_alone(folder: str, method: str) -> tuple[float, float]:
    import hine

    model = getattr(hine, method)(**BRIEF[method])
    return seconds(lambda: model.fit(hine.read_graph(folder))), peak_gigabytes()


def fit_on_cluster(folder: str, method: str) -> list[float]:
    """Return the seconds, the largest of four workers' peaks, the client's, and the traffic."""
    import hine

    model = getattr(hine, method)(threads=1, **BRIEF[method])
    with workers(4) as client, tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        model.fit(hine.cluster.read_parquet(folder, client=client), client=client, out=out)
        took, worker = time.perf_counter() - start, max(client.run(peak_gigabytes).values())
        return [took, worker, peak_gigabytes(), gigabytes_sent(client)]


def rows() -> Iterator[Row]:
    for dataset, most in ("cora-authors", 6), ("cnr-2000", 2.5):
        took, alone, sent = measure(times, dataset)
        name = f"{dataset} on two workers, which send {sent:.2f} GB"
        yield Row(name, "s", took, "one process", alone, 1 / most, True)
    with tempfile.TemporaryDirectory() as folder:
        measure(write_parquet, folder)
        for method in BRIEF:
            alone, peak = measure(fit_alone, folder, method)
            took, worker, client, sent = measure(fit_on_cluster, folder, method)
            name = f"{method}, the 1M graph from Parquet on four workers, which send {sent:.1f} GB"
            yield Row(name, "s", took, "one process", alone, 0, True)
            yield Row("The same, a worker's peak", "GB", worker, "one process", peak, 1, True)
            yield Row("The same, the client's peak", "GB", client, "one process", peak, 1, True)
