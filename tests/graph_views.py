"""Graphs as plain values that tests can compare."""


def weights_of(graph):
    """{(source, target): weight}, over all relations."""
    weights = {}
    for source, target, _, weight in edges_of(graph):
        weights[source, target] = weights.get((source, target), 0) + weight
    return weights


def edges_of(graph):
    """{(source, target, relation, weight)}"""
    relations = [graph.relation_names[code] for code in graph.relation_codes]
    ends = graph.ids[graph.sources], graph.ids[graph.targets]
    return set(zip(*ends, relations, graph.weights.tolist(), strict=True))


def contents(graph):
    """Everything that makes two graphs the same."""
    nodes = list(zip(graph.ids, graph.types, graph.names, strict=True))
    return nodes, edges_of(graph), graph.directed
