"""Ways in which one column divides the rows in two, with the other columns' gaps on each side."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from weka_impute.common.wording import listed, printable
from weka_impute.evaluation.sheets import value_text
from weka_impute.table import Attribute, Floats, Ints, Mask

_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
_QUANTILE_ROWS = 20_000
_SINGLE_LABELS = 12  # the commonest labels are each set against the rest
_MOST_LABELS = 500  # the rarer ones count as one
_NAME = 30


class Splits(NamedTuple):
    """2 x 2 tables of counts. The first four fields broadcast to splits x columns with gaps."""

    gaps_inside: Ints
    inside: Ints
    gaps: Ints
    rows: Ints
    describe: Callable[[int, int, bool], str]  # the rows inside or outside a split, for a column with gaps


class Splitter:
    """Counts the given gaps on each side of a column's splits."""

    def __init__(self, gaps: Mask, random: np.random.Generator) -> None:
        self._gaps = np.ascontiguousarray(gaps, dtype=np.int32)
        self._totals = gaps.sum(axis=0)
        self._second_half = random.random(len(gaps)) < 0.5
        self._sample = random.permutation(len(gaps))

    def by_absence(self, values: Floats) -> Splits:
        absent = np.isnan(values)
        shared = self._gaps.compress(absent, axis=0).sum(axis=0, keepdims=True)

        def describe(split: int, column: int, inside: bool) -> str:
            return "it is missing" if inside else "it is present"

        return Splits(shared, np.array(absent.sum()), self._totals, np.array(len(values)), describe)

    def by_size(self, attribute: Attribute, values: Floats) -> Splits:
        """Low against high at several quantiles, and the middle against both ends."""
        cuts = self._cuts(values)
        groups = np.zeros(len(values), np.int8)
        for cut in cuts:
            groups += values > cut
        gaps, rows = (np.cumsum(counts, axis=0) for counts in self._tally(groups, len(cuts) + 1, values))
        gaps_inside, inside = gaps[:-1], rows[:-1]
        low, high = (1, 3) if len(cuts) == len(_QUANTILES) else (0, len(cuts) - 1)
        if len(cuts) > 1:
            gaps_inside = np.vstack([gaps_inside, gaps[high] - gaps[low]])
            inside = np.vstack([inside, rows[high] - rows[low]])

        def describe(split: int, column: int, inside: bool) -> str:
            name, texts = printable(attribute.name, _NAME), _distinct_texts(attribute, cuts)
            if split < len(cuts):
                return f"{name} {'<=' if inside else '>'} {texts[split]}"
            if inside:
                return f"{texts[low]} < {name} <= {texts[high]}"
            return f"{name} <= {texts[low]} or > {texts[high]}"

        return Splits(gaps_inside, inside, gaps[-1], rows[-1], describe)

    def by_label(self, attribute: Attribute, values: Floats) -> Splits:
        """Each common label against the rest, and with more than three, the labels with more gaps against
        those with fewer. Half of the rows choose those labels, and only the other half is counted."""
        groups, labels = _commonest_first(attribute, values)
        gaps, rows = self._tally(groups + len(labels) * self._second_half, 2 * len(labels), values)
        (gaps_a, gaps_b), (rows_a, rows_b) = np.split(gaps, 2), np.split(rows, 2)
        gaps, rows = gaps_a + gaps_b, rows_a + rows_b
        singles = 1 if len(labels) == 2 else min(len(labels), _SINGLE_LABELS)
        counts = np.broadcast_arrays(gaps[:singles], rows[:singles], gaps.sum(axis=0), rows.sum())
        chosen = gaps_a * rows_a.sum() > gaps_a.sum(axis=0) * rows_a
        if len(labels) > 3:
            held_out = (gaps_b * chosen).sum(0), (rows_b * chosen).sum(0), gaps_b.sum(0), rows_b.sum()
            counts = tuple(map(np.vstack, zip(counts, np.broadcast_arrays(*held_out), strict=True)))

        def describe(split: int, column: int, inside: bool) -> str:
            name = printable(attribute.name, _NAME)
            if len(labels) == 2:
                return f"{name} is {printable(labels[not inside], _NAME)}"
            named = [split] if split < singles else np.flatnonzero(chosen[:, column]).tolist()
            return f"{name} is {'' if inside else 'not '}{listed([labels[at] for at in named], 3, _NAME)}"

        return Splits(counts[0], counts[1], counts[2], counts[3], describe)

    def _cuts(self, values: Floats) -> Floats:
        rows = self._sample[:_QUANTILE_ROWS]
        known = values[rows][np.isfinite(values[rows])]
        if len(known) < _QUANTILE_ROWS // 10:
            known = values[np.isfinite(values)]
        below_top = known[known < known.max(initial=-np.inf)]
        if not len(below_top):
            return below_top
        return np.unique(np.quantile(known, _QUANTILES, method="lower").clip(max=below_top.max()))

    def _tally(self, groups: Ints, size: int, values: Floats) -> tuple[Ints, Ints]:
        """For each group, the gaps of each column and the rows, among the rows that have a value."""
        from scipy.sparse import csc_array

        groups = np.where(np.isnan(values), np.int32(size), groups).astype(np.int32, copy=False)
        starts = np.arange(len(groups) + 1, dtype=np.int32)
        members = csc_array((np.ones(len(groups), np.int32), groups, starts), shape=(size + 1, len(groups)))
        return (members @ self._gaps)[:size].astype(np.int64), np.bincount(groups, minlength=size)[
            :size, None
        ]


def _distinct_texts(attribute: Attribute, cuts: Floats) -> list[str]:
    for digits in range(5, 18):
        if len(set(texts := [value_text(attribute, cut, digits) for cut in cuts])) == len(cuts):
            break
    return texts


def _commonest_first(attribute: Attribute, values: Floats) -> tuple[Ints, list[str]]:
    """Each row's place among the labels that occur, and those labels. A gap's place means nothing."""
    codes = np.nan_to_num(values, nan=len(attribute.labels)).astype(np.intp)
    counts = np.bincount(codes, minlength=len(attribute.labels) + 1)
    order = np.argsort(-counts[:-1], kind="stable")[: np.count_nonzero(counts[:-1])]
    places = np.zeros(len(counts), np.int32)
    places[order] = np.arange(len(order)).clip(max=_MOST_LABELS)
    labels = [attribute.labels[code] for code in order[:_MOST_LABELS]]
    return places[codes], labels + ["(a rare label)"] * (len(order) > _MOST_LABELS)
