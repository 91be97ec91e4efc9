"""Which column of a table holds what.

One rule decides. A role goes to the column that the user names, or else to one with a usual name.
Only where a single reading fits does it go by place. Otherwise the table is refused, with its
columns and the options that settle it.
"""

from collections.abc import Hashable, Mapping, Sequence

from hine._utils.advice import spell
from hine._utils.text import listed
from hine.errors import InputError, ParameterError
from hine.io.table.base import Table
from hine.io.table.dialect import is_number
from hine.io.table.names import ROLE_NAMES, ROW_NUMBERS, plain

type Chosen = Mapping[str, Hashable]
"""The user's column for some roles, by name or by number from 1. None stands for no column."""

EDGE_ROLES = ("source", "target", "relation", "weight", "source_type", "target_type", "directed")
NODE_ROLES = ("node", "type", "name")
_NOT_FINITE = ("nan", "inf", "-inf", "infinity")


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


def position(table: Table, column: Hashable) -> int:
    """Return the index of a column that is given by name or by number, counted from 1."""
    text = str(column)
    for same in (str, plain):
        found = [at for at, name in enumerate(table.names or ()) if same(name) == same(text)]
        if len(found) > 1:
            raise table.error(f"more than one column is named {text!r}")
        if found:
            return found[0]
    if text.isdecimal() and 1 <= int(text) <= len(table.sample):
        return int(text) - 1
    raise table.error(f"there is no column {text!r}; the columns are {listed(table.labels, 40)}")


class Assignment:
    """A table's roles, as they are handed out.

    Attributes
    ----------
    roles : dict
        The column of each role that has one so far.
    guessed : set of str
        The roles that went by place.
    """

    def __init__(self, table: Table, chosen: Chosen, roles: Sequence[str]) -> None:
        self.table, self.sample, self._order = table, table.sample, roles
        self.plain = [*map(plain, table.names)] if table.names else ["?"] * len(self.sample)
        self.chosen = {role for role in roles if role in chosen}
        given = {role: chosen[role] for role in self.chosen if chosen[role] not in (None, "")}
        self.roles = {role: position(table, column) for role, column in given.items()}
        self.guessed: set[str] = set()

    def is_open(self, role: str) -> bool:
        """Say whether a role has no column, and the user has not said that it has none."""
        return role not in self.roles and role not in self.chosen

    def free(self) -> list[int]:
        """Return the columns that have no role."""
        return [at for at in range(len(self.sample)) if at not in self.roles.values()]

    def named(self, words: str) -> int | None:
        """Return the free column with the first of these names that any has."""
        for word in words.split():
            found = [at for at in self.free() if self.plain[at] == word]
            if len(found) > 1:
                raise self.table.error(f"more than one column is named {word!r}")
            if found:
                return found[0]
        return None

    def give(self, role: str, column: int | None) -> None:
        """Give an open role a column, if there is one."""
        if column is not None and self.is_open(role):
            self.roles[role] = column

    def give_by_name(self, *roles: str) -> None:
        """Give each open role the column with its most usual name."""
        for role in filter(self.is_open, roles):
            self.give(role, self.named(ROLE_NAMES[role]))

    def option(self, **roles: int | None) -> str:
        """Return the option that gives these roles these columns, or none."""
        labels: Sequence[object] = self.table.names or range(1, len(self.sample) + 1)
        return spell(
            columns={
                role: None if at is None else labels[at] or at + 1 for role, at in roles.items()
            }
        )

    def refusal(self, doubt: str, advice: str) -> InputError:
        """Return the error for a table that has more than one reading."""
        found = f"the columns are {listed(self.table.labels, 40)}"
        if not self.table.names:
            found = f"the first row is {listed([cells[0] for cells in self.sample if cells])}"
        return self.table.error(f"{doubt} ({found}). {advice}")

    def finish(self) -> dict[str, int]:
        """Report the roles and the columns that have none, and return the roles in order."""
        roles = {role: self.roles[role] for role in self._order if role in self.roles}
        self.table.describe(roles)
        spare = [at for at in self.free() if not ROW_NUMBERS.fullmatch(self.plain[at])]
        if spare:
            self.table.note(f"ignored the columns {listed(self.table.labels[at] for at in spare)}")
        return roles


def node_roles(table: Table, chosen: Chosen) -> Assignment:
    """Find the columns of a node table."""
    found = Assignment(table, chosen, NODE_ROLES)
    found.give_by_name(*NODE_ROLES)
    if table.names is None and not found.chosen:
        found.roles = dict(zip(NODE_ROLES, found.free(), strict=False))
    if "node" not in found.roles:  # Then ids come first, perhaps under the name "name".
        named = (at for at, name in enumerate(found.plain) if not ROW_NUMBERS.fullmatch(name))
        first = next((at for at in named if at != found.roles.get("type")), 0)
        found.roles = {role: at for role, at in found.roles.items() if at != first}
        found.roles["node"] = first
    return found


def label_roles(table: Table) -> dict[str, int]:
    """Return the columns of a label table's nodes and labels."""
    found = Assignment(table, {}, ("node", "label"))
    found.give_by_name("node", "label")
    free = [at for at in found.free() if not ROW_NUMBERS.fullmatch(found.plain[at])]
    missing = [role for role in ("node", "label") if role not in found.roles]
    free = free if len(free) >= len(missing) else found.free()
    if missing and len(free) != len(missing):
        raise table.error(
            f"a label table needs the columns node and label, not {listed(table.labels)}"
        )
    return found.roles | dict(zip(missing, free, strict=False))
