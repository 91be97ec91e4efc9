"""Where each node's rows lie while they are trained."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._utils.arrays import Floats, Rows, aligned_zeros

_LINE = 16
# The least numbers of nodes that get 2, 4, 8, ... parts.
_THRESHOLDS = (2**9, 2**10, 2**12, 2**21, 2**24, 2**27)


def padded(dim: int) -> int:
    """Return the width of a table of `dim` columns, whose rows fill whole cache lines."""
    return -(-dim // _LINE) * _LINE


@dataclass(frozen=True)
class Partition:
    """Nodes in parts of one size. Slot ``s`` is row ``s // parts`` of part ``s % parts``."""

    parts: int
    slots: Rows

    @classmethod
    def by_counts(cls, counts: NDArray[np.integer], *, whole: bool = False) -> Self:
        """Assign nodes to parts in turn, from the highest count down.

        The parts then weigh alike, and the rows that are used most lie together in memory.

        The number of parts depends on the number of nodes alone, or is 1 if `whole`.
        """
        parts = 1 if whole else 2 ** sum(len(counts) >= least for least in _THRESHOLDS)
        # The bits of a float are in the order of its value, and 16 of them sort in linear time.
        coarse = (counts.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
        ranks = np.arange(len(counts), dtype=np.uint32)
        slots = np.empty_like(ranks)
        # Every other turn runs backwards, or part 0 would always get the heaviest node of a turn.
        slots[np.argsort(~coarse, kind="stable")] = ranks ^ (ranks // parts % 2 * (parts - 1))
        return cls(parts, slots)

    @property
    def size(self) -> int:
        """The rows in each part."""
        return -(-len(self.slots) // self.parts)

    @property
    def places(self) -> Rows:
        """Each node's row in a table that holds one part after another."""
        rows, parts = np.divmod(self.slots, np.uint32(self.parts))
        places: Rows = parts * np.uint32(self.size) + rows
        return places

    def members(self, part: int) -> tuple[NDArray[np.intp], Rows]:
        """Return a part's nodes, in order, and their rows there."""
        nodes = np.flatnonzero(self.slots & np.uint32(self.parts - 1) == part)
        return nodes, self.slots[nodes] // np.uint32(self.parts)

    def zeros(self, dim: int) -> Floats:
        """Return a table of all parts."""
        return aligned_zeros(self.parts * self.size, padded(dim))

    def restore(self, pool: _core.ThreadPool, table: Floats, dim: int) -> Floats:
        """Return the first `dim` columns of a table of all parts, in the order of the nodes."""
        result = aligned_zeros(len(self.slots), dim)
        _core.skipgram.gather(pool, table, self.places, result)
        return result
