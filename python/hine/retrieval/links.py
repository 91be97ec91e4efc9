"""Likely links: suggestions and scores from a ranker that is learned for each relation."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from hine import _core
from hine._core.retrieval import ANY
from hine._utils.arrays import Doubles, Rows
from hine._utils.display import progress
from hine._utils.sparse import lists_of, row_of_entries
from hine.embedding import Rankings
from hine.errors import InputError
from hine.graph import Graph
from hine.retrieval.answers import Answer, Explainer, answers_of
from hine.retrieval.choices import Request
from hine.retrieval.evidence import Evidence, Writer, find_walks, likeliest_paths
from hine.retrieval.learning import learn, with_fresh_factors
from hine.retrieval.network import Network, Path, Question
from hine.retrieval.ranker import PER_PATH, Ranker
from hine.retrieval.wording import is_personal

_PRIOR_LINKS = 2
"""Added to each node's links in a relation, since one with none so far may yet get some."""
_EXPLAINED_AT_ONCE = 10_000


class LikelyLinks:
    """The rankers of a network's relations, each learned when it is first needed.

    Parameters
    ----------
    learned : list of dict
        The rankers so far, as a model file holds them. It is kept up to date.
    reason : callable
        Explains a pair's score by dimensions.
    """

    def __init__(
        self,
        network: Network,
        learned: list[dict[str, Any]],
        seed: int,
        reason: Callable[[int, int, float], Any],
    ) -> None:
        self.network, self.learned, self.seed, self.reason = network, learned, seed, reason
        self._rankers = {each.question: each for each in map(Ranker.from_state, learned)}
        self._kernels: dict[tuple[Question, Path], tuple[_core.retrieval.Ranker, Rows]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kernels": {}}

    def ranker(self, question: Question) -> Ranker:
        """Return the ranker for a question."""
        known = self._rankers.get(question)
        if known is None or known.is_stale:
            self._rankers[question] = (
                learn(self.network, question, self.seed).in_words(self.network)
                if known is None
                else with_fresh_factors(known, self.network, self.seed)
            )
            self.learned[:] = map(vars, self._rankers.values())
        return self._rankers[question]

    def _kernel(self, question: Question, way: Path = ()) -> tuple[_core.retrieval.Ranker, Rows]:
        """Return a question's kernel and the nodes that it can offer. The last few are kept."""
        if (found := self._kernels.get((question, way))) is None:
            wanted = np.isin(self.network.type_codes, self.network.leads_to(*question))
            kernel = self.ranker(question).kernel(self.network, way)
            found = kernel, np.flatnonzero(wanted).astype(np.uint32)
            self._kernels = dict([*self._kernels.items()][-7:]) | {(question, way): found}
        return found

    def route(self, relation: str, kind: int, reverse: bool) -> tuple[Question, Path]:
        """Return what a type asks of a relation, and the way to the type that asks in its place."""
        network = self.network
        if question := network.question(relation, kind, reverse=reverse):
            return question, ()
        forward = range(0, 2 * len(network.relations), 2)
        for step in sorted({*forward, *map(network.inverse, forward)}):
            for near in network.leads_to(step, kind):
                if question := network.question(relation, near, reverse=reverse):
                    return question, (step,)
        name = network.type_names[kind]
        raise InputError(
            f"{relation!r} leads nowhere from a node of the type {name!r} or its neighbours"
        )

    def ranker_for(self, relation: str, kind: str | None, reverse: bool) -> Ranker:
        """Return the ranker that a node type uses, by default that of the relation's sources."""
        network = self.network
        network.nodes.of_type(kind or ())  # Refuses an unknown type.
        code = None if kind is None else network.type_names.index(kind)
        relation, _ = network.relation_of(relation, code)
        if not (pairs := network.end_types[network.relations.index(relation)]):
            raise InputError(f"the relation {relation!r} has no edges")
        code = pairs[0][reverse] if code is None else code
        return self.ranker(self.route(relation, code, reverse)[0])

    def suggest(
        self, askers: Rows, wanted: str, reverse: bool, request: Request
    ) -> Rankings[Answer]:
        """Answer each asker. `wanted` is a relation, or a node type that stands for one."""
        network, nodes = self.network, self.network.nodes
        kinds = nodes.type_codes[askers]
        answers: dict[int, Answer] = {}
        for kind in np.unique(kinds).tolist():
            own = askers[places := np.flatnonzero(kinds == kind)]
            relation, only = network.relation_of(wanted, kind)
            question, way = self.route(relation, kind, reverse)
            kernel, candidates = self._kernel(question, way)
            if only is not None:
                candidates = candidates[
                    nodes.type_codes[candidates] == nodes.type_names.index(only)
                ]
            limits = request.limits(network, own, candidates)
            with progress("ranking", len(own), network.pool):
                found = kernel.rank(
                    network.pool, network.context, own, limits, min(request.k, len(nodes))
                )
            chances = np.exp(np.minimum(found.values, 0))
            found = _core.Csr(found.offsets, found.columns, chances, found.shape[1])
            explainer = Explainer(
                partial(self.evidence, question, way, reveal=request.reveal), self.reason
            )
            answered = answers_of(nodes, own, found, explainer, evidence=request.evidence)
            answers.update(zip(places.tolist(), answered, strict=True))
            why = (
                "it has them all, or they are excluded"
                if len(limits[0])
                else "none of those given can have such a link"
            )
            for answer in (answer for answer in answered if not answer):
                answer.note = f"No candidate is left for {nodes.introduce(answer.asker)}: {why}."
        return Rankings(answers[at] for at in range(len(askers)))

    def score(self, graph: Graph) -> Doubles:
        """Return the logarithm of the number of links to expect for each edge, or NaN."""
        network, rows = self.network, self.network.nodes.match(graph.nodes)
        sources, targets = rows[graph.sources], rows[graph.targets]
        known = np.flatnonzero((sources >= 0) & (targets >= 0))
        keys = graph.relation_codes[known].astype(np.int64) << 32
        keys |= (
            network.type_codes[sources[known]].astype(np.int64) << 16
            | network.type_codes[targets[known]]
        )
        order, scores = np.argsort(keys, kind="stable"), np.full(graph.n_edges, np.nan)
        distinct, starts = np.unique(keys[order], return_index=True)
        for key, edges in zip(distinct.tolist(), np.split(known[order], starts[1:]), strict=False):
            relation, kinds = graph.relation_names[key >> 32], (key >> 16 & 0xFFFF, key & 0xFFFF)
            ends = sources[edges], targets[edges]
            if ways := [*self._ways_to_score(relation, kinds)]:
                scores[edges] = np.mean(
                    [self._log_expected(q, *ends[::turn]) for q, turn in ways], 0
                )
        return scores

    def _ways_to_score(
        self, relation: str, kinds: tuple[int, int]
    ) -> Iterator[tuple[Question, int]]:
        """Yield the questions that score an edge: with 1 if its source asks, and -1 if not."""
        if relation in self.network.relations:
            code = self.network.relations.index(relation)
            pairs = self.network.end_types[code]
            if kinds in pairs:
                yield Question(2 * code, kinds[0]), 1
            if kinds[::-1] in pairs and not self.network.is_directed[code]:
                yield Question(2 * code, kinds[1]), -1

    def _log_expected(self, question: Question, starts: Any, ends: Any) -> Doubles:
        network, (askers, places) = (
            self.network,
            np.unique(starts.astype(np.uint32), return_inverse=True),
        )
        targets = lists_of(places, ends, (len(askers), len(network)))
        with progress("scoring", len(askers), network.pool):
            chances = self._kernel(question)[0].score(
                network.pool, network.context, askers, targets
            )
        entries = np.searchsorted(
            row_of_entries(targets) << 32 | targets.columns, places << 32 | ends
        )
        links = np.diff(network.index.rows(askers, question.step).offsets)[places]
        expected: Doubles = chances[entries] + np.log(links + _PRIOR_LINKS)
        return expected

    def evidence(
        self, question: Question, way: Path, askers: Rows, answers: Rows, *, reveal: bool = False
    ) -> list[Evidence]:
        """Put into words the two paths that add most to each pair's score."""
        network, writer = self.network, Writer(self.network, reveal)
        paths: list[list[Path]] = []
        for start in range(0, len(askers), _EXPLAINED_AT_ONCE):
            block = slice(start, start + _EXPLAINED_AT_ONCE)
            paths += self._strongest_paths(question, way, askers[block], answers[block])
        far = [at for at, own in enumerate(paths) if not own]
        for at, own in zip(far, likeliest_paths(network, (askers[far], answers[far])), strict=True):
            paths[at] = own[:1]
        found = []
        for answer, walks in zip(
            answers, find_walks(network, (askers, answers), paths), strict=True
        ):
            otherwise = "no path of up to three links leads to it"
            if not walks:
                back = network.inverse(question.step)
                if len(partners := network.index.rows(answer[None], back).columns):
                    otherwise = writer.popularity(
                        int(partners[0]), answer, question.step, len(partners)
                    )
            found.append(writer.evidence(walks, otherwise))
        return found

    def _strongest_paths(
        self, question: Question, way: Path, askers: Rows, answers: Rows
    ) -> list[list[Path]]:
        network, ranker = self.network, self.ranker(question)
        distinct, places = np.unique(askers, return_inverse=True)
        more = lists_of(places, answers, (len(distinct), len(network)))
        counts, _, nodes, signals = self._kernel(question, way)[0].describe(
            network.pool, network.context, distinct, lists_of([], [], more.shape), more
        )
        described = np.repeat(np.arange(len(distinct)), counts) << 32 | nodes
        order = np.argsort(described)
        own = PER_PATH * len(ranker.paths)
        signals = signals[order[np.searchsorted(described[order], places << 32 | answers)], :own]
        parts = (signals * ranker.weights[:own]).reshape(len(askers), -1, PER_PATH).sum(axis=2)
        paths = [way + path for path in ranker.paths]
        parts = np.maximum(parts, 0.3 * signals[:, ::PER_PATH] * ranker.votes)
        parts *= [self._clarity(path, int(network.type_codes[askers[0]])) for path in paths]
        parts[parts < 0.2 * parts.max(axis=1, initial=0, keepdims=True)] = 0
        best = np.argsort(-parts, axis=1, kind="stable")[:, :2]
        useful = np.take_along_axis(parts, best, 1) > 0
        return [[paths[at] for at in own[kept]] for own, kept in zip(best, useful, strict=True)]

    def _clarity(self, path: Path, kind: int) -> float:
        """Return how well a path reads: best if it is short, and worst through a hidden user."""
        if ANY in path or len(path) > 3:
            return 0
        if len(path) < 3:
            return 2
        near = self.network.leads_to(path[0], kind)[:1]
        return 0.1 if any(is_personal(self.network.type_names[each]) for each in near) else 1
