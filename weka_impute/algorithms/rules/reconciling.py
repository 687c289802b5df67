"""Moves the guesses in a row until they agree with its rules.

The numbers are first projected on to the formulas and inequalities. Then the open cells are settled column by
column, keys and coarse ones first: a cell takes the nearest value that breaks no rule, all that follows is
deduced, and the remaining guesses are projected again. So the last cell of a sum takes up the rounding.
"""

import numpy as np

from weka_impute.algorithms.rules.clause import Clause, Comparison
from weka_impute.algorithms.rules.column import Cells, Column, Rows
from weka_impute.algorithms.rules.lookup import Lookup
from weka_impute.algorithms.rules.network import Network
from weka_impute.algorithms.rules.rule import Guesses, Rule
from weka_impute.table import Floats, Ints, Mask

_NEWTON_STEPS, _CONVERGED = 12, 1e-4
_NEIGHBOURS = np.array([-1.0, 1, -2, 2, -3, 3, -4, 4])
_LABELS_TRIED = 32
_STATED, _FOUND, _IMPLAUSIBLE = 10_000, 100, 1  # the penalties for a broken rule and for an odd value


class Reconciler:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._constraints = [
            (rule, test)
            for rule in network.rules
            if isinstance(rule, Clause)
            for test in rule.tests
            if isinstance(test, Comparison) and test.sign != "!=" and not test.formula.has_clock
        ]
        self._moved = list(
            {column.at: column for _, test in self._constraints for column in test.columns}.values()
        )
        # Rounding keeps a plain order, so only other constraints call for a new projection.
        self._coupled = {
            column.at
            for rule, test in self._constraints
            if len(rule.tests) > 1
            or test.sign == "="
            or len(test.formula.terms) > 2
            or not test.formula.is_linear
            for column in rule.columns
        }
        self._choosers: dict[int, list[Rule]] = {}
        for rule in sorted(network.rules, key=lambda rule: -len(rule.key) if isinstance(rule, Lookup) else 0):
            if not isinstance(rule, Clause):
                self._choosers.setdefault(rule.columns[0].at, []).append(rule)
        keys = [
            column
            for rules in self._choosers.values()
            for rule in rules
            for column in (rule.key.columns if isinstance(rule, Lookup) else rule.columns)
        ]
        self._order = list(dict.fromkeys([*keys, *sorted(network.columns.values(), key=_fineness)]))

    def __call__(self, cells: Cells, guesses: Guesses) -> None:
        """Close every gap of `cells`, in which nothing is left to deduce."""
        self._project(cells, guesses, np.arange(len(cells[self._order[0].at])))
        for column in self._order:
            if (
                not len(rows := np.flatnonzero(np.isnan(cells[column.at])))
                and column.at not in self._choosers
            ):
                continue
            for rule in self._choosers.get(column.at, ()):
                rule.choose(cells, guesses)
            changed = self._settle(cells, column, rows, guesses.values[column.at][rows], guesses.plausible)
            if changed & self._coupled:
                self._project(cells, guesses, rows)

    def _settle(self, cells: Cells, column: Column, rows: Ints, guess: Floats, plausible: bool) -> set[int]:
        """Give each row the first value with the least penalty, and return the columns that changed."""
        first = column.support.snap(guess) if plausible else guess
        trial, filled, penalties = self._try(cells, column, rows, first, plausible)
        outcomes = [(rows, penalties == 0, trial, filled)]
        if len(bad := np.flatnonzero(penalties)):
            others = self._alternatives(Rows(cells, rows[bad]), column, guess[bad], first[bad], plausible)
            best, least = first[bad], penalties[bad]
            for values in others:
                if len(left := np.flatnonzero((least > 0) & np.isfinite(values))):
                    found = self._try(cells, column, rows[bad[left]], values[left], plausible)[2]
                    better = left[found < least[left]]
                    best[better], least[left] = values[better], np.minimum(found, least[left])
            outcomes.append(
                (rows[bad], least >= 0, *self._try(cells, column, rows[bad], best, plausible)[:2])
            )
        for where, kept, trial, filled in outcomes:
            for at in filled:
                cells[at][where[kept]] = trial[at][kept]
        return {at for *_, filled in outcomes for at in filled}

    def _try(
        self, cells: Cells, column: Column, rows: Ints, values: Floats, plausible: bool
    ) -> tuple[Cells, dict[int, Mask], Ints]:
        """The rows with these values and all that follows, the cells so filled, and each row's penalty."""
        trial = Rows(cells, rows)
        trial[column.at] = values.copy()
        filled = self._network.deduce(trial, [column.at], on_grid=plausible)
        penalties = np.zeros(len(rows), dtype=np.int64)
        for at, new in filled.items():
            support, found = self._network.columns[at].support, trial[at]
            odd = (found < support.low) | (found > support.high)
            if plausible and support.values is not None:
                odd |= found != support.snap(found)
            penalties += _IMPLAUSIBLE * (new & odd)
        filled[column.at] = np.ones(len(rows), dtype=bool)
        for rule in self._network.using(filled):
            touched = np.logical_or.reduce([filled[c.at] for c in rule.columns if c.at in filled])
            penalties += (_STATED if rule.stated else _FOUND) * (touched & rule.broken(trial))
        return trial, filled, penalties

    def _alternatives(
        self, cells: Cells, column: Column, guess: Floats, first: Floats, plausible: bool
    ) -> Floats:
        """Other values for each row, the best first, with NaN where a row has fewer."""
        support = column.support
        if column.is_label:
            codes = np.arange(float(len(column.attribute.labels)))
            common = codes[np.argsort(-column.shares(codes), kind="stable")[:_LABELS_TRIED], None]
            return np.where(common == first, np.nan, common)
        options = []
        if plausible and support.values is not None:
            at = np.searchsorted(support.values, first) + _NEIGHBOURS.astype(int)[:, None]
            options.extend(support.values[at.clip(0, len(support.values) - 1)])
        elif plausible and support.step:
            near = support.round(first + support.step * _NEIGHBOURS[:, None])
            options.extend(np.where((near >= support.low) & (near <= support.high), near, np.nan))
        for rule in self._network.using([column.at]):
            for limit in rule.limits(cells, column):
                limit = limit + np.zeros(len(guess))
                step = (
                    support.step
                    if plausible and support.step
                    else 1e-9 * column.spread + 1e-14 * np.abs(limit)
                )
                around = [limit, limit - step, limit + step]
                options.extend(map(support.round, around) if plausible else around)
        values = np.array(options).reshape(-1, len(guess))
        distances = np.abs(values - guess) + np.where(
            (values < support.low) | (values > support.high), column.spread, 0
        )
        values = np.take_along_axis(values, np.argsort(distances, axis=0, kind="stable"), axis=0)
        values[1:][values[1:] == values[:-1]] = np.nan
        if (
            plausible
            and support.zero_share
            and support.values is None
            and len(others := column.observed[column.observed != 0])
        ):
            typical = np.sort(others)[len(others) // 2]  # an amount that cannot be zero is seldom tiny
            values = np.vstack(
                [np.where((first == 0) & (abs(typical) > 3 * support.step), typical, np.nan), values]
            )
        return np.where(values == first, np.nan, values)

    def _project(self, cells: Cells, guesses: Guesses, rows: Ints) -> None:
        """Newton steps towards the nearest point that meets the constraints; one, if they are linear."""
        from weka_impute.algorithms.rules.projection_kernels import project

        if not self._constraints:
            return
        rows = rows[np.logical_or.reduce([np.isnan(cells[column.at][rows]) for column in self._moved])]
        tests = [test for _, test in self._constraints]
        place = {column.at: position for position, column in enumerate(self._moved)}
        shape = (
            np.array([test.sign == "=" for test in tests]),
            np.cumsum([0, *(len(test.columns) for test in tests)]),
            np.array([place[column.at] for test in tests for column in test.columns]),
        )
        for _ in range(1 if all(test.formula.is_linear for test in tests) else _NEWTON_STEPS):
            if not len(rows):
                return
            known = Rows(cells, rows)
            gaps = np.array([np.isnan(known[at]) for at in place])
            values = np.where(gaps, [guesses.values[at][rows] for at in place], [known[at] for at in place])
            errors = np.where(gaps, [guesses.errors[at][rows] for at in place], 0)
            low = np.minimum(values, [[column.support.low] for column in self._moved])
            high = np.maximum(values, [[column.support.high] for column in self._moved])
            point = dict(zip(place, values, strict=True))
            residuals, bands = np.empty((2, len(tests), len(rows)))
            slopes = np.empty((len(shape[2]), len(rows)))
            for position, (rule, test) in enumerate(self._constraints):
                binds = next(where for other, where in rule.binding(known) if other is test)
                residuals[position] = np.where(binds, test.residual(point), np.nan)
                bands[position] = _band(test, point, known)
                for term, column in enumerate(test.columns, shape[1][position]):
                    slopes[term] = test.formula.slope(point, column.at)
            moved = project(values, errors, low, high, residuals, bands, *shape, slopes)
            for at, position in place.items():
                guesses.values[at][rows] = values[position]
            rows = rows[moved > _CONVERGED]


def _band(test: Comparison, point: Cells, known: Cells) -> Floats | float:
    """Half the room that the rounding of the known cells leaves in an equation."""
    return sum(np.where(np.isnan(known[c.at]), 0, test.room(point, c) / 2) for c in test.rounded)


def _fineness(column: Column) -> tuple[float, float, int]:
    """Labels come first, then numbers with few steps to a spread."""
    if column.is_label:
        return -1.0, -len(column.attribute.labels), column.at
    support = column.support
    steps = column.spread / support.step if support.step else np.inf
    return (
        min(steps, len(support.values) / 4) if support.values is not None else steps,
        column.spread,
        column.at,
    )
