"""Sharing groups of linked nodes among shards, so that few edges join two shards."""

import numpy as np
from numpy.typing import NDArray

from hine._utils.arrays import Floats, Rows
from hine.cluster.graphs import ENTRIES_A_NODE


def owners_by_group(
    groups: Rows, centres: Floats, degrees: Rows, shards: int
) -> NDArray[np.uint16]:
    """Line the groups up with like ones together, and cut the line into shards of equal work."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    order = leaves_list(linkage(centres, "average")) if len(centres) > 1 else [0]
    nodes = np.argsort(np.argsort(order).astype(np.uint16)[groups], kind="stable")
    work, owners = (
        np.cumsum(degrees[nodes].astype(np.int64) + ENTRIES_A_NODE),
        np.empty(len(nodes), np.uint16),
    )
    owners[nodes] = (work - 1) * shards // work[-1]
    return owners
