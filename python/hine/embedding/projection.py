"""Maps of embeddings: which nodes to show, where to put them, and how to group them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._utils import limits
from hine._utils.arrays import Floats, Rows, centred_units, row_blocks
from hine._utils.display import progress
from hine._utils.parameters import Integer, require
from hine._utils.svd import principal_axes
from hine.embedding import Embedding
from hine.embedding.embedding import require_finite
from hine.errors import InputError
from hine.graph.labels import Labels, match_labels, require_found
from hine.graph.nodes import Nodes

MAX_SAMPLE = 200_000
COLOURS = (
    *("#3b7dd8", "#ee8a1d", "#2aa876", "#dc4b56", "#9468d8"),
    *("#1fb0c8", "#e272b8", "#b5a612", "#a06a48", "#5a6b9c"),
)
GREY = "#a9afb9"

_COMPONENTS = 48
_NEIGHBOURS = 10
_NEGATIVES = 6
_STEPS = 300


def sample_rows(
    embedding: Embedding,
    size: int,
    *,
    types: str | Iterable[str] | None = None,
    include: Iterable[int] = (),
    seed: int = 0,
) -> Rows:
    """Choose `size` of the trained nodes, and more only to hold every row in `include`.

    Types get equal parts of the sample, so a type with few nodes is taken whole.
    """
    require("sample", size, Integer(1))
    require("seed", seed, Integer(0))
    limits.require_at_most(min(size, len(embedding)), MAX_SAMPLE, "nodes on a map")
    require_finite(embedding)
    included = np.unique(np.fromiter(include, np.uint32))
    rows, trained = embedding.nodes.of_type(types), np.flatnonzero(embedding.vectors.any(axis=1))
    rows = rows[np.isin(rows, trained) & ~np.isin(rows, included)]
    if not len(rows) + len(included):
        raise InputError("there is no node with a vector to show")
    rows = np.random.default_rng(seed).permutation(rows)
    rows = rows[np.argsort(embedding.nodes.type_codes[rows], kind="stable")]
    codes = embedding.nodes.type_codes[rows]
    place_in_type = np.arange(len(rows)) - np.searchsorted(codes, codes)
    chosen = rows[np.argsort(place_in_type, kind="stable")[: max(size - len(included), 0)]]
    return np.union1d(chosen, included)


def lay_out(vectors: Floats, seed: int = 0) -> Floats:
    """Place vectors in the square from -1 to 1, so that those with a high cosine lie together.

    As in LargeVis and UMAP, each point is drawn to its nearest neighbours and pushed from random
    others, here from a start on the first two principal components.
    """
    count, random = len(vectors), np.random.default_rng(seed)
    order = random.permutation(count)  # So that the point some rows further on is a random one.
    reduced = _principal_components(vectors[order], random)
    spread = max(float(reduced[:, 0].std()), 1e-6)
    start = reduced[:, :2] / spread + random.normal(0, 0.01, (count, 2))
    points = np.ascontiguousarray(start.T, np.float32) * 3
    if count > 3:
        everyone, depth = np.arange(count, dtype=np.uint32), min(_NEIGHBOURS + 1, count // 2)
        near, _ = _core.dense.nearest(_core.ThreadPool(), reduced, reduced, everyone, depth, True)
        _relax(points, np.ascontiguousarray(near.T, np.intp), random)
    placed = np.empty((count, 2), np.float32)
    placed[order] = _draw_in_outliers(points).T
    return into_square(placed)


def into_square(points: Floats) -> Floats:
    """Move and scale points to fill the square from -1 to 1."""
    centred: Floats = points - (points.min(axis=0) + points.max(axis=0)) / 2
    return centred / np.float32(max(float(np.abs(centred).max()), 1e-6))


def _principal_components(vectors: Floats, random: np.random.Generator) -> Floats:
    """Reduce `vectors`, which are in random order and are used up."""
    centred = centred_units(vectors)
    axes = principal_axes(_core.ThreadPool(), centred[:4000], _COMPONENTS, random, iterations=1)[1]
    reduced = np.zeros((len(vectors), _COMPONENTS), np.float32)
    for rows in row_blocks(*centred.shape):
        reduced[rows, : axes.shape[1]] = centred[rows] @ axes
    return reduced


def _relax(points: Floats, near: NDArray[np.intp], random: np.random.Generator) -> None:
    """Move `points`, of shape (2, count), down the gradient of a Cauchy-kernel neighbour loss."""
    count = points.shape[1]
    # A point that many others have as a neighbour takes smaller steps, or it would overshoot.
    damping = (2 * len(near) / (len(near) + np.bincount(near.ravel(), minlength=count))).clip(0, 1)
    velocity, gravity = np.zeros_like(points), 0.01  # Gravity keeps clusters from drifting apart.
    with progress("mapping", _STEPS) as advance:
        for step in range(_STEPS):
            gaps = points.take(near, axis=1) - points[:, None]
            gaps /= 1 + gaps[0] ** 2 + gaps[1] ** 2
            force = gaps.sum(axis=1) - gravity * points
            for axis in range(2):
                force[axis] -= np.bincount(near.ravel(), gaps[axis].ravel(), count)
            # Weak repulsion at first lets clusters gather before they spread.
            strength = 0.3 if step < _STEPS // 4 else 2.0
            for shift in random.integers(1, count, _NEGATIVES):
                gap = points - np.roll(points, shift, axis=1)
                squared = gap[0] ** 2 + gap[1] ** 2
                push = gap * (strength / ((0.1 + squared) * (1 + squared)))
                force += push - np.roll(push, -shift, axis=1)
            velocity *= 0.8
            velocity += force * damping * (0.15 * (1 - step / _STEPS))
            points += velocity
            advance(1)


def _draw_in_outliers(points: Floats) -> Floats:
    """Bring far islands to the rim, so that they do not shrink everything else."""
    centred: Floats = points - points.mean(axis=1, keepdims=True)
    radii = np.maximum(np.hypot(*centred), 1e-6)
    rim = np.quantile(radii, 0.97)
    beyond = np.maximum(radii / rim - 1, 0)
    centred *= np.minimum(rim * (1 + beyond / (1 + 5 * beyond)) / radii, 1)
    return centred


@dataclass(frozen=True)
class Groups:
    """Nodes in as many groups as there are colours, the largest first, and the rest in grey."""

    names: list[str]
    colours: list[str]
    codes: NDArray[np.intp]

    @classmethod
    def of(cls, values: Iterable[str | None]) -> Groups:
        """Group nodes by a value each. None stands for no label."""
        values = list(values)
        counts = Counter(value for value in values if value is not None)
        names = sorted(counts, key=lambda name: (-counts[name], name))[: len(COLOURS)]
        places: dict[str | None, int] = {name: place for place, name in enumerate(names)}
        codes = np.array([places.get(value, len(names)) for value in values], np.intp)
        colours = list(COLOURS[: len(names)])
        rest = ["other"] * (len(counts) > len(names)) + ["no label"] * (None in values)
        if rest:
            names, colours = [*names, " or ".join(rest)], [*colours, GREY]
        return cls(names, colours, codes)


def labels_by_row(nodes: Nodes, labels: Labels) -> dict[int, list[str]]:
    """Return the labels of each labelled row, refusing labels of which none matches a node."""
    lists, rows = match_labels(nodes, labels)
    if (rows < 0).all():
        require_found(rows, lists, "labelled nodes have no vector")
    return {
        row: [*map(str, names)]
        for row, names in zip(rows.tolist(), lists.values(), strict=True)
        if row >= 0
    }
