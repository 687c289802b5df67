"""What a method that uses keys gets to see: a frame's index, recurring text, and dates held as text."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest

from weka_impute import InterpolationImputer
from weka_impute.core.view import Scope
from weka_impute.imputers.base import Imputer, Model
from weka_impute.table import DAY, Attribute, Kind, Table

DAYS = pd.date_range("1970-01-01", periods=120)
VALUES = np.where(np.arange(120) % 40 == 3, np.nan, np.arange(120) / 7)


@dataclass(frozen=True, eq=False)
class Recording(Model):
    tables: list = field(default_factory=list)

    def predict(self, table, jobs):
        self.tables.append(table)
        return table.cells


class Keyed(Imputer):
    name = "keyed"

    def _scope(self):
        return Scope.WITH_KEYS

    def _learn(self, table):
        return Recording([table])


def seen(train, new=None):
    imputer = Keyed().fit(train)
    imputer.transform(train if new is None else new)
    return imputer.fitted_.model.tables


@pytest.mark.parametrize("index", [DAYS, DAYS.to_period("D"), pd.Index(DAYS.date), DAYS.tz_localize("UTC")])
def test_a_date_index_reaches_the_fit_and_the_rows_to_fill(index):
    learnt, asked = seen(pd.DataFrame({"value": VALUES}, index))
    assert (learnt.index.names, learnt.index.attributes[0].kind) == (("index",), Kind.DATE)
    assert asked.index.cells[:, 0].tolist() == [3 * DAY, 43 * DAY, 83 * DAY]


def test_levels_are_matched_by_name_and_label_and_an_absent_one_is_gaps():
    index = pd.MultiIndex.from_product([["a", "b", "c"], range(2000, 2040)], names=["firm", "year"])
    new = pd.DataFrame({"value": [np.nan] * 2}, pd.Index(["c", "z"], name="firm"))
    _, asked = seen(pd.DataFrame({"value": VALUES}, index), new)
    np.testing.assert_array_equal(asked.index.cells, [[2, np.nan], [3, np.nan]])


@pytest.mark.parametrize(
    "index", [None, pd.Index([f"u{row}@example.org" for row in range(120)], name="user")]
)
def test_row_numbers_and_identifiers_are_no_keys(index):
    assert seen(pd.DataFrame({"value": VALUES, "other": VALUES}, index))[0].index is None


@pytest.mark.parametrize("pattern", ["%Y-%m-%d", "%m/%d/%Y", "%d.%m.%Y %H:%M"])
def test_dates_held_as_text_are_a_key_and_keep_their_order_of_day_and_month(pattern):
    frame = pd.DataFrame({"day": DAYS.strftime(pattern), "value": VALUES})
    learnt, asked = seen(frame, frame[3:4])
    assert (learnt.names, learnt.index.names) == (("value",), ("day",))
    assert asked.index.cells[0, 0] == 3 * DAY


@pytest.mark.parametrize(
    "label",
    ["1996 Q2", "Q2 1996", "1996 Apr", "April 1996", "1996M04", "1996-W14", "1-Apr-1996", "Apr 1, 1996"],
)
def test_weeks_months_and_quarters_as_text_are_their_first_day(label):
    learnt, _ = seen(pd.DataFrame({"when": label, "value": VALUES}))
    assert learnt.index.cells[0, 0] == pd.Timestamp("1996-04-01").timestamp() * 1000


def test_text_that_recurs_is_seen_as_labels_but_not_filled():
    codes = np.array([0, np.nan, *(1 + np.arange(118) % 2)])
    city = Attribute("city", Kind.STRING, ("stands once", "Bath", "York"))
    table = Table(np.column_stack([codes, VALUES]), (city, Attribute("value")))
    learnt, asked = seen(table)
    assert learnt.attributes[0] == Attribute("city", Kind.NOMINAL, ("Bath", "York"))
    assert asked.cells[:, 0].tolist() == [1, 1, 1]
    filled = Keyed().fit_transform(table)
    assert filled.attributes == table.attributes
    assert filled.gaps.sum(axis=0).tolist() == [1, 0]


@pytest.mark.parametrize(("frequency", "time"), [("Y", "when"), *((unit, None) for unit in "QMWDh")])
def test_a_column_of_periods_is_a_time(frequency, time):
    frame = pd.DataFrame({"when": pd.period_range("1990-01-01", periods=120, freq=frequency), "x": VALUES})
    filled = InterpolationImputer(time=time).fit_transform(frame.sample(frac=1, random_state=0)).sort_index()
    assert filled.x.tolist() == pytest.approx(np.arange(120) / 7, abs=0.01)
    assert filled.when.equals(frame.when)
