"""Edge tables as people and programs save them: the right graph, or a message with the cause."""

import gzip
import json
import re

import networkx
import pandas
import pytest

import hine
from graph_views import edges_of, weights_of
from hine.errors import InputError, ParameterError

WEIGHTED = {("a", "b"): 1.5, ("b", "c"): 1200}
PLAIN = {("a", "b"): 1, ("b", "c"): 1}

SAME_WEIGHTED = {
    "spaces": "a b 1.5\nb c 1200",
    "old Mac line ends": "a,b,1.5\rb,c,1200\r",
    "BOM and CRLF": "\ufeffSource,Target,Weight\r\na,b,1.5\r\nb,c,1.2E+03\r\n",
    "spaces after commas": "source , target, weight\na, b, 1.5\nb, c , 1200\n",
    "blank rows": "source,target,weight,\n\na,b,1.5,\n  \n,,,\nb,c,1200,\n,,,\n",
    "title": "My links,,\nExported,2020-01-01,noon\n,,\nfrom,to,weight\na,b,1.5\nb,c,1200\n",
    "title above unknown names": "My links,,\n,,\nuser,item,plays\na,b,1.5\nb,c,1200\n",
    "group names": "Ends,,Values\nsource,target,weight\na,b,1.5\nb,c,1200\n",
    "Excel's sep line": "sep=;\nsource;target;weight\na;b;1,5\nb;c;1200\n",
    "decimal commas with no header": "a;b;1,5\nb;c;1.200\n",
    "decimal commas between spaces": "a b 1,5\nb c 1200\n",
    "spaces between thousands": "source;target;weight\na;b;1,5\nb;c;1\u00a0200\n",
    "thousands that a point explains": 'source,target,weight\na,b,1.5\nb,c,"1,200"\n',
    "bars": "src|dst|w\na|b|1.5\nb|c|1200\n",
    "tabs and spaces": "a\tb\t1.5\nb c 1200\n",
    "write.csv": '"","from","to","weight"\n"1","a","b",1.5\n"2","b","c",1200\n',
    "write.csv2": '"";"from";"to";"weight"\n"1";"a";"b";1,5\n"2";"b";"c";1200\n',
    "write.table": '"from" "to" "weight"\n"1" "a" "b" 1.5\n"2" "b" "c" 1200\n',
    "write.table with V names": '"V1"\t"V2"\t"V3"\n"1"\t"a"\t"b"\t1.5\n"2"\t"b"\t"c"\t1200\n',
    "write.table, unquoted": "from to weight\n1 a b 1.5\n2 b c 1200\n",
    "write.table with no names": '"a" "b" 1.5\n"b" "c" 1200\n',
    "pandas' index": ",user,item,rating\n0,a,b,1.5\n1,b,c,1200\n",
    "a count first": "plays,user,item\n1.5,a,b\n1200,b,c\n",
    "a remark last": "user,item,rating,remark\na,b,1.5,good\nb,c,1200,bad\n",
    "an unknown weight and a remark": "user,item,spent,remark\na,b,1.5,good\nb,c,1200,bad\n",
    "pandas' index twice": ",Unnamed: 0,user,item,rating\n0,0,a,b,1.5\n1,1,b,c,1200\n",
    "pandas' numbered columns": "0,1,2\na,b,1.5\nb,c,1200\n",
    "pandas' index and numbered columns": "\t0\t1\t2\n0\ta\tb\t1.5\n1\tb\tc\t1200\n",
    "Gephi": "Source,Target,Type,Id,Label,Weight\na,b,Undirected,0,,1.5\nb,c,Undirected,1,,1200\n",
    "networkx": "a b {'weight': 1.5}\nb c {'colour': 'red, dark', 'weight': np.int64(1200)}\n",
    "NumPy's header": "# weight source target\n1.5 a b\n1200 b c\n",
    "KONECT": "% sym weighted\n% 2 3 3\na b 1.5\nb c 1200\n",
    "Matrix Market": "%%MatrixMarket matrix coordinate real general\n%\n3 3 2\na b 1.5\nb c 1200\n",
    "a time beside a rating": "userId,movieId,rating,timestamp\na,b,1.5,9\nb,c,1200,9\n",
    "a column called source": "head,tail,source,weight\na,b,web,1.5\nb,c,book,1200\n",
    "comments among rows": "a b 1.5\n# b c 7\n#not an edge\nb c 1200\n",
}
SAME_PLAIN = {
    "ids recur": "a,b\nb,c\n",
    "SNAP": "# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\na\tb\nb\tc\n",
    "a commented header": "#source,target\na,b\nb,c\n",
    "a comment of two words": "# edges\na b\n% more\nb c\n",
    "a URL on top": "https://example.org/data\n# edges\na\tb\nb\tc\n",
    "R's default names": "V1,V2\na,b\nb,c\n",
    "a year is no weight": "user,item,year\na,b,1999\nb,c,2001\n",
    "an unknown column": "source,target,distance\na,b,7\nb,c,8\n",
    "networkx": "a b {}\nb c {}\n",
    "a trailing tab": "a b\t\nb c\t\n",
}


