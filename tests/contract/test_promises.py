"""The six promises, and that a fitted imputer survives pickling and saving."""

import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from tests.contract.cases import EXCEPTIONS, HOLD_ROWS, VARIANTS, cases, every_imputer
from tests.contract.tables import DAY, FILLABLE, blank, mixed_table, same_cells
from weka_impute.imputers import methods
from weka_impute.loading import from_bytes
from weka_impute.saving.writing import holds_training_rows

TRAIN = mixed_table()
# New rows reach beyond the fitted range, and have gaps in the column that was complete.
NEW = blank(mixed_table(rows=25, seed=1), slice(0, None, 4), 3)


@cache
def fitted(make):
    return make().fit(TRAIN)


def test_every_entry_of_the_case_tables_names_a_method():
    assert set(VARIANTS) <= set(methods())
    assert set(EXCEPTIONS) <= {*methods(), *cases()}


@every_imputer()
def test_all_but_the_gaps_comes_back_unchanged(make):
    filled = fitted(make).transform(TRAIN)
    observed = ~TRAIN.gaps
    np.testing.assert_array_equal(filled.cells[observed], TRAIN.cells[observed])
    np.testing.assert_array_equal(filled.weights, TRAIN.weights)
    assert (filled.attributes, filled.class_index, filled.relation) == (TRAIN.attributes, 7, "mixed")


@every_imputer()
def test_the_input_and_the_options_are_left_alone(make):
    table, imputer = mixed_table(), make()
    table.cells.flags.writeable = table.weights.flags.writeable = False
    options = repr(imputer)
    imputer.fit_transform(table)
    same_cells(table, TRAIN)
    assert repr(imputer) == options


@every_imputer("fills", "passes")
def test_every_gap_is_filled_but_those_of_the_class_and_of_free_text(make):
    for table in (TRAIN, NEW):
        gaps = fitted(make).transform(table).gaps
        assert not gaps[:, FILLABLE].any()
        np.testing.assert_array_equal(gaps[:, 6:], table.gaps[:, 6:])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@every_imputer()
def test_a_signalling_nan_such_as_rs_na_is_a_gap_like_any_other(make):
    cells = TRAIN.cells.copy(order="K")
    cells.view(np.uint64)[TRAIN.gaps] = 0x7FF00000000007A2
    table = TRAIN.with_cells(cells)
    same_cells(make().fit(table).transform(table), fitted(make).transform(TRAIN))


@every_imputer()
def test_the_class_is_no_predictor(make):
    cells = TRAIN.cells.copy()
    cells[:, 7] = np.roll(cells[:, 7], 7)
    shuffled = make().fit_transform(TRAIN.with_cells(cells))
    np.testing.assert_array_equal(shuffled.cells[:, :7], fitted(make).transform(TRAIN).cells[:, :7])


@every_imputer("fills", "legal")
def test_fills_are_legal_values(make):
    for table in (TRAIN, NEW):
        filled = fitted(make).transform(table).cells
        fills = [filled[table.gaps[:, column], column] for column in range(6)]
        for column, values in enumerate(fills):
            assert (values >= np.nanmin(TRAIN.cells[:, column])).all()
            assert (values <= np.nanmax(TRAIN.cells[:, column])).all()
        assert not (fills[1] % 1).any()
        assert set(fills[2]) <= {1, 2, 3}
        assert not (fills[4] % DAY).any()
        assert set(fills[5]) <= {0, 1}


@every_imputer()
def test_a_row_gets_the_same_fill_alone_or_in_any_batch(make):
    imputer = fitted(make)
    together = imputer.transform(NEW)
    for rows in [*(np.array([row]) for row in range(8)), np.arange(len(NEW))[::-1], np.arange(150) % 20]:
        same_cells(imputer.transform(NEW.take(rows)), together.take(rows))


@every_imputer()
def test_fit_transform_is_fit_then_transform_whatever_came_between(make):
    fitted(make).transform(NEW)
    same_cells(make().fit_transform(TRAIN), fitted(make).transform(TRAIN))


@every_imputer()
def test_a_second_fit_forgets_the_first(make):
    imputer = make().fit(replace(NEW, class_index=None))
    same_cells(imputer.fit(TRAIN).transform(NEW), fitted(make).transform(NEW))


@every_imputer()
def test_the_number_of_jobs_changes_no_cell(make):
    same_cells(make(n_jobs=3).fit(TRAIN).transform(NEW), fitted(make).transform(NEW))


@every_imputer()
def test_the_summary_tells_what_happened(make):
    imputer = fitted(make)
    for table, summary in [(TRAIN, imputer.summary_), (NEW, imputer.summarize(NEW))]:
        left = imputer.transform(table).gaps.sum(axis=0)
        filled = table.gaps.sum(axis=0) - left
        assert summary.filled == {name: n for name, n in zip(table.names, filled, strict=True) if n}
        assert summary.left == {name: n for name, n in zip(table.names, left, strict=True) if n}
        assert all(summary.skipped[name] for name in summary.left)
        assert (summary.method, summary.rows, summary.class_column) == (imputer.name, len(table), "class")


@every_imputer("fills")
def test_only_the_chosen_columns_are_filled(make):
    gaps = make(columns=["size", "colour"], ignore=["day"]).fit_transform(TRAIN).gaps
    expected = TRAIN.gaps
    expected[:, [0, 2]] = False
    np.testing.assert_array_equal(gaps, expected)


@every_imputer()
def test_a_pickled_imputer_gives_the_same_fills(make):
    imputer = fitted(make)
    expected = imputer.transform(NEW)
    same_cells(pickle.loads(pickle.dumps(imputer)).transform(NEW), expected)


@every_imputer()
def test_a_saved_imputer_gives_the_same_fills_and_saves_the_same_bytes(make):
    imputer = fitted(make)
    loaded = from_bytes(imputer.to_bytes())
    same_cells(loaded.transform(NEW), imputer.transform(NEW))
    assert (repr(loaded), loaded.summary_) == (repr(imputer), imputer.summary_)
    assert loaded.to_bytes() == imputer.to_bytes() == make().fit(TRAIN).to_bytes()


@every_imputer()
def test_a_saved_imputer_holds_no_free_text_and_no_rows_unless_it_says_so(make):
    imputer = fitted(make)
    saved = imputer.to_bytes()
    assert b"note 1" not in saved
    # The two extremes are always kept, as the range of legal fills.
    inner = np.sort(TRAIN.cells[:, 3])[1:-1]
    kept = sum(value.tobytes() in saved or str(value).encode() in saved for value in inner)
    assert holds_training_rows(imputer) or kept < len(inner) / 2
    assert holds_training_rows(imputer) == (imputer.name in HOLD_ROWS)
