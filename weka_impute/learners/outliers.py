"""Wild cells: typing errors and missing-value codes, told from a long tail by their gap to the bulk."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weka_impute.common.recoding import is_among
from weka_impute.stored import Stored
from weka_impute.table import DAY, Floats, Ints, Kind, Mask, Table

_SAMPLE = 10_000  # cells that describe the bulk; all that lie beyond them are judged too
_GLANCE = 1000  # cells that show whether a column needs judging at all
_FEWEST = 8  # cells of a bulk that can be judged
_TAIL_LENGTHS = 10  # an exponential tail leaves such a gap once in 22,000 columns
_LEAST_FACTOR, _SURE_FACTOR = 3, 1000  # a fence's distance from the bulk's far end, over the bulk's width
_GROWTH = 100  # how many times as far a fence stands in a column that drifts
_CENTURY = 36_525 * DAY
_OPEN = np.array([[-np.inf], [np.inf], [np.nan], [np.nan]])  # the limits of a column that is not judged

# As surveys and loggers write them: 9, 97, 888, 9998, 999.9, the limits of integer types, and -200.
_NINES = [10**digits - less for digits in range(1, 13) for less in (1, 2, 3)]
_REPEATS = [int(digit * times) for digit in "678" for times in range(2, 10)]
_FRACTIONS = [float(f"{'9' * digits}.{'9' * decimals}") for digits in range(2, 8) for decimals in (1, 2, 3)]
_POSITIVE = [*_NINES, *_REPEATS, *_FRACTIONS, 2**15 - 1, 2**16 - 1, 2**31 - 1, 2**32 - 1]
_NEGATIVE = [*_POSITIVE, *range(1, 7), 9.9, 9.99, 100, 200, 900, 1000, 10_000, 2**15, 2**31]
_CODES = np.unique([*_POSITIVE, *np.negative(_NEGATIVE)])
_PLAIN_CODES = np.outer([-1, 1], [999.0, 9999, 99_999, 999_999]).ravel()
_DEFAULT_DATES = "0001 1753 1800 1899-12-30 1899-12-31 1900 1970 2099-12-31 2999-12-31 9999-12-31"
_DATE_CODES = np.array(_DEFAULT_DATES.split(), "datetime64[ms]").astype(np.float64)
_ALL_CODES = np.union1d(_CODES, _DATE_CODES)

_Far = dict[tuple[int, int], Ints]  # by side (0 is below) and column, the rows beyond a fence


@dataclass(frozen=True, eq=False)
class Fences(Stored):
    """For each column, what counts as wild. A row is judged by its own cells, so in any batch alike."""

    limits: Floats  # four rows: the lower and upper fence, and the lower and upper end of the bulk
    codes: Floats  # a row for each missing-value code, NaN where a column has fewer

    def __post_init__(self) -> None:
        if self.codes.ndim != 2 or self.limits.shape != (4, self.codes.shape[1]):
            raise ValueError("the fences do not fit the columns")

    @classmethod
    def fit(
        cls,
        table: Table,
        skipped: Collection[int] = (),
        times: Collection[int] = (),
        ranges: Floats | None = None,
    ) -> "Fences":
        """`times` are the columns that look like a time, which later rows are sure to leave behind.

        Given the `ranges`, each column's least and greatest value, those without a wild cell may stay open.
        """
        limits = _OPEN.repeat(len(table.attributes), axis=1)
        quantities = [at for at, own in enumerate(table.attributes) if own.is_quantity and at not in skipped]
        judged = np.array(quantities if len(table) >= _FEWEST else [], np.intp)
        codes: dict[int, list[float]] = {}
        with np.errstate(all="ignore"):
            if ranges is not None and len(judged):
                judged = judged[_doubtful(*_sorted_samples(table.cells, judged, _GLANCE), *ranges[judged].T)]
            samples, sizes = _sorted_samples(table.cells, judged, _SAMPLE)
            for index, sample, size in zip(judged.tolist(), samples, sizes, strict=True):
                is_date = table.attributes[index].kind is Kind.DATE
                if found := _fit_column(sample[:size], table.cells[:, index], is_date):
                    limits[:, index], codes[index] = found
            if far := _far_rows(table, limits, codes):
                _admit_groups(table, limits, codes, far)
                _admit_giants(table, limits, cls(limits.copy(), _padded(codes, limits.shape[1])), far)
            _admit_growth(table, limits, codes, times)
        return cls(limits, _padded(codes, limits.shape[1]))

    def select(self, columns: Ints | Sequence[int]) -> "Fences":
        """For these columns; -1 stands for one in which nothing is wild."""
        codes = np.hstack([self.codes, np.full((len(self.codes), 1), np.nan)])
        return Fences(np.hstack([self.limits, _OPEN])[:, columns], codes[:, columns])

    def find(self, cells: Floats, only_codes: bool = False) -> Mask:
        """Which cells are wild. A row that is extreme in several columns is a true giant, and has none."""
        if self._is_open:
            return np.zeros(cells.shape, bool, order="F")
        low, high = self._clear
        wild = (cells < low) | (cells > high)
        if wild.any():
            rows = np.flatnonzero(wild.any(axis=1))
            values = cells[rows]
            values[np.isinf(values)] = np.nan
            low, high, start, end = self.limits
            beyond = (values < low) | (values > high)
            coded = (values[:, None] == self.codes).any(axis=1)
            coded[beyond] |= is_among(values[beyond], _CODES)
            wild[rows] = coded if only_codes else coded | (beyond & ~_is_giant(values, coded, start, end))
        return wild

    @cached_property
    def _is_open(self) -> bool:
        return not (len(self.codes) or np.isfinite(self.limits[:2]).any())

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


def _is_giant(values: Floats, coded: Mask, start: Floats, end: Floats) -> Mask:
    """For each row, whether a second cell is far out too."""
    reach = np.zeros((len(values), values.shape[1] + 1))
    with np.errstate(all="ignore"):
        reach[:, 1:] = np.where(coded, 0, np.fmax(np.fmax(values - start, end - values) / (end - start), 0))
    reach.sort()
    # The cube root, since a length grows that slowly with a mass.
    return reach[:, -2:-1] >= np.maximum(1.5, np.cbrt(reach[:, -1:]))


def _sorted_samples(cells: Floats, columns: Ints, most: int) -> tuple[Floats, Ints]:
    """A row for each column, which begins with finite cells of it in rising order; and their numbers."""
    samples = np.ascontiguousarray(cells[:: len(cells) // most + 1, columns].T)
    gaps = ~np.isfinite(samples)
    np.putmask(samples, gaps, np.inf)
    samples.sort()
    return samples, samples.shape[1] - gaps.sum(axis=1)


def _doubtful(samples: Floats, sizes: Ints, low: Floats, high: Floats) -> list[int]:
    """The samples of the columns that end in a code or a jump. No other has a wild cell."""
    rows, trim = np.arange(len(samples)), np.minimum(sizes // 50 + 3, sizes // 2)
    start, end = samples[rows, trim], samples[rows, sizes - 1 - trim]
    is_close = np.maximum(high - start, end - low) < _LEAST_FACTOR * (end - start)

    def is_scale(at: int) -> bool:
        """One from 1 to 9 ends in a code, but without a jump."""
        values = samples[at, : sizes[at]]
        if not len(values) or low[at] < 0 or (values[0], values[-1]) != (low[at], high[at]):
            return False
        steps = values[1:] - values[:-1]
        return bool(steps.max(initial=0) < 2 * steps[steps > 0].min(initial=np.inf))

    suspects = np.flatnonzero(~is_close | is_among(low, _ALL_CODES) | is_among(high, _ALL_CODES))
    return [at for at in suspects.tolist() if not is_scale(at)]


def _padded(codes: dict[int, list[float]], columns: int) -> Floats:
    padded = np.full((max(map(len, codes.values()), default=0), columns), np.nan)
    for index, own in codes.items():
        padded[: len(own), index] = own
    return padded


def _fit_column(values: Floats, cells: Floats, is_date: bool) -> tuple[list[float], list[float]] | None:
    """From a sorted sample of a column, its limits and codes, unless it has too few values to judge."""
    if len(values) < _FEWEST:
        return None
    if len(cells) >= _SAMPLE:
        beyond = cells[(cells < values[0]) | (cells > values[-1])]
        beyond = np.sort(beyond[np.isfinite(beyond)])
        below = beyond.searchsorted(values[0])
        values = np.concatenate([beyond[:below], values, beyond[below:]])
    known = _DATE_CODES if is_date else _CODES
    counts = values.searchsorted(known, "right") - values.searchsorted(known)
    suspects = dict(zip(known[counts > 0].tolist(), counts[counts > 0].tolist(), strict=True))
    bulk = _without(values, suspects)
    if suspects and len(bulk) and bulk[0] == bulk[-1]:  # a column of 1 and 8
        del suspects[min(suspects, key=lambda value: abs(value - bulk[0]))]
        bulk = _without(values, suspects)
    if len(bulk) < _FEWEST or bulk[0] == bulk[-1]:
        return None
    high, low = _upper_fence(bulk), -_upper_fence(-bulk[::-1])
    if bulk[0] % 1 == 0 and (bulk == np.rint(bulk)).all():  # a count of 5 beside those of 0 and 1 is no error
        low, high = min(low, bulk[len(bulk) // 2] - 15), max(high, bulk[len(bulk) // 2] + 15)
    if is_date:  # later rows have later dates
        low, high = min(low, bulk[len(bulk) // 2] - _CENTURY), max(high, bulk[len(bulk) // 2] + _CENTURY)
    bulk = bulk[bulk.searchsorted(low) : bulk.searchsorted(high, "right")]
    sides = [(bulk, 1), (-bulk[::-1], -1)] if suspects else []
    codes = [code for side, sign in sides for code in _upper_codes(side, suspects, len(values), sign)]
    if ordinary := [value for value, count in suspects.items() if value not in codes and count > 1]:
        low, high = min(low, *ordinary), max(high, *ordinary)
    trim = len(bulk) // 100
    start, end = (bulk[trim], bulk[-1 - trim]) if bulk[trim] < bulk[-1 - trim] else (bulk[0], bulk[-1])
    return ([low, high, start, end], codes) if start < end else None


def _without(values: Floats, counts: dict[float, int]) -> Floats:
    """The sorted values but these, which rise too, and stand so many times each."""
    starts = values.searchsorted(list(counts)).tolist()
    ends = [start + count for start, count in zip(starts, counts.values(), strict=True)]
    return np.concatenate([values[start:end] for start, end in zip([0, *ends], [*starts, None], strict=True)])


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
    return np.inf if math.isnan(fence) else float(fence)


def _is_cluster(bulk: Floats, far: Floats) -> bool:
    """Different values close together, which no slipped decimal point explains. Few must be very close."""
    distinct = len(np.unique(far))
    if distinct < 3 or (distinct < 6 and far[-1] - far[0] > (far[0] - bulk[-1]) / 2):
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


def _far_rows(table: Table, limits: Floats, columns: Collection[int]) -> _Far:
    found = {
        (side, index): is_beyond(table.cells[:, index], limits[side, index]).nonzero()[0]
        for index in columns
        for side, is_beyond in enumerate([np.less, np.greater])
    }
    return {place: rows for place, rows in found.items() if len(rows) > 1}  # one may be a row of totals


def _admit_groups(table: Table, limits: Floats, codes: dict[int, list[float]], far: _Far) -> None:
    """Open a fence whose cells are most of the rows of one label: a kind or an entity that is that large."""
    nominal = np.flatnonzero(table.label_counts)
    for (side, index), rows in list(far.items()) if len(nominal) else ():
        values = table.cells[:, index]
        rows = rows[~np.isin(values[rows], codes[index])]
        labels = table.cells[np.ix_(rows, nominal)]
        for column in nominal[(labels == labels[0]).all(axis=0)] if len(rows) > 1 else ():
            members = values[table.cells[:, column] == table.cells[rows[0], column]]
            if 2 * len(rows) > np.count_nonzero(~np.isnan(members)):
                limits[side, index] = (-np.inf, np.inf)[side]
                far.pop((side, index), None)


def _admit_giants(table: Table, limits: Floats, fences: Fences, far: _Far) -> None:
    """Open a fence as far as true giants go, so that one is believed also where its other cells are gaps."""
    for (side, index), beyond in far.items():
        values = table.cells[beyond, index]
        rows = table.cells[beyond[np.isfinite(values) & ~is_among(values, _CODES)]]
        if len(rows) > 1 and 2 * len(giants := rows[~fences.find(rows)[:, index], index]) >= len(rows):
            origin = limits[3 - side, index]
            limits[side, index] = origin + (-1, 1)[side] * _LEAST_FACTOR * np.abs(giants - origin).max()


def _admit_growth(
    table: Table, limits: Floats, codes: dict[int, list[float]], times: Collection[int]
) -> None:
    """Make room for later rows in the columns that drift with a time or with the order of the rows."""
    judged = np.array([at for at in codes if table.attributes[at].kind is not Kind.DATE], np.intp)
    if not len(judged):
        return
    step = len(table) // 1000 + 1
    sample, (low, high, start, end) = table.cells[::step, judged], limits[:, judged]
    sample = np.where((sample < low) | (sample > high), np.nan, (sample - start) / (end - start))
    clocks = [np.arange(len(sample), dtype=np.float64), *(table.cells[::step, at] for at in list(times)[:4])]
    drifts = np.any([np.abs(_correlations(clock, sample)) > 0.6 for clock in clocks], axis=0)
    for index in judged[drifts & (np.count_nonzero(~np.isnan(sample), axis=0) >= 12)]:
        values, (low, high, start, end) = table.cells[:, index], limits[:, index]
        # What was wild at fit stays so.
        below = values[(values < low) & ~np.isin(values, codes[index])].max(initial=-np.inf)
        above = values[(values > high) & ~np.isin(values, codes[index])].min(initial=np.inf)
        wider = max(end - _GROWTH * (end - low), np.nextafter(below, low))
        limits[:2, index] = wider, min(start + _GROWTH * (high - start), np.nextafter(above, high))
        if index not in times:
            codes[index] += _PLAIN_CODES[(low > _PLAIN_CODES) | (high < _PLAIN_CODES)].tolist()


def _correlations(clock: Floats, cells: Floats) -> Floats:
    seen = np.isfinite(cells + clock[:, None])
    x, y, sizes = np.where(seen, clock[:, None], 0), np.where(seen, cells, 0), seen.sum(axis=0)
    x, y = ((values - values.sum(axis=0) / sizes) * seen for values in (x, y))
    return np.asarray((x * y).sum(axis=0) / np.sqrt((x * x).sum(axis=0) * (y * y).sum(axis=0)))
