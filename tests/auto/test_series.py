import numpy as np
import pandas as pd
import pytest

from tests.auto.frames import auto, error, fill, hide, hourly, interpolation_error, panel, rmse, wander
from weka_impute import from_bytes
from weka_impute.errors import ImputeError


def found(frame, **options):
    training = auto(**options).fit(frame).summary_.training
    return training.time, training.group


# Finding the keys


@pytest.mark.parametrize("as_number", [False, True])
def test_the_keys_of_a_shuffled_panel_are_found(as_number):
    frame = hide(panel(), ["y"])[0].sample(frac=1, random_state=0)
    if as_number:
        frame["who"] = frame.who.str[1:].astype(int) * 37 % 101
    assert found(frame) == ("when", "who")


def test_keys_are_found_in_an_index_in_text_and_in_several_columns():
    frame = hide(panel(12, 36), ["y"])[0]
    months = pd.period_range("2020-01", periods=36, freq="M")[frame.when]
    rest = frame.drop(columns="when")
    assert found(frame.set_index(["who", "when"])) == ("when", "who")
    assert found(rest.assign(on=months.strftime("%Y-%m-15"))) == ("on", "who")
    assert found(rest.assign(year=months.year, month=months.month)) == ("year, month", "who")
    number = frame.who.str[1:].astype(int)
    pairs = rest.drop(columns="who").assign(
        shop=np.array(list("abc"))[number % 3], item=np.array(list("pqrs"))[number % 4]
    )
    assert found(pairs.assign(week=frame.when)) == ("week", "shop, item")


@pytest.mark.parametrize("seed", range(8))
def test_independent_rows_have_no_keys_and_no_rules(seed):
    random = np.random.default_rng(seed)
    age, kind = random.integers(18, 80, 500), random.integers(0, 4, 500)
    born = pd.Timestamp("2024") - pd.to_timedelta(age * 365 + random.integers(0, 365, 500), "D")
    frame = pd.DataFrame(
        {"age": age, "kind": np.array(list("abcd"))[kind], "year": random.integers(1990, 2020, 500)}
    )
    frame["income"] = (age / 10) ** 2 + 5 * kind + random.normal(0, 3, 500)
    frame["town"] = random.integers(0, 40, 500).astype(str)
    frame["joined"] = born + pd.to_timedelta(random.integers(-9000, 9000, 500), "D")
    training = auto().fit(hide(frame, ["income"])[0]).summary_.training
    assert (training.time, training.group, training.rules, training.inapplicable) == (None, None, (), {})


def test_none_turns_the_keys_off():
    frame = hide(panel(), ["y"])[0]
    assert found(frame, time="none") == (None, "who")
    assert found(frame, time="none", group="none") == (None, None)


# What neighbours are good for


def test_the_changes_of_other_columns_add_to_interpolation():
    truth = panel()
    holed = hide(truth, ["y"])[0]
    assert error(truth, holed, "y") < 0.7 * interpolation_error(truth, holed, "y", "who")


@pytest.mark.parametrize("run", [6, 60])
def test_the_hour_of_the_day_bridges_an_outage(run):
    truth = hourly()
    holed = hide(truth, ["value"], run=run)[0]
    assert error(truth, holed, "value") < 0.5 * interpolation_error(truth, holed, "value")


def test_a_weekday_and_a_holiday_are_known_from_other_weeks_and_years():
    days = pd.date_range("2012", "2019-12-31")
    is_holiday = (days.month == 7) & (days.day == 4)
    sales = 10 * (days.day_of_week >= 5) - 20 * is_holiday + np.random.default_rng(0).normal(size=len(days))
    truth = pd.DataFrame({"sales": sales}, index=days)
    holed = hide(truth, ["sales"], 0.1)[0]
    holed.loc[is_holiday, "sales"] = truth.sales.mask(days.year == 2017)
    filled = fill(holed).sales
    assert rmse(filled[holed.sales.isna()], truth.sales[holed.sales.isna()]) < 1.6
    assert filled["2017-07-04"] < -10


