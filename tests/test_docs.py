"""Every example of the manual runs: each page's, in order, in an empty folder."""

import gzip
import re
import shlex
from pathlib import Path

import pytest

import hine
from hine.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These pages start from the files of a public dataset.
DATASETS = {"tutorial.md": "vis-papers", "recommendations.md": "movielens-small"}


@pytest.mark.filterwarnings("ignore::hine.errors.HineWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, cli, request):
    text, names = page.read_text("utf-8"), {"__name__": "example"}
    if page.name == "scale.md":
        names["client"] = request.getfixturevalue("client")
    if page.name in DATASETS:
        folder = request.getfixturevalue("shared") / "data" / "as-published" / DATASETS[page.name]
        for path in folder.glob("*.gz"):
            Path(path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    for language, skip, code in re.findall(
        r"^```(python|sh)( skip)?\n(.*?)^```", text, re.M | re.S
    ):
        if language == "python":
            compiled = compile(code, page.name, "exec")
            if not skip:
                exec(compiled, names)
        elif not skip:
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("hine "):
                    cli(*shlex.split(line, comments=True)[1:])


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (name or page.name)
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_reference_names_every_method_and_command():
    text = (ROOT / "docs" / "reference.md").read_text("utf-8")
    wanted = [method.__name__ for method in hine.models.methods().values()]
    wanted += [f"hine {name}" for name in main.list_commands(None)]
    assert [name for name in wanted if f"`{name}" not in text] == []
