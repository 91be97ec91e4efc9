"""Folders, Parquet, the benchmarks' formats, and labels."""

import networkx
import numpy as np
import pandas
import pytest
from scipy import io, sparse

import hine
from graph_views import edges_of, weights_of
from hine.errors import InputError
from hine.io import read_labels

OPENKE = {
    "entity2id.txt": "3\nNew York\t1\n007\t0\nalone\t2\n",
    "relation2id.txt": "1\nnear\t0\n",
    "train2id.txt": "1\n0 1 0\n",
}
HGB = {
    "node.dat": '0\t"Ann\t0\t0.1,0.2\n1\t\t1\n',
    "link.dat": "0\t1\t7\t2.0\n",
    "label.dat": "0\tAnn\t0\t3,4\n",
}


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                (tmp_path / name).write_text(content)
            else:
                pandas.DataFrame(content).to_parquet(tmp_path / name)
        return tmp_path

    return write


@pytest.mark.parametrize(
    ("name", "nodes", "edges"),
    [
        ("as-published/karate", 34, 156),
        ("as-published/ca-grqc", 5242, 28_980),
        ("as-published/blogcatalog", 10_312, 667_966),
        ("as-published/hne-pubmed", 63_109, 236_458),
        ("imdb", 21_657, 43_020),
        ("umls", 135, 5216),
    ],
)
def test_published_files_have_their_counts(shared, name, nodes, edges):
    graph = hine.read_graph(shared / "data" / name)
    assert (graph.n_nodes, graph.n_edges) == (nodes, edges)
    assert bool(graph.directed) == (name in ("umls", "as-published/ca-grqc"))


def test_published_labels_have_their_counts(shared):
    counts = {"imdb": 14_133, "as-published/blogcatalog": 14_476, "as-published/hne-pubmed": 368}
    for name, count in counts.items():
        assert sum(map(len, read_labels(shared / "data" / name).values())) == count


def test_openke_rows_are_head_tail_relation(folder):
    path = folder(OPENKE)
    for graph in hine.read_graph(path), hine.read_graph(path / "train2id.txt"):
        assert edges_of(graph) == {("007", "New York", "near", 1)}
        assert (graph.n_nodes, graph.directed) == (3, {"near"})


def test_hgb_has_types_names_and_labels(folder):
    graph = hine.read_graph(folder(HGB), format="hgb")
    assert edges_of(graph) == {("0", "1", "7", 2)}
    assert (list(graph.types), list(graph.names)) == (["0", "1"], ['"Ann', ""])
    assert read_labels(folder({})) == {"0": ["3", "4"]}
    flagged = folder({"link.dat.test": "0\t1\t1\n1\t0\t0\n"}) / "link.dat.test"
    assert weights_of(hine.read_graph(flagged)) == {("0", "1"): 1}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (OPENKE | {"train2id.txt": "1\n0 3 0\n"}, "line 2.*entity id 3 is out of range"),
        (OPENKE | {"train2id.txt": "1\n0 1 -1\n"}, "line 2.*relation id -1 is out of range"),
        (OPENKE | {"train2id.txt": "2\n0 1 0\n"}, "the count is 2"),
        (OPENKE | {"train2id.txt": "0 1 0\n"}, "starts with the count"),
        (OPENKE | {"entity2id.txt": "2\na\t0\nb\t0\n"}, "line 3.*more than once"),
        (HGB | {"link.dat": "0\t1\t0\t1\n0\t9\t0\t1\n"}, "line 2.*'9' is not in node.dat"),
        (HGB | {"link.dat": "0\t1\t0\t-2\n"}, "line 1.*-2"),
        ({"edges.csv": "a,b\n", "edges.tsv": "a\tb\n"}, "both edges.csv and edges.tsv"),
        ({"notes.md": ""}, "holds no graph"),
        ({"g.mat": "not a matrix"}, "as a MATLAB file"),
        ({"g.parquet": "not a table"}, "as Parquet"),
        ({"g.parquet": {"source": ["a", None], "target": ["b", "c"]}}, "missing in row 1"),
        ({"g.adjlist": "New York\tBoston\n"}, "delimiter="),
    ],
)
def test_faults_in_folders_are_named(folder, files, message):
    with pytest.raises(InputError, match=message):
        hine.read_graph(folder(files))


