"""The rules of a table, and what they say about its gaps."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from weka_impute.algorithms.rules.column import Cells, Column, Rows
from weka_impute.algorithms.rules.network import Network, networks
from weka_impute.algorithms.rules.reconciling import Reconciler
from weka_impute.algorithms.rules.rule import Guesses, LeftOut, Rule
from weka_impute.learners.rowwise import row_blocks
from weka_impute.table import Floats, Mask

_BLOCK = 32_768  # rows whose columns stay in the processor's cache


class Rules:
    """Every method treats each row on its own, and changes none of its arguments."""

    def __init__(self, rules: Sequence[Rule] = ()) -> None:
        self.rules = tuple(rules)
        self._networks = networks(rules)

    def __bool__(self) -> bool:
        return bool(self.rules)

    @cached_property
    def columns(self) -> list[int]:
        """The columns that occur in a rule."""
        return sorted(at for network in self._networks for at in network.columns)

    def describe(self) -> tuple[str, ...]:
        """The rules as a user would state them, without those that follow from the others."""
        return tuple(dict.fromkeys(rule.text for rule in self.rules if rule.text))

    @np.errstate(all="ignore")
    def deduce(self, cells: Floats) -> Floats:
        """The cells with every gap filled that follows from the rules. Without rules, `cells` itself."""
        result = cells.copy(order="K") if self else cells
        for network in self._networks:
            for block in row_blocks(len(cells), _BLOCK):
                part = Rows(cells.T, block)
                for at in network.deduce(part, network.columns):
                    result[block, at] = part[at]
        return result

    @np.errstate(all="ignore")
    def deduce_left_out(self, cells: Floats, column: int) -> Floats:
        """What each observed cell of a column would be deduced as, were it hidden; else NaN.

        `cells` are training rows as they were observed: a deduced cell could give the hidden one away.
        """
        result = np.full(len(cells), np.nan)
        for network in self._networks:
            if column in network.columns:
                rows = np.flatnonzero(~np.isnan(cells[:, column]))
                part = Rows(cells.T, rows)
                left_out, part[column] = LeftOut(column, part[column]), result[rows]
                network.deduce(part, network.columns, left_out)
                result[rows] = part[column]
        return result

    @np.errstate(all="ignore")
    def reconcile(self, filled: Floats, gaps: Mask, errors: Floats, plausible: bool) -> Floats:
        """`filled` with its guesses, at `gaps`, moved as little as makes them agree with the rules.

        `errors` has a number's RMSE or a label's error rate, for each column or for each cell. If
        `plausible`, the guesses in `columns` also end on their supports. A gap that is NaN in `filled` stays,
        unless it follows from observed cells. Without rules, the result is `filled` itself.
        """
        if plausible or not self:
            return _reconciled(self._reconcilers, filled, gaps, errors, True)
        known = self.deduce(np.where(gaps, np.nan, filled))
        if labelled := [reconciler for reconciler in self._reconcilers if reconciler.labels]:
            chosen = _reconciled(labelled, filled, gaps, errors, True)
            labels = [at for reconciler in labelled for at in reconciler.labels]
            known[:, labels] = chosen[:, labels]
        gaps = np.isnan(known)
        return _reconciled(self._mean_reconcilers, np.where(gaps, filled, known), gaps, errors, False)

    @cached_property
    def _reconcilers(self) -> list[Reconciler]:
        return [Reconciler(network) for network in self._networks]

    @cached_property
    def _mean_reconcilers(self) -> list[Reconciler]:
        """A mean lies between the values that a lookup or a condition allows, so found ones leave it."""
        return [
            Reconciler(network)
            for network in networks([r for r in self.rules if r.stated or r.holds_for_means])
        ]


def _reconciled(
    reconcilers: Sequence[Reconciler], filled: Floats, gaps: Mask, errors: Floats, plausible: bool
) -> Floats:
    result = filled.copy(order="K") if reconcilers else filled
    for reconciler in reconcilers:
        network = reconciler.network
        for block in row_blocks(len(filled), _BLOCK):
            rows = np.flatnonzero(gaps[block][:, list(network.columns)].any(axis=1)) + block.start
            guesses, cells = Guesses({}, {}, plausible), {}
            for at, column in network.columns.items():
                cells[at] = np.where(gaps[:, at][rows], np.nan, values := filled[:, at][rows])
                guesses.values[at] = values = np.where(np.isnan(values), column.mode, values)
                given = errors[:, at][rows] if errors.ndim == 2 else errors[at] * _relative(column, values)
                guesses.errors[at] = _usable(column, given, values, plausible)
            network.deduce(cells, network.columns)
            before = {
                at: np.where(np.isnan(values), filled[:, at][rows], values) for at, values in cells.items()
            }
            is_open = {at: np.isnan(values) for at, values in cells.items()}
            reconciler(cells, guesses)
            astray = np.flatnonzero(_astray(network, before, cells))
            for at, values in cells.items():
                undone, support = astray[is_open[at][astray]], network.columns[at].support
                values[astray] = before[at][astray]
                values[undone] = support.snap(values[undone]) if plausible else values[undone]
                result[:, at][rows] = np.where(np.isnan(before[at]), np.nan, values)
    return result


def _astray(network: Network, before: Cells, after: Cells) -> Mask:
    """The ordinary rows that found rules would send far out of range. Their guesses are better left alone."""
    far = np.zeros(len(before[min(before)]), dtype=bool)
    ordinary = ~far & (not any(rule.stated for rule in network.rules))
    for at, column in network.columns.items():
        ordinary &= ~column.support.is_beyond(before[at])
        far |= column.support.is_beyond(after[at], by=1)
    return ordinary & far


def _relative(column: Column, guesses: Floats) -> Floats:
    """Each guess's error over the column's: among skewed amounts, a large guess has a large error."""
    values = column.observed
    if column.is_label or column.is_date or column.support.low < 0 or not len(values) or not values.any():
        return np.ones(len(guesses))
    floor = 0.1 * np.median(values[values > 0])
    return ((np.abs(guesses) + floor) / (values.mean() + floor)) ** 0.75


def _usable(column: Column, errors: Floats, guesses: Floats, plausible: bool) -> Floats:
    if column.is_label:
        return np.where(np.isnan(errors), 0.5, errors)
    errors = np.where(np.isfinite(errors), errors, column.spread).clip(min=1e-6 * column.spread)
    # A zero that the model chose as likelier than not moves last.
    return np.where(guesses == 0, errors / 30, errors) if plausible and column.support.zero_share else errors
