"""Orders, one-hot blocks, bands and forced values hold in the fills."""

import numpy as np
import pandas as pd
import pytest

from tests.rules.tables import days, fill, holed, money, together


@pytest.mark.parametrize("fills", ["plausible", "mean"])
@pytest.mark.parametrize("rows", [60, 600])
def test_dates_stay_in_order(rows, fills):
    rng = np.random.default_rng(0)
    steps = rng.geometric(0.25, (2, rows)).cumsum(axis=0) - 1
    truth = pd.DataFrame({"ordered": days(rng, rows), "x": rng.normal(size=rows)})
    truth = truth.assign(
        **{
            name: truth.ordered + pd.to_timedelta(step, "D")
            for name, step in zip(("sent", "paid"), steps, strict=True)
        }
    )
    filled, rules = fill(holed(truth), fills=fills)
    assert rules == ("sent >= ordered", "paid > sent")
    assert ((filled.ordered <= filled.sent) & (filled.sent <= filled.paid)).all()


def test_a_part_is_never_more_than_its_whole():
    rng = np.random.default_rng(0)
    applied = rng.lognormal(4, 1, 500).round() + 1
    truth = pd.DataFrame({"applied": applied, "accepted": (applied * rng.beta(3, 1, 500)).round()})
    filled, rules = fill(holed(truth))
    assert rules == ("applied >= accepted",)
    assert (filled.applied >= filled.accepted).all()


@pytest.mark.parametrize("dtype", ["boolean", float])
@pytest.mark.parametrize(("count", "drop_first"), [(3, False), (25, False), (6, True)])
def test_one_dummy_is_on(dtype, count, drop_first):
    rng = np.random.default_rng(0)
    dummies = pd.get_dummies(rng.integers(0, count, 800), prefix="d", drop_first=drop_first).astype(dtype)
    filled, rules = fill(holed(dummies.assign(x=rng.normal(size=800))))
    assert rules == (f"{' + '.join(dummies.columns)} {'<=' if drop_first else '='} 1",)
    assert set(filled[dummies.columns].sum(axis=1)) == ({0, 1} if drop_first else {1})


def test_the_means_of_dummies_are_shares():
    rng = np.random.default_rng(0)
    dummies = pd.get_dummies(rng.integers(0, 4, 400), prefix="d", dtype=float)
    filled, _ = fill(together(dummies.assign(x=rng.normal(size=400)), dummies.columns), fills="mean")
    assert np.allclose(filled[dummies.columns].sum(axis=1), 1)
    assert filled.d_0.between(0.1, 0.4).any()


def test_a_label_forces_a_zero_and_a_zero_the_label():
    rng = np.random.default_rng(0)
    status = rng.choice(["never", "former", "current"], 600, p=[0.5, 0.2, 0.3])
    years = np.where(status == "never", 0, rng.gamma(2, 10, 600).round(1) + 0.1)
    filled, rules = fill(
        holed(pd.DataFrame({"status": status, "years": years, "x": rng.normal(size=600)}), 0.3)
    )
    assert set(rules) == {'years = 0 if status = "never"', 'status = "never" if years = 0'}
    assert ((filled.status == "never") == (filled.years == 0)).all()


def test_a_label_forces_labels():
    rng = np.random.default_rng(0)
    line = rng.choice(["none", "dsl", "fibre"], 800)
    extras = {
        name: np.where(line == "none", "n/a", rng.choice(["yes", "no"], 800)) for name in ("tv", "backup")
    }
    filled, _ = fill(holed(pd.DataFrame({"line": line, **extras, "fee": money(rng, 800)}), 0.3))
    assert all(((filled.line == "none") == (filled[name] == "n/a")).all() for name in extras)


def test_a_label_that_is_a_band_agrees_with_its_number():
    rng = np.random.default_rng(0)
    index = rng.normal(26, 5, 1000)

    def band(values):
        return pd.cut(values, [-np.inf, 20, 25, 30, np.inf], right=False, labels=list("abcd")).astype(str)

    filled, rules = fill(
        holed(pd.DataFrame({"index": index, "band": band(index), "x": rng.normal(size=1000)}))
    )
    assert 'band = "b" if index >= 20 and index < 25' in rules
    assert (filled.band == band(filled["index"])).all()


def test_a_flag_for_zero_is_named_once():
    rng = np.random.default_rng(0)
    pay = rng.lognormal(3, 0.8, 1000) * (rng.random(1000) < 0.7)
    rules = fill(holed(pd.DataFrame({"pay": pay, "idle": (pay == 0) * 1.0})))[1]
    assert rules == ("idle = 1 if pay <= 0", "idle = 0 if pay > 0")


def test_a_column_that_only_some_rows_record_does_not_tie_the_others():
    rng = np.random.default_rng(0)
    football, spring = rng.random(800) < 0.3, np.arange(800) % 2 == 1
    change = np.where(football, -1, rng.integers(0, 2, 800))
    truth = pd.DataFrame(
        {
            "football": football * 1.0,
            "spring": spring * 1.0,
            "in_season": np.where(spring, change >= 0, football) * 1.0,
            "change": np.where(spring, change, np.nan),
        }
    )
    filled, _ = fill(truth.assign(in_season=truth.in_season.mask(rng.random(800) < 0.2)))
    assert filled.in_season.equals(truth.in_season)
