"""A graph's edges dealt into buckets, by pure tasks that run here or on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._core import Csr, Workers
from hine.arrays import Doubles, Floats, Mask, Rows
from hine.models.skipgram.layout import Layout
from hine.models.skipgram.passes import NOISE_POWER

_NO_WEIGHTS = np.zeros(0, np.float32)


class Runner:
    """Runs tasks in this process. A cluster's runner returns futures in place of their values."""

    def __init__(self, workers: Workers) -> None:
        self.workers = workers

    def run(self, place: int, task: Callable[..., Any], *arguments: Any) -> Any:
        """Call ``task(workers, *arguments)``. Tasks of one `place` prefer one machine."""
        return task(self.workers, *arguments)

    def share(self, place: int, value: Any) -> Any:
        """Make a large value available to many tasks."""
        return value

    def fetch(self, results: list[Any]) -> list[Any]:
        """Bring results into this process."""
        return results


class Urn(NamedTuple):
    """An alias table, and the weights that multiply the gradients of what it draws, if any."""

    alias: Rows
    weights: Floats

    @classmethod
    def of(cls, workers: Workers, odds: NDArray[Any], weights: Floats = _NO_WEIGHTS) -> Self:
        return cls(_core.skipgram.alias_table(workers, np.asarray(odds, np.float32)), weights)


class Bucket(NamedTuple):
    """The edges from one part to another, as pairs of rows."""

    pairs: Rows
    edges: Urn


class Part(NamedTuple):
    """How a part's rows are drawn as sources and as negatives, and which of them have edges."""

    sources: Urn
    noise: Urn
    has_successors: Mask
    has_edges: Mask


@dataclass(frozen=True)
class Buckets:
    """Every bucket and part, and the shares of the samples that they get.

    Attributes
    ----------
    grid : list of lists of Bucket
        By the sources' part, then the targets'.
    shares : array of shape (parts, parts, 2)
        Each bucket's share of the pairs, and of the repelled sources.
    """

    layout: Layout
    grid: list[list[Any]]
    parts: list[Any]
    shares: Doubles

    @classmethod
    def deal(
        cls,
        runner: Runner,
        shards: Sequence[Any],
        bounds: Sequence[int],
        *,
        unit: float | None,
        whole: bool,
    ) -> Self:
        """Deal an adjacency matrix whose shard s has the rows from ``bounds[s]`` on.

        With no `unit`, edges are drawn in proportion to their weights. With one they are drawn
        evenly, and keep their weights over that unit. The result does not depend on the shards.
        """
        run, places = runner.run, range(len(shards))
        degrees = sum(runner.fetch([run(s, _degrees, shards[s], bounds[s]) for s in places]))
        layout = Layout.deal(np.asarray(degrees), whole=whole)
        slots, count, size = runner.share(0, layout.slots), layout.parts, layout.size
        dealt = [run(s, _deal, shards[s], bounds[s], slots, count) for s in places]
        grid, leaving, masses = [], [], []
        arriving: list[Any] = [0.0] * count
        for i in range(count):
            pieces = [run(s, _item, dealt[s], i) for s in places]
            row = run(i, _join, pieces)
            grid.append([run(i, _bucket, row, j, unit) for j in range(count)])
            leaving.append(run(i, _leaving, row, size))
            for j in range(count):
                arriving[j] = run(j, _add, arriving[j], run(i, _arriving, row, j, size))
            masses.append(run(i, _masses, row, unit))
        parts = [run(i, _part, leaving[i], arriving[i], unit) for i in range(count)]
        noise = [run(i, _noise_mass, leaving[i], arriving[i]) for i in range(count)]
        pairs, negatives = np.array(runner.fetch(masses)), np.array(runner.fetch(noise))
        shares = np.stack([pairs, np.outer(pairs.sum(axis=1), negatives)], axis=2)
        return cls(layout, grid, parts, shares / shares.sum(axis=(0, 1)))


_Edges = tuple[Rows, Floats]


def _degrees(workers: Workers, shard: Csr, start: int) -> NDArray[np.int64]:
    degrees = np.bincount(shard.columns, minlength=shard.shape[1])
    degrees[start : start + shard.shape[0]] += np.diff(shard.offsets).astype(np.int64)
    return degrees


def _deal(workers: Workers, shard: Csr, start: int, slots: Rows, parts: int) -> list[list[_Edges]]:
    dealt = _core.skipgram.deal_edges(workers, shard, start, slots, parts)
    return [dealt[first : first + parts] for first in range(0, len(dealt), parts)]


def _item(workers: Workers, items: list[Any], index: int) -> Any:
    return items[index]


def _add(workers: Workers, first: Doubles | float, second: Doubles) -> Doubles:
    return first + second


def _join(workers: Workers, pieces: list[list[_Edges]]) -> list[_Edges]:
    """Join what each shard dealt to the buckets of one source part."""
    if len(pieces) == 1:
        return pieces[0]
    columns = (zip(*bucket, strict=True) for bucket in zip(*pieces, strict=True))
    return [(np.concatenate(pairs), np.concatenate(weights)) for pairs, weights in columns]


def _bucket(workers: Workers, row: list[_Edges], part: int, unit: float | None) -> Bucket:
    pairs, weights = row[part]
    if unit is None:
        return Bucket(pairs, Urn.of(workers, weights))
    return Bucket(pairs, Urn.of(workers, _NO_WEIGHTS, weights / np.float32(unit)))


def _masses(workers: Workers, row: list[_Edges], unit: float | None) -> list[float]:
    return [weights.sum(dtype=np.float64) if unit is None else len(weights) for _, weights in row]


def _leaving(workers: Workers, row: list[_Edges], size: int) -> Doubles:
    """Return the total weight, and the number, of the edges that leave each row of a part."""
    totals = np.zeros((2, size))
    for pairs, weights in row:
        sources = pairs[:, 0].astype(np.intp)
        totals += np.bincount(sources, weights, size), np.bincount(sources, None, size)
    return totals


def _arriving(workers: Workers, row: list[_Edges], part: int, size: int) -> Doubles:
    pairs, weights = row[part]
    return np.bincount(pairs[:, 1], weights, size).astype(np.float64, copy=False)


def _noise_odds(leaving: Doubles, arriving: Doubles) -> Doubles:
    odds: Doubles = (leaving[0] + arriving) ** NOISE_POWER
    return odds


def _noise_mass(workers: Workers, leaving: Doubles, arriving: Doubles) -> float:
    return float(_noise_odds(leaving, arriving).sum())


def _part(workers: Workers, leaving: Doubles, arriving: Doubles, unit: float | None) -> Part:
    (totals, counts), odds = leaving, _noise_odds(leaving, arriving)
    if unit is None:
        sources = Urn.of(workers, totals)
    else:
        sources = Urn.of(workers, counts, (totals / np.maximum(counts, 1) / unit).astype("f4"))
    return Part(sources, Urn.of(workers, odds), counts > 0, odds > 0)
