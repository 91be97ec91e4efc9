"""Small operations on arrays and sparse matrices, against the obvious way."""

import zlib

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.sparse import csr_array

from hine import _core
from hine._utils.arrays import largest_first
from hine._utils.sparse import to_scipy


@given(arrays(np.float32, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 3)))
def test_a_transpose_is_scipys(table):
    rows = csr_array(table)
    parts = rows.indptr.astype(np.uintp), rows.indices.astype(np.uint32), rows.data
    found = to_scipy(_core.Csr(*parts, table.shape[1]).transposed())
    assert found.has_sorted_indices
    np.testing.assert_array_equal(found.toarray(), table.T)


@given(st.lists(st.integers(0, 4)), st.integers(1, 8))
def test_the_largest_values_come_as_from_a_stable_sort(values, k):
    wanted = sorted(range(len(values)), key=lambda at: -values[at])[:k]
    assert largest_first(np.array(values, float), k).tolist() == wanted


@given(st.lists(st.binary(max_size=500)))
def test_checksums_are_zlibs(pieces):
    found = _core.crc32_each(_core.ThreadPool(2), [np.frombuffer(each, "u1") for each in pieces])
    assert found == [*map(zlib.crc32, pieces)]
