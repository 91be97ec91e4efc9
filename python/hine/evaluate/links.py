"""Link prediction: finding held-out links among all candidates, and telling them from non-edges."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._utils.arrays import Doubles, Mask, row_blocks
from hine._utils.parameters import Integer, OneOf, require
from hine.embedding import Embedding
from hine.errors import InputError
from hine.evaluate.checks import embedding_of, require_held_out
from hine.evaluate.labelled import Missing, vectors_at
from hine.evaluate.results import Results, Row
from hine.evaluate.split import LinkSplit, split_links
from hine.evaluate.top_k import TopK
from hine.graph import Graph
from hine.graph.labels import find_rows, require_found
from hine.models import Estimator

_MOST_RANKED = 5000
"""The links, and the non-edges, of each relation that HINE's ranker scores for the AUC."""
ALL = "(all)"
MEAN = "(mean)"
METRICS = ("recall", "ndcg", "popularity_recall", "popularity_ndcg", "auc", "average_precision")


def link_prediction(
    model: Estimator,
    graph: Graph,
    *,
    test: float | Graph = 0.1,
    relations: str | Iterable[str] | None = None,
    seed: int = 0,
    k: int = 20,
) -> Results:
    """Hold links out of `graph`, fit a fresh copy of `model` on the rest, and score it.

    This is `split_links`, `fit` and `score_split` in one call.

    Parameters
    ----------
    model : estimator
    graph, test, relations, seed
        As for `split_links`.
    k : int
        As for `score_split`.

    Returns
    -------
    Results
        As from `score_split`.

    Examples
    --------
    >>> graph, _ = hine.datasets.bibliography()
    >>> row = link_prediction(hine.HINE(dim=8), graph, relations="cites").row(score="model")
    >>> row["recall"] > row["popularity_recall"]
    True
    """
    if not isinstance(model, Estimator):
        raise InputError(
            "link_prediction takes a method to fit, such as hine.HINE(), since vectors made "
            "before the split have seen the held-out links; for other tools' vectors, "
            "use split_links and then score_split"
        )
    split = split_links(graph, test, relations=relations, seed=seed)
    return score_split(type(model)(**model.get_params()).fit(split.train), split, k=k)


def score_split(
    fitted: Embedding | Estimator, split: LinkSplit, *, missing: Missing = "error", k: int = 20
) -> Results:
    """Score vectors that were fitted on ``split.train``, and on nothing else.

    Parameters
    ----------
    fitted : Embedding or fitted model
    split : LinkSplit
    missing : {"error", "zeros"}
        What to do about nodes of the test pairs that have no vector.
    k : int
        The length of each node's ranking.

    Returns
    -------
    Results
        For each `relation` and `score`: `recall` and `ndcg` at `k` among all candidates, the same
        for ranking by popularity (`popularity_recall`, `popularity_ndcg`), and `auc` and
        `average_precision` against the non-edges. The scores are "dot", "cosine" and, if the model
        has a link score of its own, "model". With several relations, "(mean)" is the mean of their
        rows, and "(all)" takes all their pairs together.
    """
    require("missing", missing, OneOf("error", "zeros"))
    require("k", k, Integer(1))
    require_held_out(fitted, split.held_out)
    embedding = embedding_of(fitted)
    parts = (split.held_out, split.non_edges)
    sources, targets = np.hstack([_end_rows(embedding, part, missing) for part in parts])
    is_link = np.repeat([True, False], [part.n_edges for part in parts])
    counts = np.concatenate([part.weights for part in parts])
    names = list(split.held_out.relations)
    relations = np.concatenate([_relation_places(part, names) for part in parts])

    scores = _similarities(embedding, sources, targets)
    absent = int(np.count_nonzero((sources < 0) | (targets < 0)))
    if hasattr(fitted, "score_edges") and not absent:
        is_dear = hasattr(fitted, "ranker")
        chosen = _sample(2 * relations + is_link, _MOST_RANKED if is_dear else len(is_link))
        chosen_parts = zip(parts, np.split(chosen, [parts[0].n_edges]), strict=True)
        own = np.concatenate(
            [fitted.score_edges(part.select(edges=mask)) for part, mask in chosen_parts]
        )
        if not np.isnan(own).all():  # A relation with no training edge has no score.
            scores["model"] = np.full(len(chosen), np.nan)
            scores["model"][chosen] = np.nan_to_num(own, nan=-1e30)

    top_k = TopK(fitted, embedding, split, k)
    ranked = {name: top_k.measure(name, list(scores)) for name in names}

    def measure(relation: str, score: str, pairs: Any) -> Row:
        own = [ranked[relation]] if relation in ranked else ranked.values()
        means = (
            np.vstack([each[name] for each in own]).mean(axis=0) for name in (score, "popularity")
        )
        tops = dict(zip(METRICS[:4], np.concatenate([*means]).tolist(), strict=True))
        scored = np.arange(len(is_link))[pairs][~np.isnan(scores[score][pairs])]
        found = ranking_quality(is_link[scored], scores[score][scored], counts[scored])
        head = {"relation": relation, "score": score, "links": int(is_link[pairs].sum())}
        return head | tops | found

    rows = []
    for place, name in enumerate(names):
        pairs = np.flatnonzero(relations == place)
        if is_link[pairs].all():
            raise InputError(f"the split has no non-edges for the relation {name!r}")
        rows += [measure(name, score, pairs) for score in scores]
    if len(names) > 1:
        pooled = [measure(ALL, score, slice(None)) for score in scores]
        rows += [_mean_row(row, rows) for row in pooled] + pooled

    notes = describe_split(split)
    if absent:
        notes.append(f"{absent:,} pairs have a node with no vector, which is scored with zeros.")
    return Results("Link prediction", notes, rows, {"pairs_with_missing_nodes": absent, "k": k})


