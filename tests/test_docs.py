"""Every example of the manual runs: each page's, in order, in an empty folder."""

import re
import shlex
from pathlib import Path

import pytest

import hine
from hine.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, cli, request):
    text, names = page.read_text("utf-8"), {"__name__": "example"}
    if page.name == "scale.md":
        names["client"] = request.getfixturevalue("client")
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
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_reference_names_every_method_and_command():
    text = (ROOT / "docs" / "reference.md").read_text("utf-8")
    wanted = [method.__name__ for method in hine.models.methods().values()]
    wanted += [f"hine {name}" for name in main.list_commands(None)]
    assert [name for name in wanted if f"`{name}" not in text] == []
