"""Reads a column as labels or free text."""

import unicodedata
from collections.abc import Callable

import numpy as np

from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.delimited import quoting
from weka_impute.io.delimited.cells import Cells
from weka_impute.io.delimited.evidence import Habits, Typed, Undecided
from weka_impute.io.delimited.gaps import ALWAYS, DOUBTFUL
from weka_impute.table import Attribute, Floats, Ints, Kind


def as_labels(cells: Cells, rows: Ints, texts: arrays.Texts, habits: Habits, out: Floats) -> Typed:
    wishes = cells.wishes
    known = wishes.like.labels if wishes.like else ()
    present = _label_rows(cells, rows, texts, habits)
    if len(present) != len(rows):
        texts = cells.texts(present)
    found, codes = arrays.distinct(quoting.from_fields(texts, cells.quoted[present]))
    labels = found.to_pylist()
    if _are_truth_values(labels) and not (habits.quotes_text and cells.quoted.any()):
        labels, codes = _merge(labels, codes, str.lower, known)
    elif not arrays.bytes_of(found).isascii():
        labels, codes = _merge(labels, codes, _plain_spelling, known)
    out[present] = codes
    kind = wishes.kind or (Kind.STRING if arrays.is_free_text(found, len(codes)) else Kind.NOMINAL)
    kind = Kind.STRING if kind is Kind.RELATIONAL else kind
    return Typed(Attribute(cells.name, kind, labels, inferred=not wishes.type))


def _label_rows(cells: Cells, rows: Ints, texts: arrays.Texts, habits: Habits) -> Ints:
    """The rows that hold labels. Of what marks a gap among numbers, only some does so among words."""
    like = cells.wishes.like
    in_quotes = bool(len(rows) and cells.quoted[rows].all())
    truth_values = bool(cells.markers and len(rows)) and _are_truth_values(texts.unique()[:7].to_pylist())
    gaps = {}
    for marker, where in cells.markers.items():
        if not marker or marker in cells.named_gaps:
            gaps[marker] = where
            continue
        if like and marker in like.labels:
            continue
        bare = where[~cells.quoted[where]] if habits.quotes_text else where
        doubtful = marker in DOUBTFUL and len(bare)
        unlike_labels = (
            (in_quotes and not cells.quoted[bare].any()) or truth_values or (like and like.is_nominal)
        )
        if marker in ALWAYS or (doubtful and (unlike_labels or marker in habits.gap_markers)):
            gaps[marker] = bare
        elif doubtful and not (like and like.is_text):
            raise Undecided(
                f"{cells.quote(bare[0])} may be a gap or a label: give --na {marker} if it is a gap, or "
                f"--not-na {marker} if it is a label (--na {cells.flag(marker)} speaks of this column only)"
            )
    return cells.rows_without(gaps)


def _are_truth_values(labels: list[str]) -> bool:
    return len(labels) <= 6 and {label.lower() for label in labels} <= {"true", "false"}


def _merge(
    labels: list[str], codes: Ints, key: Callable[[str], str], known: tuple[str, ...]
) -> tuple[list[str], Ints]:
    """Give labels that are the same but for their spelling the fitted spelling, or else the first."""
    spellings = {key(label): label for label in reversed([*known, *labels])}
    positions: dict[str, int] = {}
    exact = set(known)
    merged = [positions.setdefault(x if x in exact else spellings[key(x)], len(positions)) for x in labels]
    return list(positions), np.array(merged, dtype=np.intp)[codes]


def _plain_spelling(label: str) -> str:
    """Accents as one character, and ordinary spaces for those that web pages use."""
    return unicodedata.normalize("NFC", label).strip("\u00a0").replace("\u00a0", " ")
