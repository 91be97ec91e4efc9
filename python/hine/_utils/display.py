"""What people see: progress bars and tables."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from hine._core import ThreadPool
from hine._utils.text import as_plain_text, shorten


@contextmanager
def progress(
    task: str, total: float, pool: ThreadPool | None = None
) -> Iterator[Callable[[int], object]]:
    """Show a bar on a terminal or in a notebook, once the block has run for half a second.

    Yields a function that advances the bar. Kernels that run on `workers` advance it too.
    """
    if not ("ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())):
        yield lambda _: None
        return
    from tqdm import tqdm

    layout = "{desc:<12}{percentage:3.0f}% {bar:30} {elapsed}, {remaining} left"
    with tqdm(desc=task, total=total, delay=0.5, leave=False, bar_format=layout) as bar:
        if pool is None:
            yield bar.update
            return
        outer, pool.on_progress = pool.on_progress, bar.update
        try:
            yield bar.update
        finally:
            pool.on_progress = outer


class Printable:
    """Makes IPython and Jupyter show an object's own `repr`, even where it is a list."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


def format_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], widest: int = 110
) -> str:
    """Lay rows out as text: numbers to the right, floats to three places, and text as text."""
    from tabulate import tabulate

    def show(cell: object) -> str:
        if isinstance(cell, float):
            return f"{cell:.3f}"
        text = as_plain_text(str(cell))
        return text if len(text) <= widest else shorten([text], widest)

    table = list(rows)
    sides = [
        "right" if all(isinstance(cell, int | float) or cell == "" for cell in column) else "left"
        for column in zip(*table, strict=True)
    ]
    cells = [[show(cell) for cell in row] for row in table]
    return tabulate(cells, [*map(show, headers)], disable_numparse=True, colalign=sides)
