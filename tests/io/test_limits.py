"""Jobs that cannot fit are refused."""

import subprocess
import sys

import pytest
from scipy import sparse

from hine import Graph
from hine._utils import limits
from hine.errors import TooLargeError


def test_the_tightest_control_group_counts_and_caches_are_room(tmp_path):
    (tmp_path / "outer" / "inner").mkdir(parents=True)
    (tmp_path / "cgroup").write_text("1:cpu:/other\n0::/outer/inner\n")
    for folder, limit in ("outer", 1000), ("outer/inner", "max"):
        files = {
            "max": limit,
            "current": 700,
            "stat": "anon 500\nactive_file 150\ninactive_file 50",
        }
        for name, text in files.items():
            (tmp_path / folder / f"memory.{name}").write_text(f"{text}\n")
    assert list(limits._room_in_cgroups(tmp_path / "cgroup", tmp_path)) == [500]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces it")
def test_a_limit_on_address_space_counts():
    code = """if True:
        import psutil, resource, hine._utils.limits
        limit = psutil.Process().memory_info().vms + 10**8
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        print(hine._utils.limits.available_memory())"""
    assert 0 < int(subprocess.check_output([sys.executable, "-c", code])) <= 10**8


def test_too_many_nodes_or_relations_are_refused_at_once():
    with pytest.raises(TooLargeError, match="past the limit"):
        Graph.from_scipy(sparse.coo_array((2**31, 2**31)))
    with pytest.raises(TooLargeError, match="65,536 relations"):
        Graph.from_edges([(0, 1)] * 2**16, relations=range(2**16))
