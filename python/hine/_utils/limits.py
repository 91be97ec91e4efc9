"""Stated limits, and the refusal of jobs that would not fit in memory."""

import sys
from collections.abc import Iterator
from pathlib import Path

from hine.errors import TooLargeError

MAX_NODES = 2**31 - 1
MAX_EDGES = 2**31 - 1
MAX_TYPES = 2**16 - 1
MAX_RELATIONS = 2**16 - 1
MAX_DIM = 2**14

# For versions 2 and 1 of control groups: the limit, the usage, and the cache's part of the usage.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ("active_file", "inactive_file")),
    "memory": (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
}


def require_at_most(count: int, limit: int, what: str) -> None:
    """Refuse more than `limit` of `what`."""
    if count > limit:
        raise TooLargeError(f"{count:,} {what} is past the limit of {limit:,}")


def available_memory() -> int:
    """Return the bytes that this process can still allocate, within a container or a ulimit too."""
    import psutil

    room = [int(psutil.virtual_memory().available)]
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for kind, size in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                room.append(limit - size)
        room += _room_in_cgroups(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))
    return max(0, min(room))


def _room_in_cgroups(memberships: Path, root: Path) -> Iterator[int]:
    """Yield the room left in each control group above this process. File caches count as room."""
    for line in memberships.read_text().splitlines() if memberships.exists() else []:
        _, controllers, name = line.split(":", 2)
        if controllers not in _CGROUP_FILES:
            continue
        limit_file, usage_file, cache_entries = _CGROUP_FILES[controllers]
        group = Path(name.lstrip("/"))
        for folder in (root / controllers / each for each in [group, *group.parents]):
            try:
                limit, usage = (int((folder / f).read_text()) for f in (limit_file, usage_file))
                words = (folder / "memory.stat").read_text().split()
            except OSError, ValueError:  # The group is hidden, or its limit is "max".
                continue
            counts = dict(zip(words[::2], words[1::2], strict=False))
            yield limit - usage + sum(int(counts.get(entry, 0)) for entry in cache_entries)


def require_memory(needed: float, job: str, advice: str = "") -> None:
    """Refuse `job` unless `needed` more bytes are available."""
    if needed > 2**24 and needed > (available := available_memory()):
        raise TooLargeError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory, "
            f"and {available / 1e9:,.1f} GB is available{advice and '; '}{advice}"
        )
