"""LINE against GRAPE, and the walk methods against gensim and fastnode2vec.

Rates are per second on one thread, with 128 dimensions. gensim is timed on a sample of our walks
(3,000 of blogcatalog's, 30,000 of the 1M graph's), without its vocabulary pass or the walking,
while ours include everything. On the 1M graph we take one walk from each node and not ten, and
LINE draws 200 million samples, an eighth of its default.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benches.harness import DATA, Row, grape_graph, measure, million_node_file, seconds

LENGTH = 80


def export(source: str, folder: str, walks: int) -> None:
    """Write the graph, and a sample of its walks, in forms that load quickly."""
    import pickle

    import numpy as np

    import hine

    graph = hine.read_graph(source)
    Path(folder, "graph.pickle").write_bytes(pickle.dumps(graph))
    np.save(Path(folder, "edges.npy"), np.stack([graph.sources, graph.targets]))
    for q in 1, 4:
        sample = hine.Node2Vec(walks=1, length=LENGTH, q=q).random_walks(graph)[:walks]
        np.save(Path(folder, f"walks{q}.npy"), sample)


def _graph(folder: str):
    import pickle

    return pickle.loads(Path(folder, "graph.pickle").read_bytes())


def fit_seconds(folder: str, method: str, parameters: dict) -> float:
    import hine

    graph, model = _graph(folder), getattr(hine, method)(**{"threads": 1} | parameters)
    return seconds(lambda: model.fit(graph))


def our_steps(folder: str) -> float:
    import numpy as np

    from hine import _core
    from hine.models.weights import adjacency

    workers, graph = _core.ThreadPool(1), _graph(folder)
    walker = _core.skipgram.Walker(workers, adjacency(workers, graph, None), 1, 4)
    starts = np.random.default_rng(0).integers(graph.n_nodes, size=50_000, dtype=np.uint32)
    return (
        len(starts) * (LENGTH - 1) / seconds(lambda: walker.walks(workers, starts, LENGTH, [0]), 2)
    )


def fastnode2vec_steps(folder: str) -> float:
    """Time its compiled walk in a compiled loop."""
    import numba
    import numpy as np
    from fastnode2vec.graph import _random_walk
    from scipy.sparse import csr_matrix

    ends = np.load(Path(folder, "edges.npy"))
    ends = np.hstack([ends, ends[::-1]])
    matrix = csr_matrix((np.ones(ends.shape[1], bool), tuple(ends)))
    matrix.sort_indices()

    @numba.njit
    def walk(offsets, columns, starts):
        return sum([_random_walk(offsets, columns, LENGTH, 1.0, 4.0, t)[-1] for t in starts])

    starts = np.random.default_rng(0).choice(np.flatnonzero(np.diff(matrix.indptr)), 20_000)
    time = seconds(lambda: walk(matrix.indptr, matrix.indices, starts), 2)
    return len(starts) * (LENGTH - 1) / time


def gensim_tokens(folder: str, q: int) -> float:
    import numpy as np
    from gensim.models import Word2Vec

    walks = np.load(Path(folder, f"walks{q}.npy")).astype(str).tolist()
    model = Word2Vec(vector_size=128, window=10, negative=5, sg=1, min_count=0, workers=1)
    model.build_vocab(walks)
    time = seconds(lambda: model.train(walks, total_examples=len(walks), epochs=1))
    return len(walks) * LENGTH / time


def grape_samples(folder: str, epochs: int) -> float:
    """Return positives a second. An epoch has a sample for each entry, and half are positive."""
    import numpy as np
    import pandas
    from embiggen.embedders.ensmallen_embedders import SecondOrderLINEEnsmallen

    ends, path = np.load(Path(folder, "edges.npy")), Path(folder, "edges.tsv")
    pandas.DataFrame(ends.T).to_csv(path, sep="\t", header=False, index=False)
    graph = grape_graph(path, directed=False)
    model = SecondOrderLINEEnsmallen(embedding_size=128, epochs=epochs, verbose=False)
    time = seconds(lambda: model.fit_transform(graph, return_dataframe=False))
    return epochs * graph.get_number_of_directed_edges() / 2 / time


def _line_rows(name: str, folder: str, large: bool) -> Iterator[Row]:
    samples = 10**8 * (2 if large else 1)
    theirs = measure(grape_samples, folder, 1 if large else 20, peer="grape")
    for schedule in "blocks", "async":
        parameters = {"order": 2, "samples": samples, "schedule": schedule}
        ours = samples / measure(fit_seconds, folder, "LINE", parameters)
        yield Row(
            f"LINE, {schedule}, {name}", "samples/s", ours, "GRAPE", theirs, 20 if large else 10
        )


def _walk_rows(name: str, folder: str, large: bool) -> Iterator[Row]:
    walks, nodes = 1 if large else 10, _graph(folder).n_nodes
    for method, bias in ("DeepWalk", {}), ("Node2Vec", {"q": 4}):
        theirs = measure(gensim_tokens, folder, bias.get("q", 1), peer="common")
        target = 20 if large else 10
        for schedule in "blocks", "async":
            parameters = {"walks": walks, "schedule": schedule} | bias
            ours = walks * nodes * LENGTH / measure(fit_seconds, folder, method, parameters)
            yield Row(f"{method}, {schedule}, {name}", "tokens/s", ours, "gensim", theirs, target)
    theirs = measure(fastnode2vec_steps, folder, peer="common")
    ours = measure(our_steps, folder)
    yield Row(f"node2vec walking, {name}", "steps/s", ours, "fastnode2vec", theirs, 3)


def rows() -> Iterator[Row]:
    for name, source in ("blogcatalog", DATA / "blogcatalog"), ("1M graph", million_node_file()):
        large = name != "blogcatalog"
        with TemporaryDirectory() as folder:
            measure(export, source, folder, 30_000 if large else 3000)
            yield from _line_rows(name, folder, large)
            yield from _walk_rows(name, folder, large)
