"""The bytes of a file or of standard input, unpacked if they are gzipped."""

import gzip
import io
import os
import re
import stat
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, cast

from weka_impute.common import limits
from weka_impute.errors import ImputeError
from weka_impute.io.atomic import expanded, note_input

BLOCK_BYTES = 1 << 22  # read at a time, and about the size of the pieces in which a file streams

_LINE_END = re.compile(rb"[\r\n]")


class Incoming:
    """`head` is the first block, which shows the format. The rest can be read once, or often if `keep`."""

    def __init__(self, stream: IO[bytes], name: str, closing: ExitStack) -> None:
        self.name, self._closing = name, closing
        self.status = _of_regular_file(stream)
        # On Windows a pipe says that it is seekable, and ignores `seek`.
        self._rewinds = self.status is not None and stream.tell() == 0
        self._stream, self.head = stream, stream.read(BLOCK_BYTES)
        self._is_packed = self.head.startswith(b"\x1f\x8b")
        if self._is_packed:
            packed = stream if self._rewinds and stream.seek(0) == 0 else _Rejoined(self.head, stream)
            self._stream = cast(IO[bytes], gzip.GzipFile(fileobj=packed, mode="rb"))
            self.head = self._stream.read(BLOCK_BYTES)

    @property
    def is_short(self) -> bool:
        return len(self.head) < BLOCK_BYTES

    def blocks(self) -> Iterator[bytes]:
        """All of it, from the start."""
        yield self.head
        with _naming_errors(self.name):
            if self._rewinds:
                self._stream.seek(len(self.head))
            while not self.is_short and (block := self._stream.read(BLOCK_BYTES)):
                yield block

    def whole(self, is_text: bool) -> bytes:
        if self._rewinds and not self._is_packed:
            limits.check_unpacked(size := self._stream.seek(0, os.SEEK_END), self.name)
            if len(self.head) < size <= limits.LINE_BYTES:  # no line can be too long, so one read will do
                with _naming_errors(self.name):
                    self._stream.seek(0)
                    return self._stream.read(size)
        return joined(with_short_lines(self.blocks(), self.name) if is_text else self.blocks(), self.name)

    def keep(self) -> None:
        """Let `blocks` be called again. A pipe is copied to a temporary file."""
        if not self._rewinds:
            self._spool()

    def as_file(self) -> IO[bytes]:
        """The unpacked bytes, to be read in any order."""
        if self._is_packed or not self._rewinds:
            self._spool()
        return self._stream

    def _spool(self) -> None:
        copy = self._closing.enter_context(spooling())
        copy.writelines(self.blocks())
        self._stream, self._rewinds, self._is_packed = copy, True, False


def _of_regular_file(stream: IO[bytes]) -> os.stat_result | None:
    with suppress(io.UnsupportedOperation):
        if stat.S_ISREG((status := os.fstat(stream.fileno())).st_mode):
            note_input(status)
            return status
    return None


@contextmanager
def incoming(path: str | os.PathLike[str]) -> Iterator[Incoming]:
    """`-` is standard input."""
    is_file = os.fspath(path) != "-"
    name = os.fspath(path) if is_file else "standard input"
    with ExitStack() as closing:
        with _naming_errors(name):
            if not is_file and sys.stdin is None:
                raise OSError("it is closed; name a file")
            stream = closing.enter_context(expanded(name).open("rb")) if is_file else sys.stdin.buffer
            opened = Incoming(stream, name, closing)
        yield opened


@contextmanager
def spooling() -> Iterator[IO[bytes]]:
    """A temporary file that has no name, and so cannot be left behind."""
    try:
        with tempfile.TemporaryFile() as file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ImputeError(
            f"cannot keep a temporary copy in {tempfile.gettempdir()}: {error.strerror or error}; "
            "set TMPDIR to a folder with more room"
        ) from None


def joined(blocks: Iterable[bytes], name: str) -> bytes:
    whole = io.BytesIO()  # it grows in place, where a join would need the bytes twice
    for block in blocks:
        limits.check_unpacked(whole.tell() + len(block), name)
        whole.write(block)
    return whole.getvalue()


def with_short_lines(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """The blocks, up to one in which a line passes the limit."""
    length = 0
    for block in blocks:
        end = _LINE_END.search(block)
        length += end.start() if end else len(block)
        limits.check_line(length, name)
        if end:
            length = len(block) - 1 - max(block.rfind(b"\n"), block.rfind(b"\r"))
        yield block


class _Rejoined(io.RawIOBase):
    """A pipe with the bytes that were already taken from it."""

    def __init__(self, taken: bytes, rest: IO[bytes]) -> None:
        self._taken, self._rest = io.BytesIO(taken), rest

    def read(self, size: int = -1) -> bytes:
        return self._taken.read(size) or self._rest.read(size)


@contextmanager
def _naming_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ImputeError(f"cannot read {name}: it is a damaged or incomplete gzip file ({error})") from None
    except FileNotFoundError:
        raise ImputeError(f"cannot read {name}: there is no such file; check the path") from None
    except OSError as error:
        raise ImputeError(f"cannot read {name}: {error.strerror or error}") from None
