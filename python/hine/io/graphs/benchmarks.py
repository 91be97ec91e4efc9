"""The folders of three families of benchmarks: HGB and HNE, OpenKE, and LINQS."""

import re
from pathlib import Path

import numpy as np

from hine._utils.arrays import Doubles, Mask, Rows
from hine._utils.categorical import Categorical
from hine.graph.features import Features
from hine.io.features import read_content
from hine.io.graphs.columns import EdgeColumns, NodeColumns
from hine.io.graphs.edge_table import check_weights, read_edges
from hine.io.graphs.folders import stem_of
from hine.io.graphs.request import Request
from hine.io.table.dialect import Dialect
from hine.io.table.text_file import Scan, open_text

# The fourth cell holds a node's attributes or its labels.
HGB_NODES = Dialect("\t", rest=3)


def _beside(folder: Path, name: str) -> Path:
    zipped = folder / f"{name}.gz"
    return zipped if zipped.exists() and not (folder / name).exists() else folder / name


def read_hgb(path: Path, request: Request) -> tuple[EdgeColumns, NodeColumns]:
    """Read ``node.dat`` and ``link.dat``, or another file of links beside them."""
    folder, links = (path, _beside(path, "link.dat")) if path.is_dir() else (path.parent, path)
    with open_text(_beside(folder, "node.dat"), request.text.encoding, request.report) as file:
        file.describe("HGB nodes; node, name, type")
        scan = file.scan(HGB_NODES, (3, 4), [[0], [1], [2], [3]])
    (keys,), (names,), (types,), (attributes,) = scan.groups
    features = _hgb_features(scan, types, attributes)
    scan.require_filled(keys, "node")
    scan.require_distinct(keys, "node")

    with open_text(links, request.text.encoding, request.report) as file:
        # HNE's test links have a 0/1 flag in place of a type and a weight.
        is_flagged = ".test" in links.suffixes and file.head.partition("\n")[0].count("\t") == 2
        width, groups = (3, [[0, 1]]) if is_flagged else (4, [[0, 1], [2]])
        file.describe(f"HGB links; source, target, {'flag' if is_flagged else 'relation, weight'}")
        scan = file.scan(
            Dialect("\t"), (width, width), groups, numbers=[width - 1], number_name="weight"
        )
    sources, targets = scan.groups[0]
    listed = np.fromiter(map(set(keys.values).__contains__, sources.values), bool)
    for end in (sources, targets) if not listed.all() else ():
        scan.require(listed[end.codes], "the node {!r} is not in node.dat", end.cells)
    edges = EdgeColumns(sources.values, sources.codes, targets.codes, scan.numbers[:, 0])
    check_weights(edges, scan)
    edges.relations = None if is_flagged else _named(scan.groups[1][0], folder, "link.dat")
    return edges, NodeColumns(keys, _named(types, folder, "node.dat"), names.cells, {}, features)


def _hgb_features(scan: Scan, types: Categorical, attributes: Categorical) -> list[Features]:
    """Return the numbers in the fourth column, which have one width for each type."""
    blocks, is_given = [], (attributes.values != "")[attributes.codes]
    for code in np.unique(types.codes[is_given]):
        rows = np.flatnonzero(is_given & (types.codes == code)).astype(np.uint32)
        try:
            lines = attributes.values[attributes.codes[rows]]
            matrix = np.loadtxt(lines, np.float32, delimiter=",", ndmin=2)
        except ValueError as error:
            cause = f"the attributes of this type must be equally many numbers ({error})"
            raise scan.error(int(rows[0]), cause) from None
        blocks.append(Features.of(matrix, rows))
    return blocks


def read_linqs(path: Path, request: Request) -> tuple[EdgeColumns, NodeColumns | None]:
    """Read a file such as ``cora.cites``, with the features in ``cora.content`` beside it."""
    edges, content = read_edges(path, request)[0], _beside(path.parent, f"{stem_of(path)}.content")
    if not content.exists():
        return edges, None
    ids, matrix, _ = read_content(content, request.report)
    return edges, NodeColumns(ids, features=[Features.of(matrix, ids.codes)])


def _named(numbers: Categorical, folder: Path, section: str) -> Categorical:
    """Replace numbers with their meanings, if HNE's ``info.dat`` gives a distinct one for each."""
    if not (folder / "info.dat").is_file():
        return numbers
    text = (folder / "info.dat").read_text("utf-8", errors="replace")
    table = text.partition(section)[2].partition("-----")[0]
    meanings = dict(re.findall(r"^(\d+)\t(?:.*\t)?(\S+)\s*$", table, re.MULTILINE))
    names = [meanings.get(number) for number in numbers.values]
    return numbers.renamed(names) if len(set(names) - {None}) == len(names) else numbers


def read_openke(path: Path, request: Request) -> tuple[EdgeColumns, NodeColumns]:
    """Read ``train2id.txt``, or other triples, with the entities and relations beside it."""
    folder, triples = (
        (path, _beside(path, "train2id.txt")) if path.is_dir() else (path.parent, path)
    )
    entities, relations = (
        _read_counted(_beside(folder, f"{kind}2id.txt"), request, ["name", "id"])
        for kind in ("entity", "relation")
    )
    scan = _read_counted(triples, request, ["head", "tail", "relation"])
    keys = entities.groups[0][0]
    heads, tails = (_look_up(entities, scan, column, "entity") for column in (0, 1))
    labels = Categorical(_look_up(relations, scan, 2, "relation"), relations.groups[0][0].values)
    return EdgeColumns(keys.values, heads, tails, relations=labels), NodeColumns(keys)


def _read_counted(path: Path, request: Request, columns: list[str]) -> Scan:
    """Read a line with the count of rows, and then those rows."""
    with open_text(path, request.text.encoding, request.report) as file:
        count = file.head.partition("\n")[0].strip()
        if not re.fullmatch(r"[0-9]{1,18}", count):
            raise file.error(1, "an OpenKE file starts with the count of its rows")
        file.describe(f"OpenKE; {', '.join(columns)}")
        has_names, width = columns[0] == "name", len(columns)
        scan = file.scan(
            Dialect("\t" if has_names and "\t" in file.head else " "),
            (width, width),
            [[0]] if has_names else [],
            skip=1,
            numbers=range(has_names, width),
            number_name="id",
            comments=False,
        )
        if len(scan) != int(count):
            raise file.error(1, f"the count is {count}, and the file has {len(scan)} rows")
    if has_names:
        scan.require_filled(scan.groups[0][0], "name")
        scan.require_distinct(scan.groups[0][0], "name")
        ids, is_first = scan.numbers[:, 0], np.zeros(len(scan), bool)
        is_first[np.unique(ids, return_index=True)[1]] = True
        scan.require(is_first, "the id {:.15g} occurs more than once", ids)
        scan.require(
            _is_below(ids, len(scan)),
            f"the id {{:.15g}} is out of range: the count is {count}",
            ids,
        )
    return scan


def _is_below(ids: Doubles, count: int) -> Mask:
    return (ids >= 0) & (ids < count) & np.equal(ids, np.trunc(ids))


def _look_up(names: Scan, triples: Scan, column: int, kind: str) -> Rows:
    """Return the row in `names` of each id in one column of the triples."""
    ids = triples.numbers[:, column]
    cause = f"the {kind} id {{:.15g}} is out of range: {kind}2id.txt has {len(names)}"
    triples.require(_is_below(ids, len(names)), cause, ids)
    return np.argsort(names.numbers[:, 0]).astype(np.uint32)[ids.astype(np.intp)]
