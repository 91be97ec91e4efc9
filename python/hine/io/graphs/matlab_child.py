"""A script that reads one matrix of a MATLAB file.

SciPy's reader can crash the interpreter on a damaged file, so it runs in a process of its own.
"""

import io
import sys

import numpy as np


def _convert(name: str) -> None:
    """Turn the MATLAB file on standard input into one matrix's coordinates on standard output."""
    from scipy import sparse
    from scipy.io import matlab

    try:
        variables = matlab.loadmat(io.BytesIO(sys.stdin.buffer.read()))
    except NotImplementedError:
        sys.exit("it is in MATLAB's version 7.3, so save it with -v7")
    if name not in variables:
        held = ", ".join(variable for variable in variables if not variable.startswith("__"))
        sys.exit(f"it has no matrix named {name}, only {held or 'nothing'}")
    if hasattr(matrix := variables[name], "check_format"):
        matrix.check_format()
    entries, result = sparse.coo_array(matrix), io.BytesIO()
    weights = entries.data.astype(np.float64, casting="same_kind")
    np.savez(result, shape=entries.shape, rows=entries.row, columns=entries.col, values=weights)
    sys.stdout.buffer.write(result.getbuffer())


if __name__ == "__main__":
    _convert(sys.argv[1])
