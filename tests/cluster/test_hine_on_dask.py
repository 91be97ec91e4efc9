"""HINE on a cluster of worker processes gives the bytes that it gives in one."""

import os
import signal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hine
from hine import HINE, errors
from hine.cluster import backend, read_parquet, strips
from hine.models.hine import starts
from hine.models.hine.sampler import Sampler

SMALL = {"dim": 8, "sweeps": 4, "smoothing": 2, "threads": 1}


@pytest.fixture(autouse=True)
def brief_start(monkeypatch):
    """Each step is a round of tasks, so fewer of them test the same code sooner."""
    for name in "SPREADING", "FIRST_SETTLING", "SETTLING":
        monkeypatch.setattr(starts, name, getattr(starts, name)._replace(steps=1))


@pytest.fixture(params=["as a small graph", "as a large one", "as a huge one"])
def either_size(request, monkeypatch):
    """Workers copy a small graph. They share out a large one, with linked nodes together."""
    if request.param == "as a huge one":
        monkeypatch.setattr(strips, "STRIP_BYTES", 0)
        monkeypatch.setattr(backend, "SHARD_SIZE", 4000)
    if request.param != "as a small graph":
        monkeypatch.setattr(backend, "SMALL_BYTES", 0)
        monkeypatch.setattr(backend, "_WORTH_MOVING", 2)


@pytest.fixture
def parts(library, tmp_path):
    """The library as shuffled Parquet parts with uneven weights and repeats, and a node table."""
    graph, random = library[0], np.random.default_rng(0)
    rows = random.integers(graph.n_edges, size=graph.n_edges)
    edges = {"source": graph.ids[graph.sources[rows]], "target": graph.ids[graph.targets[rows]]}
    edges["relation"] = np.array(graph.relation_names)[graph.relation_codes[rows]]
    table, folder = pa.table(edges | {"weight": random.random(len(rows))}), tmp_path / "graph"
    (folder / "edges").mkdir(parents=True)
    for part in range(5):
        pq.write_table(table[part::5], folder / "edges" / f"part-{part}.parquet")
    pq.write_table(
        pa.table({"node": graph.ids[9:], "type": graph.types[9:]}), folder / "nodes.parquet"
    )
    return folder


@pytest.mark.parametrize("make", [HINE, HINE.paper])
def test_the_model_is_the_local_one(client, library, make, either_size):
    options = SMALL | {"anchors": {"search": ["SIGIR", "CIKM"]}}
    local, remote = make(**options).fit(library[0]), make(**options).fit(library[0], client=client)
    assert remote.embedding_.vectors.tobytes() == local.embedding_.vectors.tobytes()
    assert remote.history_ == local.history_
    assert np.array_equal(remote.memberships_, local.memberships_)
    assert np.array_equal(remote.components_, local.components_)


def test_small_components_and_wide_vectors_are_the_local_ones_too(client, either_size):
    ends = np.random.default_rng(0).integers(900, size=(2, 700))
    graph, model = hine.Graph.from_edges(*ends), HINE(**SMALL | {"dim": 150})
    local = model.fit_transform(graph).vectors
    assert model.fit(graph, client=client).embedding_.vectors.tobytes() == local.tobytes()


def test_a_killed_worker_changes_nothing(client, library, monkeypatch, either_size):
    local, step, killed = HINE(**SMALL).fit(library[0]), Sampler.step, []

    def step_then_kill(sampler, *arguments):
        step(sampler, *arguments)
        if sampler.sweep.index == 2:
            killed.append(min(client.run(os.getpid).values()))
            os.kill(killed[0], signal.SIGKILL)

    monkeypatch.setattr(Sampler, "step", step_then_kill)
    remote = HINE(**SMALL).fit(library[0], client=client)
    assert killed[0] not in client.run(os.getpid).values()
    assert remote.embedding_.vectors.tobytes() == local.embedding_.vectors.tobytes()


def test_parquet_goes_in_and_out_through_the_workers(client, parts, tmp_path, cli):
    options = [text for name, value in SMALL.items() for text in (f"--{name}", value)]
    cli("embed", parts, "-o", "out.parquet", "--scheduler", client.scheduler.address, *options)
    found, local = (
        hine.read_embedding("out.parquet"),
        HINE(**SMALL).fit_transform(hine.read_graph(parts)),
    )
    assert len([*(tmp_path / "out.parquet").iterdir()]) > 1
    assert (found.ids.tolist(), found.types.tolist()) == (local.ids.tolist(), local.types.tolist())
    assert found.vectors.tobytes() == local.vectors.tobytes()


def test_what_a_cluster_cannot_do_is_refused(client, parts, tmp_path):
    graph = read_parquet(parts, client=client, directed=["cites"])
    assert (graph.n_edges, graph.directed) == (hine.read_graph(parts).n_edges, {"cites"})
    with pytest.raises(errors.ParameterError, match="out="):
        HINE().fit(graph, client=client)
    with pytest.raises(errors.OutputError, match="new or empty folder"):
        HINE().fit(graph, client=client, out=parts)
    with pytest.raises(errors.ParameterError, match="needs the whole graph"):
        HINE(start="deepwalk").fit(graph, client=client, out=tmp_path / "out")
    with pytest.raises(errors.ParameterError, match="no checkpoint"):
        HINE().fit(graph, client=client, out=tmp_path / "out", checkpoint=tmp_path / "c")
    assert [path.name for path in tmp_path.iterdir()] == ["graph"]
