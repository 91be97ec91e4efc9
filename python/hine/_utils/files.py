"""Opening files with clear errors, and writing them whole or not at all."""

import gzip
import os
import platform
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, cast

from hine.errors import InputError, OutputError

type PathLike = str | os.PathLike[str]

_files_read: ContextVar[set[tuple[int, int]] | None] = ContextVar("files_read", default=None)


def suffix_of(path: PathLike) -> str:
    """Return the suffix in lower case, looking past ``.gz``."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


@contextmanager
def sparing_inputs() -> Iterator[None]:
    """Within this context, refuse to write over any file that has been read in it."""
    token = _files_read.set(set())
    try:
        yield
    finally:
        _files_read.reset(token)


def mark_as_read(path: PathLike) -> None:
    """Tell `sparing_inputs` of a file that is being read."""
    if (files := _files_read.get()) is not None and Path(path).is_file():
        files.add(_identity(path))


def _identity(path: PathLike) -> tuple[int, int]:
    status = Path(path).stat()
    return status.st_dev, status.st_ino


@contextmanager
def read_bytes(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file or a pipe, gzipped or not. Any failure to read it becomes an `InputError`."""
    try:
        with Path(path).open("rb") as file:
            mark_as_read(path)
            zipped = file.peek(2).startswith(b"\x1f\x8b")
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if zipped else file
    except FileNotFoundError as error:
        raise InputError(f"{path}: there is no such file") from error
    except (EOFError, OSError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', 0) or error}") from error


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Yield a new hidden folder in `parent`, and remove it afterwards.

    Its name tells the machine and the process, so those that a killed run left are removed too.
    """
    prefix = f".hine-draft-{zlib.crc32(platform.node().encode()):08x}-"
    for old in parent.glob(f"{prefix}*"):
        import psutil

        process = old.name.removeprefix(prefix).partition("-")[0]
        if process.isdecimal() and not psutil.pid_exists(int(process)):
            shutil.rmtree(old, ignore_errors=True)
    (folder := parent / f"{prefix}{os.getpid()}-{os.urandom(4).hex()}").mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _draft(path: PathLike) -> Iterator[tuple[Path, Path]]:
    """Yield a new empty file on the same disk as `path`, and the file that `path` leads to."""
    target = Path(path).resolve()
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise OSError("it is not a writable file")
        if target.exists() and _identity(target) in (_files_read.get() or ()):
            raise OSError("this command also uses it as an input")
        with draft_folder(target.parent) as folder:
            (draft := folder / target.name).touch()
            yield draft, target
    except OutputError:
        raise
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
