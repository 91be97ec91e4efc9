"""Imports run one way: each part of the package uses only those listed before it."""

import ast
from pathlib import Path

import hine

ROOT = Path(hine.__file__).parent
LAYERS = [
    {"_core", "_utils", "errors"},
    {"graph"},
    {"embedding"},
    {"io"},
    {"retrieval", "datasets", "testing"},
    {"models"},
    {"cluster"},
    {"evaluate"},
    {"plot", "report"},
    {"cli"},
    {"__init__", "__main__"},
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names}
# Their methods such as `save` and `from_table` import `io` when they are called.
FRONTS = {"graph/graph.py", "embedding/embedding.py", "embedding/rankings.py"}


def imports():
    """Yield each file, each part of hine that it imports, and whether it does so at the top."""
    for path in ROOT.rglob("*.py"):
        tree = ast.parse(path.read_text("utf-8"))
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "hine":
                for part in node.module.split(".")[1:2] or [alias.name for alias in node.names]:
                    yield path.relative_to(ROOT), part, node in tree.body


def test_imports_run_one_way():
    backwards = [
        (path.as_posix(), part)
        for path, part, at_top in imports()
        if LEVELS[part] > LEVELS[path.parts[0].removesuffix(".py")]
        if at_top or part != "io" or path.as_posix() not in FRONTS
    ]
    assert backwards == []


def test_only_the_cluster_knows_dask():
    pattern = "import distributed", "from distributed", "import dask", "from dask"
    users = {
        path.relative_to(ROOT).parts[0]
        for path in ROOT.rglob("*.py")
        if any(each in path.read_text("utf-8") for each in pattern)
    }
    assert users == {"cluster"}
