"""Relations and node types as English, whatever their names."""

import re
from functools import cache

from hine._core.retrieval import ANY
from hine.retrieval.network import Network, Path

_PERSONAL = re.compile(
    r"(.*[\W_])?(user|customer|client|patient|member|account|visitor|viewer|reader|listener|buyer"
    r"|shopper|subscriber|student|employee|voter|reviewer|rater|session)s?(.?id)?",
    re.IGNORECASE,
)
_PEOPLE = ("author", "actor", "director", "person", "people", "artist")
_MUTUAL_NOUNS = ("friend", "neighbour", "neighbor", "colleague", "partner", "coauthor", "sibling")
_PREPOSITIONS = ("in", "of", "on", "at", "to", "by", "for", "from", "with", "and")
_ACTIVE_PASTS = ("listened", "subscribed", "commented", "clicked", "replied", "acted", "voted")
_PARTICIPLES = {"binds": "bound", "buys": "bought", "writes": "written", "wrote": "written"}
_PARTICIPLES |= {"bought": "bought", "read": "read", "made": "made", "saw": "seen"}
_HOLDING = ("has", "stars", "contains", "includes", "features")


@cache
def is_personal(kind: str) -> bool:
    """Say whether a node type is named like the people whose data a graph holds."""
    return _PERSONAL.fullmatch(kind) is not None


def pronoun(kind: str, otherwise: str) -> str:
    """Return "who" for a type of people."""
    return "who" if is_personal(kind) or kind.casefold() in _PEOPLE else otherwise


def noun(kind: str, count: int) -> str:
    """Return a node type in the singular or the plural."""
    word = kind.replace("_", " ")
    if count == 1 or word.endswith("s"):
        return word
    return re.sub(r"(?<=[^aeiou])y$", "ie", word) + (
        "es" if word.endswith(("x", "ch", "sh")) else "s"
    )


def in_plural(predicate: str) -> str:
    """Return a predicate such as "is cited by" or "cites" for a plural subject."""
    if role := re.fullmatch(r"is an? (.+) of", predicate):
        return f"are {noun(role[1], 2)} of"
    verb, space, rest = predicate.partition(" ")
    regular = re.sub(r"ies$", "y", re.sub(r"(?<=[^s])(?<!ie)s$", "", verb))
    return {"is": "are", "has": "have"}.get(verb, regular) + space + rest


def mutual_noun(relation: str) -> str | None:
    """Return "friend" for a relation such as friend, friends or is_friend_of."""
    words = (word.removesuffix("s") for word in _words(relation))
    return next((word for word in words if word in _MUTUAL_NOUNS), None)


def predicate(network: Network, step: int, subject: int, thing: int) -> str:
    """Return the words between a node of one type and the node that a step leads to from it."""
    code, names = step // 2, network.type_names
    forward: bool | None = not step % 2
    if not network.is_directed[code]:  # The order in which edges were given still tells its sense.
        given = [pair for pair in network.end_types[code] if {*pair} == {subject, thing}]
        forward = None if subject == thing else given[0][0] == subject
    return _predicate(network.relations[code], forward, names[subject], names[thing])


@cache
def _predicate(relation: str, forward: bool | None, subject: str, thing: str) -> str:
    """`forward` is None for an edge between two nodes of one type that may point either way."""
    kinds = _words(subject) + _words(thing)
    words = [word for word in _words(relation) if word not in (*kinds, "is")]
    if (friend := mutual_noun(relation)) and forward is None:
        return f"is a {friend} of"
    is_bare = all(word in _PREPOSITIONS for word in words)
    linked = "is linked to" if is_bare else f"is linked ({' '.join(words)}) to"
    role = f"is {'an' if subject[:1] in 'aeio' else 'a'} {noun(subject, 1)} of"
    role = linked if subject == thing or is_personal(subject) else role
    if subject != thing and words in ([], ["has"]) and not is_personal(subject):
        return f"has the {noun(thing, 1)}" if forward else role
    if is_bare or (forward is None and words[-1] != "with"):
        return linked
    verb, text = words[0], " ".join(words)
    reads_forward = forward is not False or words[-1] == "with"
    is_past = verb.endswith(("ed", "en")) or (verb in _PARTICIPLES and not verb.endswith("s"))
    if is_past and words[-1] in _PREPOSITIONS and verb not in _ACTIVE_PASTS:
        return f"is {text}" if reads_forward else role
    if verb.endswith("ing"):
        return f"is {text}" if reads_forward else linked
    if not is_past and not verb.endswith("s"):
        return linked
    if reads_forward or verb in _HOLDING:
        return text if reads_forward else role
    participle = _PARTICIPLES.get(verb) or (verb if is_past else re.sub(r"e?s$", "ed", verb))
    return " ".join(["is", participle, *words[1:], "by"])


def _words(name: str) -> list[str]:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]", " ", name).casefold().split()


def draw_path(network: Network, kind: int, path: Path) -> str:
    """Return a path from a type as ``user -liked-> movie <-liked- user``."""
    if ANY in path:
        return f"any {len(path)} links"
    text = network.type_names[kind]
    for step in path:
        start, [kind, *_] = kind, network.leads_to(step, kind) or [kind]
        is_mutual = start == kind and not network.is_directed[step // 2]
        is_back = step % 2 or (start, kind) not in network.end_types[step // 2]
        left, right = ("-", "-") if is_mutual else ("<-", "-") if is_back else ("-", "->")
        text += f" {left}{network.relations[step // 2]}{right} {network.type_names[kind]}"
    return text
