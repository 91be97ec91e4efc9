"""The graph's own invariants, and look-up of nodes."""

import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from graph_views import contents, weights_of
from hine import Graph, _core
from hine.errors import UnknownNodeError
from hine.graph.nodes import Nodes
from hine.testing import graphs


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("nodes", [1, 50, 70_000])
def test_merging_and_adjacency_match_numpy(nodes, threads):
    random, pool = np.random.default_rng(nodes), _core.ThreadPool(threads)
    sources, targets = (nodes * random.random((2, 200_000)) ** 4).astype(np.uint32)
    relations = random.integers(2, size=len(sources), dtype=np.uint16)
    for weights in None, random.integers(3, size=len(sources)).astype(float):
        edges = nodes, sources, targets, relations, weights
        keys = (sources.astype(np.int64) * nodes + targets) * 2 + relations
        distinct, places = np.unique(keys, return_inverse=True)
        sums = np.bincount(places, weights)
        merged = _core.graph.merge(pool, edges)
        assert np.array_equal(
            (merged[0].astype(np.int64) * nodes + merged[1]) * 2 + merged[2], distinct[sums > 0]
        )
        assert np.array_equal(merged[3], sums[sums > 0])

        each = np.ones(len(sources)) if weights is None else weights
        forward = sparse.csr_array((each, (sources, targets)), (nodes, nodes))
        back = sparse.csr_array((each * (relations == 0), (targets, sources)), (nodes, nodes))
        expected, found = forward + back, _core.graph.adjacency(pool, edges, [True, False])
        assert np.array_equal(found.offsets, expected.indptr)
        expected.sort_indices()
        assert np.array_equal(found.columns, expected.indices)
        assert np.array_equal(found.values, expected.data)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 2))))
def test_repeats_add_up_and_nodes_come_as_they_appear(rows):
    graph, sums = Graph.from_edges(rows), Counter()
    for source, target, weight in rows:
        sums[source, target] += weight
    assert weights_of(graph) == +sums
    assert graph.ids.tolist() == list(dict.fromkeys(id for row in rows for id in row[:2]))


@given(graphs(), st.integers(0, 3))
def test_a_subgraph_meets_its_minimum_degree(graph, degree):
    part = graph.subgraph(min_degree=degree)
    assert (part.degrees() >= degree).all()
    assert weights_of(part) == {
        ends: pytest.approx(weight)
        for ends, weight in weights_of(graph).items()
        if set(ends) <= set(part.ids)
    }
    assert contents(pickle.loads(pickle.dumps(graph))) == contents(graph)


def test_subgraphs_by_type_and_relation(library):
    graph, _ = library
    assert set(graph.subgraph(types=["paper", "venue"]).relations) == {"cites", "published_in"}
    cites = graph.subgraph(relations="cites")
    assert (cites.n_nodes, cites.relations) == (graph.n_nodes, {"cites": graph.relations["cites"]})


def test_nodes_are_found_by_id_name_or_type():
    nodes = Nodes(
        [1, 2, 3, 4], ["film", "film", "word", "word"], ["Avatar\xa0", "Up", "avatar", "up"]
    )
    queries = [1, "1", "Avatar", "avatar", ("word", "UP"), "film:up"]
    assert [nodes.index(query) for query in queries] == [0, 0, 0, 2, 3, 1]
    with pytest.raises(UnknownNodeError, match="names 2 nodes"):
        nodes.index("UP")
    with pytest.raises(UnknownNodeError, match="try 'Avatar"):
        nodes.index("vata")


def test_the_exact_spelling_wins_among_qualified_ids():
    nodes = Nodes(["Avatar", "avatar", "1941", "1941"], ["film", "word", "film", "word"])
    assert (nodes.index("Avatar"), nodes.index("avatar")) == (0, 1)


def test_nodes_match_across_qualified_and_plain_ids():
    both = Nodes(["1", "1"], ["user", "item"])
    from_file = Nodes(both.ids, both.types)
    assert both.match(Nodes(["1", "2"], ["item", "item"])).tolist() == [1, -1]
    assert from_file.match(Nodes(["1"], ["item"])).tolist() == [1]
    assert both.match(from_file).tolist() == from_file.match(both).tolist() == [0, 1]
    assert Nodes(["1"], ["user"]).match(both).tolist() == [0, -1]
    assert Nodes(["1"], ["user"]).match(Nodes(["1"])).tolist() == [0]
