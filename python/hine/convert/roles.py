"""Which column of a table holds what: by the user's word, by its name, or by its place."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeAlias

from hine.errors import InputError, ParameterError
from hine.tables import is_number

Chosen: TypeAlias = Mapping[str, Hashable]

# Names are compared in lower case, without spaces or punctuation. Earlier ones win.
_ENDS = {
    "source": "source sourceid sourcenode src srcid from fromid fromnode fromnodeid head headid "
    "subject startid startnode origin",
    "target": "target targetid targetnode dst dstid to toid tonode tonodeid tail tailid "
    "object endid endnode destination dest tgt",
}
_NAMES = {
    **_ENDS,
    "relation": "relation relationtype relationid relationship rel predicate edgetype etype "
    "linktype interaction kind",
    "weight": "weight weights edgeweight",
    "source_type": "sourcetype srctype fromtype headtype subjecttype",
    "target_type": "targettype dsttype totype tailtype objecttype destinationtype",
    "directed": "directed",
    "node": "node nodeid id key vertex entity",
    "type": "type nodetype ntype kind",
    "name": "name nodename label title",
    "label": "label labels class category group topic field community target y",
}
EDGE_ROLES = ("source", "target", "relation", "weight", "source_type", "target_type", "directed")
NODE_ROLES = ("node", "type", "name")
DIRECTIONS = {
    **dict.fromkeys(["directed", "true", "yes", "1"], True),
    **dict.fromkeys(["undirected", "mutual", "false", "no", "0"], False),
}

_LIKE_WEIGHTS = "w wt count rating plays clicks strength freq frequency value score n"
_ROW_NUMBERS = re.compile(r"|unnamed\d+|indexlevel\d+|rowname?s?")
_TIMES = re.compile(r"(unix|date|start|end)?(time|timestamp|date)|year|ts|since|created(at)?")
_UNIX_TIME = re.compile(r"1\d{9}(\d{3})?")
_NOT_FINITE = ("nan", "inf", "-inf", "infinity")
_ADVICE = "--column source=... --column target=... (columns= in Python)"


def plain(name: str) -> str:
    """Return a column's name as it is compared."""
    return re.sub(r"[\W_]", "", name.casefold())


def has_role_name(cells: Sequence[str], role: str) -> bool:
    """Say whether a cell is a usual name for a column with this role."""
    return not set(_NAMES[role].split()).isdisjoint(map(plain, cells))


def is_numeric(cells: Sequence[str]) -> bool:
    """Say whether a column is meant to hold numbers: at least half of its filled cells do."""
    filled = [cell.casefold() for cell in cells if cell]
    numbers = sum(is_number(cell) or cell in _NOT_FINITE for cell in filled)
    return 0 < len(filled) <= 2 * numbers


def check_chosen(chosen: Chosen | None) -> Chosen:
    """Return the user's choice of columns, and refuse roles that do not exist."""
    roles = (*EDGE_ROLES, *NODE_ROLES)
    if not isinstance(chosen, Mapping | None) or not set(chosen or ()) <= set(roles):
        raise ParameterError(f"columns must map some of {', '.join(roles)} to columns: {chosen!r}")
    return chosen or {}


def position(column: Hashable, names: Sequence[str] | None, width: int) -> int:
    """Return the index of a column that is given by name or by number, counted from 1."""
    text = str(column)
    for same in (str, plain) if names else ():
        found = [at for at, name in enumerate(names or ()) if same(name) == same(text)]
        if len(found) > 1:
            raise InputError(f"more than one column is named {text!r}")
        if found:
            return found[0]
    if text.isdecimal() and 1 <= int(text) <= width:
        return int(text) - 1
    listed = ", ".join(names) if names else f"1 to {width}"
    raise InputError(f"there is no column {text!r}; the columns are {listed}")


