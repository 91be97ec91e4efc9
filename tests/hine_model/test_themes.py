"""From a synthetic table of documents to named themes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hine
from hine import HINE, Graph
from hine.errors import HineWarning, InputError

TOPICS = ("cook", "sail", "paint", "climb")
WORDS = [[topic + first + second for first in "abcdef" for second in "uvwxyz"] for topic in TOPICS]


@pytest.fixture(scope="module")
def table():
    """Document 400 is a near-copy of the first, and 401 has a little of everything."""
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(WORDS[at % 4], 12, replace=False)) for at in range(400)]
    texts += [texts[0].rpartition(" ")[0], " ".join(word for own in WORDS for word in own[:3])]
    years = [2000 + int(random.integers(8)) + 8 * (at % 4 == 1) for at in range(402)]
    return {"text": texts, "year": years, "desk": random.choice(["North", "South"], 402).tolist()}


@pytest.fixture
def model(table):
    return HINE(dim=4).fit(
        Graph.from_table(table, row_type="doc", text="text", columns="desk", attributes="year")
    )


def test_years_and_handfuls_neither_form_nor_name_themes(table):
    with pytest.warns(HineWarning, match=r"attributes=\['year'\]"):
        graph = Graph.from_table(table, text="text", columns=["year", "desk"])
    model = HINE(dim=4).fit(graph)
    assert {
        tuple({part[:-2] for part in each.name.split(", ")}) for each in model.dimensions()
    } == set(zip(TOPICS))
    assert sorted({*model.trends()["year"]}) == [*range(2000, 2016)]


def test_assignments_and_trends_follow_the_planted_themes(model):
    frame = model.assignments("doc").to_frame()
    assert list(frame) == ["node", "name", "dimension", "dimension_name", "share"]
    assert [name[:4] for name in frame["dimension_name"][:400]] == [t[:4] for t in TOPICS] * 100
    sailing = model.dimension(frame["dimension"][1])
    assert {node % 4 for node, _ in sailing.typical()} == {1}
    shares = model.trends().to_frame().query(f"dimension == {sailing.index}")
    assert ((shares["share"] > 0.5) == (shares["year"] >= 2008)).all()
    with pytest.raises(InputError, match="choose from year"):
        model.trends("age")


def test_outliers_and_near_duplicates_are_found(model):
    assert model.outliers(k=1)[0][0] == 401
    best = model.near_duplicates(threshold=0.85)
    assert (best["node"].tolist(), best["other"].tolist()) == ([0], [400])


def test_a_file_keeps_new_names(model, cli):
    model.rename({0: "First"}).save("m.hine")
    cli("themes", "rename", "m.hine", "1=Second", "--by", "desk")
    names = [each.name for each in hine.load("m.hine").dimensions()]
    assert (names[:2], names[2][:5] in ("North", "South")) == (["First", "Second"], True)
    assert len(cli("assignments", "m.hine", "--type", "doc").stdout.splitlines()) == 403
    for command, column in {
        "typical": "share",
        "outliers": "score",
        "duplicates": "other",
        "trends": "year",
    }.items():
        assert column in cli("themes", command, "m.hine").stdout.partition("\n")[0].split(",")


def test_the_planted_number_of_themes_is_chosen(table):
    graph = Graph.from_table(table, text="text")
    assert hine.evaluate.choose_dim(graph, [2, 4, 8, 16]).settings["best"] == 4


@given(st.integers(0, 99), st.sampled_from([0.3, 0.7, 0.95]))
def test_near_duplicates_are_those_of_a_dense_calculation(seed, threshold):
    random = np.random.default_rng(seed)
    links = random.random((90, 25)) < np.linspace(0.05, 0.95, 25)
    links[80:] = links[:10] ^ (random.random((10, 25)) < 0.05)
    rows, columns = np.nonzero(links)
    graph = hine.Graph.from_edges(rows, columns + 90, source_types="row", target_types="column")
    weighted = links * np.log(graph.n_nodes / np.maximum(links.sum(axis=0), 1))
    weighted /= np.linalg.norm(weighted, axis=1, keepdims=True)
    cosines = weighted @ weighted.T * np.outer(*[links.sum(axis=1) >= 5] * 2) - 2 * np.eye(90)
    found = hine.HINE(dim=2, sweeps=1).fit(graph).near_duplicates("row", threshold)
    pairs = found["node"].astype(int), found["other"].astype(int)
    assert found["score"] == pytest.approx(cosines[pairs], abs=1e-4)
    floors = np.maximum(np.sort(cosines)[:, -10], threshold)[:, None] + 1e-4
    assert {*map(frozenset, np.argwhere(cosines > floors))} <= {
        *map(frozenset, zip(*pairs, strict=True))
    }


def test_a_saved_graph_whose_words_name_columns_is_read_back(tmp_path):
    table = {"text": ["node type", "source target node"], "year": [1999, 2000]}
    graph = Graph.from_table(table, text="text", attributes="year")
    graph.save(tmp_path)
    assert hine.read_graph(tmp_path).node_types == graph.node_types == {"record": 2, "term": 4}


def test_only_the_commonest_of_many_types_supervise():
    kinds = [f"kind{n % 50 if n < 100 else n % 32}" for n in range(400)]
    graph = Graph.from_edges(
        [(n, (7 * n + 1) % 400) for n in range(400)], nodes=dict(enumerate(kinds))
    )
    model = HINE(dim=4).fit(graph)
    assert model.classes_ == [f"kind{n}" for n in range(32)]
    assert model.eta_.shape == (32, 4)
    assert HINE.paper(dim=4, sweeps=1).fit(graph).eta_.shape == (50, 4)
