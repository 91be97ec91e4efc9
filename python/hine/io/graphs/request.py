"""What the user asked of one call to a reader of graphs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hine.graph.report import ReadReport
from hine.io.table import TextOptions
from hine.io.table.roles import Chosen


@dataclass(frozen=True)
class Request:
    """The options that every reader may need, and the report that each adds to.

    Attributes
    ----------
    end_types : tuple of str
        The types of the sources and of the targets, where the table has no column for them.
    is_split : bool
        Whether the file is named as a knowledge graph's splits are.
    constants : mapping
        The columns that the names of a file's folders give.
    """

    text: TextOptions = field(default_factory=TextOptions)
    columns: Chosen = field(default_factory=dict)
    format: str | None = None
    end_types: tuple[str | None, ...] = ()
    is_split: bool = False
    constants: Mapping[str, str | None] = field(default_factory=dict)
    report: ReadReport = field(default_factory=ReadReport)
