"""Writes a file so that it holds either its old content or all of the new."""

import io
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import BinaryIO

from weka_impute.errors import ImputeError

STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")
_OPEN_FILES = "/proc/self/fd"
_inputs: ContextVar[list[os.stat_result]] = ContextVar("inputs")


@contextmanager
def guarding_inputs() -> Iterator[None]:
    """In this block, no file is written that is more widely readable than any that was read."""
    token = _inputs.set([])
    try:
        yield
    finally:
        _inputs.reset(token)


def note_input(status: os.stat_result) -> None:
    _inputs.get([]).append(status)


@contextmanager
def replacing(
    path: str | os.PathLike[str], *, made_from: os.stat_result | None = None, private: bool = False
) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` once the block ends without an error.

    An existing file keeps its permissions, and a symbolic link still points to it. But nobody gets access
    who cannot read the file that it is `made_from`, and only the owner if it is `private`. Standard output
    (`-`), pipes and devices cannot be replaced, so they are written directly.
    """
    name = os.fspath(path)
    target = expanded(name)
    with _naming_errors(name):
        if obstacle := _obstacle(name):
            raise OSError(obstacle)
        opened: AbstractContextManager[BinaryIO]
        if name in STANDARD_OUTPUT:
            opened = _standard_output()
        elif target.exists() and not target.is_file():
            opened = target.open("wb")
        else:
            inputs = [*_inputs.get([]), *filter(None, [made_from])]
            opened = _beside(Path(os.path.realpath(target)), partial(_allowed, inputs, private))
        with opened as stream:
            yield stream


def check_writable(name: str) -> None:
    """Raise what `replacing` would, as far as that can be told before there is anything to write."""
    with _naming_errors(name):
        if obstacle := _obstacle(name):
            raise OSError(obstacle)
        if name not in STANDARD_OUTPUT and (target := expanded(name)).is_file():
            try:
                target.replace(target)  # changes nothing, but Windows refuses it for an open file
            except PermissionError:
                raise OSError("another program has it open; close it there, or choose another name") from None


def expanded(name: str) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises for a name such as ~old.csv)


def _obstacle(name: str) -> str | None:
    if name in STANDARD_OUTPUT:
        return None if sys.stdout else "it is closed; name a file"
    target = expanded(name)
    if name.endswith(("/", os.sep)) or target.is_dir():
        return "it is a folder; give the name of a file"
    if target.exists() and not os.access(target, os.W_OK):
        return "it is read-only; choose another name"
    if target.exists() and not target.is_file():
        return None
    folder = Path(os.path.realpath(target)).parent if target.is_symlink() else target.parent
    if not folder.is_dir():
        return f"there is no folder {folder}; create it first"
    shared = folder.stat().st_mode & stat.S_ISVTX and target.exists()
    if shared and os.geteuid() not in (0, target.stat().st_uid, folder.stat().st_uid):
        return "only its owner may replace it in this folder; choose another name"
    return None if os.access(folder, os.W_OK) else f"the folder {folder} is read-only; choose another"


@contextmanager
def _naming_errors(name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # the reader has seen enough, as with `| head`: nothing for the user to put right
    except OSError as error:
        place = "to standard output" if name in STANDARD_OUTPUT else name
        raise ImputeError(f"cannot write {place}: {error.strerror or error}") from error


@contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    sys.stdout.flush()
    if isinstance(sys.stdout.buffer, io.RawIOBase):
        # Under PYTHONUNBUFFERED, a write may stop short without an error.
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            yield stream
    else:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()


@contextmanager
def _beside(target: Path, allowed: Callable[[int], int]) -> Iterator[BinaryIO]:
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.tmp")
    opener = partial(os.open, mode=0o666 & allowed(target.parent.stat().st_gid))
    nameless = _open_nameless(target.parent)
    try:
        with nameless or open(draft, "xb", opener=opener) as stream:
            _set_access(stream.fileno() if nameless else draft, target, allowed)  # before any content
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            if nameless:
                # Only with a `dir_fd`, which an absolute path ignores, does Python follow the link.
                os.link(f"{_OPEN_FILES}/{stream.fileno()}", draft, src_dir_fd=stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _open_nameless(folder: Path) -> BinaryIO | None:
    """A file that vanishes with the process, even after SIGKILL. Linux has them on local file systems."""
    if hasattr(os, "O_TMPFILE") and Path(_OPEN_FILES).is_dir():
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _allowed(inputs: list[os.stat_result], private: bool, group: int) -> int:
    """The permission bits that a file of this group may have."""
    limited = [status for status in inputs if not status.st_mode & stat.S_IROTH]
    if private or not all(status.st_mode & stat.S_IRGRP and status.st_gid == group for status in limited):
        return ~(stat.S_IRWXG | stat.S_IRWXO)
    return ~stat.S_IRWXO if limited else ~0


def _set_access(draft: int | Path, target: Path, allowed: Callable[[int], int]) -> None:
    wanted = target.stat() if target.exists() else os.stat(draft)  # noqa: PTH116
    if sys.platform != "win32":
        with suppress(OSError):  # a member may give the group, but only root the owner
            os.chown(draft, -1, wanted.st_gid)
            os.chown(draft, wanted.st_uid, -1)
    own = os.stat(draft)  # noqa: PTH116
    if (mode := stat.S_IMODE(wanted.st_mode) & allowed(own.st_gid)) != stat.S_IMODE(own.st_mode):
        os.chmod(draft, mode)  # noqa: PTH101
