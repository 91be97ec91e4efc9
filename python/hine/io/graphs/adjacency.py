"""DeepWalk's two formats: adjacency lists, and MATLAB files of sparse matrices."""

import io
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._utils import limits
from hine._utils.advice import spell
from hine._utils.arrays import as_objects
from hine._utils.categorical import Categorical
from hine._utils.files import PathLike, read_bytes
from hine.errors import InputError
from hine.io.graphs.columns import EdgeColumns, NodeColumns
from hine.io.graphs.request import Request
from hine.io.table.dialect import COMMENT_MARKS, DELIMITERS, Dialect, parse_delimiter
from hine.io.table.text_file import ANY_WIDTH, TextFile, open_text

# networkx starts with the command line that ran it, whose # has no space after it.
_NETWORKX_HEADER = re.compile(r"#.*\n# GMT .*\n")


def read_adjacency_list(path: PathLike, request: Request) -> tuple[EdgeColumns, None]:
    """Read lines of a node and then its neighbours."""
    with open_text(path, request.text.encoding, request.report) as file:
        delimiter = parse_delimiter(request.text.delimiter or _find_delimiter(file))
        dialect = Dialect(delimiter, None if delimiter in "\t " else '"')
        skip = 2 if _NETWORKX_HEADER.match(file.head) else bool(request.text.header)
        file.describe(f"an adjacency list, {dialect}")
        scan = file.scan(dialect, (1, ANY_WIDTH), [[]], skip=skip, comments=request.text.comments)
    sources, targets = scan.ragged("node")
    return EdgeColumns(sources.values, sources.codes, targets.codes), None


def _find_delimiter(file: TextFile) -> str:
    """Return the one delimiter that the lines use. With several, ids may hold any of them."""
    lines = (line.strip() for line in file.head.split("\n") if not line.startswith(COMMENT_MARKS))
    text = re.sub(r"(?<=[,;\t]) +", "", "\n".join(lines))
    used = [mark for mark in "\t ,;" if mark in text]
    only_numbers = not text.strip("0123456789 \t\n")
    if len(used) > 1 and not only_numbers:
        raise InputError(
            f"{file.path} has both {' and '.join(DELIMITERS[mark] + 's' for mark in used)}: "
            f"say which separates the nodes, as in {spell(delimiter=DELIMITERS[used[0]])}"
        )
    return used[0] if len(used) == 1 else " "


def read_matrix(path: PathLike, name: str) -> Mapping[str, NDArray[Any]]:
    """Return the ``shape``, ``rows``, ``columns`` and ``values`` of a matrix in a MATLAB file."""
    import subprocess

    with read_bytes(path) as file:
        content = file.read()
    command = [sys.executable, "-P", str(Path(__file__).with_name("matlab_child.py")), name]
    child = subprocess.run(command, input=content, capture_output=True, check=False)
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"cannot read {path} as a MATLAB file: {cause or 'it is damaged'}")
    return dict(np.load(io.BytesIO(child.stdout)))


def read_mat(path: PathLike, request: Request) -> tuple[EdgeColumns, NodeColumns]:
    """Read the matrix ``network``. A node's id is its row number, from 0."""
    network = read_matrix(path, "network")
    count, width = network["shape"].tolist()
    if count != width:
        raise InputError(f"{path}: the matrix network is {count} by {width}, and must be square")
    limits.require_memory(200 * count, f"a graph of {count:,} nodes")
    request.report.layouts.append(f"{path}: a MATLAB file; edges = the matrix network")
    ids = Categorical(np.arange(count, dtype=np.uint32), as_objects(map(str, range(count))))
    sources, targets = (network[end].astype(np.uint32) for end in ("rows", "columns"))
    return EdgeColumns(ids.values, sources, targets, network["values"]), NodeColumns(ids)
