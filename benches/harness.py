"""Runs one measurement in a fresh process, in our environment or in a peer's.

Peers import this package too, so its modules import hine and each peer inside their functions.
"""

from __future__ import annotations

import csv
import gzip
import importlib
import json
import math
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("HINE_DATA", ROOT.parent / "shared" / "data"))
CACHE = Path(os.environ.get("HINE_PEERS", ROOT / "benches" / ".peers"))
PEERS = {
    "common": "gensim==4.4.0 tomotopy==0.14.0 fastnode2vec==0.0.7 polars scipy",
    "pycleora": "pycleora==3.2.1 numpy scipy",
    "implicit": "implicit==0.7.3",
    "grape": "ensmallen==0.8.100 embiggen==0.11.96",
    "pykeen": "pykeen==1.11.1 torch==2.13.0",
}
_ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")


@dataclass
class Row:
    """One figure, the figure that it is compared with, and the target for their ratio."""

    name: str
    unit: str
    ours: float
    peer: str
    theirs: float
    target: float = 1
    lower_is_better: bool = False

    @property
    def ratio(self) -> float:
        """How many times better ours is."""
        pair = (self.theirs, self.ours) if self.lower_is_better else (self.ours, self.theirs)
        return pair[0] / pair[1] if pair[1] else math.inf


@cache
def python_of(peer: str) -> Path:
    """Install a peer from PyPI into its own environment, once, and return its interpreter.

    Peers get Python 3.11, since some of them have no build for the Python that hine needs.
    """
    folder, uv = CACHE / peer, [sys.executable, "-m", "uv", "--quiet"]
    if not (folder / "installed").exists():
        subprocess.run([*uv, "venv", "--clear", "--python", "3.11", folder], check=True)
        subprocess.run([*uv, "pip", "install", "-p", folder, *PEERS[peer].split()], check=True)
        (folder / "installed").touch()
    return folder / "bin" / "python"


def measure(function: Callable[..., Any], *arguments: Any, peer: str | None = None) -> Any:
    """Call `function` in a new process whose libraries have one thread, and return its result."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    environment |= {f"{name}_NUM_THREADS": "1" for name in _ONE_THREAD}
    environment["POLARS_MAX_THREADS"] = "1"
    call = json.dumps([function.__module__, function.__name__, arguments], default=str)
    command = [python_of(peer) if peer else sys.executable, "-m", __name__, call]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{function.__name__} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def one_core() -> None:
    """Confine this process to one core, for work that takes no number of threads. Linux only."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """Return the shortest time that `work` takes."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_gigabytes() -> float:
    """Return the most memory that this process has held."""
    status = Path("/proc/self/status")
    if status.exists():  # On Linux, `getrusage` also counts what the parent held.
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9


def points(name: str, ours: float, peer: str, theirs: float) -> Row:
    """Return a row of two shares, in percent."""
    return Row(name, "%", 100 * ours, peer, 100 * theirs)


def table(dataset: str, name: str = "edges") -> list[list[str]]:
    """Return the rows of one of a dataset's tables, for peers that cannot read it themselves."""
    with gzip.open(DATA / dataset / f"{name}.tsv.gz", "rt", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


def grape_graph(path: Path, **options: Any) -> Any:
    """Return GRAPE's graph of a TSV of edges with no header."""
    from ensmallen import Graph

    return Graph.from_csv(
        edge_path=str(path),
        edge_list_separator="\t",
        edge_list_header=False,
        sources_column_number=0,
        destinations_column_number=1,
        verbose=False,
        **options,
    )


def million_node_file() -> Path:
    """Return a TSV of a synthetic graph of 1M nodes and 10M edges, with text ids, shuffled."""
    path = CACHE / "million.tsv"
    if not path.exists():
        import numpy as np
        import polars

        from hine.datasets import bibliography

        graph, _ = bibliography(1_000_000)
        ids = polars.Series(graph.ids.tolist())
        order = np.random.default_rng(0).permutation(graph.n_edges)
        ends = {"source": ids[graph.sources[order]], "target": ids[graph.targets[order]]}
        CACHE.mkdir(parents=True, exist_ok=True)
        polars.DataFrame(ends).write_csv(path.with_suffix(".part"), separator="\t")
        path.with_suffix(".part").replace(path)
    return path


if __name__ == "__main__":
    module, name, values = json.loads(sys.argv[1])
    print(f"\n{json.dumps(getattr(importlib.import_module(module), name)(*values))}")
