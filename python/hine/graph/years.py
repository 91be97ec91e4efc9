"""Node types whose nodes are years or dates."""

import re
from collections.abc import Iterable

import numpy as np

from hine._utils.arrays import Doubles
from hine.graph.nodes import Nodes

_DATE = re.compile(r"((?:1[5-9]|20)\d\d)(?:\.0|-\d\d(?:-\d\d(?:[ T].*)?)?)?")


def year_types(nodes: Nodes) -> list[str]:
    """Return the types that are named like a time, and whose ids are years or dates."""
    named = re.compile(
        r"year|date|time|day|month|published|released|jahr|ann[eé]e|año|^(yr|py)$", re.IGNORECASE
    )
    return [
        kind
        for kind in nodes.type_names
        if named.search(kind) and len(keys := nodes.keys[nodes.of_type(kind)])
        if np.mean(np.isfinite(years_of(keys[:1000]))) > 0.9
    ]


def years_of(keys: Iterable[object]) -> Doubles:
    """Return the year in each id, or NaN."""
    found = (_DATE.fullmatch(str(key).strip()) for key in keys)
    return np.array([float(each[1]) if each else np.nan for each in found])
