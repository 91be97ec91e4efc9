"""HINE's chain on a cluster: the form of `hine.models.backend.GibbsChain` for shards."""

from functools import partial
from operator import getitem
from typing import Any

from hine import _core
from hine._core import Csr, ThreadPool
from hine._utils.arrays import Codes, Floats, Rows
from hine.cluster.shards import Parts, Shard, Shards
from hine.cluster.tasks import Step
from hine.models.hine.sampler import Sweep, ThetaSums


class ClusterChain:
    """Each shard holds its nodes' θ, and the z of the tokens in their rows."""

    def __init__(self, shards: Shards, theta: Parts, guides: Parts | None, seed: int) -> None:
        self.shards, self.tasks, self.theta, self.guides = shards, shards.tasks, theta, guides
        self.tasks.started(theta)
        self.z = shards.each(partial(_first_tokens, seed=seed), theta)
        self.mirror = shards.placement.each(_mirror, shards.parts)

    def draw_theta(
        self, sweep: Sweep, classes: Parts, mean: Parts | None
    ) -> tuple[ThetaSums, Parts | None]:
        tables = [self.mirror, classes, self.guides, mean]
        drawn = self.shards.exchange(
            partial(_draw_theta, sweep=sweep), [self.theta], tables, self.z
        )
        self.theta, self.evidence = (
            _items(drawn, 0),
            None if sweep.eta is None else _items(drawn, 1),
        )
        return self._total(_items(drawn, 2)), None if mean is None else _items(drawn, 3)

    def draw_z(self, sweep: Sweep, totals: Floats, boosts: Floats) -> tuple[int, int]:
        task = partial(_draw_z, sweep=sweep, totals=totals, boosts=boosts)
        halos = [self.theta] if self.evidence is None else [self.theta, self.evidence]
        drawn = self.shards.exchange(task, halos, [self.z])
        self.z, seen = _items(drawn, 0), _items(drawn, 1)
        log_likelihood, moved = self._total(seen)
        return log_likelihood, moved

    def counts(self, dim: int) -> Parts:
        return self.shards.placement.each(partial(_counts, dim=dim), self.shards.parts, self.z)

    def state(self) -> dict[str, Any]:
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        raise NotImplementedError("a fit on a cluster takes no checkpoint")

    def _total(self, tuples: Parts) -> Any:
        return tuple(map(sum, zip(*self.tasks.gather(tuples), strict=True)))


def _items(results: Parts, index: int) -> Parts:
    return [Step(getitem, (each, index)) for each in results]


def _first_tokens(pool: ThreadPool, shard: Shard, theta: Csr, seed: int) -> Codes:
    return _core.hine.first_tokens(pool, shard, theta, seed)


def _mirror(pool: ThreadPool, shard: Shard) -> Rows:
    return _core.hine.mirror(pool, shard.adjacency)


def _draw_theta(
    pool: ThreadPool,
    shard: Shard,
    theta: Csr,
    z: Codes,
    mirror: Rows,
    classes: Codes,
    guides: Csr | None,
    mean: Floats | None,
    sweep: Sweep,
) -> tuple[Csr, Floats, ThetaSums, Floats | None]:
    mean = None if mean is None else mean.copy()  # Dask may need the task's input again.
    state = theta, z, mirror, classes, guides, mean
    return *_core.hine.resample_theta(pool, shard, sweep, *state), mean


def _draw_z(
    pool: ThreadPool,
    shard: Shard,
    theta: Csr,
    *rest: Any,
    sweep: Sweep,
    totals: Floats,
    boosts: Floats,
) -> tuple[Codes, tuple[int, int]]:
    """`rest` is the halo's evidence, if there is supervision, and the last z."""
    *evidence, z = rest
    return _core.hine.resample_tokens(
        pool, shard, sweep, theta, z, evidence[0] if evidence else None, totals, boosts
    )


def _counts(pool: ThreadPool, shard: Shard, z: Codes, dim: int) -> Csr:
    return _core.hine.count_tokens(pool, shard.adjacency, z, dim)
