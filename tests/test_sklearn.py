"""Estimators, graphs and embeddings among scikit-learn's tools."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import check_is_fitted

import hine
from hine._utils.parameters import Integer, param
from hine.errors import ParameterError


@pytest.mark.parametrize("method", hine.models.methods().values())
def test_check_is_fitted(method):
    with pytest.raises(NotFittedError):
        check_is_fitted(model := method(dim=4))
    check_is_fitted(model.fit(hine.datasets.bibliography(64, 200)[0]))
    assert np.array_equal(np.asarray(model.embedding_), model.embedding_.vectors)


def test_a_pipeline_clusters_the_nodes(library):
    graph, fields = library
    clusters = make_pipeline(hine.HINE(dim=8), KMeans(8, n_init=5, random_state=0)).fit_predict(
        graph
    )
    assert adjusted_rand_score(clusters, [fields[node] for node in graph.ids]) > 0.8


@pytest.mark.parametrize("method", [hine.HINE, hine.TransE])
def test_a_grid_search_prefers_a_width_that_can_tell_fields_apart(library, method):
    folds = ShuffleSplit(2, test_size=0.1, random_state=0)
    search = GridSearchCV(method(), {"dim": [1, 16]}, cv=folds, error_score="raise").fit(library[0])
    assert search.best_estimator_.embedding_.dim == 16


def test_a_subclass_declares_parameters_with_or_without_constraints(library):
    class Mine(hine.HINE):
        depth: int = param(2, "How deep.", Integer(1, 5))
        colour: str = "red"
        palette: NotYetDefined  # noqa: F821

    assert Mine(colour="blue").get_params().items() >= {"depth": 2, "colour": "blue"}.items()
    with pytest.raises(ParameterError, match="depth"):
        Mine(depth="deep").fit(library[0])
