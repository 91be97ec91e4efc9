"""``hine demo``."""

import csv
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from hine._utils.files import make_folder, write_bytes
from hine.cli.paths import PATH
from hine.errors import OutputError
from hine.graph import Graph
from hine.models.hine import HINE


@click.command("demo")
@click.option(
    "--save",
    type=PATH,
    metavar="FOLDER",
    help="Also write the graph and its labels here, to try other commands on.",
)
def command(save: Path | None) -> None:
    """Embed and explain a synthetic bibliography."""
    from hine.datasets import bibliography

    graph, fields = bibliography()
    if save:
        with TemporaryDirectory() as drafts:
            _write(Path(drafts), graph, fields)
            _copy_new(Path(drafts), save)
    start = time.perf_counter()
    model = HINE(dim=8).fit(graph)
    seconds = time.perf_counter() - start
    types = ", ".join(f"{count:,} {kind}s" for kind, count in graph.node_types.items())
    steps = [
        "hine embed edges.csv -o vectors.npz --save-model my.hine",
        "hine similar my.hine NODE",
    ]
    sections = {
        "A synthetic bibliography in eight fields:": (
            f"{types} and {graph.n_edges:,} edges, embedded in {seconds:.2f} s."
        ),
        "Every dimension is a group of nodes:": model.dimensions(),
        "What SIGIR is about:": model.explain("SIGIR", 1, 4),
        "Venues like SIGIR, and why:": model.similar("SIGIR", 3),
        "Who might also have written a paper, and why:": model.suggest(
            "On search and ranking", "written_by", 3
        ),
        "Now on your own graph:": "\n".join(steps),
    }
    click.echo(
        "\n\n".join(f"{click.style(title, bold=True)}\n{body}" for title, body in sections.items())
    )


def _copy_new(drafts: Path, folder: Path) -> None:
    """Copy the files into `folder`, unless it has others of the same names."""
    contents = {folder / draft.name: draft.read_bytes() for draft in sorted(drafts.iterdir())}
    for path, content in contents.items():
        if path.is_file() and path.read_bytes() != content:
            raise OutputError(f"{path} is not the demo's, and would be lost: choose another folder")
    make_folder(folder)
    for path, content in contents.items():
        with write_bytes(path) as file:
            file.write(content)


def _write(folder: Path, graph: Graph, fields: dict[str, str]) -> None:
    """Write the graph, its labels, and the same papers as a table of records."""
    graph.save(folder)
    linked: dict[tuple[int, str], list[str]] = defaultdict(list)
    for paper, other, code in zip(graph.sources, graph.targets, graph.relation_codes, strict=True):
        relation = graph.relation_names[code]
        linked[paper, relation].append((graph.ids if relation == "cites" else graph.names)[other])
    columns = {"authors": "written_by", "venue": "published_in", "cites": "cites"}
    papers = [
        [graph.ids[row], graph.names[row], *("; ".join(linked[row, r]) for r in columns.values())]
        for row in graph.nodes.of_type("paper")
    ]
    for name, delimiter, rows in (
        ("labels.tsv", "\t", [("node", "label"), *fields.items()]),
        ("papers.csv", ",", [["id", "title", *columns], *papers]),
    ):
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)
