"""The Gibbs sampler's outer loop: θ (Eq. 8) and z (Eq. 9) in Rust, then η (Eq. 10) here."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._core import Csr, Workers
from hine.arrays import Codes, Floats, Rows, in_blocks
from hine.shards import Shard, Shards
from hine.sparse import densify

_LEAST_AVERAGED = 5
"""The fewest sweeps in the mean when `tol` ends a run early."""


@dataclass
class Sweep:
    """What the kernels need to know of one sweep, besides each shard's own data."""

    seed: int
    index: int
    eta: Floats | None
    """A row for each dimension and a column for each class; None without supervision."""
    as_printed: bool
    beta: float
    nodes: int
    floor: float
    unit: float = 1
    """The fixed-point value of a weight of 1."""


class Chain:
    """The state of the sampler.

    Parameters
    ----------
    theta : Csr
        Where to start. Like `guides` and `mean`, it has one part for each shard.
    guides : Csr or None
        Extra prior for some nodes, as a multiple of their weight.
    mean : array of shape (nodes, dim)
        Zeros, to which Eq. 8's parameter is added in each of the `sweeps` from `burn_in` on.
    """

    def __init__(
        self,
        shards: Shards,
        sweep: Sweep,
        theta: Csr,
        guides: Csr | None,
        mean: Floats,
        *,
        sweeps: int,
        burn_in: int,
    ) -> None:
        self.shards, self.guides, self.mean = shards, guides, mean
        self.sweeps, self.burn_in = sweeps, burn_in
        self.tokens, self.weight = shards.total(shards.each(_size))
        self.sweep = replace(sweep, unit=2.0 ** min(54 - math.frexp(self.weight)[1], 100))
        self.theta, self._halo = theta, shards.halo(theta)
        self.z = shards.each(_first_tokens, self._halo, sweep.seed)
        self._mirror = shards.each(_mirror)
        self.history: dict[str, list[float]] = {
            "log_likelihood": [],
            "type_accuracy": [],
            "moved": [],
        }

    @property
    def is_done(self) -> bool:
        return self.sweep.index >= self.sweeps

    def step(self, classes: Codes, rate: float, tol: float | None) -> None:
        """Run one sweep. `classes` has each node's class, and `rate` is Eq. 10's λ."""
        shards, sweep = self.shards, self.sweep
        mean = shards.writable(self.mean) if sweep.index >= self.burn_in else None
        owned = shards.crossed(self.z)
        drawn = shards.each(
            _draw_theta, sweep, self._halo, owned, self._mirror, classes, self.guides, mean
        )
        self.theta, evidence, sums, mean = shards.unzip(drawn, 4)
        if sweep.index >= self.burn_in and mean is not None:
            self.mean = mean
        units, gradient, right, supervised = shards.total(sums)
        self._halo, totals = shards.halo(self.theta), (units / sweep.unit).astype(np.float32)
        if sweep.eta is not None:
            evidence = shards.halo(evidence)
        drawn_z = shards.each(
            _core.hine.resample_tokens, sweep, self._halo, self.z, evidence, totals
        )
        self.z, seen = shards.unzip(drawn_z, 2)
        log_likelihood, moved = shards.total(seen)

        eta = None if sweep.eta is None else eta_step(sweep.eta, gradient, supervised, rate)
        self.sweep = replace(sweep, index=sweep.index + 1, eta=eta)
        weight = float(totals.sum(dtype=np.float64))
        self.history["log_likelihood"].append(log_likelihood / sweep.unit / (weight or 1))
        self.history["type_accuracy"].append(right / supervised if supervised else math.nan)
        self.history["moved"].append(moved / max(self.tokens, 1))
        last = self.history["log_likelihood"][-2:]
        if tol is not None and len(last) == 2 and abs(last[1] - last[0]) < tol:
            self.burn_in = min(self.burn_in, self.sweep.index)
            self.sweeps = min(self.sweeps, max(self.sweep.index, self.burn_in + _LEAST_AVERAGED))

    def estimate(self, *, last: bool) -> Floats:
        """Return the memberships as a table: the last draw of θ, or the mean. Call it once."""
        table = self.shards.writable(self.mean)
        if last:
            return self.shards.each(_last_draw, table, self.theta)
        return self.shards.each(_divide, table, self.sweeps - self.burn_in)

    def counts(self, dim: int) -> Csr:
        """Return the counts behind φ: the weight of each node's mentions in each dimension."""
        return self.shards.each(_count, self.z, dim)

    def state(self) -> dict[str, Any]:
        """Return all that changes from sweep to sweep, for a checkpoint in one process."""
        changing = ("theta", "z", "history", "sweeps", "burn_in", "mean")
        return {name: getattr(self, name) for name in changing} | {"sweep": vars(self.sweep)}

    def restore(self, state: dict[str, Any]) -> None:
        """Carry on from a `state`."""
        self.mean[:], self.sweep = state.pop("mean"), Sweep(**state.pop("sweep"))
        vars(self).update(state)
        self._halo = self.theta


def eta_step(eta: Floats, gradient: NDArray[np.int64], nodes: int, rate: float) -> Floats:
    """Eq. 10: a step up the mean gradient of log p(class | z̄), given its sum in fixed point."""
    return (eta + rate * gradient / _core.hine.GRADIENT_UNIT / max(nodes, 1)).astype(np.float32)


def _size(workers: Workers, shard: Shard) -> tuple[int, float]:
    return len(shard.adjacency.values), float(shard.adjacency.values.sum(dtype=np.float64))


def _mirror(workers: Workers, shard: Shard) -> Rows:
    return _core.hine.mirror(workers, shard.adjacency)


def _first_tokens(workers: Workers, shard: Shard, theta: Csr, seed: int) -> Codes:
    return _core.hine.first_tokens(workers, shard, theta, seed)


def _draw_theta(
    workers: Workers,
    shard: Shard,
    sweep: Sweep,
    theta: Csr,
    z: Codes,
    mirror: Rows,
    classes: Codes,
    guides: Csr | None,
    mean: Floats | None,
) -> tuple[Csr, Floats, tuple[NDArray[np.int64], NDArray[np.int64], int, int], Floats | None]:
    return *_core.hine.resample_theta(
        workers, shard, sweep, theta, z, mirror, classes, guides, mean
    ), mean


def _count(workers: Workers, shard: Shard, z: Codes, dim: int) -> Csr:
    return _core.hine.count_tokens(workers, shard.adjacency, z, dim)


def _last_draw(workers: Workers, shard: Shard, table: Floats, theta: Csr) -> Floats:
    table[:] = 0
    return densify(theta, table)


def _divide(workers: Workers, shard: Shard, table: Floats, count: int) -> Floats:
    in_blocks(workers.threads, lambda rows: np.divide(rows, count, rows), table)
    return table
