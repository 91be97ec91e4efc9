"""Fixtures for every test."""

from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from hine.cli import main
from hine.datasets import bibliography

settings.register_profile(
    "quick", max_examples=40, deadline=None, derandomize=True, suppress_health_check=HealthCheck
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of real datasets beside the checkout. Tests that ask for it skip without it."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("there is no ../shared")
    return folder


@pytest.fixture(scope="session")
def library():
    """A small synthetic bibliography, and each node's field."""
    return bibliography(600)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the hine command in an empty folder, checks its status, and returns click's result."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def cluster():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=3, threads_per_worker=1, memory_limit=0, **local
    ) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    """A client of three Dask worker processes on the loopback address."""
    with cluster.get_client() as client:
        client.wait_for_workers(3, timeout=120)
        yield client
