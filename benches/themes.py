"""Whether themes are coherent, hold still between seeds, and show up near-duplicates."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from benches.harness import DATA, Row, measure, points
from benches.hine_speed import neighbour_lists

PAPERS = DATA / "as-published" / "vis-papers" / "papers.csv.gz"


def graph_of_papers(table):
    import hine

    return hine.Graph.from_table(
        table,
        row_type="paper",
        id="Paper DOI",
        columns={"Deduped author names": "author"},
        text=["Paper Title", "Abstract"],
        links="References",
        split=";",
    )


def lda_top_nodes(dataset: str, seed: int) -> list[list[str]]:
    import tomotopy

    model = tomotopy.LDAModel(k=128, seed=seed)
    for words in neighbour_lists(dataset).values():
        model.add_doc(words)
    model.train(100, workers=1)
    return [[word for word, _ in model.get_topic_words(k, 10)] for k in range(128)]


def coherence_row() -> Row:
    import hine
    from hine._core import ThreadPool
    from hine.models.hine.dimensions import coherence
    from hine.models.weights import adjacency

    ours, theirs = [], []
    for dataset, seed in product(("cora-authors", "dblp-citations", "imdb"), range(3)):
        graph = hine.read_graph(DATA / dataset)
        links = adjacency(ThreadPool(), graph, None, symmetric=True)
        topics = measure(lda_top_nodes, dataset, seed, peer="common")
        ours.append(
            np.nanmean([each.coherence for each in hine.HINE(seed=seed).fit(graph).dimensions()])
        )
        theirs.append(np.nanmean([coherence(links, map(graph.nodes.get, top)) for top in topics]))
    name = "1 + mean coherence, three datasets and three seeds"
    return Row(name, "", 1 + np.mean(ours), "tomotopy LDA", 1 + np.mean(theirs))


def agreement(graph) -> float:
    """Return the mean adjusted Rand index of the papers' main dimensions between five seeds."""
    from sklearn.metrics import adjusted_rand_score

    import hine

    fits = (hine.HINE(dim=16, seed=seed).fit(graph) for seed in range(5))
    mains = [fit.assignments("paper")["dimension"] for fit in fits]
    return np.mean([adjusted_rand_score(*pair) for pair in combinations(mains, 2)])


def duplicate_rows() -> Iterator[Row]:
    """Plant 50 copies of papers, each less a tenth of its abstract's words."""
    import pandas

    import hine

    table, random = pandas.read_csv(PAPERS), np.random.default_rng(0)
    copies = table.dropna(subset="Abstract").sample(50, random_state=0)
    copies["Paper DOI"] += " again"
    copies["Abstract"] = [
        " ".join(word for word in text.split() if random.random() > 0.1) for text in copies.Abstract
    ]
    pairs = hine.HINE(dim=16).fit(graph_of_papers(pandas.concat([table, copies]))).near_duplicates()
    planted = np.sum(pairs["node"] + " again" == pairs["other"])
    name = f"Planted copies found, with {len(pairs['node']) - planted} other pairs"
    yield points(name, planted / 50, "floor", 48 / 50)


def rows() -> Iterator[Row]:
    import hine

    yield coherence_row()
    graphs = {
        "cora-authors": hine.read_graph(DATA / "cora-authors"),
        "vis-papers": graph_of_papers(PAPERS),
    }
    for (name, graph), floor in zip(graphs.items(), (0.65, 0.5), strict=True):
        yield Row(f"Agreement between seeds, {name}", "", agreement(graph), "floor", floor)
    yield from duplicate_rows()
