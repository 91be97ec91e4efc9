"""The report, as a user meets it in a browser."""

import io
import json
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

import hine
from hine import Embedding, Graph
from hine.graph.nodes import Nodes
from hine.report import write_report

HOSTILE = [
    "</script><b id=x>",
    "<img id=x src=x>",
    "<!--<script>",
    "$data ${x}",
    "\u2028&amp;é",
    "__proto__",
]


def data_of(path):
    return json.loads(re.search('application/json">(.*?)</script>', Path(path).read_text())[1])


def settle(page):
    page.evaluate(
        "new Promise(done => setTimeout(() => "
        "requestAnimationFrame(() => requestAnimationFrame(done))))"
    )


def texts(page, selector):
    settle(page)
    return page.locator(selector).all_text_contents()


def pixels(page):
    settle(page)
    return page.evaluate("document.getElementById('map').toDataURL()")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def look_up(page, name):
    page.fill("#search", name)
    press(page, "Enter")


def on_screen(page, x, y):
    box = page.locator("#map").bounding_box()
    scale = 0.48 * min(box["width"], box["height"]) / 10000
    return box["x"] + box["width"] / 2 + scale * x, box["y"] + box["height"] / 2 + scale * y


@pytest.fixture
def page(visit, model, library, tmp_path):
    write_report(model, tmp_path / "report.html", labels=library[1])
    return visit(tmp_path / "report.html")


def test_it_opens_on_the_main_types_themes_with_no_diagnostics(page, model, library, tmp_path):
    assert set(texts(page, "#theme-list .name")) == {each.name for each in model.dimensions()}
    assert sum(map(int, texts(page, "#theme-list .value"))) == library[0].node_types["paper"]
    assert texts(page, "#colourings [aria-pressed=true]") == ["Theme"]
    assert "likelihood" not in page.inner_text("body")
    islands = [np.array(theme["island"]) for theme in data_of(tmp_path / "report.html")["themes"]]
    for first, second in combinations(islands, 2):
        assert np.hypot(*(first - second)[:2]) > first[2] + second[2]


def test_a_search_by_keyboard_shows_the_models_own_answers(page, model):
    press(page, "/", *"sigir", "Enter")
    assert texts(page, "#panel h2") == ["SIGIR"]
    explanation, similar = model.explain("SIGIR"), model.similar("SIGIR", 3)
    names, first = texts(page, "#panel .name"), explanation.dimensions[0]
    assert (names[0], names[-3:]) == (first.name, similar.names)
    assert texts(page, "#panel .evidence") == similar.evidence
    press(page, "Tab", "Enter")
    assert texts(page, "#panel h2") == [first.name]
    page.go_back()
    assert texts(page, "#panel h2") == ["SIGIR"]


def test_matches_are_chosen_with_the_arrows(page):
    page.fill("#search", "sig")
    second = texts(page, "#matches .name")[1]
    press(page, "ArrowDown", "Enter")
    assert texts(page, "#panel h2") == [second]
    page.fill("#search", "nothing like it")
    assert texts(page, "#match-note") == ["No match."]


def test_themes_can_be_filtered_and_opened(page):
    page.fill("#panel input", "sigir")
    assert 0 < len(texts(page, "#theme-list .row")) < 8
    before = pixels(page)
    press(page, "Tab", "Enter")
    assert "SIGIR" in texts(page, "#panel .chip")
    assert "Typical papers" in texts(page, "#panel h3")
    assert pixels(page) != before


def test_a_theme_shows_its_course_over_time(visit, tmp_path):
    table = {"tags": [["a", "b"], ["c", "d"]] * 10, "<b id=x>year": [1999, 2004] * 10}
    graph = Graph.from_table(table, columns="tags", attributes="<b id=x>year")
    write_report(hine.HINE(dim=2).fit(graph), tmp_path / "r.html")
    page = visit(tmp_path / "r.html")
    page.click("#theme-list .row:has-text('c, d')")
    assert "Highest in 2004, at 100.0%." in texts(page, "#panel p")
    assert (texts(page, "#panel .axis span"), texts(page, "#x")) == (["1999", "2004"], [])