def test_a_season_is_found_in_the_order_of_the_rows():
    random = np.random.default_rng(0)
    truth = pd.DataFrame({"v": np.tile(random.normal(size=11), 60) + 0.2 * random.normal(size=660)})
    assert error(truth, hide(truth, ["v"])[0], "v", time="row") < 0.3


def test_uneven_steps_are_weighed_by_their_length():
    random = np.random.default_rng(0)
    steps = random.lognormal(0, 1.5, 1500)
    truth = pd.DataFrame(
        {"seconds": steps.cumsum(), "level": (random.normal(size=1500) * steps**0.5).cumsum()}
    )
    holed, hidden = hide(truth, ["level"])
    by_time = holed.set_index("seconds").level.interpolate("index", limit_direction="both")
    assert error(truth, holed, "level") < 1.05 * rmse(by_time[hidden], truth.level[hidden])


def test_a_meter_that_is_read_on_uneven_days_is_a_series():
    random = np.random.default_rng(0)
    days = pd.Timestamp("2020") + pd.to_timedelta(random.geometric(0.2, 300).cumsum(), "D")
    frame = pd.DataFrame({"read": days, "meter": random.gamma(2, size=300).cumsum()}).sample(
        frac=1, random_state=0
    )
    assert found(hide(frame, ["meter"])[0]) == ("read", None)


def sensors(count, hours):
    random = np.random.default_rng(0)
    values = (
        wander(random, hours, 0.8)
        + 0.3 * wander(random, (count, hours), 0.98)
        + random.normal(size=(count, 1))
    )
    return pd.DataFrame(values.T, index=pd.date_range("2024", periods=hours, freq="h")).add_prefix("s")


def test_other_sensors_carry_one_through_a_long_outage():
    truth = sensors(90, 400)
    holed = hide(truth, ["s7"], run=40, seed=3)[0]
    assert error(truth, holed, "s7") < 0.3 * interpolation_error(truth, holed, "s7")


def test_so_do_other_entities():
    truth = sensors(6, 500).melt(ignore_index=False, var_name="sensor").reset_index(names="time")
    holed = hide(truth, ["value"], run=20)[0]
    assert error(truth, holed, "value") < 0.3 * interpolation_error(truth, holed, "value", "sensor")


def test_when_all_columns_are_out_at_once_none_vouches_for_another():
    truth = sensors(5, 1500)
    holed, hidden = hide(truth, truth.columns, run=3)
    imputer = auto().fit(holed)
    actual = rmse(imputer.transform(holed).s0[hidden], truth.s0[hidden])
    assert actual < 1.02 * interpolation_error(truth, holed, "s0")
    assert imputer.summary_.training.errors["s0"][0] == pytest.approx(actual, rel=0.2)


def test_an_entitys_last_rows_follow_its_trend():
    random = np.random.default_rng(0)
    truth = panel(100, 8).drop(columns="x")
    truth["y"] = (
        np.repeat(random.normal(50, 10, 100), 8) + np.repeat(random.normal(2, 1, 100), 8) * truth.when
    )
    truth["y"] += random.normal(0, 0.1, 800)
    holed = truth.assign(y=truth.y.mask((truth.when >= 6) & (truth.index < 300)))
    assert error(truth, holed, "y") < 0.25 * interpolation_error(truth, holed, "y", "who")


def test_a_label_that_seldom_changes_is_carried_along():
    truth = panel(40, 30).drop(columns="y")
    states = np.random.default_rng(0).integers(0, 25, 120).repeat(10)
    truth["state"] = [f"s{state}" for state in states]
    holed, hidden = hide(truth, ["state"])
    assert (fill(holed).state == truth.state)[hidden].mean() > 0.82


def test_small_groups_are_shrunk_and_large_ones_trusted():
    random = np.random.default_rng(0)
    school = np.repeat(np.arange(300), random.integers(1, 20, 300))
    x = random.normal(size=len(school))
    truth = pd.DataFrame({"school": random.permutation(300)[school], "x": x})
    truth["y"] = random.normal(size=300)[school] + x + random.normal(size=len(school))
    # With every school's effect known, 1 is left; without any, 1.41.
    assert error(truth, hide(truth, ["y"])[0], "y") < 1.14


