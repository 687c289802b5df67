"""A column's support is read from its cells, and snapped values look like them."""

import numpy as np
import pytest

from weka_impute.algorithms.support import Support
from weka_impute.table import DAY, Attribute

NUMBER, DATE = Attribute("x"), Attribute("t", "date")


def amounts(rows=500):
    return np.random.default_rng(0).lognormal(5, 0.5, rows)


@pytest.mark.parametrize("step", [0.001, 0.01, 0.05, 0.25, 0.5, 1, 5, 7, 1000])
@pytest.mark.parametrize("rows", [30, 20_000])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_step_is_found(step, rows, dtype):
    cells = (amounts(rows).round() * step).astype(dtype).astype(float)
    assert Support.of(cells, NUMBER).step == step


def test_a_few_odd_cells_do_not_change_the_step():
    cells = amounts().round() * 5
    cells[:4] = 1 / 3, 72.5, 11, np.nan
    assert Support.of(cells, NUMBER).step == 5


@pytest.mark.parametrize("scale", [1e-300, 1e-15, 1, 1e9, 1e300])
def test_unrounded_numbers_stay_as_they_are(scale):
    cells = amounts() * scale
    assert np.array_equal(Support.of(cells[:400], NUMBER).snap(cells), cells)


def test_snapped_values_have_no_float_dust():
    snapped = Support.of(amounts().round(2), NUMBER).snap(amounts() * 1.1)
    assert max(len(repr(value).partition(".")[2]) for value in snapped.tolist()) == 2


def test_significant_digits_are_kept():
    cells = np.array([float(f"{value:.3g}") for value in amounts() ** 4 / 1e8])
    assert Support.of(cells, NUMBER).snap(np.array([1.23456, 123.456])).tolist() == [1.23, 123]


def test_a_grid_may_miss_zero():
    years = np.arange(1952.0, 2050, 5)
    assert Support.of(years, NUMBER).snap(np.array([1980.0])) == 1982


@pytest.mark.parametrize("step", [1000, 3_600_000, DAY, 7 * DAY])
def test_dates_keep_their_step_and_time_of_day(step):
    cells = 1.6e12 + amounts().round() * step
    assert np.array_equal(Support.of(cells, DATE).snap(cells + 0.3 * step), cells)


def test_a_few_recurring_values_are_the_only_ones():
    doors = Support.of(np.array([2.0, 4, 5] * 20), NUMBER)
    assert np.array_equal(
        doors.snap(np.array([-9, 2.9, 3.74, 99, np.nan])), [2, 2, 4, 5, np.nan], equal_nan=True
    )


def test_zeros_count_only_as_a_spike():
    cells = amounts().round(2)
    cells[:400] = 0
    refunds, counts = Support.of(cells, NUMBER), Support.of(np.arange(500.0) % 5, NUMBER)
    assert (refunds.zero_share, refunds.step, counts.zero_share) == (0.8, 0.01, 0)


@pytest.mark.parametrize("cells", [[], [np.nan], [0.0], [2.5, 2.5], [-1e308, 1e308], [5e-324, 1]])
def test_awkward_columns_keep_their_own_values(cells):
    cells = np.array(cells)
    assert np.array_equal(Support.of(cells, NUMBER).snap(cells), cells, equal_nan=True)


def test_single_precision_written_as_text_keeps_its_step():
    cells = np.array(
        [26.5, 27.59999, 36.5, 40.29999, 49.09998, 55.39999, 59.59998, 67, 76.59998, 86.5, 91.59998]
    )
    assert Support.of(cells, NUMBER).step == 0.1
