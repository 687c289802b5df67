"""The search finds nothing where there is nothing, and its rules treat each row on its own."""

import numpy as np
import pandas as pd
import pytest

from tests.rules.tables import FORMULAS, fill, formula_table, holed
from tests.rules.test_lookups import cities
from weka_impute import AutoImputer
from weka_impute.algorithms.rules import find_rules
from weka_impute.algorithms.support import supports_of
from weka_impute.io.containers import to_table


def found(frame):
    table = to_table(frame)
    return find_rules(table, supports_of(table))


def survey(seed, shared):
    """Measures, amounts, scales, flags, labels and counts, with this share of their variance in common."""
    rng = np.random.default_rng(seed)
    rows, width = rng.choice([50, 200, 1000]), rng.choice([4, 10, 20])
    latent = shared**0.5 * rng.normal(size=rows) + (1 - shared) ** 0.5 * rng.normal(size=(width, rows))
    kinds = [
        lambda z: (z * rng.uniform(1, 20) + rng.uniform(0, 100)).round(1),
        lambda z: np.exp(z + rng.uniform(0, 3)).round(2),
        lambda z: (z + 3).round().clip(1, 5),
        lambda z: (z > rng.normal() * 0.7) * 1.0,
        lambda z: pd.Categorical(np.digitize(z, np.sort(rng.normal(size=3))).astype(str)),
        lambda z: rng.poisson(np.exp(0.7 * z + rng.uniform(-1, 2))) * 1.0,
    ]
    return holed(pd.DataFrame({f"x{at}": rng.choice(kinds)(z) for at, z in enumerate(latent)}), seed=seed)


def shop():
    """Every kind of rule in one table."""
    parts = [
        formula_table(text, 400, seed=at + 5).drop(columns="other").add_suffix(at)
        for at, text in enumerate(list(FORMULAS)[::3])
    ]
    dummies = pd.get_dummies(np.random.default_rng(0).integers(0, 4, 400), prefix="d", dtype=float)
    table = pd.concat([*parts, cities("c{}".format, 40).astype({"city": "category"}), dummies], axis=1)
    return table.assign(pool=table.total0.where(table.zone == "z1", 0) * table.x.abs(), high=table.x > 0.5)


@pytest.mark.parametrize("shared", [0, 0.7])
def test_columns_that_are_at_most_correlated_have_no_rule(shared):
    assert sum(bool(found(survey(seed, shared))) for seed in range(100)) <= 1


def test_columns_that_are_nearly_all_zero_have_no_rule():
    rng = np.random.default_rng(0)
    rare = np.where(rng.random((600, 12)) < 0.03, rng.uniform(0.05, 0.3, (600, 12)), 0)
    assert not found(holed(pd.DataFrame(rare)))


@pytest.mark.parametrize("fills", ["plausible", "mean"])
def test_a_row_gets_the_same_bits_in_any_batch(fills):
    gappy = holed(shop(), 0.25)
    imputer = AutoImputer(fills=fills).fit(gappy)
    whole = imputer.transform(gappy)
    for rows in (slice(0, 1), slice(5, 12), slice(None, None, -3)):
        assert imputer.transform(gappy[rows]).equals(whole[rows])


def test_the_rules_that_are_named_can_be_stated():
    truth = shop()
    rules = fill(holed(truth, 0.1))[1]
    assert len(rules) >= 10
    assert fill(truth, rules=rules, columns=["x"])[1][: len(rules)] == rules


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_extreme_magnitudes_are_filled(scale):
    filled, _ = fill(holed(formula_table("total = net + tax - discount", 100) * scale))
    assert np.isfinite(filled).all(axis=None)