def test_a_missing_time_is_one_that_the_entity_lacks():
    truth = panel(40, 10)
    holed = truth.assign(when=truth.when.mask(truth.index % 11 == 3))
    assert (fill(holed).when == truth.when).all()


# Later batches


def test_by_default_a_row_gets_the_same_fill_in_any_batch():
    holed = hide(panel(), ["y"])[0]
    imputer = auto().fit(holed[holed.when < 15])
    whole = imputer.transform(holed)
    for row in np.flatnonzero(holed.y.isna())[:12]:
        assert imputer.transform(holed.iloc[[row]]).y.iloc[0] == whole.y.iloc[row]
    assert from_bytes(imputer.to_bytes()).transform(holed).equals(whole)


@pytest.mark.parametrize("later", ["when >= 12", "who >= 'e4'"])
def test_with_named_keys_the_rows_of_a_later_batch_count(later):
    truth = panel(60, 24)
    holed = hide(truth, ["y"])[0]
    batch, imputer = holed.query(later), auto(time="when", group="who").fit(holed.query(f"not ({later})"))
    hidden = batch.index[batch.y.isna()]
    assert rmse(imputer.transform(batch).y[hidden], truth.y[hidden]) < 0.36


def test_a_later_batch_may_have_no_entity_at_all():
    holed = hide(panel(), ["y"])[0].drop(columns="when")
    assert auto(time="row").fit(holed).transform(holed[:30].assign(who=None)).notna().all().all()


def test_a_named_series_may_leave_the_range_that_was_fitted():
    truth = pd.DataFrame(
        {"day": np.arange(400), "total": np.random.default_rng(0).gamma(4, size=400).cumsum()}
    )
    holed = hide(truth, ["total"])[0]
    filled = auto(time="day").fit(holed[:200]).transform(holed[200:])
    assert (filled.total - truth.total[200:]).abs().max() < 15


@pytest.mark.parametrize("named", [{}, {"time": "when", "group": "who"}])
def test_with_past_only_no_later_row_changes_a_fill(named):
    truth = panel(30, 20)
    holed = hide(truth, ["y"])[0]
    early = holed.when < 13
    changed = holed.assign(y=holed.y.where(early, -holed.y), x=holed.x.where(early, holed.x + 1))
    filled = fill(holed, past_only=True, **named)
    assert filled[early].equals(fill(changed, past_only=True, **named)[early])
    assert filled[early].equals(fill(holed[early], past_only=True, **named))
    hidden = holed.y.isna() & (holed.when > 3)
    assert rmse(filled.y[hidden], truth.y[hidden]) < 0.9 * rmse(
        holed.groupby("who").y.ffill()[hidden].fillna(0), truth.y[hidden]
    )


def test_a_gap_without_a_past_is_named_and_can_be_left():
    holed = hide(hourly(200), ["value"])[0]
    holed.loc[:2, "value"] = np.nan
    with pytest.warns(UserWarning, match="no earlier value"):
        assert fill(holed, past_only=True).value.notna().all()
    assert (
        fill(holed, past_only=True, inapplicable="leave").value.isna().tolist()[:6].count(True)
        == holed.value.first_valid_index()
    )


def test_with_past_only_a_meter_keeps_rising():
    truth = pd.DataFrame(
        {"day": np.arange(400), "meter": np.random.default_rng(0).gamma(9, size=400).cumsum()}
    )
    holed, hidden = hide(truth, ["meter"], seed=2)
    assert error(truth, holed, "meter", past_only=True) < 0.6 * rmse(
        holed.meter.ffill()[hidden], truth.meter[hidden]
    )


def test_past_only_needs_a_time():
    with pytest.raises(ImputeError, match="none was found: name it"):
        fill(hide(panel()[["x", "y"]], ["y"])[0], past_only=True)
