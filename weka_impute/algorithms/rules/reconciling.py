"""Moves the guesses in a row until they agree with its rules.

The numbers are first projected on to the formulas and inequalities. Then the open cells are settled column by
column, keys and coarse ones first: a cell takes the nearest value that breaks no rule, all that follows is
deduced, and the remaining guesses are projected again. So the last cell of a sum takes up the rounding.
"""

from operator import attrgetter

import numpy as np

from weka_impute.algorithms.rules.clause import Among, Clause, Comparison
from weka_impute.algorithms.rules.column import Cells, Column, Rows
from weka_impute.algorithms.rules.lookup import Lookup
from weka_impute.algorithms.rules.network import Network
from weka_impute.algorithms.rules.rule import Guesses, Rule, label_costs
from weka_impute.table import Floats, Ints, Mask

_NEWTON_STEPS, _CONVERGED = 16, 1e-4
_NEIGHBOURS = np.outer(np.arange(1.0, 25), [-1, 1]).ravel()
_STAGES = 4, 12, 28  # the values beyond these are tried only in the rows that still need them
_LABELS_TRIED = 32
_COARSE = 100  # steps to a spread
_FAR, _CLASH = 6, 4  # in errors
_REWEIGHTINGS, _LONGEST_STEP = 3, 5.0
# Costs are negative log likelihoods: of breaking a rule, of an odd value, and the most for one moved guess.
_STATED, _FIRM, _LOOSE, _IMPLAUSIBLE, _FARTHEST = 1e6, 1e3, 5.0, 6.0, 20.0
_TOLERATED = 0.25

Constraint = tuple[Clause, Comparison]