def _sample(groups: NDArray[np.int64], most: int) -> Mask:
    """Choose at random up to `most` members of each group."""
    order = np.random.default_rng(0).permutation(len(groups))
    order = order[np.argsort(groups[order], kind="stable")]
    chosen = np.zeros(len(groups), bool)
    chosen[order[np.arange(len(order)) - np.searchsorted(groups[order], groups[order]) < most]] = 1
    return chosen


def describe_split(split: LinkSplit) -> list[str]:
    """Return the notes that go above a table of link scores."""
    notes = [
        f"{split.held_out.n_edges:,} held-out links, and {split.train.n_edges:,} to fit on.",
        "Recall and NDCG rank all candidates. AUC is against as many non-edges of the same types.",
    ]
    if untested := [name for name in split.train.relations if name not in split.held_out.relations]:
        shown = ", ".join(map(repr, untested[:10])) + ", ..." * (len(untested) > 10)
        notes.append(f"No link was held out of {shown}.")
    return notes


def ranking_quality(is_link: Mask, scores: Doubles, counts: Doubles) -> dict[str, float]:
    """Return the area under the ROC curve and the average precision. Both credit ties fairly."""
    from sklearn.metrics import average_precision_score, roc_auc_score

    return {
        "auc": float(roc_auc_score(is_link, scores, sample_weight=counts)),
        "average_precision": float(average_precision_score(is_link, scores, sample_weight=counts)),
    }


def _mean_row(pooled: Row, rows: list[Row]) -> Row:
    alike = [row for row in rows if row["score"] == pooled["score"]]
    means = {m: float(np.mean([row[m] for row in alike])) for m in METRICS}
    return pooled | {"relation": MEAN} | means


def _relation_places(pairs: Graph, names: list[str]) -> NDArray[np.int64]:
    places = {name: place for place, name in enumerate(names)}
    return np.array([places.get(name, -1) for name in pairs.relation_names])[pairs.relation_codes]


def _end_rows(embedding: Embedding, pairs: Graph, missing: Missing) -> NDArray[np.int64]:
    """Return the embedding's rows for the pairs' sources, and for their targets."""
    ends = np.array([pairs.sources, pairs.targets], np.int64)
    if embedding.nodes is pairs.nodes:
        return ends
    used = np.flatnonzero(pairs.degrees())
    rows = np.full(pairs.n_nodes, -1)
    rows[used] = find_rows(embedding.nodes, pairs.ids[used])
    if missing == "error" or (rows < 0).all():
        advice = "check the ids, or set missing to 'zeros'"
        require_found(rows[used], pairs.ids[used], "nodes of the test pairs have no vector", advice)
    found: NDArray[np.int64] = rows[ends]
    return found


def _similarities(
    embedding: Embedding, sources: NDArray[np.int64], targets: NDArray[np.int64]
) -> dict[str, Doubles]:
    dots, squares = np.empty(len(sources)), np.empty(len(sources))
    for block in row_blocks(len(sources), 4 * embedding.dim):
        first, second = vectors_at(embedding, sources[block]), vectors_at(embedding, targets[block])
        dots[block] = np.vecdot(first, second)
        squares[block] = np.vecdot(first, first) * np.vecdot(second, second)
    return {"dot": dots, "cosine": dots / np.sqrt(np.where(squares > 0, squares, 1))}
