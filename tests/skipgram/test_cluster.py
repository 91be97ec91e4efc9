"""LINE on separate worker processes gives the bytes that it gives in one."""

import os
import signal

import numpy as np
import pyarrow
import pytest
from pyarrow import parquet
from sklearn.base import clone

import hine
from hine.cluster import read_parquet
from hine.datasets import bibliography
from hine.errors import ParameterError
from hine.models.checkpoint import Checkpoint


@pytest.fixture(scope="module")
def graph():
    return bibliography(600)[0]


def assert_same(found, model):
    assert list(found.ids) == list(model.embedding_.ids)
    assert found.vectors.tobytes() == model.embedding_.vectors.tobytes()


@pytest.mark.parametrize(
    "model",
    [
        hine.LINE(dim=24, samples=50_000),
        hine.LINE(dim=8, samples=50_000, order=2, edge_sampling=False, expand=10),
    ],
    ids=repr,
)
def test_a_cluster_gives_the_local_bytes(client, graph, model):
    local, remote = clone(model).fit(graph), clone(model).fit(graph, client=client)
    assert_same(remote.embedding_, local)
    np.testing.assert_array_equal(remote.history_["loss"], local.history_["loss"])


@pytest.mark.parametrize("smoothing", [0, 2])
def test_workers_read_and_write_parquet(client, graph, tmp_path, smoothing):
    columns = {
        "source": graph.ids[graph.sources],
        "target": graph.ids[graph.targets],
        "relation": np.array(graph.relation_names)[graph.relation_codes],
        "weight": graph.weights,
    }
    (folder := tmp_path / "edges").mkdir()
    for part in range(3):
        parquet.write_table(pyarrow.table(columns)[part::3], folder / f"part-{part}.parquet")
    model = hine.LINE(dim=16, samples=50_000, balanced=True, smoothing=smoothing)
    clone(model).fit(read_parquet(folder, client=client), client=client, out=tmp_path / "out")
    assert_same(hine.read_embedding(tmp_path / "out"), model.fit(hine.read_graph(folder)))


def test_what_a_cluster_cannot_do_is_refused(client, graph, tmp_path):
    with pytest.raises(ParameterError, match="blocks"):
        hine.LINE(schedule="async").fit(graph, client=client)
    with pytest.raises(ParameterError, match="client"):
        hine.LINE().fit(graph, out=tmp_path / "out")


def test_a_killed_worker_changes_nothing(client, graph, monkeypatch):
    model, killed = hine.LINE(dim=16, samples=50_000), []

    def kill_one(self, state, is_last):
        if len(state["losses"]) == 3 and not killed:
            killed.append(min(client.run(os.getpid).values()))
            os.kill(killed[0], signal.SIGKILL)

    monkeypatch.setattr(Checkpoint, "offer", kill_one)
    assert_same(clone(model).fit(graph, client=client).embedding_, model.fit(graph))
    assert killed
