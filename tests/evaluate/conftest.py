import shutil

import numpy as np
import pytest

import hine
from chromium_driver import Browser
from hine import Embedding


@pytest.fixture(scope="session")
def planted(library):
    """Vectors that show each node's field through noise."""
    graph, fields = library
    codes = np.unique([fields[node] for node in graph.ids], return_inverse=True)[1]
    noise = np.random.default_rng(0).normal(0, 0.2, (graph.n_nodes, 8))
    return Embedding(graph.nodes, np.eye(8)[codes] + noise)


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    program = shutil.which("chromium")
    if not program:
        pytest.skip("there is no Chromium")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    """Chromium, which after the test must have seen no error and no request but for the page."""
    yield chromium
    chromium.value("null")
    assert not chromium.heard("Runtime.exceptionThrown", "Log.entryAdded")
    urls = [sent["request"]["url"] for sent in chromium.heard("Network.requestWillBeSent")]
    assert [url.partition(":")[0] for url in urls if not url.startswith("data:")] == ["file"]


@pytest.fixture(scope="session")
def model(library):
    return hine.HINE(dim=8).fit(library[0])
