"""Recall@10 of pairs that are truly alike and that the fit never sees, for 1,000 nodes.

The pairs are those of a relation that is taken out of the graph, or films of one series.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from benches._rankings import best_of, link_matrix, recall, some_askers, start_alone
from benches.harness import DATA, Row, points

# The relation to take out, or the fewest edges that a film of a series needs.
ALIKE = {
    "films": 12,
    "imdb": 3,
    "cora-authors": "cites",
    "dblp-citations": "cites",
    "cora": "cites",
    "lastfm": "friend",
    "amazon": "has_view",
}
_SEQUEL = re.compile(r"( - |[(,:]).*|( part)? (\d|i{2,3}|iv|vi{0,2})(?= *([(,:]| - |$)).*")


def task(dataset: str) -> tuple[object, sparse.csr_array]:
    """Return the graph to fit, and a matrix of the pairs that are alike."""
    import hine

    graph, alike = hine.read_graph(DATA / dataset), ALIKE[dataset]
    if isinstance(alike, int):
        films = np.flatnonzero((graph.types == "movie") & (graph.degrees() >= alike))
        titles = [_SEQUEL.sub("", title.strip().lower()).strip() for title in graph.names[films]]
        series = np.unique(titles, return_inverse=True)[1]
        groups = sparse.csr_array((np.ones(len(films)), (films, series)), (graph.n_nodes,) * 2)
        truth = groups @ groups.T
    else:
        is_hidden = graph.relation_codes == graph.relation_names.index(alike)
        first, links = is_hidden.argmax(), link_matrix(graph, alike, both_ways=False)
        is_within = len({*graph.types[[graph.sources[first], graph.targets[first]]]}) == 1
        truth = links + links.T if is_within else links @ links.T
        graph = graph.select(edges=~is_hidden)
    truth = sparse.diags_array(1.0 * (graph.degrees() > 0)) @ (
        sparse.triu(truth, 1) + sparse.tril(truth, -1)
    )
    return graph, sparse.csr_array(truth)


def recalls(dataset: str) -> list[float]:
    """Return the recall of `similar`, of TF-IDF's cosine, of the vectors, and of the start's."""
    from sklearn.feature_extraction.text import TfidfTransformer

    import hine

    graph, truth = task(dataset)
    askers, model = some_askers(truth, 1000), hine.HINE().fit(graph)
    wanted, weighted = (
        graph.types == graph.types[askers[0]],
        TfidfTransformer().fit_transform(link_matrix(graph)),
    )
    cosines = [(weighted[askers] @ weighted.T).toarray()]
    cosines += [each[askers] @ each.T for each in (model.embedding_.vectors, start_alone(graph)[1])]
    found = [[answer.rows for answer in model.similar_each(graph.ids[askers])]]
    found += [best_of(scores, askers, wanted, 10) for scores in cosines]
    return [recall(lists, truth, askers, 10) for lists in found]


def rows() -> Iterator[Row]:
    table = {dataset: recalls(dataset) for dataset in ALIKE}
    table["Mean"] = np.mean([*table.values()], axis=0)
    for name, (similar, tf_idf, vectors, start) in table.items():
        yield points(f"{name}, similar", similar, "TF-IDF cosine", tf_idf)
        yield points(f"{name}, the vectors", vectors, "the start alone", start)
