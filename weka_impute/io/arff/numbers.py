"""Numbers to and from text: in Python when they are few, and by Arrow when they repay its import."""

import re

import numpy as np

from weka_impute.io.spans import Spans
from weka_impute.table import Floats

_DECIMAL = re.compile(
    r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?)[df]?|([+-]?(?:nan|inf|infinity))"
)
_HEXADECIMAL = re.compile(r"([+-]?0x(?:[0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)p[+-]?[0-9]{1,3})[df]?")


def plain_number(text: str) -> str | None:
    """A number as Java may spell it (`1.5d`, `0x1p3`) in a form that Python reads, or None."""
    text = text.strip().lower()
    if match := _DECIMAL.fullmatch(text):
        return match[1] or match[2]
    return repr(float.fromhex(match[1])) if (match := _HEXADECIMAL.fullmatch(text)) else None


def parse_many(words: Spans) -> Floats:
    """The values of words that lie in order in their buffer; all NaN unless all are plain decimals."""
    import pyarrow as pa

    # Every other entry is the text between two words, marked as null, so that nothing has to be copied.
    offsets = np.zeros(2 * len(words) + 1, np.int64)
    offsets[1::2], offsets[2::2] = words.starts, words.ends
    valid = np.full(len(words) // 4 + 1, 0b10101010, np.uint8)
    buffers = [pa.py_buffer(array) for array in (valid, offsets, words.buffer)]
    try:
        values = pa.Array.from_buffers(pa.large_binary(), 2 * len(words), buffers).cast(pa.float64())
    except pa.ArrowInvalid:
        return np.full(len(words), np.nan)
    return np.frombuffer(values.buffers()[1], np.float64, len(values))[1::2]


def format_few(values: Floats) -> Spans:
    """The shortest texts that read back as these finite values."""
    bits, inverse = np.unique(values.view(np.int64), return_inverse=True)  # by bits, to keep -0 apart from 0
    return Spans.of(repr(value).removesuffix(".0") for value in bits.view(np.float64).tolist()).take(inverse)


def format_many(values: Floats) -> Spans:
    """The same texts as `format_few`."""
    import pyarrow as pa

    def cast(numbers: np.ndarray) -> Spans:
        array = pa.Array.from_buffers(
            pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, pa.py_buffer(numbers)]
        )
        _, offsets, data = array.cast(pa.large_string()).buffers()
        bounds = np.frombuffer(offsets, np.int64, len(numbers) + 1)
        return Spans(np.frombuffer(data, np.uint8), bounds[:-1], np.diff(bounds))

    size = np.abs(values)
    is_whole = (values == np.floor(values)) & (size < 1e16) & ((size > 0) | ~np.signbit(values))
    is_plain = (
        ~is_whole & (size >= 1e-4) & (size < 1e9)
    )  # beyond, Arrow and Python choose exponents differently
    whole, plain, rest = map(np.flatnonzero, (is_whole, is_plain, ~(is_whole | is_plain)))
    parts = [(whole, cast(values[whole].astype(np.int64))), (plain, cast(values[plain]))]
    return Spans.placed(len(values), [*parts, (rest, format_few(values[rest]))])