@pytest.mark.parametrize("text", SAME_WEIGHTED.values(), ids=SAME_WEIGHTED)
def test_the_same_weighted_graph(read, text):
    graph = read(text)
    assert (weights_of(graph), graph.ids.tolist()) == (WEIGHTED, ["a", "b", "c"])


@pytest.mark.parametrize("text", SAME_PLAIN.values(), ids=SAME_PLAIN)
def test_the_same_plain_graph(read, text):
    assert weights_of(read(text)) == PLAIN


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("#a b\nb #c\n#c d\n", ["#a", "b", "#c", "d"]),
        ("source,target\n#a,%b\n# 1,#\n#,x\n", ["#a", "%b", "# 1", "#", "x"]),
        ("#Nodes and\n1 2\n2 3\n", ["1", "2", "3"]),
        ("#Nodes: 3\n1 2\n2 3\n", ["1", "2", "3"]),
        ("user_id,itemId\nann,jazz\n", ["ann", "jazz"]),
        ("david,astrid\nastrid,sid\n", ["david", "astrid", "sid"]),
        ("0,1,2\n5,6,1.0\n", ["5", "6"]),
        ("user,item\n1,2\n3,4\n", ["1", "2", "3", "4"]),
        ("u1,i1\nu2,i2\n", ["u1", "i1", "u2", "i2"]),
        ("node1,node2\nnode3,node4\n", ["node1", "node2", "node3", "node4"]),
        ("source target 1\ntarget x 2\n", ["source", "target", "x"]),
        ("target,source\nb,a\n", ["a", "b"]),
        ("a b\nb from\nfrom to\n", ["a", "b", "from", "to"]),
        ("New York,San Jose\nSan Jose,El Paso\n", ["New York", "San Jose", "El Paso"]),
        ("Doe, J.;Roe, R.\nRoe, R.;Poe, E.\n", ["Doe, J.", "Roe, R.", "Poe, E."]),
        ('from,to\n" a ","b\n""c"""\n', [" a ", 'b\n"c"']),
        ('"from" "to"\n"1" "say \\"hi\\" now" "a\\b"\n', ['say "hi" now', "a\\b"]),
        ('"New York" Boston\nBoston x\n', ["New York", "Boston", "x"]),
        ('source\ttarget\n\'=1\t"b"\n', ["'=1", '"b"']),
        ("a b\n", ["a", "b"]),
    ],
)
def test_ids_stay_as_they_are(read, text, ids):
    assert read(text).ids.tolist() == ids


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user,item\nann,jazz\nbo,folk\n", "line 1.*header or an edge.*header=False"),
        ("a\tlikes\tb\nb\towns\tc\n", "format='edges' or format='triples'"),
        ("001\t_isa\t002\n003\t_isa\t004\n", "format='triples'"),
        ("user,action,item\na,likes,b\nb,owns,c\n", "format=|columns="),
        ('source,target,weight\na,b,"1,234"\n', "line 2.*'1,234' is ambiguous.*decimal="),
        ("a;b;1.234\nb;c;2\n", "'1.234' is ambiguous"),
        ("source;target;weight\na;b;1,5\nb;c;2.5\n", "line 3.*'2.5' is not a number"),
        ("source,target,weight\na,b,1,5\n", "line 2.*3 columns, and this row has 4"),
        ("source,target\n1,2,5\n2,3,7\n", "line 2.*2 columns"),
        ("a b NA\nb c 1\nc d 2\n", "line 1.*'NA' is not a number"),
        ("a b nan\nc d 1\ne f 2\n", "line 1|ambiguous"),
        ("source,target,weight\na,b,\n", "line 2.*weight is empty"),
        ("source,target,weight\na,b,1\nTotal,,1\n", "line 3.*target is empty"),
        ("source,target,relation\na,b,x\nb,c,\n", "line 3.*relation is empty"),
        ('source,target\n"a\nb",c\n\n# x\nd,e\n"f,g\n', "line 7.*never closed"),
        ('source,target\n"a"b,c\n', "line 2.*closing quote"),
        ("source,target\na,b\nsource,target\nb,c\n", "line 3.*header in the middle"),
        ("a\na b\nb c\n", "line 1.*this row has 1"),
        ("a b\n\nb c 1\nc d 2\n", "line 1.*this row has 2"),
        ("3\n1 2\n2 3\n", "line 1"),
        ("3 4\n1 2\n2 3\n3 1\n1 1\n", "line 1.*numbers of nodes and edges.*header=True"),
        ("a b\nb c\nc José\n".encode("cp1252"), "line 3.*not utf-8.*encoding='cp1252'"),
        ("1 2 1 1082040961\n2 3 1 1082040962\n", "column 4.*columns="),
        ("1 2 1082040961\n2 3 1082040962\n", "column 3.*columns="),
        ("id,user,item\n1,7,8\n2,8,9\n", "not clear"),
        ("source,target,Weight,weight\na,b,1,2\n", "more than one column"),
        ("New York Boston {}\nBoston x {}\n", "line 1.*space"),
        ("a:b\nb:c\n", "delimiter="),
        ("", "no edges"),
        ("# nothing\n", "no edges"),
        ("a b 0\n", "no edges of a weight above 0"),
        ("a b 1e308\na b 1e308\n", "more than a float"),
        ("source,target\na,b\n".encode("utf-16"), "encoding.*utf-16"),
        ("source,target\na,b\n".encode("utf-16-le"), "encoding is UTF-16"),
        (gzip.compress(b"a b\nb c\n" * 999)[:-9], "cannot read"),
        ("source,target,relation,directed\na,b,r,true\nb,c,r,no\n", "both directed and undirected"),
    ],
)
def test_doubt_and_damage_are_named(read, text, message):
    with pytest.raises(InputError, match=message) as caught:
        read(text)
    assert "g.txt" in str(caught.value)


