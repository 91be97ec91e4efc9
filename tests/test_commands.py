"""The commands that fit and read models."""

import os
import pty
import select
import subprocess
import sys
import termios
from pathlib import Path

import numpy as np
import pytest

import hine


@pytest.fixture
def fitted(cli, library):
    graph, fields = library
    graph.save("graph")
    rows = [f"{node},{fields[node]}\n" for node in graph.ids[:100]]
    Path("labels.csv").write_text("".join(["node,label\n", *rows]))
    cli(
        "embed",
        "graph",
        "-o",
        "v.npz",
        "--save-model",
        "m.hine",
        "--dim",
        8,
        "--labels",
        "labels.csv",
    )
    return hine.load("m.hine")


def test_the_demo_explains_sigir_and_saves_its_graph(cli):
    text = cli("demo", "--save", "demo").stdout
    assert "synthetic" in text
    assert "CIKM" in text.partition("Venues like SIGIR")[2]
    assert len(hine.io.read_labels("demo")) == hine.read_graph("demo").n_nodes == 2000


def test_embed_gives_what_python_gives(cli, library):
    library[0].save("graph")
    options = ["--dim", 4, "--seed", 3, "--sweeps", 5, "--relation-weights", '{"cites": 2}']
    result = cli("embed", "graph", "-o", "v.npz", "--preset", "paper", *options)
    model = hine.HINE.paper(dim=4, seed=3, sweeps=5, relation_weights={"cites": 2})
    with np.load("v.npz") as saved:
        assert saved["ids"].tolist() == library[0].ids.tolist()
        assert np.array_equal(saved["vectors"], model.fit_transform(library[0]).vectors)
    assert not result.stdout


def test_a_saved_model_answers_questions(cli, fitted):
    assert cli("explain", "m.hine", "SIGIR").stdout == f"{fitted.explain('SIGIR')}\n"
    assert "cosine" in cli("explain", "m.hine", "SIGIR", "CIKM").stdout
    assert "coherence" in cli("explain", "m.hine").stdout
    assert "Dimension 3" in cli("explain", "m.hine", "--dimension", 3).stdout
    for source in (["m.hine"], ["v.npz"], ["m.hine", "--why"]):
        assert "CIKM" in cli("similar", *source, "SIGIR", "--type", "venue", "-k", 2).stdout
    assert cli("suggest", "m.hine", "SIGIR", "published_in", "-k", 3).stdout.count("On ") >= 3
    assert cli("label", "m.hine", "SIGIR").stdout == "node,label\nSIGIR,retrieval\n"


def test_infer_embeds_only_the_new_nodes(cli, fitted):
    Path("new.csv").write_text(f"source,target\nfresh,{fitted.embedding_.ids[0]}\n")
    cli("infer", "m.hine", "new.csv", "-o", "new.npz")
    found = hine.read_embedding("new.npz")
    assert found.ids.tolist() == ["fresh"]
    assert found["fresh"].argmax() == fitted.embedding_.vectors[0].argmax()
    assert abs(found["fresh"]).sum() == pytest.approx(abs(fitted.embedding_.vectors[0]).sum())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("embed graph -o v.npz --dim many", "dim must be a whole number"),
        ("embed graph -o v.npz --method magic", "no method 'magic'; choose from"),
        ("embed graph -o v.npz --walks 3", "hine has no option --walks"),
        ("embed graph -o v.npz --method deepwalk --labels labels.csv", "takes no --labels"),
        ("embed graph -o nowhere/v.npz", "cannot write nowhere/v.npz"),
        ("embed graph -o v.npz --save-model v.npz", "also uses it"),
        ("embed graph/edges.tsv -o graph/edges.tsv", "also uses it"),
        ("embed graph -o graph/edges.tsv", "also uses it"),
        ("explain m.hine SIGI", "try 'SIGIR'"),
        ("explain v.npz SIGIR", "not a hine model file"),
        ("similar m.hine SIGIR --type journal", "the types are"),
    ],
)
def test_mistakes_end_with_status_2_and_a_message(cli, fitted, arguments, message):
    assert message in cli(*arguments.split(), status=2).stderr


def test_help_imports_no_heavy_library():
    code = "import sys, hine.cli as c; c.main(['-h'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"scipy", "sklearn", "pyarrow", "matplotlib", "distributed"} & {
        *loaded.stdout.split()
    }


def test_progress_shows_on_a_terminal():
    code = "import hine; hine.HINE(sweeps=10**6).fit(hine.datasets.bibliography(64)[0])"
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with subprocess.Popen([sys.executable, "-c", code], stderr=terminal) as process:
        os.close(terminal)
        try:
            shown = b""
            while b"sampling" not in shown:
                assert select.select([screen], [], [], 60)[0], f"no bar after {shown}"
                shown += os.read(screen, 100)
        finally:
            process.kill()
            os.close(screen)
    assert b"Traceback" not in shown


def test_the_demo_writes_over_no_other_files(cli):
    for _ in range(2):
        cli("demo", "--save", "demo")
    Path("nodes.tsv").write_text("mine")
    assert "nodes.tsv is not the demo's" in cli("demo", "--save", ".", status=2).stderr
    assert Path("nodes.tsv").read_text() == "mine"
    assert not Path("edges.tsv").exists()


@pytest.mark.parametrize("method", [hine.HINE, hine.DeepWalk])
def test_ids_in_a_file_match_a_models_whole_numbers(cli, method):
    model = method(dim=4).fit(hine.Graph.from_edges([1, 2, 3], [2, 3, 1]))
    model.save("m.hine")
    Path("new.csv").write_text("source,target\n4,1\n")
    cli("infer", "m.hine", "new.csv", "-o", "new.npz")
    found, expected = (
        hine.read_embedding("new.npz"),
        model.transform(hine.Graph.from_edges([4], [1])),
    )
    assert found.ids.tolist() == ["4"]
    assert found.vectors.any()
    assert np.array_equal(found.vectors, expected.vectors)
