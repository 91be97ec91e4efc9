"""Checks on the models and vectors that the tasks are given."""

import numpy as np

from hine.embedding import Embedding
from hine.errors import InputError
from hine.graph import Graph
from hine.graph.labels import Labels, find_rows, label_lists
from hine.models import Estimator
from hine.models.hine import HINE


def embedding_of(source: Embedding | Estimator) -> Embedding:
    """Return an embedding as it is, or a fitted model's."""
    if isinstance(source, Estimator):
        return source.embedding_
    if not isinstance(source, Embedding):
        raise InputError(
            f"expected an Embedding or a fitted model, not a {type(source).__name__}: "
            "use hine.read_embedding(path) or hine.Embedding(ids, vectors)"
        )
    return source


def require_unseen(fitted: Embedding | Estimator, labels: Labels) -> None:
    """Refuse to score a model on labels that supervised its fit, or its warm start."""
    if isinstance(fitted, HINE) and len(fitted.labelled_rows_):
        rows = find_rows(fitted.embedding_.nodes, label_lists(labels))
        if seen := np.count_nonzero(np.isin(rows, fitted.labelled_rows_)):
            raise InputError(
                f"the model was fitted with the labels of {seen:,} of these nodes, "
                "so they would leak: score it on other nodes' labels only"
            )


def require_held_out(fitted: Embedding | Estimator, test: Graph) -> None:
    """Refuse to score a model on links that it was fitted on."""
    embedding = embedding_of(fitted)
    if embedding.fitted_on and embedding.fitted_on.holds_many(embedding.nodes, test):
        raise InputError(
            "the model was fitted on many of the test links, so they would leak: "
            "fit it on the training part alone"
        )
