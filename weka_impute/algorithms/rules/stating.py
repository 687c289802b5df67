"""Turns the rules that a user states into rules to fill by, and checks them against the observed cells."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from weka_impute.algorithms.rules.clause import Clause, Comparison, Test, calibrated
from weka_impute.algorithms.rules.column import Cells, Rows
from weka_impute.algorithms.rules.lookup import Dependent, Key, Lookup
from weka_impute.algorithms.rules.parsing import Dependency, parse, rule_error
from weka_impute.algorithms.rules.rule import Rule
from weka_impute.algorithms.rules.sample import Sample
from weka_impute.algorithms.support import supports_of
from weka_impute.common.wording import count, printable
from weka_impute.errors import ImputeWarning
from weka_impute.table import Mask, Table

_FEWEST_TO_REFUSE = 10


def without_none(stated: Sequence[str]) -> list[str]:
    """The word `none` is no rule: it turns off the search for rules."""
    return [text for text in stated if text.strip().lower() != "none"]


def stated_rules(text: str, sample: Sample) -> list[Rule]:
    parsed, text = parse(text, sample.columns), " ".join(text.strip().splitlines())
    if not isinstance(parsed, Dependency):
        return [Clause.of(*_with_rounding(tests, sample.cells), text=text, stated=True) for tests in parsed]
    key = Key(parsed.keys, sample.whole)
    codes = key(sample.whole)
    dependents = [
        Dependent.of(column, codes, sample.whole[column.at], len(key)) for column in parsed.dependents
    ]
    return [Lookup.of(key, codes, dependents, text, stated=True)]


@np.errstate(all="ignore")
def check_rules(table: Table, stated: Sequence[str]) -> None:
    """Refuse a rule that cannot be read or that most rows break, and warn of one that some rows break."""
    if not (stated := without_none(stated)):
        return
    sample, cells = Sample(table, supports_of(table)), Rows(table.cells.T, slice(None))
    for text in stated:
        rules = stated_rules(text, sample)
        broken = np.logical_or.reduce([_breaking(rule, cells) for rule in rules])
        if broken.any():
            _report(text, rules, cells, broken)


def _breaking(rule: Rule, cells: Cells) -> Mask:
    """Where a key has no majority, all its rows count."""
    broken = rule.broken(cells)
    if isinstance(rule, Lookup):
        codes = rule.key(cells)
        for dependent in rule.dependents:
            broken |= (codes >= 0) & ~np.isnan(cells[dependent.column.at]) & np.isnan(dependent.values[codes])
    return broken


def _with_rounding(tests: tuple[Test, ...], cells: Cells) -> list[Test]:
    """An equation is as exact as the rows show in which it must hold."""
    result = list(tests)
    for at, test in enumerate(tests):
        if isinstance(test, Comparison) and test.sign == "=":
            others_fail = (other.fails(cells) for other in tests if other is not test)
            binding = np.logical_and.reduce([~np.isnan(test.residual(cells)), *others_fail])
            equation, _ = calibrated(test, Rows(cells, binding), leeway=1)
            result[at] = replace(equation, has_exceptions=False)
    return result


def _report(text: str, rules: list[Rule], cells: Cells, broken: Mask) -> None:
    row = int(broken.argmax())
    columns = dict.fromkeys(column for rule in rules for column in rule.columns)
    seen = [(c, cells[c.at][row]) for c in columns if not np.isnan(cells[c.at][row])]
    shown = ", ".join(
        f"{printable(str(column))} = {printable(column.spell(value))}" for column, value in seen[:6]
    )
    first = f"{'first ' * int(broken.sum() > 1)}row {row + 1:,} ({shown})"
    testable = np.logical_and.reduce([~np.isnan(cells[column.at]) for column in columns]) | broken
    problem = f"is broken by the observed cells of {count(int(broken.sum()), 'row')}: {first}"
    if broken.sum() >= max(_FEWEST_TO_REFUSE, 0.5 * testable.sum()):
        raise rule_error(
            text, f"{problem}. That is most of the rows that can test it; correct it or leave it out"
        )
    warnings.warn(f"{rule_error(text, problem)}. These cells stay as they are", ImputeWarning, stacklevel=2)
