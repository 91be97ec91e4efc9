"""DeepWalk's two formats: adjacency lists, and MATLAB files of sparse matrices."""

from __future__ import annotations

import re
import zlib
from typing import Any

import numpy as np

from hine import limits
from hine.coded import Coded
from hine.convert.columns import EdgeColumns, NodeColumns
from hine.convert.matrices import coordinates
from hine.convert.sequences import weights_of
from hine.errors import InputError
from hine.files import PathLike, read_bytes
from hine.io.request import Request
from hine.nodes import as_objects
from hine.tables import Dialect, TextFile, open_text
from hine.tables.dialect import COMMENT_MARKS, DELIMITERS, parse_delimiter
from hine.tables.text_file import ANY_WIDTH

# networkx starts with the command line that ran it, whose # has no space after it.
_NETWORKX_HEADER = re.compile(r"#.*\n# GMT .*\n")


def read_adjacency_list(path: PathLike, request: Request) -> EdgeColumns:
    """Read lines of a node and then its neighbours."""
    with open_text(path, request.text.encoding, request.report) as file:
        delimiter = parse_delimiter(request.text.delimiter or _find_delimiter(file))
        dialect = Dialect(delimiter, None if delimiter in "\t " else '"')
        skip = 2 if _NETWORKX_HEADER.match(file.head) else bool(request.text.header)
        file.describe(f"an adjacency list, {dialect}")
        scan = file.scan(dialect, (1, ANY_WIDTH), [[]], skip=skip, comments=request.text.comments)
    sources, targets = scan.ragged("node")
    return EdgeColumns(sources.values, sources.codes, targets.codes)


def _find_delimiter(file: TextFile) -> str:
    """Return the one delimiter that the lines use. With several, ids may hold any of them."""
    lines = (line.strip() for line in file.head.split("\n") if not line.startswith(COMMENT_MARKS))
    text = re.sub(r"(?<=[,;\t]) +", "", "\n".join(lines))
    used = [mark for mark in "\t ,;" if mark in text]
    only_numbers = not text.strip("0123456789 \t\n")
    if len(used) > 1 and not only_numbers:
        raise InputError(
            f"{file.path} has both {' and '.join(DELIMITERS[mark] + 's' for mark in used)}: "
            "say which separates the nodes with --delimiter"
        )
    return used[0] if len(used) == 1 else " "


def read_matrix(path: PathLike, name: str) -> Any:
    """Return the matrix called `name` in a MATLAB file, in coordinate form."""
    from scipy.io import matlab

    with read_bytes(path) as stream:
        file: Any = stream
        try:
            matrix = matlab.loadmat(file, variable_names=[name]).get(name)
            if matrix is not None:
                return coordinates(matrix)
            held = ", ".join(variable for variable, *_ in matlab.whosmat(file))
        except NotImplementedError:
            raise InputError(f"{path} is in MATLAB's version 7.3: save it with -v7") from None
        except (
            ArithmeticError,
            LookupError,
            TypeError,
            UnboundLocalError,
            ValueError,
            matlab.MatReadError,
            zlib.error,
        ) as error:
            raise InputError(f"{path} is damaged or is not a MATLAB file ({error})") from error
    raise InputError(f"{path} has no matrix named {name}; it has {held or 'nothing'}")


def read_mat(path: PathLike, request: Request) -> tuple[EdgeColumns, NodeColumns]:
    """Read the matrix ``network``. A node's id is its row number, from 0."""
    network = read_matrix(path, "network")
    count = network.shape[0]
    if network.shape[1] != count:
        raise InputError(f"{path}: the matrix network is {network.shape}, and must be square")
    limits.require_memory(200 * count, f"a graph of {count:,} nodes")
    request.report.layouts.append(f"{path}: a MATLAB file; edges = the matrix network")
    ids = Coded(np.arange(count, dtype=np.uint32), as_objects(map(str, range(count))))
    edges = EdgeColumns(ids.values, network.row.astype(np.uint32), network.col.astype(np.uint32))
    edges.weights = weights_of(network.data, len(edges))
    return edges, NodeColumns(ids)
