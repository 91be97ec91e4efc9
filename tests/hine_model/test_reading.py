"""Explanations, suggestions, guidance and new nodes."""

import pickle

import numpy as np
import pytest

import hine
from hine import HINE, Graph, errors
from hine._core import ThreadPool
from hine.models.hine.dimensions import coherence
from hine.models.weights import adjacency as adjacency_of


@pytest.fixture(scope="module")
def model(library):
    return HINE(dim=8).fit(library[0])


def test_a_node_is_explained_by_id_or_by_name(library, model):
    graph, fields = library
    row = graph.nodes.index("SIGIR")
    explanation = model.explain("sigir", dimensions=2, top=3)
    assert str(explanation) == str(model.explain(graph.ids[row], 2, 3))
    assert explanation.shares == sorted(filter(None, model.memberships_[row]), reverse=True)[:2]
    first = explanation.dimensions[0]
    assert set(first.top["venue"].names) == {"SIGIR", "CIKM", "ECIR"}
    assert {fields[node] for nodes in first.top.values() for node, _ in nodes} == {"retrieval"}
    node, probability = first.top["term"][0]
    assert probability == pytest.approx(model.components_[first.index, graph.nodes.index(node)])
    assert "search" in first.name
    assert "top nodes" in str(explanation)


def test_distinctive_nodes_come_before_ones_that_are_common_everywhere():
    papers = [f"{field}{number}" for field in "abcd" for number in range(30)]
    edges = [(paper, "the") for paper in papers]
    edges += [
        (paper, f"{paper[0]}-word{(at + n) % 4}") for at, paper in enumerate(papers) for n in (0, 1)
    ]
    graph = Graph.from_edges(edges, source_types="paper", target_types="term")
    model = HINE(dim=4, weighting="balanced").fit(graph)
    dimension = model.explain("a0").dimensions[0]
    assert graph.ids[model.components_[dimension.index].argmax()] == "the"
    assert dimension.top["term"].names[0].startswith("a-word")


def test_the_parts_of_a_similarity_add_up_to_the_cosine(model):
    why = model.explain_similarity("SIGIR", "CIKM", dimensions=8)
    assert sum(why.shares) == pytest.approx(model.embedding_.similarity("SIGIR", "CIKM"), abs=1e-5)
    assert why.dimensions[0] == model.explain("SIGIR").dimensions[0]
    similar = model.embedding_.most_similar("SIGIR", 2, type="venue")
    explained = model.explain_ranking("SIGIR", similar)
    assert dict(explained) == pytest.approx(dict(similar), abs=1e-5)


def test_coherence_is_the_mean_npmi_of_sharing_a_neighbour(model):
    graph = Graph.from_edges([("a", "x"), ("a", "y"), ("b", "y"), ("c", "z")])
    adjacency = adjacency_of(ThreadPool(1), graph, None, symmetric=True)
    rows = [graph.nodes.index(node) for node in "abc"]
    shared = np.log((1 / 6) / (2 / 6 * 1 / 6)) / -np.log(1 / 6)
    assert coherence(adjacency, rows) == pytest.approx((shared - 1 - 1) / 3)
    assert all(dimension.coherence > 0.1 for dimension in model.dimensions())


def test_suggestions_are_new_links_of_the_right_type_and_field(library, model):
    graph, fields = library
    paper = "On search and ranking"
    row = graph.nodes.index(paper)
    found = model.suggest(paper, "written_by", 5)
    assert set(found.types) == {"author"}
    assert {fields[node] for node, _ in found} == {"retrieval"}
    assert not set(found.rows) & set(graph.targets[graph.sources == row])
    assert [reason.total for reason in found.reasons] == sorted(dict(found).values(), reverse=True)
    assert "SIGIR" in found.reasons[0].dimensions[0].top["venue"].names
    assert set(model.suggest("Ada Abara", "written_by").types) == {"paper"}
    assert set(model.suggest("Ada Abara", "has_term").types) == {"term"}
    assert model.suggest("SIGIR", "author") == model.suggest("SIGIR", "written_by") != []
    assert model.suggest("SIGIR", "paper") == model.suggest("SIGIR", "published_in") != []
    with pytest.raises(errors.InputError, match=r"'paper' is a node type.*written_by"):
        model.ranker("paper")
    with pytest.raises(errors.InputError, match="no relation 'likes'"):
        model.suggest(paper, "likes")


def test_held_out_links_score_above_non_links(library):
    split = hine.evaluate.split_links(library[0], 0.2)
    scores = hine.evaluate.score_split(HINE(dim=8).fit(split.train), split)
    assert scores.row(relation="(mean)", score="model")["auc"] > 0.75


@pytest.mark.parametrize("start", ["landmarks", "random"])
def test_anchors_name_dimensions_and_tie_them_to_their_field(library, start):
    graph, fields = library
    anchors = {"databases": ["SIGMOD", "VLDB"], "vision": ["image", "camera"]}
    model = HINE(dim=8, anchors=anchors, start=start, sweeps=60).fit(graph)
    for index, name in enumerate(anchors):
        dimension = model.dimension(name, top=10)
        assert (dimension.index, dimension.name) == (index, name)
        assert [fields[paper] for paper, _ in dimension.top["paper"]].count(name) >= 9


