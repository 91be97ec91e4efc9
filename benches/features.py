"""Prints the seconds that each feature takes, through Python and through the command line.

Run ``python -m benches.features [GRAPH ...]``. A graph is a dataset's name, a folder, or a number
of synthetic nodes. Methods other than HINE get a small budget, since their time is in proportion
to it and other groups measure their rates; ``--no-methods`` leaves them out.
"""

from __future__ import annotations

import contextlib
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np

from benches.harness import DATA, peak_gigabytes, seconds

_BRIEF = {"walks": 1, "epochs": 2, "samples": 10**6, "steps": 2}


def features(folder: Path, methods: bool) -> Iterator[tuple[str, Callable[[], object], list]]:
    """Yield each feature's name, its Python form, and the arguments of its command, if any."""
    import hine

    yield "read_graph, info", lambda: hine.read_graph(folder), ["info", folder]
    graph, model = hine.read_graph(folder), hine.HINE()
    yield "HINE", lambda: model.fit(graph), ["embed", folder, "-o", "v.npz"] if methods else []
    for name, method in hine.models.methods().items() if methods else ():
        brief = {key: value for key, value in _BRIEF.items() if key in method.parameters}
        options = [text for key, value in brief.items() for text in (f"--{key}", value)]
        if method is not hine.HINE:
            command = ["embed", folder, "-o", "v.npz", "--method", name, *options]
            yield f"{method.__name__}, brief", partial(method(**brief).fit, graph), command
    yield "save", lambda: model.save("m.hine"), []
    yield "load", lambda: hine.load("m.hine"), []
    vectors, node = model.embedding_, graph.ids[graph.sources[0]]
    relation = graph.relation_names[graph.relation_codes[0]]
    for suffix in ("npz", "parquet", "txt"):
        yield f"Embedding.save, {suffix}", lambda s=suffix: vectors.save(f"v.{s}"), []
        yield f"read_embedding, {suffix}", lambda s=suffix: hine.read_embedding(f"v.{s}"), []
    yield "explain", lambda: str(model.explain(node)), ["explain", "m.hine", node]
    yield "dimensions", lambda: str(model.dimensions()), ["explain", "m.hine"]
    yield "most_similar", lambda: vectors.most_similar(node), ["similar", "v.npz", node]
    yield "1,000 of those", lambda: vectors.most_similar_each(graph.ids[:1000]), []
    askers = graph.ids[np.unique(graph.sources[graph.relation_codes == graph.relation_codes[0]])]
    similar, suggest = partial(model.similar, node), partial(model.suggest, node, relation)
    yield "similar, the first", lambda: str(similar()), ["similar", "m.hine", node]
    yield "similar, the next", lambda: model.similar(askers[-1]), []
    yield "1,000 of those", lambda: model.similar_each(askers[:1000]), []
    yield "suggest, the first", lambda: str(suggest()), ["suggest", "m.hine", node, relation]
    yield "suggest, the next", lambda: model.suggest(askers[-1], relation), []
    yield "1,000 of those", lambda: model.suggest_each(askers[:1000], relation), []
    each = partial(model.suggest_each, askers[:1000], relation, evidence=True)
    yield "The same with evidence", each, []
    yield "assignments", model.assignments, ["assignments", "m.hine", "-o", "a.parquet"]
    yield "outliers", model.outliers, ["themes", "outliers", "m.hine"]
    yield "near_duplicates", model.near_duplicates, ["themes", "duplicates", "m.hine"]
    kinds = {"source_types": "new", "target_types": graph.types[:100]}
    new = hine.Graph.from_edges([f"new{at}" for at in range(100)], graph.ids[:100], **kinds)
    new.save("new")
    yield "transform", lambda: model.transform(new), ["infer", "m.hine", "new", "-o", "n.npz"]
    yield "extend", lambda: model.extend(new), []
    yield "union", lambda: graph.union(new), []
    yield "subgraph", lambda: graph.subgraph(min_degree=3), []
    yield "to_scipy", graph.to_scipy, []
    yield "Graph.save", lambda: graph.save("copy"), []
    pairs = graph.ids[graph.sources].tolist(), graph.ids[graph.targets].tolist()
    yield "from_edges, lists", lambda: hine.Graph.from_edges(*pairs), []
    yield "split_links", lambda: hine.evaluate.split_links(graph), []
    some = graph.select(edges=np.arange(graph.n_edges) % (graph.n_edges // 1000 + 1) == 0)
    yield "score_edges of 1,000, the first time", lambda: model.score_edges(some), []
    yield "The same again", lambda: model.score_edges(some), []
    parity = (graph.degrees()[:5000] % 2).astype(str)
    labels = dict(zip(graph.ids[:5000], graph.types[:5000] + parity, strict=True))
    Path("labels.csv").write_text("node,label\n" + "".join(f"{a},{b}\n" for a, b in labels.items()))
    command = ["evaluate", "m.hine", "--labels", "labels.csv", "--train", "0.1"]
    yield "classification", lambda: hine.evaluate.classification(model, labels, train=0.1), command
    command = ["evaluate", "cluster", "m.hine", "--labels", "labels.csv"]
    yield "clustering", lambda: hine.evaluate.clustering(model, labels), command
    guided = hine.HINE()
    yield "HINE with those labels", lambda: guided.fit(graph, labels), []
    yield "predict", guided.predict, []
    yield "node_map", lambda: hine.plot.node_map(model).save("map.png"), []
    yield (
        "report",
        lambda: hine.report.write_report(model, "r.html"),
        ["report", "m.hine", "-o", "r.html"],
    )


@click.command()
@click.argument("graphs", nargs=-1)
@click.option("--methods/--no-methods", default=True)
def main(graphs: tuple[str, ...], methods: bool) -> None:
    """Time every feature."""
    import hine

    for name in graphs or ("100", "lastfm", "dbis"):
        folder = (DATA / name if (DATA / name).is_dir() else Path(name)).resolve()
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            if name.isdecimal():
                hine.datasets.bibliography(int(name))[0].save(folder := Path("graph"))
            click.echo(f"\n| {name} | Python | Command | Peak GB |\n|---|--:|--:|--:|")
            for feature, work, arguments in features(folder, methods):
                command = [sys.executable, "-m", "hine", *map(str, arguments)]
                run = partial(subprocess.run, command, capture_output=True, check=True)
                try:
                    times = f"{seconds(work):.3f}", f"{seconds(run):.3f}" if arguments else ""
                except hine.errors.TooLargeError as error:
                    times = "refused", str(error)
                click.echo(f"| {feature} | {' | '.join(times)} | {peak_gigabytes():.2f} |")


if __name__ == "__main__":
    main()
