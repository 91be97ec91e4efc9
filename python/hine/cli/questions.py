"""What `hine similar` and `hine suggest` share: who asks, the limits, and where answers go."""

import functools
import sys
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from hine._utils.text import counted, listed
from hine.cli.console import say
from hine.cli.paths import PATH
from hine.embedding import Rankings
from hine.graph.nodes import Nodes
from hine.io import read_graph
from hine.io.lists import read_ids, read_pairs
from hine.io.results import check_table_path, csv_text, write_table

_AT_ONCE = 20_000


@dataclass
class Questions:
    """The options that the two commands share."""

    k: int
    everyone: bool
    askers: Path | None
    among: Path | None
    exclude: Path | None
    evidence: bool
    reveal: bool
    output: Path | None
    threads: int | None

    def check(self, named: Sequence[str]) -> None:
        """Refuse, before any work, a command that names no nodes or that could not be saved."""
        if bool(named) + self.everyone + bool(self.askers) != 1:
            raise click.UsageError("give one of NODE, --all and --nodes")
        if self.output:
            check_table_path(self.output)

    def limits(self, nodes: Nodes) -> dict[str, Any]:
        """Return the arguments of `suggest_each` and `similar_each` that come from files."""
        exclude: Any = self.exclude
        if exclude:
            exclude = read_graph(exclude) if exclude.is_dir() else read_pairs(exclude, nodes.knows)
        return {"exclude": exclude, "among": self.among and read_ids(self.among, nodes.knows)}

    def named(self, nodes: Nodes, named: Sequence[str]) -> Sequence[Hashable]:
        """Return the nodes in the file of askers, or else those on the command line."""
        _say_matches(nodes, named)
        return read_ids(self.askers, nodes.knows) if self.askers else named

    def answer(self, ask: Callable[[Any], Rankings[Any]], askers: Sequence[Hashable]) -> None:
        """Print the answer to one named node, or else write a table, a part at a time."""
        if not (self.output or self.everyone or self.askers):
            click.echo(ask(askers)[0])
            return
        starts = range(0, max(len(askers), 1), _AT_ONCE)
        parts = (ask(askers[start : start + _AT_ONCE]).columns() for start in starts)
        if self.output:
            write_table(self.output, parts)
            say(f"Wrote the answers for {counted(len(askers), 'node')} to {self.output}.")
        else:
            sys.stdout.writelines(csv_text(parts))


def _say_matches(nodes: Nodes, named: Sequence[str]) -> None:
    """Say which node each name matched, and which others it may have meant."""
    for text in named:
        row = nodes.index(text)
        # An exact id may still have been meant as part of a name, but not as part of another id.
        pool = nodes.take(nodes.names != "") if nodes.ids[row] == text else nodes
        others = [] if nodes.ids[row] == text != nodes.label_at(row) else pool.resembling(text)
        rivals = [pool.introduce(at) for at in others if pool.type_at(at) != nodes.type_at(row)]
        say(f"For {nodes.introduce(row)}" + f", not {listed(rivals, 2)}" * bool(rivals) + ":")


def question_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the shared options. They reach `command` as one keyword, `questions`."""

    @click.option("-k", "--top", "k", default=10, show_default=True, help="How many to list.")
    @click.option("--all", "everyone", is_flag=True, help="Answer for every node that can ask.")
    @click.option("--nodes", "askers", type=PATH, help="Answer for the nodes listed in this file.")
    @click.option("--among", type=PATH, help="Offer only the nodes listed in this file.")
    @click.option("--exclude", type=PATH, help="A table of pairs, or a graph, never to offer.")
    @click.option("--evidence/--no-evidence", default=True, help="Whether a table has evidence.")
    @click.option("--reveal", is_flag=True, help="Let the evidence name other users.")
    @click.option("-o", "--output", type=PATH, help="Write a .csv or .parquet table.")
    @click.option("--threads", type=click.IntRange(1), help="Threads to use; by default all.")
    @functools.wraps(command)
    def with_questions(**given: Any) -> Any:
        questions = Questions(**{name: given.pop(name) for name in Questions.__annotations__})
        return command(questions=questions, **given)

    return with_questions
