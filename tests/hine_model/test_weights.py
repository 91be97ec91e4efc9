"""Eq. 2-3, balancing and damping, against cases worked by hand."""

import numpy as np
import pytest

from hine import Graph, _core
from hine.models.hine.tokens import min_max, modularity_weights, token_shards
from hine.sparse import to_scipy


def tokens(graph, weighting, factors=None):
    shards, _ = token_shards(_core.Workers(1), graph, weighting, factors, None, 1)
    return to_scipy(shards.whole).toarray()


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


def test_balancing_evens_out_relations_and_takes_the_users_factor():
    graph = Graph.from_edges([*"aaaa"], [*"bcde"], weights=[1, 2, 3, 50], relations=[*"rrrs"])
    many, few = np.sqrt(4 / (2 * 3)), np.sqrt(4 / (2 * 1))
    wanted = [0, many / 2, many, many * 3 / 2, 5 * few]
    np.testing.assert_allclose(tokens(graph, "balanced", {"s": 5})[0], wanted, rtol=1e-6)


def test_damping_weakens_leaves_and_hubs_and_stays_symmetric():
    found = tokens(Graph.from_edges([*"aaaab"], [*"bcdec"]), "damped")
    hub, middle, leaf = (1 - 0.9 / 4) * 4**-0.05, (1 - 0.9 / 2) * 2**-0.05, 0.1
    assert found[0] == pytest.approx(
        [0, hub * middle, hub * middle, hub * leaf, hub * leaf], rel=1e-5
    )
    assert np.array_equal(found, found.T)
