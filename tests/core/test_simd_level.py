"""The choice of a SIMD level."""

import pytest

import hine
from hine._core import ThreadPool


def test_the_widest_level_is_the_default(monkeypatch):
    monkeypatch.delenv("HINE_SIMD", raising=False)
    assert ThreadPool(1).simd == ThreadPool.simd_levels()[-1]


@pytest.mark.parametrize("level", ThreadPool.simd_levels())
def test_the_environment_names_a_level(level, monkeypatch):
    monkeypatch.setenv("HINE_SIMD", level.upper())
    assert ThreadPool(1).simd == level


def test_a_level_that_the_processor_lacks_is_refused(monkeypatch):
    graph, _ = hine.datasets.bibliography(100)
    monkeypatch.setenv("HINE_SIMD", "avx3")
    with pytest.raises(hine.errors.ParameterError, match=r'"avx3", but .* has baseline'):
        hine.HINE().fit(graph)
