"""What a column's own values say about its model: its categories, spikes, scale and natural bounds."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from weka_impute.algorithms.draws.sampling import Uniforms
from weka_impute.algorithms.support import Support
from weka_impute.table import Attribute, Floats, Kind, Mask

_MOST_LEVELS = 10  # a column of so few recurring numbers is ordinal
_MOST_SPIKES = 3
_SPIKE_SHARE = 0.05
_CEILINGS = (1, 100, 255)  # of shares, percentages and bytes


@dataclass(frozen=True)
class BoxCox:
    """A power of the values, or with `power` 0 their logarithm, standardised."""

    power: float
    unit: float  # the values are divided by it first, so that no square overflows
    shift: float
    centre: float = 0.0
    scale: float = 1.0

    @classmethod
    def fit(cls, values: Floats, power: float = 1.0) -> Self:
        unit = float(np.abs(values).max()) or 1.0
        shift = values[values > 0].min() / unit / 2 if power != 1 and values.min() <= 0 else 0.0
        powers = cls(power, unit, shift)(values)
        return cls(power, unit, shift, powers.mean(), powers.std() or 1.0)

    def __call__(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            values = values / self.unit + self.shift
            if self.power != 1:
                values = np.maximum(values, self.shift or 1e-300)
                values = values**self.power if self.power else np.log(values)
            # A new row may lie absurdly far out, and its products must stay finite.
            return np.minimum(np.maximum((values - self.centre) / self.scale, -1e6), 1e6)

    def inverse(self, scores: Floats) -> Floats:
        values = scores * self.scale + self.centre
        with np.errstate(over="ignore"):
            if self.power != 1:
                values = np.maximum(values, 0) ** (1 / self.power) if self.power else np.exp(values)
            return (values - self.shift) * self.unit

    def log_slope(self, values: Floats) -> float:
        """The mean logarithm of the derivative, without which likelihoods on two scales do not compare."""
        bend = (self.power - 1) * np.log(values / self.unit + self.shift).mean() if self.power != 1 else 0
        return float(bend + np.log((self.power or 1) / self.scale) - np.log(self.unit))


@dataclass(frozen=True, eq=False)
class Margin:
    """A column is categorical, with `levels`, or continuous apart from any `spikes`."""

    support: Support
    scale: BoxCox  # on which it is least skewed
    levels: Floats | None = None
    ordered: bool = True
    spikes: Floats = field(default_factory=lambda: np.empty(0))
    floor: float = -np.inf  # natural bounds of the continuous part
    ceiling: float = np.inf
    amounts: bool = False  # the continuous part is never negative, and comes near enough to 0 for a power

    @classmethod
    def of(cls, values: Floats, attribute: Attribute, model: str | None = None) -> Self:
        """From a column's observed values, and the model that the user asked for, if any."""
        support = Support.of(values, attribute)
        distinct, counts = np.unique(values, return_counts=True)
        few = len(distinct) <= 2 or (support.values is not None and len(distinct) <= _MOST_LEVELS)
        if model in ("logistic", "ordinal") or attribute.is_nominal or (few and model in (None, "forest")):
            ordered = model != "logistic" and (
                attribute.ordered or attribute.is_quantity or model == "ordinal"
            )
            return cls(support, BoxCox.fit(values), distinct, ordered)
        spiked = np.zeros(len(distinct), bool) if model == "normal" else _spikes(counts)
        if model == "two-part" and len(distinct) > 2:
            spiked[counts.argmax()] |= not spiked.any()
        if model == "pmm":
            return cls(replace(support, values=distinct, decimals=None), BoxCox.fit(values))
        rest = values[~np.isin(values, distinct[spiked])] if spiked.any() else values
        low, high = rest.min(), rest.max()
        floor, ceiling = (low, high) if attribute.kind is Kind.DATE else _bounds(distinct, counts, support)
        floor, ceiling = low if spiked[0] else floor, high if spiked[-1] else ceiling
        amounts = bool(attribute.kind is Kind.NUMERIC and 0 <= low < high / 2)
        scale = BoxCox.fit(rest)
        if amounts and (skew := _skewness(scale(rest))) > 1:
            logarithm = BoxCox.fit(rest, 0)
            scale = logarithm if abs(_skewness(logarithm(rest))) < skew / 2 else scale
        return cls(support, scale, None, True, distinct[spiked], floor, ceiling, amounts)

    @property
    def n_levels(self) -> int:
        return 0 if self.levels is None else len(self.levels)

    def scores(self, values: Floats) -> Floats:
        """The values on the column's scale, where a spike at 0 is not infinitely far from the rest."""
        return self.scale(values if self.scale.power else np.maximum(values, self.floor))

    def legal(self, values: Floats) -> Floats:
        """The nearest values that the column, or its continuous part, may take."""
        if self.levels is not None:
            return self.levels[np.searchsorted(self.levels[:-1] / 2 + self.levels[1:] / 2, values)]
        support = self.support
        # Whole numbers that fill their range may go beyond it; a few doses may not.
        dense = support.values is None or 0.8 * (support.high - support.low) < support.step * len(
            support.values
        )
        return (support.round(values) if dense else support.snap(values)).clip(self.floor, self.ceiling)

    def widened(self, ranges: float) -> tuple[float, float]:
        """The observed range, with so many times its length added at each end."""
        low, high = self.support.low, self.support.high
        return max(low - ranges * high + ranges * low, -1e308), min(
            high + ranges * high - ranges * low, 1e308
        )

    def shifted(self, values: Floats, delta: float, uniforms: Uniforms) -> Floats:
        """Rounded at random, so that a shift of less than the column's step still moves its mean."""
        support = self.support
        moved = support.round(values + delta + support.step * (uniforms() - 0.5))
        if self.levels is not None:
            return self.legal(moved)
        return moved.clip(min(self.floor, support.low), max(self.ceiling, support.high))


def _spikes(counts: np.ndarray) -> Mask:
    """The common values that end the range or tower over their neighbours. Two others always remain."""
    padded = np.concatenate([[0], counts, [0]])
    neighbours = np.maximum(padded[:-2], padded[2:])
    # Rounding makes ties all along the range, so a spike must also stand out from the other common values.
    common = np.sort(counts)[-min(len(counts), _MOST_SPIKES + 2)]
    towering = counts >= 3 * np.maximum(neighbours, common)
    towering[[0, -1]] = (counts >= neighbours)[[0, -1]]
    spiked = towering & (counts >= max(8, _SPIKE_SHARE * counts.sum()))
    found = np.flatnonzero(spiked)
    spiked[found[np.argsort(-counts[found], kind="stable")][min(_MOST_SPIKES, len(counts) - 2) :]] = False
    return spiked


def _bounds(distinct: Floats, counts: np.ndarray, support: Support) -> tuple[float, float]:
    """A sign that never changes, the top of a share, and an end of the range at which values pile up."""
    low, high = float(distinct[0]), float(distinct[-1])
    floor, ceiling = -np.inf, np.inf
    if low >= 0:
        floor = min(low, support.step or low / 10)
        ceiling = next((top for top in _CEILINGS if high <= top and (top < 255 or support.is_whole)), np.inf)
    elif high <= 0:
        ceiling = max(high, -support.step or high / 10)
    pile = max(3, 0.01 * counts.sum())
    return (
        low if counts[0] >= max(pile, counts[1]) else floor,
        high if counts[-1] >= max(pile, counts[-2]) else ceiling,
    )


def _skewness(scores: Floats) -> float:
    return float((scores * scores) @ scores / len(scores))
