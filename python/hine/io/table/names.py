"""What the names of columns mean."""

import re
from collections.abc import Sequence

# Names are compared in lower case, without spaces or punctuation. Earlier ones win.
ENDS = {
    "source": "source sourceid sourcenode src srcid from fromid fromnode fromnodeid head headid "
    "subject startid startnode origin",
    "target": "target targetid targetnode dst dstid to toid tonode tonodeid tail tailid "
    "object endid endnode destination dest tgt",
}
ROLE_NAMES = {
    **ENDS,
    "relation": "relation relationtype relationid relationship rel predicate edgetype etype "
    "linktype interaction kind",
    "weight": "weight weights edgeweight",
    "source_type": "sourcetype srctype fromtype headtype subjecttype",
    "target_type": "targettype dsttype totype tailtype objecttype destinationtype",
    "directed": "directed",
    "node": "node nodeid id key vertex entity",
    "type": "type nodetype ntype kind",
    "name": "name nodename label title",
    "label": "label labels class category group topic field community target y",
}
LIKE_WEIGHTS = "w wt count rating plays clicks strength freq frequency value score n"

ROW_NUMBERS = re.compile(r"|unnamed\d+|indexlevel\d+|rowname?s?")
TIMES = re.compile(
    r"(unix|date|start|end|event)?(time|timestamp|date)(s|ms)?|\w+timestamp|year|month|day|ts|since"
    r"|epoch|(created|updated)(at|on)?"
)
REMARKS = re.compile(
    r"(note|comment|remark|description|text|url|colou?r|label|name|title)s?"
    r"|distance|length|duration|cost|lat|lon|lng|latitude|longitude|pvalue"
)
"""Columns that say something about an edge, and are neither its relation nor its strength."""
GENERIC_PAIR = re.compile(r"(\D+)([01]),\1[12]|u,v|i,j|h,t|start,end|(\w+)a,\3b")
"""Two names for the ends of an edge, such as R's V1 and V2, that could also be ids."""

_NEO4J = re.compile(
    r"(.*):(?:(START_ID|END_ID|ID|TYPE|LABEL)(?:\((.+)\))?|int|long|float|double|string|boolean)"
)
_NEO4J_ROLES = {
    "START_ID": "startid",
    "END_ID": "endid",
    "ID": "id",
    "TYPE": "type",
    "LABEL": "type",
}
_SIDES = re.compile(
    r"source|target|src|dst|from|to|left|right|first|second|parent|child|start|end|head|tail"
    r"|id|\d+|[abxyuvijhts]"
)


def plain(name: str) -> str:
    """Return a column's name as it is compared. Neo4j's marks of roles and types are resolved."""
    if marked := _NEO4J.fullmatch(name):
        name = _NEO4J_ROLES.get(marked[2], marked[1])
    return re.sub(r"[\W_]", "", name.casefold())


def id_space(name: str) -> str | None:
    """Return the node type in a name such as Neo4j's ``:START_ID(Person)``."""
    return marked[3] if (marked := _NEO4J.fullmatch(name)) else None


def has_role_name(cells: Sequence[str], *roles: str) -> bool:
    """Say whether a cell is a usual name for a column with one of these roles, or with any."""
    known = " ".join(ROLE_NAMES[role] for role in roles or ROLE_NAMES).split()
    return not set(known).isdisjoint(map(plain, cells))


def kind_of(name: str) -> str:
    """Return the kind of thing that a column of ids holds: "gene" for gene1, "" for source_id."""
    if has_role_name([name], "source", "target"):
        return ""
    words = re.findall(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|\d+", name)
    kept = [word.casefold() for word in words if not _SIDES.fullmatch(word.casefold())]
    return "_".join(kept).removesuffix("id") if len("".join(kept)) > 5 else "_".join(kept)
