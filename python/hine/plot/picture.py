"""The figure that every plot returns, and the look that they share."""

import io
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from hine._utils.files import PathLike, check_writable, write_whole
from hine._utils.text import shorten
from hine.errors import OutputError

INK, MUTED, RULE = "#1d2430", "#5d6675", "#dfe3e9"
TITLE: dict[str, Any] = {"fontsize": 10, "fontweight": "bold", "color": INK}
_SUFFIXES = (".png", ".svg", ".pdf")


class Picture(Figure):
    """A matplotlib figure that shows in a notebook, and needs no pyplot and no display."""

    @classmethod
    def sized(cls, width: float, height: float) -> Picture:
        """Return an empty picture.

        Parameters
        ----------
        width, height : float
            In inches.

        Returns
        -------
        Picture
        """
        return cls(
            figsize=(width, height), dpi=120, layout=ConstrainedLayoutEngine(h_pad=0.1, w_pad=0.1)
        )

    @staticmethod
    def check_savable(path: PathLike) -> None:
        """Raise `OutputError` now if `save` could not write `path` later.

        Parameters
        ----------
        path : path
        """
        if Path(path).suffix.lower() not in _SUFFIXES:
            raise OutputError(f"cannot write {path}: a picture is one of {', '.join(_SUFFIXES)}")
        check_writable(path)

    def save(self, path: PathLike, **options: Any) -> None:
        """Write a PNG, SVG or PDF file, whole or not at all.

        Parameters
        ----------
        path : path
        **options
            For `savefig`.
        """
        self.check_savable(path)
        with write_whole(path) as draft:
            self.savefig(draft, format=Path(path).suffix[1:].lower(), **options)

    def _repr_png_(self) -> bytes:
        data = io.BytesIO()
        self.savefig(data, format="png")
        return data.getvalue()


def literal(text: object, width: int = 40) -> str:
    """Return a user's text on one short line, such that matplotlib does not read it as maths."""
    return shorten([str(text)], width).replace("$", r"\$")


def dress(axes: Axes, title: str, grid: Any = "y") -> None:
    """Give a chart a title at the left, light rules along one axis, and no frame."""
    axes.set_title(title, loc="left", **TITLE)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=8.5, labelcolor=MUTED)
    axes.set_axisbelow(True)
    if grid:
        axes.grid(axis=grid, color=RULE, linewidth=0.8)
