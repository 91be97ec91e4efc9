"""Public datasets, served from this machine."""

import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from hine import datasets
from hine.errors import InputError


@pytest.fixture
def serve(monkeypatch):
    """Serves a folder on the loopback interface, and returns its address."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def start(folder):
        server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_blogcatalog_is_downloaded_once(shared, serve, tmp_path):
    url = serve(shared / "data" / "as-published" / "blogcatalog")
    graph, labels = datasets.blogcatalog(cache=tmp_path, base_url=url)
    assert (graph.n_nodes, graph.n_edges, len(labels)) == (10_312, 667_966, 10_312)
    assert datasets.fetch("blogcatalog", cache=tmp_path, base_url=f"{url}/gone").is_file()


def test_imdb_has_films_and_their_genres(shared, serve, tmp_path):
    url = serve(shared / "data" / "as-published" / "imdb")
    graph, genres = datasets.imdb(cache=tmp_path, base_url=url)
    assert graph.node_types == {"movie": 4919, "director": 2398, "actor": 6255, "keyword": 8086}
    assert "Sci-Fi" in genres[graph.ids[graph.nodes.index("Avatar")]]


def test_a_changed_or_missing_file_is_refused_and_not_kept(serve, tmp_path):
    (tmp_path / "blogcatalog.mat").write_text("something else")
    url = serve(tmp_path)
    for name, cause in ("blogcatalog", "SHA256"), ("imdb", "404"), ("other", "no dataset"):
        with pytest.raises(InputError, match=cause):
            datasets.fetch(name, cache=tmp_path / "cache", base_url=url)
    assert not list((tmp_path / "cache").iterdir())
