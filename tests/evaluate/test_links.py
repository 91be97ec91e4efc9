"""The link split, and link prediction."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given

from hine import HINE, Embedding, Graph
from hine.errors import InputError
from hine.evaluate import link_prediction, score_split, split_links
from hine.evaluate.links import ranking_quality
from hine.graph.nodes import Nodes
from hine.models import Estimator
from hine.testing import graphs


class Memoriser(Estimator):
    """Its dot product is above 0 for the pairs that it was fitted on, and exactly 0 for others."""

    def fit(self, graph):
        incidence = np.zeros((graph.n_nodes, graph.n_edges))
        incidence[[graph.sources, graph.targets], np.arange(graph.n_edges)] = 1
        self.embedding_ = Embedding(graph.nodes, incidence)
        return self

    def memory_needed(self, nodes, edges):
        return 0


def pairs(graph):
    return {frozenset(pair) for pair in zip(graph.sources, graph.targets, strict=True)}


def signatures(graph):
    ends = graph.types[graph.sources], graph.types[graph.targets]
    counts = Counter()
    for *signature, weight in zip(*ends, graph.relation_codes, graph.weights, strict=True):
        counts[tuple(signature)] += weight
    return counts


def random_graph(nodes, edges):
    """A graph with no structure, stored in both directions."""
    ends = np.random.default_rng(0).integers(nodes, size=(2, edges))
    return Graph(Nodes(range(nodes)), ends.ravel(), ends[::-1].ravel())


def check_split(graph, test):
    train, held_out, non_edges = split_links(graph, test)
    assert pairs(train) | pairs(held_out) == pairs(graph)
    assert not pairs(train) & pairs(held_out)
    assert not pairs(non_edges) & pairs(graph)
    assert {len(pair) for pair in pairs(held_out) | pairs(non_edges)} == {2}
    linked = {node for pair in pairs(train) if len(pair) == 2 for node in pair}
    assert set().union(*pairs(held_out)) <= linked
    assert np.array_equal(train.degrees() > 0, graph.degrees() > 0)
    assert graph.degrees()[non_edges.degrees() > 0].all()
    assert signatures(non_edges) == signatures(held_out)


@given(graphs(min_nodes=6, min_edges=12))
def test_any_graph_with_links_to_spare_splits_soundly(graph):
    sparse_ring = [(f"ring {at}", f"ring {(at + gap) % 12}") for at in range(12) for gap in (1, 2)]
    ring = Graph.from_edges(
        sparse_ring, relations="ring", source_types="on ring", target_types="on ring"
    )
    check_split(Graph.union(graph, ring), 0.9)


@pytest.mark.parametrize("test", [0.1, 0.99])
def test_a_bibliography_splits_soundly(library, test):
    check_split(library[0], test)


def test_the_share_the_seed_and_the_relations_are_honoured(library):
    graph = library[0]
    held = pairs(split_links(graph, 0.2).held_out)
    assert len(held) == pytest.approx(0.2 * len(pairs(graph)), rel=0.01)
    assert held == pairs(split_links(graph, 0.2).held_out)
    assert held != pairs(split_links(graph, 0.2, seed=1).held_out)
    assert list(split_links(graph, relations="cites").held_out.relations) == ["cites"]


def test_a_link_stored_both_ways_is_tested_once():
    held_out = split_links(random_graph(100, 500)).held_out
    assert held_out.n_edges == len(pairs(held_out))


def test_nothing_leaks():
    graph = random_graph(200, 1000)
    assert link_prediction(Memoriser(), graph).row(score="dot")["auc"] == 0.5
    leaked = score_split(Memoriser().fit(graph), split_links(graph))
    assert leaked.row(score="dot")["auc"] == 1


def test_hine_predicts_nothing_on_a_random_graph():
    rows = link_prediction(HINE(dim=16, sweeps=5), random_graph(1000, 10_000)).rows
    assert {row["score"]: row["auc"] for row in rows} == pytest.approx(
        {"dot": 0.5, "cosine": 0.5, "model": 0.5}, abs=0.04
    )


def test_a_fitted_model_is_refitted_and_left_alone():
    graph = random_graph(100, 400)
    model = Memoriser().fit(graph)
    before = model.embedding_
    assert link_prediction(model, graph).row(score="dot")["auc"] == 0.5
    assert model.embedding_ is before
    with pytest.raises(InputError, match="have seen the held-out links"):
        link_prediction(before, graph)


def test_constant_vectors_score_at_chance(library):
    constant = Embedding(library[0].nodes, np.full((600, 7), 0.3))
    for row in score_split(constant, split_links(library[0])).rows:
        assert (row["auc"], row["average_precision"]) == pytest.approx((0.5, 0.5))


def test_auc_and_average_precision_match_their_definitions():
    random = np.random.default_rng(0)
    is_link, scores, counts = np.arange(40) < 20, random.integers(6, size=40), np.ones(40, int)
    counts[20:] = random.integers(1, 4, 20)
    links, others = scores[:20], np.repeat(scores[20:], counts[20:])
    auc = np.mean(np.sign(links[:, None] - others)) / 2 + 0.5
    precision = np.mean([(links >= x).sum() / (np.r_[links, others] >= x).sum() for x in links])
    assert ranking_quality(is_link, scores, counts) == pytest.approx(
        {"auc": auc, "average_precision": precision}
    )


def test_non_edges_are_found_in_a_nearly_complete_graph():
    complete = [pair for pair in itertools.combinations(range(60), 2) if pair != (3, 7)]
    split = split_links(Graph(Nodes(range(60)), *np.transpose(complete)), 0.5)
    assert pairs(split.non_edges) == {frozenset((3, 7))}
    assert split.non_edges.total_weight == split.held_out.n_edges


def test_a_complete_relation_is_named_and_left_in_training():
    rated = list(itertools.product(range(20), range(20, 25)))
    friends = [(user, (user + step) % 20) for user in range(20) for step in (1, 2)]
    nodes = Nodes(range(25), ["user"] * 20 + ["item"] * 5)
    results = link_prediction(Memoriser(), Graph(nodes, *np.transpose(rated + friends)), test=0.3)
    assert {row["relation"] for row in results.rows} == {"user-user"}
    assert "No link was held out of 'item-user'" in repr(results)
    with pytest.raises(InputError, match="no link can be held out"):
        split_links(Graph(nodes, *np.transpose(rated)))


def test_non_edges_are_spread_evenly():
    split = split_links(random_graph(50, 500), 0.8)
    counts = np.bincount(split.non_edges.targets, split.non_edges.weights, 50)
    counts += np.bincount(split.non_edges.sources, split.non_edges.weights, 50)
    assert counts.mean() / 4 < counts.min() < counts.max() < counts.mean() * 2


def test_other_vectors_match_by_id_and_missing_ones_are_reported(library, planted):
    split = split_links(library[0])
    results = score_split(planted, split)
    assert results.row(relation="(mean)", score="cosine")["auc"] > 0.75
    assert score_split(Embedding(planted.ids[::-1], planted.vectors[::-1]), split) == results
    part = Embedding(planted.ids[50:], planted.vectors[50:])
    with pytest.raises(InputError, match="have no vector"):
        score_split(part, split)
    assert "scored with zeros" in repr(score_split(part, split, missing="zeros"))


def test_a_models_own_score_is_offered(library):
    graph, fields = library

    class Oracle(Memoriser):
        def score_edges(self, pairs):
            sources, targets = pairs.ids[pairs.sources], pairs.ids[pairs.targets]
            return np.array([fields[a] == fields[b] for a, b in zip(sources, targets, strict=True)])

    assert link_prediction(Oracle(), graph).row(relation="(all)", score="model")["auc"] > 0.75
