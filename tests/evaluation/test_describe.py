import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from tests.support import table_of
from weka_impute import Attribute, Table, inject
from weka_impute.evaluation import dependence
from weka_impute.evaluation.describing import describe


def mixed(rows, seed=0, labels=(2, 3, 8, 40)):
    """Independent columns: normal, skewed, mostly 1, and nominal."""
    random = np.random.default_rng(seed)
    numbers = [random.normal(size=rows), random.lognormal(0, 3, rows), random.random(rows) < 0.92]
    attributes = [Attribute(name) for name in ("normal", "skewed", "mostly")]
    attributes += [Attribute(f"of{n}", "nominal", [f"l{code}" for code in range(n)]) for n in labels]
    return Table(np.column_stack(numbers + [random.integers(n, size=rows) for n in labels]), attributes)


def has_findings(table):
    found = describe(table).dependences
    return bool(found.on_values or found.on_gaps)


def test_gaps_and_patterns_are_counted():
    found = describe(table_of(a=[1, None, None, None, 5], b=["x", "y", None, None, "x"], c=[None] * 5))
    assert [(column.gaps, column.share) for column in found.columns] == [(3, 0.6), (2, 0.4), (5, 1)]
    assert found.columns[2].not_filled == "it has no observed value"
    assert {p.missing: p.rows for p in found.patterns} == {("c",): 2, ("a", "b", "c"): 2, ("a", "c"): 1}
    assert (found.gaps, found.complete_rows, found.distinct_patterns) == (10, 0, 3)


@pytest.mark.parametrize("columns", [63, 64, 130])
def test_patterns_of_a_wide_table_are_told_apart_by_their_last_column(columns):
    cells = np.ones((6, columns))
    cells[:3, :-1] = cells[2, -1] = np.nan
    assert [(len(p.missing), p.rows) for p in describe(cells).patterns] == [
        (0, 3),
        (columns - 1, 2),
        (columns, 1),
    ]


def test_a_monotone_pattern_is_recognised():
    assert describe(inject(mixed(200), 0.3, "monotone")).monotone
    assert not describe(inject(mixed(200), 0.3)).monotone


@pytest.mark.parametrize(("rows", "ratio"), [(30, 0.3), (400, 0.01), (400, 0.4)])
def test_random_gaps_raise_an_alarm_in_at_most_one_table_in_twenty(rows, ratio):
    alarms = sum(has_findings(inject(mixed(rows, seed), ratio, random_state=seed + 1)) for seed in range(100))
    assert alarms <= 5


def test_rare_random_gaps_in_a_wide_table_raise_no_alarm():
    cells = np.random.default_rng(1).poisson(0.05, (300, 200)).astype(float)
    assert not has_findings(inject(cells, 0.01))


@pytest.mark.parametrize("driver", range(7))
def test_the_driver_of_mar_gaps_is_named_for_every_column(driver):
    table = mixed(1000)
    holed = inject(table, 0.3, "mar", columns=[driver], invert=True)
    found = {(one.column, one.on) for one in describe(holed).dependences.on_values}
    assert found == {(name, table.names[driver]) for name in table.names if name != table.names[driver]}


def test_the_rows_with_more_gaps_are_described():
    x = np.arange(101.0)
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(x, "D")
    frame = pd.DataFrame({"x": x, "y": np.where((x <= 30) | (x > 70), np.nan, 1)})
    (found,) = describe(frame).dependences.on_values
    assert (found.where, found.share_there, found.share_elsewhere) == ("x <= 30 or > 70", 1, 0)
    frame = pd.DataFrame({"day": day, "y": np.where(x > 50, np.nan, 1)})
    assert describe(frame).dependences.on_values[0].where == "day > 2020-02-20"
    table = table_of(sex=["f", "m"] * 20, pregnant=[1, None] * 20)
    assert describe(table).dependences.on_values[0].where == "sex is m"


def test_gaps_that_go_together_are_kept_apart_from_gaps_that_depend_on_values():
    found = describe(inject(mixed(500), 0.3, "monotone")).dependences
    assert not found.on_values
    assert found.on_gaps
    assert {one.where for one in found.on_gaps} == {"it is missing"}


@pytest.mark.parametrize(
    "counts", [(5, 5, 5, 40), (30, 50, 40, 200), (700, 1000, 3000, 5000), (2, 3, 4, 900)]
)
def test_the_p_value_is_never_below_fishers_and_hardly_above(counts):
    hits, inside, gaps, rows = counts
    exact = 2 * stats.hypergeom.sf(hits - 1, rows, gaps, inside)
    bound = np.exp(dependence.log_fisher(*map(np.array, counts), special.gammaln(np.arange(rows + 1) + 1.0)))
    assert exact * (1 - 1e-9) <= bound <= exact * 1.05


def test_a_table_too_large_to_test_in_full_is_cut_down_and_the_text_says_so(monkeypatch):
    monkeypatch.setattr(dependence, "_MOST_PAIRS", 14)
    monkeypatch.setattr(dependence, "_MOST_STEPS", 21 * 500)
    found = describe(inject(mixed(2000), 0.3, "mar", columns="normal", invert=True))
    assert {one.on for one in found.dependences.on_values} == {"normal"}
    assert "a random 500 rows" in str(found)
    assert "Only the 3 columns" in str(found)


@pytest.mark.parametrize("cells", [np.ones((0, 2)), np.ones((3, 2)), [[np.nan]], [[np.inf, 1], [1, np.nan]]])
def test_a_degenerate_table_is_described(cells):
    found = describe(np.array(cells))
    assert found.gaps == np.isnan(cells).sum()
    assert str(found).startswith(f"{len(cells)} row")
