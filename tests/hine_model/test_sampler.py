"""The sampling kernels against the paper's formulas, written slowly in NumPy."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse, special, stats

from hine import _core
from hine._utils.sparse import to_scipy
from hine.models.hine.sampler import Sweep, eta_step, small_dimension_boosts
from hine.models.smoothing import new_strip

POOL = _core.ThreadPool(2)
UNIT = 2.0**30


def csr(dense):
    rows = sparse.csr_array(dense)
    parts = rows.indptr.astype(np.uintp), rows.indices.astype(np.uint32)
    return _core.Csr(*parts, rows.data.astype(np.float32), rows.shape[1])


def shard_of(adjacency):
    return SimpleNamespace(
        adjacency=adjacency, nodes=np.arange(adjacency.shape[0], dtype=np.uint32)
    )


class State:
    """A small random state of the chain, as dense arrays, repeated `copies` times side by side."""

    def __init__(self, *, copies=1, classes=3, dim=4, strength=3.0, seed=0):
        random = np.random.default_rng(seed)
        upper = np.triu(random.uniform(0.2, 2, (6, 6)) * (random.random((6, 6)) < 0.7))
        upper[:, 5], upper[0, 5] = 0, 1.5  # Node 5 has one token, and so no others.
        self.weights = upper + upper.T
        self.theta = random.dirichlet(np.ones(dim), 6)
        self.z = random.integers(dim, size=(6, 6))  # z[i, j]: node i's token for its neighbour j.
        self.classes = np.arange(6) % classes
        self.eta = random.normal(0, strength, (dim, classes))
        self.dim, self.copies = dim, copies
        self.boosts = random.uniform(1, 2, dim).astype(np.float32)
        self.words, self.owners = self.weights.nonzero()
        self.shard = shard_of(csr(sparse.kron(sparse.eye(copies), self.weights, "csr")))
        self.sweep = Sweep(seed, 0, self.eta.astype(np.float32), False, 0.3, 6, 0.0, UNIT)
        self.all_theta = csr(np.tile(self.theta, (copies, 1)))
        self.all_z = np.tile(self.z[self.owners, self.words], copies).astype(np.uint16)

    @property
    def counts(self):
        """counts[i, j, k] is the weight of node i's token for j, if it is in dimension k."""
        return self.weights[:, :, None] * np.eye(self.dim)[self.z]

    def draw_theta(self, pool=POOL, mean=None, guides=None, **changes):
        mirror = _core.hine.mirror(pool, self.shard.adjacency)
        classes = np.tile(self.classes, self.copies).astype(np.uint16)
        sweep, state = replace(self.sweep, **changes), (self.all_theta, self.all_z, mirror, classes)
        return _core.hine.resample_theta(pool, self.shard, sweep, *state, guides, mean)

    def draw_z(self, pool=POOL, **changes):
        evidence = self.draw_theta(pool, **changes)[1]
        totals = self.counts.sum(axis=(0, 1)).astype(np.float32)
        state = self.all_theta, self.all_z, evidence, totals, self.boosts
        return _core.hine.resample_tokens(pool, self.shard, replace(self.sweep, **changes), *state)

    def unsupervised_odds(self, i, j):
        others = self.counts
        others[i, j] = 0
        by_word = others.sum(axis=0) + self.sweep.beta
        return self.boosts * self.theta[i] * by_word[j] / by_word.sum(axis=0)

    def equation_9(self, i, j, form):
        odds = self.unsupervised_odds(i, j)
        rest = np.delete(self.counts[i], j, axis=0).sum(axis=0)
        without = rest / rest.sum() if rest.any() else rest
        for k in range(self.dim if form != "none" else 0):
            mean = (rest + self.weights[i, j] * np.eye(self.dim)[k]) / self.weights[i].sum()
            logits = (mean - without if form == "printed" else mean) @ self.eta
            odds[k] *= special.softmax(logits)[self.classes[i]]
        return odds / odds.sum()

    def equation_8(self):
        return self.counts.sum(axis=1) + self.weights @ self.theta


@pytest.mark.parametrize("simd", _core.ThreadPool.simd_levels())
@pytest.mark.parametrize("form", ["exact", "printed", "none"])
@pytest.mark.parametrize(("classes", "strength"), [(3, 3.0), (6, 3.0), (3, 0.3)])
def test_tokens_follow_equation_9(simd, form, classes, strength):
    state = State(copies=20_000, classes=classes, strength=strength)
    changes = {"eta": None} if form == "none" else {"as_printed": form == "printed"}
    z = state.draw_z(_core.ThreadPool(2, simd), **changes)[0].reshape(state.copies, -1)
    for token, (j, i) in enumerate(zip(state.words, state.owners, strict=True)):
        found = np.bincount(z[:, token], minlength=state.dim) / state.copies
        wanted = state.equation_9(i, j, form)
        assert np.all(np.abs(found - wanted) < 4.5 * np.sqrt(wanted / state.copies) + 1e-4)


