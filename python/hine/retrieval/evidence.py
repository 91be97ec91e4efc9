"""Evidence: the concrete paths behind an answer, in words."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache, partial
from typing import NamedTuple, Self

from hine._core.retrieval import ANY
from hine._utils.arrays import Rows
from hine._utils.text import shorten
from hine.retrieval import wording
from hine.retrieval.network import CODEWORD, Network, Path

_NAME_LENGTH, _SHORT_NAME = 72, 30
_CLAUSES = 2
_NEEDLESS_IS = re.compile(r"^is (?=\w+(ed|en) |bought |bound )")


class Evidence(str):
    """Why a node was offered. It is text, which reads on from that node's name.

    Attributes
    ----------
    paths : list of tuples
        Examples of the paths that it speaks of, each as (asker, relation, node, ..., answer). A
        node that is only counted, for its privacy, is None.
    """

    paths: list[tuple[Hashable, ...]]

    def __new__(cls, text: str, paths: Iterable[tuple[Hashable, ...]] = ()) -> Self:
        self = super().__new__(cls, text)
        self.paths = list(paths)
        return self


class Walks(NamedTuple):
    """Walks from an asker to an answer along one path, which differ in the last node between."""

    asker: int
    answer: int
    path: Path
    anchor: int | None = None
    """The first of two nodes between."""
    count: int = 1  # type: ignore[assignment]
    examples: Sequence[int] = ()


def find_walks(
    network: Network, pairs: tuple[Rows, Rows], paths: list[list[Path]]
) -> list[list[Walks]]:
    """Return the walks along each of the paths of each pair, where there are any."""
    owners = [at for at, own in enumerate(paths) for path in own if len(path) > 1]
    longer = [path for own in paths for path in own if len(path) > 1]
    ends = pairs[0][owners], pairs[1][owners]
    bridges = iter(network.index.bridges(network.pool, ends, longer))
    found = (
        [Walks(asker, answer, path, *(next(bridges) if len(path) > 1 else ())) for path in own]
        for asker, answer, own in zip(pairs[0].tolist(), pairs[1].tolist(), paths, strict=True)
    )
    return [[walks for walks in own if walks.count] for own in found]


def likeliest_paths(
    network: Network, pairs: tuple[Rows, Rows], longest: int = 3
) -> list[list[Path]]:
    """Return the paths that join each pair: the shortest first, and then the likeliest."""
    return [
        [tuple(path) for path, _ in sorted(found, key=lambda each: (len(each[0]), -each[1]))]
        for found in network.index.joining_paths(network.pool, pairs, ANY, longest)
    ]


def _kind(network: Network, row: int) -> str:
    return network.type_names[int(network.type_codes[row])]


def _name(network: Network, row: int) -> str:
    nodes, helpers = network.nodes, network.helpers
    label = nodes.label_at(row) if row < len(nodes) else helpers.label_at(row - len(nodes))
    return shorten([label], _NAME_LENGTH)


class Writer:
    """Puts walks into words. Unless it may `reveal` them, it only counts other users."""

    def __init__(self, network: Network, reveal: bool = False) -> None:
        self.network, self.reveal = network, reveal
        # The same nodes come up again and again in a table of answers.
        self._kind, self._name = cache(partial(_kind, network)), cache(partial(_name, network))
        self._words = cache(partial(wording.predicate, network))

    def evidence(self, found: Sequence[Walks], otherwise: str) -> Evidence:
        """Return what some walks between one pair of nodes show."""
        shared: dict[str, list[Walks]] = defaultdict(list)
        clauses: list[str] = []
        kinds, used = [*map(self._shared_kind, found)], []
        for walks, kind in zip(found, kinds, strict=True):
            if kind:
                shared[kind].append(walks)
            elif len(clauses) + any(kinds) < _CLAUSES:
                clauses.append(self._clause(walks))
            else:
                continue
            used.append(walks)
        if lists := [self._shared(kind, own[0]) for kind, own in shared.items()]:
            at = 0 if kinds[0] else 1
            clauses.insert(
                at, f"shares {' and '.join(filter(None, [', '.join(lists[:-1]), lists[-1]]))}"
            )
        texts = (_NEEDLESS_IS.sub("", clause) for clause in clauses)
        paths = [path for walks in used for path in self._paths(walks)]
        return Evidence("; ".join(texts) or otherwise, paths)

    def popularity(self, asker: int, answer: int, step: int, links: int) -> str:
        """Return words such as "liked by 120 users"."""
        kind = self._kind(asker)
        words = self._predicate(self.network.inverse(step), answer, asker)
        return f"{self._before_count(words, kind)} {links:,} {wording.noun(kind, links)}"

    def _predicate(self, step: int, subject: int, thing: int) -> str:
        kinds = self.network.type_codes
        return self._words(step, int(kinds[subject]), int(kinds[thing]))

    def _asker(self, row: int) -> str:
        """Return the asker's name or, since the reader knows it, "this paper" for a long one."""
        name = self._name(row)
        return name if len(name) <= _SHORT_NAME else f"this {wording.noun(self._kind(row), 1)}"

    def _may_name(self, row: int, asker: int, *, is_neighbour: bool) -> bool:
        if row >= len(self.network.nodes):
            return bool(self.network.helpers.names[row - len(self.network.nodes)])
        is_peer = self._kind(row) == self._kind(asker)
        return self.reveal or not (
            wording.is_personal(self._kind(row)) or (is_peer and not is_neighbour)
        )

    def _names(self, walks: Walks) -> list[str]:
        """Return the names of the last nodes between, if they may be shown."""
        is_neighbour = walks.anchor is None and not self._points_at_both(walks)
        if walks.anchor is None and not is_neighbour and not self.reveal:
            return []
        may = (
            self._may_name(row, walks.asker, is_neighbour=is_neighbour) for row in walks.examples
        )
        return [*map(self._name, walks.examples)] if all(may) else []

    def _points_at_both(self, walks: Walks) -> bool:
        """Say whether the nodes between may be people who chose both ends."""
        network, (first, last) = self.network, walks.path
        if first != network.inverse(last):
            return False
        kind, names = self._kind(walks.examples[0]), network.nodes.given_names
        is_named = names is not None and walks.examples[0] < len(names) and names[walks.examples[0]]
        if is_named and kind != self._kind(walks.asker) and wording.pronoun(kind, "") != "who":
            return False
        if network.is_directed[first // 2]:
            return bool(first % 2)
        pair = int(network.type_codes[walks.examples[0]]), int(network.type_codes[walks.asker])
        return pair in network.end_types[first // 2]

    def _shared_kind(self, walks: Walks) -> str | None:
        """Return what the two ends have in common, if the path goes there and straight back."""
        if len(walks.path) != 2 or walks.path[0] != self.network.inverse(walks.path[1]):
            return None
        kind, code = self._kind(walks.examples[0]), walks.path[0] // 2
        if kind != self._kind(walks.asker):
            return None if wording.is_personal(kind) or kind == CODEWORD else kind
        if not self.network.is_directed[code]:
            return wording.mutual_noun(self.network.relations[code]) or "neighbour"
        is_citing = self.network.relations[code].casefold() in ("cites", "references")
        return "reference" if is_citing and not walks.path[0] % 2 else None

    def _shared(self, kind: str, walks: Walks) -> str:
        names = self._names(walks)
        names *= walks.count == 1 or all(len(name) <= _SHORT_NAME for name in names[:1])
        if names and walks.count == 1:
            return f"the {wording.noun(kind, 1)} {names[0]}"
        examples = shorten(names, _NAME_LENGTH, 40)
        examples += ", ..." * (len(examples) < len(", ".join(names)) or walks.count > len(names))
        return f"{walks.count:,} {wording.noun(kind, walks.count)}" + f" ({examples})" * bool(names)

    @staticmethod
    def _before_count(words: str, kind: str) -> str:
        return "has" if words == f"has the {wording.noun(kind, 1)}" else words

    def _clause(self, walks: Walks) -> str:
        back = [*map(self.network.inverse, reversed(walks.path))]
        if len(back) == 1:
            return (
                f"{self._predicate(back[0], walks.answer, walks.asker)} {self._asker(walks.asker)}"
            )
        between, end = walks.examples[0], walks.asker if walks.anchor is None else walks.anchor
        kind, names, count = self._kind(between), self._names(walks), walks.count
        first, second = (
            self._predicate(back[0], walks.answer, between),
            self._predicate(back[1], between, end),
        )
        is_shared, ending = (
            back[1] == walks.path[-1] and self._kind(end) == self._kind(walks.answer),
            self._ending(walks),
        )
        if kind == CODEWORD:
            return f"has features like those of {ending}"
        if self._kind(end) == CODEWORD:
            second, is_shared = "has features like those of", False
        if names:
            others = f" and {count - 1:,} other {wording.noun(kind, count - 1)}" * (count > 1)
            subject = f"{first} {names[0]}{others}"
            if is_shared:
                return f"{subject}, like {ending}"
            subject += f", {wording.pronoun(kind, 'which')}"
        else:
            subject = f"{self._before_count(first, kind)} {count:,} {wording.noun(kind, count)}"
            subject += f" {wording.pronoun(kind, 'that')}"
        second = second if count == 1 else wording.in_plural(second)
        if is_shared:
            second = re.sub(r"^((is|are) )?", r"\g<0>also ", second)
        return f"{subject} {second} {ending}"

    def _ending(self, walks: Walks) -> str:
        """Name the asker, or else its neighbour and their link. Users know what they chose."""
        asker, anchor, first = walks.asker, walks.anchor, walks.path[0]
        if anchor is None or self._kind(anchor) == CODEWORD:
            return self._asker(asker)
        kind, may_name = self._kind(anchor), self._may_name(anchor, asker, is_neighbour=True)
        is_own_choice = kind == self._kind(walks.answer) != self._kind(asker)
        if may_name and is_own_choice and wording.is_personal(self._kind(asker)):
            return self._name(anchor)
        link = f"{self._predicate(self.network.inverse(first), anchor, asker)} {self._asker(asker)}"
        if may_name:
            return f"{self._name(anchor)}, {wording.pronoun(kind, 'which')} {link}"
        return f"one {wording.noun(kind, 1)} {wording.pronoun(kind, 'that')} {link}"

    def _paths(self, walks: Walks) -> list[tuple[Hashable, ...]]:
        ids, anchor = self.network.nodes.ids, walks.anchor
        relations = [self.network.relations[step // 2] for step in walks.path]

        def id_of(row: int, is_shown: bool) -> Hashable:
            return None if not is_shown else ids[row] if row < len(ids) else self._name(row)

        start: tuple[Hashable, ...] = ids[walks.asker], relations[0]
        if len(relations) == 1:
            return [(*start, ids[walks.answer])]
        if anchor is not None:
            start += (
                id_of(anchor, self._may_name(anchor, walks.asker, is_neighbour=True)),
                relations[1],
            )
        is_shown = bool(self._names(walks))
        examples = walks.examples if is_shown else walks.examples[:1]
        return [
            (*start, id_of(row, is_shown), relations[-1], ids[walks.answer]) for row in examples
        ]
