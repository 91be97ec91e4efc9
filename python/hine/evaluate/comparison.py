"""Methods side by side, as in Tables 2 and 3 and Figure 2 of the HINE paper."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from hine import models
from hine._utils.display import format_table, progress
from hine.embedding import Embedding
from hine.errors import HineError, InputError, ParameterError
from hine.evaluate.checks import embedding_of
from hine.evaluate.classify import Classification, Protocol
from hine.evaluate.labelled import Labelled, Missing
from hine.evaluate.links import ALL, describe_split, score_split
from hine.evaluate.results import Results, Row, format_cell, grouped
from hine.evaluate.split import split_links
from hine.graph import Graph
from hine.graph.labels import Labels
from hine.models import Estimator

type Entry = str | Estimator | Embedding
type Entries = Entry | Iterable[Entry] | Mapping[str, Entry] | None


@dataclass(repr=False)
class Comparison(Results):
    """Scores with a row for each `method`, `dim` and training share or relation.

    Each row also has `fit_seconds` and, for each metric, ``<metric>_gain``: the relative gain over
    the best other method of that `dim`, which is negative for all but the best.
    """

    across: str = "train"
    """The column that the printed tables spread from left to right."""
    metrics: tuple[str, ...] = ()
    failures: list[Row] = field(default_factory=list)
    """The `method`, `dim` and `error` of each fit that failed or was refused."""

    def _tables(self) -> list[str]:
        tables = [self._table(metric) for metric in self.metrics if self.rows]
        if self.failures:
            failed = [list(failure.values()) for failure in self.failures]
            tables.append(format_table(["Failed", "dim", "error"], failed))
        return tables

    def _table(self, metric: str) -> str:
        columns = list(dict.fromkeys(format_cell(row, self.across) for row in self.rows))
        lines: list[list[Any]] = []
        for dim, of_dim in grouped(self.rows, "dim").items():
            by_method = grouped(of_dim, "method")
            for name, rows in by_method.items():
                seconds = rows[0]["fit_seconds"]
                name += f" ({rows[0]['score']})" if "score" in rows[0] else ""
                scores = [row[metric] for row in rows]
                lines.append([name, dim, "" if seconds is None else seconds, *scores])
            name, rows = next(iter(by_method.items()))
            if len(by_method) > 1:
                gains = [row[f"{metric}_gain"] for row in rows]
                shown = ["" if gain is None else f"{gain:+.1%}" for gain in gains]
                lines.append([f"  gain of {name}", "", "", *shown])
        if (baseline := f"popularity_{metric}") in rows[0]:
            lines.append(["Popularity", "", "", *(row[baseline] for row in rows)])
        return format_table([self.heading(metric), "dim", "fit (s)", *columns], lines)

    def to_csv(self) -> str:
        """Return the rows as CSV, and after them the failures, which fill an `error` column."""
        return Results(self.title, self.notes, self.rows + self.failures, self.settings).to_csv()


def compare(
    graph: Graph,
    labels: Labels,
    methods: Entries = None,
    *,
    dims: int | Iterable[int] | None = None,
    train: float | Iterable[float] | None = None,
    runs: int = 10,
    protocol: Protocol = "threshold",
    type: str | None = None,
    missing: Missing = "error",
    seed: int = 0,
    threads: int | None = None,
) -> Comparison:
    """Fit each method, and score all by `classification` on the same splits.

    A method that fails or is refused goes into `failures`, and the others still run.

    Parameters
    ----------
    graph : Graph
    labels, train, runs, protocol, type, missing
        As for `classification`.
    methods : list, or mapping from names, optional
        Method names, estimators (which are copied, then fitted) or finished embeddings. By
        default every method, HINE first. The printed gain is the first one's.
    dims : int or list of int, optional
        Fit each method at each of these widths.
    seed, threads : int
        For the scoring, and for the methods that are given by name.

    Returns
    -------
    Comparison
    """
    labelled = Labelled.match(graph.nodes, labels, type, missing)
    task = Classification.plan(labelled, train, runs, protocol, seed)

    def score(fitted: Embedding | Estimator) -> list[Row]:
        return task.score(embedding_of(fitted), threads)

    notes, contestants = task.describe(), _contestants(methods, dims, seed, threads)
    for at, (name, entry) in enumerate(contestants):
        if isinstance(entry, Embedding):
            aligned, absent = labelled.align(entry, graph.nodes, missing)
            contestants[at] = name, aligned
            if absent:
                notes.append(
                    f"{name} lacks {absent:,} labelled nodes, which are scored with zeros."
                )
    comparison = Comparison(
        "Node classification",
        notes,
        [],
        task.settings(),
        metrics=("micro_f1", "macro_f1", "exact_match"),
    )
    return _fill(comparison, graph, contestants, score)


def compare_links(
    graph: Graph,
    methods: Entries = None,
    *,
    dims: int | Iterable[int] | None = None,
    test: float | Graph = 0.1,
    k: int = 20,
    relations: str | Iterable[str] | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Comparison:
    """Fit each method after one `split_links`, and score all by `score_split`. It needs no labels.

    Parameters
    ----------
    graph, methods, dims, seed, threads
        As for `compare`.
    test, relations
        As for `split_links`.
    k : int
        As for `score_split`.

    Returns
    -------
    Comparison
        Each method has whichever of its link scores gives the best mean recall.
    """
    contestants = _contestants(methods, dims, seed, threads)
    if any(isinstance(entry, Embedding) for _, entry in contestants):
        raise InputError(
            "finished vectors have seen the held-out links: split the graph, "
            "fit on its training part, and score that split"
        )
    split = split_links(graph, test, relations=relations, seed=seed)

    def score(fitted: Embedding | Estimator) -> list[Row]:
        rows = [row for row in score_split(fitted, split, k=k).rows if row["relation"] != ALL]
        return max(
            grouped(rows, "score").values(), key=lambda rows: (rows[-1]["recall"], rows[-1]["auc"])
        )

    comparison = Comparison(
        "Link prediction",
        [*describe_split(split), "Each method has the link score that suits it best."],
        [],
        {"test": "given" if isinstance(test, Graph) else float(test), "seed": int(seed), "k": k},
        across="relation",
        metrics=("recall", "ndcg", "auc", "average_precision"),
    )
    return _fill(comparison, split.train, contestants, score)


def default_methods() -> list[str]:
    """Return the name of every method, HINE's first."""
    return sorted(models.methods(), key=lambda name: (name != "hine", name))


