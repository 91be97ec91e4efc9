"""Edges and nodes as columns, and their assembly into one numbered set of nodes.

Every file format and every converter ends here, so they all follow one rule: nodes come in the
node table's order, then in order of first appearance in the edges, source before target.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hine._utils import limits
from hine._utils.advice import spell, warn
from hine._utils.arrays import Doubles, Mask, Objects, Rows, as_objects
from hine._utils.categorical import Categorical, concatenate, cut, interleave, number
from hine._utils.text import counted
from hine.errors import InputError
from hine.graph import Graph
from hine.graph.features import Features
from hine.graph.graph import Directed
from hine.graph.nodes import DEFAULT_TYPE, Nodes
from hine.graph.report import ReadReport, look_alikes

_BYTES_PER_EDGE = 40


@dataclass
class EdgeColumns:
    """The edges of one table.

    Attributes
    ----------
    keys : array of objects
        The distinct ids, in order of first appearance.
    sources, targets : array of uint32
        Positions in `keys`.
    source_types, target_types : Coded, optional
        An empty type means that the table does not say.
    directed : array of bool, optional
        What the table itself says of each edge.
    end_names : (str, str)
        The names of the columns of the sources and of the targets.
    advice_on_types : str, optional
        Where those names may stand for two types of node, how the user can say whether they do.
    """

    keys: Objects
    sources: Rows
    targets: Rows
    weights: Doubles | None = None
    relations: Categorical | None = None
    source_types: Categorical | None = None
    target_types: Categorical | None = None
    directed: Mask | None = None
    end_names: tuple[str, str] = ("", "")
    advice_on_types: str | None = None

    def __len__(self) -> int:
        return len(self.sources)

    @property
    def types(self) -> tuple[Categorical | None, Categorical | None]:
        return self.source_types, self.target_types

    def label(
        self,
        relation: str | None = None,
        source_type: str | None = None,
        target_type: str | None = None,
    ) -> EdgeColumns:
        """Give every edge this relation and these types, where the table has no such column."""

        def fill(column: Categorical | None, value: str | None) -> Categorical | None:
            return (
                column if column or value is None else Categorical.constant(str(value), len(self))
            )

        self.relations = fill(self.relations, relation)
        self.source_types = fill(self.source_types, source_type)
        self.target_types = fill(self.target_types, target_type)
        return self


@dataclass
class NodeColumns:
    """The rows of a node table. An empty type means that the table does not say."""

    keys: Categorical
    types: Categorical | None = None
    names: Objects | None = None
    attributes: dict[str, Doubles] = field(default_factory=dict)
    features: list[Features] = field(default_factory=list)
    """Features, whose `rows` are those of this table."""

    def __len__(self) -> int:
        return len(self.keys.codes)

    @classmethod
    def joined(cls, tables: Sequence[NodeColumns]) -> NodeColumns | None:
        """Return `tables` end to end, or None if there are none."""
        if len(tables) < 2:
            return tables[0] if tables else None
        names = [np.full(len(t), "", object) if t.names is None else t.names for t in tables]
        types = Categorical.joined([_types_or_blank(table.types, len(table)) for table in tables])
        attributes = {
            name: concatenate([t.attributes.get(name, np.full(len(t), np.nan)) for t in tables])
            for table in tables
            for name in table.attributes
        }
        starts = np.cumsum([0, *map(len, tables)])
        features = [
            replace(block, rows=block.rows + np.uint32(start))
            for table, start in zip(tables, starts, strict=False)
            for block in table.features
        ]
        keys = Categorical.joined([table.keys for table in tables])
        return cls(keys, types, concatenate(names), attributes, features)


@dataclass
class Assembly:
    """The arguments of `Graph`, and notes on what was done to get them."""

    nodes: Nodes
    sources: Rows
    targets: Rows
    weights: Doubles | None = None
    relations: Categorical | None = None
    directed: Mask | None = None
    notes: list[str] = field(default_factory=list)
    features: list[Features] = field(default_factory=list)

    def to_graph(self, directed: Directed = None, report: ReadReport | None = None) -> Graph:
        """Finish the graph, and warn of each way in which it differs from the input's rows."""
        relations, report = self.relations, report or ReadReport()
        report.directed_by_user = bool(directed)
        if directed is None and self.directed is not None:
            relations, directed = directions(relations, self.directed)
        graph = Graph(
            self.nodes,
            self.sources,
            self.targets,
            weights=self.weights,
            relation_codes=None if relations is None else relations.codes,
            relation_names=() if relations is None else relations.values.tolist(),
            directed=False if directed is None else directed,
            features=self.features,
        )
        notes = [*report.notes, *self.notes]
        notes += look_alikes(graph.relation_names) + look_alikes(graph.nodes.type_names)
        zeros = 0 if self.weights is None else int(np.count_nonzero(self.weights == 0))
        if zeros:
            notes.append(f"dropped {counted(zeros, 'edge')} of weight 0")
        if repeats := len(self.sources) - zeros - graph.n_edges:
            notes.append(f"merged {counted(repeats, 'repeated edge')}, adding weights")
        graph.report, report.notes = report, list(dict.fromkeys(notes))
        for note in report.notes:
            warn(note)
        return graph


