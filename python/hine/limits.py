"""Stated limits, and the refusal of jobs that would not fit in memory."""

from __future__ import annotations

from hine.errors import TooLargeError

MAX_NODES = 2**31 - 1
MAX_EDGES = 2**31 - 1
MAX_TYPES = 2**16 - 1
MAX_RELATIONS = 2**16 - 1
MAX_DIM = 2**14


def require_at_most(count: int, limit: int, what: str) -> None:
    """Refuse more than `limit` of `what`."""
    if count > limit:
        raise TooLargeError(f"{count:,} {what} is past the limit of {limit:,}")


def available_memory() -> int:
    """Return the bytes that this process can still allocate."""
    import psutil

    return int(psutil.virtual_memory().available)


def require_memory(needed: float, job: str, advice: str = "") -> None:
    """Refuse `job` unless `needed` more bytes are available."""
    if needed > 2**24 and needed > (available := available_memory()):
        raise TooLargeError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory, "
            f"and {available / 1e9:,.1f} GB is available{advice and '; '}{advice}"
        )
