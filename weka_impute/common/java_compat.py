"""Java's hash order and random numbers, on which some cells of the original packages depend."""

import struct
from collections.abc import Sequence

import numpy as np

from weka_impute.table import Floats

_MULTIPLIER, _INCREMENT, _MASK = 0x5DEECE66D, 11, 2**48 - 1


def number_hash(number: float) -> int:
    high, low = struct.unpack(">II", struct.pack(">d", number))
    return int(high ^ low)


def string_hash(text: str) -> int:
    code = 0
    for unit in np.frombuffer(text.encode("utf-16-le", "surrogatepass"), dtype="<u2").tolist():
        code = (31 * code + unit) % 2**32
    return code


def hash_order(hashes: Sequence[int]) -> list[int]:
    """The order in which a HashMap gives back keys that were put in with these hashes."""
    size = 16
    while len(hashes) > size * 3 // 4:
        size *= 2
    return sorted(range(len(hashes)), key=lambda key: (hashes[key] ^ hashes[key] >> 16) % size)


class JavaRandom:
    """The streams of java.util.Random, as its documentation defines them.

    >>> JavaRandom(42).next_int()
    -1170105035
    """

    def __init__(self, seed: int) -> None:
        self.state = (seed ^ _MULTIPLIER) & _MASK

    def next_int(self) -> int:
        return int((self._next_states(1) >> np.uint64(16)).astype(np.uint32).view(np.int32)[0])

    def next_doubles(self, count: int) -> Floats:
        states = self._next_states(2 * count)
        high, low = states[0::2] >> np.uint64(22), states[1::2] >> np.uint64(21)
        return ((high << np.uint64(27)) + low) / 2.0**53

    def _next_states(self, count: int) -> np.ndarray:
        # k steps of s -> a s + c give a^k s + c (1 + a + ... + a^(k-1)), and uint64 wraps as they need.
        powers = np.cumprod(np.full(count, _MULTIPLIER, dtype=np.uint64))
        series = np.cumsum(powers) - powers + np.uint64(1)
        states = (powers * np.uint64(self.state) + series * np.uint64(_INCREMENT)) & np.uint64(_MASK)
        if count:
            self.state = int(states[-1])
        return states
