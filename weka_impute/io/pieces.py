"""What the formats share to go through a file piece by piece."""

import codecs
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import BinaryIO

from weka_impute.errors import ImputeError
from weka_impute.io import incoming
from weka_impute.io.read_options import ReadOptions
from weka_impute.io.text import count_lines, decode
from weka_impute.table import Table

CELLS = 1_000_000  # in a piece of a format whose bytes do not bound them
LINES = 250  # the fewest in a piece, which repay the work that is done for each column


@dataclass(frozen=True)
class Filling:
    """A file's way through a fitted imputer, whose columns are `options.like`."""

    options: ReadOptions
    # `fill(table, rows)` fills a piece. The rows outside `rows` are on loan from other pieces.
    fill: Callable[[Table, slice], Table]
    fractional: Collection[str]  # the columns that may get fractions even if they are declared integer
    output: Callable[[], AbstractContextManager[BinaryIO]]
    decimals: int | None
    jobs: int


class Text:
    """A text file as UTF-8, in runs of whole lines. The first block that is not ASCII shows its encoding."""

    def __init__(self, source: incoming.Incoming, encoding: str | None) -> None:
        self._source, self._given = source, encoding
        self.codec: str | None = None

    def runs(self, size: int = 0) -> Iterator[bytes]:
        held, wanted = b"", max(size, 1)
        for block in incoming.with_short_lines(self._blocks(), self._source.name):
            held += block
            if len(held) >= wanted:
                # A final carriage return may be half of a line end.
                end = max(held.rfind(b"\n"), held.rfind(b"\r", 0, -1)) + 1
                if count_lines(held) > LINES:
                    yield held[:end]
                    held = held[end:]
                wanted = max(size, len(held) * 3 // 2)
        if held:
            yield held

    def _blocks(self) -> Iterator[bytes]:
        blocks, decoder, at_start = self._source.blocks(), None, True
        try:
            for block in blocks:
                if not decoder and (self._given or not block.isascii()):
                    following = next(blocks, b"")
                    block += following
                    sample = _whole_characters(block, len(block) - len(following)) if following else block
                    self.codec = self.codec or decode(sample, self._given, self._source.name)[1]
                    decoder = codecs.getincrementaldecoder(self.codec)()
                if decoder:
                    block = decoder.decode(block).removeprefix("\ufeff" * at_start).encode()
                at_start = False
                yield block
            if decoder:
                decoder.decode(b"", final=True)
        except UnicodeError:
            raise ImputeError(
                f"{self._source.name} starts as {self.codec}, but does not go on so: save all of it in one "
                "encoding, or name that with --encoding"
            ) from None


def _whole_characters(block: bytes, least: int) -> bytes:
    """No encoding has a character that goes on after two ASCII bytes, at a multiple of four."""
    ends = (end for end in range(least, len(block), 4) if block[end - 2 : end].isascii())
    return block[: next(ends, None)]
