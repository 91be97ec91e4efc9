"""HINE's dimensions, and a node's place among them, as bar charts."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from hine._utils import limits
from hine.errors import InputError, ParameterError
from hine.graph.labels import Labels
from hine.models.hine import HINE, Dimension
from hine.models.hine.explanations import Explanation
from hine.plot.maps import SAMPLE, draw_map
from hine.plot.picture import INK, MUTED, TITLE, Picture, dress, literal

_SHADES = ("#3d5a86", "#8fa9cf")  # Unlike the map's colours, which mean something else.
_COLUMNS = 3
_MOST_PANELS = 60
_MOST_TYPES = 6


def profile(model: HINE, node: Hashable, *, dimensions: int = 6) -> Picture:
    """Draw a node's share in each of its strongest `dimensions`.

    Parameters
    ----------
    model : HINE
    node : id, name, or (type, id or name)
    dimensions : int

    Returns
    -------
    Picture
    """
    explanation = _readable(model).explain(node, dimensions=dimensions)
    picture = Picture.sized(7, 0.9 + 0.32 * len(explanation.shares))
    _draw_profile(picture.subplots(), model, node, explanation)
    return picture


def dimensions(model: HINE, which: Iterable[int] | int = 6, *, top: int = 3) -> Picture:
    """Draw dimensions as bar charts of the probabilities of their `top` nodes of each type.

    Parameters
    ----------
    model : HINE
    which : int or list of int
        How many of the largest dimensions to draw, or the indices of those to draw.
    top : int

    Returns
    -------
    Picture
    """
    chosen = _chosen(_readable(model), which, top)
    columns, rows = min(len(chosen), _COLUMNS), math.ceil(len(chosen) / _COLUMNS)
    bars = max(len(_bars(dimension)) for dimension in chosen)
    picture = Picture.sized(4 * columns, rows * (0.8 + 0.22 * bars))
    for place, dimension in enumerate(chosen, 1):
        _draw_dimension(picture.add_subplot(rows, columns, place), dimension)
    return picture


def overview(
    model: HINE,
    node: Hashable,
    labels: Labels | None = None,
    *,
    sample: int = SAMPLE,
    seed: int = 0,
) -> Picture:
    """Draw the map with `node` marked, beside its profile and its strongest dimension.

    Parameters
    ----------
    model : HINE
    node : id, name, or (type, id or name)
    labels, sample, seed
        As for `node_map`.

    Returns
    -------
    Picture
    """
    explanation = _readable(model).explain(node, dimensions=4, top=3)
    picture = Picture.sized(11, 5.2)
    left, right = picture.subfigures(1, 2, width_ratios=[3, 2], squeeze=False)[0]
    draw_map(left.subplots(), model, labels, None, [node], sample, seed)
    upper, lower = right.subplots(2, height_ratios=[1, 2.6])
    _draw_profile(upper, model, node, explanation)
    if explanation.dimensions:
        _draw_dimension(lower, explanation.dimensions[0])
    return picture


def _chosen(model: HINE, which: Iterable[int] | int, top: int) -> list[Dimension]:
    if isinstance(which, Iterable):
        chosen = [model.dimension(index, top=top) for index in which]
    else:
        chosen = sorted(model.dimensions(top=top), key=lambda one: -one.share)[: max(which, 0)]
    if not chosen:
        raise ParameterError("there is no dimension to draw")
    limits.require_at_most(len(chosen), _MOST_PANELS, "dimensions in one picture")
    return chosen


def _readable(model: HINE) -> HINE:
    if not isinstance(model, HINE):
        raise InputError(f"only HINE has readable dimensions, and this is a {type(model).__name__}")
    return model


def _heading(dimension: Dimension, width: int) -> str:
    return literal(f"#{dimension.index} {dimension.name}", width)


def _draw_profile(axes: Axes, model: HINE, node: Hashable, explanation: Explanation) -> None:
    nodes = model.embedding_.nodes
    row = nodes.index(node)
    names = [_heading(dimension, 32) for dimension in explanation.dimensions]
    title = f"{literal(nodes.label_at(row), 32)} ({literal(nodes.type_at(row), 16)})"
    _draw_bars(axes, title, names, explanation.shares, [_SHADES[0]] * len(names))


def _bars(dimension: Dimension) -> list[tuple[str, float, str, str]]:
    """Return each bar's name, length, colour and node type."""
    return [
        (literal(name, 28), probability, _SHADES[place % 2], kind)
        for place, (kind, ranking) in enumerate(list(dimension.top.items())[:_MOST_TYPES])
        for name, (_, probability) in zip(ranking.names, ranking, strict=True)
    ]


def _draw_dimension(axes: Axes, dimension: Dimension) -> None:
    bars = _bars(dimension)
    names, lengths, colours, kinds = ([bar[part] for bar in bars] for part in range(4))
    _draw_bars(axes, _heading(dimension, 30), names, lengths, colours)
    beside = axes.get_yaxis_transform()
    for kind in dict.fromkeys(kinds):
        place = kinds.index(kind)
        axes.text(
            1.01, place, literal(kind, 12), transform=beside, color=MUTED, size=8.5, va="center"
        )


def _draw_bars(
    axes: Axes, title: str, names: Sequence[Any], lengths: Sequence[Any], colours: Sequence[Any]
) -> None:
    axes.barh(range(len(names)), lengths, height=0.68, color=colours or None)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(max(len(names), 1) - 0.4, -0.6)
    axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    axes.locator_params("x", nbins=4)
    dress(axes, "", "x")
    axes.set_title(title, loc="right", **TITLE)  # So that a long one runs over the names.
    axes.tick_params("y", labelcolor=INK)


def trends(
    model: HINE, attribute: str | None = None, *, which: Iterable[int] | int = 16
) -> Picture:
    """Draw each theme's share over time, in a panel of its own.

    Parameters
    ----------
    model : HINE
    attribute : str, optional
        As for `HINE.trends`.
    which : int or list of int
        As for `dimensions`.

    Returns
    -------
    Picture
    """
    table, chosen = _readable(model).trends(attribute), _chosen(model, which, 1)
    periods, columns = next(iter(table.columns().values())), min(4, len(chosen))
    lines = math.ceil(len(chosen) / columns)
    picture = Picture.sized(3 * columns, 1.7 * lines)
    highest = table["share"][np.isin(table["dimension"], [each.index for each in chosen])].max()
    for place, dimension in enumerate(chosen, 1):
        axes, own = (
            picture.add_subplot(lines, columns, place),
            table["dimension"] == dimension.index,
        )
        axes.fill_between(periods[own], table["share"][own], color=_SHADES[1], linewidth=0)
        axes.plot(periods[own], table["share"][own], color=_SHADES[0])
        axes.set_ylim(0, 1.05 * highest)
        axes.yaxis.set_major_formatter("{x:.0%}")
        dress(axes, literal(dimension.name, 31))
    return picture
