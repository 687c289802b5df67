"""Numbers as people write them: decimal commas, thousands separators, currencies, units and signs."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.arrow_arrays import Texts
from weka_impute.table import Floats, Ints, Mask, Notation

_CURRENCY = "(?:[A-Z]{0,2}[$]|[€£¥₹₽₩₺])"
_SPACES = " \u00a0\u202f"
_GROUPERS = _SPACES + "'\u2019"
_SIGN = "[-+\u2212]"
_DRESSED = re.compile(
    rf"\(?{_SIGN}?(?P<prefix>{_CURRENCY}[{_SPACES}]?)?\(?{_SIGN}?"
    rf"(?:[.,]?[0-9](?:[0-9.,{_GROUPERS}]*[0-9.])?(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))[-)]?"
    rf"(?P<suffix>[{_SPACES}]?(?:%|{_CURRENCY}|°[CF]?)|[{_SPACES}][^\W\d][\w/]{{0,7}})?\)?"
)
_BARE = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?")
LIMIT = r"^[<>≤≥]=? ?"  # before a number that an instrument could not measure beyond
_SAMPLE = 12


@dataclass(frozen=True, eq=False)
class Numbers:
    """One way to read a column as numbers."""

    notation: Notation  # with a decimal mark only if the column shows one
    values: Floats
    plain: Texts  # the texts as a program would write them


def looks_numeric(text: str) -> bool:
    return _DRESSED.fullmatch(text.strip()) is not None


def without_limits(texts: Texts) -> Texts:
    return pc.replace_substring_regex(texts, LIMIT, "")


def _grouper(mark: str) -> str:
    return f"[{_GROUPERS}{',' if mark == '.' else '.'}]"


@cache
def _pattern(mark: str) -> str:
    group = _grouper(mark)
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
    return rf"^[-+]?(?:(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?|(?i:inf|infinity))$"


def readings(texts: Texts) -> list[Numbers]:
    """The ways to read all the texts as numbers: none, one, or one for each decimal mark.

    >>> [reading.values for reading in readings(arrays.to_texts(["1.234", "12"]))]
    [array([ 1.234, 12.   ]), array([1234.,   12.])]
    >>> [reading.values for reading in readings(arrays.to_texts(["1.234,5 €", "(3) €"]))]
    [array([1234.5,   -3. ])]
    """
    sample = texts[:_SAMPLE].to_pylist()
    if found := _undressed_reading(texts, sample):
        return [found]
    if not all(map(looks_numeric, sample)):
        return []
    notation = _unit(sample[0]) if sample else Notation()
    bare, dressed = _undress(texts, notation)
    data = arrays.bytes_of(bare)
    marks = [".", ","] if b"." in data or b"," in data else [""]
    return [
        _read(bare, replace(notation, decimal_mark=mark))
        for mark in marks
        if dressed.all() and _all_match(bare, _pattern(mark or "."))
    ]


def _all_match(texts: Texts, pattern: str) -> bool:
    return bool(arrays.matches(texts[:100], pattern).all() and arrays.matches(texts[100:], pattern).all())


def _undressed_reading(texts: Texts, sample: list[str]) -> Numbers | None:
    """The quick way, for bare numbers whose first few leave no doubt about the mark."""
    if not all(map(_BARE.fullmatch, sample)):
        return None
    data = arrays.bytes_of(texts)
    marks = [mark for mark in ".," if mark.encode() in data]
    if len(marks) > 1:
        return None
    if marks:
        other = _pattern("," if marks == ["."] else ".")
        if all(re.match(other, text) for text in sample) and _all_match(texts, other):
            return None
    if marks == [","]:
        offsets = arrays.offsets_of(texts)
        texts = arrays.from_offsets(data.replace(b",", b"."), offsets - offsets[0])
    try:
        return Numbers(Notation(decimal_mark="".join(marks)), _cast(texts), texts)
    except pa.ArrowInvalid:
        return None


def _cast(plain: Texts) -> Floats:
    return arrays.to_numpy(plain.cast(pa.float64()), np.float64)


def _unit(text: str) -> Notation:
    found = _DRESSED.fullmatch(text.strip())
    return Notation(prefix=found["prefix"] or "", suffix=found["suffix"] or "") if found else Notation()


def _undress(texts: Texts, notation: Notation) -> tuple[Texts, Mask]:
    """The texts with a plain minus in front and no currency or unit, and which had the column's."""
    dressed = np.ones(len(texts), dtype=bool)
    for affix in filter(None, (notation.prefix.strip(), notation.suffix.strip())):
        dressed &= arrays.to_mask(pc.match_substring(texts, affix))
        texts = pc.replace_substring(texts, affix, "", max_replacements=1)
    texts = pc.utf8_trim_whitespace(texts)
    data = arrays.bytes_of(texts)
    if not data.isascii():
        texts = pc.replace_substring(texts, "\u2212", "-")
    if b"(" in data or b"-" in data or notation.prefix:
        texts = pc.replace_substring_regex(texts, r"^\((.+)\)$|^(.+)-$|^-[\s\x{a0}]+(.+)$", r"-\1\2\3")
        texts = pc.utf8_trim_whitespace(texts)
    return texts, dressed


