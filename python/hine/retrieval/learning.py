"""Learning a ranker from the graph itself: hide some links, and see which signals find them."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hine._core.retrieval import ANY
from hine._utils.arrays import Doubles, Floats, Mask, Rows, is_among
from hine._utils.sparse import lists_of, row_of_entries
from hine.retrieval.low_rank import confidence_for, fit_items
from hine.retrieval.network import Network, Path, Question
from hine.retrieval.ranker import LOW_RANK, OTHER_PRIORS, PER_PATH, Ranker, popular_nodes
from hine.retrieval.softmax import fit_softmax

_ASKERS, _HIDDEN_SHARE = 1500, 0.2
_PATHS = 16
_STRANGERS = 16
"""Random nodes that stand for all those that are not an asker's candidates."""
_FAR_WEIGHT = 0.05
"""What a hidden link that is no candidate counts for, since the top of a list matters most."""


def learn(network: Network, question: Question, seed: int) -> Ranker:
    """Return the ranker for one question."""
    step, random = question.step, np.random.default_rng([seed, *question])
    members, rows, ends = _links_of(network, question)
    is_hidden = _choose_hidden(rows, network.degrees[members], random)
    askers, hiders = np.unique(members[rows[is_hidden]], return_inverse=True)
    hidden = lists_of(hiders, ends[is_hidden], (len(askers), len(network)))
    wanted = np.flatnonzero(np.isin(network.type_codes, network.leads_to(*question)))

    one_each = hidden.columns[random.integers(hidden.offsets[:-1], hidden.offsets[1:])]
    votes = _choose_paths(network, step, (askers[:750], one_each[:750]), len(wanted))
    pairs = members[rows].astype(np.int64) << 32 | ends
    if network.inverse(step) == step:  # The low-rank factors must not see a link's mirror image.
        is_hidden = is_hidden | is_among(pairs, pairs[is_hidden] << 32 | pairs[is_hidden] >> 32)
    popular = _popular_ends(network, question, ends)
    confidence = confidence_for(rows, len(popular))
    items, blind, factors = fit_items(
        network.pool, (rows, ends), is_hidden, popular, confidence, seed
    )
    prior = _prior(votes)
    ranker = Ranker(question, [*votes], [*votes.values()], prior, items, blind, confidence)

    owners = np.repeat(np.arange(len(askers)), _STRANGERS)
    strangers = random.choice(wanted, len(owners))
    is_new = ~is_among(askers[owners].astype(np.int64) << 32 | strangers, pairs)
    is_new &= strangers != askers[owners]
    hiders = row_of_entries(hidden)
    more = lists_of(
        np.r_[hiders, owners[is_new]], np.r_[hidden.columns, strangers[is_new]], hidden.shape
    )
    counts, usual, nodes, signals = ranker.kernel(network).describe(
        network.pool, network.context, askers, hidden, more
    )
    owners = np.repeat(np.arange(len(askers)), counts)
    is_far = np.arange(len(nodes)) - np.searchsorted(owners, owners) >= usual[owners]
    is_right = is_among(owners << 32 | nodes, hiders << 32 | hidden.columns)
    rewards = is_right / np.bincount(hiders)[owners] * np.where(is_far, _FAR_WEIGHT, 1)
    stands_for = np.maximum(_FAR_WEIGHT * (len(wanted) - usual[owners].astype(int)) / _STRANGERS, 1)
    offsets = np.log(np.where(is_far & ~is_right, stands_for, 1))
    # The vectors have seen the hidden links, so the weight of their cosine cannot be learned.
    weights = np.r_[fit_softmax(signals[:, :-1], owners, rewards, offsets, prior[:-1]), prior[-1]]
    own = PER_PATH * len(votes)
    alone = signals[~is_far][:, [*range(0, own + 1, PER_PATH), own + LOW_RANK]]
    recalls = _recalls(alone, owners[~is_far], rewards[~is_far]) / max(len(askers), 1)
    ranker = replace(
        ranker, weights=weights, factors=factors, recalls=recalls, examples=len(hiders)
    )
    is_used = signals[:, :own:PER_PATH].any(axis=0)
    return ranker.keeping(np.asarray(is_used | (len(askers) < 50)))


