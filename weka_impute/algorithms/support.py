"""The values that a column takes: a grid such as cents or whole days, or a few recurring values."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from weka_impute.table import DAY, Attribute, Floats, Ints, Kind, Mask, Table

_SAMPLE, _DISTINCT = 4096, 128  # the cells, and the different values among them, that show the grid
_ODD = 0.02  # the share of cells that may lie off it
_FEW = 40
_DOUBLE, _SINGLE = 4e-15, 1.2e-7  # relative noise of arithmetic in float64, and of storage in float32
_PRINTED = 1e-6  # and of float32 written as text, such as 27.59999
_SCALES = 10.0 ** np.arange(13)
_NUMBER_STEPS = np.outer(10.0 ** np.arange(10), [1, 2, 5, 25]).ravel()
_DATE_STEPS = np.array([1, 1e3, *(6e4 * np.array([1, 5, 10, 15, 30, 60, 180, 360])), DAY, 7 * DAY])


@dataclass(frozen=True, eq=False)
class Support:
    """What a column's observed cells look like.

    >>> prices = Support.of(np.array([19.99, 5.25, np.nan, 103.1, 7.0]), Attribute("price"))
    >>> prices.step, prices.snap(np.array([13.48219])).tolist()
    (0.01, [13.48])
    >>> Support.of(np.array([0.0, 54, 81] * 9), Attribute("dose")).snap(np.array([20.0, 60])).tolist()
    [0.0, 54.0]
    """

    low: float = -math.inf
    high: float = math.inf
    decimals: int | None = None  # None where the values lie on no grid
    # The grid is (offset + k * multiple) / 10**decimals; both are whole numbers, which floats hold exactly.
    multiple: float = 1.0
    offset: float = 0.0
    digits: int | None = None  # significant digits, where large values are coarser than the grid
    noise: float = _DOUBLE  # the relative error of a stored value
    values: Floats | None = None  # in order, if a few values recur and a new one is unlikely
    is_clock: bool = False  # times of day, written as hhmm
    zero_share: float = 0.0  # of the cells, if zero is much commoner than any other value

    @classmethod
    def of(cls, values: Floats, attribute: Attribute) -> "Support":
        """From a column's cells, with or without gaps."""
        if not attribute.is_quantity:
            return cls(decimals=0)
        values = values[np.isfinite(values)]
        if not len(values):
            return cls(decimals=0 if attribute.integer else None)
        distinct, counts = np.unique(values[spread_rows(len(values), _SAMPLE)], return_counts=True)
        zeros, others = counts[distinct == 0].sum(), counts[distinct != 0].max(initial=0)
        zero_share = float(zeros / counts.sum()) if zeros >= max(5, 2 * others, 0.05 * counts.sum()) else 0.0
        recurring = None
        if len(distinct) <= min(_FEW, len(values) / 4) and (counts == 1).sum() <= 0.03 * counts.sum():
            recurring = np.unique(values) + 0.0 if len(values) > _SAMPLE else distinct + 0.0

        shown = spread_rows(len(distinct), _DISTINCT)
        distinct, counts = distinct[shown], np.where(distinct[shown] == 0, 0, counts[shown])
        is_date = attribute.kind is Kind.DATE
        noise = _SINGLE if not is_date and _is_single(distinct) else _DOUBLE
        decimals = 0 if is_date or attribute.integer else _decimals(distinct, counts, noise)
        if decimals is None or decimals >= 4:
            coarser = _decimals(distinct, counts, _PRINTED)
            if coarser is not None and coarser <= (decimals or len(_SCALES)) - 3 and len(distinct) >= 10:
                decimals, noise = coarser, _PRINTED
        multiple, offset = 1.0, 0.0
        if decimals is not None:
            units = np.rint(distinct * _SCALES[decimals])
            multiple, offset = _multiple(units, counts, _DATE_STEPS if is_date else _NUMBER_STEPS)
        step = 0.0 if decimals is None else multiple / _SCALES[decimals]
        digits = None if is_date or _ends_are_fine(distinct, step) else _digits(distinct, step, noise)
        low, high = float(values.min()), float(values.max())
        is_clock = decimals == 0 and low >= 0 and high > 500 and not is_date and _is_clock(distinct, counts)
        return cls(low, high, decimals, multiple, offset, digits, noise, recurring, is_clock, zero_share)

    @property
    def step(self) -> float:
        """The distance between neighbours on the grid, or 0 if there is none."""
        return 0.0 if self.decimals is None else self.multiple / 10.0**self.decimals

    @property
    def is_whole(self) -> bool:
        return self.decimals == 0

    @property
    def is_rounded(self) -> bool:
        return self.decimals is not None or self.digits is not None

    def round(self, values: Floats) -> Floats:
        """The nearest points of the grid, also outside the observed range. NaN stays."""
        if self.digits is not None:
            values = _significant(values, self.digits)
        if self.decimals is None:
            return values
        if self.is_clock:
            minutes, last = values % 100, 60 - self.step
            values = np.where(minutes > last, values - minutes + np.where(minutes < 80, last, 100), values)
        scale = _SCALES[self.decimals]
        with np.errstate(over="ignore"):
            units = np.rint((values * scale - self.offset) / self.multiple) * self.multiple + self.offset
        return np.where(np.abs(units) < 2.0**53, units / scale + 0.0, values)

    def snap(self, values: Floats) -> Floats:
        """The nearest plausible values. NaN stays, and rounding takes no value out of the observed range."""
        if self.values is not None:
            nearest = np.searchsorted(self.values[:-1] / 2 + self.values[1:] / 2, values)
            return np.where(np.isnan(values), np.nan, self.values[nearest])
        rounded, inside = self.round(values), (values >= self.low) & (values <= self.high)
        return np.where(inside, rounded.clip(self.low, self.high), rounded)

    def rounding_error(self, values: Floats) -> Floats:
        """How far the number behind each recorded value may lie from it."""
        error = self.step / 2 + self.noise * np.abs(values)
        if self.digits is None:
            return error
        return np.maximum(error, np.where(values == 0, 0, 0.5 * 10.0 ** _last_place(values, self.digits)))


