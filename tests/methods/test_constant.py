import numpy as np
import pandas as pd
import pytest

from tests.support import column_of, table_of
from weka_impute import from_bytes
from weka_impute.errors import ImputeError
from weka_impute.imputers.constant import ConstantImputer
from weka_impute.loading import load
from weka_impute.table import DAY, Attribute, Kind, Table

TABLE = table_of(
    x=[5, 6, 7, None], colour=["red", "green", "blue", None], y=["p", "q", "q", None], class_index=2
)
DATES = Table(np.array([[0.0], [np.nan]]), [Attribute("day", Kind.DATE)])


def last_row(table=TABLE, **options):
    filled = ConstantImputer(**options).fit_transform(table)
    return [column_of(filled, name)[-1] for name in filled.names]


def test_the_defaults_are_zero_and_the_first_label_also_in_the_class():
    assert last_row() == [0, "red", "p"]
    assert last_row(DATES) == [10957 * DAY]


@pytest.mark.parametrize(("nominal", "expected"), [("last", "blue"), ("2", "green"), ("green", "green")])
def test_a_label_is_chosen_by_position_or_name(nominal, expected):
    assert last_row(nominal=nominal, columns="2") == [None, expected, None]


def test_a_position_wins_over_a_label_that_reads_like_one():
    table = table_of(c=["2", "1", None])
    assert (last_row(table, nominal="1"), last_row(table, label="1")) == (["2"], ["1"])


def test_a_label_that_a_column_with_gaps_lacks_is_refused():
    with pytest.raises(ImputeError, match="'y' has no label 'green'"):
        last_row(nominal="green")
    assert last_row(table_of(c=["a", "b", None], d=["u", "v", "u"]), nominal="b") == ["b", "u"]


def test_the_range_can_be_inverted_and_columns_ignored():
    assert last_row(numeric=-1, columns="2", invert=True) == [-1, None, "p"]
    assert last_row(ignore="x,y") == [None, "red", None]


def test_a_new_label_is_declared_only_where_it_is_used():
    filled = ConstantImputer(label="missing").fit_transform(table_of(c=["a", None], d=["u", "v"]))
    assert column_of(filled, "c") == ["a", "missing"]
    assert [attribute.labels for attribute in filled.attributes] == [("a", "missing"), ("u", "v")]


def test_free_text_is_filled_only_on_request():
    table = Table(np.array([[1], [0], [np.nan]]), [Attribute("note", Kind.STRING, ("hello", "bye"))])
    assert last_row(table) == [None]
    filled = ConstantImputer(label="n/a").fit_transform(table)
    assert column_of(filled, "note") == ["bye", "hello", "n/a"]
    assert filled.attributes[0].kind is Kind.STRING


def test_a_frame_gets_the_new_label_in_categories_and_strings():
    frame = pd.DataFrame({"c": pd.Categorical(["a", None]), "s": ["u", None], "x": [np.nan, np.nan]})
    filled = ConstantImputer(label="missing", numeric=-1).fit_transform(frame)
    assert filled.iloc[1].tolist() == ["missing", "missing", -1]


@pytest.mark.parametrize("values", [["x=2.5", "2=a=b"], {"x": 2.5, "2": "a=b"}])
def test_single_columns_get_their_own_values_also_after_saving(values, tmp_path):
    ConstantImputer(values=values).fit(TABLE).save(tmp_path / "model")
    filled = load(tmp_path / "model").transform(TABLE)
    assert [column_of(filled, name)[-1] for name in filled.names] == [2.5, "a=b", "p"]


def test_a_date_is_read_in_the_given_form():
    assert last_row(DATES, date="03/01/1970", date_format="dd/MM/yyyy") == [2 * DAY]
    assert last_row(DATES, values=["day=1970-01-05"]) == [4 * DAY]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"date": "2021-13-45"}, "real date"),
        ({"date": "2021-02-29"}, "real date"),
        ({"values": ["x=tall"]}, "column 'x' must be a number"),
        ({"values": {0: 1}}, "a column's name"),
        ({"values": ["x"]}, "COLUMN=VALUE"),
        ({"values": ["color=red"]}, "did you mean 'colour'"),
    ],
)
def test_a_bad_value_is_refused_at_fit(options, message):
    with pytest.raises(ImputeError, match=message):
        ConstantImputer(**options).fit(TABLE)


def test_a_model_of_nominal_columns_alone_can_be_saved():
    table = table_of(a=["x", "y", None], b=["p", None, "q"])
    loaded = from_bytes(ConstantImputer().fit(table).to_bytes())
    assert column_of(loaded.transform(table), "a") == ["x", "y", "x"]
