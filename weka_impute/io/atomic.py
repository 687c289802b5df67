"""Writes a file so that it holds either its old content or all of the new."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from weka_impute.errors import ImputeError

_STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` once the block ends without an error.

    An existing file keeps its permissions, and a symbolic link still points to it. Standard output (`-`),
    pipes and devices cannot be replaced, so they are written directly.
    """
    name = os.fspath(path)
    target = Path(name).expanduser()
    try:
        if name in _STANDARD_OUTPUT:
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif name.endswith(("/", os.sep)) or target.is_dir():
            raise ImputeError(f"cannot write {name}: it is a folder; give the name of a file")
        elif target.exists() and not target.is_file():
            with target.open("wb") as stream:
                yield stream
        else:
            with _beside(Path(os.path.realpath(target)), name) as stream:
                yield stream
    except BrokenPipeError:
        raise  # the reader has seen enough, as with `| head`: nothing for the user to put right
    except OSError as error:
        raise ImputeError(f"cannot write {name}: {error.strerror or error}") from error


@contextmanager
def _beside(target: Path, name: str) -> Iterator[BinaryIO]:
    if not target.parent.is_dir():
        raise ImputeError(f"cannot write {name}: there is no folder {target.parent}; create it first")
    old = target.stat() if target.exists() else None
    if old and not os.access(target, os.W_OK):
        raise ImputeError(f"cannot write {name}: it is read-only; choose another name")
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            if old:
                draft.chmod(stat.S_IMODE(old.st_mode))  # before any content, which may be private
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
