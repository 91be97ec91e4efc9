"""The 2-D map."""

import textwrap
from collections.abc import Hashable, Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from hine.embedding import Embedding
from hine.embedding.islands import Islands
from hine.embedding.projection import GREY, Groups, labels_by_row, lay_out, sample_rows
from hine.evaluate.checks import embedding_of
from hine.graph.labels import Labels
from hine.models import Estimator
from hine.models.hine import HINE
from hine.models.hine.themes import main_dimensions
from hine.plot.picture import INK, MUTED, Picture, literal

SAMPLE = 10_000
_MOST_NAMED = 24


def node_map(
    embedding: Embedding | Estimator,
    labels: Labels | None = None,
    *,
    type: str | Iterable[str] | None = None,
    mark: Hashable | list[Hashable] | None = None,
    sample: int = SAMPLE,
    seed: int = 0,
) -> Picture:
    """Draw the nodes in two dimensions, with similar ones close together.

    Parameters
    ----------
    embedding : Embedding or fitted model
        A HINE model's map has an island for each theme, with its name, unless there are `labels`.
    labels : mapping, optional
        Colour each node by its label (its first, if it has several) instead of its type.
    type : str or list of str, optional
        The node types to show. A map of themes by default shows the graph's main type.
    mark : node or list of nodes, optional
        Nodes to point out by name.
    sample : int
        The most nodes to show. The caption says when some are left out.
    seed : int

    Returns
    -------
    Picture
    """
    picture = Picture.sized(8, 6.4)
    draw_map(picture.subplots(), embedding, labels, type, mark, sample, seed)
    return picture


def draw_map(
    axes: Axes,
    fitted: Embedding | Estimator,
    labels: Labels | None,
    types: str | Iterable[str] | None,
    mark: Hashable | list[Hashable] | None,
    sample: int,
    seed: int,
) -> None:
    """Draw `node_map` on `axes`."""
    embedding = embedding_of(fitted)
    nodes, model = embedding.nodes, fitted if isinstance(fitted, HINE) and labels is None else None
    types = model.main_type_ if model and types is None else types
    wanted = [] if mark is None else mark if isinstance(mark, list) else [mark]
    marked = [nodes.index(node) for node in wanted]
    rows = sample_rows(embedding, sample, types=types, include=marked, seed=seed)
    total = len(nodes.of_type(types))
    caption = f"{len(rows):,} of {total:,} nodes" if len(rows) < total else f"{len(rows):,} nodes"
    if model:
        islands = Islands.of(embedding.vectors[rows], main_dimensions(model.theta_, rows)[0], seed)
        points, colours = islands.points, np.array(islands.colours)[islands.places]
        _name_islands(axes, model, islands)
        axes.text(
            0,
            0,
            caption if len(rows) < total else "",
            transform=axes.transAxes,
            color=MUTED,
            fontsize=9,
        )
    else:
        known = None if labels is None else labels_by_row(nodes, labels)
        values = (
            nodes.type_at(row) if known is None else known.get(row, [None])[0]
            for row in rows.tolist()
        )
        groups = Groups.of(values)
        points, colours = (
            lay_out(embedding.vectors[rows], seed),
            np.array(groups.colours)[groups.codes],
        )
        _add_legend(axes, groups, caption)

    order = np.argsort(colours != GREY, kind="stable")
    size = np.clip(30_000 / len(rows), 3, 40)
    x, y = points[order].T
    axes.scatter(x, y, s=size, c=colours[order], alpha=0.8, lw=0, rasterized=True)
    for row in marked:
        x, y = points[np.searchsorted(rows, row)]
        axes.scatter(x, y, s=45, facecolor="white", edgecolor=INK, linewidth=1.3)
        axes.annotate(
            literal(nodes.label_at(row), 28),
            (x, y),
            (0, 7),
            textcoords="offset points",
            ha="center",
            color=INK,
            fontsize=9,
            fontweight="bold",
            path_effects=[withStroke(linewidth=3, foreground="white")],
        )
    axes.set_aspect("equal")
    axes.set_axis_off()


def _name_islands(axes: Axes, model: HINE, islands: Islands) -> None:
    plate = {"boxstyle": "round", "facecolor": "white", "alpha": 0.85, "linewidth": 0}
    for index, (x, y) in zip(islands.groups[:_MOST_NAMED].tolist(), islands.centres, strict=False):
        parts = model.dimension(index, 1).name.split(", ")[:2] if index >= 0 else []
        lines = [
            line for part in parts for line in textwrap.wrap(part, 15, break_long_words=False)
        ][:3]
        text = "\n".join(literal(line, 18) for line in lines)
        axes.text(x, y, text, ha="center", va="center", fontsize=8, color=INK, bbox=plate)


def _add_legend(axes: Axes, groups: Groups, caption: str) -> None:
    legend = axes.legend(
        [Line2D([], [], marker="o", linestyle="", color=colour) for colour in groups.colours],
        [literal(name, 28) for name in groups.names],
        title=caption,
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        alignment="left",
        frameon=False,
        fontsize=9,
        title_fontsize=9,
        labelcolor=INK,
        handletextpad=0.2,
    )
    legend.get_title().set_color(MUTED)
