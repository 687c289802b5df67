"""The search for all kinds of rules."""

from collections.abc import Sequence

import numpy as np

from weka_impute.algorithms.rules.clause import Clause
from weka_impute.algorithms.rules.lookup import Lookup
from weka_impute.algorithms.rules.one_hot import find_one_hots, is_dummy
from weka_impute.algorithms.rules.rule import Rule
from weka_impute.algorithms.rules.rule_set import Rules
from weka_impute.algorithms.rules.sample import Sample
from weka_impute.algorithms.rules.search.bands import find_bands
from weka_impute.algorithms.rules.search.clashes import clashing_columns
from weka_impute.algorithms.rules.search.forcings import find_forcings
from weka_impute.algorithms.rules.search.formulas import find_formulas
from weka_impute.algorithms.rules.search.lookups import find_lookups
from weka_impute.algorithms.rules.search.orders import find_orders
from weka_impute.algorithms.rules.stating import stated_rules, without_none
from weka_impute.algorithms.support import Support
from weka_impute.learners.blas import one_blas_thread
from weka_impute.table import Table

_FEWEST_ROWS = 8


@one_blas_thread()
@np.errstate(all="ignore")
def find_rules(table: Table, supports: Sequence[Support], stated: Sequence[str] = ()) -> Rules:
    """The stated rules, then those that the observed rows obey up to rounding and a few typing errors."""
    sample, texts = Sample(table, supports), without_none(stated)
    rules = [rule for text in texts for rule in stated_rules(text, sample)]
    if len(texts) < len(stated) or sample.values.shape[1] < _FEWEST_ROWS or len(sample.varied) < 2:
        return Rules(rules)
    blocks = list(find_one_hots(sample.varied, sample.evidence(1)))
    sums = [
        *(r for r in rules if isinstance(r, Clause) and r.computes and len(r.tests) == 1),
        *(b for b in blocks if b.exhaustive),
    ]
    formulas = find_formulas(sample, [rule.positions for rule in sums])
    equations = [rule.positions for rule in (*sums, *formulas)]
    lookups = find_lookups(sample, equations, [rule for rule in rules if isinstance(rule, Lookup)])
    determined = {
        (r.columns[0].at, d.column.at) for r in lookups if len(r.key.columns) == 1 for d in r.dependents
    }
    formulas = [rule for rule in formulas if not _only_spells_out(rule, determined)]
    bands = list(find_bands(sample, equations, determined))
    orders = list(find_orders(sample, equations))
    banded = [rule.positions for rule in bands if rule.text]
    forcings = list(find_forcings(sample, blocks, equations, determined, banded))
    if clashing := clashing_columns(lookups, forcings, sample.cells):
        lookups = [lookup for lookup in lookups if clashing.isdisjoint(lookup.key.columns)]
        forcings = list(find_forcings(sample, blocks, equations, determined, banded, without=clashing))
    # Of two rules that give a cell the earlier wins, and a formula outranks a list of its results.
    leading = [lookup for lookup in lookups if lookup.constrains]
    trailing = [lookup for lookup in lookups if not lookup.constrains]
    return Rules([*rules, *leading, *blocks, *formulas, *trailing, *bands, *forcings, *orders])


def _only_spells_out(formula: Rule, determined: set[tuple[int, int]]) -> bool:
    """A code is a weighted sum of its dummies, which its lookup says better."""
    return len(formula.columns) > 2 and any(
        all(
            other is key or (is_dummy(other) and (key.at, other.at) in determined)
            for other in formula.columns
        )
        for key in formula.columns
    )
