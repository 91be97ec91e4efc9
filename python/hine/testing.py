"""Hypothesis strategies for typed graphs, for your own test suites and for hine's.

Examples
--------
>>> from hypothesis import given
>>> @given(graphs())
... def test_every_edge_has_two_ends(graph):
...     assert graph.degrees().sum() == 2 * graph.n_edges
"""

from collections.abc import Hashable

from hine.errors import MissingExtraError
from hine.graph import Graph
from hine.graph.nodes import Nodes

try:
    from hypothesis import strategies as st
except ImportError as error:
    raise MissingExtraError("hine.testing needs Hypothesis: pip install hypothesis") from error

__all__ = ["edge_weights", "graphs", "text_ids"]

_AWKWARD = ["007", "7", "1.0", "9007199254740993", "NA", "null", "#tag", "%", "=1+1", "'=1", "-1"]
_AWKWARD += ["New York", " padded ", "Doe, J.", '12" single', '"quoted"', "a\tb", "a\nb", "source"]


def text_ids() -> st.SearchStrategy[str]:
    """Ids that careless code mangles: ``007``, ``NA``, ``#tag``, quotes, tabs and any Unicode."""
    characters = st.characters(codec="utf-8", exclude_characters="\0")
    return st.sampled_from(_AWKWARD) | st.text(characters, min_size=1, max_size=20)


def edge_weights() -> st.SearchStrategy[float]:
    """Weights from 1e-30 to 1e30."""
    return st.integers(-30, 30).map(lambda power: float(f"1e{power}")) | st.floats(0.1, 10)


@st.composite
def graphs(
    draw: st.DrawFn,
    *,
    min_nodes: int = 1,
    max_nodes: int = 12,
    min_edges: int = 1,
    max_edges: int = 30,
    max_types: int = 3,
    max_relations: int = 3,
    weighted: bool | None = None,
    directed: bool | None = None,
    ids: st.SearchStrategy[Hashable] | None = None,
) -> Graph:
    """Typed graphs with isolated nodes, self-loops, extreme weights and directed relations.

    Parameters
    ----------
    min_nodes, max_nodes, min_edges, max_edges, max_types, max_relations : int
        Bounds on the graph's size.
    weighted, directed : bool, optional
        By default some graphs are and some are not, and each relation may be directed or not.
    ids : strategy, optional
        Where ids come from, such as `text_ids`. By default they are ``n0``, ``n1``, ...

    Returns
    -------
    A Hypothesis strategy for `Graph`
    """
    fewest = max(min_nodes, next(n for n in range(1, min_edges + 2) if n * n >= min_edges))
    count = draw(st.integers(fewest, max_nodes))
    keys: list[Hashable] = [f"n{row}" for row in range(count)]
    if ids is not None:
        keys = draw(st.lists(ids, min_size=count, max_size=count, unique=True))
    kinds = st.integers(0, draw(st.integers(0, max_types - 1)))
    types = [f"type{draw(kinds)}" for _ in keys]

    rows = st.integers(0, count - 1)
    relations = st.integers(0, draw(st.integers(0, max_relations - 1)))
    triples = st.tuples(rows, rows, relations)
    edges = draw(st.lists(triples, min_size=min_edges, max_size=max_edges, unique=True))
    used = sorted({edge[2] for edge in edges})
    names = [f"relation{code}" for code in used]

    def decide(choice: bool | None) -> bool:
        return draw(st.booleans()) if choice is None else choice

    return Graph(
        Nodes(keys, types),
        [edge[0] for edge in edges],
        [edge[1] for edge in edges],
        weights=[draw(edge_weights()) for _ in edges] if decide(weighted) else None,
        relation_codes=[used.index(edge[2]) for edge in edges],
        relation_names=names,
        directed=[name for name in names if decide(directed)],
    )
