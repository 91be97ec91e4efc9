"""Similar nodes: those with the same rare neighbours, and with vectors that point the same way."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any

import numpy as np

from hine import _core
from hine._utils.arrays import Floats, Rows
from hine._utils.display import progress
from hine._utils.sparse import lists_of, row_of_entries, stack_rows, take_rows
from hine.embedding import Rankings
from hine.retrieval.answers import Answer, Explainer, answers_of
from hine.retrieval.choices import Request
from hine.retrieval.evidence import Evidence, Writer, find_walks, likeliest_paths
from hine.retrieval.network import Network

VECTOR_WEIGHT = 0.3
"""What the cosine of the vectors counts for, beside that of the neighbour lists."""
_CENTRE_SAMPLE = 4096


class SimilarNodes:
    """The search for similar nodes. `reason` explains a pair's score by dimensions."""

    def __init__(self, network: Network, reason: Callable[[int, int, float], Any]) -> None:
        self.network, self.reason = network, reason

    @cached_property
    def centres(self) -> Floats:
        """The mean vector of each type. A type of few nodes has too little to be centred."""
        network, vectors = self.network, self.network.embedding.vectors
        order = np.argsort(network.nodes.type_codes, kind="stable")
        sizes = np.bincount(network.nodes.type_codes, minlength=len(network.type_names))
        centres = np.zeros((len(sizes), vectors.shape[1]), np.float32)
        for centre, rows in zip(centres, np.split(order, np.cumsum(sizes)[:-1]), strict=True):
            sample = vectors[rows[:: len(rows) // _CENTRE_SAMPLE + 1]]
            centre[:] = sample.sum(axis=0) / (len(sample) + 5)
        return centres

    def find(
        self, askers: Rows, types: str | Iterable[str] | None, request: Request
    ) -> Rankings[Answer]:
        """Answer each asker with nodes of some `types`, or else of its own."""
        network, nodes = self.network, self.network.nodes
        explainer = Explainer(partial(self.evidence, reveal=request.reveal), self.reason)
        by_own_type = types is None and request.among is None
        kinds = nodes.type_codes[askers] * by_own_type
        answers: dict[int, Answer] = {}
        for kind in np.unique(kinds):
            own = askers[places := np.flatnonzero(kinds == kind)]
            wanted = nodes.of_type(nodes.type_at(own[0]) if by_own_type else types)
            with progress("searching", len(own), network.pool):
                found = self._search(
                    own, *request.limits(network, own, wanted), min(request.k, len(nodes))
                )
            answered = answers_of(nodes, own, found, explainer, evidence=request.evidence)
            answers.update(zip(places.tolist(), answered, strict=True))
        for answer in answers.values():
            if not answer:
                why = "no path leads from it to any candidate"
                why = why if network.degrees[answer.asker] else "it has no edges"
                answer.note = f"Nothing is like {nodes.introduce(answer.asker)}: {why}."
        return Rankings(answers[at] for at in range(len(askers)))

    def _search(self, askers: Rows, candidates: Rows, excluded: _core.Csr, k: int) -> _core.Csr:
        network = self.network
        allowed = np.zeros(len(network.nodes), bool)
        allowed[candidates] = True
        vectors = network.embedding.vectors, self.centres, VECTOR_WEIGHT
        nothing = lists_of([], [], excluded.shape)
        found = network.index.similar(
            network.pool, vectors, (askers, allowed), (nothing, excluded), k
        )

        # Only where the list is short, or ends low, can a node with no shared neighbour get in.
        is_sure = found.values >= 0.9 * VECTOR_WEIGHT / (1 + VECTOR_WEIGHT)
        counts = np.bincount(row_of_entries(found), is_sure, len(askers))
        doubtful = np.flatnonzero((counts < k) & np.any(network.embedding.vectors[askers], axis=1))
        if not len(doubtful) or not len(candidates):
            return found
        own, excluded = askers[doubtful], take_rows(excluded, doubtful)
        depth = k + 20 + min(int(np.diff(excluded.offsets).max()), 1000)
        lists = self._nearest(own, candidates, depth), excluded
        again = network.index.similar(network.pool, vectors, (own, allowed), lists, k)
        rows = np.arange(len(askers))
        rows[doubtful] = len(askers) + np.arange(len(doubtful))
        both: _core.Csr = take_rows(stack_rows([found, again]), rows)
        return both

    def _nearest(self, askers: Rows, candidates: Rows, depth: int) -> _core.Csr:
        """Return for each asker the candidates in its component that have the nearest vectors."""
        network, vectors = self.network, self.network.embedding.vectors
        # A node that has a vector and no edges got it from its features, and may be like any.
        components = np.where(network.degrees[askers], network.components[askers].astype(int), -1)
        rows, found = [], []
        places, is_placed = network.components[candidates], network.degrees[candidates] > 0
        is_free = ~is_placed
        is_free[is_free] = np.any(vectors[candidates[is_free]], axis=1)
        is_placed |= is_free
        for component in np.unique(components):
            own = np.flatnonzero(components == component)
            if (
                len(
                    near := candidates[
                        is_placed if component < 0 else (places == component) | is_free
                    ]
                )
                > depth
            ):
                queries = vectors[askers[own]] - self.centres[network.type_codes[askers[own]]]
                near = _core.dense.nearest(network.pool, queries, vectors, near, depth, True)[0]
            rows.append(own.repeat(near.shape[-1]))
            found.append(np.broadcast_to(near, (len(own), near.shape[-1])).ravel())
        return lists_of(np.concatenate(rows), np.concatenate(found), (len(askers), len(network)))

    def evidence(self, askers: Rows, answers: Rows, *, reveal: bool = False) -> list[Evidence]:
        """Say what each pair shares or, if that is nothing, what leads from one to the other."""
        network, writer = self.network, Writer(self.network, reveal)
        paths = [own[:4] for own in likeliest_paths(network, (askers, answers), 2)]
        far = [at for at, own in enumerate(paths) if not own]
        for at, own in zip(far, likeliest_paths(network, (askers[far], answers[far])), strict=True):
            paths[at] = own[:1]
        otherwise = "shares no neighbour, but has a vector that points the same way"
        return [
            writer.evidence(own, otherwise) for own in find_walks(network, (askers, answers), paths)
        ]
