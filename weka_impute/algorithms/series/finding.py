"""Finds a table's time and group, in any order of rows.

Any column that is related to others tells something about them, so two kinds of evidence are needed. The
column must have the form of a key: it is a date, say, or no entity has one of its values twice. And the rows
that it makes neighbours must be more alike than chance, or a smooth curve, explains.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from weka_impute.algorithms.series.keys import (
    DATE_PARTS,
    Keys,
    Names,
    Places,
    date_part,
    label_numbers,
    names_a_time,
    order_rows,
    words_of,
)
from weka_impute.algorithms.series.likeness import (
    detrended,
    group_means,
    pooled_variance,
    rank_scores,
    semivariances,
    serial_test,
)
from weka_impute.algorithms.support import spread_rows, tally
from weka_impute.learners.repeats import all_cells, row_hashes
from weka_impute.table import Attribute, Floats, Ints, Kind, Table

_GROUP_WORDS = {"id", "key", "code", "no", "nr", "num", "number", "group", "cluster", "subject", "patient"}
_GROUP_WORDS |= {"school", "site", "store", "firm", "unit", "station", "sensor", "device", "user", "zip"}
_SAMPLE, _TESTED_ROWS, _STRETCHES = 20_000, 6000, 20
_CANDIDATES, _PAIRS, _RESPONSES = 8, 10, 32
_FEWEST_ROWS = 12
# Where a named time lays the rows out, so few rows will do; so many cannot disprove it; so many show little.
_FEWEST_LAID_OUT, _TINY, _SMALL = 6, 16, 40
_MANY = 15  # groups; fewer are told apart as labels
_SIGNIFICANT = 4.2  # standard errors
_SEASONS = 4, 7, 12, 24  # in steps
_MORE_GROUPS = 2
_FEW_GROUPS, _LARGE_GROUP, _WIDE = 40, 500, 200


class Found(NamedTuple):
    keys: Keys
    clusters: tuple[Keys, ...]  # further columns with many labels whose rows are alike

    def worth_panels(self, table: Table) -> "Found":
        """Without the groups that are few enough to be plain labels, in a long or wide table without a time.

        There a panel costs most.
        """
        if self.keys.time or not self.keys:
            return self
        counts = dict(zip(table.names, table.label_counts.tolist(), strict=True))
        most = _FEW_GROUPS if len(table.names) >= _WIDE else min(_FEW_GROUPS, len(table) // _LARGE_GROUP)
        kept = [keys for keys in (self.keys, *self.clusters) if not 0 < counts.get(keys.group[0], 0) <= most]
        return Found(kept[0] if kept else Keys(), tuple(kept[1:]))


def find_keys(
    table: Table, time: Names | None = None, group: Names | None = None, eager: bool = False
) -> Found:
    """The keys that are not given. An empty tuple says that there is none.

    If `eager`, less evidence will do for a group, and none for a column that has the look of a key.
    """
    if len(table) < _FEWEST_LAID_OUT:
        return Found(Keys(time or (), group or ()), ())
    search = _Search(table)
    keys = search.series(time, group) if time != () else None
    clusters = search.clusters(keys or Keys(group=group or ())) if group != () else []
    if keys is None:
        keys = Keys(time or (), group or (clusters.pop(0).group if clusters else ()))
    if eager and group is None and not keys.group:
        keys = replace(keys, group=search.likely_group())
    return Found(keys, tuple(clusters[:_MORE_GROUPS]))


@dataclass(frozen=True, eq=False)
class _Candidate:
    names: Names
    values: Floats  # in a sample of distinct rows
    is_label: bool = False
    is_date: bool = False
    is_named: bool = False  # its name, or its place in the index, says that it is a key

    @cached_property
    def _distinct(self) -> tuple[Floats, Ints]:
        return tally(self.values)

    @property
    def counts(self) -> Ints:
        return self._distinct[1]

    @cached_property
    def gap_share(self) -> float:
        return np.count_nonzero(np.isnan(self.values)) / len(self.values)

    @cached_property
    def commonest(self) -> int:
        return int(self.counts.max(initial=0))

    @cached_property
    def successions(self) -> tuple[Ints, Ints]:
        """Rows, and for each the next one in the table that has its value."""
        order = np.argsort(self.values, kind="stable")
        same = self.values[order[1:]] == self.values[order[:-1]]
        return order[:-1][same], order[1:][same]

    @cached_property
    def is_regular(self) -> bool:
        """Whether most values lie one and the same step apart."""
        steps = np.diff(self._distinct[0])
        return len(steps) > 1 and (np.abs(steps / np.median(steps) - 1) < 0.11).mean() > 0.7

    @property
    def is_measure(self) -> bool:
        """Whether values that lie close are about as common, or one is far commoner. Codes are not so."""
        sizes = np.log(self.counts) - np.log(self.counts).mean()
        is_smooth = sizes.std() > 0.2 and sizes[1:] @ sizes[:-1] > 0.25 * (sizes @ sizes)
        return bool(is_smooth or self.counts.max() > 0.2 * self.counts.sum())

    @property
    def rank(self) -> tuple[bool, bool, float]:
        return not self.is_date, not self.is_named, round(self.gap_share, 1)


class _Search:
    def __init__(self, table: Table) -> None:
        self._table = table
        rows = np.arange(len(table))[spread_rows(len(table), _SAMPLE)]
        sample = table.take(rows)
        self._rows = rows[np.sort(np.unique(row_hashes(all_cells(sample)), return_index=True)[1])]
        self._is_original = np.ones(len(table), bool)  # a copy of a row is like it, whatever the key
        self._is_original[rows] = False
        self._is_original[self._rows] = True
        self._sample = table.take(self._rows)
        self._levels = () if table.index is None else table.index.names
        self._columns: dict[str, tuple[Attribute, Floats]] = {}
        for part in filter(None, (self._sample.index, self._sample)):
            for attribute, values in zip(part.attributes, part.cells.T, strict=True):
                self._columns.setdefault(attribute.name, (attribute, values))

    def series(self, time: Names | None, group: Names | None) -> Keys | None:
        """The time, with the group inside which it orders the rows, that makes neighbours most alike."""
        best, least = None, -np.inf if time else 0.0
        pairs = [
            (when, who, is_sure)
            for when in (self._times() if time is None else [self._given_time(time)])
            for who, is_sure in self._entities(when, group, bool(time))
        ]
        # Where the layout alone says nothing, only the likeliest columns are tried.
        likeliest = [(), *(who.names for who in self._groups[:3]), *(who.names for who in self._groups[-3:])]
        pairs = [pair for pair in pairs if pair[2] or pair[1] in likeliest or group]
        for when, who, is_sure in sorted(pairs, key=lambda pair: not pair[2])[:_PAIRS]:
            keys = Keys(when.names, who)
            is_laid_out, rows = bool(is_sure and (when.is_date or when.is_named)), len(self._table)
            is_panel = is_laid_out and bool(who)
            likeness, significance = self._serial_likeness(keys, is_sure or bool(time), is_panel)
            is_shown = significance > (2.5 if is_laid_out and rows <= _SMALL else _SIGNIFICANT)
            if is_panel and not is_shown:  # the rows of one moment may be alike
                together = self._cluster_likeness(replace(when, is_named=True), 0.03)
                likeness, is_shown = likeness + together, together > 0
            if is_laid_out and rows <= _TINY:
                likeness, is_shown = max(likeness, 0.01), True
            score = likeness * (1 + 0.1 * when.is_date + 0.2 * when.is_named + 0.1 * is_sure)
            if score > least and (time or is_shown):
                best, least = keys, 1.05 * score + 0.02
        return best

    def clusters(self, keys: Keys) -> list[Keys]:
        """The other columns that gather like rows, the best first."""
        scores = {}
        for who in self._groups:
            if len(who.counts) >= _MANY and not set(who.names) & {*keys.time, *keys.group}:
                is_key = who.is_label or who.is_named
                if not is_key and who.is_measure:
                    continue
                likeness = self._cluster_likeness(who, 0.03 if is_key else 0.06)
                if likeness and not self._follows(keys.group, who):
                    scores[who] = likeness
        found: list[_Candidate] = []
        for who in sorted(scores, key=lambda who: -scores[who]):
            # A number that is no key, such as a school's size, may gather the same rows as the key.
            is_further = bool(found or keys)
            if who.is_label or who.is_named or not is_further:
                found += [who] * (not any(self._follows(other.names, who) for other in found))
        return [Keys(group=who.names) for who in found]

    def likely_group(self) -> Names:
        """It may be the time too: rows of one moment form a cluster."""
        bar = 1.3 + np.sqrt(np.log(max(len(self._table.names) * len(self._groups), 1)))
        for who in self._groups:
            looks_so = who.is_named or (who.is_label and len(who.counts) > 32)
            if len(who.counts) >= _MANY // 2 + 3 * (not looks_so):
                may_be = not (who.is_label or who.is_measure)
                if looks_so or (may_be and self._cluster_likeness(who, 0.02, bar)):
                    return who.names
        return ()

    # The form of a key.

    @cached_property
    def _groups(self) -> list[_Candidate]:
        found = []
        for name, (attribute, values) in self._columns.items():
            seen = values[~np.isnan(values)]
            is_whole = attribute.kind is not Kind.DATE and (seen == np.rint(seen)).all()
            if is_whole and len(seen) > len(values) / 2:
                is_named = name in self._levels or bool(_GROUP_WORDS.intersection(words_of(name)))
                who = _Candidate((name,), values, attribute.is_nominal, is_named=is_named)
                recurs = len(who.counts) <= 0.75 * len(seen) or len(self._table) > _SAMPLE
                if recurs and len(who.counts) > 1 and who.commonest < 0.8 * len(seen):
                    found.append(who)
        found.sort(key=lambda who: (len(who.counts) < _MANY, not (who.is_label or who.is_named), who.rank))
        few = [who for who in found if len(who.counts) < _MANY]
        return [who for who in found if len(who.counts) >= _MANY][:_CANDIDATES] + few[:_CANDIDATES]

    def _times(self) -> list[_Candidate]:
        found = []
        for name, (attribute, values) in self._columns.items():
            words, is_named = words_of(name), names_a_time(name)
            if attribute.is_nominal:
                if not (is_named and (attribute.ordered or label_numbers(attribute) is not None)):
                    continue
                values = self._values(Keys((name,)))
            is_code = not is_named and _GROUP_WORDS.intersection(words) and attribute.kind is not Kind.DATE
            is_named = is_named or name in self._levels
            when = _Candidate((name,), values, False, attribute.kind is Kind.DATE, is_named)
            if when.gap_share < 0.5 and not is_code:
                found.append(when)
        parts = {
            part: when.names[0]
            for when in found
            if (part := date_part(when.names[0])) and np.nanmax(when.values) <= DATE_PARTS[part][0]
        }
        for coarse, fine in (("quarter", "month"), ("week", "day"), ("week", "month")):
            parts = {part: name for part, name in parts.items() if part != coarse or fine not in parts}
        if len(parts) > 1:
            names = tuple(parts[part] for part in DATE_PARTS if part in parts)
            # The day alone orders nothing where there are months.
            found = [when for when in found if when.names[0] not in names[1:]] + [self._given_time(names)]
        return sorted(found, key=lambda when: when.rank)[:_CANDIDATES]

    def _given_time(self, names: Names) -> _Candidate:
        keys = Keys(names)
        return _Candidate(names, self._values(keys), is_date=keys.is_dated(self._table), is_named=True)

    def _values(self, keys: Keys) -> Floats:
        entities, times = keys.places(self._sample)
        return entities if times is None else times

    def _entities(self, when: _Candidate, group: Names | None, is_given: bool) -> list[tuple[Names, bool]]:
        """The groups inside which this may be the time, and whether the rows are surely laid out so."""
        if len(when.counts) < 3:
            return [(group or (), False)] * is_given
        is_said = when.is_date or when.is_named
        is_distinct = len(when.counts) >= 0.9 * when.counts.sum()
        is_clock = is_distinct and (when.names[0] in self._levels or self._whole(when).is_regular)
        is_listed = not (np.diff(when.values[~np.isnan(when.values)] / 2) < 0).any()
        is_possible = is_given or when.is_date or is_clock or (is_distinct and (is_said or is_listed))
        alone: list[tuple[Names, bool]] = [((), is_clock)] if is_possible else []
        if group == ():
            return alone
        if group:
            fit = self._panel_fit(when, _Candidate(group, self._values(Keys(group=group)), is_named=True))
            return [(group, bool(fit))] * (is_given or fit is not None)
        others = [who for who in self._groups if not set(who.names) & set(when.names)]
        fits = {who.names: self._panel_fit(when, who) for who in others}
        if is_said and not is_distinct and not any(fits.values()):
            for first, second in combinations(sorted(others, key=lambda who: not who.is_label)[:6], 2):
                names = first.names + second.names
                fits[names] = (
                    self._panel_fit(when, _Candidate(names, self._values(Keys(group=names)))) or None
                )
        if is_said and not is_distinct and any(fits.values()):
            alone = []  # which would take all entities for one
        return alone + [(names, fit) for names, fit in fits.items() if fit is not None]

    def _whole(self, when: _Candidate) -> _Candidate:
        """With the values of all rows, since a sample of even steps is uneven."""
        is_sampled = len(self._table) > _SAMPLE and (
            when.is_date or when.is_named or not (when.values % 1 > 0).any()
        )
        times = Keys(when.names).places(self._table).times if is_sampled else None
        return when if times is None else replace(when, values=times)

    def _panel_fit(self, when: _Candidate, who: _Candidate) -> bool | None:
        """True if entities avoid repeating a time, False if the time may still order them, and else None."""
        if who.commonest > 1.2 * len(when.counts) or when.commonest > 2 * len(who.counts):
            return None
        if not (when.is_date or when.is_named or when.is_regular):  # so only the rows' order can speak for it
            earlier, later = who.successions
            if np.count_nonzero(when.values[later] < when.values[earlier]) > 0.1 * len(later):
                return None
        order = order_rows(Places(who.values, when.values))
        together = np.diff(who.values[order]) == 0
        repeats = np.count_nonzero(together & (np.diff(when.values[order]) == 0))
        if repeats > 0.1 * len(order) or len(order) < _FEWEST_LAID_OUT:
            return None
        by_chance = len(order) ** 2 / 2 * _collision(who.counts) * _collision(when.counts)
        rises = np.diff(order)[together] > 0
        is_sorted = (np.diff(when.values[np.sort(order)]) >= 0).all()
        is_listed = len(rises) >= _FEWEST_ROWS and rises.mean() > 0.98 and not is_sorted
        is_likely = when.is_date or when.is_named or is_listed
        is_grid = is_likely and not repeats and len(order) >= 0.95 * len(who.counts) * len(when.counts)
        if is_grid or (by_chance >= 8 and repeats <= 0.15 * by_chance and (is_likely or when.is_regular)):
            return True
        is_key = (
            who.is_label or who.is_named or is_listed or (len(who.counts) >= _MANY and not who.is_measure)
        )
        return False if is_likely and is_key else None

    def _follows(self, group: Names, who: _Candidate) -> bool:
        """Whether the group settles this column, which then gathers no other rows."""
        if not group:
            return False
        entities = self._values(Keys(group=group))
        order = order_rows(Places(entities, who.values))
        together = np.diff(entities[order]) == 0
        return bool((np.diff(who.values[order])[together] != 0).sum() <= 0.01 * together.sum())

    # The likeness of neighbours.

    def _neighbours(self, keys: Keys) -> tuple[Ints, Floats | None, Floats, Floats]:
        """Stretches of rows in order: their entities from 0 up, times, other columns, and their ranks."""
        entities, times = places = keys.places(self._table)
        order = order_rows(places)
        order = order[self._is_original[order]]
        if len(order) > _TESTED_ROWS:
            length = _TESTED_ROWS // _STRETCHES
            starts = np.linspace(0, len(order) - length, _STRETCHES).astype(np.intp)
            order = order[(starts[:, None] + np.arange(length)).ravel()]
        columns = [
            at
            for at, attribute in enumerate(self._table.attributes)
            if attribute.name not in (*keys.time, *keys.group)
            and not (keys.time and (attribute.kind is Kind.DATE or date_part(attribute.name)))
        ]
        columns = columns[:: len(columns) // _RESPONSES + 1]
        cells = self._table.cells[np.ix_(order, np.array(columns, np.intp))]
        scores = np.empty(cells.shape)
        for place, at in enumerate(columns):
            scores[:, place] = rank_scores(cells[:, place], bool(self._table.label_counts[at]))
        codes = np.unique(entities[order], return_inverse=True)[1]
        return codes, None if times is None else times[order], cells, scores

    def _serial_likeness(self, keys: Keys, trend_counts: bool, level_counts: bool) -> tuple[float, float]:
        """The variance that an earlier row explains, summed over columns, and its significance.

        If an entity's `level_counts`, a panel is found also where it is too short to show any course.
        """
        codes, times, cells, scores = self._neighbours(keys)
        if len(codes) < _FEWEST_ROWS or not scores.size or times is None:
            return 0.0, 0.0
        semivariance, pairs = semivariances(codes, scores, 1)
        explained = 1 - semivariance
        if trend_counts:
            tests = [serial_test(codes, scores, lag) for lag in (1, *_SEASONS)]
            tests += [-np.log(semivariance.clip(0.01)) * np.sqrt(pairs) * (explained > 0.3)] * level_counts
            for lag, z in zip(_SEASONS, tests[1:], strict=False):
                if (seasonal := z > _SIGNIFICANT).any():
                    explained = np.maximum(explained, (1 - semivariances(codes, scores, lag)[0]) * seasonal)
        else:
            # Ranks hide how a meter rises unevenly. An age rises in steps, which no curve takes away.
            ranks = np.where(np.isnan(scores), 0, rank_scores(times, False)[:, None])
            rises = np.abs(np.nansum(scores * ranks, axis=0)) > 0.97 * np.square(ranks).sum(axis=0)
            is_stepped = (np.diff(cells, axis=0) == 0).sum(axis=0) > 0.2 * (~np.isnan(cells)).sum(axis=0)
            is_stepped |= bool(keys.group)  # what rises alike in all entities is the time in another unit
            values = np.where(rises, cells / (np.fmax.reduce(np.abs(cells), initial=1e-300)), scores)
            means = group_means(codes, values)[0][codes]
            curved = serial_test(codes, detrended(values - means, times), 1)
            ranked = serial_test(codes, detrended(values - means, rank_scores(times, False)), 1)
            curved = np.minimum(curved, ranked)
            tests = [np.minimum(serial_test(codes, scores, 1), curved) * ~(rises & is_stepped)]
        significance = max(max(z.max(), z.sum() / np.sqrt(len(z)) / 2) for z in tests)
        return float(np.maximum(explained, 0).sum()) * self._known_share(keys), significance

    def _cluster_likeness(self, who: _Candidate, least: float, significant: float = _SIGNIFICANT) -> float:
        """The variance between groups, summed over columns where it is significant and at least so much.

        Each group is compared with the next in order, so a smooth effect of a number does not count. Nor do
        the few jumps of a column that puts it in bands.
        """
        keys = Keys(group=who.names)
        codes, _, _, scores = self._neighbours(keys)
        if len(codes) < _FEWEST_ROWS:
            return 0.0
        (means, counts), within = group_means(codes, scores), pooled_variance(codes, scores)
        total, hopeful = 0.0, 1 - within > least / 2
        for mean, count, noise in zip(means.T[hopeful], counts.T[hopeful], within[hopeful], strict=True):
            mean, count = mean[count > 0], count[count > 0]
            if len(mean) >= _MANY // 2 and count.sum() - len(mean) >= _FEWEST_ROWS:
                steps, chance = np.diff(mean), 1 / count[1:] + 1 / count[:-1]
                if not (who.is_label or who.is_named) and (np.abs(steps) < 1e-9).mean() > 0.7:
                    continue
                squares = np.square(steps - np.median(steps))
                ratio = (np.mean(squares / chance) + 1e-12) / (noise + 1e-12)
                z = np.log(ratio) / np.sqrt(3 / len(steps) + 2 / (count.sum() - len(mean)))
                between = np.sum(squares / chance - noise) / np.sum(2 / chance)
                total += min(between, 1 - noise) if z > significant and between > least else 0
        return max(total, 0) * self._known_share(keys)

    def _known_share(self, keys: Keys) -> float:
        return len(order_rows(keys.places(self._sample))) / len(self._sample)


def _collision(counts: Ints) -> float:
    """The chance that two rows have the same value."""
    return float((counts * (counts - 1.0)).sum() / max(counts.sum() * (counts.sum() - 1.0), 1))