@pytest.mark.parametrize(
    ("text", "options", "weights"),
    [
        ("user,item\na,b\nb,c\n", {"header": True}, PLAIN),
        ("from,to\nto,x\n", {"header": False}, {("from", "to"): 1, ("to", "x"): 1}),
        ("3 2\na b\nb c\n", {"header": True}, PLAIN),
        ("3 2\n1 2\n2 3\n", {}, {("3", "2"): 1, ("1", "2"): 1, ("2", "3"): 1}),
        ("a:b\nb:c\n", {"delimiter": ":"}, PLAIN),
        ("a b\n#b c\nb c\n", {"comments": True}, PLAIN),
        ("# b\nb c\n", {"comments": False}, {("#", "b"): 1, ("b", "c"): 1}),
        ("a;b;1,200\n", {"decimal": "."}, {("a", "b"): 1200}),
        ("a;b;1,200\n", {"decimal": ","}, {("a", "b"): 1.2}),
        ("a b 1.5 9\nb c 1200 9\n", {"columns": {"weight": 3}}, WEIGHTED),
        ("a b 1.5\nb c 1200\n", {"columns": {"weight": None}}, PLAIN),
        ("n,y,x\n1.5,b,a\n1200,c,b\n", {"columns": {"source": "x", "target": "y"}}, WEIGHTED),
        ("from\tto\r\na\tb\r\nb\tc\r\n".encode("utf-16"), {"encoding": "utf-16"}, PLAIN),
        (gzip.compress(b"a b\nb c\n"), {}, PLAIN),
    ],
)
def test_options_settle_it(read, text, options, weights):
    assert weights_of(read(text, **options)) == weights


@pytest.mark.parametrize(
    "options",
    [{"delimiter": "ab"}, {"encoding": "hex"}, {"format": "x"}, {"columns": {"src": 1}}],
)
def test_bad_options_are_refused(read, options):
    with pytest.raises(ParameterError):
        read("a b\nb c\n", **options)


def test_the_format_orders_three_text_columns(read):
    assert edges_of(read("a r b\n", format="triples")) == {("a", "b", "r", 1)}
    assert edges_of(read("a b r\n", format="edges")) == {("a", "b", "r", 1)}
    assert read("a r b\nc s d\n", format="triples").directed == {"r", "s"}
    assert edges_of(read("h,rel,t\na,r,b\n")) == {("a", "b", "r", 1)}


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("source,target,relation\na,b,likes\nb,c,Likes.\n", "'likes' and 'Likes.' apart"),
        ('source\ttarget\n"12"" c"\tb\n', "kept the quotes"),
        ("0,1\n5,6\n", "if pandas numbered the columns"),
        ("0,5,7\n1,7,9\n", "if it numbers the rows"),
    ],
)
def test_what_no_evidence_can_settle_is_noted(read, text, note):
    assert note in str(read(text).report)


def test_gephi_says_what_is_directed(read):
    nodes = "Id,Label,timeset\n1,Ann,\n0,Bo,\n"
    graph = read("Source,Target,Type,Id,Label,Weight\n0,1,Directed,0,likes,2\n", nodes=nodes)
    assert (graph.directed, graph.names.tolist()) == ({"likes"}, ["Ann", "Bo"])
    mixed = read("Source,Target,Type\na,b,Directed\nb,c,Undirected\n")
    assert (mixed.directed, mixed.n_edges) == ({"directed"}, 2)
    assert read("source,target,type\na,b,likes\n").relations == {"likes": 1}


