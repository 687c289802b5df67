"""Writes a file so that it holds either its old content or all of the new."""

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from weka_impute.errors import ImputeError

STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")
_OPEN_FILES = "/proc/self/fd"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` once the block ends without an error.

    An existing file keeps its permissions, and a symbolic link still points to it. Standard output (`-`),
    pipes and devices cannot be replaced, so they are written directly.
    """
    name = os.fspath(path)
    check_writable(name)
    target = expanded(name)
    with _naming_errors(name):
        opened: AbstractContextManager[BinaryIO]
        if name in STANDARD_OUTPUT:
            opened = _standard_output()
        elif target.exists() and not target.is_file():
            opened = target.open("wb")
        else:
            opened = _beside(Path(os.path.realpath(target)))
        with opened as stream:
            yield stream


def check_writable(name: str) -> None:
    """Raise what `replacing` would, as far as that can be told before there is anything to write."""
    with _naming_errors(name):
        if obstacle := _obstacle(name):
            raise OSError(obstacle)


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
def _beside(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.tmp")
    nameless = _open_nameless(target.parent)
    try:
        with nameless or draft.open("xb") as stream:
            if target.exists():  # before any content, which may be private
                _copy_access(target.stat(), stream.fileno() if nameless else draft)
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


def _copy_access(old: os.stat_result, new: int | Path) -> None:
    if hasattr(os, "chown"):
        with suppress(OSError):  # a member may give the group, but only root the owner
            os.chown(new, -1, old.st_gid)
            os.chown(new, old.st_uid, -1)
    os.chmod(new, stat.S_IMODE(old.st_mode))  # noqa: PTH101
