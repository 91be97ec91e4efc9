"""A typed graph from one table of records: a node for each row, linked to the values in it."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from hine._utils.arrays import as_objects
from hine._utils.categorical import Categorical
from hine._utils.display import counted
from hine._utils.files import suffix_of
from hine.convert import roles
from hine.convert.columns import Assembly, NodeColumns, assemble
from hine.convert.frames import PARQUET_SUFFIXES, Frame, open_parquet
from hine.convert.sequences import as_text, edges_between
from hine.errors import InputError, ParameterError
from hine.graph.report import ReadReport
from hine.tables import TextOptions, open_table

Columns: TypeAlias = str | Iterable[str] | Mapping[str, str]


def by_column(columns: Columns, default: str | None = None) -> dict[str, str]:
    """Return what each column is to be called: what the user says, `default`, or its name."""
    if isinstance(columns, Mapping):
        return dict(columns)
    return {name: default or name for name in ([columns] if isinstance(columns, str) else columns)}


@contextmanager
def _open(
    table: Any, wanted: Sequence[str], options: TextOptions, report: ReadReport
) -> Iterator[Frame]:
    """Open a table in memory, a Parquet file, or a delimited file with the `wanted` columns."""
    if not isinstance(table, str | os.PathLike):
        yield Frame.of(table)
    elif suffix_of(table) in PARQUET_SUFFIXES:
        with open_parquet(table) as frame:
            yield frame
    else:
        with open_table(table, options, set(wanted).issubset, report) as text:
            text.take_header()
            names = text.names or []
            used = sorted({roles.position(name, names, len(names)) for name in wanted})
            text.file.describe(f"records, {text.dialect}, a header")
            groups = dict(zip(used, text.scan([[at] for at in used]).groups, strict=True))
        yield Frame(names, [], lambda at: groups[at][0].cells)


@dataclass
class Recipe:
    """What becomes of each column. The fields are the parameters of `Graph.from_table`."""

    row_type: str
    id: str | None
    name: str | None
    columns: dict[str, str]
    links: dict[str, str]
    text: dict[str, str]
    split: str | Mapping[str, str] | None
    vectorizer: Any

    def __post_init__(self) -> None:
        for column in self.split if isinstance(self.split, Mapping) else ():
            if column not in self.links:
                self.columns.setdefault(column, column)
        if not (self.columns or self.links or self.text):
            raise ParameterError("name at least one column to make nodes, terms or links from")
        if self.links and self.id is None:
            raise ParameterError("links lead to the ids of rows, so name the id column too")

    def separator(self, column: str) -> str | None:
        return self.split.get(column) if isinstance(self.split, Mapping) else self.split


def from_records(table: Any, recipe: Recipe, options: TextOptions, report: ReadReport) -> Assembly:
    """Assemble the graph that `recipe` makes of a table."""
    labels = [column for column in (recipe.id, recipe.name) if column is not None]
    wanted = [*labels, *recipe.columns, *recipe.links, *recipe.text]
    with _open(table, wanted, options, report) as frame:
        cells = {c: frame.cells(roles.position(c, frame.names, len(frame.names))) for c in wanted}
    keys = _row_keys(cells[wanted[0]], recipe.id, as_strings=isinstance(table, str | os.PathLike))
    if repeats := len(keys) - len(set(keys)):
        report.notes.append(f"merged {counted(repeats, 'row')} with an earlier row of the same id")

    # Dictionaries serve as ordered sets: a row is linked to a value once, however often it says so.
    pairs: dict[tuple[str, str, bool], dict[tuple[Hashable, Hashable], float]] = defaultdict(dict)
    key_of_text = {str(key): key for key in keys}
    for column, kind in [*recipe.columns.items(), *recipe.links.items()]:
        is_link = recipe.links.get(column) == kind
        group = (kind, recipe.row_type) if is_link else (f"{recipe.row_type}-{kind}", kind)
        for key, cell in zip(keys, cells[column], strict=True):
            for item in _items(cell, recipe.separator(column)):
                target = key_of_text.get(str(item), item) if is_link else item
                pairs[*group, is_link][key, target] = 1
    for kind in dict.fromkeys(recipe.text.values()):
        texts = zip(*(cells[c] for c in recipe.text if recipe.text[c] == kind), strict=True)
        documents = [" ".join(map(as_text, parts)) for parts in texts]
        terms = _terms(keys, documents, recipe.vectorizer)
        pairs[f"{recipe.row_type}-{kind}", kind, False].update(terms)

    parts = []
    for (relation, kind, is_link), weights in pairs.items():
        part = edges_between([pair[0] for pair in weights], [pair[1] for pair in weights])
        part.weights = np.fromiter(weights.values(), np.float64)
        part.directed = np.full(len(part), is_link)
        parts.append(part.label(relation, recipe.row_type, kind))
    rows = NodeColumns(Categorical.of(keys), Categorical.constant(recipe.row_type, len(keys)))
    if recipe.name is not None:
        rows.names = as_objects(as_text(cell).strip() for cell in cells[recipe.name])
    assembly = assemble(parts, rows)
    nodes, assembly.notes = assembly.nodes, []
    if nodes.ids is not nodes.keys:  # The ids have become type:value, so the values serve as names.
        nodes.given_names = np.where(
            nodes.names == "", as_objects(map(str, nodes.keys)), nodes.names
        )
    if outside := len(nodes.of_type(recipe.row_type)) - len(key_of_text):
        assembly.notes.append(f"added {counted(outside, 'node')} for linked ids that have no row")
    return assembly


def _row_keys(cells: list[Any], id: str | None, *, as_strings: bool) -> list[Hashable]:
    keys = list(range(len(cells))) if id is None else [*map(_clean, cells)]
    if "" in keys:
        raise InputError(f"record {keys.index('') + 1} has no id in the column {id!r}")
    return [*map(str, keys)] if as_strings else keys


def _clean(value: Any) -> Any:
    """Return a cell as an id: integers stay integers, and the rest is text with no padding."""
    is_whole = isinstance(value, float) and value.is_integer()
    is_integer = isinstance(value, int | np.integer) and not isinstance(value, bool)
    return int(value) if is_whole or is_integer else as_text(value).strip()


def _items(cell: Any, separator: str | None) -> list[Hashable]:
    """Return the values in a cell, which may be a list, or text to split."""
    if isinstance(cell, list | tuple | set | np.ndarray):
        items = sorted(cell, key=str) if isinstance(cell, set) else list(cell)
    else:
        items = cell.split(separator) if separator and isinstance(cell, str) else [cell]
    return [item for item in map(_clean, items) if item != ""]


def _terms(
    keys: list[Hashable], documents: list[str], vectorizer: Any
) -> Iterator[tuple[tuple[Hashable, Hashable], float]]:
    """Yield each (row, term) pair with its weight."""
    from sklearn.base import clone
    from sklearn.feature_extraction.text import TfidfVectorizer

    fitted = TfidfVectorizer(stop_words="english") if vectorizer is None else clone(vectorizer)
    try:
        counts = fitted.fit_transform(documents).tocoo()
    except ValueError as error:
        raise InputError(f"the text gives no terms: {error}") from error
    terms = as_objects(fitted.get_feature_names_out())
    ends = zip(as_objects(keys)[counts.row], terms[counts.col], strict=True)
    return zip(ends, counts.data.tolist(), strict=True)
