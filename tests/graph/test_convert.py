"""Graphs from and to other libraries' data."""

from types import SimpleNamespace

import networkx
import numpy as np
import pandas
import polars
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import hine
from graph_views import contents, edges_of, weights_of
from hine import Graph
from hine.errors import InputError, OutputError, ParameterError
from hine.testing import graphs, text_ids

PAPERS = {
    "key": [1, 2, 2, 3],
    "title": ["Graph mining", "Text mining", "Text mining", None],
    "authors": ["Ann; Bo", "Bo", "Bo", ""],
    "year": [2001.0, None, None, 2001.0],
    "references": ["", "1;9", "1;9", None],
}


@given(graphs(ids=text_ids().filter(lambda id: "\r" not in id)))
def test_a_saved_graph_reads_back_the_same(tmp_path, graph):
    graph.save(tmp_path / "new" / "folder")
    assert contents(hine.read_graph(tmp_path / "new" / "folder")) == contents(graph)


def test_saving_keeps_one_id_in_two_types_and_guards_formulas(tmp_path):
    graph = Graph.from_edges([("=1+1", "=1+1")], source_types="a", target_types="b")
    graph.save(tmp_path)
    assert "\n'=1+1\t'=1+1\t" in (tmp_path / "edges.tsv").read_text()
    assert contents(hine.read_graph(tmp_path)) == contents(graph)
    with pytest.raises(OutputError, match="both be written as '1'"):
        Graph.from_edges([(1, "1")]).save(tmp_path)


@given(graphs(ids=text_ids()), st.sampled_from(["pandas", "polars", "pyarrow"]))
def test_frames_go_out_and_come_back(graph, backend):
    edges, nodes = graph.to_frames(backend)
    assert contents(Graph.from_edges(edges, nodes=nodes)) == contents(graph)


@given(graphs(directed=True) | graphs(max_relations=2).filter(lambda graph: graph.directed))
def test_networkx_goes_out_and_comes_back(graph):
    assert contents(Graph.from_networkx(graph.to_networkx())) == contents(graph)


@given(graphs())
def test_scipy_goes_out_and_comes_back(graph):
    matrices = {name: graph.to_scipy(name) for name in graph.relation_names}
    assert edges_of(Graph.from_scipy(matrices, ids=graph.ids)) == edges_of(graph)
    assert graph.to_scipy().sum() == pytest.approx(graph.total_weight)


@pytest.mark.parametrize(
    "make",
    [
        dict,
        pandas.DataFrame,
        polars.DataFrame,
        polars.LazyFrame,
        pyarrow.table,
        lambda data: pandas.DataFrame(data).astype({"user": "category", "item": object}),
        lambda data: polars.DataFrame(data).cast({"user": polars.Categorical}),
        lambda data: pyarrow.concat_tables([pyarrow.table(data)] * 2).slice(1, 2).take([1, 0]),
    ],
)
def test_every_kind_of_table_gives_one_graph(make):
    graph = Graph.from_edges(make({"user": ["007", "NA"], "item": ["NA", "7"], "plays": [2, 3]}))
    assert weights_of(graph) == {("007", "NA"): 2, ("NA", "7"): 3}


def test_ids_keep_their_python_types():
    large = 2**63 + 1
    for ids in [1, "1", (1, 2)], [large, -1, 7]:
        frame = pandas.DataFrame({"from": pandas.Series(ids[:2], dtype=object), "to": ids[1:]})
        assert Graph.from_edges(frame).ids.tolist() == ids
        assert Graph.from_edges(ids[:2], ids[1:]).ids.tolist() == ids
    mixed = Graph.from_edges(np.array([large], np.uint64), np.array([-1]))
    assert mixed.ids.tolist() == [large, -1]
    weighted = Graph.from_edges(np.array([[5, 3, 0.5]]))
    assert [type(id) for id in weighted.ids] == [int, int]
    assert Graph.from_networkx(networkx.grid_2d_graph(1, 2)).ids.tolist() == [(0, 0), (0, 1)]


def test_matrices_between_types_number_each_type():
    matrices = {("user", "rated", "item"): sparse.csr_array([[0, 5], [0, 0], [1, 0]])}
    graph = Graph.from_scipy(matrices)
    assert weights_of(graph) == {("user:0", "item:1"): 5, ("user:2", "item:0"): 1}
    assert Graph.from_scipy(matrices, ids={"item": "xy"}).ids.tolist() == [0, 1, 2, "x", "y"]


