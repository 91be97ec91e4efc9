"""No command loses a user's work, leaks test links, or lets users' text act on a terminal."""

import os
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

import hine
from hine import evaluate
from hine._utils.files import draft_folder
from hine.cli import main
from hine.errors import InputError, OutputError

HOSTILE = "\x1b]0;x\x07=1+1é"


@pytest.fixture
def graph(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph, _ = hine.datasets.bibliography(300)
    graph.save("g")
    return graph


def run(line):
    return CliRunner().invoke(main, line.split())


def test_no_output_replaces_a_file_that_was_read(graph, tmp_path):
    (tmp_path / "many").mkdir()
    for name in "likes.csv", "owns.csv":
        (tmp_path / "many" / name).write_text(text := "source,target\na,b\n")
    os.link("many/owns.csv", "link.csv")
    for output in "many/likes.csv", "link.csv":
        assert "also uses it" in run(f"embed many -o {output}").output
        assert (tmp_path / output).read_text() == text


def test_another_graphs_folder_is_not_replaced(graph, tmp_path):
    (tmp_path / "t.csv").write_text("id,tag\na,x\n")
    assert "holds another graph" in run("records t.csv --column tag -o g").output
    assert hine.read_graph("g").n_edges == graph.n_edges
    for line in "records t.csv --column tag -o h", "union g h -o both":
        assert [run(line).exit_code, run(line).exit_code] == [0, 0]
    assert hine.read_graph("both").n_edges == graph.n_edges + 1
    assert run("convert h -o g --overwrite").exit_code == 0


@pytest.mark.parametrize("method", ["hine", "line", "deepwalk"])
def test_a_checkpoint_outlives_a_failure_to_save(graph, tmp_path, monkeypatch, method):
    def fail(*_):
        raise OutputError("the disk is full")

    line = f"embed g --method {method} --dim 4 -o v.npz --checkpoint c"
    with monkeypatch.context() as patch:
        patch.setattr(hine.Embedding, "save", fail)
        assert (run(line).exit_code, (tmp_path / "c").exists()) == (2, True)
    assert (run(line).exit_code, (tmp_path / "c").exists()) == (0, False)
    fresh = hine.models.method(method)(dim=4).fit(hine.read_graph("g"))
    assert np.array_equal(hine.read_embedding("v.npz").vectors, fresh.embedding_.vectors)


def test_a_killed_runs_draft_is_removed(tmp_path):
    script = (
        "import os, pathlib; from hine._utils.files import draft_folder\n"
        "with draft_folder(pathlib.Path()): os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, timeout=60, check=False)
    assert len(list(tmp_path.iterdir())) == 1
    with draft_folder(tmp_path) as outer, draft_folder(tmp_path) as inner:
        assert set(tmp_path.iterdir()) == {outer, inner}


def test_a_looked_up_vector_cannot_change_the_model():
    embedding = hine.Embedding(["a"], [[1, 2]])
    embedding["a"][:] = 0
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(embedding)[:] = 0
    assert np.asarray(embedding).tolist() == [[1, 2]]


@pytest.mark.parametrize("method", [hine.HINE, hine.TransE, hine.HOPE])
def test_a_model_that_saw_the_test_links_is_refused(graph, method):
    split = evaluate.split_links(graph)
    method(dim=4).fit(graph).save("all.hine")
    leaky, honest = hine.load("all.hine"), method(dim=4).fit(split.train)
    for task, test in (evaluate.score_split, split), (evaluate.rank_triples, split.held_out):
        task(honest, test)
        for fitted in leaky, leaky.embedding_:
            with pytest.raises(InputError, match="would leak"):
                task(fitted, test)


@pytest.mark.parametrize(
    "line", ["label m.hine", "explain m.hine b", "similar m.hine b", "explain m.hine =1"]
)
def test_users_text_stays_text_in_utf8(tmp_path, line):
    graph = hine.Graph.from_edges([(HOSTILE, "b"), ("b", "c"), ("c", HOSTILE), ("c", "d")])
    hine.HINE(dim=2).fit(graph, {"c": "=A1", "d": "@x"}).save(tmp_path / "m.hine")
    command, narrow = [sys.executable, "-m", "hine", *line.split()], {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | narrow, capture_output=True, timeout=60, check=False
    )
    printed = (done.stdout + done.stderr).decode()
    assert "=1+1é" in printed
    assert not {"\x1b", "\x07"} & {*printed}
    assert ",=" not in printed
    assert ",@" not in printed


@pytest.mark.parametrize(("method", "mirrored"), [(hine.TransE, 300), (hine.HINE, 120)])
def test_training_triples_read_backwards_are_no_leak(method, mirrored):
    """Published benchmarks hold such triples, for their symmetric relations."""
    train = hine.Graph.from_edges([(n, n + 1) for n in range(400)], relations="near")
    pairs = [(n + 1, n) if n < mirrored else (n, n + 2) for n in range(300)]
    model, test = method(dim=4).fit(train), hine.Graph.from_edges(pairs, relations="near")
    assert hine.evaluate.rank_triples(model, test).left_out == 0
    with pytest.raises(hine.errors.InputError, match="would leak"):
        hine.evaluate.rank_triples(model, train)
