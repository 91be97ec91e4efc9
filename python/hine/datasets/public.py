"""Public datasets, downloaded once from pinned copies and checked against their checksums."""

from pathlib import Path

from hine._utils.files import PathLike
from hine.errors import InputError
from hine.graph import Graph
from hine.io import read_graph, read_labels

_GITHUB = "https://raw.githubusercontent.com"
# Each dataset's folder, file and SHA-256.
_FILES = {
    "blogcatalog": (
        f"{_GITHUB}/phanein/deepwalk/6e6dff245e4692e9bea47e9017c1034e51afbf29/example_graphs",
        "blogcatalog.mat",
        "d4f4fb89ce1ccd4b7e2a183386c000773cc9362cc61f1be5b246a6d9c259da8f",
    ),
    "imdb": (
        f"{_GITHUB}/cynricfu/MAGNN/b8557f58ae04a7fe3e7a9fde64ea87c81b331efe/data/raw/IMDB",
        "movie_metadata.csv",
        "74e4a9af314eea255147a6d48a5678ad7d0be3cb8ba3fdb819ef6edddb36e2ca",
    ),
}


def fetch(name: str, *, cache: PathLike | None = None, base_url: str | None = None) -> Path:
    """Return the path of a dataset's file, as it was published, downloading it if need be.

    Parameters
    ----------
    name : {"blogcatalog", "imdb"}
    cache : path, optional
        The folder to keep it in; by default ``hine`` in the user's cache folder.
    base_url : str, optional
        Another address of a folder that holds the same file.

    Returns
    -------
    Path
    """
    import pooch

    if name not in _FILES:
        raise InputError(f"there is no dataset {name!r}; choose from {', '.join(_FILES)}")
    folder, file, checksum = _FILES[name]
    url = f"{(base_url or folder).rstrip('/')}/{file}"
    try:
        return Path(pooch.retrieve(url, checksum, file, cache or pooch.os_cache("hine")))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot download {name} from {url}: {error}") from error


def blogcatalog(
    *, cache: PathLike | None = None, base_url: str | None = None
) -> tuple[Graph, dict[str, list[str]]]:
    """Return 10,312 bloggers' friendships, listed both ways, and each blogger's interests.

    From Tang and Liu, KDD 2009.

    Parameters
    ----------
    cache, base_url : optional
        As for `fetch`.

    Returns
    -------
    graph : Graph
    labels : dict
        A list of labels for each id.
    """
    path = fetch("blogcatalog", cache=cache, base_url=base_url)
    return read_graph(path), read_labels(path)


def imdb(
    *, cache: PathLike | None = None, base_url: str | None = None
) -> tuple[Graph, dict[str, list[str]]]:
    """Return 4,919 films with their directors, actors and keywords, and each film's genres.

    From the IMDB 5000 table. `fetch` gives the table itself.

    Parameters
    ----------
    cache, base_url : optional
        As for `fetch`.

    Returns
    -------
    graph : Graph
    labels : dict
        A list of labels for each id.
    """
    path = fetch("imdb", cache=cache, base_url=base_url)
    people = {"director_name": "director"} | {f"actor_{rank}_name": "actor" for rank in (1, 2, 3)}
    graph = Graph.from_table(
        path,
        row_type="movie",
        id="movie_imdb_link",
        name="movie_title",
        columns=people | {"plot_keywords": "keyword", "genres": "genre"},
        split="|",
        match_case=True,
    )
    genres: dict[str, list[str]] = {}
    links = graph.subgraph(relations="movie-genre")
    for film, genre in zip(graph.ids[links.sources], graph.nodes.keys[links.targets], strict=True):
        genres.setdefault(film, []).append(genre)
    return graph.subgraph(types=["movie", "director", "actor", "keyword"]), genres
