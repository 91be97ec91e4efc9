"""A typed graph from one table of records: a node for each row, linked to the values in it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hine._utils.advice import spell
from hine._utils.arrays import Objects, as_objects
from hine._utils.categorical import Categorical
from hine._utils.text import counted, listed
from hine.errors import ParameterError
from hine.graph.features import Features
from hine.graph.graph import Columns, Graph
from hine.graph.report import ReadReport
from hine.io.graphs import cells as contents
from hine.io.graphs.columns import EdgeColumns, NodeColumns, assemble
from hine.io.graphs.sequences import edges_between
from hine.io.table import Expected, TextOptions, open_table
from hine.io.table.names import plain
from hine.io.table.roles import is_numeric, position
from hine.io.table.text import TextTable
from hine.io.table.values import as_text


def by_column(columns: Columns, default: str | None = None) -> dict[str, str]:
    """Return what each column is to be called: what the user says, `default`, or its name."""
    if isinstance(columns, Mapping):
        return dict(columns)
    return {
        name: default or str(name) for name in ([columns] if isinstance(columns, str) else columns)
    }


@dataclass
class Recipe:
    """What becomes of each column. The fields are the parameters of `Graph.from_table`."""

    row_type: str
    id: str | None
    name: str | None
    columns: dict[str, str]
    links: dict[str, str]
    text: dict[str, str]
    attributes: dict[str, str]
    features: dict[str, str]
    split: str | Mapping[str, str] | None
    vectorizer: Any
    match_case: bool

    def __post_init__(self) -> None:
        for column in self.split if isinstance(self.split, Mapping) else ():
            if column not in self.links:
                self.columns.setdefault(column, column)
        if not (
            self.columns or self.links or self.text or self.attributes or self.features or self.name
        ):
            raise ParameterError("name at least one column to make nodes, terms or links from")
        if self.links and self.id is None:
            raise ParameterError("links lead to the ids of rows, so name the id column too")

    @property
    def wanted(self) -> list[str]:
        """The columns to read, with any column of ids first."""
        labels = [column for column in (self.id, self.name) if column is not None]
        groups = self.columns, self.links, self.text, self.attributes, self.features
        return list(dict.fromkeys([*labels, *(column for group in groups for column in group)]))

    def has_names(self, cells: Sequence[str]) -> bool:
        """Say whether a row has every column that is wanted by name, and not by its number."""
        names = {
            plain(str(c)) for c in self.wanted if not (str(c).isdecimal() and int(c) <= len(cells))
        }
        return bool(names) and names <= {*map(plain, cells)}

    def separator(self, column: str) -> str | None:
        return self.split.get(column) if isinstance(self.split, Mapping) else self.split


def from_records(source: Any, recipe: Recipe, options: Mapping[str, Any]) -> Graph:
    """Return the graph that `recipe` makes of a table. The `options` are for a text file."""
    report = ReadReport()
    with open_table(source, Expected(recipe.has_names), TextOptions(**options), report) as table:
        if isinstance(table, TextTable):
            table.require_settled_header("a record")
        places = {column: position(table, column) for column in recipe.wanted}
        marks = {c: table.decimal_mark([places[c]]) for c in [*recipe.attributes, *recipe.features]}
        table.describe({"record": places[recipe.wanted[0]]} if recipe.id else {})
        cells = dict(zip(places, table.read_objects([*places.values()]), strict=True))
    first = cells[recipe.wanted[0]]
    keys = as_objects(range(len(first)) if recipe.id is None else map(contents.as_id, first))
    if len(empty := np.flatnonzero(keys == "")):
        raise table.error(f"record {empty[0] + 1} has no id in the column {recipe.id!r}")
    keys = as_objects(map(str, keys)) if table.is_file else keys
    rows = NodeColumns(
        Categorical.of(keys.tolist()), Categorical.constant(recipe.row_type, len(keys))
    )
    if repeats := len(keys) - len(rows.keys.values):
        report.notes.append(f"merged {counted(repeats, 'row')} with an earlier row of the same id")
    if recipe.name is not None:
        rows.names = as_objects(as_text(cell).strip() for cell in cells[recipe.name])

    numbers = {c: contents.as_numbers(cells[c], mark, table, c) for c, mark in marks.items()}
    rows.attributes = {name: numbers[column].ravel() for column, name in recipe.attributes.items()}
    if recipe.features:
        matrix = np.column_stack([numbers[column] for column in recipe.features])
        rows.features = [Features.of(matrix, np.arange(len(keys), dtype=np.uint32))]
    parts = _value_edges(recipe, cells, keys, report) + _link_edges(recipe, cells, keys, report)
    for kind in dict.fromkeys(recipe.text.values()):
        texts = zip(*(cells[c] for c in recipe.text if recipe.text[c] == kind), strict=True)
        found, terms, weights = contents.terms(
            [" ".join(map(as_text, t)) for t in texts], recipe.vectorizer
        )
        parts.append(
            _edges(keys[found], terms, weights).label(
                f"{recipe.row_type}-{kind}", recipe.row_type, kind
            )
        )

    assembly = assemble(parts or [edges_between([], [])], rows)
    nodes, assembly.notes = assembly.nodes, []
    if nodes.ids is not nodes.keys:  # The ids have become type:value, so the values serve as names.
        nodes.given_names = np.where(
            nodes.names == "", as_objects(map(str, nodes.keys)), nodes.names
        )
    return assembly.to_graph(None, report)


def _value_edges(
    recipe: Recipe, cells: dict[str, list[Any]], keys: Objects, report: ReadReport
) -> list[EdgeColumns]:
    """Link each row to its values. Columns of one type make one relation."""
    by_type: dict[str, tuple[list[int], list[Hashable]]] = defaultdict(lambda: ([], []))
    for column, kind in recipe.columns.items():
        found, values = contents.items(cells[column], recipe.separator(column))
        by_type[kind][0].extend(found)
        by_type[kind][1].extend(values)
        examples = [*map(str, dict.fromkeys(values[:500]))]
        if is_numeric(examples) and not plain(str(column)).endswith(("id", "ids")):
            report.notes.append(
                f"the column {column} holds numbers, which became nodes such as "
                f"{listed(map(repr, examples[:2]))}; to keep them as numbers that describe the "
                f"rows, give {spell(attributes=[column])} instead"
            )
    parts = []
    for kind, (found, values) in by_type.items():
        if not recipe.match_case:
            values, merged = contents.in_one_spelling(values)
            report.notes += [f"took {merged} for one {kind}, and so on"] * bool(merged)
        parts.append(
            _edges(keys[found], values).label(f"{recipe.row_type}-{kind}", recipe.row_type, kind)
        )
    return parts


def _link_edges(
    recipe: Recipe, cells: dict[str, list[Any]], keys: Objects, report: ReadReport
) -> list[EdgeColumns]:
    """Link each row to the rows whose ids it lists."""
    known = {f"{key}{end}": key for end in (".0", "") for key in keys}  # pandas writes 2 as 2.0.
    by_relation: dict[str, tuple[list[int], list[Hashable]]] = defaultdict(lambda: ([], []))
    for column, relation in recipe.links.items():
        found, values = contents.items(cells[column], recipe.separator(column))
        by_relation[relation][0].extend(found)
        by_relation[relation][1].extend(known.get(str(value), value) for value in values)
        if outside := [*dict.fromkeys(str(value) for value in values if str(value) not in known)]:
            marks = [mark for mark in ";|," if any(mark in value for value in outside[:500])]
            advice = f"; if it holds lists, give {spell(split={column: marks[0]})}" if marks else ""
            report.notes.append(
                f"added {counted(len(outside), 'node')} for linked ids that have no row, such as "
                f"{listed(outside[:1])!r} in the column {column}{advice}"
            )
    parts = [
        _edges(keys[found], values).label(name, recipe.row_type, recipe.row_type)
        for name, (found, values) in by_relation.items()
    ]
    for part in parts:
        part.directed = np.ones(len(part), bool)
    return parts


def _edges(sources: Objects, targets: Iterable[Hashable], weights: Any = None) -> EdgeColumns:
    """Return each pair once, however often a row says so."""
    edges = edges_between(sources, targets)
    pairs = edges.sources.astype(np.uint64) << np.uint64(32) | edges.targets
    once = np.sort(np.unique(pairs, return_index=True)[1])
    return EdgeColumns(
        edges.keys,
        edges.sources[once],
        edges.targets[once],
        None if weights is None else weights[once],
    )
