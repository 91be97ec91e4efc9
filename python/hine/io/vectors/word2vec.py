"""word2vec's text and binary formats: a line of count and width, then each id and its floats."""

import re

import numpy as np

from hine._utils import limits
from hine._utils.arrays import Floats, row_blocks
from hine._utils.files import PathLike, read_bytes, write_bytes
from hine.errors import InputError, OutputError
from hine.graph.nodes import Nodes
from hine.io.table.dialect import Dialect
from hine.io.table.text_file import open_text
from hine.io.vectors.text_rows import checked_rows, write_rows

_FIRST_LINE = re.compile(r" *([0-9]{1,18})[ \t]+([0-9]{1,18})\s*")
_UNWRITABLE = re.compile(r"[\s\0]")


def check(nodes: Nodes) -> None:
    """Refuse ids with spaces, which would shift their vectors."""
    ids = nodes.texts()
    if "" in ids or _UNWRITABLE.search("".join(ids)):
        bad = next(filter(_UNWRITABLE.search, ids), "")
        raise OutputError(
            f"word2vec's format cannot hold the id {bad!r}, since a space ends an id there: "
            "write .npz, .parquet, .csv or .tsv instead"
        )


def write_text(path: PathLike, nodes: Nodes, vectors: Floats) -> None:
    with write_bytes(path) as file:
        file.write(b"%d %d\n" % vectors.shape)
        write_rows(file, [id + " " for id in nodes.texts()], vectors, " ")


def write_binary(path: PathLike, nodes: Nodes, vectors: Floats) -> None:
    ids = nodes.texts()
    with write_bytes(path) as file:
        file.write(b"%d %d\n" % vectors.shape)
        for rows in row_blocks(*vectors.shape):
            records = vectors[rows].astype("<f4").view(f"V{4 * vectors.shape[1]}")[:, 0].tolist()
            pairs = zip(map(str.encode, ids[rows]), records, strict=True)
            file.write(b"".join([b"%b %b\n" % pair for pair in pairs]))


def read_text(path: PathLike) -> tuple[Nodes, Floats]:
    """Read the text format, or GloVe's, which lacks the first line."""
    with open_text(path) as file:
        first = file.head.partition("\n")[0]
        declared = _FIRST_LINE.fullmatch(first)
        dim = int(declared[2]) if declared else len(Dialect(" ").rows(first + "\n-")[0].cells) - 1
        if not 0 < dim <= limits.MAX_DIM:
            raise file.error(
                1, f"expected the count of vectors and a width of 1 to {limits.MAX_DIM}"
            )
        scan = file.scan(
            Dialect(" "),
            (dim + 1, dim + 1),
            [[0]],
            skip=bool(declared),
            numbers=range(1, dim + 1),
            dtype=np.float32,
            comments=False,
        )
        if declared and len(scan) != int(declared[1]):
            raise file.error(1, f"it promises {declared[1]} vectors, and the file has {len(scan)}")
    return Nodes(scan.groups[0][0].values, distinct=True), checked_rows(scan)


def read_binary(path: PathLike) -> tuple[Nodes, Floats]:
    with read_bytes(path) as file:
        declared = _FIRST_LINE.fullmatch(file.readline(100).decode("latin-1"))
        count, dim = map(int, declared.groups()) if declared else (0, 0)
        if not 0 < dim <= limits.MAX_DIM:
            raise InputError(f"{path}, line 1: expected the count of vectors and their width")
        limits.require_memory(count * (8 * dim + 100), f"reading {path}")
        content = memoryview(file.read())
    # The line end after a record is optional, so it is taken with the next id.
    record = re.compile(rb"\n?([^ \n]+) (.{%d})" % (4 * dim), re.DOTALL)
    if count * (4 * dim + 2) > len(content):
        raise InputError(f"{path} is cut short: it promises {count:,} vectors")
    ids, vectors, at = [], np.empty((count, dim), "<f4"), 0
    records = vectors.view(f"V{4 * dim}")[:, 0]
    for row in range(count):
        if not (found := record.match(content, at)):
            raise InputError(f"{path} is cut short or damaged at vector {row + 1:,} of {count:,}")
        ids.append(found[1])
        records[row], at = found[2], found.end()
    if bytes(content[at:]).strip():
        raise InputError(f"{path} goes on after its {count:,} vectors; is it word2vec text?")
    try:
        return Nodes([id.decode() for id in ids]), vectors
    except (InputError, UnicodeError) as error:
        raise InputError(f"{path}: {error}") from None