def _contestants(
    methods: Entries, dims: int | Iterable[int] | None, seed: int, threads: int | None
) -> list[tuple[str, Estimator | Embedding]]:
    """Return each fit to make, as a name and a checked, unfitted estimator; or finished vectors."""
    if methods is None:
        methods = default_methods()
    elif isinstance(methods, str | Estimator | Embedding):
        methods = [methods]
    named = methods.items() if isinstance(methods, Mapping) else ((None, one) for one in methods)
    widths = list(dict.fromkeys(dims)) if isinstance(dims, Iterable) else [dims]

    entries: dict[str, Estimator | Embedding] = {}
    for name, entry in named:
        if isinstance(entry, str):
            entry = models.method(entry)(seed=seed, threads=threads)
            name = name or type(entry).__name__
        elif not isinstance(entry, Estimator):
            entry, name = embedding_of(entry), name or "vectors"
        name = str(name or repr(entry).removesuffix("()"))
        if name in entries:
            raise ParameterError(f"two methods are called {name!r}: give them distinct names")
        entries[name] = entry
    if not entries or not widths:
        raise ParameterError("there is nothing to compare")

    contestants: list[tuple[str, Estimator | Embedding]] = []
    for width in widths:
        for name, entry in entries.items():
            if isinstance(entry, Estimator):
                changed = {} if width is None else {"dim": width}
                model = type(entry)(**entry.get_params() | changed)
                model.check_params()
                contestants.append((name, model))
            elif width == widths[0]:
                contestants.append((name, entry))
    return contestants


def _fill(
    comparison: Comparison,
    graph: Graph,
    contestants: list[tuple[str, Estimator | Embedding]],
    score: Callable[[Embedding | Estimator], list[Row]],
) -> Comparison:
    with progress("comparing", len(contestants)) as advance:
        while contestants:
            name, entry = contestants.pop(0)  # Only one fitted model is alive at a time.
            head, seconds = {"method": name, "dim": int(entry.dim)}, None
            try:
                if isinstance(entry, Estimator):
                    start = time.perf_counter()
                    entry.fit(graph)
                    seconds = time.perf_counter() - start
                comparison.rows += [head | {"fit_seconds": seconds} | row for row in score(entry)]
            except Exception as error:
                kind = "" if isinstance(error, HineError) else f"{type(error).__name__}: "
                comparison.failures.append(head | {"error": f"{kind}{error}"})
            advance(1)
    for of_dim in grouped(comparison.rows, "dim").values():
        for rivals in grouped(of_dim, comparison.across).values():
            _add_gains(rivals, comparison.metrics)
    return comparison


def _add_gains(rivals: list[Row], metrics: Iterable[str]) -> None:
    for row in rivals:
        for metric in metrics:
            best = max((other[metric] for other in rivals if other is not row), default=0)
            row[f"{metric}_gain"] = row[metric] / best - 1 if best else None
