"""Likely links. A node picks a dimension, and the dimension picks a partner, as in the model."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hine._core import Csr, Workers, graph
from hine.arrays import Codes, Doubles, Rows, row_blocks
from hine.errors import InputError
from hine.models.hine.dimensions import Components
from hine.models.hine.explanations import ExplainedRanking, Explanation, introduce
from hine.nodes import Nodes
from hine.sparse import to_scipy

if TYPE_CHECKING:
    from scipy.sparse import csr_array


_PRIOR_LINKS = 2
"""Added to each node's links in a relation, since one with none so far may yet get some."""
_STRAY_SHARE = 0.05
"""Links that follow popularity alone, beside those that follow the dimensions."""


class Links:
    """The edges that a model was fitted on, and the chances of others.

    The chance that a link from u leads to v is Σₖ θ_uk·ψ_kv. Here ψ_kv is v's share of the links
    that lead from dimension k to nodes of its type, each link counting in k by its start's θ.
    """

    def __init__(self, nodes: Nodes, theta: Csr, edges: dict[str, Any]) -> None:
        self.nodes, self._theta = nodes, theta
        self.sources: Rows = edges["sources"]
        self.targets: Rows = edges["targets"]
        self.codes: Codes = edges["relation_codes"]
        self.relations: tuple[str, ...] = edges["relation_names"]
        self.directed: list[str] = edges["directed"]
        self._last: dict[str, tuple[csr_array, csr_array]] = {}

    @cached_property
    def neighbours(self) -> Csr:
        """The symmetric adjacency matrix of all relations."""
        edges = (len(self.nodes), self.sources, self.targets, None, None)
        return graph.adjacency(Workers(), edges, [True])

    @cached_property
    def theta(self) -> csr_array:
        return to_scipy(self._theta)

    def _of(self, relation: str) -> tuple[csr_array, csr_array]:
        """Return one relation's links, from row to column, and its ψ with a row for each node."""
        from scipy.sparse import csr_array

        if relation not in self.relations:
            known = ", ".join(self.relations)
            raise InputError(f"there is no relation {relation!r}; the relations are {known}")
        if relation not in self._last:
            own, kinds, size = (
                self.codes == self.relations.index(relation),
                self.nodes.type_codes,
                len(self.nodes),
            )
            sources, targets = self.sources[own], self.targets[own]
            back = (kinds[sources] != kinds[targets]) | (relation not in self.directed)
            ends = np.r_[sources, targets[back]], np.r_[targets, sources[back]]
            links = csr_array((np.ones(len(ends[0]), np.float32), ends), (size, size))
            psi = (links.T @ self.theta).tocsr()
            cells = kinds.astype(np.int64).repeat(np.diff(psi.indptr)) * psi.shape[1] + psi.indices
            psi.data /= np.bincount(cells, psi.data)[cells]
            self._last = {relation: (links, psi)}
        return self._last[relation]

    def suggest(self, row: int, relation: str, k: int, components: Components) -> ExplainedRanking:
        """Return the `k` likeliest new partners of a node. See `HINE.suggest`."""
        links, psi = self._of(relation)
        kinds, offsets = self.nodes.type_codes, self.neighbours.offsets
        linked = np.diff(links.indptr) > 0
        starts = np.array([row])
        if kinds[row] not in kinds[linked]:
            starts = self.neighbours.columns[offsets[row] : offsets[row + 1]]
        wanted = np.isin(kinds, kinds[links[linked & np.isin(kinds, kinds[starts])].indices])
        if not wanted.any():
            raise InputError(
                f"{relation!r} leads nowhere from {introduce(self.nodes, row)} or its neighbours"
            )
        wanted[links[starts].indices] = wanted[row] = False
        theta = self.theta[[row]].toarray()[0]
        chances = psi @ theta * wanted
        best = [int(at) for at in np.argsort(-chances, kind="stable")[:k] if chances[at] > 0]
        reasons = [
            Explanation.of(introduce(self.nodes, at), psi[[at]].toarray()[0] * theta, components)
            for at in best
        ]
        return ExplainedRanking(self.nodes, best, reasons)

    def score(
        self, sources: NDArray[np.integer], targets: NDArray[np.integer], relation: str
    ) -> Doubles:
        """Return the logarithm of the number of links of a relation expected between each pair."""
        links, psi = self._of(relation)
        leaving, arriving = links.sum(axis=1) + _PRIOR_LINKS, links.sum(axis=0) + _PRIOR_LINKS

        def expected(starts: NDArray[np.integer], ends: NDArray[np.integer]) -> Doubles:
            chances = np.empty(len(starts))
            for pairs in row_blocks(len(starts), 8):
                chances[pairs] = self.theta[starts[pairs]].multiply(psi[ends[pairs]]).sum(axis=1)
            logs: Doubles = np.log(
                leaving[starts] * (chances + _STRAY_SHARE * arriving[ends] / arriving.sum())
            )
            return logs

        if relation in self.directed:
            return expected(sources, targets)
        return (expected(sources, targets) + expected(targets, sources)) / 2
