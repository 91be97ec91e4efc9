"""Line and dot charts: a fit's convergence, and a comparison of methods."""

import itertools

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from hine.embedding.projection import COLOURS
from hine.errors import InputError
from hine.evaluate import Comparison
from hine.evaluate.results import Row, format_cell, grouped
from hine.models import Estimator
from hine.plot.picture import MUTED, Picture, dress, literal

_HISTORY = {
    "log_likelihood": "Log-likelihood",
    "type_accuracy": "Type accuracy",
    "moved": "Share of tokens that moved",
}
_MOST_PANELS = 12


def convergence(model: Estimator) -> Picture:
    """Draw each series in a fitted model's `history_`.

    Parameters
    ----------
    model : fitted model

    Returns
    -------
    Picture
    """
    if not isinstance(model, Estimator):
        raise InputError(f"expected a fitted model, not a {type(model).__name__}")
    model.embedding_  # noqa: B018 (An unfitted model gets its own error.)
    history = getattr(model, "history_", {})
    if not history:
        raise InputError(f"this {type(model).__name__} has no history of its fit")
    picture = Picture.sized(3.8 * len(history), 2.9)
    for place, (name, values) in enumerate(history.items()):
        axes = picture.add_subplot(1, len(history), place + 1)
        marker = "." if len(values) <= 40 else ""
        axes.plot(range(1, len(values) + 1), values, marker=marker, color=COLOURS[place])
        dress(axes, _HISTORY.get(name, name.replace("_", " ").capitalize()))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_xlabel("sweep" if name in _HISTORY else "step", color=MUTED, fontsize=9)
    return picture


def comparison(results: Comparison, metric: str | None = None) -> Picture:
    """Draw a line for each method across the training shares or relations, a panel a metric.

    A sweep over `dim` is drawn as in the paper's Figure 2: one metric across the widths, with a
    panel for each share or relation.

    Parameters
    ----------
    results : Comparison
    metric : str, optional
        The one metric to draw, such as "macro_f1".

    Returns
    -------
    Picture
    """
    if not results.rows:
        raise InputError("every method failed, so there is nothing to draw")
    if metric not in (None, *results.metrics):
        raise InputError(f"there is no metric {metric!r}; choose from {', '.join(results.metrics)}")
    metrics = results.metrics if metric is None else (metric,)
    by_method = grouped(results.rows, "method")
    if any(len(grouped(rows, "dim")) > 1 for rows in by_method.values()):
        across, parts = "dim", list(grouped(results.rows, results.across).values())
        panels = [
            (
                f"{results.heading(metrics[0])}, {format_cell(rows[0], results.across)}",
                metrics[0],
                rows,
            )
            for rows in parts[-_MOST_PANELS:]
        ]
    else:
        across, panels = (
            results.across,
            [(results.heading(one), one, results.rows) for one in metrics],
        )

    columns = len(panels) if len(panels) <= 4 else 3
    lines = -(-len(panels) // columns)
    picture = Picture.sized(3.8 * columns + 2, 3.6 * lines + 0.3)
    styles = zip(itertools.cycle(COLOURS), itertools.cycle("osD^vPX"))
    looks = dict(zip(by_method, styles, strict=False))
    for place, (title, shown, rows) in enumerate(panels, 1):
        axes = picture.add_subplot(lines, columns, place)
        _draw_methods(axes, rows, across, shown, looks)
        dress(axes, literal(title))
    names = [literal(name, 32) for name in looks]
    keys = [Line2D([], [], color=colour, marker=marker) for colour, marker in looks.values()]
    picture.legend(keys, names, loc="outside right center", frameon=False, fontsize=9)
    if protocol := results.settings.get("protocol"):
        picture.supxlabel(f"Protocol: {protocol}", color=MUTED, fontsize=8.5, x=0.01, ha="left")
    return picture


def _draw_methods(
    axes: Axes, rows: list[Row], across: str, metric: str, looks: dict[str, tuple[str, str]]
) -> None:
    ordered = across != "relation"
    ticks = grouped(sorted(rows, key=lambda row: row[across]) if ordered else rows, across)
    for method, (colour, marker) in looks.items():
        own = [
            (place, row)
            for place, alike in enumerate(ticks.values())
            for row in alike
            if row["method"] == method
        ]
        axes.errorbar(
            [place for place, _ in own],
            [row[metric] for _, row in own],
            [row.get(f"{metric}_std", 0) for _, row in own],
            color=colour,
            marker=marker,
            markersize=4.5,
            linestyle="-" if ordered else "",
            elinewidth=0.7,
        )
    names = [literal(format_cell(alike[0], across), 20) for alike in ticks.values()]
    slant = {} if ordered else {"rotation": 30, "ha": "right"}
    axes.set_xticks(range(len(ticks)), names, minor=False, **slant)
    axes.set_xlabel("labels used for training" if across == "train" else across, color=MUTED)
