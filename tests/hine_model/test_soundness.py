"""Graphs on which a topic model goes wrong: dense ones, fringes, and stray relations."""

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score

import hine
from hine import HINE, Graph


def groups_of_users_and_items(groups=32, size=30, picks=60):
    """A dense bipartite graph. Half of a user's picks are from their group, and half are hits."""
    random, users = np.random.default_rng(0), np.arange(groups * size).repeat(picks)
    own = users // size * size + random.integers(size, size=len(users))
    hits = random.permutation(groups * size)[
        (random.random(len(users)) ** 3 * groups * size).astype(int)
    ]
    items = np.where(random.random(len(users)) < 0.5, own, hits)
    return Graph.from_edges(users, items, source_types="user", target_types="item")


@pytest.mark.parametrize("sweeps", [6, 40])
def test_a_dense_graph_keeps_its_dimensions_and_its_groups_apart(sweeps):
    graph = groups_of_users_and_items()
    model, groups = HINE(dim=32, sweeps=sweeps).fit(graph), graph.nodes.keys.astype(int) // 30
    shares = np.array([dimension.share for dimension in model.dimensions()])
    assert shares.min() > 0
    assert np.exp(-shares @ np.log(shares)) > 24
    users = graph.nodes.of_type("user")
    assert normalized_mutual_info_score(groups[users], model.memberships_[users].argmax(1)) > 0.9
    cosines, same = model.embedding_.vectors @ model.embedding_.vectors.T, groups == groups[:, None]
    assert np.median(cosines[~same]) < 0.2 < 0.8 < np.median(cosines[same])


FRINGES = {
    "pairs": [(f"x{n}", f"y{n}", "cites") for n in range(3000)],
    "stars": [(f"x{n // 3}", f"y{n}", "cites") for n in range(3000)],
    "chain": [(f"x{n}", f"x{n - 1}" if n else "p0", "cites") for n in range(3000)],
    "tree": [(f"x{n}", f"x{(n - 1) // 2}" if n else "p0", "cites") for n in range(3000)],
    "one-edge relations": [(f"p{n}", f"p{n * 7 % 1999}", f"typo{n}") for n in range(500)],
}


def with_fringe(name):
    """Return a bibliography whose nodes come first, with a fringe, and its nodes' fields."""
    graph, fields = hine.datasets.bibliography()
    relations = np.array(graph.relation_names)[graph.relation_codes]
    edges = [
        (f"p{a}", f"p{b}", r)
        for a, b, r in zip(graph.sources, graph.targets, relations, strict=True)
    ]
    sources, targets, relations = zip(*edges, *FRINGES[name], strict=True)
    nodes = [f"p{row}" for row in range(graph.n_nodes)]
    return Graph.from_edges(sources, targets, relations=relations, nodes=nodes), [*fields.values()]


@pytest.mark.parametrize("name", FRINGES)
def test_a_fringe_does_not_take_the_dimensions(name):
    graph, fields = with_fringe(name)
    main = HINE(dim=12).fit(graph).memberships_.argmax(axis=1)[: len(fields)]
    assert normalized_mutual_info_score(fields, main) > 0.8
    main = HINE(dim=64).fit(graph).memberships_.argmax(axis=1)[: len(fields)]
    assert len(set(main)) >= 48


def test_separate_small_components_are_not_alike():
    model = HINE().fit(with_fringe("pairs")[0])
    vectors, asked = model.embedding_, [f"x{n}" for n in range(300)]
    for node, found in zip(asked, vectors.most_similar_each(asked, k=2), strict=True):
        assert found[0][0] == node.replace("x", "y")
        assert found[0][1] > 0.95 > 0.65 > found[1][1]
    rows = [vectors.nodes.index(node) for node in asked]
    assert np.mean(vectors[asked].argmax(axis=1) == model.memberships_[rows].argmax(axis=1)) > 0.95


def test_large_components_keep_dimensions_of_their_own():
    cliques = [((c, a), (c, b)) for c in range(12) for a in range(6) for b in range(a)]
    model = HINE(dim=12).fit(graph := Graph.from_edges(cliques))
    main = model.embedding_.vectors.argmax(axis=1)
    assert normalized_mutual_info_score([node[0] for node in graph.ids], main) == pytest.approx(1)
    assert model.embedding_.vectors.max(axis=1).min() > 0.9


def test_an_empty_dimension_is_in_no_vector_and_no_reason():
    model = HINE(dim=64).fit(Graph.from_edges(range(9), [*range(1, 9), 0]))
    empty = [dimension.index for dimension in model.dimensions() if not dimension.share]
    assert len(empty) > 40
    assert not model.embedding_.vectors[:, empty].any()
    assert not model.memberships_[:, empty].any()
    assert "unused" not in f"{model.explain(0, 64)} {model.explain_similarity(0, 1, 64)}"


def test_a_reason_for_a_similarity_is_a_dimension_that_both_nodes_have(library):
    model = HINE(dim=8).fit(library[0])
    for dimension in model.explain_similarity("SIGIR", "CIKM", 8).dimensions:
        assert model.embedding_[["SIGIR", "CIKM"]][:, dimension.index].min() > 0


def test_the_two_leaders_of_the_karate_club_differ(shared):
    graph = hine.read_graph(shared / "data" / "as-published" / "karate" / "karate.adjlist")
    assert HINE().fit_transform(graph).similarity("1", "34") < 0
