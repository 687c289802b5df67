"""Nothing is made up: identifiers and tick boxes pass through, and codes and dates get values that exist."""

import numpy as np
import pandas as pd
import pytest

from tests.contract.cases import every_imputer
from weka_impute import EMImputer, MeanModeImputer, from_bytes, read
from weka_impute.core.layout import IDENTIFIER, TICK_BOX

KEYS = {
    "customer_id": lambda random, rows: random.permutation(rows) + 500_000,
    "PassengerId": lambda random, rows: np.arange(rows) + 1,
    "Order No.": lambda random, rows: random.choice(10**6, rows, replace=False),
    "patient": lambda random, rows: np.arange(rows) + 101,
    "movieid": lambda random, rows: random.permutation(rows) + 1,
    "Phone (home)": lambda random, rows: random.integers(10**6, 10**9, rows),
    "contact": lambda random, rows: random.integers(3 * 10**9, 10**10, rows),
    "login": lambda random, rows: [f"u{row}@example.org" for row in range(rows)],
    "reach": lambda random, rows: [f"+49 151 {number}" for number in random.integers(10**6, 10**7, rows)],
}
MEASURES = {
    "salary": lambda random, rows: random.integers(20_000, 200_000, rows),
    "x1": lambda random, rows: random.integers(20_000, 90_000, rows),
    "x2": lambda random, rows: np.arange(rows) + 1950,
    "x3": lambda random, rows: 1_700_000_000 + random.choice(10**7, rows, replace=False),
    "day_number": lambda random, rows: np.arange(rows) + 45_000,
    "paid": lambda random, rows: random.integers(1000, 1900, rows),
    "cell_number": lambda random, rows: random.integers(10, 90_000, rows),
    "rank": lambda random, rows: random.permutation(rows) + 1,
    "population": lambda random, rows: random.integers(3 * 10**9, 8 * 10**9, rows),
    "patient_id": lambda random, rows: np.arange(rows) // 4 + 100,
}


def frame_of(columns, rows=40):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: make(random, rows) for name, make in columns.items()})
    return (
        frame.drop([2, 5]).reindex(frame.index).assign(a=random.normal(size=rows), b=random.normal(size=rows))
    )


@pytest.mark.parametrize("rows", [8, 40, 400])
@pytest.mark.parametrize("name", [*KEYS, *MEASURES])
def test_identifiers_are_told_from_amounts_times_and_entities(name, rows):
    skipped = EMImputer().fit(frame_of({name: (KEYS | MEASURES)[name]}, rows)).summary_.skipped
    assert skipped == ({name: IDENTIFIER} if name in KEYS else {})


@every_imputer("fills", "passes")
def test_identifiers_pass_through_and_stay_out_of_the_saved_model(make):
    frame = frame_of({name: KEYS[name] for name in ("customer_id", "login")}).iloc[:, ::-1]
    imputer = make().fit(frame)
    pd.testing.assert_frame_equal(from_bytes(imputer.to_bytes()).transform(frame), frame)
    for private in (b"example.org", b"500039", np.float64(500_039).tobytes()):
        assert private not in imputer.to_bytes()


def test_columns_asks_for_what_looks_like_an_identifier_or_a_tick_box():
    frame = frame_of({"patient": KEYS["patient"]}).assign(tea=["Tea", None] * 20)
    assert not EMImputer(columns=["patient", "tea"]).fit_transform(frame).isna().any(axis=None)


@pytest.mark.parametrize(("mark", "share"), [("Green tea", 0.5), ("x", 0.85), (True, 0.4), (1.0, 0.3)])
def test_a_tick_box_is_left_and_named_except_by_the_originals_schemes(mark, share):
    frame = frame_of(
        {"tea": lambda random, rows: [mark if row < share * rows else None for row in range(rows)]}
    )
    imputer = EMImputer()
    assert imputer.fit_transform(frame).tea.equals(frame.tea)
    assert imputer.summary_.skipped == {"tea": TICK_BOX}
    assert MeanModeImputer().fit_transform(frame).tea.notna().all()


def test_a_basket_file_is_left_as_it_is(tmp_path):
    header = "@relation r\n@attribute milk {t}\n@attribute eggs {t}\n@attribute total {low,high}\n@data\n"
    (tmp_path / "b.arff").write_text(header + "t,?,low\n?,t,high\nt,t,high\n?,?,low\n")
    assert EMImputer().fit(read(tmp_path / "b.arff")).summary_.left == {"milk": 2, "eggs": 2}


@pytest.mark.parametrize("name", ["zip", "area"])
def test_recurring_codes_get_a_code_that_occurs(name):
    codes = [10115, 20095, 50667, 80331]
    frame = frame_of({name: lambda random, rows: random.choice(codes, rows)})
    assert from_bytes(EMImputer().fit(frame).to_bytes()).transform(frame)[name].isin(codes).all()


def deliveries():
    random = np.random.default_rng(0)
    ordered = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 730, 300), "D")
    days = random.integers(1, 8, 300)
    return pd.DataFrame({"ordered": ordered, "days": days}), pd.Series(ordered + pd.to_timedelta(days, "D"))


@pytest.mark.parametrize(
    "form",
    [
        lambda dates: dates,
        lambda dates: dates.dt.tz_localize("Europe/Berlin"),
        lambda dates: (dates + pd.Timedelta("9h")).dt.tz_localize("Australia/Sydney"),
        lambda dates: dates.dt.tz_localize("Asia/Kolkata"),
        lambda dates: dates.dt.strftime("%Y%m%d").astype("Int64"),
    ],
)
def test_a_date_that_follows_from_others_is_that_very_day(form):
    frame, dates = deliveries()
    hidden = (frame.index % 4 == 0) & dates.between("2023-02", "2024-12")
    holed = frame.assign(delivered=form(dates).mask(hidden))
    imputer = from_bytes(EMImputer(ridge=0).fit(holed).to_bytes())
    assert imputer.transform(holed).delivered.equals(form(dates))


def test_a_box_that_nearly_all_ticked_is_known_by_the_others():
    rows = np.arange(60)
    frame = pd.DataFrame({"milk": np.where(rows > 1, "t", None), "x": rows % 7, "land": "US", "y": rows % 5})
    frame = frame.assign(egg=np.where(rows % 2, "t", None), q=np.where(rows > 4, "Coffee", None))
    frame.loc[:2, "land"] = None
    assert set(EMImputer().fit(frame).summary_.skipped) == {"milk", "egg", "q"}


@pytest.mark.parametrize(("name", "step"), [("Nr", 2), ("patient", 3), ("código", 7)])
def test_keys_with_holes_in_their_numbering_are_not_invented(name, step):
    frame = pd.DataFrame({name: np.arange(80.0) * step + 5, "x": np.arange(80) % 7})
    frame.loc[::9, name] = np.nan
    pd.testing.assert_frame_equal(EMImputer().fit_transform(frame), frame)
