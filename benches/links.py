"""Recall@20 of a fifth of one relation's links, among all candidates, for 2,000 nodes.

Each peer gets the best of a few settings, chosen on those very links, which favours it.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

from benches._rankings import best_of, link_matrix, recall, some_askers, start_alone
from benches.harness import DATA, Row, measure, points

RELATIONS = {
    "lastfm": "listened_to",
    "amazon": "rated",
    "films": "liked",
    "cora-authors": "cites",
    "dblp-citations": "written_by",
    "imdb": "stars",
    "pubmed": "chemical_in_disease",
    "blogcatalog": "friend",
}


def als_factors(folder: str, confidence: float, penalty: float) -> None:
    """Fit implicit's ALS to the links in a folder, and leave its factors there."""
    from implicit.cpu.als import AlternatingLeastSquares

    model = AlternatingLeastSquares(64, penalty, confidence, random_state=0, num_threads=2)
    model.fit(sparse.csr_matrix(sparse.load_npz(Path(folder, "links.npz"))), show_progress=False)
    np.save(Path(folder, "factors.npy"), [model.user_factors, model.item_factors])


def _steps(links: sparse.csr_array) -> sparse.csr_array:
    """Return a random walk's chance of each step."""
    return sparse.diags_array(1 / np.maximum(links.sum(axis=1), 1)) @ links


def peer_scores(everything, links, askers) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each peer's name and its scores, once for each of its settings."""
    popularity = links.sum(axis=0)
    yield "popularity", np.tile(popularity, (len(askers), 1))
    walks = (_steps(links)[askers] @ _steps(links.T) @ _steps(links)).toarray()
    for beta in 0, 0.2, 0.4, 0.6:
        yield "RP3β", walks / np.maximum(popularity, 1) ** beta
    steps, totals = _steps(everything).T.tocsr(), dict.fromkeys((0.3, 0.6, 0.85), 0)
    walkers = sparse.eye_array(links.shape[0], format="csc", dtype="f")[:, askers].toarray()
    for length in range(1, 9):
        walkers = steps @ walkers
        totals = {
            stay: total + np.float32(stay**length) * walkers for stay, total in totals.items()
        }
    for total in totals.values():
        yield "personalised PageRank", total.T
    with tempfile.TemporaryDirectory() as folder:
        sparse.save_npz(Path(folder, "links.npz"), links)
        for settings in (3, 10), (10, 30), (30, 30), (100, 30):
            measure(als_factors, folder, *settings, peer="implicit")
            users, items = np.load(Path(folder, "factors.npy"))
            yield "implicit's ALS", users[askers] @ items.T


def recalls(dataset: str) -> dict[str, float]:
    import hine

    graph, relation = hine.read_graph(DATA / dataset), RELATIONS[dataset]
    train, held_out, _ = hine.evaluate.split_links(graph, 0.2, relations=relation)
    kinds = graph.types[[held_out.sources[0], held_out.targets[0]]]
    links, truth = (
        link_matrix(each, relation, both_ways=kinds[0] == kinds[1]) for each in (train, held_out)
    )
    askers, model = some_askers(truth, 2000), hine.HINE().fit(train)

    def measured(scores: np.ndarray) -> float:
        return recall(best_of(scores, askers, graph.types == kinds[1], 20, links), truth, askers)

    answers = model.suggest_each(graph.ids[askers], relation, 20)
    found = {"suggest": recall([answer.rows for answer in answers], truth, askers)}
    for name, theta in ("sampled", model.memberships_), ("start", start_alone(train)[0]):
        psi = theta.T @ links
        found[name] = measured(theta[askers] @ (psi / psi.sum(axis=1, keepdims=True).clip(1e-9)))
    for name, scores in peer_scores(link_matrix(train), links, askers):
        found[name] = max(found.get(name, 0), measured(scores))
    return found


def published_rows() -> Iterator[Row]:
    import hine

    train = hine.read_graph(DATA / "gowalla")
    test = hine.read_graph(DATA / "gowalla" / "test.tsv.gz")
    ends = (train.nodes.rows_of_ids(test.ids)[end] for end in (test.sources, test.targets))
    truth = sparse.csr_array((np.ones(test.n_edges), tuple(ends)), (train.n_nodes,) * 2)
    askers = some_askers(truth, train.n_nodes)
    answers = hine.HINE().fit(train).suggest_each(train.ids[askers], "visited", 20)
    found = recall([answer.rows for answer in answers], truth, askers)
    yield points("gowalla, its published split", found, "LightGCN, as published", 0.1825)
    train, valid, test = (
        hine.read_graph(DATA / "wn18rr" / f"{part}.tsv.gz", directed=True)
        for part in ("train", "valid", "test")
    )
    ours, theirs = (
        hine.evaluate.rank_triples(method().fit(train), test, known=valid).summary()["mrr"]
        for method in (hine.HINE, hine.TransE)
    )
    yield Row("wn18rr, filtered MRR", "", ours, "our TransE", theirs)


def rows() -> Iterator[Row]:
    table = {dataset: recalls(dataset) for dataset in RELATIONS}
    table["Mean"] = {key: np.mean([own[key] for own in table.values()]) for key in table["films"]}
    for name, found in table.items():
        ours, sampled, start = (found.pop(key) for key in ("suggest", "sampled", "start"))
        yield from (points(f"{name}, suggest", ours, *peer) for peer in found.items())
        yield points(f"{name}, θ·ψ", sampled, "the start alone", start)
    yield from published_rows()
