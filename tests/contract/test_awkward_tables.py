"""Tables that other imputers are known to fail on."""

import numpy as np
import pytest

from tests.contract.cases import every_imputer, for_many_labels
from tests.support import column_of, table_of
from weka_impute.errors import ImputeError
from weka_impute.table import Attribute, Kind, Table

X = [float(row) for row in range(12)]
Y = [None, 2.5, 4.0, 6.5, 8.0, None, 12.0, 14.5, 16.0, 18.5, None, 22.0]
C = ["3", "3", "3", None, "4", "4", "4", None, "5", "5", "5", "5"]


def filled_columns(imputer, **columns):
    filled = imputer.fit_transform(table_of(**columns))
    return {name: column_of(filled, name) for name in columns}


def has_no_gap(columns):
    return all(None not in values for values in columns.values())


@every_imputer("fills")
def test_a_lone_column_that_was_complete_at_fit_is_filled(make):
    imputer = make().fit(table_of(x=[1, 2, 3]))
    assert not imputer.transform(table_of(x=[None])).gaps.any()


@every_imputer("fills")
def test_new_rows_are_matched_by_the_names_of_labels_and_columns(make):
    imputer = make().fit(table_of(x=X, y=Y, c=C))
    new = {"x": [1, None, 6, 11, None], "y": [None, None, None, 21, 3], "c": ["3", "4", "5", None, "3"]}
    expected = imputer.transform(table_of(**new))
    assert not expected.gaps.any()
    # Backwards, the labels are declared in another order; the first two rows lack one.
    for rows in (slice(None, None, -1), slice(0, 2), slice(3, 4)):
        filled = imputer.transform(table_of(**{name: new[name][rows] for name in "cyx"}))
        assert filled.names == ("c", "y", "x")
        for name in new:
            assert column_of(filled, name) == column_of(expected, name)[rows]
    with pytest.raises(ImputeError, match="lacks: 'y'"):
        imputer.transform(table_of(x=X, c=C))


@every_imputer("fills")
def test_a_label_never_seen_is_kept_and_counts_as_unknown(make):
    imputer = make().fit(table_of(x=X, y=Y, c=C))
    unseen, unknown = (imputer.transform(table_of(x=[2], y=[None], c=[label])) for label in ("new", None))
    assert column_of(unseen, "c") == ["new"]
    assert column_of(unseen, "y") == column_of(unknown, "y") != [None]


@every_imputer("fills", "legal")
def test_an_integer_column_gets_a_whole_number(make):
    cells = np.array([[1, 0.1], [2, 0.3], [np.nan, 0.37], [4, 0.7]])
    filled = make().fit_transform(Table(cells, (Attribute("stage", integer=True), Attribute("x"))))
    assert filled.cells[2, 0] in (1, 2, 3, 4)


@every_imputer("fills", "legal")
def test_a_skewed_positive_column_gets_no_negative_fill(make):
    skewed = [None, None, 0.01, 0.02, 0.02, 0.1, 0.3, 1, 4, 30, 200, 1500]
    assert min(filled_columns(make(), x=X, skewed=skewed)["skewed"]) > 0


@every_imputer("fills")
def test_infinity_is_kept_and_spoils_no_fill(make):
    x = [np.inf, -np.inf, None, *X[3:]]
    filled = filled_columns(make(), x=x, y=Y, c=C)
    assert filled["x"][:2] == x[:2]
    assert has_no_gap(filled)
    assert np.isfinite([*filled["x"][2:], *filled["y"]]).all()


@every_imputer("fills")
def test_huge_and_tiny_numbers_are_filled(make):
    huge, tiny = [y and y * 1e150 for y in Y], [y and y * 1e-150 for y in Y[1:] + Y[:1]]
    filled = filled_columns(make(), x=X, huge=huge, tiny=tiny, c=C)
    assert has_no_gap(filled)
    assert np.isfinite([*filled["huge"], *filled["tiny"]]).all()


@every_imputer("fills", "passes")
def test_a_column_of_gaps_is_kept_and_named(make):
    imputer = make()
    filled = filled_columns(imputer, x=X, y=Y, empty=[None] * 12)
    assert filled.pop("empty") == [None] * 12
    assert has_no_gap(filled)
    assert imputer.summary_.skipped == {"empty": "it has no observed value"}


@every_imputer("fills", "legal")
def test_a_column_with_one_value_is_filled_with_it(make):
    filled = filled_columns(
        make(),
        x=list(range(100)),
        y=[None, *range(99)],
        constant=[0.1, None] * 50,
        label=[None, *["only"] * 9] * 10,
        lone=[7.5] + [None] * 99,
    )
    assert [set(filled[name]) for name in ("constant", "label", "lone")] == [{0.1}, {"only"}, {7.5}]


@every_imputer("fills")
def test_collinear_columns_are_filled(make):
    double = [None if row == 2 else 2 * x + 1e-12 * (-1) ** row for row, x in enumerate(X)]
    assert has_no_gap(filled_columns(make(), x=X, copy=X, double=double, y=Y, again=Y, c=C, same=C))


@every_imputer("fills")
def test_more_columns_than_rows_and_no_complete_row_are_filled(make):
    cells = np.random.default_rng(0).normal(size=(5, 9))
    cells[np.arange(5), np.arange(5)] = np.nan
    assert np.isfinite(make().fit_transform(cells)).all()


@every_imputer("fills")
def test_columns_that_are_never_observed_together_are_filled(make):
    assert has_no_gap(filled_columns(make(), x=[1, 2, None, None], c=[None, None, "a", "b"]))


@every_imputer("fills")
def test_a_row_with_no_observed_cell_is_filled(make):
    assert has_no_gap(filled_columns(make(), x=[None, *X], y=[None, *Y], c=[None, *C]))


@every_imputer()
def test_a_table_with_no_gap_is_unchanged(make):
    columns = {"x": X, "c": list("aabbccaabbcc")}
    assert filled_columns(make(), **columns) == columns


@every_imputer()
def test_zero_rows_give_the_header_alone(make):
    table = table_of(x=X, y=Y, c=C)
    header = table.take(slice(0))
    for filled in (make().fit_transform(header), make().fit(table).transform(header)):
        assert (len(filled), filled.attributes) == (0, table.attributes)


@every_imputer("fills", "passes")
def test_identifiers_and_free_text_pass_through_and_predict_nothing(make):
    rows = 120
    labels = tuple(f"id{number}" for number in range(50_000))
    plain = table_of(x=X * 10, y=Y * 10)
    extra = np.arange(rows, dtype=float)
    extra[5] = np.nan
    attributes = (
        *plain.attributes,
        Attribute("id", Kind.NOMINAL, labels),
        Attribute("text", "string", labels),
    )
    imputer = make()
    filled = imputer.fit_transform(Table(np.column_stack([plain.cells, extra, extra]), attributes))
    np.testing.assert_array_equal(
        filled.cells, np.column_stack([make().fit_transform(plain).cells, extra, extra])
    )
    assert filled.attributes == attributes
    assert imputer.summary_.left == {"id": 1, "text": 1}


@every_imputer("fills")
def test_five_hundred_labels_some_seen_once_are_filled(make):
    towns = [f"town {row % 500}" for row in range(600)]
    x = [float(row % 500) for row in range(600)]
    imputer = for_many_labels(make)
    assert has_no_gap(filled_columns(imputer, town=[*towns, None, "town 7"], x=[*x, 3.0, None]))
