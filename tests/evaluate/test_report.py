"""The report, as a user meets it in a browser."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import hine
from hine import Embedding, Graph
from hine.graph.nodes import Nodes
from hine.report import write_report

MAP = "document.getElementById('map')"
PIXELS = f"{MAP}.toDataURL()"


def data_of(path):
    return json.loads(re.search('application/json">(.*?)</script>', Path(path).read_text())[1])


@pytest.fixture
def page(browser, model, library, tmp_path):
    write_report(model, tmp_path / "report.html", labels=library[1])
    browser.open(tmp_path / "report.html")
    return browser


def test_a_search_by_keyboard_shows_the_models_own_answers(page, model):
    page.search("sigir")
    page.press("Enter")
    assert page.texts("#panel h2") == ["SIGIR"]
    names, values = page.texts("#panel .name"), page.texts("#panel .value")
    explanation = model.explain("SIGIR")
    first = explanation.dimensions[0]
    assert names[0] == f"#{first.index} {first.name}"
    assert float(values[0][:-1]) == pytest.approx(100 * explanation.shares[0], abs=0.1)
    similar = model.embedding_.most_similar("SIGIR", 2, type="venue")
    assert set(similar.names) <= set(names)
    assert float(values[names.index(similar.names[0])]) == pytest.approx(similar[0][1], abs=1e-3)

    page.press("Tab", "Enter")
    assert page.texts("#panel h2") == [first.name]
    page.value("history.back()")
    page.value("new Promise(done => setTimeout(done, 200))")
    assert page.texts("#panel h2") == ["SIGIR"]


def test_matches_are_chosen_with_the_arrows(page):
    page.search("sig")
    second = page.texts("#matches .name")[1]
    page.press("ArrowDown", "Enter")
    assert page.texts("#panel h2") == [second]
    page.search("nothing like it")
    assert page.texts("#match-note") == ["No match."]


def test_dimensions_can_be_browsed_and_filtered(page):
    page.value("document.querySelectorAll('#tabs button')[1].click()")
    assert len(page.texts("#dimension-list .row")) == 8
    page.value("document.querySelector('#panel input').focus()")
    page.press(*"sigir")
    assert 0 < len(page.texts("#dimension-list .row")) < 8
    before = page.value(PIXELS)
    page.press("Tab", "Enter")
    assert "SIGIR" in page.texts("#panel .name")
    assert page.value(PIXELS) != before


def test_the_map_answers_the_pointer_and_the_keys(page, tmp_path):
    data = data_of(tmp_path / "report.html")
    box = page.value(f"{MAP}.getBoundingClientRect().toJSON()")
    node = int(np.argmax(data["points"][0]))
    scale = 0.46 * min(box["width"], box["height"]) / 10000
    x = box["x"] + box["width"] / 2 + scale * data["points"][0][node] + 5
    y = box["y"] + box["height"] / 2 + scale * data["points"][1][node]
    page.point(x, y)
    assert page.texts("#tooltip b") == [data["names"][node]]
    page.point(x, y, click=True)
    assert page.texts("#panel h2") == [data["names"][node]]

    page.press("0")
    before = page.value(PIXELS)
    page.press("+", "ArrowLeft")
    assert page.value(PIXELS) != before
    page.press("0")
    assert page.value(PIXELS) == before


def test_the_map_is_coloured_by_label_or_type(page, library):
    assert set(page.texts("#legend button")) == set(library[1].values())
    before = page.value(PIXELS)
    page.value("document.querySelector('#colourings button').click()")
    assert page.texts("#legend button") == ["paper", "author", "term", "venue"]
    assert page.value(PIXELS) != before


def test_names_are_always_text(browser, tmp_path):
    names = [
        "</script><b id=x>",
        "<img id=x src=x>",
        "<!--<script>",
        "$data ${x}",
        "\u2028&amp;é",
        "__proto__",
    ]
    graph = Graph(Nodes(names, names, names), range(6), [1, 2, 3, 4, 5, 0])
    labels = dict(zip(names, names, strict=True))
    write_report(hine.HINE(dim=2).fit(graph), tmp_path / "r.html", labels=labels, title=names[1])
    browser.open(tmp_path / "r.html")
    assert browser.texts("h1") == [names[1]]
    for name in names:
        browser.search(name)
        browser.press("Enter")
        assert browser.texts("#panel h2") == [name.strip()]
        browser.press("Tab", "Enter")
        assert browser.texts("#x") == []


def test_a_sample_says_so_and_other_vectors_have_no_dimensions(browser, planted, tmp_path):
    write_report(planted, tmp_path / "r.html", sample=100, include=["On query and join"])
    browser.open(tmp_path / "r.html", width=390, scheme="dark")
    assert "a sample of 100 of the 600 nodes" in browser.texts("#sampling")[0]
    assert browser.texts("#tabs button") == ["Overview"]
    assert browser.value("document.documentElement.scrollWidth") <= 390
    assert browser.value("getComputedStyle(document.body).backgroundColor") == "rgb(18, 22, 29)"
    browser.search("On query and join")
    browser.press("Enter")
    assert len(browser.texts("#panel .row")) >= 5
    assert browser.screenshot().startswith(b"\x89PNG")


def test_one_node_makes_a_page(browser, tmp_path):
    write_report(Embedding([7, 8], [[1], [0]]), tmp_path / "r.html")
    browser.open(tmp_path / "r.html")
    browser.search("7")
    browser.press("Enter")
    assert "No node is like it." in browser.texts("#panel p")


def test_the_command_opens_models_and_vectors(cli, model):
    model.save("model")
    model.embedding_.save("vectors.npz")
    cli("report", "model", "-o", "a.html")
    cli("report", "vectors.npz", "-o", "b.html", "--sample", 50)
    assert (len(data_of("a.html")["dimensions"]), len(data_of("b.html")["ids"])) == (8, 50)
    assert "default-src 'none'" in Path("a.html").read_text()
    assert "cannot write" in cli("report", "model", "-o", "no/a.html", status=2).stderr
    assert "also uses it" in cli("report", "model", "-o", "model", status=2).stderr
    assert "no node" in cli("report", "model", "-o", "a.html", "--include", "?", status=2).stderr