def test_hetero_data_needs_no_torch():
    class HeteroData(dict):
        node_types = ("user", "item")
        edge_types = (("user", "to", "item"), ("item", "to", "item"))

    stores = [
        SimpleNamespace(num_nodes=3),
        SimpleNamespace(num_nodes=None),
        SimpleNamespace(edge_index=np.array([[0], [1]]), edge_weight=np.array([2.0])),
        SimpleNamespace(edge_index=np.array([[1], [0]])),
    ]
    data = HeteroData(zip(HeteroData.node_types + HeteroData.edge_types, stores, strict=True))
    graph = Graph.from_pyg(data)
    assert graph.node_types == {"user": 3, "item": 2}
    assert edges_of(graph) == {
        ("user:0", "item:1", "user-to-item", 2),
        ("item:1", "item:0", "item-to-item", 1),
    }
    stores[2].edge_index[0] = 3
    with pytest.raises(InputError, match="user 3, and there are only 3"):
        Graph.from_pyg(data)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Graph.from_edges([1, 2], [3]), "as many"),
        (lambda: Graph.from_edges([1, None], [3, 4]), "missing in row 1"),
        (lambda: Graph.from_edges(pandas.DataFrame({"a": [1.0, np.nan], "b": [1, 2]})), "missing"),
        (lambda: Graph.from_edges(["ab", "cd"]), "each edge must be"),
        (lambda: Graph.from_edges(np.zeros((2, 3), int)), "edge index"),
        (lambda: Graph.from_edges([(1, 2, "x")]), "weight must be a number"),
        (lambda: Graph.from_edges([(1, 2, -1)]), "not negative"),
        (lambda: Graph.from_edges([([1], 2)]), "hashable"),
        (lambda: Graph.from_edges([(1, 2)], relations=[None]), "relation is missing"),
        (lambda: Graph.from_edges(7), "expected a sequence"),
        (lambda: Graph.from_scipy(np.ones((2, 3))), "between two types"),
        (lambda: Graph.from_scipy(np.ones((2, 2)), ids=[1]), "as many"),
        (lambda: Graph.from_table(PAPERS, columns="venue"), "the columns are key, title"),
    ],
)
def test_bad_data_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize("make", [dict, pandas.DataFrame, polars.DataFrame])
def test_records_become_a_typed_graph(make):
    graph = Graph.from_table(
        make(PAPERS),
        row_type="paper",
        id="key",
        name="title",
        columns={"authors": "author", "year": "year"},
        split=";",
        text="title",
        links="references",
    )
    assert graph.node_types == {"paper": 4, "author": 2, "year": 1, "term": 3}
    assert graph.relations == {"paper-author": 3, "paper-year": 2, "references": 2, "paper-term": 4}
    weights = weights_of(graph)
    assert weights[2, "Bo"] == weights[2, 1] == weights[3, 2001] == 1
    assert weights[1, "graph"] > weights[1, "mining"]
    assert (graph.directed, graph.names[0]) == ({"references"}, "Graph mining")
    assert "1 node for linked ids" in str(graph.report)


def test_cells_may_be_lists_and_a_recipe_must_make_sense():
    table = polars.DataFrame({"tags": [["a", "b"], [], ["a"]]})
    assert weights_of(Graph.from_table(table, columns="tags")).keys() == {
        (0, "a"),
        (0, "b"),
        (2, "a"),
    }
    for recipe in {}, {"links": "tags"}:
        with pytest.raises(ParameterError):
            Graph.from_table(table, **recipe)


def test_values_are_names_when_ids_need_their_types():
    graph = Graph.from_table({"film": ["1941"], "word": ["1941"]}, id="film", columns="word")
    assert (list(graph.ids), list(graph.names)) == (["record:1941", "word:1941"], ["1941"] * 2)


def test_the_records_command_writes_a_folder(cli, tmp_path):
    pandas.DataFrame(PAPERS).to_csv(tmp_path / "papers.csv")
    recipe = "--row-type paper --id key --column authors=author --split authors=; --text title"
    cli("records", "papers.csv", "-o", "out", *recipe.split())
    assert hine.read_graph(tmp_path / "out").node_types == {"paper": 3, "author": 2, "term": 3}
    cli("records", "papers.csv", "-o", "papers.csv/out", "--column", "authors", status=2)


@pytest.mark.parametrize("odd_one", ["é", "\ud800", 7])
def test_long_lists_of_ids_are_numbered_in_order_of_appearance(odd_one):
    ids = [odd_one, *(f"node number {n * n % 4001}" for n in range(6001))]
    graph = hine.Graph.from_edges(ids[::2], ids[1::2])
    assert graph.ids.tolist() == list(dict.fromkeys(ids))
    assert {*zip(graph.ids[graph.sources], graph.ids[graph.targets], strict=True)} == {
        *zip(ids[::2], ids[1::2], strict=True)
    }
