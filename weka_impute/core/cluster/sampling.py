"""The rows of a Dask frame that an imputer learns from. Imported only once there is such a frame."""

from typing import Any

import dask
import numpy as np
from dask.dataframe.dispatch import concat

from weka_impute.common import progress
from weka_impute.table import Ints

CELLS, FEWEST_ROWS, MOST_ROWS = 10_000_000, 2000, 200_000
_RUNS = 200


def sample(frame: Any, seed: int, in_runs: bool = False) -> Any:
    """A pandas frame of all rows, or of a random sample that does not depend on the partitioning.

    The sample also has each column's first value and first gap, however rare those are: without a value the
    column would not be filled, and without a gap it would get no indicator. `in_runs` keeps neighbours
    together, for a method that learns from them.
    """

    def survey(part: Any) -> tuple[int, Ints]:  # nested, so that the scheduler need not import this module
        gaps = part.isna().to_numpy(bool)
        marks = np.hstack([gaps, ~gaps])
        return len(part), np.vstack([marks, np.ones(marks.shape[1], bool)]).argmax(axis=0)

    parts = frame.to_delayed()
    lengths, firsts = map(np.array, zip(*dask.compute(*map(dask.delayed(survey), parts)), strict=True))
    starts, total = np.cumsum(lengths) - lengths, int(lengths.sum())
    most = int(np.clip(CELLS // max(len(frame.columns), 1), FEWEST_ROWS, MOST_ROWS))
    if total <= most:
        return _joined(parts)
    first = np.where(firsts < lengths[:, None], firsts + starts[:, None], total).min(axis=0)
    length = max(most // _RUNS, 1) if in_runs else 1
    runs = np.random.default_rng(seed).choice(total // length, most // length, replace=False)
    rows = np.union1d(length * runs[:, None] + np.arange(length), first[first < total])
    progress.report(f"Learning from a random {len(rows):,} of the {total:,} rows.")
    shares = np.split(rows, np.searchsorted(rows, starts[1:]))
    return _joined([part.take(own - start) for part, own, start in zip(parts, shares, starts, strict=True)])


def _joined(lazy_parts: list[Any]) -> Any:
    """Dask's own `compute` fails on categories that it has read from a partition of gaps alone."""
    parts = [part.copy(deep=False) for part in dask.compute(*lazy_parts)]
    for name in parts[0].select_dtypes("category"):
        fullest = max((part[name].cat.categories for part in parts), key=len)
        for part in parts:
            if part[name].cat.categories.empty:
                part[name] = part[name].cat.set_categories(fullest[:0])
    return concat(parts, uniform=True)  # unlike pandas' own, it unites categories
