"""The data behind the page, as plain values. A node is its place in the sample."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from hine import _core
from hine._utils.arrays import Floats, Rows, scale_to_unit_length
from hine._utils.display import progress
from hine._utils.parameters import Integer, require
from hine.embedding import Embedding, Ranking
from hine.embedding.projection import Groups, labels_by_row, lay_out, sample_rows
from hine.evaluate.checks import embedding_of
from hine.graph.labels import Labels
from hine.models import Estimator
from hine.models.hine import HINE, Dimension

_TOP = 5
_SHARES = 5
_MOST_TYPES = 8


def gather(
    fitted: Estimator | Embedding,
    labels: Labels | None,
    sample: int,
    include: Iterable[Hashable],
    seed: int,
) -> dict[str, Any]:
    """Sample the nodes, and work out all that the page shows."""
    require("sample", sample, Integer(1))
    embedding = embedding_of(fitted)
    nodes, wanted = embedding.nodes, [embedding.nodes.index(node) for node in include]
    known = None if labels is None else labels_by_row(nodes, labels)
    dimensions = fitted.dimensions(top=_TOP) if isinstance(fitted, HINE) else []
    dimensions = sorted((one for one in dimensions if one.share > 0), key=lambda one: -one.share)
    leaders = [row for one in dimensions for _, top in _top(one) for row in top.rows]
    wanted += list(dict.fromkeys(leaders))[: sample // 2]
    rows = sample_rows(embedding, sample, include=wanted, seed=seed)
    shown, vectors = nodes.take(rows), embedding.vectors[rows]
    places = {row: place for place, row in enumerate(rows.tolist())}

    types = Groups.of(shown.types)
    colourings = {"Type": types}
    node_labels = None if known is None else [known.get(row, []) for row in places]
    if node_labels:
        colourings["Label"] = Groups.of(next(iter(names), None) for names in node_labels)
    return {
        "method": type(fitted).__name__ if isinstance(fitted, Estimator) else None,
        "dim": embedding.dim,
        "total": len(embedding),
        "untrained": len(embedding.untrained),
        "typeNames": shown.type_names,
        "typeCounts": np.bincount(nodes.type_codes, minlength=len(nodes.type_names)).tolist(),
        "ids": [*map(str, shown.ids)],
        "names": [*map(str, shown.names)],
        "types": shown.type_codes.tolist(),
        "labels": node_labels,
        "points": _thousandths(lay_out(vectors, seed) * 10).T.tolist(),
        "colourings": [
            vars(groups) | {"name": name, "codes": groups.codes.tolist()}
            for name, groups in colourings.items()
        ],
        "neighbours": _neighbours(vectors, types),
        "shares": _shares(fitted.theta_, rows) if isinstance(fitted, HINE) else None,
        "dimensions": [_describe(one, places) for one in dimensions],
        "history": {
            name: [*map(_finite, values)]
            for name, values in getattr(fitted, "history_", {}).items()
        },
    }


def _thousandths(values: Floats) -> Any:
    return np.rint(values * 1000).astype(np.int64)


def _finite(value: float) -> float | None:
    return float(f"{value:.6g}") if math.isfinite(value) else None


def _top(dimension: Dimension) -> list[tuple[str, Ranking]]:
    return list(dimension.top.items())[:_MOST_TYPES]


def _describe(dimension: Dimension, places: dict[int, int]) -> dict[str, Any]:
    def entries(top: Ranking) -> list[list[Any]]:
        listed = zip(top.rows, top.names, top, strict=True)
        return [[places.get(row, -1), name, _finite(chance)] for row, name, (_, chance) in listed]

    return {
        "index": int(dimension.index),
        "name": dimension.name,
        "share": _finite(dimension.share),
        "coherence": _finite(dimension.coherence),
        "top": [[kind, entries(top)] for kind, top in _top(dimension) if top],
    }


def _shares(theta: _core.Csr, rows: Rows) -> list[list[int]]:
    """Return each node's largest shares as dimension, thousandths, dimension, and so on."""
    offsets, columns, values = theta.offsets, theta.columns, theta.values
    shares = []
    for start, stop in zip(offsets[rows].tolist(), offsets[rows + 1].tolist(), strict=True):
        entries = zip(values[start:stop].tolist(), columns[start:stop].tolist(), strict=True)
        largest = sorted(entries, key=lambda entry: -entry[0])[:_SHARES]
        shares.append([part for value, k in largest for part in (k, round(1000 * value))])
    return shares


def _neighbours(vectors: Floats, types: Groups) -> list[dict[str, Any]]:
    """For each group of types, list every node's nearest members by cosine, itself perhaps too."""
    units, pool = scale_to_unit_length(vectors), _core.ThreadPool()
    depth = 1 + (_TOP if len(types.names) > 1 else 3 * _TOP)
    tables = []
    with progress("neighbours", len(units)) as advance:
        for code, name in enumerate(types.names):
            members = np.flatnonzero(types.codes == code).astype(np.uint32)
            count = min(depth, len(members))
            near, cosines = _core.dense.nearest(pool, units, units, members, count, False)
            found = {
                "nodes": near.ravel().tolist(),
                "cosines": _thousandths(cosines).ravel().tolist(),
            }
            tables.append({"type": name, "depth": count, "shown": depth - 1} | found)
            advance(len(members))
    return tables
