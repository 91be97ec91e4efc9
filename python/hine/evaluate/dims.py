"""Choosing the number of themes."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from hine._utils.display import progress
from hine.errors import ParameterError
from hine.evaluate.results import Results
from hine.graph import Graph, require_graph
from hine.models.hine import HINE
from hine.models.hine.themes import main_dimensions

DIMS = (4, 6, 8, 12, 16, 24, 32, 48, 64)
_FITS, _KEPT_EDGES = 3, 0.9


def choose_dim(
    graph: Graph, dims: Iterable[int] = DIMS, *, type: str | None = None, model: HINE | None = None
) -> Results:
    """Find how many themes a graph supports, by how well independent fits agree on them.

    Each width is fitted three times, with other seeds and another tenth of the edges left out. Too
    few themes merge at random, and too many split at random, so both lower the agreement.

    Parameters
    ----------
    graph : Graph
    dims : iterable of int
    type : str, optional
        The nodes whose main dimensions are compared; by default those of the graph's main type.
    model : HINE, optional
        The other parameters to fit with.

    Returns
    -------
    Results
        For each `dim`: `ari`, the mean adjusted Rand index between two fits; `recurring`, the
        themes that keep over half their nodes from fit to fit; and `bits`, which is `ari` times
        the entropy of the themes' sizes. ``settings["best"]`` is the least width that comes within
        3% of the most bits.

    Examples
    --------
    >>> choose_dim(hine.datasets.bibliography()[0], [4, 8, 16]).settings["best"]
    8
    """
    from scipy.stats import entropy
    from sklearn.metrics import adjusted_rand_score
    from sklearn.metrics.cluster import contingency_matrix

    require_graph(graph, "choose_dim")
    if not (dims := list(dims)):
        raise ParameterError("give at least one width")
    settings, rows = (model or HINE()).get_params(), []
    random = np.random.default_rng(settings["seed"])
    parts = [graph.select(edges=random.random(graph.n_edges) < _KEPT_EDGES) for _ in range(_FITS)]
    with progress("comparing", len(dims)) as advance:
        for dim in dims:
            found = []
            for at, part in enumerate(parts):
                fitted = HINE(**settings | {"dim": dim, "seed": settings["seed"] + at}).fit(part)
                type = type or fitted.main_type_
                found.append(main_dimensions(fitted.theta_, graph.nodes.of_type(type))[0])
            pairs = [*combinations(np.array(found)[:, np.min(found, axis=0) >= 0], 2)]
            tables = [contingency_matrix(*pair) for pair in pairs]
            overlaps = (t / (t.sum(axis=0) + t.sum(axis=1, keepdims=True) - t) for t in tables)
            recurring = round(np.mean([np.count_nonzero(each > 0.5) for each in overlaps]))
            ari = float(np.mean([adjusted_rand_score(*pair) for pair in pairs]))
            bits = float(np.mean([entropy(table.sum(axis=0), base=2) for table in tables]))
            rows.append({"dim": dim, "ari": ari, "recurring": recurring, "bits": ari * bits})
            advance(1)
    most = max(row["bits"] for row in rows)
    best = min(row["dim"] for row in rows if row["bits"] >= most - 0.03 * abs(most))
    notes = [
        f"Agreement on each {type}'s main dimension between {_FITS} fits. The best dim is {best}."
    ]
    return Results("The number of themes", notes, rows, {"best": best})
