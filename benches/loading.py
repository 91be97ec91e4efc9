"""From a file to a matrix that is ready to train, from vectors to a file, and start-up time."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benches.harness import Row, measure, million_node_file, one_core, peak_gigabytes, seconds

_VECTORS = 50_000


def load_with_hine(path: str) -> tuple[float, float]:
    """Read the file, merge repeats, and build the symmetric adjacency matrix."""
    import hine
    from hine.models.weights import adjacency

    one_core()
    taken = seconds(lambda: adjacency(hine._core.ThreadPool(), hine.read_graph(path), None), 3)
    return taken, peak_gigabytes()


def load_with_polars(path: str) -> tuple[float, float]:
    """The same work, with ids numbered by polars' categories."""
    import numpy as np
    import polars
    from scipy import sparse

    def load() -> None:
        table = polars.read_csv(path, separator="\t", schema_overrides=[polars.Categorical] * 2)
        sources, targets = (column.to_physical().to_numpy() for column in table)
        count = int(max(sources.max(), targets.max())) + 1
        entries = np.ones(len(table), np.float32), (sources, targets)
        matrix = sparse.csr_array(entries, shape=(count, count))
        matrix + matrix.T

    return seconds(load, 3), peak_gigabytes()


def text_speeds(library: str) -> tuple[float, float]:
    """Return the vectors written, and read, each second as word2vec text."""
    import numpy as np

    one_core()
    ids = [f"n{row}" for row in range(_VECTORS)]
    vectors = np.random.default_rng(0).standard_normal((_VECTORS, 128), np.float32)
    if library == "hine":
        import hine

        write, read = hine.Embedding(ids, vectors).save, hine.read_embedding
    else:
        from gensim.models import KeyedVectors

        table = KeyedVectors(128)
        table.add_vectors(ids, vectors)
        write, read = table.save_word2vec_format, KeyedVectors.load_word2vec_format
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "vectors.txt"))
        return _VECTORS / seconds(lambda: write(path)), _VECTORS / seconds(lambda: read(path))


def start_up(*arguments: str) -> float:
    """Return the time that a new interpreter takes to run with these arguments."""
    command = [sys.executable, *arguments]
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True), repeats=7)


def rows() -> Iterator[Row]:
    path = million_node_file()
    time, memory = measure(load_with_hine, path)
    their_time, _ = measure(load_with_polars, path, peer="common")
    work = "Load the 1M graph from a TSV"
    yield Row(work, "s", time, "polars + scipy", their_time, 3, lower_is_better=True)
    yield Row(f"{work}: peak memory", "GB", memory, "the limit", 0.7, lower_is_better=True)

    speeds = measure(text_speeds, "hine"), measure(text_speeds, "gensim", peer="common")
    for verb, ours, theirs in zip(["Write", "Read"], *speeds, strict=True):
        yield Row(f"{verb} word2vec text", "vectors/s", ours, "gensim", theirs, 2)

    peer = start_up("-c", "import scipy.sparse")
    starts = {"hine --help": ["-m", "hine", "--help"], "import hine": ["-c", "import hine"]}
    for name, arguments in starts.items():
        ours = start_up(*arguments)
        yield Row(name, "s", ours, "import scipy.sparse", peer, 1 / 1.5, lower_is_better=True)