def test_a_few_labels_are_extended_to_the_rest(library, tmp_path):
    graph, fields = library
    numbers = {field: number for number, field in enumerate(sorted(set(fields.values())))}
    papers = graph.ids[graph.types == "paper"]
    model = HINE(dim=16).fit(graph, {paper: numbers[fields[paper]] for paper in papers[:40]})
    model.save(tmp_path / "model.hine")
    predicted = hine.load(tmp_path / "model.hine").predict()
    assert [*predicted] == [*papers[40:]]
    assert np.mean([label == numbers[fields[node]] for node, label in predicted.items()]) > 0.95
    assert model.predict(["SIGIR"]) == {"SIGIR": numbers["retrieval"]}
    assert model.history_["type_accuracy"][-1] > 0.9


def test_nodes_may_have_several_labels(library):
    graph, fields = library
    labels = {node: [fields[node], "science"] for node in graph.ids[:150]}
    assert HINE(dim=16).fit(graph, labels).predict(["SIGIR"]) == {"SIGIR": ["science", "retrieval"]}


def test_labels_must_be_given_and_name_nodes(library, model):
    with pytest.raises(errors.NotFittedError, match="without labels"):
        model.predict()
    with pytest.raises(errors.InputError, match="not in the graph, such as 'nobody'"):
        HINE().fit(library[0], {"SIGIR": "a", "nobody": "b"})


def test_new_nodes_land_in_their_field_and_old_ones_stay(library, model):
    graph, _ = library
    sigir, search, cvpr = (
        graph.ids[graph.nodes.index(name)] for name in ("SIGIR", "search", "CVPR")
    )
    edges = [("new", sigir), ("new", search), ("other", cvpr), ("new", "writer"), ("lost", "alone")]
    before = pickle.dumps(model)
    found = model.transform(Graph.from_edges(edges))
    assert [*found.ids] == ["new", "other", "writer", "lost", "alone"]
    for node, venue in {"new": "SIGIR", "writer": "SIGIR", "other": "CVPR"}.items():
        assert found[node].argmax() == model.embedding_[venue].argmax()
    assert [*found.untrained] == ["lost", "alone"]
    assert pickle.dumps(model) == before


def test_a_refit_of_a_grown_graph_keeps_each_dimensions_meaning(library):
    graph, _ = library
    old = (np.arange(graph.n_nodes) % 4 > 0) | (graph.types == "venue")
    earlier = HINE(dim=8, anchors={"theory": ["STOC"]}).fit(graph.select(nodes=old))
    later = HINE(dim=8, seed=5).fit(graph, warm_start=earlier)
    same = later.memberships_[old].argmax(axis=1) == earlier.memberships_.argmax(axis=1)
    assert same.mean() > 0.9
    assert later.dimension(0).name == "theory"
    with pytest.raises(errors.ParameterError, match="dim=9"):
        HINE(dim=9).fit(graph, warm_start=earlier)


def test_known_nodes_under_another_type_are_not_taken_for_new(model):
    known = model.embedding_.ids[model.embedding_.nodes.index("SIGIR")]
    with pytest.raises(errors.InputError, match="type 'venue' there, and 'Venue' here"):
        model.transform(Graph.from_edges(["new"], [known], target_types="Venue"))


@pytest.mark.parametrize("nodes", ["SIGIR", {"SIGIR"}, np.array(["SIGIR", "CIKM"])])
def test_anchors_may_be_any_collection(library, tmp_path, nodes):
    HINE(dim=8, anchors={"search": nodes}).fit(library[0]).save(tmp_path / "model.hine")
    assert hine.load(tmp_path / "model.hine").explain("SIGIR").dimensions[0].name == "search"


def test_anchors_under_a_warm_start_name_the_dimension_of_their_nodes(library):
    graph, fields = library
    model = HINE(dim=8, anchors={"theory": ["STOC"]}).fit(graph)
    favoured = model.explain("CVPR").dimensions[0].index
    model.set_params(anchors={"vision": ["CVPR"], "theory": ["FOCS"]})
    model.fit(graph, dict([*fields.items()][:80]), warm_start=model)
    assert model.dimension_names_ == {0: "theory", favoured: "vision"}
    for name in "theory", "vision":
        assert {fields[node] for node, _ in model.dimension(name).top["paper"]} == {name}


def test_nothing_is_like_an_untrained_node():
    vectors = hine.Embedding("abc", [[1, 0], [0, 0], [1, 1]])
    found = vectors.most_similar_each("ab", k=1)
    assert [[node for node, _ in ranking] for ranking in found] == [["c"], []]


@pytest.mark.parametrize("typed", ["abara", "Ada Abbara", "Eda Abara"])
def test_a_near_miss_is_told_the_name(model, typed):
    with pytest.raises(errors.UnknownNodeError, match=r"try .*'Ada Abara'"):
        model.explain(typed)
