import pytest

import hine


@pytest.fixture
def read(tmp_path):
    """Writes text as a file, and reads it as a graph."""

    def run(text, name="g.txt", nodes=None, **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        if nodes is not None:
            (tmp_path / "n.txt").write_bytes(nodes.encode())
        return hine.read_graph(tmp_path / name, nodes and tmp_path / "n.txt", **options)

    return run
