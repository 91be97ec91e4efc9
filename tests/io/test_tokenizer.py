"""The Rust tokenizer against Python's csv module, and the readers against noise."""

import csv
import io
from functools import partial

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import hine
from hine import _core
from hine._utils.categorical import number
from hine.testing import text_ids

NOISE = [*"ab01 \t,;\n\n\r\"\\#%{}'.-é", "source", "target", "weight", "1e999", "sep=", "\ufeff"]


def scan(pieces, threads, dialect=(",", '"', None)):
    scanner = _core.text.Scanner(dialect, 0, (2, 2), [[0, 1]], ([], "", None, False), (False, True))
    pool = _core.ThreadPool(threads)
    codes = np.concatenate([scanner.feed(pool, piece)[0][0] for piece in [*pieces, ""]])
    return codes, scanner.values()[0]


@given(st.lists(st.tuples(text_ids(), text_ids()), min_size=1), st.integers(1, 30))
def test_cells_match_the_csv_module_however_the_text_is_cut(rows, step):
    file = io.StringIO()
    csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
    text = file.getvalue()
    codes, values = scan([text[at : at + step] for at in range(0, len(text), step)], 1)
    cells = [cell for row in rows for cell in row]
    assert (values[codes].tolist(), values.tolist()) == (cells, list(dict.fromkeys(cells)))


def test_codes_do_not_depend_on_the_threads():
    ids = np.random.default_rng(0).integers(40_000, size=(60_000, 2)) ** 3
    text = "".join(f"{source},{target}\n" for source, target in ids.tolist())
    seen = {}
    expected = [seen.setdefault(id, len(seen)) for id in ids.ravel().tolist()]
    for threads in 1, 2, 7:
        assert scan([text], threads)[0].tolist() == expected
    assert number(ids.ravel())[0].tolist() == expected


def test_bad_arguments_are_errors_and_not_panics():
    pool, text = _core.ThreadPool(1), np.frombuffer(b"ab\xff", np.uint8)
    for offsets in [0, 9], [2, 1], [0, 3]:
        with pytest.raises(ValueError, match=r"out of range|utf-8"):
            _core.text.number_strings(pool, [(np.array(offsets, np.uintp), text)])
    with pytest.raises(ValueError, match="delimiter"):
        _core.text.split("é", ("é", None, None), 1)
    with pytest.raises(ValueError, match="one prefix"):
        _core.text.format_rows(pool, [], np.ones((1, 1), np.float32), " ")
    beyond_its_width = (" ", None, 0), 0, (0, 0), [[9]], ([9], "", None, False)
    with pytest.raises(ValueError, match="out of range"):
        _core.text.CellWriter([["a"]]).join(pool, [np.ones(1, np.uint32)], ",")
    with pytest.raises(ValueError, match="no such row"):
        _core.text.Scanner(*beyond_its_width, (None, False)).line_of(0)


@given(st.lists(st.sampled_from(NOISE), max_size=40).map("".join))
@example("")
@example(" b {}\nb c {}\n")
def test_noise_is_read_or_refused(tmp_path, text):
    path = tmp_path / "noise.csv"
    path.write_bytes(text.encode())
    records = partial(hine.Graph.from_table, columns="a")
    headed = partial(hine.read_graph, header=True)
    for read in hine.io.read_labels, hine.read_embedding, hine.read_graph, headed, records:
        try:
            found = read(path)
        except hine.HineError as error:
            message = str(error)
            assert "noise.csv" in message or "column" in message or "occurs" in message
        else:
            ids = found if isinstance(found, dict) else getattr(found, "nodes", found).keys
            letters = set("".join(id for id in ids if isinstance(id, str)))
            assert letters <= {*text, *"0123456789\n"}