def test_the_map_answers_the_pointer_and_the_keys(page, tmp_path):
    data = data_of(tmp_path / "report.html")
    page.mouse.click(*on_screen(page, *data["themes"][0]["island"][:2]))
    assert texts(page, "#panel h2") == [data["themes"][0]["name"]]
    xs, ys = data["points"]
    node = int(np.argmax(ys[: data["colourings"][0]["count"]]))
    page.mouse.click(*on_screen(page, xs[node], ys[node]))
    assert texts(page, "#tooltip b") == texts(page, "#panel h2") == [data["names"][node]]
    press(page, "0")
    before = pixels(page)
    press(page, "+", "ArrowLeft")
    assert pixels(page) != before
    press(page, "0")
    assert pixels(page) == before


def test_the_map_can_be_coloured_by_label_or_type(page, library):
    page.click("#colourings button:text('Label')")
    assert set(texts(page, "#legend button")) == set(library[1].values())
    before = pixels(page)
    page.click("#colourings button:text('Type')")
    assert texts(page, "#legend button") == ["paper", "author", "term", "venue"]
    assert pixels(page) != before


def test_names_are_always_text(visit, tmp_path):
    names = HOSTILE
    ring = {"relation_codes": range(6), "relation_names": names}
    model = hine.HINE(dim=2).fit(
        Graph(Nodes(names, [names[0]] * 6, names), range(6), [1, 2, 3, 4, 5, 0], **ring)
    )
    labels = dict(zip(names, names, strict=True))
    write_report(model.rename({0: names[1]}), tmp_path / "r.html", labels=labels, title=names[1])
    page = visit(tmp_path / "r.html")
    assert texts(page, "h1") == [names[1]]
    assert names[1] in texts(page, "#theme-list .name")
    for name in names:
        look_up(page, name)
        assert texts(page, "#panel h2") == [name.strip()]
        assert (len(texts(page, "#panel .evidence")), texts(page, "#x")) == (5, [])
        press(page, "Tab", "Enter")
        assert texts(page, "#x") == []


def test_a_sample_of_plain_vectors_on_a_dark_phone(visit, planted, tmp_path):
    write_report(planted, tmp_path / "r.html", sample=100, include=["On query and join"])
    page = visit(tmp_path / "r.html", width=390, scheme="dark")
    assert "a sample of 100 of the 600 nodes" in texts(page, "#sampling")[0]
    assert texts(page, "#tabs button") == ["Details"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    image = imread(io.BytesIO(page.locator("#map").screenshot()))[..., :3]
    assert np.median(image) < 0.15
    for colour in data_of(tmp_path / "r.html")["colourings"][0]["colours"]:
        assert np.sum(np.abs(image - to_rgb(colour)).max(axis=2) < 0.2) > 50
    look_up(page, "On query and join")
    assert len(texts(page, "#panel .row")) >= 5


def test_one_node_makes_a_page(visit, tmp_path):
    write_report(Embedding([7, 8], [[1], [0]]), tmp_path / "r.html")
    look_up(page := visit(tmp_path / "r.html"), "7")
    assert "No node is like it." in texts(page, "#panel p")


def test_the_command_opens_models_and_vectors(cli, model):
    model.save("model")
    model.embedding_.save("vectors.npz")
    cli("report", "model", "-o", "a.html")
    cli("report", "vectors.npz", "-o", "b.html", "--sample", 50)
    assert (len(data_of("a.html")["themes"]), len(data_of("b.html")["ids"])) == (8, 50)
    assert "default-src 'none'" in Path("a.html").read_text()
    assert "cannot write" in cli("report", "model", "-o", "no/a.html", status=2).stderr
    assert "also uses it" in cli("report", "model", "-o", "model", status=2).stderr
    assert "no node" in cli("report", "model", "-o", "a.html", "--include", "?", status=2).stderr
