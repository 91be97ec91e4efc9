"""Clustering: how well k-means on the vectors finds the labels."""

import warnings

import numpy as np

from hine._utils.display import progress
from hine._utils.parameters import Integer, require
from hine.embedding import Embedding
from hine.errors import InputError
from hine.evaluate.checks import embedding_of, require_unseen
from hine.evaluate.labelled import Labelled, Missing
from hine.evaluate.results import Results, summarise
from hine.graph.labels import Labels
from hine.models import Estimator


def clustering(
    embedding: Embedding | Estimator,
    labels: Labels,
    *,
    runs: int = 10,
    type: str | None = None,
    missing: Missing = "error",
    seed: int = 0,
) -> Results:
    """Run k-means on the labelled nodes, k being the number of classes, and score the clusters.

    Nodes with several labels belong to no one class, so they are left out and counted.

    Parameters
    ----------
    embedding, labels, runs, type, missing, seed
        As for `classification`.

    Returns
    -------
    Results
        One row: the mean `nmi` (normalised mutual information) and `ari` (adjusted Rand index),
        and their standard deviations over the runs as `nmi_std` and `ari_std`.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    require("runs", runs, Integer(1))
    require("seed", seed, Integer(0))
    require_unseen(embedding, labels)
    embedding = embedding_of(embedding)
    labelled = Labelled.match(embedding.nodes, labels, type, missing)
    single = labelled.truth.sum(axis=1) == 1
    classes = labelled.truth[single].argmax(axis=1)
    if (count := len(np.unique(classes))) < 2:
        raise InputError("clustering needs nodes that have one label each, in two classes or more")
    features = labelled.features(embedding)[single].astype(np.float32)

    scores = []
    with warnings.catch_warnings(), progress("clustering", runs) as advance:
        warnings.simplefilter("ignore", ConvergenceWarning)  # Fewer distinct vectors than classes.
        for state in np.random.SeedSequence(seed).generate_state(runs):
            found = KMeans(count, n_init=1, random_state=state).fit_predict(features)
            nmi = normalized_mutual_info_score(classes, found)
            scores.append({"nmi": nmi, "ari": adjusted_rand_score(classes, found)})
            advance(1)

    notes = [*labelled.describe(), f"Means of {runs} runs of k-means with {count} clusters."]
    if several := int(np.count_nonzero(~single)):
        notes.append(f"{several:,} nodes have several labels, and are left out.")
    settings = {
        "runs": int(runs),
        "seed": int(seed),
        "missing_nodes": labelled.absent,
        "multi_label_nodes": several,
    }
    return Results("Clustering", notes, [{"type": type or "all"} | summarise(scores)], settings)
