"""Features as helper nodes. They join the graph for a fit, so the kernels need not know of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hine import _core
from hine._core import Csr, ThreadPool
from hine._utils.advice import spell, warn
from hine._utils.arrays import Doubles, Floats, Rows, one_blas_thread
from hine._utils.sparse import row_of_entries
from hine._utils.text import listed
from hine.graph import Graph
from hine.graph.features import Features
from hine.graph.nodes import Nodes
from hine.models.hine.codebook import Codebook
from hine.retrieval.network import CODEWORD

WORD_WEIGHT, CODEWORD_WEIGHT, DENSE_WEIGHT = 0.5, 0.3, 0.4
"""The weight of all the links to helpers of each kind, over that of their nodes' own edges."""
NOISE_WEIGHT = 1e-3
"""What features unrelated to the graph keep: enough to place a node that has no edges."""
_KEPT_CODEWORDS = 4
"""The links from a node to its codewords that a model keeps, for following paths."""
_SAMPLE, _WALKS = 8192, 32


class Links(NamedTuple):
    """Weighted links from the nodes in `rows` to helpers of one kind, which start at `first`."""

    rows: Rows
    matrix: Csr
    first: int
    scale: float
    relation: str


@dataclass
class Helpers:
    """The helper nodes of a graph's features.

    Attributes
    ----------
    nodes : Nodes
    books : list of dict
        For each block of features: its codebook's fields, its ``weight``, and for each kind of
        helper its ``first``, ``scale`` and ``relation``.
    links : list of Links
    reduced : list of arrays
        Each block's reduced features, if they were to be kept.
    """

    nodes: Nodes
    books: list[dict[str, Any]]
    links: list[Links]
    reduced: list[Floats]

    @classmethod
    def of(
        cls,
        pool: ThreadPool,
        graph: Graph,
        adjacency: Csr,
        weight: float | None,
        seed: int,
        *,
        keep: bool,
    ) -> Helpers:
        """Make helpers for each block of features. With no `weight`, each gets what it earns."""
        names: list[str] = []
        kinds: list[str] = []
        helpers, strengths = cls(Nodes([]), [], [], []), adjacency.row_sums(pool)
        for at, block in enumerate(graph.features):
            random = np.random.default_rng([seed, 3, at])
            types = [
                graph.nodes.type_names[code]
                for code in np.unique(graph.nodes.type_codes[block.rows])
            ]
            book = Codebook.start(pool, block, types, random)
            reduced = book.reduce(pool, block.matrix)
            points, around = _surroundings(adjacency, block.rows, reduced, random)
            earned = _trust(points, around, random) if weight is None else weight
            if earned < 1 and weight is None:
                warn(
                    f"the features of {listed(types)} got {earned:.0%} of their usual weight, as "
                    "neighbours are hardly more alike in them than others. Labels are still "
                    f"predicted from them, and {spell(feature_weight=1)} uses them in full"
                )
            book = book.with_codewords(pool, points, around if earned else points, random)
            own = max(
                strengths[block.rows].sum(), 0.2 * len(block.rows) * strengths[strengths > 0].mean()
            )
            state: dict[str, Any] = {"codebook": vars(book), "weight": earned, "kinds": []}
            shares = (
                [WORD_WEIGHT, CODEWORD_WEIGHT]
                if book.words is not None
                else [_dense_weight(points)]
            )
            words = (
                [block.names[at] for at in book.words]
                if block.names and book.words is not None
                else []
            )
            for matrix, share in zip(
                _matrices(pool, book, block.matrix, reduced), shares, strict=True
            ):
                is_word = book.words is not None and not state["kinds"]
                kind = ("word" if block.names else "feature") if is_word else CODEWORD
                total = max(earned, NOISE_WEIGHT) * share * own
                place = (
                    len(names),
                    total / max(matrix.values.sum(dtype=float), 1e-30),
                    f"has_{kind}",
                )
                state["kinds"].append(place)
                helpers.links.append(Links(block.rows, matrix, *place))
                kinds += [kind] * matrix.shape[1]
                names += words if kind == "word" else [""] * matrix.shape[1]
            helpers.books.append(state)
            helpers.reduced += [reduced] * keep
        helpers.nodes = Nodes(names, kinds, names, distinct=True)
        return helpers

    def joined_to(self, pool: ThreadPool, adjacency: Csr) -> Csr:
        """Return the symmetric matrix of a graph's nodes and, after them, the helpers."""
        sources, targets, weights = edges_of(self.links, adjacency.shape[0])
        edges = adjacency.shape[0] + len(self.nodes), sources, targets, None, weights
        return adjacency.beside(pool, _core.graph.adjacency(pool, edges, [True]))

    def without_noise(self, degrees: Rows) -> Rows:
        """Return the nodes' degrees, less their links for features that are noise."""
        for each in self.links:
            if not any(each is other for other in self.earning()):
                degrees[each.rows] -= np.diff(each.matrix.offsets).astype(np.uint32)
        return degrees

    def earning(self) -> list[Links]:
        """Return the links of the features that are more than noise."""
        weights = [book["weight"] for book in self.books for _ in book["kinds"]]
        return [links for links, weight in zip(self.links, weights, strict=True) if weight]


