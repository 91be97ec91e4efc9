"""Edges between numbered nodes: sparse matrices, and PyTorch Geometric's `HeteroData`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hine._utils import limits
from hine._utils.arrays import as_objects
from hine._utils.categorical import Categorical, concatenate
from hine.convert.columns import Assembly, split_relation
from hine.convert.sequences import weights_of
from hine.errors import InputError
from hine.graph.nodes import DEFAULT_TYPE, Nodes

Ids: TypeAlias = Iterable[Hashable] | Mapping[str, Iterable[Hashable]] | None
# The relation, the two types, the rows within each type, and the weights.
_Block: TypeAlias = tuple[str | None, str, str, NDArray[Any], NDArray[Any], NDArray[Any]]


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


def from_hetero_data(data: Any, weight: str = "edge_weight") -> Assembly:
    """Assemble a `HeteroData`, or anything with its `node_types`, `edge_types` and stores."""
    if not hasattr(data, "edge_types"):
        raise InputError(
            f"expected a HeteroData, not a {type(data).__name__}; "
            "for a Data, use Graph.from_edges(*data.edge_index)"
        )
    uses = Counter(relation for _, relation, _ in data.edge_types)
    sizes = {kind: getattr(data[kind], "num_nodes", None) for kind in data.node_types}
    seen: Counter[str] = Counter()
    blocks: list[_Block] = []
    for key in data.edge_types:
        index = _to_numpy(getattr(data[key], "edge_index", ()))
        if index.ndim != 2 or len(index) != 2 or index.dtype.kind not in "iu" or (index < 0).any():
            raise InputError(f"{key} needs an edge_index: node numbers in the shape (2, edges)")
        for kind, rows in zip(key[::2], index, strict=True):
            seen[kind] = max(seen[kind], int(rows.max()) + 1 if len(rows) else 0)
        given = getattr(data[key], weight, None)
        weights = np.ones(index.shape[1]) if given is None else _to_numpy(given).reshape(-1)
        relation = key[1] if uses[key[1]] == 1 else "-".join(key)
        blocks.append((relation, key[0], key[2], index[0], index[1], weights))
    for kind, count in seen.items():
        if (size := sizes.get(kind)) is not None and size < count:
            raise InputError(f"an edge names {kind} {count - 1}, and there are only {size}")
    counts = {kind: int(sizes.get(kind) or seen[kind]) for kind in [*sizes, *seen]}
    return _assemble(counts, blocks, None)


def _to_numpy(tensor: Any) -> NDArray[Any]:
    return np.asarray(tensor.detach().cpu().numpy() if hasattr(tensor, "detach") else tensor)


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
