"""Similar nodes and likely links, as a user asks for them."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas
import pytest
from hypothesis import given

import hine
from graph_views import edges_of
from hine import HINE, Graph, evaluate
from hine.errors import HineWarning, InputError
from hine.retrieval import learning, links
from hine.testing import graphs

USERS = [f"u{at}" for at in range(200)]


def likes(pairs):
    return Graph.from_edges(pairs, relations="liked", source_types="user", target_types="film")


@pytest.fixture(scope="module")
def films():
    """Four genres of 30 films. Each user likes eight of one, and nobody its last five."""
    random = np.random.default_rng(0)
    pairs = [
        (user, f"F{at % 4}.{film}")
        for at, user in enumerate(USERS)
        for film in random.choice(25, 8, replace=False)
    ]
    genres = [(f"F{genre}.{film}", f"Genre {genre}") for genre in range(4) for film in range(30)]
    kinds = Graph.from_edges(
        genres, relations="has_genre", source_types="film", target_types="genre"
    )
    return Graph.union(likes(pairs), kinds)


@pytest.fixture(scope="module")
def model(films):
    return HINE(dim=4).fit(films)


def test_suggestions_are_new_and_of_the_users_genre(films, model):
    found = model.suggest_each(USERS, "liked", 5)
    seen = {edge[:2] for edge in edges_of(films)}
    for at, answer in enumerate(found):
        assert [(film[:2], (USERS[at], film) in seen) for film, _ in answer] == [
            (f"F{at % 4}", False)
        ] * 5
    assert found[3] == model.suggest("u3", "liked", 5)
    assert list(found.to_frame().columns) == ["node", "rank", "id", "name", "score"]


def test_every_node_can_be_offered_and_an_empty_answer_says_why(model):
    assert len(model.suggest("u0", "liked", 500)) == 120 - 8
    assert model.suggest("u0", "liked", among=["F1.29", "F0.29"]).names == ["F0.29", "F1.29"]
    empty = model.suggest("u0", "liked", among=["F0.29"], exclude=["F0.29"])
    assert (empty, "they are excluded" in repr(empty)) == ([], True)
    with pytest.warns(HineWarning, match="1 unknown candidate"):
        model.suggest("u0", "liked", among=["F0.29", "sold out"])
    with pytest.raises(InputError, match="none of the pairs"):
        model.suggest("u0", "liked", exclude=[("ann", "Heat")])


@pytest.mark.parametrize(
    "form",
    [
        list,
        likes,
        pandas.DataFrame,
        lambda pairs: pandas.DataFrame(pairs, columns=["user", "film"])[["film", "user"]],
    ],
)
def test_exclusions_come_in_any_form(model, form):
    first = model.suggest_each(USERS[:3], "liked", 2)
    rest = model.suggest_each(
        USERS[:3], "liked", 1, exclude=form([(each.node, each[0][0]) for each in first])
    )
    assert [each[0] for each in rest] == [each[1] for each in first]


def test_evidence_counts_truly_and_names_no_other_user(films, model):
    fans = {film: {edge[0] for edge in edges_of(films) if edge[1] == film} for film in films.ids}
    answers = [model.suggest("u0", "liked", 5), model.similar("F1.3", 5)]
    for answer in answers:
        for (film, _), why in zip(answer, answer.evidence, strict=True):
            count, other = re.search(
                r"liked by (\d+) users who also liked (F\d\.\d+)", why
            ).groups()
            assert int(count) == len(fans[film] & fans[other] - {"u0"})
            assert not re.search(r"\bu\d", f"{why} {[path[1:] for path in why.paths]}")
        assert not re.search(r"\bu\d", str([each.dimensions[0].name for each in answer.reasons]))
    assert re.search(r"\bu\d", model.similar("F1.3", reveal=True).evidence[0])


@given(graphs())
def test_every_path_given_as_evidence_exists(graph):
    if not graph.n_edges:
        return
    model, edges = HINE(dim=2, sweeps=1).fit(graph), {edge[:3] for edge in edges_of(graph)}
    asker, relation = graph.ids[graph.sources[0]], graph.relation_names[graph.relation_codes[0]]
    for answer in model.suggest(asker, relation, reveal=True), model.similar(asker, reveal=True):
        assert len({*answer.rows, answer.asker}) == len(answer) + 1
        for (node, _), why in zip(answer, answer.evidence, strict=True):
            for path in why.paths:
                assert (path[0], path[-1]) == (asker, node)
                for start, name, end in zip(path[::2], path[1::2], path[2::2], strict=False):
                    assert {(start, end, name), (end, start, name)} & edges


@pytest.mark.parametrize(("kind", "ending"), [("disease", ", which treats flu"), ("user", "")])
def test_evidence_leads_back_to_the_asker_unless_that_is_a_user(kind, ending):
    treats = Graph.from_edges(
        ["zanamivir"], ["flu"], relations="treats", source_types="drug", target_types=kind
    )
    ends = ["zanamivir", "peramivir"], ["NA", "NA"]
    binds = Graph.from_edges(*ends, relations="binds", source_types="drug", target_types="gene")
    answer = HINE(dim=2).fit(treats.union(binds)).suggest("flu", "drug")
    assert answer.evidence == [f"binds NA, like zanamivir{ending}"]


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ("binds", "associated_with", "binds ABL1, which is associated with leukaemia"),
        ("inhibits", "causes", "inhibits ABL1, which causes leukaemia"),
        ("drug-gene", "gene-disease", "has the gene ABL1, which has the disease leukaemia"),
        ("CbG", "GaD", "linked (cb g) to ABL1, which is linked (ga d) to leukaemia"),
    ],
)
def test_evidence_reads_as_english(first, second, words):
    rows = [
        ("imatinib", "ABL1", first, "drug", "gene"),
        ("ABL1", "leukaemia", second, "gene", "disease"),
        ("aspirin", "pain", "treats", "drug", "disease"),
    ]
    graph = Graph.from_edges(
        pandas.DataFrame(
            rows, columns=["source", "target", "relation", "source_type", "target_type"]
        )
    )
    found = HINE(dim=2).fit(graph).suggest("leukaemia", "treats")
    assert (found.names[0], found.evidence[0]) == ("imatinib", words)


def test_evidence_waits_to_be_asked_for(model, monkeypatch):
    assert "evidence" in model.suggest_each(USERS, "liked", evidence=True).to_frame()
    monkeypatch.delattr(links, "find_walks")
    assert len(model.suggest_each(USERS, "liked").to_frame()) == 2000


def test_direction_is_respected():
    chain = [
        (f"{line}.{at}", f"{line}.{at + gap}")
        for line in range(60)
        for at in range(8)
        for gap in (1, 2)
        if at + gap < 8
    ]
    chain.remove(("0.3", "0.5"))
    chain.remove(("0.1", "0.3"))
    model = HINE(dim=4).fit(Graph.from_edges(chain, relations="cites", directed=True))
    assert model.suggest("0.3", "cites", 1).names == ["0.5"]
    assert model.suggest("0.3", "cites", 1, reverse=True).names == ["0.1"]


def test_answers_are_the_same_on_any_threads_and_a_file_keeps_the_ranker(
    films, model, tmp_path, monkeypatch
):
    found = model.suggest_each(USERS, "liked"), model.similar_each(USERS)
    other = HINE(dim=4, threads=3).fit(films)
    assert (other.suggest_each(USERS, "liked"), other.similar_each(USERS)) == found
    model.save(tmp_path / "m.hine")
    monkeypatch.delattr(learning, "fit_softmax")
    for copy in hine.load(tmp_path / "m.hine"), pickle.loads(pickle.dumps(model)):
        assert copy.suggest_each(USERS, "liked") == found[0]
        assert "user -liked-> film <-liked- user -liked-> film" in str(copy.ranker("liked"))
    assert pickle.loads(pickle.dumps(found[0][0])).evidence == found[0][0].evidence


def test_edges_score_as_suggestions_rank(model):
    found = model.suggest("u0", "liked", 30)
    graph = likes([("u0", film) for film, _ in found] + [("u0", "unknown")])
    scores = model.score_edges(graph)
    assert np.exp(scores[:-1]) / (8 + 2) == pytest.approx([score for _, score in found], rel=1e-4)
    assert np.isnan(scores[-1])


def test_new_nodes_ask_and_are_offered_without_a_refit(model):
    pairs = [("new", "F2.1"), ("new", "F2.2"), *((f"u{at}", "Fresh") for at in range(2, 160, 4))]
    grown = model.extend(Graph.from_edges(pairs, relations="liked"))
    assert ("new" in model.embedding_, grown.embedding_.types[-2:].tolist()) == (
        False,
        ["user", "film"],
    )
    assert grown.suggest("new", "liked", 1).names[0][:2] in ("F2", "Fr")
    offered = grown.suggest("u198", "liked", 20)
    assert "liked by" in offered.evidence[offered.names.index("Fresh")]
    assert grown.explain("new").dimensions[0].index == grown.explain("u2").dimensions[0].index
    with pytest.raises(InputError, match="more than one type"):
        model.extend(Graph.from_edges([("F2.1", "who"), ("who", "else")]))


def test_separate_components_are_not_alike():
    model = HINE(dim=2).fit(
        Graph.from_edges([(f"a{at}", f"b{at}") for at in range(30)], nodes=["lone"])
    )
    assert model.similar("a0").names == ["b0"]
    assert "it has no edges" in repr(model.similar("lone"))


def test_nothing_leaks_on_a_random_graph():
    ends = np.random.default_rng(0).integers(500, size=(2, 8000))
    graph = Graph.from_edges(*ends, source_types="user", target_types="item")
    row = evaluate.link_prediction(HINE(dim=16), graph, test=0.2).row(score="model")
    assert row["recall"] == pytest.approx(20 / 487, abs=0.018)
    assert row["auc"] == pytest.approx(0.5, abs=0.04)


def test_recall_on_the_users_own_split_matches_a_count(films):
    is_late = (films.relation_codes == 0) & (np.arange(films.n_edges) % 8 == 0)
    train, test = films.select(edges=~is_late), films.select(edges=is_late)
    model = HINE(dim=4).fit(train)
    row = evaluate.score_split(model, evaluate.split_links(train, test), k=5).row(score="model")
    truth = {edge[0]: edge[1] for edge in edges_of(test)}
    lists = [each.names for each in model.suggest_each(truth, "liked", 5)]
    ranks = [
        names.index(film)
        for names, film in zip(lists, truth.values(), strict=True)
        if film in names
    ]
    assert row["recall"] == pytest.approx(len(ranks) / len(truth))
    assert row["ndcg"] == pytest.approx(np.sum(1 / np.log2(np.add(ranks, 2))) / len(truth))
    assert row["recall"] > 2 * row["popularity_recall"] > 0


def test_the_commands_write_tables_and_say_what_matched(cli, model):
    model.save("m.hine")
    assert "For F0.1 (film)" in cli("similar", "m.hine", "f0.1").stderr
    cli("suggest", "m.hine", "liked", "--all", "-k", 3, "-o", "all.parquet")
    expected = model.suggest_each(USERS, "liked", 3, evidence=True).to_frame()
    assert pandas.read_parquet("all.parquet").values.tolist() == expected.values.tolist()
    cli("suggest", "m.hine", "liked", "--all", "-k", 3, "-o", "all.csv")
    Path("who.csv").write_text("user\nu0\n")
    table = cli(
        "suggest", "m.hine", "liked", "--nodes", "who.csv", "--exclude", "all.csv", "-k", 1
    ).stdout
    assert table.splitlines()[1].startswith(f"u0,1,{model.suggest('u0', 'liked').names[3]},")
    assert (
        len(cli("similar", "m.hine", "--all", "--type", "film", "-k", 2).stdout.splitlines()) == 241
    )
    assert "What predicts" in cli("suggest", "m.hine", "liked", "--paths").stdout
    assert ".csv or .parquet" in cli("similar", "m.hine", "--all", "-o", "a.xls", status=2).stderr