class _Assignment:
    """Roles as they are handed out. `names` is None for a table with no header."""

    def __init__(
        self,
        names: Sequence[str] | None,
        sample: Sequence[Sequence[str]],
        chosen: Chosen,
        roles: Sequence[str],
    ) -> None:
        self.names, self.sample = names, sample
        self.plain = [plain(name) for name in names] if names else ["?"] * len(sample)
        self.settled = {role for role in roles if role in chosen}
        given = {role: chosen[role] for role in self.settled if chosen[role] not in (None, "")}
        self.roles = {role: position(given[role], names, len(sample)) for role in given}

    def is_open(self, role: str) -> bool:
        return role not in self.roles and role not in self.settled

    def free(self) -> list[int]:
        return [at for at in range(len(self.sample)) if at not in self.roles.values()]

    def named(self, words: str) -> int | None:
        """Return the free column with the first of these names that any has."""
        for word in words.split():
            found = [at for at in self.free() if self.plain[at] == word]
            if len(found) > 1:
                raise InputError(f"more than one column is named {word!r}")
            if found:
                return found[0]
        return None

    def give(self, role: str, column: int | None) -> None:
        if column is not None and self.is_open(role):
            self.roles[role] = column

    def in_order(self, roles: Sequence[str]) -> dict[str, int]:
        return {role: self.roles[role] for role in roles if role in self.roles}


