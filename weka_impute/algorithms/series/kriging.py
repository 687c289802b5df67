"""How one column follows its neighbours: the weights that suit it, and what moves with their misses."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from weka_impute.algorithms.series.context import YEAR, Context
from weka_impute.algorithms.series.echoes import Echo, find_echoes
from weka_impute.algorithms.series.panel import ALONE, TINY, Neighbours, Series, Spots, Variogram
from weka_impute.table import DAY, Floats, Ints, Mask

# The values that are tried for each field of the variogram.
_GRID = (
    (0.5, 0.75, 1.0, 1.4, 1.75, 1.95),
    (0.3, 1.0, 3.0, 10.0, 30.0, 200.0, 3000.0),
    (0.0, 0.03, 0.3, 1.0, 3.0, 10.0, 40.0),
    (0.0, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0),
)
_TUNING_CELLS, _FEWEST_TUNING_CELLS, _ALL_TUNING_CELLS = 1500, 300, 60_000
# Signals that are tested, and that are kept for their changes and their means: each widens a column's model.
_CANDIDATES, _RELATED, _ENTITY_MEANS = 48, 16, 4
_ECHOES, _FEW_ECHOES, _LONG = 12, 3, 200_000  # places of an echo, and in a panel of so many rows
_EXPLORED, _EXPLORED_WITHOUT_GAPS = 0.04, 0.5  # of the training cells, for gaps that are longer than any yet
_LEAST_SKILL = 0.02
_NONE: Ints = np.empty(0, np.intp)


class KrigingFit(NamedTuple):
    kriging: "Kriging"
    training: Neighbours  # of the observed cells, each with as much hidden around it as around a true gap
    gaps: Neighbours
    gap_rows: Ints


@dataclass(frozen=True, eq=False)
class Kriging:
    column: int
    centre: float  # of the scaled column
    variogram: Variogram
    related: Ints  # signals whose changes are features
    described: Ints  # signals whose means in the entity are
    echoes: tuple[tuple[Echo, Ints], ...]  # with those of their outputs that are

    @classmethod
    def fit(
        cls, context: Context, column: int, rows: Ints, truth: Floats, shares: Floats | None, seed: int
    ) -> KrigingFit | None:
        """From the rows that have the column; None if their neighbours say nothing. A label has `shares`."""
        surroundings, random = context.surroundings, np.random.default_rng(seed)
        series, centre = surroundings.series(column), surroundings.centre(column)
        if len(series.times) < 3 or column in surroundings.keys:
            return None
        gap_rows = np.flatnonzero(np.isnan(context.cells[:, column]))[: len(rows)]
        gap_spots = context.spots.take(gap_rows)
        gaps = series.around(gap_spots._replace(hidden=0 * gap_spots.hidden))
        spots, explored = _imitate_gaps(series, context.spots.take(rows), gaps, random)
        near = series.around(spots)

        size = np.clip(_ALL_TUNING_CELLS // context.cells.shape[1], _FEWEST_TUNING_CELLS, _TUNING_CELLS)
        tuning = np.argsort(explored, kind="stable")[: min(size, max((~explored).sum(), 10))]
        tuning = tuning[: 2**19 // (1 if shares is None else len(shares))]
        sample = near.take(tuning)
        known = truth[tuning, None]
        exact = known - centre if shares is None else known == np.arange(len(shares))

        def loss(variogram: Variogram) -> float:
            weighed = sample.weighed(variogram)
            scores = weighed.estimates[:, None] if shares is None else weighed.votes(shares)
            return float(np.square(exact - scores).sum())

        variogram, least = _best_variogram(loss, bool(series.panel.clock))
        is_skilled = least < (1 - _LEAST_SKILL) * np.square(exact - (0 if shares is None else shares)).sum()
        kriging = cls(column, centre, variogram, _NONE, _NONE, ())
        if shares is None:
            most = max(2, len(rows) // 12)
            kriging = kriging._with_features(
                context, rows[tuning], sample.weighed(variogram), exact[:, 0], most
            )
        if not (is_skilled or kriging.echoes or (len(kriging.described) and (gaps.levels == ALONE).any())):
            return None
        return KrigingFit(kriging, near.weighed(variogram), gaps.weighed(variogram), gap_rows)

    def _with_features(
        self, context: Context, rows: Ints, near: Neighbours, truth: Floats, most: int
    ) -> "Kriging":
        """With the echoes, and at most so many signals of each kind, that go with its misses."""
        surroundings, panel, residuals = context.surroundings, near.series.panel, truth - near.estimates
        echoes = tuple(
            (echo, np.flatnonzero(np.array([0, 1, 4]) < echo.size))
            for echo in find_echoes(near.series, _ECHOES if len(panel.rows) < _LONG else _FEW_ECHOES)
            if (_significance(echo.misses(near), residuals) > 3).any()
        )
        candidates = surroundings.likest(self.column, _CANDIDATES)
        signals = surroundings.signals.of(context.cells[rows], near.spots.at, candidates)
        changes = _significance(near.changes(candidates, signals), residuals)
        related, described = _strongest(candidates, changes, 0, min(_RELATED, most)), _NONE
        if not panel.past_only:
            means = _significance(_entity_means(near, candidates), residuals)
            described = _strongest(candidates, means, 3, min(_ENTITY_MEANS, most))
        return replace(self, related=related, described=described, echoes=echoes)

    def around(self, context: Context, rows: Ints) -> Neighbours:
        return (
            context.surroundings.series(self.column).around(context.spots.take(rows)).weighed(self.variogram)
        )

    def features(self, context: Context, rows: Ints, near: Neighbours, units: Floats) -> Floats:
        """What may explain the residuals of these rows. Differences are in the unit of their level."""
        clock, at, summaries = near.series.panel.clock, near.spots.at, near.summaries
        signals = context.surroundings.signals.of(context.cells[rows], at, self.related)
        differences = [
            near.changes(self.related, signals),
            *(echo.misses(near)[:, own] for echo, own in self.echoes),
        ]
        plain = [summaries[:, :1], _entity_means(near, self.described)]
        if clock is None:
            plain.append(np.log1p(near.counts)[:, None])
        else:
            differences.append(summaries[:, 1:])
            periods = [
                length for length in (DAY, 7 * DAY, YEAR) if clock.is_dated and length > 2 * clock.step
            ]
            phases = (at[:, None] * clock.step + clock.origin) % periods if periods else at[:, None][:, :0]
            plain += [np.log(near.remoteness.clip(0.1, 1e4))[:, None], at[:, None], phases]
        return np.hstack([np.hstack(differences) / units[near.levels, None], *plain])


def _imitate_gaps(
    series: Series, spots: Spots, gaps: Neighbours, random: np.random.Generator
) -> tuple[Spots, Mask]:
    """Hide so much around observed cells that their neighbours lie as far off as those of the true gaps.

    Cells and gaps are paired by rank, so that where gaps fall at random nothing more is hidden. A few cells
    get longer gaps than that, for later rows; the second result marks them.
    """
    count, panel, own = len(spots.at), series.panel, series.around(spots)
    hidden = np.zeros((count, 2))
    if n_gaps := len(gaps.spans):
        models = random.integers(n_gaps, size=count)
        models = models[np.argsort(gaps.remoteness[models], kind="stable")]
        models = models[np.argsort(np.argsort(own.remoteness, kind="stable"))]
        hidden = np.where(
            (gaps.remoteness[models] > 1.2 * own.remoteness)[:, None], gaps.distances[models], 0
        )
        flips = (hidden[:, 0] > hidden[:, 1]) != (own.distances[:, 0] > own.distances[:, 1])
        flips &= (own.distances[:, 0] != own.distances[:, 1]) & (not panel.past_only)
        hidden[flips] = hidden[flips, ::-1]
    explored = random.random(count) < bool(panel.clock) * (_EXPLORED if n_gaps else _EXPLORED_WITHOUT_GAPS)
    longest = max(np.diff(series.starts).max() / 4, 2)
    lengths = longest ** random.random((explored.sum(), 1)) * random.random((explored.sum(), 2)) + 1
    lengths[random.random(len(lengths)) < 0.4, 1] = np.inf
    hidden[explored] = np.maximum(hidden[explored], lengths)
    # A little less, since steps such as months are not quite even.
    return spots._replace(hidden=np.maximum(hidden - 0.25, TINY)), explored


def _best_variogram(loss: Callable[[Variogram], float], is_timed: bool) -> tuple[Variogram, float]:
    """Walk downhill on the grid, one field at a time."""
    best, losses = Variogram(), {Variogram(): loss(Variogram())}
    for field in (2, 1, 0, 2, 1, 3) if is_timed else (3,):
        for direction in (1, -1):
            while 0 <= (place := _GRID[field].index(best[field]) + direction) < len(_GRID[field]):
                tried = best._replace(**{best._fields[field]: _GRID[field][place]})
                if tried not in losses:
                    losses[tried] = loss(tried)
                if not losses[tried] < losses[best] * (1 - 1e-3):
                    break
                best = tried
    return best, losses[best]


def _entity_means(near: Neighbours, signals: Ints) -> Floats:
    means, known = np.full((len(near.spans), len(signals)), np.nan), near.spots.entities >= 0
    means[known] = near.series.panel.means[near.spots.entities[known, None], signals]
    return means


def _significance(features: Floats, residuals: Floats) -> Floats:
    """Correlations in standard errors, of roots, so that a few large values do not decide."""
    roots = (np.sign(part) * np.sqrt(np.abs(part)) for part in (features, residuals[:, None]))
    known = ~np.isnan(features)
    counts = known.sum(axis=0)
    x, y = (
        np.where(known, part - np.where(known, part, 0).sum(axis=0) / np.maximum(counts, 1), 0)
        for part in roots
    )
    return np.asarray(
        np.abs((x * y).sum(axis=0)) * np.sqrt(counts / ((x * x).sum(axis=0) * (y * y).sum(axis=0) + 1e-300))
    )


def _strongest(candidates: Ints, significance: Floats, least: float, most: int) -> Ints:
    order = np.argsort(-significance, kind="stable")[:most]
    return np.sort(candidates[order[significance[order] > least]])
