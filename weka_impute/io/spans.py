"""Many short texts as ranges of one buffer, so that NumPy can cut, compare and join them in bulk."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Positions = NDArray[np.intp]

_LONGEST_COMPARED = 40
_KEEP_BYTES = np.array([256**count - 1 for count in range(9)], dtype=np.uint64)
_MIXERS = (np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F))


@dataclass(frozen=True)
class Spans:
    """UTF-8 texts, each `buffer[start : start + length]`.

    >>> Spans.beside(Spans.of(["a", "b"]), Spans.of(["1", "22"])).texts()
    ['a1', 'b22']
    """

    buffer: Bytes
    starts: Positions
    lengths: Positions

    @staticmethod
    def of(texts: Iterable[str]) -> "Spans":
        encoded = [text.encode() for text in texts]
        lengths = np.fromiter(map(len, encoded), np.intp, len(encoded))
        return Spans.packed(np.frombuffer(b"".join(encoded), np.uint8), lengths)

    @staticmethod
    def packed(buffer: Bytes, lengths: Positions) -> "Spans":
        """Texts that follow each other without a break."""
        return Spans(buffer, np.cumsum(lengths) - lengths, lengths)

    @staticmethod
    def repeated(text: str, count: int) -> "Spans":
        return Spans.of([text]).take(np.zeros(count, np.intp))

    @staticmethod
    def placed(count: int, parts: Iterable[tuple[Positions | slice, "Spans"]]) -> "Spans":
        """`count` texts, each from the last part that names its position, and empty if none does."""
        starts, lengths = np.zeros(count, np.intp), np.zeros(count, np.intp)
        buffers, offset = [np.empty(0, np.uint8)], 0
        for positions, part in parts:
            if len(part.buffer) > 64 * len(part):  # a few texts of a long buffer
                part = part.compact()
            starts[positions], lengths[positions] = part.starts + offset, part.lengths
            buffers.append(part.buffer)
            offset += len(part.buffer)
        return Spans(np.concatenate(buffers), starts, lengths)

    @staticmethod
    def beside(*parts: "Spans") -> "Spans":
        """The parts' texts joined position by position."""
        step = len(parts)
        woven = Spans.placed(len(parts[0]) * step, ((slice(at, None, step), p) for at, p in enumerate(parts)))
        return Spans.packed(woven.join(), np.sum([part.lengths for part in parts], axis=0))

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def ends(self) -> Positions:
        return self.starts + self.lengths

    def take(self, chosen: Positions | NDArray[np.bool_] | slice | Sequence[int]) -> "Spans":
        return Spans(self.buffer, self.starts[chosen], self.lengths[chosen])

    def first_bytes(self) -> Bytes:
        """Of texts that are not empty."""
        return self.buffer.take(self.starts)

    def last_bytes(self) -> Bytes:
        return self.buffer.take(self.ends - 1)

    def texts(self) -> list[str]:
        data = self.buffer.tobytes()
        return [
            data[start:end].decode()
            for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        ]

    def join(self) -> Bytes:
        index = np.repeat(self.ends - np.cumsum(self.lengths), self.lengths)
        index += np.arange(len(index))
        return self.buffer.take(index)

    def compact(self) -> "Spans":
        return Spans.packed(self.join(), self.lengths)

    def distinct(self, groups: Positions) -> tuple[Positions, Positions]:
        """The positions of the texts that stand for all, in order, and which of these each text equals.

        Texts of different groups never stand for each other. A long text stands only for itself.
        """
        padded = np.concatenate([self.buffer, np.zeros(8, np.uint8)])
        octets = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))  # the 8 bytes from each position

        def eight_bytes(texts: Spans, skip: int) -> NDArray[np.uint64]:
            return octets[texts.starts + skip] & _KEEP_BYTES.take(texts.lengths - skip, mode="clip")

        first = _first_equal((groups << 32) | self.lengths, eight_bytes(self, 0))
        longer = np.flatnonzero(self.lengths > 8)
        for skip in range(8, _LONGEST_COMPARED, 8):
            texts = self.take(longer)
            first[longer] = longer[_first_equal(first[longer], eight_bytes(texts, skip))]
            longer = longer[texts.lengths > skip + 8]
        first[longer] = longer
        chosen = np.flatnonzero(first == np.arange(len(self)))
        ranks = np.empty(len(self), np.intp)
        ranks[chosen] = np.arange(len(chosen))
        return chosen, ranks.take(first)


def _first_equal(groups: Positions, values: NDArray[np.uint64]) -> Positions:
    """For each pair the position of the first that equals it. Hashes only propose it; equality decides."""
    count = len(values)
    bits = max(count.bit_length(), 1)
    slots = ((groups.astype(np.uint64) * _MIXERS[0] + values) * _MIXERS[1] >> np.uint64(64 - bits)).astype(
        np.intp
    )
    earliest = np.full(1 << bits, count)
    np.minimum.at(earliest, slots, np.arange(count))
    first = earliest.take(slots)
    clashes = np.flatnonzero((values.take(first) != values) | (groups.take(first) != groups))
    if len(clashes):
        pairs = np.column_stack([groups[clashes].astype(np.uint64), values[clashes]]).view("V16").ravel()
        _, index, inverse = np.unique(pairs, return_index=True, return_inverse=True)
        first[clashes] = clashes[index[inverse]]
    return first
