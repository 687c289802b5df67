"""Bytes to text: all at once, or in runs of whole lines."""

import codecs
from collections.abc import Iterator
from contextlib import suppress

from weka_impute.errors import ImputeError
from weka_impute.io import incoming

# A few short names cannot tell one 8-bit code page from another, so only the commonest is on offer.
_CANDIDATES = ["utf_16", "utf_32", "cp1252"]
LINES = 250  # the fewest in a run, which repay the work that is done for each column


def decode(data: bytes, encoding: str | None = None, name: str = "the input") -> tuple[str, str]:
    """The text without its byte-order mark, and a codec that writes it back with one if it had one.

    >>> decode("Zürich,Genève".encode("cp1252"))
    ('Zürich,Genève', 'cp1252')
    """
    codec = encoding or "utf-8"
    with suppress(UnicodeError, LookupError):
        text = data.decode(codec)
        return text.removeprefix("\ufeff"), "utf-8-sig" if data.startswith(b"\xef\xbb\xbf") else codec
    if encoding:
        raise ImputeError(f"{name} cannot be read as {encoding}: give its real encoding with --encoding")
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_CANDIDATES, threshold=0.5, preemptive_behaviour=False).best()
    if best is None:
        raise ImputeError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252: name its encoding with --encoding"
        )
    return str(best), best.encoding


def count_lines(text: bytes) -> int:
    """The line ends, as an editor counts them."""
    return text.count(b"\n") + (text.count(b"\r") - text.count(b"\r\n") if b"\r" in text else 0)


class Text:
    """A text file as UTF-8, in runs of whole lines. The first block that is not ASCII shows its encoding."""

    def __init__(self, source: incoming.Incoming, encoding: str | None) -> None:
        self._source, self._given = source, encoding
        self.codec: str | None = None

    def runs(self) -> Iterator[bytes]:
        held, wanted = b"", 1
        for block in incoming.with_short_lines(self._blocks(), self._source.name):
            held += block
            if len(held) >= wanted:
                # A final carriage return may be half of a line end.
                end = max(held.rfind(b"\n"), held.rfind(b"\r", 0, -1)) + 1
                if count_lines(held) > LINES:
                    yield held[:end]
                    held = held[end:]
                wanted = len(held) * 3 // 2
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
