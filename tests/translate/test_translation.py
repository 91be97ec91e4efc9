"""Scores, ranks and predictions against NumPy. The gradients are tested in Rust."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import rankdata

import hine
from hine import _core
from hine.errors import DivergedError, InputError, TooLargeError
from hine.evaluate import rank_triples
from hine.graph.nodes import Nodes

METHODS = [hine.TransE, hine.TransH, hine.TransR, hine.PTransE]


def split(graph, share=0.1):
    held = np.random.default_rng(0).random(graph.n_edges) < share
    return graph.select(edges=~held), graph.select(edges=held)


def triples_of(graph):
    return list(zip(graph.sources, graph.relation_codes, graph.targets, strict=True))


def grid(side=20):
    """A knowledge graph that translations fit exactly, in which two moves compose to a third."""
    moves = {"east": (1, 0), "north": (0, 1), "northeast": (1, 1), "far east": (2, 0)}
    rows = [
        (f"{x},{y}", f"{x + dx},{y + dy}", name)
        for name, (dx, dy) in moves.items()
        for x in range(side - dx)
        for y in range(side - dy)
    ]
    heads, tails, relations = zip(*rows, strict=True)
    return hine.Graph.from_edges(heads, tails, relations=relations, directed=True)


def random_graph(nodes, edges, relations, seed=0):
    random = np.random.default_rng(seed)
    return hine.Graph(
        Nodes(range(nodes)),
        *random.integers(nodes, size=(2, edges)),
        relation_codes=random.integers(relations, size=edges),
        relation_names=[f"r{code}" for code in range(relations)],
        directed=True,
    )


def slow_scores(model, heads, relation, tails):
    points = model.embedding_.vectors.astype(float)
    if isinstance(model, hine.TransH):
        points = points - np.outer(points @ (normal := model.projections_[relation]), normal)
    if isinstance(model, hine.TransR):
        points = points @ model.projections_[relation]
    gaps = points[heads] + model.relations_.vectors[relation] - points[tails]
    return -np.linalg.norm(gaps, model.norm, axis=-1)


def slow_ranks(model, test, facts, score=slow_scores):
    nodes = np.flatnonzero(model.embedding_.vectors.any(axis=1))
    for head, relation, tail in triples_of(test):
        heads = [head, *(node for node in nodes if (node, relation, tail) not in facts)]
        tails = [tail, *(node for node in nodes if (head, relation, node) not in facts)]
        scores = score(model, heads, relation, tail), score(model, head, relation, tails)
        yield [rankdata(-each)[0] for each in scores]


@pytest.mark.parametrize("norm", [1, 2])
@pytest.mark.parametrize("method", METHODS)
def test_scores_and_ranks_match_numpy(method, norm):
    graph = random_graph(70, 900, 3)
    train, rest = split(graph, 0.2)
    valid, test = split(rest, 0.5)
    model = method(dim=21, epochs=3, norm=norm).fit(train)
    model.path_bonus = 0  # Bonuses have a test of their own.
    expected = [slow_scores(model, *triple) for triple in triples_of(test)]
    np.testing.assert_allclose(model.score_edges(test), expected, rtol=1e-4)
    named = [(int(h), f"r{r}", int(t)) for h, r, t in triples_of(test)]
    np.testing.assert_array_equal(model.score(named), model.score_edges(test))
    expected = np.array(list(slow_ranks(model, test, set(triples_of(graph)))))
    ranks = rank_triples(model, test, known=valid)
    assert np.mean(ranks.ranks == expected) > 0.98  # Rounding may swap a close pair.
    assert ranks.mrr == pytest.approx(np.mean(1 / expected), rel=0.01)
    assert ranks.hits(10) == pytest.approx(np.mean(expected <= 10), abs=0.01)


@pytest.mark.parametrize("level", _core.ThreadPool.simd_levels())
def test_ties_take_their_mean_rank_at_every_simd_level(level):
    graph = random_graph(1500, 12_000, 2)
    train, test = split(graph, 0.002)
    model = hine.TransE(dim=40, epochs=1).fit(train)
    for table in model.embedding_.vectors, model.relations_.vectors:
        table[:] = np.random.default_rng(0).integers(1, 3, table.shape)
    edges = [(1500, g.sources, g.targets, g.relation_codes, None) for g in (test, train)]
    nodes, pool = np.arange(1500, dtype=np.uint32), _core.ThreadPool(2, level)
    ranks = _core.translate.rank(pool, model.scorer(), *edges, nodes)
    assert ranks.tolist() == list(slow_ranks(model, test, set(triples_of(graph))))
    assert (ranks % 1).any()


@pytest.mark.parametrize("method", [*METHODS, None])
def test_constant_vectors_rank_at_chance(method):
    train, test = split(random_graph(400, 3000, 4))
    model = hine.Embedding(train.nodes, np.ones((400, 8)))
    if method:
        model = method(dim=8, epochs=1).fit(train)
        model.embedding_.vectors[:] = 0.3
    ranks = rank_triples(model, test, known=train)
    assert ranks.mean_rank == pytest.approx(200, abs=2)
    assert ranks.hits(10) == 0


def test_other_embeddings_rank_by_cosine():
    vectors = hine.Embedding("abcd", [[1, 0], [90, 10], [1, 0.5], [0, 1]])
    test, known = hine.Graph.from_edges([("a", "c")]), hine.Graph.from_edges([("a", "b")])
    assert rank_triples(vectors, test).ranks.tolist() == [[3, 3]]
    assert rank_triples(vectors, test, known=[known]).ranks.tolist() == [[3, 2]]


def test_unseen_nodes_and_relations_are_left_out_and_counted():
    train = hine.Graph.from_edges(["a", "b"], ["b", "c"], relations=["r", "r"], nodes=list("abcz"))
    test = hine.Graph.from_edges(list("aaaa"), ["c", "new", "z", "b"], relations=list("rrrs"))
    model = hine.TransE(dim=4, epochs=2).fit(train)
    ranks = rank_triples(model, test)
    assert (len(ranks.ranks), ranks.left_out) == (1, 3)
    assert "left_out" in repr(ranks)
    assert np.isnan(model.score_edges(test)).sum() == 3
    with pytest.raises(InputError, match="no test triple"):
        rank_triples(model, hine.Graph.from_edges([("x", "y")]))
    with pytest.raises(InputError, match="no edges"):
        model.predict_tails("z", "r")


@pytest.mark.parametrize(
    "model",
    [
        *(method() for method in METHODS),
        hine.TransE(norm=2),
        hine.TransE(negatives=1),
        hine.PTransE(composition="mul"),
        hine.PTransE(composition="rnn"),
    ],
    ids=repr,
)
def test_held_out_triples_of_a_grid_are_found(model):
    train, test = split(grid())
    assert rank_triples(model.set_params(dim=32).fit(train), test).hits(10) > 0.8


@pytest.mark.parametrize("norm", [1, 2])
def test_the_margin_loss_learns_within_the_unit_ball(norm):
    train, test = split(grid())
    model = hine.TransE(dim=32, loss="margin", norm=norm).fit(train)
    assert np.linalg.norm(model.embedding_.vectors, axis=1).max() < 1.0001
    assert rank_triples(model, test).hits(10) > 0.4  # Chance is 0.025.


def test_rules_and_their_bonuses_match_matrix_products():
    graph = random_graph(40, 500, 2)
    train, test = split(graph)
    model = hine.PTransE(dim=8, epochs=2, path_bonus=2).fit(train)
    facts = [train.to_scipy(name).toarray() > 0 for name in train.relation_names]
    apart = 1 - np.eye(40)
    steps = {r: facts[r] * apart for r in range(2)} | {~r: facts[r].T * apart for r in range(2)}
    bonuses, expected = np.zeros((2, 40, 40)), {}
    for relation, first, second in product(range(2), steps, steps):
        paths = steps[first] @ steps[second] * apart
        confidence = paths[facts[relation]].sum() / (paths.sum() + 10)
        expected[relation, first, second] = confidence
    found = dict(zip(map(tuple, model.rules_.tolist()), model.confidences_, strict=True))
    assert found == pytest.approx(expected, rel=0.1)  # The count of paths takes in loops.
    for (relation, first, second), confidence in found.items():
        joined = steps[first] @ steps[second] * apart > 0
        bonuses[relation] = np.maximum(bonuses[relation], 2 * 6 * confidence * joined)

    def scores(model, heads, relation, tails):
        return slow_scores(model, heads, relation, tails) + bonuses[relation, heads, tails]

    wanted = [scores(model, *triple) for triple in triples_of(test)]
    np.testing.assert_allclose(model.score_edges(test), wanted, atol=1e-4)
    ranks = list(slow_ranks(model, test, set(triples_of(graph)), scores))
    assert np.mean(rank_triples(model, test).ranks == ranks) > 0.98


def test_paths_bring_a_relation_near_its_composition():
    def gap(path_weight):
        relations = (
            hine.PTransE(dim=16, epochs=20, learning_rate=0.1, path_weight=path_weight)
            .fit(grid())
            .relations_
        )
        return np.abs(relations["east"] + relations["north"] - relations["northeast"]).sum()

    assert gap(1) < 0.7 * gap(0)


@pytest.mark.parametrize("method", METHODS)
def test_many_buckets_give_the_same_bytes_on_any_threads(method):
    graph = random_graph(3000, 60_000, 3)
    first, *others = (
        method(dim=8, epochs=2, negatives=5, threads=threads).fit(graph) for threads in (1, 2, 7)
    )
    for other in others:
        assert other.embedding_.vectors.tobytes() == first.embedding_.vectors.tobytes()
        assert other.relations_.vectors.tobytes() == first.relations_.vectors.tobytes()


@pytest.mark.parametrize("method", METHODS)
def test_divergence_is_an_error(method):
    with pytest.raises(DivergedError):
        method(dim=8, epochs=2, learning_rate=1e38).fit(grid(5))


def test_matrices_that_would_not_fit_are_refused():
    with pytest.raises(TooLargeError, match="5,000 relations"):
        hine.TransR(dim=8192).fit(random_graph(10, 100, 5000))


def test_predictions_are_the_best_scores_without_known_edges(library):
    graph, _ = library
    model = hine.TransH(dim=16, epochs=5).fit(graph)
    [code], venue = graph.relation_rows("published_in"), graph.nodes.index("SIGIR")
    papers = graph.nodes.of_type("paper")
    best = papers[np.argsort(-slow_scores(model, papers, code, venue))].tolist()
    linked = set(graph.sources[graph.targets == venue])
    found = model.predict_heads("SIGIR", "published_in", 5, type="paper")
    assert found.rows == [paper for paper in best if paper not in linked][:5]
    assert (
        model.predict_heads("SIGIR", "published_in", 5, type="paper", known=True).rows == best[:5]
    )
    with pytest.raises(InputError, match="the relations are published_in"):
        model.predict_tails("SIGIR", "published")


@pytest.mark.parametrize(("directed", "expected"), [(False, {"d"}), (True, {"a", "d"})])
def test_an_undirected_edge_is_known_from_both_ends(directed, expected):
    path = hine.Graph.from_edges(list("abc"), list("bcd"), relations=list("rrr"), directed=directed)
    model = hine.TransE(dim=4, epochs=1).fit(path)
    assert {node for node, _ in model.predict_tails("b", "r")} == expected


def test_the_predict_command(cli):
    model = hine.TransR(dim=16, epochs=5).fit(grid(6))
    model.save("m.hine")
    tails = cli("predict", "m.hine", "--head", "2,2", "--relation", "east", "-k", 3, "--known")
    assert tails.stdout.strip() == repr(model.predict_tails("2,2", "east", 3, known=True)).strip()
    heads = cli("predict", "m.hine", "--tail", "2,2", "--relation", "east", "--type", "node")
    assert heads.stdout.strip() == repr(model.predict_heads("2,2", "east")).strip()
    assert "either" in cli("predict", "m.hine", "--relation", "east", status=2).stderr
    hine.HOPE(dim=4).fit(grid(6)).save("other.hine")
    refusal = cli("predict", "other.hine", "--head", "2,2", "--relation", "east", status=2)
    assert "HOPE" in refusal.stderr


def test_the_core_refuses_rows_out_of_range():
    model, pool = hine.TransE(dim=4, epochs=1).fit(grid(3)), _core.ThreadPool(1)
    for head, tail, code in (9, 0, 0), (0, 9, 0), (0, 0, 4):
        edges = (9, np.uint32([head]), np.uint32([tail]), np.uint16([code]), None)
        with pytest.raises(ValueError, match="out of range"):
            _core.translate.distances(pool, model.scorer(), edges)
        with pytest.raises(ValueError, match="out of range"):
            _core.translate.train(pool, edges, 4, model._settings())


def test_umls_is_nearly_solved(shared):
    train, valid, test = (
        hine.read_graph(shared / "data" / "umls" / f"{name}.tsv.gz")
        for name in ("train", "valid", "test")
    )
    assert rank_triples(hine.TransE().fit(train), test, known=valid).hits(10) > 0.97
