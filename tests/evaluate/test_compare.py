"""Comparisons, and the commands that score."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import hine
from hine import Embedding
from hine.errors import InputError, ParameterError, TooLargeError
from hine.evaluate import Results, classification, compare, compare_links
from hine.models import Estimator

QUICK = "deepwalk walks=2 length=20"


class Noise(Estimator):
    def fit(self, graph):
        vectors = np.random.default_rng(self.seed).normal(size=(graph.n_nodes, self.dim))
        self.embedding_ = Embedding(graph.nodes, vectors)
        return self

    def memory_needed(self, nodes, edges):
        return 0


class Failing(Noise):
    def fit(self, graph):
        raise TooLargeError("too big") if self.seed else ZeroDivisionError("oops")


@pytest.fixture
def files(cli, library, planted):
    graph, fields = library
    graph.save("graph")
    Path("labels.tsv").write_text(
        "node\tlabel\n" + "".join(f"{n}\t{f}\n" for n, f in fields.items())
    )
    planted.save("vectors.txt")


def test_gains_are_over_the_best_other_method(library, planted):
    methods = {"planted": planted, "a": Noise(dim=8), "b": Noise(dim=8, seed=1)}
    results = compare(*library, methods, train=0.2, runs=2)
    best, a, b = (results.row(method=name) for name in methods)
    assert (
        best["micro_f1"]
        == classification(planted, library[1], train=0.2, runs=2).rows[0]["micro_f1"]
    )
    assert best["micro_f1_gain"] == best["micro_f1"] / max(a["micro_f1"], b["micro_f1"]) - 1
    assert a["macro_f1_gain"] == a["macro_f1"] / best["macro_f1"] - 1
    assert a["fit_seconds"] > 0
    assert best["fit_seconds"] is None
    assert "gain of planted" in repr(results)
    assert "embedding_" not in vars(methods["a"])


def test_a_failure_is_reported_and_the_others_run(library):
    results = compare(
        *library, [Failing(), Failing(seed=1), Noise()], dims=[4, 8], train=0.2, runs=1
    )
    assert [(row["method"], row["dim"]) for row in results.rows] == [("Noise", 4), ("Noise", 8)]
    assert len(results.failures) == 4
    for text in (repr(results), results.to_csv(), results.to_json()):
        assert "too big" in text
        assert "ZeroDivisionError: oops" in text


def test_mistakes_are_refused_before_any_fit(library, planted):
    for bad in ({"methods": ["nothing"]}, {"dims": [8, 0]}, {"train": 2}, {"methods": []}):
        with pytest.raises(ParameterError):
            compare(*library, **{"methods": Failing()} | bad)
    with pytest.raises(InputError, match="have no vector"):
        compare(*library, [Embedding(planted.ids[9:], planted.vectors[9:])])
    with pytest.raises(InputError, match="have seen the held-out links"):
        compare_links(library[0], [planted])


def test_links_are_compared_by_relation(library):
    results = compare_links(library[0], {"walks": hine.DeepWalk(), "noise": Noise()}, dims=16)
    assert results.row(method="walks", relation="(mean)")["auc_gain"] > 0.1
    assert results.row(method="noise", relation="(mean)")["auc"] == pytest.approx(0.5, abs=0.06)


def test_text_stays_text_in_a_spreadsheet():
    results = Results("", [], [{"relation": "=1+1", "gain": -0.5}])
    assert results.to_csv() == "relation,gain\n'=1+1,-0.5\n"


@pytest.mark.usefixtures("files")
class TestCommands:
    def test_classify_prints_and_saves(self, cli):
        shown = cli("evaluate", "vectors.txt", "--labels", "labels.tsv", "--train", "10%,0.5",
                    "--runs", 2, "-o", "a.csv", "-o", "a.json").stdout  # fmt: skip
        rows = json.loads(Path("a.json").read_text())["rows"]
        table = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
        assert [row["train"] for row in rows] == [0.1, 0.5]
        assert float(table[1]["micro_f1"]) == rows[1]["micro_f1"] > 0.95
        assert f"{rows[1]['micro_f1']:.3f} ± " in shown

    def test_types_come_from_the_graph(self, cli):
        shown = cli("evaluate", "cluster", "vectors.txt", "--labels", "labels.tsv", "--by-type",
                    "--graph", "graph", "--runs", 1, "--json").stdout  # fmt: skip
        types = [row["type"] for row in json.loads(shown)["rows"]]
        assert types == ["author", "paper", "term", "venue"]

    def test_a_saved_split_scores_as_the_one_in_memory(self, cli):
        direct = cli("evaluate", "links", "graph", "--method", "deepwalk", "--dim", 16, "--json")
        cli("evaluate", "split", "graph", "-o", "split")
        hine.DeepWalk(dim=16).fit(hine.read_graph("split/train")).save("model")
        saved = cli("evaluate", "held-out", "model", "split", "--json")
        first, second = (json.loads(run.stdout)["rows"][-1] for run in (direct, saved))
        assert first["links"] == second["links"]
        assert first["auc"] == pytest.approx(second["auc"], abs=0.03)
        assert "not empty" in cli("evaluate", "split", "graph", "-o", "split", status=2).stderr

    def test_rank(self, cli):
        cli("evaluate", "split", "graph", "-o", "split")
        hine.TransE(dim=16, epochs=20).fit(hine.read_graph("split/train")).save("m.hine")
        shown = cli("evaluate", "rank", "m.hine", "split/held_out", "--json").stdout
        ranks = hine.evaluate.rank_triples(hine.load("m.hine"), hine.read_graph("split/held_out"))
        assert json.loads(shown)["rows"] == [ranks.summary()]

    def test_compare_sweeps_widths_and_draws(self, cli):
        shown = cli("compare", "graph", "--labels", "labels.tsv", "-m", QUICK, "--dim", "8,16",
                    "-m", "hine preset=paper sweeps=3", "--vectors", "vectors.txt", "--runs", 1,
                    "--train", 0.2, "--plot", "c.png", "--csv").stdout  # fmt: skip
        rows = list(csv.DictReader(shown.splitlines()))
        assert [row["dim"] for row in rows] == ["8", "8", "8", "16", "16"]
        assert Path("c.png").read_bytes().startswith(b"\x89PNG")

    def test_compare_without_labels_predicts_links(self, cli):
        assert "AUC" in cli("compare", "graph", "-m", QUICK, "--dim", 8, "--plot", "c.svg").stdout

    @pytest.mark.parametrize(
        ("line", "cause"),
        [
            ("evaluate vectors.txt --labels labels.tsv --train half", "not a list of shares"),
            ("evaluate vectors.txt --labels labels.tsv --train 5", "between 0 and 1"),
            ("evaluate vectors.txt --labels labels.tsv -o no/a.csv", "cannot write"),
            ("evaluate vectors.txt --labels labels.tsv -o a.xlsx", ".csv or .json"),
            ("evaluate absent.hine --labels labels.tsv", "absent.hine"),
            ("evaluate held-out vectors.txt graph", "is not a folder that"),
            ("compare graph -m nothing", "there is no method"),
            ("compare graph -m p=1", "there is no method"),
            ("compare graph --train 0.1", "--train needs --labels"),
            ("compare graph --plot a.gif", "cannot write"),
        ],
    )
    def test_mistakes_get_a_message(self, cli, line, cause):
        assert cause in cli(*line.split(), status=2).stderr


def test_scores_never_replace_an_input(cli, files, planted):
    planted.save("vectors.csv")
    given = ["graph", "--labels", "labels.tsv", "--vectors", "vectors.csv"]
    assert "also uses it" in cli("compare", *given, "-o", "vectors.csv", status=2).stderr
    assert len(hine.read_embedding("vectors.csv")) == len(planted)