def test_the_two_forms_of_equation_9_differ_enough_to_tell():
    state = State()
    tokens = zip(state.owners, state.words, strict=True)
    gaps = [
        state.equation_9(*token, "exact") - state.equation_9(*token, "printed") for token in tokens
    ]
    assert np.abs(gaps).max() > 0.1


def test_log_likelihood_and_moves_are_counted():
    state = State()
    z, (log_likelihood, moved) = state.draw_z()
    tokens = zip(state.owners, state.words, strict=True)
    wanted = sum(state.weights[t] * np.log(state.unsupervised_odds(*t).sum()) for t in tokens)
    assert log_likelihood / UNIT == pytest.approx(wanted, rel=1e-5)
    assert moved == np.count_nonzero(z != state.all_z)


@pytest.mark.parametrize("simd", _core.ThreadPool.simd_levels())
@pytest.mark.parametrize("dim", [4, 70])
def test_theta_follows_equation_8(simd, dim):
    state = State(copies=8000, dim=dim)
    draws = to_scipy(state.draw_theta(_core.ThreadPool(2, simd))[0]).toarray().reshape(-1, 6, dim)
    alpha = state.equation_8()
    total = alpha.sum(axis=1, keepdims=True)
    mean = alpha / total
    variance = mean * (1 - mean) / (total + 1)
    assert np.all(np.abs(draws.mean(axis=0) - mean) < 5 * np.sqrt(variance / len(draws)) + 2e-4)
    np.testing.assert_allclose(draws.var(axis=0).sum(axis=1), variance.sum(axis=1), rtol=0.06)
    for node, k in enumerate(alpha.argmax(axis=1)):
        marginal = stats.beta(alpha[node, k], total[node, 0] - alpha[node, k])
        assert stats.kstest(draws[:, node, k], marginal.cdf).pvalue > 1e-4


@pytest.mark.parametrize("scale", [1e-30, 1e-3, 1e6])
def test_draws_survive_any_scale(scale):
    state = State(copies=4000)
    state.shard = shard_of(csr(sparse.kron(sparse.eye(4000), state.weights * scale, "csr")))
    draws = to_scipy(state.draw_theta(floor=0.01, unit=1.0)[0]).toarray().reshape(-1, 6, 4)
    np.testing.assert_allclose(draws.sum(axis=2), 1, atol=1e-5)
    assert draws[draws > 0].min() >= 0.0095
    alpha = state.equation_8()
    np.testing.assert_allclose(draws.mean(axis=0), alpha / alpha.sum(axis=1)[:, None], atol=0.035)


def test_the_floor_takes_nothing_from_small_dimensions_on_average():
    state = State(copies=20_000, dim=40)
    state.shard = shard_of(csr(sparse.kron(sparse.eye(20_000), state.weights * 100, "csr")))
    draws = to_scipy(state.draw_theta(floor=0.1)[0]).toarray().reshape(-1, 6, 40)
    mean = state.equation_8() / state.equation_8().sum(axis=1)[:, None]
    assert np.count_nonzero(draws, axis=2).mean() < 11
    assert draws.mean(axis=0)[mean < 0.02].sum() == pytest.approx(mean[mean < 0.02].sum(), rel=0.1)


def test_the_neighbours_prior_weighs_no_more_than_some_tokens():
    state, mean = State(), np.zeros((6, 4), np.float32)
    state.draw_theta(mean=mean, prior_tokens=2)
    factors = np.minimum(1, 2 / np.count_nonzero(state.weights, axis=1))[:, None]
    alpha = state.counts.sum(axis=1) + factors * (state.weights @ state.theta)
    np.testing.assert_allclose(mean, alpha / alpha.sum(axis=1)[:, None], atol=1e-6)


def test_only_nearly_empty_dimensions_are_boosted():
    boosts = small_dimension_boosts(np.array([0, 1, 4, 59], np.float32))
    np.testing.assert_allclose(boosts, [10, 2, 1, 1])


@pytest.mark.parametrize("simd", _core.ThreadPool.simd_levels())
@pytest.mark.parametrize("dim", [4, 70, 128])
def test_a_closing_pass_is_equation_8_with_the_expected_z(simd, dim):
    state, pool, guides = State(dim=dim), _core.ThreadPool(2, simd), np.zeros((6, dim))
    inverses, guides[2, 1] = np.arange(dim, dtype=np.float32), 3  # Dimension 0 is to stay empty.
    odds = state.theta[:, None] * state.theta * inverses
    counts = np.einsum("ij,ijk->ik", state.weights, odds / odds.sum(axis=2, keepdims=True))
    factors = np.minimum(1, 2 / np.count_nonzero(state.weights, axis=1))[:, None]
    alpha = (
        counts + factors * (state.weights @ state.theta) + guides * state.weights.sum(1)[:, None]
    )
    alpha[:, 0] = 0
    found, strip = state.theta.astype(np.float32), new_strip(6, dim, True)
    _core.dense.pack(pool, found, 0, strip, True)
    _core.hine.expected_theta(pool, state.shard.adjacency, strip, csr(guides), inverses, 2, found)
    np.testing.assert_allclose(found, alpha / alpha.sum(axis=1)[:, None], rtol=0.015)


