"""The roles of an edge table's columns, by the rule of `hine.io.table.roles`."""

import re

import numpy as np

from hine._utils.advice import spell
from hine._utils.arrays import Doubles
from hine._utils.text import listed
from hine.io.graphs.columns import EdgeColumns
from hine.io.table import Table
from hine.io.table.names import ENDS, LIKE_WEIGHTS, REMARKS, ROW_NUMBERS, TIMES
from hine.io.table.roles import EDGE_ROLES, Assignment, Chosen, is_numeric

_ROW_IDS = ("id", "index", "x", "edgeid", "key")
_ABOUT_AN_END = re.compile(r"(source|target|src|dst|from|to|head|tail|subject|object)\w+")


def edge_roles(table: Table, chosen: Chosen, format: str | None) -> Assignment:
    """Find the columns of an edge table. `format` orders those whose names do not tell."""
    found = Assignment(table, chosen, EDGE_ROLES)
    if _is_labelled_matrix(table):
        raise table.error(
            "its rows and its columns have the same names, as a matrix has: list one edge in each "
            "row, or give the matrix to Graph.from_scipy"
        )
    _give_named_ends(found)
    found.give_by_name(*EDGE_ROLES[2:])
    _give_likely_weight(found)
    if "source" not in found.roles or "target" not in found.roles:
        _give_ends_by_place(found, format)
    _give_gephis_columns(found)
    if format == "triples" and found.is_open("relation"):
        _give_relation_of_triples(found)
    if not {"source", "target"} <= found.chosen:
        _settle_unknown_columns(found, format)
    return found


def _is_labelled_matrix(table: Table) -> bool:
    """Say whether the first row repeats the first column, round a square of numbers."""
    if len(table.sample) < 3:
        return False
    first, *others = table.sample
    if table.names:
        others = [[name, *column] for name, column in zip(table.names[1:], others, strict=False)]
    across, down = ["".join(c[:1]) for c in others], first if table.names else first[1:]
    is_same = across[: len(down)] == down if len(down) > 20 else across == down
    return is_same and not (first[0] and not table.names) and all(is_numeric(c[1:]) for c in others)


def _give_named_ends(found: Assignment) -> None:
    """Prefer names that belong together: in head, tail, source the last is not an end."""
    for pair in zip(*(names.split() for names in ENDS.values()), strict=False):
        if found.is_open("source") and found.is_open("target") and set(pair) <= set(found.plain):
            for role, name in zip(ENDS, pair, strict=True):
                found.give(role, found.named(name))
    ends = {role: found.named(names) for role, names in ENDS.items() if found.is_open(role)}
    if None not in ends.values() or len(found.free()) == 2:
        for role, column in ends.items():
            found.give(role, column)


def _give_likely_weight(found: Assignment) -> None:
    """Take the one column of numbers with a name such as count or rating."""
    free = found.free()
    likely = [at for at in free if found.plain[at] in LIKE_WEIGHTS.split()]
    likely = [at for at in likely if is_numeric(found.sample[at])]
    if found.is_open("source"):  # In a table of "n" and "w", those are the ends.
        likely = [at for at in likely if at > 1 or min(len(found.plain[at]), len(free)) > 2]
    if found.is_open("weight") and likely:
        _require_one_weight(found, likely)
        found.give("weight", likely[0])


def _require_one_weight(found: Assignment, columns: list[int]) -> None:
    if len(columns) > 1:
        names = listed(found.table.labels[at] for at in columns)
        one, none = found.option(weight=columns[-1]), found.option(weight=None)
        advice = f"Name it, as in {one}, or give {none} for none"
        raise found.refusal(f"any of {names} could be the weight", advice)


