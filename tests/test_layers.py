"""Imports run one way: each part of the package uses only those listed before it."""

import ast
from pathlib import Path

import hine

LAYERS = """_core errors parameters arrays limits files display sparse shards read_report nodes
labels coded tables convert vector_files graph embedding io datasets testing cluster models evaluate
layout plot report cli __init__ __main__""".split()  # noqa: SIM905


def test_imports_run_one_way():
    root, backwards = Path(hine.__file__).parent, []
    for path in root.rglob("*.py"):
        own = LAYERS.index(path.relative_to(root).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "hine":
                used = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                backwards += [(path.name, name) for name in used if LAYERS.index(name) > own]
    assert backwards == []
