"""The layout, and the matplotlib pictures."""

import numpy as np
import pytest
from sklearn.manifold import trustworthiness
from sklearn.metrics import silhouette_score

import hine
from hine import Embedding, Graph, plot
from hine.embedding.projection import GREY, Groups, lay_out, sample_rows
from hine.errors import InputError, NotFittedError, OutputError
from hine.graph.nodes import Nodes


def test_the_layout_keeps_clusters_and_neighbours(library, planted):
    points = lay_out(planted.vectors)
    assert silhouette_score(points, [library[1][node] for node in planted.ids]) > 0.6
    assert trustworthiness(planted.vectors, points, metric="cosine") > 0.95
    assert np.array_equal(points, lay_out(planted.vectors))


@pytest.mark.parametrize("count", [1, 2, 4, 5, 50])
@pytest.mark.parametrize("width", [1, 3, 100])
def test_any_vectors_get_a_place(count, width):
    for vectors in (np.ones((count, width)), np.random.default_rng(0).normal(size=(count, width))):
        points = lay_out(vectors.astype(np.float32))
        assert points.shape == (count, 2)
        assert np.abs(points).max() <= 1


def test_a_sample_keeps_rare_types_and_chosen_nodes(library, planted):
    rows = sample_rows(planted, 200, include=[5, 5, 7])
    assert len(rows) == len(set(rows)) == 200
    assert {5, 7, *library[0].nodes.of_type("venue")} <= set(rows)
    assert sample_rows(Embedding("abc", [[1], [0], [2]]), 9).tolist() == [0, 2]


def test_groups_past_the_colours_are_grey():
    groups = Groups.of([*"abcdefghijkl", "l", None])
    assert (groups.names[0], groups.names[-1]) == ("l", "other or no label")
    assert groups.colours[groups.codes[-1]] == GREY


def test_the_map_says_when_it_samples(model, library):
    [axes] = plot.node_map(model, library[1], type="paper", sample=100).axes
    legend = axes.get_legend()
    assert len(axes.collections[0].get_offsets()) == 100
    assert legend.get_title().get_text() == f"100 of {library[0].node_types['paper']} nodes"
    assert {text.get_text() for text in legend.get_texts()} == set(library[1].values())


def test_charts_hold_the_models_numbers(model):
    [axes] = plot.profile(model, "SIGIR", dimensions=3).axes
    assert [bar.get_width() for bar in axes.patches] == pytest.approx(model.explain("SIGIR").shares)
    [axes] = plot.dimensions(model, [2], top=2).axes
    chances = [chance for top in model.dimension(2, top=2).top.values() for _, chance in top]
    assert [bar.get_width() for bar in axes.patches] == pytest.approx(chances)
    lines = [list(axes.lines[0].get_ydata()) for axes in plot.convergence(model).axes]
    assert lines == list(model.history_.values())


def test_names_are_never_read_as_maths(tmp_path):
    names = [r"$\frac{$", "_hidden", "a\nb", r"\$x^$"]
    graph = Graph(Nodes(names, names, names), range(4), [1, 2, 3, 0])
    picture = plot.overview(hine.HINE(dim=2).fit(graph), names[0])
    picture.save(tmp_path / "a.svg")
    assert "_hidden" in (tmp_path / "a.svg").read_text()
    assert picture._repr_png_().startswith(b"\x89PNG")


def test_mistakes_get_a_message(model, planted, tmp_path):
    with pytest.raises(InputError, match="only HINE"):
        plot.dimensions(planted)
    with pytest.raises(NotFittedError):
        plot.convergence(hine.HINE())
    with pytest.raises(InputError, match="check the ids"):
        plot.node_map(model, {"nobody": "x"})
    with pytest.raises(OutputError):
        plot.convergence(model).save(tmp_path / "a.doc")


@pytest.mark.parametrize("method", [hine.GraphFactorization, hine.DeepWalk])
def test_any_history_is_drawn(library, method):
    fitted = method(dim=4).fit(library[0].subgraph(types=["paper", "venue"]))
    [line] = plot.convergence(fitted).axes[0].lines
    assert np.array_equal(line.get_ydata(), fitted.history_["loss"])


def test_a_map_of_themes_names_them_and_trends_hold_the_models_shares():
    table = {"tags": [["a", "b"], ["c", "d"]] * 10, "year": [1999, 2004] * 10}
    model = hine.HINE(dim=2).fit(Graph.from_table(table, columns="tags", attributes="year"))
    [axes] = plot.node_map(model).axes
    assert len(axes.collections[0].get_offsets()) == 20
    assert {text.get_text() for text in axes.texts} >= {"a\nb", "c\nd"}
    lines = sorted(axes.lines[0].get_ydata().round(1).tolist() for axes in plot.trends(model).axes)
    assert lines == [[0, 1], [1, 0]]
