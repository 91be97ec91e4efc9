"""Node features, and labels with confidences."""

from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import hine
from hine import HINE, Graph
from hine.errors import HineWarning, InputError, ParameterError

SIZE = 600
IDS = [f"n{at}" for at in range(SIZE)]
CLASSES = np.arange(SIZE) % 4
WORDS = [f"word{at % 4}x{at}" for at in range(80)]


def linked(shift, noise, count=1500):
    """Link each class to the one `shift` further on, or by chance to any."""
    random = np.random.default_rng(0)
    sources = np.r_[np.arange(SIZE), random.integers(SIZE, size=count - SIZE)]
    offsets = np.where(random.random(count) < noise, random.integers(4, size=count), shift)
    targets = 4 * random.integers(SIZE // 4, size=count) + (sources + offsets) % 4
    return Graph.from_edges(np.take(IDS, sources), np.take(IDS, targets), nodes=IDS)


def features(kind):
    random = np.random.default_rng(1)
    if kind == "counts":
        chances = np.where(CLASSES[:, None] == np.arange(80) % 4, 0.3, 0.02)
        return sparse.csr_array(random.random(chances.shape) < chances)
    table = np.tile(4 * np.eye(4, 5)[CLASSES], 40 if kind == "wide" else 1)
    table += random.normal(size=table.shape)
    if kind == "measurements":
        table[:, 0] = np.exp(3 * table[:, 0])
        table[random.random(table.shape) < 0.05] = np.nan
    return table


def accuracy(model):
    results = hine.evaluate.classification(
        model, dict(zip(IDS, CLASSES, strict=True)), train=0.1, runs=2
    )
    return results.rows[0]["micro_f1"]


@pytest.fixture(scope="module")
def weak():
    return linked(0, 0.5)


@pytest.mark.parametrize("kind", ["counts", "wide", "measurements"])
def test_features_help_and_place_a_node_with_no_edges(weak, kind, tmp_path):
    matrix = features(kind)
    graph = weak.with_features(matrix, IDS)
    HINE(dim=8).fit(graph, dict(zip(IDS[:80], CLASSES, strict=False))).save(tmp_path / "m.hine")
    model = hine.load(tmp_path / "m.hine")
    assert accuracy(HINE(dim=8).fit(graph)) > accuracy(HINE(dim=8).fit(weak)) + 0.1
    assert (model.embedding_.ids.tolist(), model.components_.shape) == (IDS, (8, SIZE))
    assert {kind for each in model.dimensions() for kind in each.top} == {"node"}

    new = Graph.from_edges([], nodes=["new"]).with_features(matrix[[201]], ["new"])
    assert model.transform(new).vectors.any()
    grown = model.extend(new)
    assert grown.predict(["new"]) == {"new": 1}
    assert int(grown.similar("new").names[0][1:]) % 4 == 1
    assert "features" in grown.similar("new").evidence[0]
    assert grown.suggest("n1", "node-node", among=["new"]).names == ["new"]
    with pytest.raises(InputError, match="new nodes have 3 features"):
        model.transform(Graph.from_edges([], nodes=["new"]).with_features([[1, 2, 3]], ["new"]))


def test_words_with_names_name_dimensions(weak):
    model = HINE(dim=4).fit(weak.with_features(features("counts"), IDS, names=WORDS))
    assert {each.name[:5] for each in model.dimensions()} == {f"word{at}" for at in range(4)}


def test_noise_does_no_harm_and_is_still_used_for_labels():
    graph, order = linked(0, 0.1), np.random.default_rng(2).permutation(SIZE)
    noisy = graph.with_features(features("wide")[order], IDS)
    with pytest.warns(HineWarning, match="got 0% of their usual weight"):
        model = HINE(dim=8).fit(noisy)
    assert (model.feature_weights_, accuracy(model) > accuracy(HINE(dim=8).fit(graph)) - 0.02) == (
        [0],
        True,
    )
    predicted = HINE(dim=8).fit(noisy, dict(zip(IDS[:100], CLASSES[order], strict=False))).predict()
    assert np.mean([*predicted.values()] == CLASSES[order][100:]) > 0.9


def test_features_survive_and_give_the_same_bytes(weak, tmp_path):
    graph = weak.with_features(features("counts")[:400], IDS[:400], names=WORDS).with_features(
        features("wide")[300:], IDS[300:]
    )
    graph.save(tmp_path / "g")
    expected = HINE(dim=4, threads=1).fit(graph).embedding_.vectors
    for same in hine.read_graph(tmp_path / "g"), Graph.union(graph), graph.subgraph(types="node"):
        assert np.array_equal(HINE(dim=4, threads=3).fit(same).embedding_.vectors, expected)
    HINE(dim=4).fit(graph, out=tmp_path / "v.npy")
    assert np.array_equal(np.load(tmp_path / "v.npy"), expected)
    assert len(hine.evaluate.split_links(graph).train.features) == 2
    part = graph.select(nodes=np.arange(SIZE) >= 590)
    assert np.array_equal(part.features[0].matrix, graph.features[1].matrix[-10:])


def test_mistakes_and_methods_without_features_say_so(weak):
    for matrix, ids, message in [
        ([[1], [2]], IDS[:1], "shape"),
        ([[1]], ["who"], "not in the graph, such as 'who'"),
        ([[1], [np.inf]], IDS[:2], "row 1 .* not finite"),
        ([[1], [2]], ["n1", "n1"], "more than once"),
    ]:
        with pytest.raises(InputError, match=message):
            weak.with_features(matrix, ids)
    graph = weak.with_features(features("wide"), IDS)
    with pytest.warns(HineWarning, match="HOPE ignores the nodes' features"):
        hine.HOPE(dim=4).fit(graph)
    with pytest.raises(ParameterError, match="not a cluster"):
        HINE().fit(graph, client=object())


@pytest.mark.parametrize(("shift", "noise", "least"), [(0, 0.5, 0.35), (1, 0.0, 0.9)])
def test_confidences_are_calibrated_even_where_neighbours_differ(shift, noise, least):
    graph = linked(shift, noise, 3000)
    graph = Graph(graph.nodes, graph.sources, graph.targets, directed=True)
    model = HINE(dim=8).fit(graph, dict(zip(IDS[:200], CLASSES, strict=False)))
    chances, predicted = model.predict_proba(), model.predict()
    right = np.mean([*predicted.values()] == CLASSES[200:])
    assert right > least
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances.max(axis=1).mean() == pytest.approx(right, abs=0.07)
    limit = np.median(chances.max(axis=1))
    unsure = {node for node, label in model.predict(min_confidence=limit).items() if label is None}
    assert unsure == {node for node, _ in model.least_certain(200)}


def test_the_commands_take_features_and_give_confidences(cli, weak):
    weak.save("g")
    rows = (
        f"{node},{','.join(map(str, row))}\n".replace("nan", "")
        for node, row in zip(IDS, features("measurements"), strict=True)
    )
    Path("f.csv").write_text("id,a,b,c,d,e\n" + "".join(rows))
    Path("l.csv").write_text("node,label\n" + "".join(f"n{at},c{at % 4}\n" for at in range(60)))
    said = cli(
        "embed",
        "g",
        "--features",
        "f.csv",
        "--labels",
        "l.csv",
        "--dim",
        8,
        "-o",
        "v.npz",
        "--save-model",
        "m.hine",
    )
    assert "The 5 features of 600 nodes got a weight of 1." in said.stderr
    header, *lines = cli(
        "label", "m.hine", "--uncertain", 3, "--min-confidence", 0.99
    ).stdout.splitlines()
    assert (header, [line.split(",")[1] for line in lines]) == ("node,label,confidence", [""] * 3)
