"""Moves nominal cells from one list of labels to another."""

from collections.abc import Sequence

import numpy as np

from weka_impute.table import Floats, Ints, Mask


def label_codes(labels: Sequence[str], among: Sequence[str], unknown: float = np.nan) -> Floats:
    """Each label's position among other labels."""
    positions = {label: position for position, label in enumerate(among)}
    return np.array([positions.get(label, unknown) for label in labels], dtype=np.float64)


def recode(values: Floats, codes: Floats) -> Floats:
    """Look each label index up in `codes`; a gap stays a gap."""
    if np.array_equal(codes, np.arange(len(codes))) and len(codes):
        return values
    return np.append(codes, np.nan)[np.where(np.isnan(values), len(codes), values).astype(np.intp)]


def is_among(values: Floats, ordered: Floats | Ints) -> Mask:
    """`np.isin` for numbers in rising order, without the set-up that outweighs a small search."""
    return np.asarray(ordered.take(ordered.searchsorted(values), mode="clip") == values)


def number_codes(values: Floats) -> tuple[list[float], Floats]:
    """The distinct numbers in rising order, and each cell's position among them; a gap stays a gap."""
    numbers = np.unique(values[~np.isnan(values)])
    return numbers.tolist(), np.where(np.isnan(values), np.nan, np.searchsorted(numbers, values))


def number_label(number: float) -> str:
    """
    >>> number_label(3.0), number_label(0.25)
    ('3', '0.25')
    """
    return repr(number).removesuffix(".0")
