"""A map on which each group of points is an island of its own."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hine._utils.arrays import Doubles, Floats
from hine.embedding.projection import COLOURS, into_square, lay_out

_COLOURS = (
    *COLOURS,
    *("#7fb24a", "#c2508f", "#2f8f9d", "#d9693a", "#6f7fe0"),
    *("#c99a2e", "#4f9a6b", "#b36bc4", "#e88a8a", "#7a8a3a"),
)
_ROUNDS, _SPACING = 200, 1.22
_MOST_PACKED = 400
"""More islands than this lie on a spiral, since packing them takes too long."""


@dataclass(frozen=True)
class Islands:
    """Points in the square from -1 to 1, and the groups that have any, the largest first.

    Attributes
    ----------
    points : array of shape (points, 2)
    places : array of shape (points,)
        Each point's position in `groups`.
    groups, centres, radii, colours
        Each island's group as it was given, its middle, its size and its colour.
    """

    points: Floats
    places: NDArray[np.intp]
    groups: NDArray[np.integer]
    centres: Floats
    radii: Floats
    colours: list[str]

    @classmethod
    def of(cls, vectors: Floats, groups: NDArray[np.integer], seed: int) -> Islands:
        """Lay out vectors so that like groups lie together, as do like points within a group."""
        distinct, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        order = np.argsort(-sizes, kind="stable")
        places, radii = np.argsort(order)[places], np.sqrt(sizes[order] / len(groups))
        points = lay_out(vectors, seed).astype(np.float64)
        points += np.random.default_rng(seed).normal(0, 1e-3, points.shape)
        members = np.split(np.argsort(places, kind="stable"), np.cumsum(sizes[order])[:-1])
        middles = np.array([np.median(points[own], axis=0) for own in members])
        centres = _pack(middles, _SPACING * radii + 0.02 * min(1, 4 / np.sqrt(len(radii))))
        for own, middle, centre, radius in zip(members, middles, centres, radii, strict=True):
            points[own] = centre + radius * _fill_disc(points[own] - middle)
        rims = [centres + radii[:, None], centres - radii[:, None]]
        every = into_square(np.vstack([points, *rims]).astype(np.float32))
        placed, high, low = np.split(every, [len(points), len(points) + len(radii)])
        colours = [_COLOURS[at % len(_COLOURS)] for at in range(len(radii))]
        return cls(
            placed, places, distinct[order], (high + low) / 2, (high - low)[:, 0] / 2, colours
        )


def _pack(centres: Doubles, radii: Doubles) -> Doubles:
    """Draw discs towards the middle, and push apart those that overlap."""
    if len(radii) > _MOST_PACKED:
        turns: Doubles = 2.39996 * np.arange(len(radii), dtype=float)  # The golden angle.
        distances = 1.4 * np.sqrt(np.cumsum(radii**2))
        return np.asarray(
            distances[:, None] * np.column_stack([np.cos(turns), np.sin(turns)]), float
        )
    centres = 2 * (centres - centres.mean(axis=0))
    for rounds_left in reversed(range(_ROUNDS)):
        centres *= 0.98 if rounds_left > _ROUNDS / 4 else 1
        gaps = centres[:, None] - centres
        distances = np.hypot(*gaps.T) + 1e-9
        overlaps = np.maximum(radii[:, None] + radii - distances, 0)
        centres += 0.4 * np.sum(gaps * (overlaps / distances)[:, :, None], axis=1)
    return np.asarray(centres, float)


def _fill_disc(offsets: Doubles) -> Doubles:
    """Spread points over the unit disc, keeping their order round the middle and out from it."""
    angles, distances = np.arctan2(*offsets.T[::-1]), np.hypot(*offsets.T)
    turns = (np.argsort(np.argsort(angles)) + 0.5) / len(angles)
    # Each sector is filled outwards by itself, or a long group would leave its sides empty.
    sectors = (turns * np.sqrt(len(angles))).astype(np.intp)
    order, ranks = np.lexsort((distances, sectors)), np.empty(len(angles))
    ranks[order] = np.arange(len(order)) - np.searchsorted(sectors[order], sectors[order])
    radii = np.sqrt((ranks + np.arange(len(ranks)) * 0.618 % 1) / np.bincount(sectors)[sectors])
    angles = np.pi * (2 * turns - 1)
    return np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=1)
