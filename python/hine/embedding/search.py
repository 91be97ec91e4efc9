"""Search by cosine similarity."""

from collections.abc import Sequence

import numpy as np

from hine import _core
from hine._utils.arrays import Floats, Rows, scale_to_unit_length
from hine._utils.parameters import Integer, require
from hine.embedding.rankings import Ranking
from hine.graph import Graph
from hine.graph.nodes import Nodes


def rank_by_cosine(
    nodes: Nodes,
    vectors: Floats,
    queries: Floats,
    candidates: Rows,
    k: int,
    skipped: Sequence[Sequence[int]],
) -> list[Ranking]:
    """Rank the `k` nearest `candidates` to each query, leaving out that query's `skipped` rows."""
    require("k", k, Integer(1))
    depth = min(k + max(map(len, skipped), default=0), len(candidates))
    if not depth:
        return [Ranking(nodes, [], []) for _ in queries]
    units = scale_to_unit_length(np.array(queries, np.float32, order="C"))
    found, scores = _core.dense.nearest(_core.ThreadPool(), units, vectors, candidates, depth, True)
    rankings = []
    counts = np.where(units.any(axis=1), k, 0)  # Nothing is like a vector of zeros.
    for rows, values, skip, count in zip(
        found.tolist(), scores.tolist(), skipped, counts, strict=True
    ):
        asker = skip[0] if len(skip) == 1 else -1
        kept = [at for at, row in enumerate(rows) if row not in skip][:count]
        rankings.append(
            Ranking(nodes, [rows[at] for at in kept], [values[at] for at in kept], asker)
        )
    return rankings


def sampled_reciprocal_rank(nodes: Nodes, vectors: Floats, graph: Graph) -> float:
    """Return the mean of 1 / rank of up to 5,000 edges' targets among 100 nodes of their type."""
    random, rows = np.random.default_rng(0), nodes.match(graph.nodes)
    ends = np.array([rows[graph.sources], rows[graph.targets]])[
        :, random.permutation(graph.n_edges)[:5000]
    ]
    sources, targets = ends[:, ends.min(axis=0) >= 0]
    ranks = np.full(max(ends.shape[1], 1), np.inf)
    for kind in np.unique(nodes.type_codes[targets]):
        own = np.flatnonzero(nodes.type_codes[targets] == kind)
        rivals = random.choice(np.flatnonzero(nodes.type_codes == kind), 100)
        first, second, others = (
            scale_to_unit_length(vectors[each]) for each in (sources[own], targets[own], rivals)
        )
        gaps = first @ others.T - np.vecdot(first, second)[:, None]
        ranks[own] = 1 + np.sum(gaps > 1e-6, axis=1) + np.sum(abs(gaps) <= 1e-6, axis=1) / 2
    return float(np.mean(1 / ranks))