def test_the_mean_gains_the_scaled_parameter_with_guides():
    state, mean, guides = State(), np.ones((6, 4), np.float32), np.zeros((6, 4))
    guides[2, 1] = 3
    totals = state.draw_theta(mean=mean, guides=csr(guides))[2][0]
    alpha = state.equation_8() + guides * state.weights.sum(axis=1)[:, None]
    np.testing.assert_allclose(mean - 1, alpha / alpha.sum(axis=1)[:, None], atol=1e-6)
    np.testing.assert_allclose(totals / UNIT, state.counts.sum(axis=(0, 1)), rtol=1e-6)


@pytest.mark.parametrize("classes", [2, 5])
def test_the_eta_step_follows_finite_differences(classes):
    state = State(classes=classes, strength=1.0)
    state.classes[3] = 60_000  # No class.
    known = np.arange(6) != 3
    shares = (state.counts.sum(axis=1) / state.weights.sum(axis=1)[:, None])[known]

    def objective(eta):
        return special.log_softmax(shares @ eta, axis=1)[range(5), state.classes[known]].mean()

    nudges = 1e-5 * np.eye(state.eta.size).reshape(-1, *state.eta.shape)
    gradients = [
        (objective(state.eta + step) - objective(state.eta - step)) / 2e-5 for step in nudges
    ]
    _, gradient, right, supervised = state.draw_theta()[2]
    moved = eta_step(state.sweep.eta, gradient, supervised, 2.0) - state.sweep.eta
    np.testing.assert_allclose(moved.ravel(), 2 * np.array(gradients), atol=1e-5)
    assert right == np.count_nonzero((shares @ state.eta).argmax(axis=1) == state.classes[known])


def test_a_hub_is_sampled_in_pieces_by_the_same_formula():
    leaves, random = 30_000, np.random.default_rng(0)
    star = sparse.coo_array(
        (np.ones(leaves), (np.zeros(leaves, int), np.arange(leaves) + 1)), (leaves + 1,) * 2
    )
    shard, theta = shard_of(csr(star + star.T)), csr(np.tile([0.5, 0.5], (leaves + 1, 1)))
    z = (random.random(2 * leaves) < 0.2).astype(np.uint16)
    sweep, mean = Sweep(0, 0, None, False, 0.1, leaves, 0.0), np.zeros(theta.shape, np.float32)
    mirror, classes = _core.hine.mirror(POOL, shard.adjacency), np.zeros(leaves + 1, np.uint16)
    evidence = _core.hine.resample_theta(POOL, shard, sweep, theta, z, mirror, classes, None, mean)[
        1
    ]
    assert mean[0, 1] == pytest.approx((z[leaves:].mean() + 0.5) / 2, rel=1e-4)
    state = theta, z, evidence, np.full(2, 1e9, np.float32), np.ones(2, np.float32)
    draws = [
        _core.hine.resample_tokens(_core.ThreadPool(n), shard, sweep, *state)[0] for n in (1, 3)
    ]
    assert np.array_equal(*draws)
    assert draws[0][:leaves].mean() == pytest.approx(z[:leaves].mean(), abs=0.01)


def test_first_tokens_come_from_either_end_or_from_anywhere():
    pairs = shard_of(csr(sparse.kron(sparse.eye(5000), [[0, 1], [1, 0]], "csr")))
    z = _core.hine.first_tokens(POOL, pairs, csr(np.tile(np.eye(4)[[1, 3]], (5000, 1))), 0)
    np.testing.assert_allclose(np.bincount(z[::2]) / 5000, [0, 0.5, 0, 0.5], atol=0.03)
    z = _core.hine.first_tokens(POOL, pairs, csr(np.zeros((10_000, 4))), 0)
    np.testing.assert_allclose(np.bincount(z) / 10_000, 0.25, atol=0.02)


def test_counts_match_assignments():
    state = State()
    counts = _core.hine.count_tokens(POOL, state.shard.adjacency, state.all_z, state.dim)
    np.testing.assert_allclose(to_scipy(counts).toarray(), state.counts.sum(axis=0), rtol=1e-6)


@pytest.mark.parametrize("spoil", [lambda z: z + 9, lambda z: z[:-1].copy()])
def test_indices_out_of_range_are_refused(spoil):
    state = State()
    state.all_z = spoil(state.all_z)
    with pytest.raises(ValueError, match="out of range"):
        state.draw_theta()