def directions(
    relations: Categorical | None, flags: Mask
) -> tuple[Categorical | None, bool | list[str]]:
    """Return the relations, and which are directed, given a flag for each edge."""
    if flags.all() or not flags.any():
        return relations, bool(flags.any())
    if relations is None:
        relations = Categorical(flags.astype(np.uint32), as_objects(["undirected", "directed"]))
    directed = np.unique(relations.codes[flags])
    for code in np.intersect1d(directed, relations.codes[~flags]):
        raise InputError(
            f"the relation {relations.values[code]!r} has both directed and undirected edges: "
            f"say which it is with {spell(directed=True)} or {spell(directed=False)}"
        )
    return relations, relations.values[directed].tolist()


def split_relation(key: object) -> tuple[str | None, str | None, str | None]:
    """Return the relation and the two types in a name, or in a (type, relation, type) triple."""
    if not isinstance(key, tuple):
        key = None, key, None
    if len(key) != 3:
        raise InputError(f"{key!r} must be a relation, or (source type, relation, target type)")
    source_type, relation, target_type = (None if part is None else str(part) for part in key)
    return relation, source_type, target_type


def assemble(parts: Sequence[EdgeColumns], table: NodeColumns | None = None) -> Assembly:
    """Number the nodes of edge tables and a node table, and join the edges."""
    if not parts:
        raise InputError("there are no edges")
    edges = sum(map(len, parts))
    limits.require_at_most(edges, limits.MAX_EDGES, "edges")
    limits.require_memory(_BYTES_PER_EDGE * edges, f"a graph of {edges:,} edges")
    if table is None or table.types is None:
        _refuse_merged_types(parts)
    mentions, ends = zip(*map(_distinct_ends, parts), strict=True)
    listed = [] if table is None else [table]
    nodes, rows, notes = _resolve([*listed, *mentions], has_table=table is not None)
    if rows is not None:
        pairs = zip(rows[len(listed) :], ends, strict=True)
        ends = tuple((new[sources], new[targets]) for new, (sources, targets) in pairs)
    sources, targets = map(concatenate, zip(*ends, strict=True))
    assembly = Assembly(nodes, sources, targets, notes=notes)
    if table is not None:
        own = (rows or [])[0]
        assembly.features = [replace(block, rows=own[block.rows]) for block in table.features]
        for name, values in table.attributes.items():
            nodes.attributes[name], known = np.full(len(nodes), np.nan), ~np.isnan(values)
            nodes.attributes[name][own[known][::-1]] = values[known][::-1]  # The first row wins.
    if any(part.weights is not None for part in parts):
        weights = [np.ones(len(part)) if part.weights is None else part.weights for part in parts]
        assembly.weights = concatenate(weights)
    if any(part.directed is not None for part in parts):
        flags = [np.zeros(len(p), bool) if p.directed is None else p.directed for p in parts]
        assembly.directed = concatenate(flags)
    if relations := [part.relations for part in parts if part.relations is not None]:
        if len(relations) < len(parts):
            raise InputError("some of the edge tables have a relation column and some have none")
        assembly.relations = Categorical.joined(relations)
    return assembly


def _refuse_merged_types(parts: Sequence[EdgeColumns]) -> None:
    """Refuse a whole number that is an id in two columns whose names may mean different things."""
    sides: dict[tuple[str, str], tuple[set[object], set[object]]] = {}
    for part in parts:
        if part.advice_on_types and not any(part.types):
            seen = sides.setdefault(part.end_names, (set(), set()))
            for ids, end in zip(seen, (part.sources, part.targets), strict=True):
                ids.update(part.keys[np.bincount(end, minlength=len(part.keys)) > 0].tolist())
            shared = (str(key).removesuffix(".0") for key in seen[0] & seen[1])
            if number := min(filter(str.isdecimal, shared), default=None):
                first, second = part.end_names
                raise InputError(
                    f"the id {number} is ambiguous: it occurs in the column {first} and in the "
                    f"column {second}, which may count different things. {part.advice_on_types}"
                )


