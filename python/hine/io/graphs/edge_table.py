"""One table of edges, from a file or from memory."""

import ast
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from hine._utils.advice import spell
from hine._utils.arrays import Mask, as_objects
from hine._utils.categorical import Categorical
from hine.io.graphs.columns import EdgeColumns, NodeColumns
from hine.io.graphs.declarations import declaration_of
from hine.io.graphs.edge_roles import check_guessed_weights, edge_roles, triples_refusal
from hine.io.graphs.request import Request
from hine.io.table import Cells, Expected, Table, open_table
from hine.io.table.dialect import DOUBLE_COLON
from hine.io.table.names import GENERIC_PAIR, has_role_name, id_space, kind_of, plain
from hine.io.table.text import TextTable

_ONLY_A_WEIGHT = re.compile(r"\{'weight': ([\d.e+-]+)\}")
_NUMPY_REPR = re.compile(r"np\.\w+\((.*?)\)")
_TEXT_ROLES = ("relation", "source_type", "target_type", "directed", "attributes")
_DIRECTIONS = {
    **dict.fromkeys(["directed", "true", "yes", "1"], True),
    **dict.fromkeys(["undirected", "mutual", "false", "no", "0"], False),
}


def read_edges(source: Any, request: Request) -> tuple[EdgeColumns, NodeColumns | None]:
    """Return a table's edges, and any nodes that it declares."""
    ends = (0, 2) if request.format == "triples" else (0, 1)
    expected = Expected(partial(_names_both_ends, request), ends)
    with open_table(source, expected, request.text, request.report, request.constants) as table:
        declared = declaration_of(table)
        if not table.sample and table.is_file:
            return EdgeColumns(as_objects([]), *np.zeros((2, 0), np.uint32)), None
        # networkx ends each line with a dictionary.
        has_attributes = (
            isinstance(table, TextTable) and len(table.sample) == 3 and bool(table.dialect.rest)
        )
        del table.sample[2 if has_attributes else len(table.sample) :]
        found = edge_roles(table, {**declared.columns, **request.columns}, request.format)
        roles = found.finish() | ({"attributes": 2} if has_attributes else {})
        texts = [role for role in _TEXT_ROLES if role in roles]
        cells = table.read(
            [roles["source"], roles["target"]],
            [roles[role] for role in texts],
            [roles["weight"]] if "weight" in roles else [],
            number_name="weight",
        )
    sources, targets = cells.groups[0]
    if table.is_file and "" in sources.values:
        cells.require_filled(sources, "source")
        cells.require_filled(targets, "target")
    if isinstance(table, TextTable) and not declared.columns:
        _check_first_rows(table, cells, roles, request.format)
    edges = EdgeColumns(sources.values, sources.codes, targets.codes)
    edges.weights = cells.numbers[:, 0] if "weight" in roles else None
    _add_texts(edges, cells, {role: g[0] for role, g in zip(texts, cells.groups[1:], strict=True)})
    if "weight" in found.guessed and len(edges):
        if (
            request.is_split
            and not request.format
            and not table.names
            and np.all(cells.numbers % 1 == 0)
        ):
            raise triples_refusal(found, roles["weight"])
        check_guessed_weights(found, edges, may_be_triples=request.format is None)
    check_weights(edges, cells)
    edges.label(None, *request.end_types)
    _read_names_of_ends(edges, table, roles)
    if "source" in found.guessed and table.names and not any(edges.types):
        table.note("took {!r} for the source and {!r} for the target".format(*edges.end_names))
    nodes = declared.apply(edges, cells, table)
    _refuse_ids_that_went_through_floats(edges, table)
    return edges, nodes


def check_weights(edges: EdgeColumns, cells: Cells) -> None:
    """Refuse the first weight that is negative or not finite."""
    if edges.weights is not None:
        valid = np.isfinite(edges.weights) & (edges.weights >= 0)
        cells.require(
            valid, "the weight is {:g}; it must be finite and not negative", edges.weights
        )


def _names_both_ends(request: Request, cells: Sequence[str]) -> bool:
    """Say whether a row names both ends, by their usual names or by those that the user gave."""
    named = {role: str(request.columns.get(role) or "") for role in ("source", "target")}
    return all(
        plain(name) in map(plain, cells)
        if name and not name.isdecimal()
        else has_role_name(cells, role)
        for role, name in named.items()
    )


def _read_names_of_ends(edges: EdgeColumns, table: Table, roles: dict[str, int]) -> None:
    """Take from the names of the two ends what they say of the nodes' types."""
    names = edges.end_names = table.labels[roles["source"]], table.labels[roles["target"]]
    edges.label(None, *map(id_space, names))
    if ":START_ID" in names[0] and edges.directed is None:  # All of Neo4j's relations are directed.
        edges.directed = np.ones(len(edges), bool)
    kinds = kind_of(names[0]), kind_of(names[1])
    if isinstance(table, TextTable) and table.dialect.delimiter == DOUBLE_COLON and not table.names:
        kinds = "user", "item"  # Only files of ratings are written so.
    elif not table.names or GENERIC_PAIR.fullmatch(",".join(map(plain, names))):
        return
    if kinds[0] != kinds[1]:
        options = [
            spell(end_types=pair)
            if table.is_file
            else spell(source_types=pair[0], target_types=pair[1])
            for pair in [(kinds[0] or "node", kinds[1] or "node"), ("node", "node")]
        ]
        edges.advice_on_types = "Give {} if they are two nodes, or {} if they are one".format(
            *options
        )


