"""The values that a column takes: a grid such as cents or whole days, or a few recurring values."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from weka_impute.table import DAY, Attribute, Floats, Ints, Kind, Mask, Table

_SAMPLE, _DISTINCT = 4096, 128  # the cells, and the different values among them, that show the grid
_FEW = 40
_DOUBLE, _SINGLE = 4e-15, 1.2e-7  # relative noise of arithmetic in float64, and of storage in float32
_PRINTED = 1e-6  # and of float32 written as text, such as 27.59999
_NUMBER_STEPS = np.sort(np.outer(10.0 ** np.arange(10), [1, 2, 5, 25]), axis=None)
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
        from weka_impute.algorithms import support_kernels as grid

        if len(values) > _SAMPLE:
            values = values[np.isfinite(values)]
        distinct, counts = tally(values[spread_rows(len(values), _SAMPLE)])
        if not len(distinct):
            return cls(decimals=0 if attribute.integer else None)
        low, high = (values.min(), values.max()) if len(values) > _SAMPLE else (distinct[0], distinct[-1])
        total, zeros, commonest, lone = grid.spikes(distinct, counts)
        zero_share = zeros / total if zeros >= max(5, 2 * commonest, 0.05 * total) else 0.0
        recurring = None
        if len(distinct) <= min(_FEW, total / 4) and lone <= 0.03 * total:
            recurring = tally(values)[0].copy()

        shown = spread_rows(len(distinct), _DISTINCT)
        distinct, counts, is_date = distinct[shown], counts[shown], attribute.kind is Kind.DATE
        noise = _SINGLE if not is_date and grid.is_single(distinct, _DOUBLE) else _DOUBLE
        decimals = 0 if is_date or attribute.integer else grid.decimals_of(distinct, counts, noise)
        if not 0 <= decimals < 4 and len(distinct) >= 10:
            coarser = grid.decimals_of(distinct, counts, _PRINTED)
            if 0 <= coarser <= (decimals if decimals > 0 else 13) - 3:
                decimals, noise = coarser, _PRINTED
        multiple, offset, scale = 1.0, 0.0, 10.0**decimals
        if decimals >= 0:
            multiple, offset = grid.multiple_of(
                distinct, counts, scale, _DATE_STEPS if is_date else _NUMBER_STEPS
            )
        step, most = (decimals >= 0) * multiple / scale, 12 if noise == _DOUBLE else 5
        return cls(
            low=float(low),
            high=float(high),
            decimals=decimals if decimals >= 0 else None,
            multiple=multiple,
            offset=offset,
            digits=None if is_date else grid.digits_of(distinct, step, noise, most) or None,
            noise=noise,
            values=recurring,
            is_clock=decimals == 0 and high > 500 and not is_date and grid.shows_times(distinct, counts),
            zero_share=zero_share,
        )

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

    def is_beyond(self, values: Floats, by: float = 0) -> Mask:
        """Whether values lie outside the observed range, by more than so many times its width."""
        margin = by and by * (self.high - self.low)
        return (values < self.low - margin) | (values > self.high + margin)

    def round(self, values: Floats) -> Floats:
        """The nearest points of the grid, also outside the observed range. NaN stays."""
        if self.digits is not None:
            values = _significant(values, self.digits)
        if self.decimals is None:
            return values
        if self.is_clock:
            minutes, last = values % 100, 60 - self.step
            values = np.where(minutes > last, values - minutes + np.where(minutes < 80, last, 100), values)
        scale = 10.0**self.decimals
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


def tally(values: Floats) -> tuple[Floats, Ints]:
    """The different finite values, in order, and how often each occurs."""
    from weka_impute.algorithms.support_kernels import run_lengths

    return run_lengths(np.sort(values))


def _last_place(values: Floats, digits: int) -> Floats:
    """The power of ten of the last of so many significant digits."""
    sizes = np.where(np.isfinite(values) & (values != 0), np.abs(values), 1)
    return np.floor(np.log10(sizes)) - (digits - 1)


def _significant(values: Floats, digits: int) -> Floats:
    place = _last_place(values, digits).clip(-300, 300)
    # Powers of ten above 1 are exact, those below are not.
    up, down = 10.0 ** np.maximum(-place, 0), 10.0 ** np.maximum(place, 0)
    return np.rint(values * up / down) * down / up
