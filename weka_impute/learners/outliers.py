"""Wild cells: typing errors and missing-value codes, told from a long tail by their gap to the bulk."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weka_impute.stored import Stored
from weka_impute.table import DAY, Floats, Ints, Kind, Mask, Table

_SAMPLE = 10_000  # cells that describe the bulk; all that lie beyond them are judged too
_FEWEST = 8  # cells of a bulk that can be judged
_TAIL_LENGTHS = 10  # an exponential tail leaves such a gap once in 22,000 columns
_LEAST_FACTOR, _SURE_FACTOR = 3, 1000  # a fence's distance from the bulk's far end, over the bulk's width
_CENTURY = 36_525 * DAY
_OPEN = np.array([[-np.inf], [np.inf], [np.nan], [np.nan]])  # the limits of a column that is not judged

# As surveys and loggers write them: 9, 97, 888, 9998, 999.9, the limits of integer types, and -200.
_NINES = [10**digits - less for digits in range(1, 13) for less in (1, 2, 3)]
_REPEATS = [int(digit * times) for digit in "678" for times in range(2, 10)]
_FRACTIONS = [float(f"{'9' * digits}.{'9' * decimals}") for digits in range(2, 8) for decimals in (1, 2, 3)]
_POSITIVE = [*_NINES, *_REPEATS, *_FRACTIONS, 2**15 - 1, 2**16 - 1, 2**31 - 1, 2**32 - 1]
_NEGATIVE = [*_POSITIVE, *range(1, 7), 9.9, 9.99, 100, 200, 900, 1000, 10_000, 2**15, 2**31]
_CODES = np.unique([*_POSITIVE, *np.negative(_NEGATIVE)])
_DATE_CODES = np.array(
    [
        "0001",
        "1753",
        "1800",
        "1899-12-30",
        "1899-12-31",
        "1900",
        "1970",
        "2099-12-31",
        "2999-12-31",
        "9999-12-31",
    ],
    "datetime64[ms]",
).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Fences(Stored):
    """For each column, what counts as wild. A row is judged by its own cells, so in any batch alike."""

    limits: Floats  # four rows: the lower and upper fence, and the lower and upper end of the bulk
    codes: Floats  # a row for each missing-value code, NaN where a column has fewer

    def __post_init__(self) -> None:
        if self.codes.ndim != 2 or self.limits.shape != (4, self.codes.shape[1]):
            raise ValueError("the fences do not fit the columns")

    @classmethod
    def fit(cls, table: Table, skipped: Collection[int] = ()) -> "Fences":
        limits = np.tile(_OPEN, len(table.attributes))
        codes: dict[int, list[float]] = {}
        for index, attribute in enumerate(table.attributes):
            if attribute.is_quantity and index not in skipped:
                with np.errstate(all="ignore"):
                    found = _fit_column(table.cells[:, index], attribute.kind is Kind.DATE)
                if found:
                    limits[:, index], codes[index] = found
        padded = np.full((max(map(len, codes.values()), default=0), limits.shape[1]), np.nan)
        for index, own in codes.items():
            padded[: len(own), index] = own
        _admit_groups(table, limits, padded)
        return cls(limits, padded)

    def select(self, columns: Ints | Sequence[int]) -> "Fences":
        """For these columns; -1 stands for one in which nothing is wild."""
        codes = np.pad(self.codes, ((0, 0), (0, 1)), constant_values=np.nan)
        return Fences(np.hstack([self.limits, _OPEN])[:, columns], codes[:, columns])

    def find(self, cells: Floats) -> Mask:
        """Which cells are wild. A row that is extreme in several columns is a true giant, and has none."""
        low, high = self._clear
        wild = (cells < low) | (cells > high)
        rows = np.flatnonzero(wild.any(axis=1)) if wild.any() else ()
        if len(rows):
            values = np.where(np.isinf(cells[rows]), np.nan, cells[rows])
            low, high, start, end = self.limits
            beyond = (values < low) | (values > high)
            coded = (values[:, None] == self.codes).any(axis=1) | (beyond & np.isin(values, _CODES))
            with np.errstate(all="ignore"):
                reach = np.where(
                    coded, 0, np.nan_to_num(np.fmax(values - start, end - values) / (end - start))
                )
            second, first = np.sort(np.pad(reach, ((0, 0), (1, 0))), axis=1)[:, -2:].T
            # The cube root, since a length grows that slowly with a mass.
            giant = second >= np.maximum(1.5, np.cbrt(first))
            wild[rows] = coded | (beyond & ~giant[:, None])
        return wild

    @cached_property
    def _clear(self) -> tuple[Floats, Floats]:
        """The limits between which no cell needs a closer look."""
        low, high, start, end = self.limits
        below = np.where(self.codes < start, np.nextafter(self.codes, np.inf), -np.inf)
        above = np.where(self.codes > end, np.nextafter(self.codes, -np.inf), np.inf)
        return np.vstack([low, below]).max(axis=0), np.vstack([high, above]).min(axis=0)


def wild_cells(table: Table) -> Mask:
    """The cells that look like typing errors or missing-value codes.

    >>> from weka_impute.table import Attribute
    >>> ages = np.array([[*range(20, 60), 450, 999, 999]]).T
    >>> ages[wild_cells(Table(ages, (Attribute("age"),)))].tolist()
    [450, 999, 999]
    """
    return Fences.fit(table).find(table.cells)


def _fit_column(cells: Floats, is_date: bool) -> tuple[list[float], list[float]] | None:
    """The column's limits and codes, or None if it has too few different values to judge."""
    values = cells[:: len(cells) // _SAMPLE + 1]
    values = np.sort(values[np.isfinite(values)])
    if len(values) < _FEWEST:
        return None
    if len(cells) >= _SAMPLE:
        beyond = cells[(cells < values[0]) | (cells > values[-1])]
        values = np.sort(np.append(values, beyond[np.isfinite(beyond)]))
    known = _DATE_CODES if is_date else _CODES
    counts = values.searchsorted(known, "right") - values.searchsorted(known)
    suspects = dict(zip(known[counts > 0].tolist(), counts[counts > 0].tolist(), strict=True))
    bulk = values[~np.isin(values, list(suspects))] if suspects else values
    if suspects and len(bulk) and bulk[0] == bulk[-1]:  # a column of 1 and 8
        del suspects[min(suspects, key=lambda value: abs(value - bulk[0]))]
        bulk = values[~np.isin(values, list(suspects))]
    if len(bulk) < _FEWEST or bulk[0] == bulk[-1]:
        return None
    high, low = _upper_fence(bulk), -_upper_fence(-bulk[::-1])
    if (
        bulk[0] % 1 == 0 and (bulk == np.round(bulk)).all()
    ):  # a count of 5 beside those of 0 and 1 is no error
        low, high = min(low, bulk[len(bulk) // 2] - 15), max(high, bulk[len(bulk) // 2] + 15)
    if is_date:  # later rows have later dates
        low, high = min(low, bulk[len(bulk) // 2] - _CENTURY), max(high, bulk[len(bulk) // 2] + _CENTURY)
    bulk = bulk[(bulk >= low) & (bulk <= high)]
    sides = [(bulk, 1), (-bulk[::-1], -1)] if suspects else []
    codes = [code for side, sign in sides for code in _upper_codes(side, suspects, len(values), sign)]
    if ordinary := [value for value, count in suspects.items() if value not in codes and count > 1]:
        low, high = min(low, *ordinary), max(high, *ordinary)
    trim = len(bulk) // 100
    start, end = bulk[[trim, -1 - trim]] if bulk[trim] < bulk[-1 - trim] else bulk[[0, -1]]
    return ([low, high, start, end], codes) if start < end else None


def _tail(bulk: Floats) -> tuple[float, float]:
    """An origin at the far end of the sorted values, and the mean excess of their upper tail.

    The excess is in logarithms of the distance from the origin. On that scale even a power law thins out
    exponentially, and a bell curve's tail is short. It is infinite if too few values tell.
    """
    origin = bulk[len(bulk) // 100]
    above = bulk[bulk.searchsorted(origin, "right") :]  # so without the zeros of a mostly-zero column
    if len(above) < _FEWEST - 2:
        return origin, np.inf
    top = np.log(above[-max(len(above) // 10, min(6, len(above) // 2 + 1)) :] - origin)
    return origin, max(part[1:].sum() / (len(part) - 1) - part[0] for part in (top, top[-6:]))


def _upper_fence(values: Floats) -> float:
    """The fence above the first wide gap among the largest of the sorted values."""
    most = max(len(values) // 100, 1 + (len(values) >= 20) + (len(values) >= 60))
    top = values[-most - 1 :] - values[len(values) // 100]
    for size in [*(len(values) - most + np.flatnonzero(top[1:] > _LEAST_FACTOR * top[:-1])), len(values)]:
        origin, excess = _tail(values[:size])
        factor = np.exp(_TAIL_LENGTHS * excess)
        factor = max(_LEAST_FACTOR, min(factor, _SURE_FACTOR) if excess < 1 else factor)
        fence = origin + factor * (values[size - 1] - origin)
        if size == len(values) or (values[size] > fence and not _is_cluster(values[:size], values[size:])):
            break
    return np.inf if np.isnan(fence) else float(fence)


def _is_cluster(bulk: Floats, far: Floats) -> bool:
    """Many different values close together, which no slipped decimal point explains."""
    if len(np.unique(far)) < 6:
        return False
    low, middle, high = np.quantile(far, [0.25, 0.5, 0.75])
    shift = np.log10(middle / bulk[len(bulk) // 2])
    slipped = round(shift) != 0 and abs(shift - round(shift)) < 0.15 if np.isfinite(shift) else False
    return high - low < middle - bulk[-1] and not slipped


def _upper_codes(bulk: Floats, suspects: dict[float, int], cells: int, sign: int) -> list[float]:
    """The first suspect that stands apart above the sorted bulk, and those beyond it.

    With a `sign` of -1 the bulk is mirrored, so these are the codes below the real one.
    """
    above = sorted((sign * value, count) for value, count in suspects.items() if sign * value > bulk[-1])
    for place, (value, count) in enumerate(above):
        # 7, 8 and 9 or 97, 98 and 99 come together.
        together = sum(number for other, number in above[place:] if other - value <= 2 * (value >= 7))
        if _stands_apart(bulk, value, together, together / cells, sign):
            return [sign * other for other, _ in above[place:]]
        if count > 1 or value - bulk[-1] < bulk[-1] - bulk[0]:
            bulk = np.append(bulk, [value] * count)
    return []


def _stands_apart(bulk: Floats, value: float, count: int, share: float, sign: int) -> bool:
    distinct, counts = np.unique(bulk, return_counts=True)
    if len(distinct) < 2 or (share > 0.3 and abs(value) < 97):
        return False
    gap, width, steps = value - bulk[-1], bulk[-1] - bulk[0], np.diff(distinct[-6:])
    if sign < 0 and bulk[-1] <= 0 < value and value == round(value):  # negative, in a column that never is
        apart = gap >= 3 * np.median(steps) or count >= 3 * np.median(counts[-5:])
        if (count >= 3 and len(distinct) >= 20 and width >= 20 and apart) or (value >= 99 and count > 1):
            return True
    towers = count >= 5 * counts[-5:].max() and gap >= max(width / 5, 2 * steps.min())
    if (abs(value) >= 999 and gap > 10 * width) or (abs(value) >= 97 and towers):
        return True
    if abs(value) < 9 and min(sign * bulk[[0, -1]]) < 0:  # -1 is an ordinary bound
        return False
    origin, excess = _tail(bulk)
    unlikely = min(count, 4) * np.log((value - origin) / (bulk[-1] - origin)) > _TAIL_LENGTHS / 2 * excess
    spike = count >= 3 and (gap >= 0.75 * width or (gap >= 0.1 * width and count >= counts[-3:].mean()))
    return bool(unlikely and gap >= 3 * steps.max() and (spike or gap > 2 * width))


def _admit_groups(table: Table, limits: Floats, codes: Floats) -> None:
    """Open a fence whose cells are most of the rows of one label: a kind or an entity that is that large."""
    nominal = np.flatnonzero(table.label_counts)
    for index in np.flatnonzero(np.isfinite(limits[:2]).any(axis=0)) if len(nominal) else ():
        values = table.cells[:, index]
        for side, beyond in enumerate([values < limits[0, index], values > limits[1, index]]):
            rows = np.flatnonzero(beyond)
            rows = rows[~np.isin(values[rows], codes[:, index])]
            labels = table.cells[np.ix_(rows, nominal)]
            for column in nominal[(labels == labels[0]).all(axis=0)] if len(rows) > 1 else ():
                members = values[table.cells[:, column] == table.cells[rows[0], column]]
                if 2 * len(rows) > np.count_nonzero(~np.isnan(members)):
                    limits[side, index] = (-np.inf, np.inf)[side]
