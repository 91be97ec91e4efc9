"""The account of how a graph was made from its input."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from unicodedata import normalize


@dataclass
class ReadReport:
    """How the input was read, and everything that was merged, dropped, skipped or added.

    Attributes
    ----------
    layouts : list of str
        Each file's format, delimiter, header and columns.
    notes : list of str
        Each way in which the graph differs from the rows as they stand.
    """

    layouts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def note_look_alikes(self, names: Iterable[str]) -> None:
        """Note the first two names that differ only in case, accents' encoding or a full stop."""
        seen: dict[str, str] = {}
        for name in names:
            other = seen.setdefault(normalize("NFKC", str(name)).casefold().strip(". "), name)
            if other != name:
                self.notes.append(f"kept {other!r} and {name!r} apart, though they look alike")
                return

    def __str__(self) -> str:
        lines = [*self.layouts, *(f"note: {note}" for note in self.notes)]
        return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)
