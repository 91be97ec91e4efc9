"""Embeddings in files and tables."""

import csv
import gzip

import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import hine
from hine import Embedding
from hine.errors import InputError, OutputError
from hine.testing import text_ids

SMALL = Embedding(
    ["007", "é", "#1"], [[1, -0.1], [1e-30, 3e38], [0, 2]], "xyx", ["=1+1", "", "a\tb"]
)


@st.composite
def embeddings(draw):
    texts = text_ids().filter(lambda text: "\r" not in text)
    ids = draw(st.lists(texts, min_size=1, max_size=5, unique=True))
    floats = st.floats(width=32, allow_nan=False, allow_infinity=False)
    vectors = draw(arrays(np.float32, (len(ids), draw(st.integers(1, 3))), elements=floats))
    labels = st.lists(texts, min_size=len(ids), max_size=len(ids))
    return Embedding(ids, vectors, draw(st.none() | labels), draw(st.none() | labels))


def contents(embedding):
    return [
        list(embedding.ids),
        embedding.vectors.tobytes(),
        [*embedding.types],
        [*embedding.names],
    ]


@pytest.mark.parametrize("name", ["e.npz", "e.parquet", "e.csv", "e.tsv.gz"])
@given(embedding=embeddings())
def test_everything_reads_back_exactly(tmp_path, name, embedding):
    embedding.save(tmp_path / name)
    assert contents(hine.read_embedding(tmp_path / name)) == contents(embedding)


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_frames_go_out_and_come_back(backend):
    assert contents(Embedding.from_frame(SMALL.to_frame(backend))) == contents(SMALL)
    lists = pandas.DataFrame({"word": [5, 6], "vector": [[1.0, 2.0], [3.0, 4.0]]})
    assert Embedding.from_frame(lists)[6].tolist() == [3, 4]


# What gensim 4.4.0 writes for SMALL. It has no build for this Python, so its bytes stand in for it.
GENSIM_TEXT = "3 2\n007 1.0 -0.1\né 1e-30 3e+38\n#1 0.0 2.0\n".encode()
GENSIM_RECORDS = [
    b"007 \x00\x00\x80?\xcd\xcc\xcc\xbd",
    b"\xc3\xa9 `B\xa2\r\xe6\xb1a\x7f",
    b"#1 \x00\x00\x00\x00\x00\x00\x00@",
]


@pytest.mark.parametrize(("name", "opener"), [("e.txt", open), ("e.vec.gz", gzip.open)])
def test_word2vec_text_has_gensims_bytes(tmp_path, name, opener):
    SMALL.save(path := tmp_path / name)
    with opener(path, "rb") as file:
        assert file.read() == GENSIM_TEXT
    assert contents(hine.read_embedding(path))[:2] == contents(SMALL)[:2]


def test_word2vec_binary_has_gensims_records_and_needs_no_line_ends(tmp_path):
    SMALL.save(path := tmp_path / "e.bin")
    assert path.read_bytes() == b"\n".join([b"3 2", *GENSIM_RECORDS, b""])
    assert contents(hine.read_embedding(path))[:2] == contents(SMALL)[:2]
    path.write_bytes(b"3 2\n" + b"".join(GENSIM_RECORDS))
    assert contents(hine.read_embedding(path))[:2] == contents(SMALL)[:2]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("line.emb", "2 2\r\na 1 2 \r\nb 3 4 \r\n"),
        ("glove.txt", "a 1 2\nb 3 4\n"),
        ("pandas.csv", ",0,1\na,1,2\nb,3,4\n"),
        ("index.csv", ",node,x,y\n0,a,1,2\n1,b,3,4\n"),
        ("bare.tsv", "a\t1\t2\nb\t3\t4\n"),
    ],
)
def test_other_tools_files(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    found = hine.read_embedding(tmp_path / name)
    assert (found.ids.tolist(), found.vectors.tolist()) == (["a", "b"], [[1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("e.txt", b"3 1\na 1\nb 2\n", "promises 3"),
        ("e.txt", b"2 2\na 1 2\nNew York 1 2\n", "line 3"),
        ("e.txt", b"2 1\na 1\na 2\n", "line 3.*more than once"),
        ("e.txt", b"1 1\na nan\n", "line 2.*not finite"),
        ("e.txt", b"", "line 1"),
        ("e.bin", b"2 1\na \0\0\0\0\nb \0\0", "cut short"),
        ("e.bin", b"1 1\na 0.123456\n", "word2vec text"),
        ("e.tsv", b"0.5\t0.25\n0.1\t0.2\n", "column of ids"),
        ("e.npz", b"PK nothing", "not an .npz"),
    ],
)
def test_damage_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        hine.read_embedding(tmp_path / name)


@pytest.mark.parametrize(("name", "delimiter"), [("e.csv", ","), ("e.tsv", "\t")])
def test_no_cell_is_a_formula(tmp_path, name, delimiter):
    ids = ["=1+1", "+x", "-x", "@x", " =x", '"=x"', "-1"]
    Embedding(ids, np.ones((7, 1)), names=ids).save(tmp_path / name)
    with (tmp_path / name).open(newline="") as file:
        _, *rows = csv.reader(file, delimiter=delimiter)
    assert [row[1] for row in rows] == ["'=1+1", "'+x", "'-x", "'@x", "' =x", '"=x"', "-1"]


def test_the_projector_has_a_header_only_with_several_columns(tmp_path):
    SMALL.save(tmp_path / "full", "projector")
    lines = (tmp_path / "full" / "metadata.tsv").read_text("utf-8").splitlines()
    assert lines == ["id\ttype\tlabel", "007\tx\t'=1+1", "é\ty\té", "#1\tx\ta b"]
    assert contents(hine.read_embedding(tmp_path / "full"))[:3] == contents(SMALL)[:3]
    Embedding(["a"], [[1, 2]]).save(tmp_path, "projector")
    assert (tmp_path / "metadata.tsv").read_text() == "a\n"
    assert (tmp_path / "vectors.tsv").read_text() == "1.0\t2.0\n"


@pytest.mark.parametrize(
    ("name", "ids", "message"),
    [
        ("e.txt", ["New York"], "'New York'.*npz"),
        ("e.npz", [1, "1"], "both be written"),
        ("e.npz", ["a\0"], "NUL"),
        ("e.csv", ["a\r"], "control character"),
        ("e.xyz", ["a"], "end its name with"),
        ("missing/e.npz", ["a"], "cannot write"),
    ],
)
def test_what_cannot_be_written_is_refused_beforehand(tmp_path, name, ids, message):
    with pytest.raises(OutputError, match=message):
        Embedding.check_savable(tmp_path / name, Embedding(ids, np.ones((len(ids), 1))).nodes)
    assert not list(tmp_path.iterdir())


def test_an_interrupted_write_leaves_the_old_file(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / "e.txt").write_text("old")
    monkeypatch.setattr("hine.io.vectors.word2vec.write_rows", interrupt)
    with pytest.raises(KeyboardInterrupt):
        SMALL.save(tmp_path / "e.txt")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("e.txt", "old")]