def with_fresh_factors(ranker: Ranker, network: Network, seed: int) -> Ranker:
    """Return a ranker with the same weights, and low-rank factors for a network that has grown."""
    _, rows, ends = _links_of(network, ranker.question)
    popular, nothing = _popular_ends(network, ranker.question, ends), np.zeros(len(ends), bool)
    items, _, factors = fit_items(
        network.pool, (rows, ends), nothing, popular, ranker.confidence, seed
    )
    return replace(ranker, items=items, factors=factors, is_stale=False)


def _links_of(network: Network, question: Question) -> tuple[Rows, NDArray[np.intp], Rows]:
    """Return the nodes that have such links, and each link's start among them, and its end."""
    has_links = network.index.degrees(question.step) > 0
    members = np.flatnonzero(has_links & (network.type_codes == question.asking_type))
    links = network.index.rows(members.astype(np.uint32), question.step)
    return members.astype(np.uint32), row_of_entries(links), links.columns


def _popular_ends(network: Network, question: Question, ends: Rows) -> Rows:
    popular = popular_nodes(network, question)
    return popular[np.isin(popular, ends)]


def _choose_hidden(rows: NDArray[np.intp], degrees: Rows, random: np.random.Generator) -> Mask:
    """Choose links of a sample of askers, each of which keeps some edge."""
    draws = random.random(len(rows))
    is_hidden: Mask = draws < _HIDDEN_SHARE
    if len(rows) < 300:  # So few links are all needed: each asker hides one.
        least = np.full(len(degrees), 1.0)
        np.minimum.at(least, rows, draws)
        is_hidden = draws == least[rows]
    counts = np.bincount(rows[is_hidden], minlength=len(degrees))
    is_asker = np.zeros(len(degrees), bool)
    is_asker[random.permutation(np.flatnonzero((counts > 0) & (counts < degrees)))[:_ASKERS]] = True
    # A hub's many hidden links would each count for next to nothing.
    is_hidden &= is_asker[rows] & (draws * counts[rows] < 200 * _HIDDEN_SHARE)
    return is_hidden


def _choose_paths(
    network: Network, step: int, pairs: tuple[Rows, Rows], candidates: int
) -> dict[Path, float]:
    """Return the paths that best lead to hidden links, in order, each with a vote of up to 1.

    A path earns by how much likelier than chance a random walk along it is to end at the link.
    """
    gains: dict[Path, float] = defaultdict(float)
    for found in network.index.joining_paths(network.pool, pairs, step, 3):
        for path, chance in found:
            gains[tuple(path)] += math.log1p(chance * candidates / 10)
    best = max(gains.values(), default=1)
    ranked = sorted(gains, key=gains.__getitem__, reverse=True)[:_PATHS]
    votes = {path: gains[path] / best for path in ranked if gains[path] > 0.01 * best}
    if len(network.relations) > 1 or any(network.is_directed) or len(pairs[0]) < 50 or not votes:
        votes |= {(ANY,) * length: 0.5 for length in (2, 3, 4)}
    return dict(sorted(votes.items()))


def _recalls(signals: Floats, owners: NDArray[np.intp], rewards: Doubles) -> Doubles:
    """Add up, for each signal, the rewards of the candidates that it puts in a top 20."""
    places = np.arange(len(owners)) - np.searchsorted(owners, owners)
    table = np.zeros(
        (signals.shape[1], owners.max(initial=0) + 1, places.max(initial=20) + 1), np.float32
    )
    table[:, owners, places] = signals.T
    floors, right = np.partition(table, -21, axis=2)[:, :, -21], np.flatnonzero(rewards)
    return np.asarray(((floors[:, owners[right]] < signals[right].T) * rewards[right]).sum(axis=1))


def _prior(votes: dict[Path, float]) -> Doubles:
    """Return the weights for a relation too small to learn from: every path counts by its vote."""
    of_paths = np.zeros((len(votes), PER_PATH))
    of_paths[:, 0] = [*votes.values()]
    return np.concatenate([of_paths.ravel() / of_paths.sum(), OTHER_PRIORS])
