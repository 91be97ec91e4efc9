"""Writing files whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from hine.errors import OutputError

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def _draft(path: PathLike) -> Iterator[tuple[Path, Path]]:
    """Yield a new empty file beside `path`, and the file that `path` leads to."""
    target = Path(path).resolve()
    draft = target.parent / f".{os.urandom(6).hex()}{''.join(target.suffixes[-2:])}"
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise OSError("it is not a writable file")
        draft.touch(exist_ok=False)
        try:
            yield draft, target
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error


def check_writable(path: PathLike) -> None:
    """Raise `OutputError` now if `path` could not be written later."""
    with _draft(path):
        pass


@contextmanager
def write_whole(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` only if the block ends without an error."""
    with _draft(path) as (draft, target):
        mode = (target if target.exists() else draft).stat().st_mode
        yield draft
        draft.chmod(mode)
        draft.replace(target)
