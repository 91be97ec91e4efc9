"""A synthetic bibliography of any size, with known fields."""

import numpy as np

from hine._utils import limits
from hine._utils.arrays import Rows, row_blocks
from hine.errors import ParameterError
from hine.graph import Graph
from hine.graph.nodes import Nodes

# Each field's venues, then its terms, the commonest first.
_FIELDS = {
    "databases": ("SIGMOD VLDB ICDE", "query transaction join schema storage sql tuple warehouse"),
    "retrieval": ("SIGIR CIKM ECIR", "search ranking relevance document index click snippet web"),
    "learning": ("ICML NeurIPS COLT", "gradient kernel bayesian neural regret margin loss bandit"),
    "vision": ("CVPR ICCV ECCV", "image segmentation camera stereo texture pose pixel tracking"),
    "language": ("ACL EMNLP NAACL", "parsing translation corpus syntax lexicon dialogue verb tag"),
    "networks": ("SIGCOMM NSDI INFOCOM", "routing packet wireless congestion tcp latency dns link"),
    "security": ("CCS NDSS CRYPTO", "attack privacy cipher malware signature exploit key trust"),
    "theory": ("STOC FOCS SODA", "bound complexity approximation hardness proof circuit cut flow"),
}
_GIVEN = "Ada Bo Chen Dara Eli Femi Gita Hana Ivo Jun Kofi Lena Mei Noor Omar Pia Ravi Sol Tove Uma"
_FAMILY = "Abara Berg Costa Diaz Endo Frey Gupta Haas Ito Jovic Khan Lund Moss Novak Okoro Park Rao"
_TYPES = ("paper", "author", "term", "venue")
_RELATIONS = ("cites", "written_by", "has_term", "published_in")
_MOST_NAMED = 100_000


def bibliography(
    nodes: int = 2000, edges: int | None = None, *, noise: float = 0.15, seed: int = 0
) -> tuple[Graph, dict[str, str]]:
    """Generate a synthetic graph of papers, authors, terms and venues in eight fields.

    Degrees follow a power law, and nodes come in random order. Up to 100,000 nodes have names.

    Parameters
    ----------
    nodes : int
        At least 64.
    edges : int, optional
        How many to draw, ten a node by default. Repeats add up, so a few less are left.
    noise : float
        The share of edges that lead to a random field.
    seed : int

    Returns
    -------
    graph : Graph
    fields : dict
        Each node's field, by id.
    """
    edges = 10 * nodes if edges is None else edges
    if nodes < 64 or edges < nodes or not 0 <= noise <= 1:
        raise ParameterError("a bibliography needs 64 nodes, an edge a node, and noise from 0 to 1")
    limits.require_memory(50 * edges + 200 * nodes, "this bibliography")
    random, fields = np.random.default_rng(seed), len(_FIELDS)
    venues = fields * max(1, min(3, nodes // 64), nodes // 20_000)
    terms = max(fields * min(8, nodes // 32), (nodes - 2000) // 8)
    authors = (nodes - venues - terms) // 3
    sizes = [nodes - venues - terms - authors, authors, terms, venues]
    starts, papers = np.cumsum([0, *sizes]), sizes[0]
    row_of = random.permutation(nodes).astype(np.uint32)

    # Member m of a type is in field m % 8, and lower members are linked more often.
    def draw(kind: int, paper: Rows) -> Rows:
        stray = random.random(len(paper)) < noise
        field = np.where(stray, random.integers(fields, size=len(paper)), paper % fields)
        rank = random.random(len(paper)) ** 2.5 * ((sizes[kind] - field - 1) // fields + 1)
        members: Rows = row_of[starts[kind] + rank.astype(np.int64) * fields + field]
        return members

    rest = edges - papers
    counts = [rest - rest // 4 - rest // 3, rest // 4, rest // 3, papers]
    sources, targets = np.empty(edges, np.uint32), np.empty(edges, np.uint32)
    for kind, (first, count) in enumerate(zip(np.cumsum([0, *counts]), counts, strict=False)):
        for block in row_blocks(count):
            paper = (np.arange(block.start, block.stop) % papers).astype(np.uint32)
            sources[first:][block], targets[first:][block] = row_of[paper], draw(kind, paper)

    order = np.argsort(row_of)
    kinds = np.repeat(np.arange(4), sizes)[order]
    members = order - starts[kinds]
    pairs = zip(kinds.tolist(), members.tolist(), strict=True)
    names = [_name(*pair) for pair in pairs] if nodes <= _MOST_NAMED else None
    ids = [f"{'patv'[kind]}{row}" for row, kind in enumerate(kinds.tolist())]
    graph = Graph(
        Nodes(np.array(ids, object), kinds, names, type_names=_TYPES, distinct=True),
        sources,
        targets,
        relation_codes=np.repeat(np.arange(4, dtype=np.uint16), counts),
        relation_names=_RELATIONS,
        directed=["cites"],
    )
    return graph, dict(zip(ids, np.array(list(_FIELDS), object)[members % fields], strict=True))


def _name(kind: int, member: int) -> str:
    """Return a distinct, readable name for one member of a type."""
    rank, field = divmod(member, len(_FIELDS))
    venues, terms = (words.split() for words in list(_FIELDS.values())[field])
    if _TYPES[kind] == "paper":
        (repeat, first), second = divmod(rank // 7, 8), rank % 7
        name = f"On {terms[first]} and {terms[(first + 1 + second) % 8]}"
    elif _TYPES[kind] == "author":
        given, family = _GIVEN.split(), _FAMILY.split()
        repeat = member // (len(given) * len(family))
        name = f"{given[member % len(given)]} {family[member % len(family)]}"
    else:
        words = terms if _TYPES[kind] == "term" else venues
        repeat, name = rank // len(words), words[rank % len(words)]
    return f"{name} {repeat + 1}" if repeat else name
