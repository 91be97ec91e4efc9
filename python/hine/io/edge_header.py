"""Whether the first row of an edge table is a header: the evidence, strongest first."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hine.convert import roles
from hine.io.request import Request
from hine.tables import Table, is_number

# Names that are ids as often as they are a header: R's V1 and V2, for one.
_WEAK_NAMES = re.compile(r"(\D+)([01]),\1[12]|u,v|i,j|h,t|start,end|(\w+)a,\3b")
_NAME_OF_IDS = re.compile(r".+([ _](?i:id)|[a-z]I[dD])")
_NOT_NAMES = ("", "na", "nan", "inf", "infinity", "null", "none")


def has_header(table: Table, request: Request) -> bool | None:
    """Say whether the first row is a header; or None, if only a recurring id can tell."""
    if table.dialect.rest is not None:  # networkx writes none.
        return False
    if request.text.header is not None:
        return request.text.header
    first, body = table.rows[0].cells, [row.cells for row in table.body]
    ends = [0, 2] if request.format == "triples" and len(first) > 2 else [0, 1][: len(first)]
    ids = {row[at] for row in body for at in ends if at < len(row)}
    recurs, has_number = any(first[at] in ids for at in ends), any(map(is_number, first))
    if table.has_known_header:
        return not (recurs and has_number and not table.rows[0].marked)
    if not body or table.width < 2:
        return False
    if _is_from_pandas(first[: table.width], body, recurs):
        return True
    if has_number or recurs or _has_shape_of_an_edge(first, body):
        return False
    if _stands_above_numbers(first, body) or _has_likely_names(first, ends):
        return True
    # Triples have no header as a rule, and a relation that recurs shows an edge.
    is_typed = table.width > 2 and any(set(first[1:3]) & set(row[1:3]) for row in body)
    return False if is_typed or request.format == "triples" else None


def _is_from_pandas(first: list[str], body: list[list[str]], recurs: bool) -> bool:
    """pandas leaves the name of its index empty, and numbers the columns that have no name."""
    if not first[0]:
        has_index = len(first) > 2 and len({row[0] for row in body}) == len(body)
        return has_index and (not recurs or first[1:3] == ["0", "1"])
    has_text_ids = not any(is_number(row[0]) or is_number(row[1]) for row in body)
    has_float_weights = len(first) == 3 and all("." in row[2] for row in body)
    return first == [*map(str, range(len(first)))] and (has_text_ids or has_float_weights)


def _has_shape_of_an_edge(first: list[str], body: list[list[str]]) -> bool:
    """Say whether a row differs from a later one only in its digits, as u1, i1 from u2, i7."""

    def shape(cells: Sequence[str]) -> str:
        return re.sub(r"\d+", "0", "\t".join(cells[:2]))

    return "0" in shape(first) and shape(first) in map(shape, body)


def _stands_above_numbers(first: list[str], body: list[list[str]]) -> bool:
    return any(
        roles.plain(cell) not in _NOT_NAMES and all(map(is_number, column))
        for cell, column in zip(first, zip(*body, strict=False), strict=False)
    )


def _has_likely_names(first: list[str], ends: list[int]) -> bool:
    return (
        any(roles.has_role_name(first, role) for role in ("relation", "weight"))
        or all(_NAME_OF_IDS.fullmatch(first[at]) for at in ends)
        or _WEAK_NAMES.fullmatch(",".join(roles.plain(first[at]) for at in ends)) is not None
    )