def test_what_pandas_and_networkx_really_write(tmp_path):
    path = tmp_path / "g.csv"
    frame = pandas.DataFrame([(*ends, weight) for ends, weight in WEIGHTED.items()])
    network = networkx.Graph([(*ends, {"weight": weight}) for ends, weight in WEIGHTED.items()])
    for write in (
        frame.to_csv,
        lambda path: frame.set_axis(["source", "target", "weight"], axis=1).to_csv(path, sep="\t"),
        lambda path: networkx.write_edgelist(network, path),
        lambda path: networkx.write_edgelist(network, path, delimiter=","),
        lambda path: networkx.write_weighted_edgelist(network, path),
    ):
        write(path)
        assert weights_of(hine.read_graph(path)) == WEIGHTED


@pytest.mark.parametrize(
    ("nodes", "types", "names"),
    [
        ("node,type,name\nb,y,Bo\na,x\n", "y x", ["Bo", ""]),
        ("b y\na x\n", "y x", ["", ""]),
        (",name,type\n0,b,y\n1,a,x\n", "y x", ["", ""]),
        ('"id" "type"\n"1" "b" "y"\n"2" "a" "x"\n', "y x", ["", ""]),
        ("type,name,node\ny,Bo,b\nx,Al,a\ny,Bo,b\n", "y x", ["Bo", "Al"]),
        ("node\nb\n", "node node", ["", ""]),
    ],
)
def test_the_node_table_comes_first(read, nodes, types, names):
    graph = read("a b\n", nodes=nodes)
    assert [graph.ids.tolist(), list(graph.types), list(graph.names)] == [
        ["b", "a"],
        types.split(),
        names,
    ]


def test_types_come_from_either_table(read):
    typed = "source,target,source_type,target_type\n1,1,user,item\n"
    graph = read(typed, nodes="node,type,name\n1,item,Hat\n1,user,Ann\n")
    assert dict(zip(graph.ids, graph.names, strict=True)) == {"item:1": "Hat", "user:1": "Ann"}
    graph = read("user,item\n1,1\n2,1\n", end_types=("user", "item"))
    assert graph.ids.tolist() == ["user:1", "item:1", "user:2"]
    with pytest.raises(InputError, match=r"id 1 is ambiguous.*end_types=\('user', 'item'\)"):
        read("user,item\n1,1\n2,1\n")


def test_rows_keep_their_lines_across_blocks_and_threads(read):
    rows = [f'"line\n{row}",a-rather-long-id-{row % 997},1\n' for row in range(130_000)]
    text = "source,target,weight\n" + "".join(rows)
    graph = read(text)
    assert (graph.n_nodes, graph.n_edges, graph.ids[-1]) == (130_997, 130_000, "line\n129999")
    with pytest.raises(InputError, match=r"line 260002: the weight is -1"):
        read(text + "a,b,-1\n")
    with pytest.raises(InputError, match=r"line 260002: the weight 'x'"):
        read(text + "a,b,x\n")


def test_info_says_how_it_read_and_what_it_changed(cli, tmp_path):
    (tmp_path / "g.csv").write_text("Links\nfrom;to;weight;note\na;b;1;x\na;b;2;x\nb;c;0;x\n")
    text = cli("info", "g.csv").stdout
    for part in (
        "semicolon-separated, a header",
        "source = column from",
        "skipped 1 line above",
        "ignored the columns note",
        "merged 1 repeated edge",
        "dropped 1 edge of weight 0",
    ):
        assert part in text
    result = cli("info", "g.csv", "--json", "--column", "relation=note", "--directed-relation", "x")
    assert json.loads(result.stdout) == {
        "nodes": 3,
        "edges": 1,
        "total_weight": 3,
        "node_types": {"node": 3},
        "relations": {"x": 1},
    }
    assert "merged 1 repeated edge" in result.stderr
    assert "no such file" in cli("info", "none.csv", status=2).stderr


def test_the_shared_hard_cases(shared, cli, tmp_path):
    for case in json.loads((shared / "inputs" / "cases.json").read_text("utf-8")):
        for name, text in case["files"].items():
            (tmp_path / name).write_bytes(text.encode(case.get("encoding", "utf-8")))
        arguments = "info", next(iter(case["files"])), *case.get("args", []), "--json"
        result = cli(*arguments, status=0 if "ids" in case else 2)
        assert all(re.search(word, result.stderr, re.I) for word in case.get("error", []))
        if "ids" in case:
            found = json.loads(result.stdout)
            expected = len(case["ids"]), case["edges"], case["total_weight"]
            assert (found["nodes"], found["edges"], found["total_weight"]) == expected, case["name"]