def _read(bare: Texts, notation: Notation) -> Numbers:
    data = arrays.bytes_of(bare)
    for grouper in _GROUPERS + ("." if notation.decimal_mark == "," else ","):
        if grouper.encode() in data:
            bare = pc.replace_substring(bare, grouper, "")
    plain = pc.replace_substring(bare, ",", ".") if notation.decimal_mark == "," else bare
    return Numbers(notation, _cast(plain), plain)


def which_are_numbers(texts: Texts, weights: Ints) -> Mask:
    """The texts that are numbers in the style that most of them share."""
    styles = [_unit(text) for text in texts[:_SAMPLE].to_pylist() if looks_numeric(text)]
    bare, dressed = _undress(texts, max(styles, key=styles.count, default=Notation()))
    by_mark = [dressed & arrays.matches(bare, _pattern(mark)) for mark in ".,"]
    return max(by_mark, key=lambda mask: weights[mask].sum())


def are_codes(numbers: Numbers) -> bool:
    """Digits that name something: postcodes with leading zeros, or identifiers too long for a float."""
    if numbers.notation.decimal_mark or numbers.notation.unit or not len(numbers.values):
        return False
    offsets = arrays.offsets_of(numbers.plain)
    lengths, data = np.diff(offsets), arrays.bytes_of(numbers.plain)
    zero_first = np.frombuffer(data, np.uint8)[offsets[:-1] - offsets[0]] == ord("0")
    too_long = lengths.min() > 15 and numbers.values.max() >= 2**53
    return bool((too_long or (zero_first & (lengths > 1)).any()) and data.isdigit())


def inexact(numbers: Numbers) -> tuple[Ints, list[str]]:
    """The positions and texts of the numbers that have more digits than their floats."""
    rows = np.flatnonzero(np.diff(arrays.offsets_of(numbers.plain)) > 15)
    long, values = arrays.take(numbers.plain, rows), numbers.values[rows]
    suspect = ~arrays.to_mask(pc.equal(long, spell(values))) | (np.abs(values) >= 2**53)
    rows = rows[suspect & ~arrays.matches(long, "[eE]")]
    pairs = zip(rows.tolist(), arrays.take(numbers.plain, rows).to_pylist(), strict=True)
    kept = {row: text for row, text in pairs if not _holds(float(text), Decimal(text))}
    return np.array(list(kept), dtype=np.intp), list(kept.values())


def _holds(value: float, number: Decimal) -> bool:
    return abs(value) < 2**53 and Decimal(repr(value)) == number


def spell(values: Floats) -> Texts:
    """The shortest texts that read back as these numbers, whole ones without an exponent.

    >>> spell(np.array([0.1, 3.0, 1e12, np.inf])).to_pylist()
    ['0.1', '3', '1000000000000', 'inf']
    """
    whole = (values == np.rint(values)) & (np.abs(values) < 1e18)
    if whole.all():
        return arrays.to_arrow(values.astype(np.int64)).cast(arrays.TEXT)
    texts = arrays.to_arrow(values).cast(arrays.TEXT)
    rows = np.flatnonzero(whole & (np.abs(values) >= 1e9))
    return arrays.put(texts, rows, spell(values[rows])) if len(rows) else texts


def spell_like(values: Floats, notation: Notation, examples: list[str]) -> Texts:
    """Numbers in full, with the mark, grouping, fewest decimals, currency and unit of the examples."""
    mark = notation.decimal_mark or "."
    texts, lines = spell(values), re.sub(f"(?m){LIMIT}.*\n", "", "\n".join([*dict.fromkeys(examples), ""]))
    places = set(map(len, re.findall(f"[^{mark}\n]*[{mark}]?([0-9]*).*\n", lines)))
    if len(places) == 1 and not re.search("[0-9][eE]", lines):
        texts = _pad(texts, places.pop())
    if mark == ",":
        texts = pc.replace_substring(texts, ".", ",")
    if grouped := re.search(rf"({_grouper(mark)})(?<=[0-9].)[0-9]{{3}}", lines):
        for _ in range(int(np.log10(np.abs(values[np.isfinite(values)]).max(initial=1))) // 3):
            texts = pc.replace_substring_regex(texts, r"^(-?\d+)(\d{3})", rf"\1{grouped[1]}\2")
    if notation.prefix:
        texts = pc.replace_substring_regex(texts, "^(-?)(.+)", rf"\1{notation.prefix}\2")
    return arrays.join(texts, notation.suffix) if notation.suffix else texts


def _pad(texts: Texts, places: int) -> Texts:
    if not places:
        return texts
    points = arrays.to_numpy(pc.find_substring(texts, "."), np.int64)
    missing = places + 1 - np.where(points < 0, 0, np.diff(arrays.offsets_of(texts)) - points)
    if b"e" in (data := arrays.bytes_of(texts)) or b"n" in data:
        missing[arrays.matches(texts, "[en]")] = 0
    endings = arrays.to_texts([*("0" * count for count in range(places + 1)), "." + "0" * places])
    return arrays.join(texts, arrays.take(endings, np.maximum(missing, 0)))
