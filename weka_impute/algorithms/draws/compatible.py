"""Draws that are compatible with a model of an outcome (Bartlett, Seaman, White and Carpenter 2015).

If y is a curve in x, or x interacts with another column, then no simple regression fits x given y. So the
candidates for x come from its model without y, and one is kept with the likelihood of the row's y. The
present value is among them, which makes the step exact for any number of candidates.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from weka_impute.algorithms.draws.models import Draw
from weka_impute.algorithms.draws.sampling import Stream
from weka_impute.algorithms.draws.terms import State
from weka_impute.table import Floats, Ints

_CANDIDATES, _MORE_CANDIDATES, _FEW_USEFUL = 10, 64, 1.5

LogDensity = Callable[[State, int, Ints, Floats], Floats]
"""Of the outcome in these rows, had this column these values."""


class Units(NamedTuple):
    """What gets one value: a row or, in a column that is constant within groups, all rows of a group."""

    leaders: Ints  # a row of each unit
    rows: Ints
    owners: Ints  # the unit of each row


def draw_compatibly(
    column: int, propose: Draw, log_density: LogDensity, state: State, units: Units, stream: Stream
) -> Floats:
    """A value for each unit. One whose outcome few candidates explain, as in a tail, gets many more."""

    def step(units: Units, present: Floats, count: int) -> tuple[Floats, Floats]:
        leaders, rows, owners = units
        lines = np.tile(leaders, (count, 1))
        proposed = propose(state, leaders, lambda: stream(lines))
        candidates = np.vstack([present, proposed])
        densities = log_density(state, column, np.tile(rows, count + 1), candidates[:, owners].ravel())
        densities = np.where(np.isnan(densities), -1e100, densities).reshape(-1, len(rows))
        if len(leaders) < len(rows):
            densities = np.array([np.bincount(owners, line) for line in densities])
        totals = np.exp(densities - densities.max(axis=0)).cumsum(axis=0)
        chosen = (totals < stream(leaders) * totals[-1]).sum(axis=0)
        useful = np.exp(densities[1:] - densities[1:].max(axis=0)).cumsum(axis=0)[-1]
        return candidates[chosen, np.arange(len(leaders))], useful

    values, useful = step(units, state.cells[units.leaders, column], _CANDIDATES)
    is_hard = useful < _FEW_USEFUL
    if len(hard := np.flatnonzero(is_hard)):
        own = is_hard[units.owners]
        part = Units(units.leaders[hard], units.rows[own], np.searchsorted(hard, units.owners[own]))
        values[hard] = step(part, values[hard], _MORE_CANDIDATES)[0]
    return values
