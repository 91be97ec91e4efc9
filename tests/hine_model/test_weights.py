"""Eq. 2-3, balancing and damping, against cases worked by hand."""

import numpy as np
import pytest

from hine import Graph
from hine.models.hine.tokens import min_max, modularity_weights
from hine_tokens import token_matrix


def tokens(graph, weighting, factors=None):
    return token_matrix(graph, weighting, factors).toarray()


def test_equations_2_and_3_on_a_directed_relation():
    graph = Graph.from_edges(["a", "a", "b"], ["b", "c", "c"], weights=[1, 2, 3], directed=True)
    # W = 6. Out of a and b: 3 each. Into b: 1, into c: 5.
    wanted = np.array([1 - 3 * 1 / 6, 2 - 3 * 5 / 6, 3 - 3 * 5 / 6]) / 6
    np.testing.assert_allclose(modularity_weights(graph), wanted)
    np.testing.assert_allclose(min_max(graph, wanted), [1, 0, 1])


def test_equations_2_and_3_count_an_undirected_relation_both_ways():
    graph = Graph.from_edges(["a", "a", "b"], ["b", "c", "c"], weights=[1, 2, 3])
    # W = 12, and a, b and c have 3, 4 and 5.
    wanted = np.array([1 - 3 * 4 / 12, 2 - 3 * 5 / 12, 3 - 4 * 5 / 12]) / 12
    np.testing.assert_allclose(modularity_weights(graph), wanted, atol=1e-15)


def test_relations_are_normalised_apart_and_one_value_becomes_one():
    graph = Graph.from_edges(
        [*"aaba"], [*"bccd"], weights=[1, 2, 3, 50], relations=[*"rrrs"], directed=True
    )
    np.testing.assert_allclose(tokens(graph, "minmax")[0], [0, 1, 0, 1])


def rings(*sizes):
    """Return each relation's token weight in a graph of one ring for each, of these sizes."""
    edges = [
        ((ring, n), (ring, (n + 1) % size)) for ring, size in enumerate(sizes) for n in range(size)
    ]
    graph = Graph.from_edges(edges, relations=[str(edge[0][0]) for edge in edges])
    matrix = token_matrix(graph, "balanced")
    return np.array([matrix[[row]].max() for row in np.cumsum(sizes) - 1])


def test_a_relation_four_times_smaller_weighs_about_twice_as_much():
    large, small = weights = rings(80_000, 20_000)
    assert small / large == pytest.approx(2, rel=0.03)
    assert weights @ [0.8, 0.2] == pytest.approx(1)


@pytest.mark.parametrize(("size", "most"), [(3, 1.1), (30, 1.5), (1000, 12)])
def test_a_rare_relation_never_outweighs_many_edges(size, most):
    common, rare = rings(200_000, size)
    assert 1 < rare / common < most


def test_a_relation_is_divided_by_its_mean_and_takes_the_users_factor():
    graph = Graph.from_edges([*"aaaa"], [*"bcde"], weights=[1, 2, 3, 50], relations=[*"rrrs"])
    found = tokens(graph, "balanced", {"s": 5})[0]
    np.testing.assert_allclose(found, [0, 0.5, 1, 1.5, 5], rtol=0.01)


def test_damping_weakens_leaves_and_hubs_and_stays_symmetric():
    found = tokens(Graph.from_edges([*"aaaab"], [*"bcdec"]), "damped")
    hub, middle, leaf = (1 - 0.95 / 4) * 4**-0.03, (1 - 0.95 / 2) * 2**-0.03, 0.05
    assert found[0] == pytest.approx(
        [0, hub * middle, hub * middle, hub * leaf, hub * leaf], rel=1e-5
    )
    assert np.array_equal(found, found.T)
