"""Opening files with clear errors, and writing them whole or not at all."""

from __future__ import annotations

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeAlias, cast

from hine.errors import InputError, OutputError

PathLike: TypeAlias = str | os.PathLike[str]


def suffix_of(path: PathLike) -> str:
    """Return the suffix in lower case, looking past ``.gz``."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


@contextmanager
def read_bytes(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file or a pipe, gzipped or not. Any failure to read it becomes an `InputError`."""
    try:
        with Path(path).open("rb") as file:
            zipped = file.peek(2).startswith(b"\x1f\x8b")
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if zipped else file
    except FileNotFoundError as error:
        raise InputError(f"{path}: there is no such file") from error
    except (EOFError, OSError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', 0) or error}") from error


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


@contextmanager
def write_bytes(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file that is written whole, and gzipped if its name ends in ``.gz``."""
    with write_whole(path) as draft, draft.open("wb") as file:
        if Path(path).suffix.lower() != ".gz":
            yield file
            return
        with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as zipped:
            yield cast(IO[bytes], zipped)


def check_folder(path: PathLike, names: Iterable[str]) -> None:
    """Raise `OutputError` now if the folder `path` could not be made, or hold these files."""
    folder = Path(path).absolute()
    nearest = next(each for each in [folder, *folder.parents] if os.path.lexists(each))
    for name in names if nearest == folder else [folder.relative_to(nearest).parts[0]]:
        check_writable(nearest / name)


def make_folder(path: PathLike) -> Path:
    """Make the folder `path` and its parents, if they are missing."""
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"cannot make the folder {path}: {error.strerror}") from error
    return Path(path)