def _refuse_ids_that_went_through_floats(edges: EdgeColumns, table: Table) -> None:
    """Refuse one column that writes 2.0 where the other writes 2, as pandas does beside a gap."""
    if not table.is_file or any(edges.types) or not len(edges):
        return
    for floats, wholes in (edges.sources, edges.targets), (edges.targets, edges.sources):
        if all(re.fullmatch(r"\d+\.0", key) for key in edges.keys[floats[:500]]):
            others = set(edges.keys[np.unique(wholes)])
            for key in (key for key in edges.keys[np.unique(floats)] if key[:-2] in others):
                raise table.error(
                    f"one column has the id {key} where the other has {key[:-2]}, which would "
                    "be two nodes: write both columns as whole numbers"
                )


def _check_first_rows(
    table: TextTable, cells: Cells, roles: dict[str, int], format: str | None
) -> None:
    """Refuse what only the whole file shows about its first row, and note lesser doubts."""
    sources, targets = cells.groups[0]
    if not table.dialect.escape and any(
        re.fullmatch(r'".+"', key) for key in sources.values[:1000]
    ):
        table.note("kept the quotes round some ids, since the first row has none")
    if table.options.header is not None:
        return
    if "weight" not in roles:
        _refuse_second_header(cells, table, roles)
    if table.names:
        return
    # The ends of the first edge have the lowest codes. Triples have no header as a rule.
    recurs = any((end.codes[1:] <= targets.codes[0]).any() for end in (sources, targets))
    if not recurs and format != "triples":
        table.require_settled_header("an edge")
    first = [column[0] for column in table.sample]
    if _is_counts(first, sources, targets):
        raise table.error(
            f"{' '.join(first)!r} is ambiguous: it could be the numbers of nodes and edges, or an "
            f"edge. Skip it with {spell(header=True)}, or keep it with {spell(header=False)}"
        )
    if table.dialect.delimiter == " ":
        return
    if first == [*map(str, range(len(first)))]:
        table.note(
            f"took line 1 for an edge; if pandas numbered the columns, give {spell(header=True)}"
        )
    elif len(first) > 2 and (rows := table.sample[0])[1:] and rows == [*map(str, range(len(rows)))]:
        ends = spell(columns={"source": 2, "target": 3})
        table.note(f"took column 1 for the source; if it numbers the rows, give {ends}")


def _is_counts(cells: list[str], sources: Categorical, targets: Categorical) -> bool:
    """Say whether the first row counts the nodes and the rows below, and ends in no node."""
    if cells[1:] != [str(len(sources.codes) - 1)] or not cells[0].isdecimal():
        return False
    below = np.zeros(len(sources.values), bool)
    below[sources.codes[1:]] = below[targets.codes[1:]] = True
    return int(cells[0]) >= int(below.sum()) > 0 and not below[targets.codes[0]]


def _refuse_second_header(cells: Cells, table: Table, found: dict[str, int]) -> None:
    """Refuse a header among the rows, as joining two files leaves it."""
    names = [table.names[found[role]] if table.names else role for role in ("source", "target")]
    sources, targets = cells.groups[0]
    for code in np.flatnonzero(targets.values == names[1]):
        for row in np.flatnonzero(targets.codes == code).tolist():
            if sources.values[sources.codes[row]].lstrip("\ufeff") == names[0]:
                raise cells.error(
                    row,
                    "this row looks like a header in the middle of the table: remove it, or give "
                    f"{spell(header=table.names is not None)} to read it as an edge",
                )


def _add_texts(edges: EdgeColumns, cells: Cells, columns: dict[str, Categorical]) -> None:
    edges.source_types, edges.target_types = columns.get("source_type"), columns.get("target_type")
    edges.relations = columns.get("relation")
    if attributes := columns.get("attributes"):
        parsed = [_parse_attributes(cells, attributes, text) for text in attributes.values]
        edges.weights = np.array([weight for weight, _ in parsed], np.float64)[attributes.codes]
        edges.relations = attributes.renamed(relation for _, relation in parsed)
    if edges.relations and not any(edges.relations.values):
        edges.relations = None
    if edges.relations:
        cells.require_filled(edges.relations, "relation")
    if flags := columns.get("directed"):
        edges.directed = _directions(flags, cells)


def _parse_attributes(cells: Cells, column: Categorical, text: str) -> tuple[float, str]:
    """Return the weight and the relation in a dictionary that networkx wrote."""
    try:
        if simple := _ONLY_A_WEIGHT.fullmatch(text):
            return float(simple[1]), ""
        given: Any = ast.literal_eval(_NUMPY_REPR.sub(r"\1", text))
        return float(given.get("weight", 1)), str(given.get("relation", given.get("type", "")))
    except AttributeError, OverflowError, RecursionError, SyntaxError, TypeError, ValueError:
        cause = f"{text[:60]!r} is not a dictionary with a finite weight; does an id hold a space?"
        raise cells.error(column.first_row(text) or 0, cause) from None


def _directions(flags: Categorical, cells: Cells) -> Mask:
    """Return whether each edge is directed, from words such as true or Undirected."""
    meanings = [_DIRECTIONS.get(word.casefold()) for word in flags.values]
    if None in meanings:
        word = flags.values[meanings.index(None)]
        cause = f"{word!r} does not say whether the edge is directed: use true or false"
        raise cells.error(flags.first_row(word) or 0, cause)
    directed: Mask = np.array(meanings, bool)[flags.codes]
    return directed