def supports_of(table: Table) -> tuple[Support, ...]:
    return tuple(Support.of(table.cells[:, at], attribute) for at, attribute in enumerate(table.attributes))


@lru_cache(maxsize=16)
def spread_rows(count: int, most: int) -> Ints | slice:
    """At most so many positions, in order and always the same. A stride could fall in with a period."""
    if count <= most:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False, shuffle=False))


def _is_single(distinct: Floats) -> bool:
    """Whether the values have been through float32: they fit it, and some need nearly all its bits."""
    with np.errstate(over="ignore"):
        single = distinct.astype(np.float32)
    if (np.abs(single - distinct) > _DOUBLE * np.abs(distinct)).any():
        return False
    return bool((single[single != np.rint(single)].view(np.int32) & 0xFF).any())


def _is_clock(distinct: Floats, counts: Ints) -> bool:
    """Whether whole numbers spread over several hundreds, and skip 60 to 99 in each."""
    valid = (distinct % 100 < 60) & (distinct <= 2400)
    times = distinct[valid]
    return bool(
        (times % 50 != 0).sum() >= 25 and np.ptp(times[2:-2]) > 300 and _nearly_all(valid[None], counts)[0]
    )


def _nearly_all(on_grid: Mask, counts: Ints) -> Mask:
    """For each row of `on_grid`, whether only a few cells, with few of the different values, are off."""
    off = ~on_grid
    allowed = max(_ODD * counts.sum(), float(len(counts) >= 20))
    return (off @ counts <= allowed) & (off.sum(axis=1) <= len(counts) / 4)


def _decimals(distinct: Floats, counts: Ints, noise: float) -> int | None:
    units = np.abs(distinct).clip(max=1e200) * _SCALES[:, None]
    # Differences of decimals carry the dust of their larger terms.
    slack = np.maximum(noise * units, np.where(units > 0.5, 1e-9, 0))
    fits = _nearly_all(np.abs(units - np.rint(units)) <= slack, counts)
    # Where the noise is as large as a step, every number fits.
    fits &= slack[:, len(distinct) // 2] < 0.05
    return int(fits.argmax()) if fits.any() else None


def _multiple(units: Floats, counts: Ints, steps: Floats) -> tuple[float, float]:
    """The largest step between the whole numbers `units` that chance does not explain, and its offset."""
    if len(units) < 2 or np.abs(units).max() >= 2.0**53 or (np.diff(units) == 1).mean() > 0.6:
        return 1.0, 0.0
    whole = units.astype(np.int64)
    anchor = whole[np.argsort(counts, kind="stable")[-1] if counts.max() > 1 else len(units) // 2]
    tried = steps.astype(np.int64)
    if len(units) > 10:  # the differences of fewer share a factor too easily
        tried = np.append(tried, max(np.gcd.reduce(whole - anchor), 1))
    tried = tried[tried <= whole[-1] - whole[0]]
    on_grid = (whole - anchor) % tried[:, None] == 0
    multiple = 1
    for at in sorted(np.flatnonzero(_nearly_all(on_grid, counts)), key=tried.__getitem__):
        if (on_grid[at].sum() - 1) * np.log(tried[at] / multiple) > np.log(1000):
            multiple = tried[at]
    return float(multiple), float(anchor % multiple)


def _ends_are_fine(distinct: Floats, step: float) -> bool:
    """Whether the value farthest from zero uses the last decimal, so that no digits have been cut."""
    return step > 0 and round(max(-distinct[0], distinct[-1]) / step % 10, 3) % 10 > 0


def _digits(distinct: Floats, step: float, noise: float) -> int | None:
    """The significant digits of all values, if many of them are thereby coarser than the grid."""
    sizes = np.abs(distinct[distinct != 0])
    if len(sizes) < 12 or not 1e-12 < sizes.min() <= sizes.max() < 1e20:
        return None
    digits = np.arange(1, 13 if noise == _DOUBLE else 6)
    units = sizes / 10.0 ** _last_place(sizes, 1) * _SCALES[digits - 1, None]
    fits = (np.abs(units - np.rint(units)) <= noise * units).all(axis=1)
    least = int(digits[fits.argmax()])
    return least if fits.any() and (10.0 ** _last_place(sizes, least) > 1.5 * step).sum() >= 8 else None


def _last_place(values: Floats, digits: int) -> Floats:
    """The power of ten of the last of so many significant digits."""
    sizes = np.where(np.isfinite(values) & (values != 0), np.abs(values), 1)
    return np.floor(np.log10(sizes)) - (digits - 1)


def _significant(values: Floats, digits: int) -> Floats:
    place = _last_place(values, digits).clip(-300, 300)
    # Powers of ten above 1 are exact, those below are not.
    up, down = 10.0 ** np.maximum(-place, 0), 10.0 ** np.maximum(place, 0)
    return np.rint(values * up / down) * down / up
