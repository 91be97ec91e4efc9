"""Model files open whole, or say why not."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hine
from hine import HINE, Graph
from hine.errors import InputError, ModelFileError
from hine.io import model_file


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.hine"
    HINE(dim=2, sweeps=2).fit(hine.datasets.bibliography(64, 64)[0]).save(path)
    return path


@pytest.mark.parametrize("ids", [["007", "NA", "\ud800"], [1, 2**70, -3], [(0, 1), 1.5, "x"]])
def test_ids_keep_their_type(tmp_path, ids):
    model = HINE(dim=2, sweeps=1).fit(Graph.from_edges(ids, ids[1:] + ids[:1]))
    model.save(tmp_path / "m.hine")
    assert [*map(repr, hine.load(tmp_path / "m.hine").embedding_.ids)] == [*map(repr, ids)]


def test_ids_that_a_file_cannot_hold_are_refused_and_the_old_file_stays(tmp_path):
    (tmp_path / "m.hine").write_text("old")
    with pytest.raises(InputError, match="cannot hold frozenset"):
        HINE(dim=2, sweeps=1).fit(Graph.from_edges([frozenset("a")], ["b"])).save(
            tmp_path / "m.hine"
        )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@given(st.data())
def test_any_damage_is_refused_or_harmless(saved, data):
    content = bytearray(saved.read_bytes())
    at = data.draw(st.integers(0, len(content) - 1))
    if data.draw(st.booleans()):
        del content[at:]
    else:
        content[at] ^= data.draw(st.integers(1, 255))
    (damaged := saved.with_name("damaged.hine")).write_bytes(content)
    try:
        vectors = hine.load(damaged).embedding_.vectors
    except ModelFileError as error:
        assert "damaged.hine" in str(error)  # noqa: PT017
    else:
        assert np.array_equal(vectors, hine.load(saved).embedding_.vectors)


def test_a_newer_format_is_named(saved, tmp_path, monkeypatch):
    model = hine.load(saved)
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", 99)
        model.save(tmp_path / "new.hine")
    with pytest.raises(ModelFileError, match=r"format version 99.*newer version"):
        hine.load(tmp_path / "new.hine")


def test_other_files_are_refused(tmp_path):
    model_file.write_model_file(tmp_path / "other", {"state": {}})
    for path in (tmp_path / "other", tmp_path / "missing", tmp_path, __file__):
        with pytest.raises(ModelFileError):
            hine.load(path)


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("released/*.hine")), ids=lambda path: path.stem
)
def test_released_formats_open_whole(path):
    """A release saved each, from the synthetic `bibliography(64, 200)`. Never rewrite one."""
    model = hine.load(path)
    graph, _ = hine.datasets.bibliography(64, 200)
    assert vars(model).keys() == vars(type(model)(dim=4).fit(graph)).keys()
    assert len(model.embedding_.most_similar("SIGIR", 3)) == 3
    if hasattr(model, "transform"):
        assert model.transform(Graph.from_edges([("new", model.embedding_.ids[0])]))["new"].any()
    if isinstance(model, HINE):
        assert model.explain("SIGIR").dimensions[0].name == "retrieval"
        assert model.predict(["SIGIR"]) == {"SIGIR": "retrieval"}
        assert model.suggest("SIGIR", "published_in")
        assert model.labelled_rows_.tolist() == sorted(model.labelling_["rows"]) != []


def test_ptranse_of_format_1_scores_by_its_vectors_alone():
    model = hine.load(Path(__file__).parent / "released" / "format-1-ptranse.hine")
    heads, tails, codes = model.triples_
    vectors, relations = model.embedding_.vectors, model.relations_.vectors
    expected = -abs(vectors[heads] + relations[codes] - vectors[tails]).sum(axis=1)
    found = model.score_edges(hine.datasets.bibliography(64, 200)[0])
    assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("memory_map", [False, True])
def test_format_4_keeps_features_attributes_rankers_and_chances(memory_map):
    model = hine.load(
        Path(__file__).parent / "released" / "format-4-hine.hine", memory_map=memory_map
    )
    assert (model.attributes_, model.feature_weights_, len(model.rankers_)) == (["year"], [1], 1)
    assert model.predict_proba(["SIGIR"]).sum() == pytest.approx(1)
    assert model.suggest("On search and ranking", "published_in", 1)[0] == (
        "v41",
        pytest.approx(0.2231, rel=1e-2),
    )
    new = Graph.from_edges([], nodes={"new": "paper"}).with_features([[0.1, 0.5, 0.9]], ["new"])
    assert model.transform(new)["new"].any()
