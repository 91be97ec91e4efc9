"""The nodes of a graph or an embedding: their ids, types and names, and look-up by any of them."""

import heapq
import operator
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._utils import limits
from hine._utils.arrays import Codes, Doubles, Mask, Objects, Rows, as_objects
from hine._utils.text import shorten
from hine.errors import InputError, OutputError, UnknownNodeError

DEFAULT_TYPE = "node"
_MOST_COMPARED = 50_000
_MOST_SEARCHES = 8


def encode_labels(labels: Iterable[object], what: str) -> tuple[Codes, tuple[str, ...]]:
    """Number the distinct `labels` in order of appearance; return the codes and the names."""
    texts = [*map(str, labels)]
    codes = {name: code for code, name in enumerate(dict.fromkeys(texts))}
    limits.require_at_most(len(codes), limits.MAX_TYPES, what)
    return np.fromiter(map(codes.__getitem__, texts), np.uint16), tuple(codes)


class Nodes:
    """An ordered set of nodes. A node is a (type, key) pair with an optional name.

    Parameters
    ----------
    keys : iterable of hashables
        The ids as the user gave them.
    types : iterable of str, optional
        Each node's type; or, with `type_names`, its position in that list.
    names : iterable of str, optional
        Each node's name, empty where it has none.
    distinct : bool
        The caller knows that no key repeats, which saves checking.

    Attributes
    ----------
    ids : array of objects
        The keys; or ``"type:key"`` for every node, when one key occurs in two types.
    attributes : dict
        Numbers that describe the nodes, such as a year: an array for each name, NaN where unknown.
    """

    def __init__(
        self,
        keys: Iterable[Hashable],
        types: Iterable[Any] | None = None,
        names: Iterable[str] | None = None,
        *,
        type_names: Sequence[str] | None = None,
        distinct: bool = False,
    ) -> None:
        self.keys = as_objects(keys)
        limits.require_at_most(len(self), limits.MAX_NODES, "nodes")
        self.type_codes: Codes
        self.type_names: tuple[str, ...]
        if types is None:
            self.type_codes, self.type_names = np.zeros(len(self), np.uint16), (DEFAULT_TYPE,)
        elif type_names is None:
            self.type_codes, self.type_names = encode_labels(types, "node types")
        else:
            self.type_codes, self.type_names = np.asarray(types, np.uint16), tuple(type_names)
        self.attributes: dict[str, Doubles] = {}
        self.given_names = None if names is None else as_objects(names)
        if len(self.type_codes) != len(self) or (
            names is not None and len(self.names) != len(self)
        ):
            raise InputError(f"{len(self):,} nodes need as many types and names")
        if len(self) and self.type_codes.max() >= len(self.type_names):
            raise InputError("a node's type is missing from the list of types")
        self.ids = self.keys if distinct or len(set(self.keys)) == len(self) else self._qualified()

    def _qualified(self) -> Objects:
        ids = as_objects(f"{kind}:{key}" for kind, key in zip(self.types, self.keys, strict=True))
        if len(set(ids)) < len(ids):
            repeated, count = Counter(ids).most_common(1)[0]
            raise InputError(f"the node {repeated!r} occurs {count} times")
        return ids

    def __len__(self) -> int:
        return len(self.keys)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @property
    def types(self) -> Objects:
        """Each node's type."""
        return as_objects(self.type_names)[self.type_codes]

    @property
    def names(self) -> Objects:
        """Each node's name, empty where it has none."""
        return np.full(len(self), "", object) if self.given_names is None else self.given_names

    def type_at(self, row: int) -> str:
        """Return the type of the node in `row`."""
        return self.type_names[int(self.type_codes[row])]

    def label_at(self, row: int) -> str:
        """Return what to call the node in `row`: its name, a key that is a word, or else its id."""
        name = "" if self.given_names is None else self.given_names[row]
        is_word = isinstance(key := self.keys[row], str) and not any(map(str.isdigit, key))
        return str(name or (key if is_word else self.ids[row]))

    def introduce(self, row: int) -> str:
        """Return a node's name, with its type and its id."""
        label, node = self.label_at(row), str(self.ids[row])
        kind = self.type_at(row)
        details = kind if node in (label, f"{kind}:{label}") else f"{kind} {node}"
        return f"{shorten([label], 60)} ({shorten([details], 60)})"

    def texts(self, *, qualified: bool = True) -> list[str]:
        """Return the ids, or the keys, as text. Refuse two that would then be the same."""
        values = (self.ids if qualified else self.keys).tolist()
        if set(map(type, values)) <= {str}:
            return list(values)
        texts = [*map(str, values)]
        if len(set(texts)) < len(set(values)):
            same = Counter(map(str, set(values))).most_common(1)[0][0]
            raise OutputError(f"two different ids would both be written as {same!r}")
        return texts

    def references(self) -> list[Hashable]:
        """Return what finds each of these nodes among others: its (type, key), or else its id."""
        if self.type_names == (DEFAULT_TYPE,):
            return list(self.ids)
        return list(zip(self.types, self.keys, strict=True))

    def take(self, rows: NDArray[np.integer] | Mask) -> Nodes:
        """Return the nodes in `rows`, with their ids unchanged."""
        names = None if self.given_names is None else self.given_names[rows]
        codes = self.type_codes[rows]
        taken = Nodes(self.keys[rows], codes, names, type_names=self.type_names, distinct=True)
        if self.ids is not self.keys:
            taken.ids = self.ids[rows]
        taken.attributes = {name: values[rows] for name, values in self.attributes.items()}
        return taken

    def of_type(self, types: str | Iterable[str] | None) -> Rows:
        """Return the rows of the nodes of one or more types, or of all nodes given None."""
        if types is None:
            return np.arange(len(self), dtype=np.uint32)
        return np.flatnonzero(self.has_type(types)).astype(np.uint32)

    def has_type(self, types: str | Iterable[str]) -> Mask:
        """Say of each node whether it is of one of these types."""
        wanted = np.zeros(len(self.type_names), bool)
        for name in [types] if isinstance(types, str) else types:
            if name not in self.type_names:
                known = ", ".join(self.type_names)
                raise InputError(f"there is no node type {name!r}; the types are {known}")
            wanted[self.type_names.index(name)] = True
        return wanted.take(self.type_codes)

    @cached_property
    def _row_of_id(self) -> dict[Hashable, int]:
        return dict(zip(self.ids.tolist(), range(len(self)), strict=True))

    def _row_of(self, id: Hashable) -> int:
        """Find an id. The first few are searched for, which is quicker than building the index."""
        self._searches = vars(self).get("_searches", 0) + 1
        if self._searches > _MOST_SEARCHES or "_row_of_id" in vars(self) or type(id) is not str:
            return self._row_of_id.get(id, -1)
        try:
            return operator.indexOf(self.ids, id)
        except ValueError:
            return -1

    @cached_property
    def _key_kinds(self) -> frozenset[type]:
        return frozenset(map(type, self.keys))

    def _as_text(self) -> Nodes:
        return Nodes(map(str, self.keys), self.type_codes, type_names=self.type_names)

    def _aliases(self) -> Iterator[str]:
        """Yield the text of every key and then every name, as they are compared."""
        names = [] if self.given_names is None else self.given_names.tolist()
        return map(str.casefold, map(str.strip, map(str, [*self.keys.tolist(), *names])))

    @cached_property
    def _alias_index(self) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        """The aliases' hashes in order, and their rows: far quicker to build than a dictionary."""
        hashes = np.fromiter(map(hash, self._aliases()), np.int64)
        order = np.argsort(hashes)
        return hashes[order], order % max(len(self), 1)

    def get(self, key: Hashable, kind: str | None = None) -> int:
        """Return the row of the node with this id, or with this key and type; -1 if none."""
        if kind is None:
            return self._row_of(key)
        # Ids that were read back from a file hold their types already.
        ids = [key, f"{kind}:{key}"]
        for id in ids if self.ids is self.keys else reversed(ids):
            if (row := self._row_of(id)) >= 0 and self.type_at(row) == kind:
                return row
        return -1

    def rows_of_ids(self, ids: Iterable[Hashable]) -> NDArray[np.int64]:
        """Return the row of the node with each id, or -1."""
        return np.fromiter(map(self._row_of_id.get, ids, repeat(-1)), np.int64)

    def match(self, other: Nodes) -> NDArray[np.int64]:
        """Return the row here of each of the `other` nodes, or -1.

        Nodes match by type and key. A node that was given no type matches by id. Where only one
        side's keys are text, as a file's always are, whole numbers match their digits.
        """
        if {self._key_kinds, other._key_kinds} == {frozenset([int]), frozenset([str])}:
            return self._as_text().match(other._as_text())
        rows = self.rows_of_ids(other.ids.tolist())
        types = other.types
        doubtful = rows < 0
        doubtful[~doubtful] = self.take(rows[~doubtful]).types != types[~doubtful]
        for at in np.flatnonzero(doubtful).tolist():
            rows[at] = self.get(other.keys[at], types[at])
            if rows[at] < 0 and types[at] == DEFAULT_TYPE:
                rows[at] = self.get(other.keys[at])
        return rows

    def candidates(self, node: Hashable) -> list[int]:
        """Return the rows that `node` may mean: an id, a name, or a (type, id or name) pair."""
        if (row := self.get(node)) >= 0:
            return [row]
        if isinstance(node, tuple) and len(node) == 2 and node[0] in self.type_names:
            row = self.get(node[1], node[0])
            rows = [row] if row >= 0 else self._by_alias(str(node[1]), node[0])
        else:
            rows = self._by_alias(str(node))
        if not rows and isinstance(node, str) and ":" in node:
            kind, _, name = node.partition(":")
            rows = self._by_alias(name, kind)
        return rows

    def knows(self, node: Hashable) -> bool:
        """Say whether `node` means any of these nodes."""
        return bool(self.candidates(node))

    def _by_alias(self, text: str, kind: str | None = None) -> list[int]:
        if not (alias := text.strip().casefold()):
            return []
        hashes, owners = self._alias_index
        span = slice(hashes.searchsorted(hash(alias)), hashes.searchsorted(hash(alias), "right"))
        spellings = {
            row: [str(self.keys[row]).strip(), self.label_at(row).strip()]
            for row in sorted(owners[span].tolist())
            if kind in (None, self.type_at(row))
        }
        rows = [row for row, texts in spellings.items() if alias in map(str.casefold, texts)]
        return [row for row in rows if text.strip() in spellings[row]] or rows

    def index(self, node: Hashable) -> int:
        """Return the row of the one node that `node` means, or raise `UnknownNodeError`."""
        rows = self.candidates(node)
        if len(rows) == 1:
            return rows[0]
        if rows:
            choices = ", ".join(f"{self.ids[row]!r} ({self.type_at(row)})" for row in rows[:8])
            raise UnknownNodeError(f"{node!r} names {len(rows)} nodes; give an id: {choices}")
        hints = ", ".join(dict.fromkeys(repr(self.label_at(row)) for row in self.resembling(node)))
        raise UnknownNodeError(f"no node has the id or name {node!r}{hints and '; try '}{hints}")

    def resembling(self, node: Hashable) -> list[int]:
        """Return a few rows whose id or name holds `node`, or else is spelt nearly like it."""
        from difflib import get_close_matches

        text = str(node).strip().casefold()
        head, tail = text[:3], text[-3:]
        near = [(a, at) for at, a in enumerate(self._aliases()) if a and (head in a or tail in a)]
        if holding := heapq.nsmallest(5, ((len(alias), at) for alias, at in near if text in alias)):
            return [at % len(self) for _, at in holding]
        places = dict(near[:_MOST_COMPARED])
        return [places[alias] % len(self) for alias in get_close_matches(text, places, 5, 0.8)]


class HasNodes:
    """Something with one row for each of its `nodes`."""

    nodes: Nodes

    @property
    def ids(self) -> Objects:
        """Each node's id."""
        return self.nodes.ids

    @property
    def types(self) -> Objects:
        """Each node's type."""
        return self.nodes.types

    @property
    def names(self) -> Objects:
        """Each node's name, empty where it has none."""
        return self.nodes.names