def edge_roles(
    names: Sequence[str] | None,
    sample: Sequence[Sequence[str]],
    chosen: Chosen,
    format: str | None = None,
) -> dict[str, int]:
    """Return the column of each role that an edge table has.

    Parameters
    ----------
    sample : lists of str
        The first cells of each column.
    format : {"edges", "triples"}, optional
        The order of columns whose names do not tell.
    """
    table = _Assignment(names, sample, chosen, EDGE_ROLES)
    _give_named_ends(table)
    for role in EDGE_ROLES[2:]:
        if table.is_open(role):
            table.give(role, table.named(_NAMES[role]))
    if (at := table.named(_LIKE_WEIGHTS)) is not None and is_numeric(sample[at]):
        could_be_an_end = at < 2 and (len(table.plain[at]) < 3 or len(table.free()) < 3)
        table.give("weight", None if could_be_an_end and table.is_open("source") else at)
    if "source" not in table.roles or "target" not in table.roles:
        _give_by_place(table, format)
    # Gephi's Type says whether an edge is directed, and its Label may name the relation.
    if (at := table.named("type")) is not None:
        is_direction = {cell.casefold() for cell in sample[at]} <= {"directed", "undirected"}
        table.give("directed" if is_direction else "relation", at)
    if (at := table.named("label")) is not None and all(sample[at]):
        is_few = len(set(sample[at])) <= max(20, len(sample[at]) // 2)
        table.give("relation", at if is_few and not is_numeric(sample[at]) else None)
    return table.in_order(EDGE_ROLES)


def _give_named_ends(table: _Assignment) -> None:
    """Prefer names that belong together: in head, tail, source the last is not an end."""
    for pair in zip(*(names.split() for names in _ENDS.values()), strict=False):
        if table.is_open("source") and table.is_open("target") and set(pair) <= set(table.plain):
            for role, name in zip(_ENDS, pair, strict=True):
                table.give(role, table.named(name))
    found = {role: table.named(names) for role, names in _ENDS.items() if table.is_open(role)}
    if None not in found.values() or len(table.free()) == 2:
        for role, column in found.items():
            table.give(role, column)


def _give_by_place(table: _Assignment, format: str | None) -> None:
    """Give out the columns that names did not explain: source, target, then weight or relation."""
    wanted = ["source", "relation", "target"] if format == "triples" else ["source", "target"]
    wanted = [role for role in wanted if role not in table.roles]
    free, before = table.free(), dict(table.roles)
    for is_aside in (
        lambda at: not any(table.sample[at]),
        lambda at: _ROW_NUMBERS.fullmatch(table.plain[at]),
        lambda at: at > 1 and (_TIMES.fullmatch(table.plain[at]) or table.plain[at] == "type"),
    ):
        if len(rest := [at for at in free if not is_aside(at)]) >= len(wanted):
            free = rest
    if len(free) < len(wanted):
        raise InputError(
            f"it needs columns for the {' and the '.join(wanted)}, and has {len(table.sample)} in "
            "all; if the delimiter was mistaken, name it with --delimiter"
        )
    table.roles |= dict(zip(wanted, free, strict=False))
    extra = free[len(wanted) :]
    if table.names:  # Under a header, only the very next column is taken on trust.
        extra = [at for at in extra[:1] if not set(range(free[0], at)) & {*before.values()}]
    if not extra or table.settled:
        return
    if format is None and _could_be_triples(table, free):
        raise InputError(
            "the columns could be source, target, relation or head, relation, tail: "
            f"say which with --format edges or --format triples, or use {_ADVICE}"
        )
    has_row_ids = table.plain[free[0]] in ("id", "index", "x", "edgeid")
    for at in extra:
        role = "weight" if is_numeric(table.sample[at]) else "relation"
        is_id_or_time = table.plain[at].endswith("id") or (
            all(map(_UNIX_TIME.fullmatch, table.sample[at]))
        )
        if role in table.roles or has_row_ids or (role == "weight" and is_id_or_time):
            raise InputError(
                f"it is not clear what column {table.names[at] if table.names else at + 1} of "
                f"{len(table.sample)} holds: name the columns to read with {_ADVICE}, and any "
                "weight or relation; or give --format adjlist for an adjacency list"
            )
        table.roles[role] = at


def _could_be_triples(table: _Assignment, free: list[int]) -> bool:
    """Say whether the third column could hold ids, as the first does."""
    if len(free) < 3 or "relation" in table.roles:
        return False
    first, second, third = (table.sample[at] for at in free[:3])
    whole_numbers = all(cell.isdecimal() for cell in [*first, *third])
    return not is_numeric(third) or (whole_numbers and not table.names and not is_numeric(second))


def node_roles(
    names: Sequence[str] | None, sample: Sequence[Sequence[str]], chosen: Chosen
) -> dict[str, int]:
    """Return the column of each role that a node table has."""
    table = _Assignment(names, sample, chosen, NODE_ROLES)
    for role in NODE_ROLES:
        if table.is_open(role):
            table.give(role, table.named(_NAMES[role]))
    if names is None and not table.settled:
        table.roles = dict(zip(NODE_ROLES, table.free(), strict=False))
    if "node" not in table.roles:  # Then ids come first, perhaps under the name "name".
        named = (at for at, name in enumerate(table.plain) if not _ROW_NUMBERS.fullmatch(name))
        first = next((at for at in named if at != table.roles.get("type")), 0)
        table.roles = {role: at for role, at in table.roles.items() if at != first}
        table.roles["node"] = first
    return table.in_order(NODE_ROLES)


def label_roles(names: Sequence[str]) -> dict[str, int]:
    """Return the columns of a label table's nodes and labels."""
    table = _Assignment(names, [[] for _ in names], {}, ())
    for role in ("node", "label"):
        table.give(role, table.named(_NAMES[role]))
    free = [at for at in table.free() if not _ROW_NUMBERS.fullmatch(table.plain[at])]
    missing = [role for role in ("node", "label") if role not in table.roles]
    free = free if len(free) >= len(missing) else table.free()
    if missing and len(free) != len(missing):
        raise InputError(f"a label table needs the columns node and label, not {', '.join(names)}")
    return table.roles | dict(zip(missing, free, strict=False))


def unused(roles: Mapping[str, int], names: Sequence[str] | None, width: int) -> list[str]:
    """Return the names, or numbers, of the columns that have no role. Row numbers do not count."""
    names = names or [str(at + 1) for at in range(width)]
    spare = (name for at, name in enumerate(names) if at not in roles.values())
    return [name for name in spare if not _ROW_NUMBERS.fullmatch(plain(name))]
