import numpy as np
import pytest

from tests.support import SAMPLES, table_of
from weka_impute import IRMIImputer, from_bytes, inject, read, relative_error
from weka_impute.imputers.base.engines import PLAIN_LINEAR

RANDOM = np.random.default_rng(0)
TRUE = RANDOM.normal(size=(400, 2)) @ RANDOM.normal(size=(2, 5)) + RANDOM.normal(0, 0.1, (400, 5))
GAPS = RANDOM.random(TRUE.shape) < 0.3
HOLED = np.where(GAPS, np.nan, TRUE)


def chained_least_squares(epochs):
    cells = np.where(GAPS, np.nanmedian(HOLED, axis=0), HOLED)
    for column in np.argsort(-GAPS.sum(axis=0), kind="stable").tolist() * epochs:
        inputs, gaps = np.column_stack([np.ones(len(cells)), np.delete(cells, column, 1)]), GAPS[:, column]
        known = cells[~gaps, column]
        slopes = np.linalg.lstsq(inputs[~gaps], known)[0]
        cells[gaps, column] = np.clip(inputs[gaps] @ slopes, known.min(), known.max())
    return cells


@pytest.mark.parametrize("epochs", [1, 2])
@pytest.mark.parametrize("engine", ["native", "weka"])
def test_fills_are_those_of_chained_regressions(engine, epochs):
    imputer = IRMIImputer(engine=engine, numeric_classifier=PLAIN_LINEAR, epochs=epochs, epsilon=0).fit(HOLED)
    for model in (imputer, from_bytes(imputer.to_bytes())):
        np.testing.assert_allclose(model.transform(HOLED), chained_least_squares(epochs), atol=1e-3)


def test_the_default_settles_and_beats_the_mode_on_a_table_of_many_labels():
    true = read(SAMPLES / "soybean.arff").take(slice(0, None, 3))
    holed, imputer = inject(true, ratio=0.3), IRMIImputer()
    assert relative_error(true, holed, imputer.fit_transform(holed)) < 0.75
    assert imputer.summary_.training.rounds < 15


def test_native_columns_that_never_settle_are_left():
    noise = RANDOM.choice(["a", "b", "c", None], (4, 300)).tolist()
    imputer = IRMIImputer(engine="native", epsilon=0).fit(table_of(**dict(zip("wxyz", noise, strict=True))))
    assert imputer.summary_.training.rounds < 10


def test_a_column_that_was_complete_is_filled_before_the_visits():
    imputer = IRMIImputer(engine="native").fit(np.column_stack([TRUE[:, 0], HOLED[:, 1:]]))
    rows = TRUE.copy()
    rows[:, [0, 4]] = np.nan
    filled = imputer.transform(rows)
    assert (filled - TRUE)[:, 0].std() < 0.6 * TRUE[:, 0].std()
    rows[:, 0] = filled[:, 0]
    np.testing.assert_array_equal(imputer.transform(rows), filled)
