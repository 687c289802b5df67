import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.support import SAMPLES, table_of
from weka_impute import EMImputer, ImputeError, MeanModeImputer, inject, read
from weka_impute.evaluation.criteria import imputation_criteria
from weka_impute.evaluation.measures import mean_rmse, relative_error
from weka_impute.evaluation.scoring import score
from weka_impute.io.containers import to_frame

TRUE = table_of(x=[1, 3, 5, 7], c=["a", "a", "b", "c"])
HOLED = table_of(x=[1, 3, None, None], c=["a", None, None, "c"])
FILLED = table_of(x=[1, 3, 4, 4], c=["a", "a", "c", "c"])


def test_each_measure_has_the_value_worked_out_from_its_definition():
    found = score(TRUE, HOLED, FILLED)
    assert found.cells == 4
    assert found.rmse == pytest.approx(5**0.5)
    assert found.error_rate == 0.5
    assert found.relative_error == pytest.approx((1 + 0.5) / ((17 / 5) ** 0.5 + 0.5))
    assert found.mean_rmse == pytest.approx(((3 / 4) ** 0.5 + (9 / 4) ** 0.5) / 4)
    assert found.relative_error == relative_error(TRUE, HOLED, FILLED)


def test_equation_three_is_the_mean_row_rmse_of_the_one_hot_features():
    true = read(SAMPLES / "labor.arff")
    true = MeanModeImputer().fit_transform(true)
    filled = EMImputer().fit_transform(inject(true, 0.3))
    a, b = (pd.get_dummies(to_frame(table).iloc[:, :-1]).to_numpy(float) for table in (true, filled))
    assert mean_rmse(true, filled) == pytest.approx(np.sqrt(((a - b) ** 2).mean(axis=1)).mean())


def test_a_perfect_fill_scores_perfectly_despite_the_true_tables_own_gaps():
    true = read(SAMPLES / "labor.arff")
    holed = inject(true, 0.3)
    filled = true.with_cells(np.where(true.gaps, MeanModeImputer().fit_transform(true).cells, true.cells))
    found = score(true, holed, filled)
    assert (found.relative_error, found.rmse, found.error_rate, found.mean_rmse) == (0, 0, 0, 0)
    assert found.energy_distance == pytest.approx(0, abs=1e-9)
    assert found.gcd == pytest.approx(100)


def test_mean_mode_has_relative_error_one_also_in_an_integer_column():
    true = pd.DataFrame({"n": [0, 0, 1] * 10, "x": np.arange(30.0), "c": list("aab") * 10})
    holed = inject(true, 0.3)
    filled = MeanModeImputer().fit_transform(holed)
    found = score(true, holed, filled)
    assert found.relative_error == pytest.approx(1)
    assert found.gcd == imputation_criteria(true, holed, filled).gcd
    assert found.energy_distance > 0


def test_columns_and_labels_are_matched_by_name():
    shuffled = to_frame(FILLED)[["c", "x"]]
    shuffled["c"] = shuffled["c"].cat.reorder_categories(["c", "a"])
    assert score(TRUE, HOLED, shuffled) == score(TRUE, HOLED, FILLED)


def test_a_label_that_the_true_table_lacks_is_wrong():
    assert score(TRUE, HOLED, table_of(x=[1, 3, 5, 7], c=["a", "new", "new", "c"])).error_rate == 1


def test_dates_count_in_days_and_stay_out_of_the_rmse():
    days = [[1, 2, 5], [1, 2, None], [1, 2, 3]]
    frames = [pd.DataFrame({"d": pd.to_datetime(values, unit="D")}) for values in days]
    found = score(*frames)
    assert (found.columns[0].error, found.rmse) == (2, None)


def test_an_unfilled_column_is_named_and_not_scored():
    holed = replace(HOLED, class_index=1)
    found = score(TRUE, holed, MeanModeImputer().fit_transform(holed))
    assert found.not_scored == {"c": "the gaps were not filled"}
    assert found.error_rate is None


def test_rows_in_another_order_are_noticed():
    assert score(TRUE, HOLED, FILLED).changed_cells == 0
    assert "same order" in str(score(TRUE, HOLED, FILLED.take([3, 2, 1, 0])))


def test_the_result_is_plain_data():
    found = score(TRUE, HOLED, FILLED)
    assert json.loads(found.to_json())["columns"][1]["criteria"]["wald"]["degrees"] == 1
    assert found.to_frame("columns")["cells"].tolist() == [2, 2]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ((HOLED, TRUE, FILLED), "in that order"),
        ((TRUE, HOLED, HOLED), "the gaps were not filled"),
        ((TRUE, HOLED, FILLED.take([0, 1])), "4 rows and the filled table 2"),
        ((TRUE, HOLED, table_of(x=[1, 3, 4, 4])), "the filled table lacks c"),
        ((TRUE, HOLED, table_of(x=[1, 3, 4, None], c=list("aacc"))), "1 of the 2 gaps of 'x'"),
    ],
)
def test_tables_that_do_not_belong_together_are_refused(tables, message):
    with pytest.raises(ImputeError, match=message):
        score(*tables)
