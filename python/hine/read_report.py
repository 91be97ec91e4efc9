"""The account of how a graph was made from its input."""

from __future__ import annotations

from dataclasses import dataclass, field


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "2 rows"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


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

    def __str__(self) -> str:
        lines = [*self.layouts, *(f"note: {note}" for note in self.notes)]
        return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)