def test_adjacency_lists(read, tmp_path):
    graph = read("# a comment\n#a b\nb c d\nb e\nalone\n", "g.adjlist")
    assert (graph.ids.tolist(), graph.n_edges) == (["#a", "b", "c", "d", "e", "alone"], 4)
    assert read("# by me\na,b,c\nb,,\nd,a,\n", format="adjlist").ids.tolist() == [
        "a",
        "b",
        "c",
        "d",
    ]
    networkx.write_adjlist(networkx.path_graph(3), tmp_path / "n.adjlist")
    assert weights_of(hine.read_graph(tmp_path / "n.adjlist")) == {("0", "1"): 1, ("1", "2"): 1}


def test_matlab_ids_are_row_numbers(tmp_path):
    network = sparse.csc_array([[0, 0, 2.0], [0, 0, 0], [0, 0, 0]])
    io.savemat(
        tmp_path / "g.mat", {"network": network, "group": np.array([[0, 1], [0, 0], [1, 1]])}
    )
    graph = hine.read_graph(tmp_path / "g.mat")
    assert (graph.ids.tolist(), weights_of(graph)) == (["0", "1", "2"], {("0", "2"): 2})
    assert read_labels(tmp_path / "g.mat") == {"0": ["1"], "2": ["0", "1"]}


def test_a_matlab_file_that_crashes_scipy_is_refused(tmp_path):
    io.savemat(tmp_path / "g.mat", {"network": np.eye(3)})
    content = bytearray((tmp_path / "g.mat").read_bytes())
    content[-80] = 0  # The type of the matrix's values.
    (tmp_path / "g.mat").write_bytes(content)
    with pytest.raises(InputError, match="as a MATLAB file"):
        hine.read_graph(tmp_path / "g.mat")


def test_one_file_for_each_relation(folder):
    path = folder({"cites.csv": "1,2\n", "author__wrote__paper.csv": "1,1\n", "README.txt": "Hi"})
    files = {
        ("paper", "cites", "paper"): path / "cites.csv",
        ("author", "wrote", "paper"): path / "author__wrote__paper.csv",
    }
    assert edges_of(hine.read_graph(files, directed=["cites"])) == {
        ("paper:1", "paper:2", "cites", 1),
        ("author:1", "paper:1", "wrote", 1),
    }
    (path / "author__wrote__paper.csv").write_text("ann,1\n")
    assert hine.read_graph(path).relations == {"wrote": 1, "cites": 1}


def test_parquet_parts_come_in_sorted_order(folder):
    path = folder(
        {
            "edges/part-1.parquet": {"target": [9], "source": [2**62 + 1], "weight": [2]},
            "edges/part-0.parquet": {"target": [5, 7], "source": [7, 8], "weight": [0.5, 1]},
            "edges/_SUCCESS": "",
        }
    )
    graph = hine.read_graph(path)
    assert graph.ids.tolist() == ["7", "5", "8", str(2**62 + 1), "9"]
    assert (graph.total_weight, len(graph.relations)) == (3.5, 1)
    folder({"nodes.parquet": {"node": [9], "type": ["x"]}})
    assert hine.read_graph(path).node_types == {"x": 1, "node": 4}


def test_partition_folders_name_the_relation(tmp_path):
    table = pandas.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "relation": ["x y", "z"]})
    table.to_parquet(tmp_path / "g.parquet", partition_cols=["relation"])
    assert hine.read_graph(tmp_path / "g.parquet").relations == {"x y": 1, "z": 1}


@pytest.mark.parametrize(
    "text",
    [
        "node\tlabel\n1\tx\n1\ty\n2\tx\n1\tx\n3\t\n",
        "label,name,id\nx,A,1\ny,A,1\nx,B,2\n",
        ",paper,field\n0,1,x\n1,1,y\n2,2,x\n",
        "1 x y\n2 x\n",
        "paper;area\n1;x\n1;y\n2;x\n",
    ],
)
def test_labels(folder, text):
    assert read_labels(folder({"labels.txt": text})) == {"1": ["x", "y"], "2": ["x"]}
