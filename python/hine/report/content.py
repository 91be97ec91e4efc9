"""The data behind the page, as plain values. A node is its place in the sample."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from hine import _core
from hine._utils.arrays import Floats, Rows, scale_to_unit_length
from hine._utils.display import progress
from hine._utils.parameters import Integer, require
from hine.embedding import Embedding, Ranking
from hine.embedding.islands import Islands
from hine.embedding.projection import Groups, labels_by_row, lay_out, sample_rows
from hine.evaluate.checks import embedding_of
from hine.graph.labels import Labels
from hine.models import Estimator
from hine.models.hine import HINE, Dimension
from hine.models.hine.themes import main_dimensions

_TOP = 5
_SHARES = 5
_MOST_TYPES = 8


def gather(
    fitted: Estimator | Embedding,
    labels: Labels | None,
    sample: int,
    include: Iterable[Hashable],
    seed: int,
    main_type: str | None,
) -> dict[str, Any]:
    """Sample the nodes, and work out all that the page shows."""
    require("sample", sample, Integer(1))
    embedding = embedding_of(fitted)
    nodes, wanted = embedding.nodes, [embedding.nodes.index(node) for node in include]
    known = None if labels is None else labels_by_row(nodes, labels)
    if isinstance(fitted, HINE):
        rows, content = themed(fitted, main_type or fitted.main_type_, sample, wanted, seed)
    else:
        rows = sample_rows(embedding, sample, types=main_type, include=wanted, seed=seed)
        points, similar = lay_out(embedding.vectors[rows], seed), _nearest(embedding, rows)
        content = {
            "points": _coordinates(points),
            "similar": similar,
            "themes": [],
            "colourings": [],
        }
    shown = nodes.take(rows)
    colourings = {"Type": Groups.of(shown.types)}
    node_labels = None if known is None else [known.get(row, []) for row in rows.tolist()]
    if node_labels:
        colourings["Label"] = Groups.of(next(iter(names), None) for names in node_labels)
    for name, groups in colourings.items():
        content["colourings"].append(vars(groups) | {"name": name, "codes": groups.codes.tolist()})
    history = getattr(fitted, "history_", {})
    return content | {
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
        "history": {name: [*map(_finite, values)] for name, values in history.items()},
    }


def themed(
    model: HINE, kind: str, sample: int, wanted: list[int], seed: int
) -> tuple[Rows, dict[str, Any]]:
    """Return the sample, with the main type's nodes first, and all that only HINE can show."""
    embedding, nodes = model.embedding_, model.embedding_.nodes
    dimensions = {each.index: each for each in model.dimensions(top=_TOP) if each.share > 0}
    typical = {index: each.typical(kind, _TOP) for index, each in dimensions.items()}
    leaders = [row for each in dimensions.values() for _, top in _top(each) for row in top.rows]
    leaders = [*(row for top in typical.values() for row in top.rows), *leaders]
    wanted += [row for row in dict.fromkeys(leaders) if row < len(nodes)][: sample // 4]
    rows = sample_rows(embedding, max(3 * sample // 4, 1), types=kind, include=wanted, seed=seed)
    rows = sample_rows(embedding, sample, include=rows, seed=seed)
    is_main = np.isin(rows, nodes.of_type(kind))
    main, others = rows[is_main], rows[~is_main]
    rows = np.concatenate([main, others])
    places = {row: place for place, row in enumerate(rows.tolist())}

    islands = Islands.of(embedding.vectors[main], main_dimensions(model.theta_, main)[0], seed)
    # A node of another type lies beside the main node that is most like it.
    beside = _core.dense.nearest(
        _core.ThreadPool(model.threads), embedding.vectors[others], embedding.vectors, main, 1, True
    )[0]
    hosts = np.searchsorted(main, beside.ravel())
    nudges = np.random.default_rng(seed).normal(0, 0.006, (len(others), 2)).astype(np.float32)
    sizes = np.bincount(
        main_dimensions(model.theta_, nodes.of_type(kind))[0] + 1, minlength=embedding.dim + 1
    )[1:]
    course = _course(model)
    themes = {
        index: {
            "index": index,
            "name": each.name,
            "size": int(sizes[index]),
            "typical": _entries(typical[index], places),
            "top": [[own, _entries(top, places)] for own, top in _top(each) if own != kind],
            "course": course and course["shares"][index],
        }
        for index, each in dimensions.items()
    }
    centres, radii = _coordinates(islands.centres), _coordinates(islands.radii)
    for index, *island, colour in zip(
        islands.groups.tolist(), *centres, radii, islands.colours, strict=True
    ):
        themes.get(index, {}).update(island=island, colour=colour)
    colouring = {"name": "Theme", "names": [], "colours": islands.colours, "count": len(main)}
    return rows, {
        "mainType": kind,
        "points": _coordinates(np.vstack([islands.points, islands.points[hosts] + nudges])),
        "colourings": [
            colouring | {"codes": np.r_[islands.places, islands.places[hosts]].tolist()}
        ],
        "themes": sorted(themes.values(), key=lambda theme: -sizes[theme["index"]]),
        "periods": course and {"name": course["name"], "starts": course["starts"]},
        "shares": _shares(model.theta_, rows),
        "similar": [
            [
                [*entry, why]
                for entry, why in zip(_entries(answer, places), answer.evidence, strict=True)
            ]
            for part, k in ((main, _TOP), (others, 3))
            for answer in model.similar_each(nodes.ids[part], k, evidence=True)
        ],
    }


def _course(model: HINE) -> dict[str, Any] | None:
    """Return an attribute such as the year, its periods, and each dimension's share in each."""
    if not model.attributes_ or not len(table := model.trends()):
        return None
    (name, starts), dim = next(iter(table.columns().items())), model.embedding_.dim
    shares = _thousandths(table["share"].reshape(-1, dim).T).tolist()
    return {"name": name, "starts": starts[::dim].tolist(), "shares": shares}


def _coordinates(points: Floats) -> Any:
    return _thousandths(points * 10).T.tolist()


def _thousandths(values: Floats) -> Any:
    return np.rint(values * 1000).astype(np.int64)


def _finite(value: float) -> float | None:
    return float(f"{value:.4g}") if math.isfinite(value) else None


def _top(dimension: Dimension) -> list[tuple[str, Ranking]]:
    return list(dimension.top.items())[:_MOST_TYPES]


def _entries(ranking: Ranking, places: dict[int, int]) -> list[list[Any]]:
    """Return each node's place in the sample, or else its name, with its score."""
    listed = zip(ranking.rows, ranking, strict=True)
    return [
        [places[row] if row in places else ranking.nodes.label_at(row), _finite(score)]
        for row, (_, score) in listed
    ]


def _shares(theta: _core.Csr, rows: Rows) -> list[list[int]]:
    """Return each node's largest shares as dimension, thousandths, dimension, and so on."""
    offsets, columns, values = theta.offsets, theta.columns, theta.values
    shares = []
    for start, stop in zip(offsets[rows].tolist(), offsets[rows + 1].tolist(), strict=True):
        entries = zip(values[start:stop].tolist(), columns[start:stop].tolist(), strict=True)
        largest = sorted(entries, key=lambda entry: -entry[0])[:_SHARES]
        shares.append([part for value, k in largest for part in (k, round(1000 * value))])
    return shares


def _nearest(embedding: Embedding, rows: Rows) -> list[list[list[Any]]]:
    """List each node's nearest others in the sample by cosine, a few of each group of types."""
    units, pool = scale_to_unit_length(embedding.vectors[rows]), _core.ThreadPool()
    types, lists = Groups.of(embedding.nodes.take(rows).types), [list[Any]() for _ in rows]
    shown = _TOP if len(types.names) > 1 else 3 * _TOP
    with progress("neighbours", len(units)) as advance:
        for code in range(len(types.names)):
            members = np.flatnonzero(types.codes == code).astype(np.uint32)
            near, cosines = _core.dense.nearest(
                pool, units, units, members, min(shown + 1, len(members)), False
            )
            for node, found in enumerate(
                zip(near.tolist(), cosines.astype(float).round(3).tolist(), strict=True)
            ):
                pairs = zip(*found, strict=True)
                lists[node] += [[*pair] for pair in pairs if pair[0] != node and pair[1] > 0][
                    :shown
                ]
            advance(len(members))
    return lists
