"""Scores as a table that prints, and that saves as CSV or JSON."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hine._utils.display import format_table
from hine._utils.files import PathLike, check_writable, write_whole
from hine._utils.text import as_plain_text
from hine.errors import OutputError, ParameterError
from hine.io.table.writing import csv_lines

type Row = dict[str, Any]
HEADINGS = {
    "micro_f1": "Micro-F1",
    "macro_f1": "Macro-F1",
    "exact_match": "Exact Match",
    "nmi": "NMI",
    "ari": "ARI",
    "recall": "Recall@{k}",
    "ndcg": "NDCG@{k}",
    "popularity_recall": "Popularity's recall",
    "popularity_ndcg": "and NDCG",
    "auc": "AUC",
    "average_precision": "Average precision",
}


def summarise(runs: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Return each metric's mean over the runs, and its standard deviation as ``<metric>_std``."""
    summary: dict[str, float] = {}
    for metric in runs[0]:
        values = [run[metric] for run in runs]
        summary |= {metric: float(np.mean(values)), f"{metric}_std": float(np.std(values))}
    return summary


def grouped(rows: Iterable[Row], column: str) -> dict[Any, list[Row]]:
    """Return the rows that have each value of `column`, in order of appearance."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return groups


def format_cell(row: Row, column: str) -> Any:
    """Return one value as a table shows it: a share in percent, a mean with its spread."""
    if column == "train":
        return f"{100 * row[column]:g}%"
    if f"{column}_std" in row:
        return f"{row[column]:.3f} ± {row[f'{column}_std']:.3f}"
    return row[column]


@dataclass(repr=False)
class Results:
    """The scores of one task. ``pandas.DataFrame(results.rows)`` makes a dataframe of them."""

    title: str
    notes: list[str]
    """What was scored and how, in words."""
    rows: list[Row]
    settings: Row = field(default_factory=dict)
    """What holds for every row, such as the protocol."""

    def row(self, **wanted: Any) -> Row:
        """Return the one row with the given values, as in ``row(train=0.05)["micro_f1"]``.

        Parameters
        ----------
        **wanted
            A value for each of some columns.

        Returns
        -------
        dict
        """
        rows = [row for row in self.rows if wanted.items() <= row.items()]
        if len(rows) != 1:
            columns = ", ".join(self._columns())
            raise ParameterError(f"{len(rows)} rows match {wanted}; the columns are {columns}")
        return rows[0]

    def heading(self, column: str) -> str:
        """Return what a table calls a column.

        Parameters
        ----------
        column : str

        Returns
        -------
        str
        """
        return HEADINGS[column].format(**self.settings) if column in HEADINGS else column

    def _columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row))

    def _tables(self) -> list[str]:
        columns = [column for column in self._columns() if not column.endswith("_std")]
        cells = [[format_cell(row, column) for column in columns] for row in self.rows]
        return [format_table([*map(self.heading, columns)], cells)]

    def __repr__(self) -> str:
        return "\n\n".join(
            ["\n".join(map(as_plain_text, [self.title, *self.notes])), *self._tables()]
        )

    def to_json(self) -> str:
        """Return the title, notes, settings and rows as a JSON object."""
        return json.dumps(vars(self), indent=2) + "\n"

    def to_csv(self) -> str:
        """Return the rows as CSV, each followed by the settings."""
        rows, names = [row | self.settings for row in self.rows], [*self._columns(), *self.settings]
        return "".join(csv_lines({name: [row.get(name) for row in rows] for name in names}))

    @staticmethod
    def check_savable(path: PathLike) -> None:
        """Raise `OutputError` now if `save` could not write `path` later.

        Parameters
        ----------
        path : path
        """
        if Path(path).suffix.lower() not in (".csv", ".json"):
            raise OutputError(f"cannot write {path}: scores are saved as .csv or .json")
        check_writable(path)

    def save(self, path: PathLike) -> None:
        """Write a ``.csv`` or ``.json`` file.

        Parameters
        ----------
        path : path
        """
        self.check_savable(path)
        text = self.to_csv() if Path(path).suffix.lower() == ".csv" else self.to_json()
        with write_whole(path) as draft:
            draft.write_text(text, "utf-8")
