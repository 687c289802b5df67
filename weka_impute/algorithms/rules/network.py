"""Rules that share columns, and the chain of deductions through them."""

from collections.abc import Iterable, Sequence

import numpy as np

from weka_impute.algorithms.rules.column import Cells, Rows
from weka_impute.algorithms.rules.rule import LeftOut, Rule
from weka_impute.table import Mask


class Network:
    """Of two rules that give a cell, the earlier wins. No found rule gives one that breaks a stated rule."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = tuple(rules)
        self.columns = {column.at: column for rule in rules for column in rule.columns}
        self._users: dict[int, set[int]] = {at: set() for at in self.columns}
        self._stated: dict[int, list[Rule]] = {}
        for position, rule in enumerate(rules):
            for column in rule.columns:
                self._users[column.at].add(position)
                if rule.stated:
                    self._stated.setdefault(column.at, []).append(rule)

    def using(self, columns: Iterable[int]) -> list[Rule]:
        return [self.rules[at] for at in sorted(set().union(*(self._users[at] for at in columns)))]

    def deduce(
        self,
        cells: Cells,
        changed: Iterable[int],
        left_out: LeftOut | None = None,
        on_grid: bool = False,
    ) -> dict[int, Mask]:
        """Fill in all that follows from a change to some columns, and return the cells that were filled.

        A rule is skipped only where it could add nothing, so a row's result does not depend on the others.
        """
        filled: dict[int, Mask] = {}
        waiting, position = set().union(*(self._users[at] for at in changed)), -1
        while waiting:
            position = min((at for at in waiting if at > position), default=min(waiting))
            waiting.remove(position)
            rule = self.rules[position]
            for at, values in rule.deduce(cells, left_out):
                new = np.isnan(cells[at]) & ~np.isnan(values)
                if not len(rows := np.flatnonzero(new)):
                    continue
                rounds = on_grid and rule.computes
                cells[at][rows] = self.columns[at].support.round(values[rows]) if rounds else values[rows]
                for other in () if rule.stated else self._stated.get(at, ()):
                    refused = rows[other.broken(Rows(cells, rows))]
                    cells[at][refused], new[refused] = np.nan, False
                if new.any():
                    filled[at] = filled[at] | new if at in filled else new
                    waiting |= self._users[at] - {position}
        return filled


def networks(rules: Sequence[Rule]) -> list[Network]:
    """The groups of rules that have no column in common."""
    groups: dict[int, set[int]] = {}
    for rule in rules:
        joined = set().union(*(groups.get(column.at, {column.at}) for column in rule.columns))
        groups.update(dict.fromkeys(joined, joined))
    members: dict[int, list[Rule]] = {}
    for rule in rules:
        members.setdefault(id(groups[rule.columns[0].at]), []).append(rule)
    return [Network(group) for group in members.values()]


def implied(columns: set[int], equations: Sequence[set[int]]) -> set[int]:
    """The columns, and those that follow from them by equations between these sets of columns."""
    known = set(columns)
    while new := {min(rest) for equation in equations if len(rest := equation - known) == 1}:
        known |= new
    return known


def are_tied(columns: set[int], equations: Sequence[set[int]]) -> bool:
    """Whether one of the columns follows from the others."""
    return any(at in implied(columns - {at}, equations) for at in columns)
