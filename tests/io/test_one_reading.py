"""What a file states is read, one fitting reading is inferred, and anything else is refused."""

import ast
import json
import re
import unicodedata
from types import SimpleNamespace

import networkx
import numpy as np
import pandas
import pytest

import hine
from graph_views import edges_of
from hine import Graph
from hine.errors import HineWarning, InputError


def advised_options(error):
    """Return each set of keywords that a message offers, as Python would read them."""
    offers = re.findall(r"\b(columns=\{.*?\}|end_types=\(.*?\)|format='\w+')", str(error))
    return [{name: ast.literal_eval(value)} for name, value in (o.split("=", 1) for o in offers)]


@pytest.mark.parametrize(
    ("text", "first_reading"),
    [
        ("userId,movieId,rating,timestamp\n1,1,4,964982703\n2,1,3,964982704\n", (3, 2, 7)),
        ("1::1::5::978300760\n2::1::3::978302109\n", (3, 2, 8)),
        ("source,target,count,score\na,b,2,0.5\nb,c,3,0.25\n", (3, 2, 0.75)),
        ("a b 1999\nb c 2004\n", (3, 2, 2)),
        ("source,how,target\na,likes,b\na,owns,b\n", (2, 2, 2)),
    ],
)
def test_an_ambiguous_file_is_refused_with_advice_that_works(read, text, first_reading):
    options = {}
    with pytest.raises(InputError, match=r"g\.txt"):
        read(text)
    for _ in range(3):
        try:
            graph = read(text, **options)
        except InputError as error:
            options |= advised_options(error)[0]
    assert (graph.n_nodes, graph.n_edges, graph.total_weight) == first_reading


@pytest.mark.parametrize(
    ("name", "text", "nodes", "directed"),
    [
        ("out.x", "% bip unweighted\n% 2 2 2\n1 1\n2 2\n", 4, False),
        ("out.x", "% asym unweighted\n1 2\n2 1\n", 2, True),
        ("m.mtx", "%%MatrixMarket matrix coordinate real general\n2 3 2\n1 1 2\n2 3 1\n", 5, False),
        ("m.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n4 4 1\n2 1\n", 4, False),
        ("r.csv", ":START_ID(Person),:END_ID(Film),:TYPE\n1,1,SAW\n", 2, True),
        ("g.txt", "# Directed graph: x.txt\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n", 3, True),
    ],
)
def test_what_a_file_declares_is_honoured(read, name, text, nodes, directed):
    graph = read(text, name)
    assert (graph.n_nodes, bool(graph.directed)) == (nodes, directed)


def test_a_node_table_may_describe_one_type(read):
    graph = read(
        "user,movie\n1,1\n2,1\n", nodes="movieId,title\n1,Heat\n", end_types=("user", "movie")
    )
    assert dict(zip(graph.ids, graph.names, strict=True)) == {
        "movie:1": "Heat",
        "user:1": "",
        "user:2": "",
    }


def test_stray_quotes_do_not_swallow_rows(read):
    rows = "".join(f"u{at},t{at % 5}\n" for at in range(40))
    with pytest.raises(InputError, match=r"line 2.*quotes=False"):
        read(text := f'source,target\nann,"Heroes\n{rows}bo,Villains"\n')
    assert read(text, quotes=False).n_edges == 42


def test_json_lines_and_partition_keys(tmp_path):
    rows = [{"source": "a", "target": "2020-01-01", "relation": "on"}]
    (tmp_path / "g.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert edges_of(hine.read_graph(tmp_path / "g.jsonl")) == {("a", "2020-01-01", "on", 1)}
    frame = pandas.DataFrame({"source": [*"ab"], "target": [*"bc"], "relation": ["x", "y"]})
    frame.to_parquet(tmp_path / "parts", partition_cols=["relation"])
    assert hine.read_graph(tmp_path / "parts").relations == {"x": 1, "y": 1}


def test_other_libraries_mean_what_they_mean_at_home():
    plays = pandas.DataFrame({"user": [*"aab"], "item": [*"xxy"], "plays": [3, 4, 5]})
    assert Graph.from_edges(plays.groupby(["user", "item"]).sum()).total_weight == 12
    network = networkx.MultiGraph([("a", "b"), ("a", "b"), ("a", "b")])
    assert Graph.from_edges(network.edges).total_weight == 3
    assert Graph.from_edges([("a", "b", {"weight": 4})]).total_weight == 4
    with pytest.raises(InputError, match="no edge has the attribute 'wt'"):
        Graph.from_networkx(network, weight="wt")


def test_pyg_keeps_its_rows_and_their_features():
    x = np.arange(8.0).reshape(4, 2)
    graph = Graph.from_pyg(SimpleNamespace(edge_index=np.array([[2], [1]]), num_nodes=4, x=x))
    assert graph.ids.tolist() == [0, 1, 2, 3]
    assert np.array_equal(graph.features[0].matrix, x)


def test_words_keep_their_marks_and_lists_are_lists():
    texts = ["हिन्दी café", unicodedata.normalize("NFD", "café")]
    graph = Graph.from_table({"t": texts, "by": ["['Ann', 'Bo']", "[]"]}, text="t", columns="by")
    assert set(graph.ids[2:]) == {"हिन्दी", "café", "Ann", "Bo"}


def test_notes_are_warnings_in_python():
    with pytest.warns(HineWarning, match=r"added 1 node.*split=\{'cites': ';'\}") as caught:
        Graph.from_table({"id": [*"abc"], "cites": ["b;c", "", "a"]}, id="id", links="cites")
    assert caught[0].filename == __file__
    graph = Graph.from_edges([("a", "b"), ("b", "c")], directed=True)
    for method in hine.HINE, hine.GraRep:
        with pytest.warns(HineWarning, match="ignores direction"):
            method(dim=2).fit(graph)
    with pytest.warns(HineWarning, match="'Yes' and 'yes'"):
        hine.HINE(dim=2).fit(graph, {"a": "Yes", "b": "yes"})


def test_union_matches_nodes_by_type_and_id(read):
    seen = read("user,film\n1,1\n2,1\n", end_types=("user", "film"), relation_name="saw")
    films = {"id": [1, 2], "title": ["Heat", "Up"], "kind": ["crime", "fun"], "year": [1995, 2009]}
    about = Graph.from_table(
        films, row_type="film", id="id", name="title", columns="kind", attributes="year"
    )
    graph = Graph.union(seen, about)
    assert graph.node_types == {"user": 2, "film": 2, "kind": 2}
    row = graph.nodes.index("Heat")
    assert (graph.degrees()[row], graph.nodes.attributes["year"][row]) == (3, 1995)
    with pytest.raises(InputError, match="has a type in one graph and none in another"):
        Graph.union(seen, Graph.from_edges([("1", "x")]))
