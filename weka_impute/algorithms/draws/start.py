"""Where a chain starts: a joint draw of each row's gaps.

Two gaps that determine each other hardly move in a chain, since each is drawn to fit the other. So they
must start with the right spread, which a best guess lacks.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from weka_impute.algorithms.draws.margins import Margin
from weka_impute.algorithms.draws.sampling import Stream, bootstrap, pick
from weka_impute.common import progress
from weka_impute.learners.gaussian import fit_gaussian
from weka_impute.learners.rowwise import map_rows
from weka_impute.table import Attribute, Floats, Ints, Mask, Table

_CANDIDATES = 8
_MOST_LABELS = 32


class Start:
    """A Gaussian model of one bootstrap of the donors, on the columns' own scales.

    Unless `jointly`, each gap starts from a random value of its column.
    """

    def __init__(
        self, donors: Table, margins: Sequence[Margin], rng: np.random.Generator, jointly: bool
    ) -> None:
        self._margins, self._donors = margins, donors
        # Labels without an order need a coordinate each, so a column of many starts from its own values.
        self._joint = [at for at, m in enumerate(margins) if m.ordered or m.n_levels <= _MOST_LABELS]
        if not (jointly and self._joint):
            self._joint = []
            return
        nominal = donors.label_counts * [not margin.ordered for margin in margins]
        attributes = tuple(donors.attributes[at] if nominal[at] else Attribute(str(at)) for at in self._joint)
        self._numbers = [(k, margins[at]) for k, at in enumerate(self._joint) if not nominal[at]]
        self._scores = self._encode(donors.cells)
        self._weights = bootstrap(donors.row_weights, rng)
        table = replace(Table(self._scores, attributes), weights=self._weights)
        with progress.listen(None):
            self._gaussian = fit_gaussian(
                table, max_iter=10, tol=0.02, seed=int(rng.integers(2**32))
            ).gaussian
            self._completed = self._gaussian.fill(self._scores)

    def fill(self, cells: Floats, stream: Stream) -> Floats:
        """The cells with the model's fills, plus its errors on a donor that is given the same gaps."""
        started, rows = cells.copy(), np.arange(len(cells))
        if self._joint:
            started[:, self._joint] = self._fill_jointly(cells, stream(np.tile(rows, (_CANDIDATES, 1))))
        for at in np.setdiff1d(np.arange(cells.shape[1]), self._joint):
            known = self._donors.cells[~np.isnan(self._donors.cells[:, at]), at]
            started[:, at] = known[(stream(rows) * len(known)).astype(np.intp)]
        return np.where(np.isnan(cells), started, cells)

    def _encode(self, cells: Floats) -> Floats:
        scores = cells[:, self._joint]
        for at, margin in self._numbers:
            scores[:, at] = margin.scores(scores[:, at])
        return scores

    def _fill_jointly(self, cells: Floats, uniforms: Floats) -> Floats:
        gaussian, scores, donor_gaps = self._gaussian, self._encode(cells), np.isnan(self._scores)
        candidates = pick(self._weights, uniforms)

        def start(rows: slice) -> Floats:
            gaps = np.isnan(scores[rows])
            lent = self._completed[_best_informed(candidates[:, rows], donor_gaps, gaps)]
            errors = gaussian.encoding.encode(lent) - gaussian.complete(np.where(gaps, np.nan, lent))
            return gaussian.encoding.decode(gaussian.complete(scores[rows]) + errors)

        drawn = map_rows(start, len(cells), 1, stage=None)
        for at, margin in self._numbers:
            values = margin.scale.inverse(drawn[:, at]).clip(margin.support.low, margin.support.high)
            drawn[:, at] = values if margin.levels is None else margin.legal(values)
        for at, column in enumerate(self._joint):
            if not self._margins[column].ordered:
                drawn[:, at] = self._margins[column].legal(drawn[:, at])
        return drawn


def _best_informed(candidates: Ints, donor_gaps: Mask, gaps: Mask) -> Ints:
    """For each row, the first of its candidates that has the most of what the row lacks."""
    lacking = (donor_gaps[candidates] & gaps).sum(axis=2)
    return candidates[lacking.argmin(axis=0), np.arange(len(gaps))]
