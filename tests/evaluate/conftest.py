import shutil

import numpy as np
import pytest

import hine
from hine import Embedding


@pytest.fixture(scope="session")
def planted(library):
    """Vectors that show each node's field through noise."""
    graph, fields = library
    codes = np.unique([fields[node] for node in graph.ids], return_inverse=True)[1]
    noise = np.random.default_rng(0).normal(0, 0.2, (graph.n_nodes, 8))
    return Embedding(graph.nodes, np.eye(8)[codes] + noise)


@pytest.fixture(scope="session")
def chromium():
    """The system's Chromium, which Playwright drives."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("there is no Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def visit(chromium):
    """Opens a file. After the test, the page must have had no error and loaded nothing else."""
    faults, pages = [], []

    def open_page(path, width=1280, scheme="light"):
        page = chromium.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
        pages.append(page)
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.goto(path.as_uri())
        page.on("request", lambda request: faults.append(request.url))
        assert page.evaluate("performance.getEntriesByType('resource').length") == 0
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture(scope="session")
def model(library):
    return hine.HINE(dim=8).fit(library[0])