def _types_or_blank(types: Categorical | None, rows: int) -> Categorical:
    return Categorical.constant("", rows) if types is None else types


def _distinct_ends(edges: EdgeColumns) -> tuple[NodeColumns, tuple[Rows, Rows]]:
    """Return the distinct (type, key) pairs at the edges' ends, and each end's row among them."""
    keys = Categorical(np.arange(len(edges.keys), dtype=np.uint32), edges.keys)
    sides = edges.source_types, edges.target_types
    if sides[0] is None and sides[1] is None:
        return NodeColumns(keys), (edges.sources, edges.targets)
    types = Categorical.joined([_types_or_blank(side, len(edges)) for side in sides])
    kinds = interleave(np.split(types.codes, 2))
    ends = interleave([edges.sources, edges.targets])
    rows, firsts = number(kinds.astype(np.uint64) << np.uint64(32) | ends)
    distinct = NodeColumns(
        Categorical(ends[firsts], edges.keys), Categorical(kinds[firsts], types.values)
    )
    return distinct, (rows[::2], rows[1::2])


def _resolve(
    tables: Sequence[NodeColumns], *, has_table: bool
) -> tuple[Nodes, list[Rows] | None, list[str]]:
    """Return the nodes that `tables` mention, each table's rows among them, and notes."""
    if len(tables) == 1 and tables[0].types is None and not has_table:
        return Nodes(tables[0].keys.values, distinct=True), None, []
    lengths = [len(table) for table in tables]
    keys = Categorical.joined([table.keys for table in tables])
    types = Categorical.joined([_types_or_blank(t.types, len(t)) for t in tables])
    types = _complete_types(keys, types)
    limits.require_at_most(len(types.values), limits.MAX_TYPES, "node types")
    rows, firsts = number(types.codes.astype(np.uint64) << np.uint64(32) | keys.codes)
    pieces, notes, names = cut(rows, lengths), [], None
    if has_table:
        listed = int(pieces[0].max()) + 1 if lengths[0] else 0
        if listed < lengths[0]:
            notes.append(f"merged {counted(lengths[0] - listed, 'repeated row')} of the node table")
        if listed < len(firsts):
            example = keys.values[keys.codes[firsts[listed]]]
            notes.append(
                f"added {counted(len(firsts) - listed, 'node')} that the node table lacks, "
                f"such as {example!r}"
            )
        if (given := tables[0].names) is not None and (named := np.flatnonzero(given != "")).size:
            names = np.full(len(firsts), "", object)
            if listed < lengths[0]:  # A name that only repeats the id gives way to any other.
                ids = as_objects(map(str, tables[0].keys.cells[named]))
                named = named[np.argsort(given[named] == ids, kind="stable")]
            names[pieces[0][named[::-1]]] = given[named[::-1]]
    kinds, first_of_kind = number(types.codes[firsts])
    nodes = Nodes(
        keys.values[keys.codes[firsts]],
        kinds,
        names,
        type_names=types.values[types.codes[firsts[first_of_kind]]].tolist() or [DEFAULT_TYPE],
        distinct=len(firsts) == len(keys.values),
    )
    return nodes, pieces, notes


def _complete_types(keys: Categorical, types: Categorical) -> Categorical:
    """Give each mention with no type the type that its key has elsewhere, or else the default."""
    names = Categorical.of([DEFAULT_TYPE, *(str(name) or DEFAULT_TYPE for name in types.values)])
    codes, given = names.codes[1:][types.codes], (types.values != "")[types.codes]
    type_of_key = np.zeros(len(keys.values), np.uint32)
    type_of_key[keys.codes[given]] = codes[given]
    found = type_of_key[keys.codes]
    in_two_types = np.zeros(len(keys.values), bool)
    in_two_types[keys.codes[given & (found != codes)]] = True
    if len(unclear := keys.codes[~given & in_two_types[keys.codes]]):
        kinds = names.values[np.unique(codes[given & (keys.codes == unclear[0])])]
        raise InputError(
            f"the id {keys.values[unclear[0]]!r} is ambiguous: it has more than one type "
            f"({', '.join(kinds)}), so give every table a type for it: the columns source_type "
            "and target_type for edges, and for nodes the column type or "
            + spell(node_type=kinds[-1])
        )
    return Categorical(np.where(given, codes, found), names.values)