class Reconciler:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.labels = [at for at, column in network.columns.items() if column.is_label]
        self._constraints = [
            (rule, test)
            for rule in network.rules
            if isinstance(rule, Clause) and rule.constrains
            for test in rule.tests
            if isinstance(test, Comparison) and test.sign != "!=" and not test.formula.has_clock
        ]
        tests = [test for _, test in self._constraints]
        self._moved = list(dict.fromkeys(column for test in tests for column in test.columns))
        curved = {column for test in tests if not test.formula.is_linear for column in test.columns}
        self._factors = [
            at for at, column in enumerate(self._moved) if column in curved and column.support.low > 0
        ]
        # Rounding keeps a plain order, so only other constraints call for a new projection.
        self._coupled = {
            column.at
            for rule, test in self._constraints
            if len(rule.tests) > 1 or not test.is_plain_order
            for column in rule.columns
        }
        self._choosers = _choosers(network)
        keys = [
            column
            for rules in self._choosers.values()
            for rule in rules
            for column in (rule.key.columns if isinstance(rule, Lookup) else rule.columns)
        ]
        self._chosen = set(keys)
        self._order = list(dict.fromkeys([*keys, *_settling_order(network, self._constraints)]))

    def __call__(self, cells: Cells, guesses: Guesses) -> None:
        """Close every gap of `cells`, in which nothing is left to deduce."""
        self._project_robustly(cells, guesses)
        for column in self._order:
            rows = np.flatnonzero(np.isnan(cells[column.at]))
            if not len(rows) and column.at not in self._choosers:
                continue
            for rule in self._choosers.get(column.at, ()):
                rule.choose(cells, guesses)
            if self._settle(cells, column, rows, guesses) & self._coupled:
                self._project(cells, guesses, rows)

    def _settle(self, cells: Cells, column: Column, rows: Ints, guesses: Guesses) -> set[int]:
        """Give each row the value of least cost, and return the columns that changed."""
        guess, errors = guesses.values[column.at][rows], guesses.errors[column.at][rows]
        best = column.support.snap(guess) if guesses.plausible else guess.copy()
        trial, filled, costs = self._try(cells, column, rows, best, guesses)
        outcomes = [(rows, costs <= _TOLERATED, trial, filled)]
        if len(bad := np.flatnonzero(costs > _TOLERATED)):
            rows, guess, errors, best = rows[bad], guess[bad], errors[bad], best[bad]
            least = costs[bad] + _cost(column, best, guess, errors)
            others = self._alternatives(Rows(cells, rows), column, guess, best, guesses.plausible)
            for stage, values in enumerate(np.split(others, _STAGES)):
                found = _cost(column, values, guess, errors)
                worth = np.isfinite(values) & (found < least - _TOLERATED) & (least > _LOOSE * bool(stage))
                if worth.any():
                    found[~worth] = np.inf
                    found[worth] += self._try(
                        cells, column, rows[worth.nonzero()[1]], values[worth], guesses
                    )[2]
                    cheapest = found.argmin(axis=0), np.arange(len(rows))
                    better = found[cheapest] < least - _TOLERATED / 2
                    best[better], least[better] = values[cheapest][better], found[cheapest][better]
            outcomes.append(
                (rows, np.ones(len(rows), dtype=bool), *self._try(cells, column, rows, best, guesses)[:2])
            )
        for where, kept, trial, filled in outcomes:
            for at in filled:
                cells[at][where[kept]] = trial[at][kept]
        return {at for *_, filled in outcomes for at in filled}

    def _try(
        self, cells: Cells, column: Column, rows: Ints, values: Floats, guesses: Guesses
    ) -> tuple[Cells, dict[int, Mask], Floats]:
        """The rows with these values and all that follows, the cells so filled, and each row's cost."""
        trial = Rows(cells, rows)
        trial[column.at] = values.copy()
        filled = self.network.deduce(trial, [column.at], on_grid=guesses.plausible)
        costs = np.zeros(len(rows))
        for at, new in filled.items():
            other, found, where = self.network.columns[at], trial[at][new], rows[new]
            odd = other.support.is_beyond(found)
            if guesses.plausible and other.support.values is not None:
                odd |= found != other.support.snap(found)
            costs[new] += _IMPLAUSIBLE * odd
            if column not in self._chosen:
                costs[new] += _cost(other, found, guesses.values[at][where], guesses.errors[at][where])
        filled[column.at] = np.ones(len(rows), dtype=bool)
        for rule in filter(attrgetter("constrains"), self.network.using(filled)):
            touched = np.logical_or.reduce([filled[c.at] for c in rule.columns if c.at in filled])
            costs += (_STATED if rule.stated else _FIRM if rule.is_firm else _LOOSE) * (
                touched & rule.broken(trial)
            )
        return trial, filled, costs

    def _alternatives(
        self, cells: Cells, column: Column, guess: Floats, first: Floats, plausible: bool
    ) -> Floats:
        """Other values for each row, the best first, with NaN where a row has fewer."""
        support = column.support
        if column.is_label:
            codes = np.arange(float(len(column.attribute.labels)))
            common = codes[np.argsort(-column.shares(codes), kind="stable")[:_LABELS_TRIED], None]
            return np.where(common == first, np.nan, common)
        options = _neighbours(column, first) if plausible else []
        for rule in self.network.using([column.at]):
            for limit in rule.limits(cells, column):
                options += _around(column, limit + np.zeros(len(guess)), plausible)
        values = np.array(options).reshape(-1, len(guess))
        values = _ordered_by(values, np.abs(values - guess) + column.spread * support.is_beyond(values))
        values[1:][values[1:] == values[:-1]] = np.nan
        values = _ordered_by(values, np.isnan(values) | (values == first))
        is_spiked = plausible and support.zero_share and support.values is None
        if is_spiked and len(others := column.observed[column.observed != 0]):
            typical = np.sort(others)[len(others) // 2]  # an amount that cannot be zero is seldom tiny
            leading = np.where((first == 0) & (abs(typical) > 3 * support.step), typical, np.nan)
            values = np.vstack([leading, values])
        return np.where(values == first, np.nan, values)

    def _project_robustly(self, cells: Cells, guesses: Guesses) -> None:
        """Where guesses clash by many errors, few of them should give way: reweighting as for Student's t."""
        first = {c.at: (guesses.values[c.at].copy(), guesses.errors[c.at].copy()) for c in self._moved}
        rows = np.arange(len(cells[self._order[0].at]))
        self._project(cells, guesses, rows)
        for _ in range(_REWEIGHTINGS if self._coupled else 0):
            moves = np.array([(guesses.values[at][rows] - v[rows]) / e[rows] for at, (v, e) in first.items()])
            clashing = (np.abs(moves) > _CLASH).any(axis=0) & ((moves != 0).sum(axis=0) > 1)
            rows, moves = rows[clashing], moves[:, clashing]
            for move, (at, (values, errors)) in zip(moves, first.items(), strict=True):
                guesses.values[at][rows] = values[rows]
                guesses.errors[at][rows] = errors[rows] * np.sqrt(1 + move * move / 4)
            self._project(cells, guesses, rows)

    def _project(self, cells: Cells, guesses: Guesses, rows: Ints) -> None:
        """Newton steps towards the nearest point that meets the constraints; one, if they are linear."""
        from weka_impute.algorithms.rules.projection_kernels import project

        if not self._constraints:
            return
        rows = rows[np.logical_or.reduce([np.isnan(cells[column.at][rows]) for column in self._moved])]
        tests = [test for _, test in self._constraints]
        place = {column.at: position for position, column in enumerate(self._moved)}
        is_equation = np.array([test.sign == "=" for test in tests])
        starts = np.cumsum([0, *(len(test.columns) for test in tests)])
        columns = np.array([place[column.at] for test in tests for column in test.columns])
        for _ in range(1 if all(test.formula.is_linear for test in tests) else _NEWTON_STEPS):
            if not len(rows):
                return
            known = Rows(cells, rows)
            gaps = np.array([np.isnan(known[at]) for at in place])
            values = np.where(gaps, [guesses.values[at][rows] for at in place], [known[at] for at in place])
            errors = np.where(gaps, [guesses.errors[at][rows] for at in place], 0)
            low = np.minimum(values, [[column.support.low] for column in self._moved])
            high = np.maximum(values, [[column.support.high] for column in self._moved])
            point, spreads = (dict(zip(place, part, strict=True)) for part in (values, errors))
            tangents = [_linearised(constraint, known, point, spreads) for constraint in self._constraints]
            residuals, bands, slopes = (np.vstack(part) for part in zip(*tangents, strict=True))
            before = values[self._factors]
            moved = project(values, errors, low, high, residuals, bands, is_equation, starts, columns, slopes)
            # A long step along a tangent would take a factor through zero.
            values[self._factors] = np.where(
                before > 0, np.maximum(values[self._factors], before / _LONGEST_STEP), values[self._factors]
            )
            for at, position in place.items():
                guesses.values[at][rows] = values[position]
            rows = rows[moved > _CONVERGED]


def _choosers(network: Network) -> dict[int, list[Rule]]:
    """The lookups, finest first, and the blocks of dummies, by the column at which they choose."""
    choosers: dict[int, list[Rule]] = {}
    for rule in sorted(network.rules, key=lambda rule: -len(rule.key) if isinstance(rule, Lookup) else 0):
        if rule.constrains and not isinstance(rule, Clause):
            choosers.setdefault(rule.columns[0].at, []).append(rule)
    return choosers


def _settling_order(network: Network, constraints: list[Constraint]) -> list[Column]:
    """Results come last: a doubtful band would drag its number along, and no inputs may give a result."""
    bands = {
        test.column
        for rule, _ in constraints
        for test in rule.tests
        if isinstance(test, Among) and test.wanted and not rule.computes
    }
    results = bands | {test.rounded[0] for _, test in constraints if len(test.rounded) == 1}
    products = (product for _, test in constraints for product, _ in test.formula.terms)
    factors = {factor.column for product in products if len(product) > 1 for factor in product}
    return sorted(network.columns.values(), key=lambda c: (c in results, _fineness(c, c.at in factors)))


def _neighbours(column: Column, values: Floats) -> list[Floats]:
    """The column's plausible numbers next to these, the nearest first."""
    support = column.support
    if support.values is not None:
        at = (
            np.searchsorted(support.values, values) + _NEIGHBOURS.astype(int)[: 2 * len(support.values), None]
        )
        return list(support.values[at.clip(0, len(support.values) - 1)])
    if not support.step:
        return []
    steps = _NEIGHBOURS[: None if column.spread < _COARSE * support.step else 4, None]
    near = support.round(values + support.step * steps)
    return list(np.where(support.is_beyond(near), np.nan, near))


def _around(column: Column, limit: Floats, plausible: bool) -> list[Floats]:
    """A rule's limit, and the values just below and above it."""
    support = column.support
    step = support.step if plausible and support.step else 1e-9 * column.spread + 1e-14 * np.abs(limit)
    around = [limit, limit - step, limit + step]
    return list(map(support.round, around)) if plausible else around


def _ordered_by(values: Floats, keys: Floats | Mask) -> Floats:
    return np.take_along_axis(values, np.argsort(keys, axis=0, kind="stable"), axis=0)


def _cost(column: Column, values: Floats, guesses: Floats, errors: Floats) -> Floats:
    """Of taking other values than the guesses. It grows slowly in the end, as some guesses are far off."""
    if column.is_label:
        return (values != guesses) * label_costs(errors)
    return np.minimum(2.5 * np.log1p(((values - guesses) / errors) ** 2 / 4), _FARTHEST)


def _linearised(
    constraint: Constraint, known: Cells, point: Cells, errors: Cells
) -> tuple[Floats, Floats, Floats]:
    """At the point: the residual, NaN where it does not bind; the band that it must reach; the slopes."""
    rule, test = constraint
    binds = next(where for other, where in rule.binding(known) if other is test)
    residual = np.where(binds, test.residual(point), np.nan)
    # Half the room that the rounding of the known cells leaves.
    rooms = (np.where(np.isnan(known[c.at]), 0, test.room(point, c) / 2) for c in test.rounded)
    band = sum(rooms, np.zeros(len(residual)))
    slopes = np.array([np.full(len(residual), test.formula.slope(point, c.at)) for c in test.columns])
    if test.has_exceptions:  # a row that is far off has a typing error in a known cell
        reach = sum(np.abs(slopes * [errors[column.at] for column in test.columns]))
        residual[np.abs(residual) > _FAR * reach + band] = np.nan
    return residual, band, slopes


def _fineness(column: Column, is_factor: bool) -> tuple[float, ...]:
    """Labels come first, then coarse numbers, then factors, whose rounding would be multiplied."""
    if column.is_label:
        return 0, -len(column.attribute.labels), column.at
    support = column.support
    steps = column.spread / support.step if support.step else np.inf
    steps = steps if support.values is None else min(steps, len(support.values) / 4)
    return 1 if steps < _COARSE else 2 if is_factor else 3, steps, column.spread, column.at