def _give_ends_by_place(found: Assignment, format: str | None) -> None:
    """Take the first columns for the ends, passing over row numbers and times if others remain."""
    wanted = ["source", "relation", "target"] if format == "triples" else ["source", "target"]
    wanted, free = [role for role in wanted if role not in found.roles], found.free()
    for is_aside in (
        lambda at: not any(found.sample[at]),
        lambda at: ROW_NUMBERS.fullmatch(found.plain[at]),
        lambda at: TIMES.fullmatch(found.plain[at]) or (at > 1 and found.plain[at] == "type"),
    ):
        if len(rest := [at for at in free if not is_aside(at)]) >= len(wanted):
            free = rest
    if len(free) < len(wanted):
        advice = f"If the delimiter was mistaken, name it, as in {spell(delimiter=':')}"
        raise found.refusal(f"it needs columns for the {' and the '.join(wanted)}", advice)
    found.roles |= dict(zip(wanted, free, strict=False))
    found.guessed |= set(wanted)


def _give_gephis_columns(found: Assignment) -> None:
    """Gephi's Type says whether an edge is directed, and its Label may name the relation."""
    if (at := found.named("type")) is not None:
        is_direction = {cell.casefold() for cell in found.sample[at]} <= {"directed", "undirected"}
        found.give("directed" if is_direction else "relation", at)
    if (at := found.named("label")) is not None and all(cells := found.sample[at]):
        is_few = len(set(cells)) <= max(20, len(cells) // 2)
        found.give("relation", at if is_few and not is_numeric(cells) else None)


def _give_relation_of_triples(found: Assignment) -> None:
    unknown = _unknown_columns(found)
    first, last = sorted(found.roles[end] for end in ENDS)
    candidates = [at for at in unknown if first < at < last] or unknown
    if len(candidates) != 1:
        advice = f"Name it, as in {found.option(relation=(candidates or [1])[0])}"
        raise found.refusal("triples need one column for the relation", advice)
    found.give("relation", candidates[0])


def _unknown_columns(found: Assignment) -> list[int]:
    """Return the free columns that hold something, and whose names do not say what."""
    asides = ROW_NUMBERS, TIMES, REMARKS, _ABOUT_AN_END
    return [
        at
        for at in found.free()
        if any(found.sample[at]) and not any(each.fullmatch(found.plain[at]) for each in asides)
        if found.guessed or found.plain[at] not in _ROW_IDS
    ]


def _settle_unknown_columns(found: Assignment, format: str | None) -> None:
    """Give an unknown column the one role that it can have, or refuse if it may matter."""
    source, target = (found.roles[end] for end in ENDS)
    unknown = _unknown_columns(found)
    if "source" not in found.guessed:
        _require_no_rival_source(found, [at for at in unknown if at < max(source, target)])
        for at in unknown if found.is_open("relation") else ():
            if min(source, target) < at < max(source, target) or _tells_edges_apart(found, at):
                raise _relation_refusal(found, at)
    elif found.chosen & {"relation", "weight"} and not found.table.names:
        return
    numeric = [at for at in unknown if is_numeric(found.sample[at])]
    weights = [at for at in numeric if not found.plain[at].endswith("id")]
    if found.table.names and found.is_open("weight"):
        _require_one_weight(found, weights)
    if "source" in found.guessed:
        _give_rest_by_place(found, unknown, format)


def _require_no_rival_source(found: Assignment, columns: list[int]) -> None:
    """Refuse a "source" that may say where an edge was found: a few values that end no edge."""
    source, target = (found.roles[end] for end in ENDS)
    sources = set(found.sample[source])
    if found.plain[source] not in ("source", "origin") or sources & set(found.sample[target]):
        return
    for at in columns:
        if len(set(found.sample[at])) > len(sources) and (at < target < source or at < source):
            own, rival = (found.option(source=each, target=target) for each in (source, at))
            name = found.table.labels[source]
            doubt = f"the column {name} could be where edges start, or where they were found"
            raise found.refusal(doubt, f"Give {rival}, or else {own}")


def _tells_edges_apart(found: Assignment, at: int) -> bool:
    """Say whether one pair of nodes occurs with two of a text column's few values."""
    columns = [
        found.sample[column] for column in (found.roles["source"], found.roles["target"], at)
    ]
    rows = set(zip(*columns, strict=False))
    is_few = not is_numeric(columns[2]) and len(set(columns[2])) <= max(20, len(rows) // 10)
    return is_few and len({row[:2] for row in rows}) < len(rows)


def _relation_refusal(found: Assignment, at: int) -> Exception:
    advice = f"Give {found.option(relation=at)} if it is, and {found.option(relation=None)} if not"
    return found.refusal(f"the column {found.table.labels[at]} could be the relation", advice)


def _give_rest_by_place(found: Assignment, unknown: list[int], format: str | None) -> None:
    """After two ends that went by place, a number is the weight and a text may be the relation."""
    source, target = (found.roles[end] for end in ENDS)
    for at in unknown:
        is_next = not any(target < other < at for other in [*found.roles.values(), *unknown])
        role = "weight" if is_numeric(found.sample[at]) else "relation"
        if found.table.names and not is_next:
            if role == "relation" and found.is_open(role) and _tells_edges_apart(found, at):
                raise _relation_refusal(found, at)
            continue
        if role in found.chosen:
            continue
        is_id = found.plain[at].endswith("id") or found.plain[source] in _ROW_IDS
        ids_round_a_word = (
            not found.table.names
            and not is_numeric(found.sample[target])
            and all(cell.isdecimal() for cell in [*found.sample[source], *found.sample[at]])
        )
        if (
            is_next
            and not format
            and found.is_open("relation")
            and (role == "relation" or ids_round_a_word)
        ):
            raise triples_refusal(found, at)
        if role in found.roles or is_id:
            raise unclear_refusal(found, at)
        found.give(role, at)
        found.guessed.add(role)


def triples_refusal(found: Assignment, third: int) -> Exception:
    """Return the error for three columns whose order is not known."""
    first, second = (found.roles[end] for end in ENDS)
    if found.table.is_file and len(found.sample) == 3:
        edges, triples = spell(format="edges"), spell(format="triples")
    else:
        role = "weight" if is_numeric(found.sample[third]) else "relation"
        edges = found.option(source=first, target=second, **{role: third})
        triples = found.option(source=first, relation=second, target=third)
    names = listed(found.table.labels[at] for at in (first, second, third))
    doubt = f"the columns {names} could be two ends and more, or head, relation and tail"
    return found.refusal(doubt, f"Say which with {edges} or {triples}")


def unclear_refusal(found: Assignment, at: int) -> Exception:
    """Return the error for a column that fits no role."""
    advice = f"Name the columns to read, as in {found.option(**found.roles)}"
    if not found.table.names:
        advice += f", and add {spell(end_types=('user', 'item'))} if the ends are of two types"
    return found.refusal(f"it is not clear what column {found.table.labels[at]} holds", advice)


def check_guessed_weights(found: Assignment, edges: EdgeColumns, may_be_triples: bool) -> None:
    """Refuse a column that became the weight by its place, if it looks like something else."""
    weights, at = edges.weights, found.roles["weight"]
    assert weights is not None
    keep, drop = found.option(weight=at), found.option(weight=None)
    if _could_be_times(weights):
        doubt = f"column {found.table.labels[at]} could hold times or weights"
        raise found.refusal(doubt, f"Give {drop} for times, and {keep} for weights")
    if found.table.names or not may_be_triples or np.any(weights != np.trunc(weights)):
        return
    if not all(key.isdecimal() for key in edges.keys[:1000]):
        return
    ends = [np.count_nonzero(np.bincount(end)) for end in (edges.sources, edges.targets)]
    if 2 * ends[1] <= ends[0] and 2 * ends[1] <= len(np.unique(weights)):
        raise triples_refusal(found, at)
    if weights.min() == 0 and 2 <= weights.max() == len(np.unique(weights)) - 1:
        doubt = f"column {at + 1} counts from 0, so it could number relations"
        raise found.refusal(
            doubt, f"Give {found.option(relation=at)} if so, and {keep} for weights"
        )


def _could_be_times(values: Doubles) -> bool:
    """Say whether numbers are years, dates or Unix times, or rise from row to row."""
    low, high = values.min(), values.max()
    are_dates = any(a <= low and high <= b for a, b in [(1800, 2100), (18_000_101, 21_001_231)])
    are_instants = low >= 1e8 and high / 10 < low < 1e20
    steps = np.diff(values)
    return bool(are_dates or are_instants or (np.all(steps >= 0) and np.count_nonzero(steps) >= 20))
