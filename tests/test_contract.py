"""What every estimator promises. A new method is covered as soon as `hine.models` has it."""

import _thread
import multiprocessing
import pickle
import signal
import threading
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

import hine
from hine.datasets import bibliography
from hine.errors import DivergedError, InputError, NotFittedError, ParameterError
from hine.graph.nodes import Nodes
from hine.models import methods
from hine.testing import graphs

# Small values for whichever of these parameters a method has.
BRIEF = {"dim": 20, "walks": 2, "length": 20, "samples": 50_000, "epochs": 2, "sweeps": 4}


def brief(method, **parameters):
    return method(**{k: v for k, v in BRIEF.items() if k in method.parameters} | parameters)


def same_bytes(first, second):
    return first.embedding_.vectors.tobytes() == second.embedding_.vectors.tobytes()


@pytest.fixture(scope="module", params=methods())
def method(request):
    return methods()[request.param]


@pytest.fixture(scope="module")
def graph():
    """Large enough to be split among threads. Its last node has no edges."""
    linked, _ = bibliography(1100, 5000)
    return hine.Graph(
        Nodes([*linked.ids, "alone"], [*linked.types, "paper"]),
        linked.sources,
        linked.targets,
        weights=linked.weights,
        relation_codes=linked.relation_codes,
        relation_names=linked.relation_names,
        directed=linked.directed,
    )


@pytest.fixture(scope="module")
def large_graph():
    return bibliography(30_000)[0]


@pytest.fixture(scope="module")
def fitted(method, graph):
    return brief(method, threads=2).fit(graph)


def test_each_node_has_a_finite_row_in_order(fitted, graph):
    embedding = fitted.embedding_
    assert embedding.vectors.shape == (graph.n_nodes, BRIEF["dim"])
    assert embedding.vectors.dtype == np.float32
    assert np.isfinite(embedding.vectors).all()
    assert list(embedding.ids) == list(graph.ids)
    assert list(embedding.types) == list(graph.types)


def test_only_nodes_without_edges_are_untrained(fitted, graph):
    assert list(fitted.embedding_.untrained) == list(graph.ids[graph.degrees() == 0])


@settings(max_examples=15)
@given(graph=graphs(min_edges=1), dim=st.sampled_from([1, 3, 40]))
def test_any_graph_gives_finite_rows(method, graph, dim):
    vectors = brief(method, dim=dim, threads=1).fit(graph).embedding_.vectors
    assert vectors.shape == (graph.n_nodes, dim)
    assert np.isfinite(vectors).all()
    assert not vectors[graph.degrees() == 0].any()


@pytest.mark.parametrize("threads", [1, 7])
def test_the_bytes_do_not_depend_on_threads(method, graph, fitted, threads):
    assert same_bytes(brief(method, threads=threads).fit(graph), fitted)


def test_another_seed_differs(method, graph, fitted):
    assert not same_bytes(brief(method, seed=1).fit(graph), fitted)


def test_a_clone_has_the_parameters_and_no_state(fitted):
    copy = clone(fitted)
    assert copy.get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        _ = copy.embedding_


@pytest.mark.parametrize("way", ["pickle", "file"])
def test_a_stored_model_comes_back_whole(fitted, tmp_path, way):
    if way == "pickle":
        copy = pickle.loads(pickle.dumps(fitted))
    else:
        fitted.save(tmp_path / "model.hine")
        copy = hine.load(tmp_path / "model.hine")
    assert type(copy) is type(fitted)
    assert copy.get_params() == fitted.get_params()
    assert copy.__getstate__().keys() == fitted.__getstate__().keys()
    assert list(copy.embedding_.ids) == list(fitted.embedding_.ids)
    assert same_bytes(copy, fitted)


def test_the_constructor_stores_and_fit_checks(method, graph):
    with pytest.raises(TypeError):
        method(16)
    model = method(dim=0)
    with pytest.raises(ParameterError, match="dim"):
        model.fit(graph)


def test_what_is_not_a_graph_with_edges_is_refused(method):
    with pytest.raises(InputError, match="Graph"):
        method().fit([("a", "b")])
    with pytest.raises(InputError, match="no edges"):
        method().fit(hine.Graph(Nodes("ab"), [], []))


def test_a_wild_rate_gives_finite_rows_or_a_named_error(method, graph):
    if "learning_rate" not in method.parameters:
        pytest.skip("the method has no learning rate")
    model = brief(method, learning_rate=1e38)
    try:
        assert model.fit(graph).embedding_.is_finite()
    except DivergedError, ParameterError:
        assert not hasattr(model, "embedding_")


def test_ctrl_c_stops_a_fit_and_leaves_the_model_as_it_was(method, large_graph):
    model, timer = method(threads=1), threading.Timer(0.1, _thread.interrupt_main)
    # A process started in the background inherits SIGINT as ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    start = time.process_time()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(large_graph)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, inherited)
    assert time.process_time() - start < 2
    assert not hasattr(model, "embedding_")


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit_again(graph, fitted):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert same_bytes(pool.apply_async(clone(fitted).fit, [graph]).get(timeout=60), fitted)
