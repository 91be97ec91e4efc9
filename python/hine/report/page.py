"""Joins the page's source files and its data into one HTML file."""

import base64
import hashlib
import html
import json
from collections.abc import Hashable, Iterable
from string import Template

from hine._utils.files import PathLike, check_writable, write_whole
from hine.embedding import Embedding
from hine.graph.labels import Labels
from hine.models import Estimator
from hine.report.content import gather

SAMPLE = 20_000
_SCRIPTS = ("elements.js", "map.js", "search.js", "panels.js", "main.js")


def write_report(
    fitted: Estimator | Embedding,
    path: PathLike,
    *,
    labels: Labels | None = None,
    sample: int = SAMPLE,
    include: Iterable[Hashable] = (),
    title: str = "Embedding",
    seed: int = 0,
    type: str | None = None,
) -> None:
    """Write a page with a map, a search, each node's similar nodes and, for HINE, the themes.

    The page loads nothing, and its Content-Security-Policy forbids it to.

    Parameters
    ----------
    fitted : fitted model or Embedding
    path : path
    labels : mapping, optional
        Each node's label or labels, to colour the map by.
    sample : int
        The most nodes to put in the page, which says so when it holds only some.
    include : list of nodes
        Nodes that the sample must hold.
    title : str
    seed : int
        The seed of the sample and the map.
    type : str, optional
        The node type on the map. For HINE it is by default the main one.
    """
    check_writable(path)
    include = [include] if isinstance(include, str) else include
    content = gather(fitted, labels, sample, include, seed, type)
    style, script = _source("style.css"), "\n".join(map(_source, _SCRIPTS))
    page = Template(_source("page.html")).substitute(
        title=html.escape(title),
        style=style,
        style_hash=_digest(style),
        script=script,
        script_hash=_digest(script),
        # With no "<" in it, no name can end the element that holds the data.
        data=json.dumps(content, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c"),
    )
    with write_whole(path) as draft:
        draft.write_text(page, "utf-8", errors="replace")


def _source(name: str) -> str:
    from importlib.resources import files

    return (files("hine.report") / "assets" / name).read_text("utf-8")


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
