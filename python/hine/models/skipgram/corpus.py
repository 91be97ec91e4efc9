"""Vectors from random walks, which are made and trained on in bounded batches."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hine import _core
from hine._utils.arrays import Codes, Floats, Rows
from hine._utils.display import progress
from hine.models.checkpoint import Checkpoint
from hine.models.skipgram.partition import Partition
from hine.models.skipgram.passes import NOISE_POWER, Purpose, Rule

_PASSES = 100
_LEAST_PAIRS, _MOST_PAIRS = 2**12, 2**23
_COUNTED_ROUNDS, _LEAST_COUNTED = 2, 16


@dataclass(frozen=True)
class Corpus:
    """`rounds` walks of `length` nodes from each of `starts`, in a new order each round."""

    walker: _core.skipgram.Walker
    starts: Rows
    rounds: int
    length: int
    seed: int

    def __len__(self) -> int:
        return self.rounds * len(self.starts)

    def batches(self, pool: _core.ThreadPool, size: int, first: int = 0) -> Iterator[Rows]:
        """Yield the walks `size` at a time, from batch `first` on."""
        queue, turn = self.starts[:0], 0
        for index in range(-(-len(self) // size)):
            while len(queue) < size and turn < self.rounds:
                random = np.random.default_rng([self.seed, Purpose.ORDER, turn])
                queue, turn = np.concatenate([queue, random.permutation(self.starts)]), turn + 1
            starts, queue = queue[:size], queue[size:]
            if index >= first:
                key = self.seed, Purpose.WALKS, index
                yield self.walker.walks(pool, starts, self.length, key)

    def visits(self, pool: _core.ThreadPool) -> NDArray[np.uint64]:
        """Return how often each node occurs in walks from every start, a fifth of the corpus."""
        rounds = _COUNTED_ROUNDS if self.rounds > 4 else 1
        length = min(max(self.rounds * self.length // 5, _LEAST_COUNTED), self.length)
        key = self.seed, Purpose.VISITS
        return self.walker.visits(pool, np.tile(self.starts, rounds), length, key)

    def pairs_per_walk(self, window: int) -> float:
        """Return the expected pairs of a whole walk, when distance d counts 1 − (d − 1)/window."""
        distances = np.arange(1, min(window + 1, self.length))
        return float(2 * np.sum((self.length - distances) * (1 - (distances - 1) / window)))


def starts_of(adjacency: _core.Csr) -> Rows:
    """Return the nodes that a walk can leave."""
    return np.flatnonzero(np.diff(adjacency.offsets)).astype(np.uint32)


def train_on_walks(
    pool: _core.ThreadPool,
    corpus: Corpus,
    *,
    dim: int,
    window: int,
    rule: Rule,
    share: float = 1,
    classes: Codes | None = None,
    lock_free: bool = False,
    checkpoint: Checkpoint | None = None,
) -> tuple[Floats, list[float]]:
    """Return each node's vector, zero if no walk met it, and the loss of each pass.

    `share` of the pairs are used. With `classes`, negatives have the class of the pair's target.
    """
    visits = corpus.visits(pool)
    partition = Partition.by_counts(visits, whole=lock_free)
    classes = np.zeros(0, np.uint16) if classes is None else classes
    noise = _noise(partition, visits, classes)
    trainer = _core.skipgram.WindowTrainer(
        pool, partition.slots, classes, noise, partition.parts, (window, share), lock_free
    )
    del noise, visits
    vectors, contexts = partition.zeros(dim), partition.zeros(dim)
    _core.dense.initialise(pool, vectors, dim, (corpus.seed, Purpose.START))

    per_walk = corpus.pairs_per_walk(window) * share
    pairs = min(max(len(corpus) * per_walk / _PASSES, _LEAST_PAIRS), _MOST_PAIRS)
    size = max(1, int(pairs / max(per_walk, corpus.length)))
    passes, losses = -(-len(corpus) // size), list[float]()
    checkpoint = checkpoint or Checkpoint()
    if saved := checkpoint.resume():
        vectors[:], contexts[:], losses = map(saved.pop, ("vectors", "contexts", "losses"))
    with progress("walks", passes) as advance:
        advance(len(losses))
        for walks in corpus.batches(pool, size, len(losses)):
            key = corpus.seed, Purpose.TRAINING, len(losses)
            step = rule.during(len(losses), passes)
            losses.append(rule.mean_loss(trainer.train(pool, vectors, contexts, walks, step, key)))
            state = {"vectors": vectors, "contexts": contexts, "losses": losses}
            checkpoint.offer(state, is_last=len(losses) == passes)
            advance(1)
    # Windows are symmetric, so both tables learn the same from noise of their own, which their sum
    # averages. A context leaves zero when its node is first met.
    vectors += contexts
    vectors[contexts[:, 0] == 0] = 0
    del contexts, trainer
    return partition.restore(pool, vectors, dim), losses


def _noise(partition: Partition, visits: NDArray[np.uint64], classes: Codes) -> _core.Csr:
    """Return the weights of negatives, with a row for each class and part."""
    met = np.flatnonzero(visits)
    rows, lists = np.divmod(partition.slots[met], np.uint32(partition.parts))
    if len(classes):
        lists += classes[met] * np.uint32(partition.parts)
    count = (int(classes.max(initial=0)) + 1) * partition.parts
    order = np.argsort(lists.astype(np.min_scalar_type(count)), kind="stable")
    offsets = np.searchsorted(lists[order], np.arange(count + 1)).astype(np.uintp)
    weights = visits[met[order]].astype(np.float32) ** np.float32(NOISE_POWER)
    return _core.Csr(offsets, rows[order], weights, partition.size)


def brief_deepwalk(pool: _core.ThreadPool, adjacency: _core.Csr, dim: int, seed: int) -> Floats:
    """Return the vectors of a DeepWalk of about 600 pairs a node, zero for isolated nodes."""
    corpus = Corpus(_core.skipgram.Walker(pool, adjacency), starts_of(adjacency), 4, 30, seed)
    share = min(600 * adjacency.shape[0] / max(len(corpus) * corpus.pairs_per_walk(10), 1), 1)
    return train_on_walks(pool, corpus, dim=dim, window=10, rule=Rule(0.06, 5), share=share)[0]
