"""Speed of the translation models and of filtered ranking, on WN18RR.

Every fit is timed whole, set-up included. PyKEEN trains for one epoch, and its TransR on a sample.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benches.harness import DATA, Row, grape_graph, measure, seconds, table

DATASET = "wn18rr"


def our_triples(method: str, epochs: int, negatives: int) -> float:
    """Return triples a second."""
    import hine

    graph = hine.read_graph(DATA / DATASET)
    model = getattr(hine, method)(epochs=epochs, negatives=negatives, threads=1)
    return epochs * graph.n_edges / seconds(lambda: model.fit(graph), repeats=2)


def grape_triples(epochs: int) -> float:
    from embiggen.embedders.ensmallen_embedders import TransEEnsmallen

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "train.tsv")
        path.write_text("".join("\t".join(row) + "\n" for row in table(DATASET, "train")))
        graph = grape_graph(path, directed=True, edge_list_edge_types_column_number=2)
    model = TransEEnsmallen(embedding_size=128, epochs=epochs, verbose=False)
    time = seconds(lambda: model.fit_transform(graph, return_dataframe=False))
    return epochs * graph.get_number_of_directed_edges() / time


def pykeen_triples(method: str, sample: int, batch: int) -> float:
    import numpy as np
    from pykeen import models
    from pykeen.training import SLCWATrainingLoop
    from pykeen.triples import TriplesFactory

    triples = TriplesFactory.from_labeled_triples(np.array(table(DATASET, "train"))[:, [0, 2, 1]])
    triples = triples.clone_and_exchange_triples(triples.mapped_triples[:sample])
    widths = {"embedding_dim": 128} | ({"relation_dim": 128} if method == "TransR" else {})
    model = getattr(models, method)(triples_factory=triples, random_seed=0, **widths)
    loop = SLCWATrainingLoop(model=model, triples_factory=triples)
    time = seconds(lambda: loop.train(triples, num_epochs=1, batch_size=batch, use_tqdm=False))
    return triples.num_triples / time


def ranking_seconds() -> tuple[float, float]:
    """Return the time of filtered ranking, and that of `cdist` for its distances alone."""
    import numpy as np
    from scipy.spatial.distance import cdist

    import hine
    from hine.evaluate import rank_triples

    splits = ("train", "valid", "test")
    train, valid, test = (hine.read_graph(DATA / DATASET / f"{split}.tsv.gz") for split in splits)
    model = hine.TransE(epochs=2).fit(train)
    ours = seconds(lambda: rank_triples(model, test, known=valid, threads=1), repeats=2)
    vectors = model.embedding_.vectors.astype(np.float64)
    blocks = np.array_split(vectors[: rank_triples(model, test).ranks.size], 16)
    return ours, seconds(lambda: [cdist(block, vectors, "cityblock").min() for block in blocks])


def rows() -> Iterator[Row]:
    unit = "triples/s"
    ours, theirs = measure(our_triples, "TransE", 100, 1), measure(grape_triples, 20, peer="grape")
    yield Row("TransE, 1 negative", unit, ours, "GRAPE", theirs, 10)
    for method, epochs, work, target in (
        ("TransH", 50, (10**5, 4096), 100),
        ("TransR", 5, (8192, 256), 100),
    ):
        ours = measure(our_triples, method, epochs, 1)
        theirs = measure(pykeen_triples, method, *work, peer="pykeen")
        yield Row(f"{method}, 1 negative", unit, ours, "PyKEEN", theirs, target)
    ours, theirs = measure(ranking_seconds)
    yield Row("Filtered ranking", "s", ours, "scipy cdist", theirs, 20, lower_is_better=True)
