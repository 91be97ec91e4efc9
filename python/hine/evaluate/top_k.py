"""Recall@k and NDCG@k: how many held-out links are among a node's top k of all candidates."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hine import _core
from hine._utils.arrays import Doubles, Rows, row_blocks, sorted_distinct
from hine._utils.sparse import lists_of
from hine.embedding import Embedding
from hine.evaluate.split import LinkSplit
from hine.graph import Graph
from hine.graph.labels import find_rows
from hine.retrieval.network import Network, Question
from hine.retrieval.ranker import popular_nodes

MOST_ASKERS = 2000


class TopK:
    """The rankings of one fitted model on one split.

    An asker is the source of a held-out link, or either end where nothing tells the ends apart. Its
    candidates are all the nodes of the types that the relation leads to, less its training links.
    """

    def __init__(self, fitted: Any, embedding: Embedding, split: LinkSplit, k: int) -> None:
        nodes, self.fitted, self.test, self.k = split.train.nodes, fitted, split.held_out, k
        self.ids = embedding.ids
        if embedding.nodes is not nodes:
            rows = find_rows(embedding.nodes, nodes.ids)
            self.ids = embedding.ids[rows]  # Those of -1 get no vector, and so never ask.
            embedding = Embedding(nodes, embedding.vectors[rows] * (rows >= 0)[:, None])
        self.network = Network(
            embedding, Network.edges_of(split.train), getattr(fitted, "threads", None)
        )
        self.places = nodes.match(self.test.nodes)

    def measure(self, relation: str, scores: Sequence[str]) -> dict[str, Doubles]:
        """Return for each score, and for "popularity", each asker's recall and NDCG."""
        found: dict[str, list[tuple[float, float]]] = defaultdict(list)
        gains = 1 / np.log2(np.arange(self.k) + 2)
        for question, askers, truths in self._askers(relation):
            for score in [*scores, "popularity"]:
                lists = (
                    self._rank(score, relation, question, askers)
                    if question
                    else [[]] * len(askers)
                )
                for ranked, truth in zip(lists, truths, strict=True):
                    hits = [at for at, row in enumerate(ranked) if row in truth]
                    found[score].append(
                        (len(hits) / len(truth), gains[hits].sum() / gains[: len(truth)].sum())
                    )
        return {score: np.array(found[score] or [(0.0, 0.0)]) for score in [*scores, "popularity"]}

    def _askers(self, relation: str) -> Iterator[tuple[Question | None, Rows, list[set[int]]]]:
        """Yield, for each type, its question, a sample of its askers, and their held-out links."""
        network, test, kinds = self.network, self.test, self.network.type_codes
        own = test.relation_codes == test.relation_names.index(relation)
        sources, targets = self.places[test.sources[own]], self.places[test.targets[own]]
        sources, targets = (end[(sources >= 0) & (targets >= 0)] for end in (sources, targets))
        is_known = relation in network.relations
        is_directed = is_known and network.is_directed[network.relations.index(relation)]
        mutual = (kinds[sources] == kinds[targets]) & (not is_directed)
        starts, ends = np.r_[sources, targets[mutual]], np.r_[targets, sources[mutual]]
        most = max(MOST_ASKERS // 10, min(MOST_ASKERS, 5 * MOST_ASKERS // len(test.relation_names)))
        sample = np.sort(np.random.default_rng(0).permutation(sorted_distinct(starts))[:most])
        kept = np.isin(starts, sample)
        links = lists_of(
            np.searchsorted(sample, starts[kept]), ends[kept], (len(sample), len(network))
        )
        truths = np.split(links.columns, links.offsets[1:-1].astype(np.intp))
        for kind in np.unique(kinds[sample]).tolist():
            places = np.flatnonzero(kinds[sample] == kind)
            question = network.question(relation, kind) if is_known else None
            yield (
                question,
                sample[places].astype(np.uint32),
                [{*truths[at].tolist()} for at in places],
            )

    def _rank(self, score: str, relation: str, question: Question, askers: Rows) -> list[list[int]]:
        network, k = self.network, self.k
        if score == "model" and hasattr(self.fitted, "suggest_each"):
            return self._suggestions(relation, askers)
        known = network.index.rows(askers, question.step)
        counts = np.diff(known.offsets).astype(np.intp)
        candidates = np.flatnonzero(
            np.isin(network.type_codes, network.leads_to(*question))
        ).astype(np.uint32)
        lists: list[Any] = [popular_nodes(network, question)] * len(askers)
        # Askers with about as many links, which are to be left out, are searched together.
        sizes = np.log2(counts + k).astype(int)
        for size in np.unique(sizes) if score != "popularity" else ():
            own, vectors = np.flatnonzero(sizes == size), network.embedding.vectors
            depth = min(k + 1 + int(counts[own].max()), len(candidates))
            near: Any
            if score == "model":
                near = self._best_scored(relation, askers[own], candidates, depth)
            else:
                queries, is_cosine = vectors[askers[own]], score == "cosine"
                near, _ = _core.dense.nearest(
                    network.pool, queries, vectors, candidates, depth, is_cosine
                )
            for at, rows in zip(own, near, strict=True):
                lists[at] = rows
        partners = np.split(known.columns, np.cumsum(counts)[:-1])
        closed = (
            {asker, *own.tolist()} for asker, own in zip(askers.tolist(), partners, strict=True)
        )
        return [
            [row for row in rows[: k + len(skip)].tolist() if row not in skip][:k]
            for rows, skip in zip(lists, closed, strict=True)
        ]

    def _suggestions(self, relation: str, askers: Rows) -> list[list[int]]:
        answers = self.fitted.suggest_each(self.ids[askers], relation, self.k)
        return [find_rows(self.network.nodes, [id for id, _ in each]).tolist() for each in answers]

    def _best_scored(
        self, relation: str, askers: Rows, candidates: Rows, depth: int
    ) -> Iterator[Rows]:
        """Yield each asker's best candidates by the model's `score_edges`. Both are in order."""
        for block in row_blocks(len(askers), len(candidates) // 8):
            own, size = askers[block], len(candidates)
            codes = np.zeros(len(own) * size, np.uint16)
            ends = own.repeat(size), np.tile(candidates, len(own))
            pairs = Graph(
                self.network.nodes, *ends, relation_codes=codes, relation_names=[relation]
            )
            for costs in -np.asarray(self.fitted.score_edges(pairs), float).reshape(-1, size):
                best = np.argpartition(costs, depth - 1)[:depth]
                yield candidates[best[np.argsort(costs[best], kind="stable")]]
