"""How fast a fitted model answers: beside implicit on gowalla, and from the command line."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benches.harness import DATA, Row, measure, seconds, table


def our_answers() -> dict[str, float]:
    """Return the seconds of the fit, of all users' top 20 with learning, and of single answers."""
    import hine

    graph, model = hine.read_graph(DATA / "gowalla"), hine.HINE(threads=1)
    users, times = graph.ids[graph.types == "user"], {"fit": seconds(lambda: model.fit(graph))}
    times["all"] = seconds(lambda: model.suggest_each(users, "visited", 20))
    for name, ask in {
        "suggest": partial(model.suggest, relation="visited"),
        "similar": model.similar,
    }.items():
        times[name] = median(seconds(partial(ask, user)) for user in users[::100])
    return times


def implicit_answers() -> float:
    import numpy as np
    from implicit.cpu.als import AlternatingLeastSquares
    from scipy.sparse import csr_matrix

    columns = [*zip(*table("gowalla"), strict=True)][:2]
    users, places = (np.unique(column, return_inverse=True)[1] for column in columns)
    visits = csr_matrix((np.ones(len(users), np.float32), (users, places)))
    model = AlternatingLeastSquares(128, iterations=15, num_threads=1, random_state=0)
    fit = seconds(lambda: model.fit(visits, show_progress=False))
    return fit + seconds(lambda: model.recommend(np.arange(visits.shape[0]), visits, N=20))


def save_large_model(path: str) -> None:
    import hine

    hine.HINE().fit(hine.datasets.bibliography(1_000_000)[0]).save(path)


def command(*arguments: object) -> float:
    line = [sys.executable, "-m", "hine", *map(str, arguments)]
    return seconds(lambda: subprocess.run(line, capture_output=True, check=True), 5)


def rows() -> Iterator[Row]:
    ours, theirs = measure(our_answers), measure(implicit_answers, peer="implicit")
    name, peer = "Top 20 for all of gowalla's users", "implicit's fit and recommend"
    yield Row(f"{name}, learning included", "s", ours["all"], peer, theirs, 1, True)
    yield Row(f"{name}, the fit too", "s", ours["all"] + ours["fit"], peer, theirs, 0, True)
    for name in "suggest", "similar":
        yield Row(f"One {name}, once warm", "ms", 1000 * ours[name], "limit", 3, 1, True)
    with tempfile.TemporaryDirectory() as folder:
        measure(save_large_model, model := Path(folder, "large.hine"))
        for name in "explain", "similar":
            took, floor = command(name, model, "p1"), command("--help")
            yield Row(f"hine {name}, 1M graph", "s", took, "hine --help", floor, 1 / 3, True)
