"""Where a chain starts: a joint draw of each row's gaps.

Two gaps that determine each other hardly move in a chain, since each is drawn to fit the other. So they
must start with the right spread, which a best guess lacks.
"""

from dataclasses import replace

import numpy as np

from weka_impute.algorithms.draws.luck import bootstrap, pick, row_luck
from weka_impute.learners.gaussian import Gaussian, fit_gaussian
from weka_impute.learners.rowwise import map_rows
from weka_impute.table import Floats, Ints, Mask, Table

_CANDIDATES = 8


def rough_gaussian(donors: Table, seed: int) -> Gaussian:
    return fit_gaussian(donors, max_iter=10, tol=0.02, seed=seed).gaussian


def draw_start(donors: Table, cells: Floats, positions: Ints, rng: np.random.Generator) -> Floats:
    """The cells with a Gaussian model's fills, plus its errors on a donor that is given the same gaps."""
    weights = bootstrap(donors.row_weights, rng)
    gaussian = rough_gaussian(replace(donors, weights=weights), int(rng.integers(2**32)))
    completed, donor_gaps = gaussian.fill(donors.cells), donors.gaps
    low, high = np.nanmin(donors.cells, axis=0), np.nanmax(donors.cells, axis=0)
    candidates = pick(weights, row_luck(rng, positions, _CANDIDATES))

    def start(rows: slice) -> Floats:
        gaps = np.isnan(cells[rows])
        lent = completed[_best_informed(candidates[:, rows], donor_gaps, gaps)]
        errors = gaussian.encoding.encode(lent) - gaussian.complete(np.where(gaps, np.nan, lent))
        drawn = gaussian.encoding.decode(gaussian.complete(cells[rows]) + errors)
        return np.where(gaps, drawn.clip(low, high), cells[rows])

    return map_rows(start, len(cells), 1, stage=None)


def _best_informed(candidates: Ints, donor_gaps: Mask, gaps: Mask) -> Ints:
    """For each row, the first of its candidates that has the most of what the row lacks."""
    lacking = (donor_gaps[candidates] & gaps).sum(axis=2)
    return candidates[lacking.argmin(axis=0), np.arange(len(gaps))]
