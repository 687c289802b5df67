"""Chained equations (van Buuren and Groothuis-Oudshoorn 2011): each draw is one run over the donors."""

import numpy as np

from weka_impute.algorithms.draws.compatible import LogDensity, Units, draw_compatibly
from weka_impute.algorithms.draws.equations import RECIPIENTS, RUN, Equations
from weka_impute.algorithms.draws.mixing import is_drifting
from weka_impute.algorithms.draws.models import Draw
from weka_impute.algorithms.draws.regression import Visit
from weka_impute.algorithms.draws.sampling import Stream, plain_stream, positional_stream
from weka_impute.algorithms.draws.terms import State
from weka_impute.table import Floats, Ints

_FEWEST_ITERATIONS, _FEWEST_IF_SLOW, _MOST_ITERATIONS = 4, 10, 40
_FEW_GAPS = 0.15
_FOREST_ITERATIONS = 2  # for which one forest serves


class Chain:
    """One draw. Other rows than the donors are drawn afterwards, under the chain's last parameters."""

    def __init__(self, equations: Equations, number: int) -> None:
        self._equations = equations = equations.for_draw(number)
        self._number = number
        self._start, self.state = equations.start(number + 1)
        self._visit = Visit(equations.rng(RUN, number), {})
        self._rows = {at: np.flatnonzero(equations.gaps[:, at]) for at in equations.incomplete}
        self._draws: dict[int, Draw] = {}
        self._densities: dict[int, LogDensity] = {}
        self.trace: list[Floats] = []  # for each iteration and column, the mean and deviation of the draws

    def run(self) -> None:
        """Iterate as often as was asked, or until the draws' means and spreads no longer drift."""
        sizes = np.array([(len(rows), len(self.state.cells) - len(rows)) for rows in self._rows.values()])
        fewest, most = self._iterations()
        while len(self.trace) < fewest or (len(self.trace) < most and is_drifting(self.trace, sizes)):
            self.iterate(is_rough=len(self.trace) < fewest - _FOREST_ITERATIONS - 1)

    def iterate(self, is_rough: bool = False) -> None:
        equations, stream = self._equations, plain_stream(self._visit.rng)
        moments = np.empty((len(self._rows), 2))
        for at, (column, rows) in enumerate(self._rows.items()):
            model = equations.models.get(column)
            for _ in range(equations.visits(column)):
                if not (model and model.has_forest and len(self.trace) % _FOREST_ITERATIONS):
                    self._fit(column, self._visit._replace(is_rough=is_rough))
                values = self._redraw(column, self.state, rows, stream)
            scores = equations.margins[column].scores(values)
            mean = scores.sum() / len(rows)
            moments[at] = mean, max(scores @ scores / len(rows) - mean**2, 0) ** 0.5
        self.trace.append(moments)

    def complete(self, cells: Floats, groups: Ints | None, positions: Ints) -> Floats:
        """Rows that are no donors. Each depends on its cells and position, and on no other of them."""
        equations, gaps = self._equations, np.isnan(cells)

        def stream(*key: int) -> Stream:
            return positional_stream(equations.rng(RECIPIENTS, self._number, *key), positions)

        if groups is not None:
            shared = np.isin(np.arange(cells.shape[1]), list(equations.grouping.constant)) & gaps
            cells = np.where(shared, self.state.cells[self.state.first_rows[groups]], cells)
            gaps = gaps & ~shared
        state = State(equations.basis, self._start.fill(cells, stream()), gaps, groups, self.state)
        columns = equations.in_order(np.flatnonzero(gaps.any(axis=0)))
        for column in set(columns) - set(self._draws):
            self._fit(column, Visit(equations.rng(RUN, self._number, column), {}))
        for iteration in range(equations.request.iterations or _FEWEST_ITERATIONS):
            for column in columns:
                self._redraw(column, state, np.flatnonzero(gaps[:, column]), stream(iteration, column))
        return state.cells

    def _iterations(self) -> tuple[int, int]:
        """The fewest and the most."""
        equations = self._equations
        if asked := equations.request.iterations:
            return asked, asked
        if not self._rows or (len(self._rows) == 1 and not (equations.analysis or equations.outcomes)):
            return 1, 1  # a lone incomplete column is learnt from complete rows, whatever the start
        if equations.mixes_slowly:
            return _FEWEST_IF_SLOW, _MOST_ITERATIONS
        # Among very many columns, an iteration leaves about the gaps' share of the start's error.
        is_quick = equations.basis.is_very_wide and equations.gaps.mean() < _FEW_GAPS
        return 2 if is_quick else _FEWEST_ITERATIONS, _MOST_ITERATIONS

    def _fit(self, column: int, visit: Visit) -> None:
        equations, state = self._equations, self.state
        if equations.analysis and equations.is_outcome(column):
            self._draws[column] = equations.analysis.fit(state, visit).draw_outcomes
            return
        self._draws[column] = equations.models[column].fit(state, visit)
        if equations.analysis and equations.is_covariate(column):
            self._densities[column] = equations.analysis.fit(state, visit).log_density
        elif column in equations.outcomes:
            self._densities[column] = equations.outcomes[column].fit(state, visit)

    def _redraw(self, column: int, state: State, rows: Ints, stream: Stream) -> Floats:
        leaders, owners, draw = rows, np.arange(len(rows)), self._draws[column]
        if column in self._equations.grouping.constant:
            leaders, owners = np.unique(state.leaders(rows), return_inverse=True)
        if column in self._densities:
            units = Units(leaders, rows, owners)
            values = draw_compatibly(column, draw, self._densities[column], state, units, stream)[owners]
        else:
            values = draw(state, leaders, lambda: stream(leaders))[owners]
        state.set(column, rows, values)
        return values
