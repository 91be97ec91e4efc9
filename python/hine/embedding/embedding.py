"""The `Embedding` class."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hine._utils.arrays import Floats, Objects, row_blocks, scale_to_unit_length
from hine._utils.files import PathLike
from hine._utils.frames import to_frame
from hine.embedding.rankings import Ranking, Rankings
from hine.embedding.search import rank_by_cosine
from hine.errors import InputError
from hine.graph.fingerprint import Fingerprint
from hine.graph.nodes import HasNodes, Nodes

type Query = Hashable | list[Hashable] | NDArray[Any]


class Embedding(HasNodes):
    """One vector for each node.

    Nodes are looked up by id, by name, or by a (type, id or name) pair.

    Parameters
    ----------
    ids : iterable of hashables, or Nodes
    vectors : array of shape (nodes, dim)
    types, names : iterable of str, optional

    Examples
    --------
    >>> embedding = Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
    >>> [node for node, score in embedding.most_similar("a")]
    ['b', 'c']
    """

    def __init__(
        self,
        ids: Nodes | Iterable[Hashable],
        vectors: ArrayLike,
        types: Iterable[str] | None = None,
        names: Iterable[str] | None = None,
    ) -> None:
        self.nodes = ids if isinstance(ids, Nodes) else Nodes(ids, types, names)
        self.vectors: Floats = np.require(np.asanyarray(vectors), np.float32, ["C", "A"])
        self.fitted_on: Fingerprint | None = None
        """The edges that a fit saw, by which evaluation refuses to test on them."""
        if self.vectors.ndim != 2 or len(self.vectors) != len(self.nodes) or not self.dim:
            raise InputError(
                f"{len(self.nodes):,} nodes need one row each, "
                f"but the vectors have the shape {self.vectors.shape}"
            )

    @property
    def dim(self) -> int:
        """The length of each vector."""
        return int(self.vectors.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        """The number of nodes, and `dim`."""
        return len(self), self.dim

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """Return the vectors, read-only unless they are a copy."""
        (shared := self.vectors.view()).flags.writeable = False
        return np.array(shared, dtype, copy=copy)

    @property
    def untrained(self) -> Objects:
        """The ids of the nodes whose vectors are zero, because they had no edges to learn from."""
        return self.ids[np.flatnonzero(~self.vectors.any(axis=1))]

    def is_finite(self) -> bool:
        """Say whether every number is finite."""
        return all(
            np.isfinite(self.vectors[rows]).all() for rows in row_blocks(len(self), self.dim)
        )

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.ids)

    def __contains__(self, node: Hashable) -> bool:
        return bool(self.nodes.candidates(node))

    def __getitem__(self, node: Query) -> Floats:
        """Return a copy of a node's vector or, given a list of nodes, of their rows."""
        if isinstance(node, list | np.ndarray):
            return self.vectors[[self.nodes.index(each) for each in node]]
        vector: Floats = self.vectors[self.nodes.index(node)].copy()
        return vector

    def __repr__(self) -> str:
        return f"<Embedding of {len(self):,} nodes in {self.dim} dimensions>"

    def similarity(self, first: Hashable, second: Hashable) -> float:
        """Return the cosine of two nodes' vectors.

        Parameters
        ----------
        first, second : id, name, or (type, id or name)

        Returns
        -------
        float
        """
        units = scale_to_unit_length(self[[first, second]])
        return float(units[0] @ units[1])

    def most_similar(
        self,
        positive: Query,
        k: int = 10,
        *,
        negative: Hashable | list[Hashable] | None = None,
        type: str | Iterable[str] | None = None,
    ) -> Ranking:
        """Return the `k` nodes with the highest cosine to a query, as (id, score) pairs.

        Parameters
        ----------
        positive : node, list of nodes, or vector
            Several nodes are scaled to unit length and added. They are left out of the result.
        negative : node or list of nodes, optional
            Subtracted, for analogies: ``most_similar(["king", "woman"], negative="man")``.
        type : str or list of str, optional
            The node types to search.
        k : int

        Returns
        -------
        Ranking
        """
        if isinstance(positive, np.ndarray) and positive.dtype.kind == "f":
            if positive.shape != (self.dim,) or not np.isfinite(positive).all():
                raise InputError(f"a query vector must hold {self.dim} finite numbers")
            rows, query = [], positive
        else:
            rows = self._query_rows(positive)
            query = scale_to_unit_length(self.vectors[rows]).sum(axis=0)
        if negative is not None:
            subtracted = self._query_rows(negative)
            query = query - scale_to_unit_length(self.vectors[subtracted]).sum(axis=0)
            rows = rows + subtracted
        candidates = self.nodes.of_type(type)
        return rank_by_cosine(self.nodes, self.vectors, query[None], candidates, k, [rows])[0]

    def most_similar_each(
        self, nodes: Iterable[Hashable], k: int = 10, *, type: str | Iterable[str] | None = None
    ) -> Rankings[Ranking]:
        """Return `most_similar` for each of many nodes, in one parallel pass over the vectors.

        Parameters
        ----------
        nodes : iterable of nodes
        k, type
            As for `most_similar`.

        Returns
        -------
        Rankings
            One for each of `nodes`. An untrained node gets an empty one.
        """
        rows = [self.nodes.index(node) for node in nodes]
        candidates, skipped = self.nodes.of_type(type), [[row] for row in rows]
        queries = self.vectors[rows]
        return Rankings(rank_by_cosine(self.nodes, self.vectors, queries, candidates, k, skipped))

    def _query_rows(self, query: Query) -> list[int]:
        nodes = query if isinstance(query, list | np.ndarray) else [query]
        rows = [self.nodes.index(node) for node in nodes]
        for node, row in zip(nodes, rows, strict=True):
            if not self.vectors[row].any():
                raise InputError(f"{node!r} had no edges to learn from, so nothing is like it")
        return rows

    @classmethod
    def from_frame(cls, table: Any) -> Embedding:
        """Make an embedding from a pandas, polars or Arrow table.

        Parameters
        ----------
        table : table
            It has a column of ids, perhaps ``type`` and ``name``, and then either one column for
            each dimension or one column of lists.

        Returns
        -------
        Embedding
        """
        from hine.io.vectors.frames import read_table

        return cls(*read_table(table))

    def to_frame(self, backend: str = "pandas") -> Any:
        """Return a table with the columns ``id``, ``type``, ``name``, ``d0``, ``d1`` and so on.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}

        Returns
        -------
        table
        """
        from hine.io.vectors.frames import dimension_names

        columns = {"id": self.ids, "type": self.types, "name": self.names}
        dimensions = zip(dimension_names(self.dim), self.vectors.T, strict=True)
        return to_frame({**columns, **dict(dimensions)}, backend)

    def save(self, path: PathLike, format: str | None = None) -> None:
        """Write the vectors to a file, whole or not at all.

        Parameters
        ----------
        path : path
        format : {"npz", "word2vec", "word2vec-binary", "parquet", "csv", "tsv", "projector"}
            By default the suffix says: ``.npz``, ``.txt``, ``.bin``, ``.parquet``, ``.csv`` or
            ``.tsv``. For the TensorBoard projector, `path` is a folder.
        """
        from hine.io import vectors

        vectors.write(path, self.nodes, self.vectors, format)

    @staticmethod
    def check_savable(
        path: PathLike, nodes: Nodes | None = None, format: str | None = None
    ) -> None:
        """Raise now what `save` would raise later: for the path, its suffix or the nodes' ids.

        Parameters
        ----------
        path, format
            As for `save`.
        nodes : Nodes, optional
        """
        from hine.io import vectors

        vectors.check(path, nodes, format)


def require_finite(embedding: Embedding) -> None:
    """Refuse vectors that hold NaN or an infinity."""
    if not embedding.is_finite():
        raise InputError("the vectors hold numbers that are not finite")
