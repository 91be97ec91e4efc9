"""Prints every method's accuracy as Markdown, and the effect of HINE's four main changes.

Run ``python -m benches.comparison [DATASET ...]``. A dataset is a folder with edges, nodes and
labels, given by its path or by its name among the benchmark's datasets.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from benches.harness import DATA

if TYPE_CHECKING:
    from hine.evaluate import Comparison
    from hine.models import Estimator

DATASETS = ("dblp-citations", "cora-authors")
SHARES = (0.01, 0.03, 0.05, 0.09)
CHANGES = ("weighting", "start", "estimate", "vectors")


def methods(dim: int) -> dict[str, Estimator]:
    """Return HINE, HINE as printed, and every other method."""
    import hine
    from hine.models import methods

    others = {method.__name__: method(dim=dim) for method in methods().values()}
    others["Node2Vec"].set_params(p=1, q=4)  # As in the HINE paper.
    return {"HINE": others.pop("HINE"), "HINE.paper()": hine.HINE.paper(dim=dim)} | others


def ablations(dim: int) -> dict[str, Estimator]:
    """Return the default with each change off, and the printed model with each change on."""
    from hine import HINE

    default, printed = HINE(dim=dim), HINE.paper(dim=dim)
    variants: dict[str, Estimator] = {"HINE": default}
    for change in CHANGES:
        value = getattr(printed, change)
        variants[f'HINE({change}="{value}")'] = HINE(dim=dim, **{change: value})
    variants["HINE.paper()"] = printed
    for change in CHANGES:
        value = getattr(default, change)
        variants[f'HINE.paper({change}="{value}")'] = HINE.paper(dim=dim, **{change: value})
    return variants


def markdown(lines: Sequence[Sequence[str]]) -> str:
    """Lay out a heading line and the lines under it, with numbers to the right."""
    rule = ["---"] + ["--:"] * (len(lines[0]) - 1)
    return "\n".join(f"| {' | '.join(line)} |" for line in [lines[0], rule, *lines[1:]]) + "\n"


def by_share(comparison: Comparison, metric: str) -> str:
    """Return one metric in percent by method and share, the best of each column in bold."""
    from hine.evaluate.results import HEADINGS, grouped

    columns, by_method = grouped(comparison.rows, "train"), grouped(comparison.rows, "method")

    def cell(row: dict[str, Any]) -> str:
        is_best = row[metric] == max(other[metric] for other in columns[row["train"]])
        return f"**{100 * row[metric]:.1f}**" if is_best else f"{100 * row[metric]:.1f}"

    lines = [[HEADINGS[metric], "Fit (s)", *(f"{share:.0%}" for share in columns)]]
    for name, rows in by_method.items():
        lines.append([f"`{name}`", f"{rows[0]['fit_seconds']:.1f}", *map(cell, rows)])
    gains = [row[f"{metric}_gain"] for row in by_method.get("HINE", [])]
    shown = ["" if gain is None else f"{gain:+.1%}" for gain in gains]
    return markdown([*lines, ["HINE's gain over the best other", "", *shown]])


def effects(comparison: Comparison) -> str:
    """Return each variant's Micro-F1, and its difference from the model that it varies."""
    from hine.evaluate.results import grouped

    by_method = grouped(comparison.rows, "method")
    lines = [["Micro-F1", *(f"{share:.0%}" for share in grouped(comparison.rows, "train"))]]
    for name, rows in by_method.items():
        base = by_method["HINE.paper()" if "paper" in name else "HINE"]
        cells = [f"{100 * row['micro_f1']:.1f}" for row in rows]
        if rows is not base:
            changes = (
                row["micro_f1"] - old["micro_f1"] for row, old in zip(rows, base, strict=True)
            )
            cells = [f"{a} ({100 * b:+.1f})" for a, b in zip(cells, changes, strict=True)]
        lines.append([f"`{name}`", *cells])
    return markdown(lines)


@click.command()
@click.argument("datasets", nargs=-1)
@click.option("--dim", default=128, show_default=True, help="The width of every method.")
@click.option("--runs", default=10, show_default=True, help="Splits for each training share.")
def main(datasets: Sequence[str], dim: int, runs: int) -> None:
    """Compare every method, and HINE's variants, on labelled datasets."""
    from hine.evaluate import compare
    from hine.io import read_graph, read_labels

    for dataset in datasets or DATASETS:
        folder = DATA / dataset if (DATA / dataset).is_dir() else Path(dataset)
        graph, labels = read_graph(folder), read_labels(folder)
        all_methods, variants = (
            compare(graph, labels, entries(dim), train=SHARES, runs=runs, protocol="top-k")
            for entries in (methods, ablations)
        )
        click.echo(f"## {folder.name}\n\n{' '.join(all_methods.notes)} Width {dim}.\n")
        for metric in all_methods.metrics:
            click.echo(by_share(all_methods, metric))
        click.echo(f"### The four main changes, one at a time\n\n{effects(variants)}")
        for failure in all_methods.failures + variants.failures:
            click.echo(f"`{failure['method']}` failed: {failure['error']}\n")


if __name__ == "__main__":
    main()
