"""Dimensions as themes: who belongs to which, who to none, and how each has fared over time."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hine._core import Csr
from hine._core.retrieval import ANY
from hine._utils.advice import spell
from hine._utils.arrays import Doubles, Floats, Rows, as_objects, row_blocks
from hine._utils.sparse import dense_rows, row_of_entries, take_rows, to_scipy
from hine._utils.text import listed
from hine.embedding import Ranking, Table
from hine.errors import InputError
from hine.graph.years import year_types, years_of
from hine.models.hine.dimensions import Components
from hine.retrieval.network import Network

type Types = str | Iterable[str] | None

_MOST_PERIODS, _MOST_COPIES = 60, 10
_FEWEST_EDGES = 5
"""Nodes with fewer edges than this have the same neighbours too easily to be called duplicates."""


def main_dimensions(theta: Csr, rows: Rows) -> tuple[NDArray[np.int64], Floats]:
    """Return each node's largest dimension, or -1 if it has none, and its share there."""
    main, shares = np.empty(len(rows), np.int64), np.empty(len(rows), np.float32)
    for block in row_blocks(len(rows), theta.shape[1]):
        table = dense_rows(theta, rows[block])
        main[block], shares[block] = table.argmax(axis=1), table.max(axis=1)
    return np.where(shares > 0, main, -1), shares


def assignments(components: Components, types: Types) -> Table:
    """See `HINE.assignments`."""
    nodes = components.network.nodes
    main, shares = main_dimensions(components.theta, rows := nodes.of_type(types))
    names = as_objects([*map(components.name, range(components.dim)), ""])
    columns = {"node": nodes.ids[rows], "name": nodes.names[rows], "dimension": main}
    return Table(columns | {"dimension_name": names[main], "share": shares})


def outliers(components: Components, types: Types, k: int) -> Ranking:
    """See `HINE.outliers`."""
    network, theta = components.network, components.theta
    rows, size = network.nodes.of_type(types or network.main_type), len(network.nodes)
    main, shares = main_dimensions(theta, rows)
    links = network.index.rows(rows, ANY)
    owners, others = (each[links.columns < size] for each in (row_of_entries(links), links.columns))
    theirs = to_scipy(theta)[others, main[owners]] if len(owners) else 0
    # A neighbour vouches for a node only with the share that it has from its other neighbours.
    support = theirs - shares[owners] / network.degrees[others]
    fits = np.bincount(owners, support.clip(0), len(rows)) / np.maximum(
        np.bincount(owners, minlength=len(rows)), 1
    )
    worst = np.argsort(fits, kind="stable")[:k]
    return Ranking(network.nodes, rows[worst], fits[worst])


def near_duplicates(network: Network, types: Types, threshold: float) -> Table:
    """See `HINE.near_duplicates`."""
    nodes, rows = network.nodes, network.nodes.of_type(types or network.main_type)
    rows = rows[network.degrees[rows] >= _FEWEST_EDGES]
    found = network.index.duplicates(network.pool, rows, threshold, _MOST_COPIES)
    ends = np.sort([rows[row_of_entries(found)], found.columns], axis=0)
    (first, second), once = np.unique(ends, axis=1, return_index=True)
    order = np.argsort(-(scores := np.minimum(found.values[once], 1)), kind="stable")
    columns = {
        "node": nodes.ids[first],
        "name": nodes.names[first],
        "other": nodes.ids[second],
        "other_name": nodes.names[second],
        "score": scores,
    }
    return Table({name: column[order] for name, column in columns.items()})


def attribute_names(network: Network) -> list[str]:
    """Return what themes can be followed over: attributes, and node types that are years."""
    return sorted(
        [*network.nodes.attributes, *year_types(network.nodes)],
        key=lambda name: not any(word in name.casefold() for word in ("year", "date", "time")),
    )


def shares_over(
    components: Components, attribute: str | None
) -> tuple[str, Doubles, NDArray[np.intp], Doubles]:
    """Return an attribute's name, its periods, their numbers of nodes, and their themes' shares."""
    network, names = components.network, attribute_names(components.network)
    if not names or attribute not in (None, *names):
        advice = f"keep a column of years or dates with {spell(attributes=['year'])}"
        raise InputError(
            f"the nodes have no attribute{f' {attribute!r}' * bool(attribute)}: "
            + (f"choose from {listed(names)}" if names else advice)
        )
    values = network.nodes.attributes.get(name := attribute or names[0])
    if values is None:
        years = network.nodes.of_type(name)
        links, values = network.index.rows(years, ANY), np.full(len(network), np.nan)
        values[links.columns] = years_of(network.nodes.keys[years])[row_of_entries(links)]
    rows = np.flatnonzero(np.isfinite(values[: len(network.nodes)]))
    periods, places = np.unique(_periods(values[rows]), return_inverse=True)
    theta = take_rows(components.theta, rows)
    cells = places[row_of_entries(theta)] * components.dim + theta.columns
    sums = np.bincount(cells, theta.values, len(periods) * components.dim).reshape(
        len(periods), components.dim
    )
    return (
        name,
        periods,
        np.bincount(places),
        sums / np.maximum(sums.sum(axis=1, keepdims=True), 1e-30),
    )


def _periods(values: Doubles) -> Doubles:
    """Round values down to the start of a period: a whole number if that gives a few dozen."""
    if len(np.unique(values)) <= _MOST_PERIODS // 2:
        return values
    span = float(np.ptp(values))
    if 5 <= span <= _MOST_PERIODS:
        return np.floor(values)
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(span / 30))
    step = float(steps[span / steps <= 30][0])
    return np.floor(values / step) * step


def trends(components: Components, attribute: str | None) -> Table:
    """See `HINE.trends`."""
    name, periods, counts, shares = shares_over(components, attribute)
    dimensions = np.tile(np.arange(components.dim), len(periods))
    names = as_objects(map(components.name, range(components.dim)))[dimensions]
    whole = periods.astype(np.int64) if np.all(periods % 1 == 0) else periods
    columns = {
        "dimension": dimensions,
        "dimension_name": names,
        "share": shares.ravel(),
        "nodes": counts.repeat(components.dim),
    }
    return Table({name + "_" * (name in columns): whole.repeat(components.dim)} | columns)
