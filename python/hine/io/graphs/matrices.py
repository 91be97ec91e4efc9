"""Edges between numbered nodes: sparse matrices, and PyTorch Geometric's graphs."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._utils import limits
from hine._utils.arrays import as_objects
from hine._utils.categorical import Categorical, concatenate
from hine.errors import InputError
from hine.graph.features import Features
from hine.graph.nodes import DEFAULT_TYPE, Nodes
from hine.io.graphs.columns import Assembly, split_relation
from hine.io.table.values import flat, texts_of, weights_of

type Ids = Iterable[Hashable] | Mapping[str, Iterable[Hashable]] | None
# The relation, the two types, the rows within each type, and the weights.
type _Block = tuple[str | None, str, str, NDArray[Any], NDArray[Any], NDArray[Any]]


def from_matrices(matrices: Any, ids: Ids = None) -> Assembly:
    """Assemble one matrix, or a mapping from relations or (type, relation, type) to matrices."""
    sizes: dict[str, int] = {}
    blocks: list[_Block] = []
    is_many = isinstance(matrices, Mapping) and not hasattr(matrices, "tocoo")
    for key, matrix in (matrices if is_many else {None: matrices}).items():
        relation, *given_types = split_relation(key)
        source_type, target_type = (kind or DEFAULT_TYPE for kind in given_types)
        entries = _coordinates(matrix)
        for kind, size in zip((source_type, target_type), entries.shape, strict=True):
            if sizes.setdefault(kind, size) != size:
                raise InputError(
                    f"the matrices give both {sizes[kind]:,} and {size:,} nodes of type {kind!r}; "
                    "between two types, pass {(row type, relation, column type): matrix}"
                )
        blocks.append((relation, source_type, target_type, entries.row, entries.col, entries.data))
    return _assemble(sizes, blocks, ids)


def from_pyg(data: Any, weight: str, *, keep_reverse: bool) -> Assembly:
    """Assemble PyTorch Geometric's `Data` or `HeteroData`, or anything with their attributes."""
    if hasattr(data, "edge_types") and hasattr(data, "node_types"):
        nodes = {kind: data[kind] for kind in data.node_types}
        stores = {key: data[key] for key in data.edge_types}
    elif hasattr(data, "edge_index"):
        nodes, stores = {DEFAULT_TYPE: data}, {(DEFAULT_TYPE, None, DEFAULT_TYPE): data}
    else:
        raise InputError(
            f"expected PyTorch Geometric's Data or HeteroData, not a {type(data).__name__}"
        )
    if weight != "edge_weight" and all(getattr(s, weight, None) is None for s in stores.values()):
        raise InputError(f"no edge has the attribute {weight!r}")
    indices = {key: _edge_index(key, store) for key, store in stores.items()}
    if not keep_reverse:
        indices = {key: index for key, index in indices.items() if not _is_reverse(key, indices)}

    uses, seen = Counter(relation for _, relation, _ in indices), Counter[str]()
    blocks: list[_Block] = []
    for key, index in indices.items():
        for kind, rows in zip(key[::2], index, strict=True):
            seen[kind] = max(seen[kind], int(rows.max()) + 1 if len(rows) else 0)
        given = getattr(stores[key], weight, None)
        weights = np.ones(index.shape[1]) if given is None else flat(given).reshape(-1)
        blocks.append(
            (
                key[1] if uses[key[1]] == 1 else "-".join(key),
                key[0],
                key[2],
                index[0],
                index[1],
                weights,
            )
        )
    sizes = {kind: getattr(store, "num_nodes", None) for kind, store in nodes.items()}
    for kind, count in seen.items():
        if (size := sizes.get(kind)) is not None and size < count:
            raise InputError(f"an edge names {kind} {count - 1}, and there are only {size}")
    counts = {kind: int(sizes.get(kind) or seen[kind]) for kind in [*sizes, *seen]}

    assembly = _assemble(counts, blocks, None)
    if assembly.relations is None and (kinds := getattr(data, "edge_type", None)) is not None:
        assembly.relations = texts_of(kinds, len(assembly.sources), "edge types")
    for kind, store in nodes.items():
        if (matrix := getattr(store, "x", None)) is not None:
            assembly.features.append(Features.of(matrix, assembly.nodes.of_type(kind)))
    return assembly


def _edge_index(key: tuple[Any, ...], store: Any) -> NDArray[Any]:
    index = getattr(store, "edge_index", None)
    index = flat(() if index is None else index)
    if index.ndim != 2 or len(index) != 2 or index.dtype.kind not in "iu" or (index < 0).any():
        raise InputError(f"{key} needs an edge_index: node numbers in the shape (2, edges)")
    return index


def _is_reverse(key: tuple[Any, ...], indices: Mapping[Any, NDArray[Any]]) -> bool:
    """Say whether a relation is the copy of another that ``ToUndirected`` adds."""
    forward = indices.get((key[2], str(key[1]).removeprefix("rev_"), key[0]))
    if forward is None or not str(key[1]).startswith("rev_"):
        return False
    first, second = (index[:, np.lexsort(index)] for index in (forward, indices[key][::-1]))
    return np.array_equal(first, second)


def _coordinates(matrix: Any) -> Any:
    """Return a sparse or dense matrix as a `coo_array` whose indices are in range."""
    from scipy import sparse

    try:
        if hasattr(matrix, "check_format"):
            matrix.check_format()
        entries = sparse.coo_array(matrix if hasattr(matrix, "tocoo") else np.asarray(matrix))
    except (TypeError, ValueError) as error:
        raise InputError(f"this {type(matrix).__name__} is not a usable matrix: {error}") from None
    if entries.ndim != 2:
        raise InputError(f"a matrix has two dimensions, not {entries.ndim}")
    return entries


def _assemble(sizes: dict[str, int], blocks: list[_Block], ids: Ids) -> Assembly:
    """Join edges whose ends are numbered within their types."""
    if not blocks:
        raise InputError("there are no edges")
    total = sum(sizes.values())
    limits.require_at_most(total, limits.MAX_NODES, "nodes")
    limits.require_memory(150 * total, f"a graph of {total:,} nodes")
    given = ids if isinstance(ids, Mapping) else {} if ids is None else {DEFAULT_TYPE: ids}
    keys = {kind: as_objects(given.get(kind, np.arange(size))) for kind, size in sizes.items()}
    if given.keys() - sizes.keys() or any(len(keys[kind]) != sizes[kind] for kind in sizes):
        raise InputError(f"ids must be given by type, as many as there are nodes: {sizes}")
    starts = dict(zip(sizes, np.cumsum([0, *sizes.values()]), strict=False))
    types = np.repeat(np.arange(len(sizes)), list(sizes.values()))
    relations, source_types, target_types, rows, columns, weights = zip(*blocks, strict=True)
    assembly = Assembly(
        Nodes(concatenate(list(keys.values())), types, type_names=list(sizes)),
        concatenate([at + starts[kind] for at, kind in zip(rows, source_types, strict=True)]),
        concatenate([at + starts[kind] for at, kind in zip(columns, target_types, strict=True)]),
        concatenate([weights_of(each, len(at)) for each, at in zip(weights, rows, strict=True)]),
    )
    if relations[0] is not None:
        names = Categorical.of(relations)
        assembly.relations = Categorical(np.repeat(names.codes, [*map(len, rows)]), names.values)
    return assembly
