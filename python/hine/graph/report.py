"""The account of how a graph was made from its input."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from unicodedata import normalize

from hine._utils.text import as_plain_text


@dataclass
class ReadReport:
    """How the input was read, and everything that was merged, dropped, skipped or added.

    Attributes
    ----------
    layouts : list of str
        Each file's format, delimiter, header and columns.
    notes : list of str
        Each way in which the graph differs from the rows as they stand. Each is also a warning.
    directed_by_user : bool
        Whether the reader was told to read some relations one way.
    """

    layouts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    directed_by_user: bool = False

    def __str__(self) -> str:
        return "\n".join(map(as_plain_text, [*self.layouts, *(f"note: {n}" for n in self.notes)]))


def look_alikes(names: Iterable[object]) -> list[str]:
    """Note the first two names that differ only in case, accents' form or a full stop."""
    seen: dict[str, object] = {}
    for name in names:
        other = seen.setdefault(normalize("NFKC", str(name)).casefold().strip(". "), name)
        if other != name:
            return [f"kept {other!r} and {name!r} apart, though they look alike"]
    return []
