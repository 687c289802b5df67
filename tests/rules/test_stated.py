"""Rules that the user states: their syntax, their effect, and what is said when they are wrong."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.rules.tables import days, fill, holed
from weka_impute import AutoImputer, ImputeError, ImputeWarning, load
from weka_impute.cli.main import main


def people(rows=60):
    rng = np.random.default_rng(0)
    sex, age = rng.choice(["f", "m"], rows), rng.integers(20, 90, rows) * 1.0
    return pd.DataFrame(
        {
            "sex": sex,
            "age": age,
            "pregnant": np.where((sex == "f") & (age < 60), "yes", "no"),
            "net pay": rng.normal(50, 9, rows).round(2),
            "class": rng.normal(5, 1, rows).round(2),
            "seen": days(rng, rows),
        }
    )


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("y = `net pay` + class", 44.0),
        ('y == "net pay" - 2 * class', 32.0),
        ("y = 'net pay' / (class + 1)", 8.0),
        ("y * class^2 = `net pay`", 2.5),
        ("y = -sqrt(class) * class ** 2", -32.0),
        ("log10(y) = class", 1e4),
        ("y = seen - '2020-01-01'", 10.0),
        ("y = class if sex = f", 4.0),
        ("if sex in ('f') and not age < 18 then y = 7", 7.0),
    ],
)
def test_a_formula_gives_a_cell_that_the_rows_could_not(rule, expected):
    rows = people(4).assign(y=np.nan)
    rows.loc[:1, "y"], rows.loc[:1, ["net pay", "class", "seen", "sex"]] = [1.0, 2.0], None
    rows.loc[3, ["sex", "net pay", "class", "seen"]] = "f", 40.0, 4.0, pd.Timestamp("2020-01-11")
    rows.loc[2, "sex"] = "m"
    assert fill(rows, rules=[rule])[0].y[3] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("fills", ["plausible", "mean"])
@pytest.mark.parametrize(
    ("rule", "holds"),
    [
        ("60 <= age <= 120 if sex = m", lambda t: (t.sex != "m") | (t.age >= 60)),
        (
            'pregnant = "yes" only if sex = "f" and age < 45',
            lambda t: (t.pregnant != "yes") | ((t.sex == "f") & (t.age < 45)),
        ),
        ("class < 4.5 or class > 5.5", lambda t: (t["class"] < 4.5) | (t["class"] > 5.5)),
        ("`net pay` > 10 * class", lambda t: t["net pay"] > 10 * t["class"]),
        ("`net pay` / age <= 0.9", lambda t: t["net pay"] / t.age <= 0.9 + 1e-12),
        ("age not in [54, 55, 56, 57]", lambda t: ~t.age.isin([54, 55, 56, 57])),
        ("seen >= '2023-01-01' only if age > 50", lambda t: (t.seen < "2023-01-01") | (t.age > 50)),
    ],
)
def test_the_fills_obey_a_stated_rule(rule, holds, fills):
    truth = people(120)
    filled, rules = fill(holed(truth[holds(truth)], 0.35), rules=[rule], fills=fills)
    assert holds(filled).all()
    assert rules[0] == rule


def test_a_bound_holds_where_a_trend_would_cross_it():
    table = pd.DataFrame(
        {"day": pd.date_range("2020", periods=60), "share": np.linspace(40, 99, 60).round(1)}
    )
    later = pd.DataFrame({"day": pd.date_range("2020-03-05", periods=20), "share": np.nan})
    assert AutoImputer(rules=["share <= 99.5"]).fit(table).transform(later).share.max() <= 99.5


@pytest.mark.parametrize("rule", ["shop determines town", "shop -> town"])
def test_a_stated_key_needs_no_evidence(rule):
    table = pd.DataFrame({"shop": list("aabbcc"), "town": ["x", None, "y", "y", "z", None], "n": range(6)})
    assert fill(table, rules=[rule])[0].town.tolist() == list("xxyyzz")


def test_a_broken_rule_is_reported_with_its_row():
    table = holed(people()).assign(age=lambda t: t.age.mask(t.index == 41, 130.0))
    with pytest.warns(
        ImputeWarning, match=r"'age <= 120' is broken by .* 1 row: row 42 \(age = 130\)"
    ) as caught:
        filled, _ = fill(table, rules=["age <= 120"])
    assert (len(caught), filled.age[41]) == (1, 130)


def test_a_sum_that_is_off_by_one_is_broken():
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 90, (40, 2)), columns=["a", "b"])
    with pytest.warns(ImputeWarning, match="row 8 "):
        fill(table.assign(c=table.a + table.b + (table.index == 7)), rules=["c = a + b"])


@pytest.mark.filterwarnings("error::weka_impute.errors.ImputeWarning")
def test_a_saved_model_keeps_its_rules_and_does_not_warn_again(tmp_path):
    table = holed(people())
    with pytest.warns(ImputeWarning, match="broken"):
        imputer = AutoImputer(rules=["age >= 30"]).fit(table)
    imputer.save(tmp_path / "model")
    assert load(tmp_path / "model").transform(table).equals(imputer.transform(table))


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("age < 0", "That is most of the rows"),
        ("aeg > 0", "did you mean age?"),
        ("net pay > 0", "names with spaces in `backticks`"),
        ("age > $5", "cannot be read at $"),
        ("sex = 'x'", "which sex never holds; it has f, m"),
        ("age + sex > 0", "holds labels"),
        ("age + 1", "compares nothing"),
        ("class only if sex = f", "inapplicable='leave'"),
        ("", "cannot be read"),
        ("age >", "cannot be read"),
        ("1 < 2", "compares no column"),
        ("age / 0 > 1", "divides by zero"),
        ("age < 1e999", "too large"),
        ("age < 9^9^9", "too large"),
        ("2^age > 1", "only a number"),
        ("age determines age", "different columns"),
        ("print(age) > 0", "may call only"),
        ("age.real > 0", "not a column"),
        ("age[0] > 0", "cannot be read"),
        ("(" * 400 + "age" + ")" * 400 + " > 0", "cannot be read"),
        (" or ".join(["0 < age < 9"] * 20), "too many alternatives"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_rule_is_refused_with_the_reason(rule, message):
    with pytest.raises(ImputeError, match=re.escape(message)):
        AutoImputer(rules=[rule]).fit(holed(people()))


def test_rules_are_given_on_the_command_line(tmp_path):
    source, target = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text("a,b,c\n1.5,2,3.5\n4,1,5\n700,20.5,\n,4,3\n")
    rules = ["--rule", "c = a + b", "--rule", "b in (1, 2, 4, 20.5)"]
    assert main(["impute", str(source), "-o", str(target), *rules]) == 0
    assert target.read_text().splitlines()[3:] == ["700,20.5,720.5", "-1,4,3"]
