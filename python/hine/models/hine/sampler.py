"""The Gibbs sampler's outer loop: θ (Eq. 8) and z (Eq. 9) in Rust, then η (Eq. 10) here."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._utils.arrays import Floats
from hine.models.backend import GibbsChain

PRIOR_TOKENS = 3.0
"""In a balanced chain, the neighbours' prior weighs as much as this many of a node's tokens."""
_SMALL_SHARE, _LARGEST_BOOST = 0.25, 10
_LEAST_AVERAGED = 5
"""The fewest sweeps in the mean when `tol` ends a run early."""

type ThetaSums = tuple[NDArray[np.int64], NDArray[np.int64], int, int]
"""In fixed point, each dimension's weight and Eq. 10's gradient. Then the numbers of nodes whose
class is the likeliest, and of nodes that have a class."""


@dataclass
class Sweep:
    """What the kernels need to know of one sweep."""

    seed: int
    index: int
    eta: Floats | None
    """A row for each dimension and a column for each class; None without supervision."""
    as_printed: bool
    beta: float
    nodes: int
    floor: float
    unit: float = 1
    """The fixed-point value of a weight of 1. Sums in fixed point do not depend on their order."""
    prior_tokens: float = math.inf


def fixed_point_unit(total_weight: float) -> float:
    """Return the finest unit in which sums over all tokens cannot overflow."""
    return float(2.0 ** min(54 - math.frexp(total_weight)[1], 100))


@dataclass
class Sampler[Table]:
    """A run of the chain.

    Attributes
    ----------
    mean : table of shape (nodes, dim)
        The sum of Eq. 8's scaled parameter over the sweeps from `burn_in` on.
    rate : float
        Eq. 10's λ.
    balance : bool
        Whether to favour dimensions that are nearly empty.
    """

    chain: GibbsChain[Table]
    sweep: Sweep
    mean: Table
    sweeps: int
    burn_in: int
    rate: float
    tol: float | None
    balance: bool
    tokens: int
    history: dict[str, list[float]] = field(
        default_factory=lambda: {"log_likelihood": [], "type_accuracy": [], "moved": []}
    )

    def step(self, classes: Table) -> None:
        """Run one sweep. `classes` has each node's class."""
        sweep, mean = self.sweep, self.mean if self.sweep.index >= self.burn_in else None

        # Eq. 8
        (weights, gradient, right, supervised), mean = self.chain.draw_theta(sweep, classes, mean)
        totals = (weights / sweep.unit).astype(np.float32)
        # Eq. 9
        boosts = small_dimension_boosts(totals) if self.balance else np.ones_like(totals)
        log_likelihood, moved = self.chain.draw_z(sweep, totals, boosts)
        # Eq. 10
        eta = None if sweep.eta is None else eta_step(sweep.eta, gradient, supervised, self.rate)

        self.sweep = replace(sweep, index=sweep.index + 1, eta=eta)
        self.mean = self.mean if mean is None else mean
        weight = float(totals.sum(dtype=np.float64))
        self.history["log_likelihood"].append(log_likelihood / sweep.unit / (weight or 1))
        self.history["type_accuracy"].append(right / supervised if supervised else math.nan)
        self.history["moved"].append(moved / max(self.tokens, 1))
        self._stop_if_settled()

    def _stop_if_settled(self) -> None:
        last = self.history["log_likelihood"][-2:]
        if self.tol is not None and len(last) == 2 and abs(last[1] - last[0]) < self.tol:
            self.burn_in = min(self.burn_in, self.sweep.index)
            self.sweeps = min(self.sweeps, max(self.sweep.index, self.burn_in + _LEAST_AVERAGED))

    def state(self) -> dict[str, Any]:
        """Return all that changes from sweep to sweep, for a checkpoint."""
        own = {name: getattr(self, name) for name in ("history", "sweeps", "burn_in", "mean")}
        return self.chain.state() | own | {"sweep": vars(self.sweep)}

    def restore(self, state: dict[str, Any]) -> None:
        """Carry on from a `state`, in one process."""
        self.chain.restore(state)
        np.asarray(self.mean)[:], self.sweep = state["mean"], Sweep(**state["sweep"])
        self.history, self.sweeps, self.burn_in = map(
            state.__getitem__, ("history", "sweeps", "burn_in")
        )


def eta_step(eta: Floats, gradient: NDArray[np.int64], nodes: int, rate: float) -> Floats:
    """Eq. 10: a step up the mean gradient of log p(class | z̄), given its sum in fixed point."""
    return (eta + rate * gradient / _core.hine.GRADIENT_UNIT / max(nodes, 1)).astype(np.float32)


def small_dimension_boosts(totals: Floats) -> Floats:
    """Return a factor for each dimension in Eq. 9, which is 1 unless the dimension is dying.

    Nothing in the model brings back a dimension that has lost its last token. So one that holds
    under a quarter of an even share is favoured, by the square root of its shortfall.
    """
    shortfall = _SMALL_SHARE * totals.mean(dtype=np.float64) / (totals.astype(np.float64) + 1e-60)
    return np.asarray(np.sqrt(shortfall).clip(1, _LARGEST_BOOST), np.float32)
