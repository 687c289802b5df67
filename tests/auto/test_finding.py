"""The search for a time and a group, apart from the fills that use them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.auto.frames import auto, hide, panel
from weka_impute.algorithms.series.finding import find_keys
from weka_impute.algorithms.series.keys import Keys, label_numbers
from weka_impute.io.containers import to_table
from weka_impute.table import Attribute, Kind


def test_a_number_that_another_column_puts_in_bands_is_no_group():
    random = np.random.default_rng(0)
    age = random.integers(18, 80, 400)
    frame = pd.DataFrame({"age": age, "band": pd.cut(age, [0, 30, 50, 65, 99]), "x": random.normal(size=400)})
    assert not find_keys(to_table(frame.astype({"band": str}))).keys


@pytest.mark.parametrize(
    "visits", [["baseline", "week 4", "week 8", "week 12"], ["Pre", "Mid", "Post", "Follow-up"]]
)
def test_the_stages_of_a_study_order_its_rows(visits):
    table = to_table(pd.DataFrame({"visit": visits}))
    assert (np.diff(Keys(("visit",)).places(table).times) > 0).all()


@pytest.mark.parametrize("change", [lambda frame: frame.head(0), lambda frame: frame.assign(who=None)])
def test_named_keys_may_have_no_value(change):
    frame = change(hide(panel(6, 10), ["y"])[0])
    assert not auto(time="when", group="who").fit_transform(frame).y.isna().any()


def test_a_text_key_keeps_its_entities_apart_beside_texts_that_stand_once():
    frame = hide(panel(12, 20), ["y"])[0]
    frame.loc[[0, 1], "who"] = ["a stray note", "another"]
    table = to_table(frame)
    at = table.names.index("who")
    attributes = list(table.attributes)
    attributes[at] = replace(attributes[at], kind=Kind.STRING)
    as_text = auto().fit_transform(replace(table, attributes=tuple(attributes)))
    as_labels = auto().fit_transform(frame.assign(who=frame.who.mask(frame.index < 2)))
    np.testing.assert_allclose(
        as_text.cells[2:, table.names.index("y")], as_labels.y[2:], atol=0.2 * frame.y.std()
    )


@pytest.mark.parametrize(("entities", "years"), [(10, 5), (50, 3)])
def test_a_short_panel_is_found_by_its_layout_and_its_levels(entities, years):
    random = np.random.default_rng(0)
    frame = pd.MultiIndex.from_product([range(entities), range(years)], names=["id", "year"]).to_frame(False)
    noise = random.normal(size=len(frame))
    assert not find_keys(to_table(frame.assign(y=noise))).keys
    frame["y"] = noise + random.normal(0, 4, entities)[frame.id]
    assert find_keys(to_table(frame.sample(frac=1, random_state=0))).keys == Keys(("year",), ("id",))


@pytest.mark.parametrize("seed", range(5))
def test_a_survival_time_that_a_dose_follows_orders_no_rows(seed):
    random = np.random.default_rng(seed)
    time = random.exponential(30, 100).round(1)
    frame = pd.DataFrame({"time": time, "dose": np.log1p(time) + random.normal(0, 0.3, 100)})
    assert not find_keys(to_table(frame)).keys


def test_the_group_is_found_for_a_named_time():
    table = to_table(hide(panel(), ["y"])[0])
    assert find_keys(table, time=("when",)).keys == Keys(("when",), ("who",))


def test_a_season_alone_shows_a_time():
    random, days = np.random.default_rng(0), pd.date_range("2022", periods=300)
    sales = np.array([0, 8, 1, 9, 0, 7, 3])[days.day_of_week] + random.normal(size=300)
    assert find_keys(to_table(pd.DataFrame({"on": days, "sales": sales}))).keys == Keys(("on",))


@pytest.mark.parametrize("effect", ["level", "moment", "profile"])
def test_a_full_grid_keeps_its_entities_whichever_effect_it_has(effect):
    random, days = np.random.default_rng(0), pd.date_range("2022", periods=70)
    frame = pd.MultiIndex.from_product([range(100, 120), days], names=["shop", "on"]).to_frame(False)
    signal = {
        "level": random.normal(size=(20, 1)),
        "moment": random.normal(size=70),
        "profile": np.tile(random.normal(size=(20, 7)), 10),
    }[effect]
    frame["y"] = (signal + random.normal(0, 0.5, (20, 70))).ravel()
    assert find_keys(to_table(frame)).keys == Keys(("on",), ("shop",))


def test_a_tiny_table_is_taken_by_its_layout():
    line = pd.DataFrame({"v": [1, 2, 3, 4, 5, 6, None, 8]}, pd.date_range("2020", periods=8))
    assert auto().fit_transform(line).v.iloc[6] == 7
    values = [10, None, 12, 13, 100, 102, None, 106, 50, 49, 48, 47]
    grid = pd.DataFrame({"id": list("aaaabbbbcccc"), "t": [1, 2, 3, 4] * 3, "v": values})
    assert auto().fit_transform(grid).v[[1, 6]].tolist() == [11, 104]


@pytest.mark.parametrize(
    ("labels", "numbers"), [(("Sept.", "march", "MAY"), [9, 3, 5]), (("married", "decreed"), None)]
)
def test_only_names_of_months_are_months(labels, numbers):
    found = label_numbers(Attribute("month", "nominal", labels))
    assert (found if found is None else found.tolist()) == numbers
