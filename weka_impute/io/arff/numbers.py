"""Numbers to and from text: in Python when they are few, and by Arrow when they repay its import."""

import re

import numpy as np

from weka_impute.common.recoding import number_label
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

    from weka_impute.io import arrow_arrays as arrays

    try:
        values = arrays.in_place(words.buffer, words.starts, words.ends).cast(pa.float64())
    except pa.ArrowInvalid:
        return np.full(len(words), np.nan)
    return arrays.to_numpy(values, np.float64)[1::2]


def format_few(values: Floats) -> Spans:
    """The shortest texts that read back as these finite values."""
    bits, inverse = np.unique(values.view(np.int64), return_inverse=True)  # by bits, to keep -0 apart from 0
    return Spans.of(map(number_label, bits.view(np.float64).tolist())).take(inverse)


def format_many(values: Floats) -> Spans:
    """The same texts as `format_few`."""
    from weka_impute.io import arrow_arrays as arrays

    def cast(numbers: np.ndarray) -> Spans:
        texts = arrays.to_arrow(numbers).cast(arrays.TEXT)
        return Spans.packed(np.frombuffer(texts.buffers()[2], np.uint8), np.diff(arrays.offsets_of(texts)))

    size = np.abs(values)
    is_whole = (values == np.floor(values)) & (size < 1e16) & ((size > 0) | ~np.signbit(values))
    # Outside this range, Arrow and Python choose exponents differently.
    is_plain = ~is_whole & (size >= 1e-4) & (size < 1e9)
    whole, plain, rest = map(np.flatnonzero, (is_whole, is_plain, ~(is_whole | is_plain)))
    parts = [(whole, cast(values[whole].astype(np.int64))), (plain, cast(values[plain]))]
    return Spans.placed(len(values), [*parts, (rest, format_few(values[rest]))])
