"""Filtered ranking of test triples: MRR and Hits@k."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

import numpy as np

from hine import _core
from hine._utils.arrays import Doubles, Objects, scale_to_unit_length
from hine._utils.display import format_table, progress
from hine.embedding import Embedding
from hine.embedding.embedding import require_finite
from hine.errors import InputError
from hine.evaluate.checks import embedding_of, require_held_out
from hine.graph import Graph
from hine.models import Estimator
from hine.models.hine import HINE
from hine.models.knowledge.translation import TranslationModel, Triples, match_triples

_SUGGESTED = 1000


@dataclass(frozen=True, eq=False)
class Ranks:
    """Where the true ends of the test triples came among the candidates.

    Attributes
    ----------
    ranks : array of shape (triples, 2)
        The rank of each head and each tail, from 1. Ties are ranked at their mean.
    left_out : int
        The test triples that were not ranked, as training never met an end or the relation.
    """

    ranks: Doubles
    left_out: int

    @property
    def mrr(self) -> float:
        """The mean reciprocal rank."""
        return float(np.mean(1 / self.ranks))

    @property
    def mean_rank(self) -> float:
        return float(self.ranks.mean())

    def hits(self, k: int) -> float:
        """Return the share of the ranks that are at most `k`.

        Parameters
        ----------
        k : int

        Returns
        -------
        float
        """
        return float(np.mean(self.ranks <= k))

    def summary(self) -> dict[str, float]:
        """Return the usual figures by name."""
        hits = {f"hits@{k}": self.hits(k) for k in (1, 3, 10)}
        counts = {"triples": len(self.ranks), "left_out": self.left_out}
        return {"mrr": self.mrr, **hits, "mean_rank": self.mean_rank, **counts}

    def __repr__(self) -> str:
        summary = self.summary()
        return format_table(list(summary), [list(summary.values())])


def rank_triples(
    model: Estimator | Embedding,
    test: Graph,
    *,
    known: Graph | Iterable[Graph] = (),
    threads: int | None = None,
) -> Ranks:
    """Rank the head and the tail of each edge of `test` among all trained nodes.

    A candidate does not count if it makes a triple of `test`, of `known`, or of the graph that a
    translation model was fitted on. Triples are taken as given, from source to target.

    Parameters
    ----------
    model : estimator or Embedding
        A translation model ranks by its own score, and HINE by its suggestions, below the first
        thousand of which all tie. Anything else ranks by cosine, and needs its training graph among
        the `known`.
    test : Graph
        Its nodes are matched to the model's by type and id, and its relations by name.
    known : Graph or list of Graphs
        Other true triples, such as the validation split.
    threads : int, optional

    Returns
    -------
    Ranks
    """
    require_held_out(model, test)
    if isinstance(model, TranslationModel):
        entities, relations, facts = model.embedding_, model.relations_, [model.triples_]
        scorer = model.scorer()
    else:
        entities, facts = embedding_of(model), []
        require_finite(entities)
        relations = Embedding(test.relation_names, np.ones((len(test.relation_names), 1)))
        # Among unit vectors, a smaller L2 distance is a larger cosine.
        units = scale_to_unit_length(entities.vectors.copy())
        still = np.zeros((len(relations), entities.dim), np.float32)
        scorer = (units, still, np.zeros(0, np.float32), "identity", 2, None)
    triples, seen = match_triples(test, entities, relations)
    if not seen.any():
        raise InputError("the model knows the two ends and the relation of no test triple")
    graphs = [known] if isinstance(known, Graph) else known
    facts += [triples, *(match_triples(graph, entities, relations)[0] for graph in graphs)]
    heads, tails, codes = map(np.concatenate, zip(*facts, strict=True))
    if isinstance(model, HINE) and set(test.relations) & set(model.edges_["relation_names"]):
        ranks = _suggested_ranks(model, relations.ids, triples, (heads, tails, codes))
        return Ranks(ranks, test.n_edges - len(ranks))
    candidates = np.flatnonzero(entities.vectors.any(axis=1)).astype(np.uint32)
    pool, nodes = _core.ThreadPool(threads), len(entities)
    with progress("ranking", len(triples[0]), pool):
        ranks = _core.translate.rank(
            pool, scorer, (nodes, *triples, None), (nodes, heads, tails, codes, None), candidates
        )
    return Ranks(ranks, test.n_edges - len(ranks))


def _suggested_ranks(model: HINE, relations: Objects, triples: Triples, facts: Triples) -> Doubles:
    """Return the place of each triple's head and tail among what `model` suggests."""
    nodes, trained = model.embedding_.nodes, len(model.embedding_) - len(model.embedding_.untrained)
    ranks = np.full((len(triples[0]), 2), (trained + 1) / 2)
    for code, end in product(np.unique(triples[2]).tolist(), (0, 1)):
        true: dict[int, set[int]] = defaultdict(set)
        own, others = np.flatnonzero(triples[2] == code), facts[2] == code
        for asker, answer in zip(
            facts[1 - end][others].tolist(), facts[end][others].tolist(), strict=True
        ):
            true[asker].add(answer)
        askers = np.unique(triples[1 - end][own].astype(np.intp))
        for kind in np.unique(nodes.type_codes[askers]):
            some = askers[nodes.type_codes[askers] == kind]
            with suppress(InputError):  # The model may know no such link from this type.
                found = model.suggest_each(
                    nodes.ids[some], relations[code], _SUGGESTED, reverse=not end
                )
                lists = {answer.asker: answer.rows for answer in found}
                for at in own[np.isin(triples[1 - end][own], some)]:
                    asker, answer = int(triples[1 - end][at]), int(triples[end][at])
                    rivals = [
                        row for row in lists[asker] if row == answer or row not in true[asker]
                    ]
                    tie = (len(rivals) + 1 + trained) / 2
                    ranks[at, end] = rivals.index(answer) + 1 if answer in rivals else tie
    return ranks
