"""The one rule that tells a text file's header from its data, for every kind of table."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hine.io.table.dialect import is_number
from hine.io.table.names import GENERIC_PAIR, has_role_name, plain

_NAME_OF_IDS = re.compile(r".+([ _](?i:id)|[a-z]I[dD])")
_NOT_NAMES = ("", "na", "nan", "inf", "infinity", "null", "none")


class Expected(NamedTuple):
    """What a reader knows of its table's columns.

    Attributes
    ----------
    has_names : callable
        Whether a row's cells are names that the reader looks for.
    id_columns : sequence of int
        Where ids stand in a table with no header.
    is_known_id : callable
        Whether a text is an id in some other table.
    """

    has_names: Callable[[Sequence[str]], bool]
    id_columns: Sequence[int] = (0,)
    is_known_id: Callable[[str], bool] = lambda text: False


def is_header(
    first: list[str], body: list[list[str]], expected: Expected, *, has_names: bool
) -> bool | None:
    """Say whether `first` is a header above the rows `body`, or None if nothing tells.

    The evidence comes strongest first: known names; a number or an id, which a header does not
    hold; text above a column of numbers; likely names; and any other value that recurs.
    """
    ends = [at for at in expected.id_columns if at < len(first)]
    ids = {row[at] for row in body for at in ends if at < len(row)}
    recurs, has_number = any(first[at] in ids for at in ends), any(map(is_number, first))
    is_known = any(expected.is_known_id(first[at]) for at in ends)
    if has_names:
        # One name may happen to be an id as well, as the word "node" is in a graph of terms.
        has_several = sum(has_role_name([cell]) for cell in first) > 1 and not has_number
        return has_several or not (is_known or (recurs and has_number))
    if is_known or not body:
        return False
    if _is_from_pandas(first, body, recurs):
        return True
    if has_number or recurs or _has_shape_of_data(first, body, ends):
        return False
    if _stands_above_numbers(first, body) or _has_likely_names(first, ends):
        return True
    return False if any(set(first[1:]) & set(row[1:]) - {""} for row in body) else None


def _is_from_pandas(first: list[str], body: list[list[str]], recurs: bool) -> bool:
    """pandas leaves the name of its index empty, and numbers the columns that have no name."""
    if len(first) < 2 or any(len(row) < len(first) for row in body):
        return False
    if not first[0]:
        has_index = len(first) > 2 and len({row[0] for row in body}) == len(body)
        return has_index and (not recurs or first[1:3] == ["0", "1"])
    has_text_ids = not any(is_number(row[0]) or is_number(row[1]) for row in body)
    has_float_weights = len(first) == 3 and all("." in row[2] for row in body)
    return first == [*map(str, range(len(first)))] and (has_text_ids or has_float_weights)


def _has_shape_of_data(first: list[str], body: list[list[str]], ends: list[int]) -> bool:
    """Say whether a row's ids differ from a later one's only in their digits, as u1 from u27."""

    def shape(cells: Sequence[str]) -> str:
        return re.sub(r"\d+", "0", "\t".join(cells[at] for at in ends if at < len(cells)))

    return "0" in shape(first) and shape(first) in map(shape, body)


def _stands_above_numbers(first: list[str], body: list[list[str]]) -> bool:
    return any(
        plain(cell) not in _NOT_NAMES and all(map(is_number, column))
        for cell, column in zip(first, zip(*body, strict=False), strict=False)
    )


def _has_likely_names(first: list[str], ends: list[int]) -> bool:
    roles = ("relation", "weight") if len(ends) > 1 else ("label",)
    return (
        has_role_name(first, *roles)
        or all(_NAME_OF_IDS.fullmatch(first[at]) for at in ends)
        or GENERIC_PAIR.fullmatch(",".join(plain(first[at]) for at in ends)) is not None
    )
