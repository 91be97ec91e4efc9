"""Prints every row, or the groups that are named. A group is a module here that defines `rows`."""

from __future__ import annotations

import importlib
import pkgutil
from pathlib import Path

import click

from benches.harness import Row

_NAMES = (found.name for found in pkgutil.iter_modules([str(Path(__file__).parent)]))
_MODULES = {name: importlib.import_module(f"benches.{name}") for name in _NAMES if name[0] != "_"}
_GROUPS = {name: module.rows for name, module in _MODULES.items() if hasattr(module, "rows")}


def line(row: Row) -> str:
    """Lay one row out for a Markdown table."""
    ours, theirs = (
        f"{value:,.{0 if value >= 1000 else 2 if value >= 1 else 3}f} {row.unit}".strip()
        for value in (row.ours, row.theirs)
    )
    verdict = "met" if row.ratio >= row.target else "**missed**"
    cells = [row.name, ours, row.peer, theirs, f"{row.ratio:.3g}×", f"{row.target:.3g}×", verdict]
    return f"| {' | '.join(cells)} |"


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice(list(_GROUPS)))
def main(groups: tuple[str, ...]) -> None:
    """Measure hine beside its peers."""
    for group in groups or _GROUPS:
        click.echo(f"\n{group}\n\n| Work | hine | Against | | Ratio | Target | |\n{'|---' * 7}|")
        for row in _GROUPS[group]():
            click.echo(line(row))


main()
