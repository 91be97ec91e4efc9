"""Sampling: from tokens to memberships."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from hine import _core
from hine._core import Csr, ThreadPool
from hine._utils.arrays import Codes, Doubles, Floats, Rows, in_parallel, row_blocks
from hine._utils.display import progress
from hine._utils.sparse import densify, with_empty_rows
from hine.graph.nodes import Nodes
from hine.models.backend import Backend
from hine.models.checkpoint import Checkpoint
from hine.models.hine import starts
from hine.models.hine.guidance import NO_CLASS, Guidance
from hine.models.hine.sampler import PRIOR_TOKENS, Sampler, Sweep, fixed_point_unit

if TYPE_CHECKING:
    from hine.models.hine.estimator import HINE

CLOSING_PASSES = 3
_MOST_TYPES = 32
"""A sweep's time grows with the classes, so only this many node types supervise it."""
_SPARE_MEMBERSHIPS = 16
"""Sparse θ keeps a node's largest shares: one for each neighbour, and this many more."""
_LEAST_MEMBERSHIP = 0.1
"""It also drops those under this part of an even share."""


@dataclass
class Posterior[Table]:
    """What sampling learned."""

    theta: Table
    """The memberships, as the dense table in which the vectors are then made."""
    sparse_theta: Table
    counts: Table
    shares: Doubles
    """Each dimension's share of all tokens' weight."""
    eta: Floats | None
    classes: list[Hashable]
    history: dict[str, list[float]]


def sample_posterior[Table](
    backend: Backend[Table],
    settings: HINE,
    nodes: Nodes,
    strengths: Doubles,
    guidance: Guidance,
    checkpoint: Checkpoint,
) -> Posterior[Table]:
    """Run the chain on the backend's tokens, with the parameters of `settings`.

    `strengths` has each node's weight. Any after those of `nodes` are helpers, which have no class.
    """
    dim, labels, size = settings.dim, guidance.labels, len(strengths)
    codes, type_names = _type_classes(nodes, settings.supervision)
    classes: list[Hashable] = list(labels.names if labels else type_names)
    sampler, guides = _start(backend, settings, len(classes), strengths, guidance, checkpoint)
    types = backend.distribute(np.pad(codes, (0, size - len(nodes)), constant_values=NO_CLASS))
    with progress("sampling", sampler.sweeps) as advance:
        advance(sampler.sweep.index)
        while (index := sampler.sweep.index) < sampler.sweeps:
            sampler.step(backend.distribute(labels.classes(size, index)) if labels else types)
            checkpoint.offer(sampler.state(), is_last=sampler.sweep.index >= sampler.sweeps)
            advance(1)

    counts, sweep, history = sampler.chain.counts(dim), sampler.sweep, sampler.history
    weights = backend.total(partial(_column_sums, unit=sweep.unit / 8), counts)
    shares = weights / weights.sum()
    if settings.estimate == "last":
        theta = backend.update(_copy_draw, sampler.mean, sampler.chain.theta)
        return Posterior(theta, sampler.chain.theta, counts, shares, sweep.eta, classes, history)

    factors = ((shares > 0) / (sampler.sweeps - sampler.burn_in)).astype(np.float32)
    theta = backend.update(partial(_scale_columns, factors=factors), sampler.mean)
    del sampler  # The chain's tokens and draws take as much memory as the passes below.
    sample = starts.sample_for(dim, strengths, np.random.default_rng([settings.seed, 1]))
    for _ in range(CLOSING_PASSES if settings.estimate == "expected" else 0):
        # φ is scaled by the dimensions' present totals. With stale ones, a few would run away.
        totals = np.maximum(sample.mean(backend.take(theta, sample.nodes)), shares / 4)
        inverses = ((shares > 0) / np.maximum(totals, 1e-9)).astype(np.float32)
        theta = backend.expected_theta(theta, guides, inverses, sweep.prior_tokens)
    sparse = backend.map(_largest_shares, theta, backend.distribute(backend.degrees()))
    return Posterior(theta, sparse, counts, shares, sweep.eta, classes, history)


def _type_classes(nodes: Nodes, supervision: str) -> tuple[Codes, list[str]]:
    """Return each node's class and the classes' names: the node types, or the commonest of them."""
    sizes = np.bincount(nodes.type_codes, minlength=len(nodes.type_names))
    most = len(sizes) if supervision == "printed" else _MOST_TYPES
    kept, classes = (
        np.sort(np.argsort(-sizes, kind="stable")[:most]),
        np.full(len(sizes), NO_CLASS, np.uint16),
    )
    classes[kept] = np.arange(len(kept))
    return classes[nodes.type_codes], [nodes.type_names[code] for code in kept]


def _start[Table](
    backend: Backend[Table],
    settings: HINE,
    classes: int,
    strengths: Doubles,
    guidance: Guidance,
    checkpoint: Checkpoint,
) -> tuple[Sampler[Table], Table | None]:
    """Return the sampler before its first sweep or as a checkpoint left it, and any guides."""
    dim, seed, labels = settings.dim, settings.seed, guidance.labels
    checkpoint.depend_on(*guidance.arrays())
    if state := checkpoint.resume():
        theta = state["theta"]
    elif guidance.earlier is not None:
        theta = starts.continued_theta(backend, with_empty_rows(guidance.earlier, len(strengths)))
    else:
        anchors = [*guidance.anchors.values()]
        theta = starts.first_theta(backend, settings.start, dim, strengths, anchors, seed)
    guides = backend.distribute(guidance.guides(len(strengths), dim)) if guidance.anchors else None
    is_supervised = settings.supervision != "none" and classes > 1
    sweep = Sweep(
        seed,
        index=0,
        eta=np.zeros((dim, classes), np.float32) if is_supervised else None,
        as_printed=settings.supervision == "printed",
        beta=settings.beta,
        nodes=len(strengths),
        floor=settings.floor,
        unit=fixed_point_unit(strengths.sum()),
        prior_tokens=PRIOR_TOKENS if settings.balance else math.inf,
    )
    sampler = Sampler(
        backend.gibbs_chain(theta, guides, seed),
        sweep,
        backend.result_table(dim),
        settings.sweeps,
        burn_in=settings.sweeps if settings.estimate == "last" else settings.sweeps // 3,
        # A label's pull on η is spread over the dimensions, and labels are meant to be felt.
        rate=settings.rate * (dim if labels else 1),
        tol=settings.tol,
        balance=settings.balance,
        tokens=int(backend.degrees().sum(dtype=np.int64)),
    )
    if state:
        sampler.restore(state)
    return sampler, guides


def _column_sums(pool: ThreadPool, counts: Csr, unit: float) -> Doubles:
    """Add up in whole units, so that the order does not matter and no count is lost."""
    sums = np.zeros(counts.shape[1])
    for block in row_blocks(len(counts.values)):
        units = np.ceil(counts.values[block].astype(np.float64) * unit)
        sums += np.bincount(counts.columns[block], units, len(sums))
    return sums


def _copy_draw(pool: ThreadPool, table: Floats, theta: Csr) -> None:
    table[:] = 0
    densify(theta, table)


def _scale_columns(pool: ThreadPool, table: Floats, factors: Floats) -> None:
    def scale(rows: slice) -> None:
        table[rows] *= factors

    in_parallel(pool.threads, scale, row_blocks(*table.shape))


def _largest_shares(pool: ThreadPool, table: Floats, degrees: Rows) -> Csr:
    most = degrees + np.uint32(_SPARE_MEMBERSHIPS)
    return _core.dense.largest_shares(pool, table, most, _LEAST_MEMBERSHIP / table.shape[1])