def links_for(
    pool: ThreadPool, book: dict[str, Any], block: Features
) -> tuple[list[Links], Floats]:
    """Return the links of further nodes to a fitted model's helpers, and their reduced features."""
    codebook = Codebook(**book["codebook"])
    matrices = _matrices(
        pool, codebook, block.matrix, reduced := codebook.reduce(pool, block.matrix)
    )
    return [
        Links(block.rows, matrix, *place)
        for matrix, place in zip(matrices, book["kinds"], strict=True)
    ], reduced


def edges_of(links: Sequence[Links], offset: int) -> tuple[Rows, Rows, Doubles]:
    """Return links as sources, targets and weights. The first helper is node `offset`."""
    none = np.zeros(0, np.uint32)
    return (
        np.concatenate([none, *(each.rows[row_of_entries(each.matrix)] for each in links)]),
        np.concatenate(
            [none, *(each.matrix.columns + np.uint32(offset + each.first) for each in links)]
        ),
        np.concatenate([[], *(each.matrix.values * np.float64(each.scale) for each in links)]),
    )


def with_helper_edges(edges: dict[str, Any], links: Sequence[Links], offset: int) -> dict[str, Any]:
    """Add to a network's edges the links to words, and each node's first few to codewords."""
    names = [*edges["relation_names"]]
    columns = [(edges["sources"], edges["targets"], edges["relation_codes"])]
    for each in links:
        relation, (sources, targets, _) = f"({each.relation})", edges_of([each], offset)
        names += [relation] * (relation not in names)
        places = np.arange(len(sources)) - each.matrix.offsets[row_of_entries(each.matrix)].astype(
            np.intp
        )
        kept = (places < _KEPT_CODEWORDS) | (CODEWORD not in relation)
        columns.append(
            (sources[kept], targets[kept], np.full(kept.sum(), names.index(relation), np.uint16))
        )
    joined = zip(("sources", "targets", "relation_codes"), zip(*columns, strict=True), strict=True)
    return (
        edges
        | {name: np.concatenate(parts) for name, parts in joined}
        | {"relation_names": tuple(names)}
    )


def _matrices(pool: ThreadPool, book: Codebook, matrix: Any, reduced: Floats) -> Iterator[Csr]:
    if book.words is not None:
        yield book.counts(matrix)
    yield book.nearest(pool, reduced)


def _dense_weight(points: Floats) -> float:
    """Return the weight of dense features, which is less for those of few effective dimensions."""
    with one_blas_thread():
        scatter = points.T.astype(float) @ points
    effective = np.trace(scatter) ** 2 / max(np.sum(scatter**2), 1e-60)
    return float(DENSE_WEIGHT * max(effective, 1) / (effective + 8))


def _surroundings(
    adjacency: Csr, rows: Rows, reduced: Floats, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return a sample of the reduced rows, and for each the mean of those that short walks meet."""
    from scipy.sparse import csr_array

    places = np.full(adjacency.shape[0], -1)
    places[rows] = np.arange(len(rows))
    sample = np.sort(random.permutation(len(rows))[:_SAMPLE])
    offsets = adjacency.offsets.astype(np.int64)
    owners = np.flatnonzero(np.diff(offsets)[rows[sample]]).repeat(_WALKS)
    nodes, met = rows[sample][owners], np.zeros((2, 0), np.int64)
    for step in range(4):
        if step < 2 or met.shape[1] < len(owners) / 4:
            nodes = adjacency.columns[random.integers(offsets[nodes], offsets[nodes + 1])]
            is_other = (places[nodes] >= 0) & (places[nodes] != sample[owners])
            met = np.hstack([met, [owners[is_other], places[nodes][is_other]]])
    shares = (1 / np.bincount(met[0])[met[0]]).astype(np.float32)
    means: Any = csr_array((shares, (met[0], met[1])), (len(sample), len(rows)))
    return reduced[sample], means @ reduced


def _trust(points: Floats, around: Floats, random: np.random.Generator) -> float:
    """Return 1 if nodes are far more like their surroundings than chance has it, and 0 if not."""
    has_any = around.any(axis=1)
    if has_any.sum() < 50:  # That is too few to tell.
        return 1.0
    points, around = points[has_any], around[has_any]
    shuffled = [np.einsum("ij,ij->", points, random.permutation(around)) for _ in range(10)]
    excess = (np.einsum("ij,ij->", points, around) - np.mean(shuffled)) / (np.std(shuffled) or 1)
    return round(float(np.clip((excess - 5) / 10, 0, 1)), 2)
