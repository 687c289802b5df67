import numpy as np
import pandas as pd
import pytest
from scipy.stats import pointbiserialr

from tests.support import SAMPLES, column_of, table_of
from weka_impute import (
    AllWithinRangeInjector,
    ClassOnlyInjector,
    ImputeError,
    ImputeWarning,
    MultiInjector,
    RandomPercentageInjector,
    RegexInjector,
    ValuesInjector,
    inject,
    read,
)
from weka_impute.injectors import injectors

MECHANISMS = ["mcar", "mar", "mnar", "monotone"]
NUMBERS = np.random.default_rng(0).normal(size=(2000, 6))
CODES = table_of(
    colour=["red", "N/A", None, "blue"], n=[1, -999, 3, None], label=["N/A", "y", "y", "y"], class_index=2
)


def dependence(holed):
    """The correlation of each column's gaps (rows) with each column's true values (columns)."""
    gaps = np.isnan(holed)
    return np.array([[pointbiserialr(g, v)[0] if g.any() else 0 for v in NUMBERS.T] for g in gaps.T])


@pytest.mark.parametrize("mechanism", MECHANISMS)
@pytest.mark.parametrize("ratio", [0, 0.1, 0.6])
def test_the_stated_share_of_observed_cells_is_hidden_and_the_class_is_spared(mechanism, ratio):
    table = read(SAMPLES / "labor.arff")
    holed = inject(table, ratio, mechanism)
    assert (holed.gaps & ~table.gaps).sum() == round(ratio * (~table.gaps[:, :-1]).sum())
    assert not holed.gaps[:, -1].any()
    np.testing.assert_array_equal(holed.cells[~holed.gaps], table.cells[~holed.gaps])


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_the_seed_decides_the_gaps(mechanism):
    first, again, other = (np.isnan(inject(NUMBERS, 0.3, mechanism, random_state=s)) for s in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_later_single_rows_get_gaps_as_the_first_batch_did(mechanism):
    injector = injectors()[mechanism](ratio=0.05)
    first = injector.fit_transform(NUMBERS)
    later = np.vstack([injector.transform(row[None]) for row in NUMBERS])
    np.testing.assert_allclose(np.isnan(later).mean(axis=0), np.isnan(first).mean(axis=0), atol=0.025)
    np.testing.assert_allclose(dependence(later), dependence(first), atol=0.12)


def test_mcar_gaps_depend_on_nothing():
    assert np.abs(dependence(inject(NUMBERS, 0.3))).max() < 0.08


def test_mar_gaps_depend_only_on_columns_that_stay_complete():
    holed = inject(NUMBERS, 0.3, "mar")
    complete, strength = ~np.isnan(holed).any(axis=0), dependence(holed)
    assert (strength[~complete][:, complete].max(axis=1) > 0.4).all()
    assert np.abs(strength[:, ~complete]).max() < 0.08


def test_mar_takes_the_columns_outside_its_range_as_drivers():
    assert dependence(inject(NUMBERS, 0.3, "mar", columns="2-6"))[1:, 0].min() > 0.4


def test_mar_refuses_a_ratio_that_leaves_no_driver():
    with pytest.raises(ImputeError, match=r"at most 0\.83"):
        inject(NUMBERS, 0.9, "mar")


def test_mnar_gaps_depend_on_their_own_values():
    assert dependence(inject(NUMBERS, 0.3, "mnar")).diagonal().min() > 0.4


def test_a_monotone_gap_is_followed_only_by_gaps():
    gaps = np.isnan(inject(NUMBERS, 0.3, "monotone"))
    assert (gaps[:, :-1] <= gaps[:, 1:]).all()
    assert 0 == gaps[:, 0].sum() < gaps[:, 1].sum() < gaps[:, -1].sum()


def test_a_frame_comes_back_as_a_frame():
    frame = pd.DataFrame({"n": [1, 2, 3, 4], "c": list("abab")}, index=[7, 7, 8, 9])
    holed = inject(frame, 0.5)
    assert holed.index.tolist() == [7, 7, 8, 9]
    assert holed.isna().sum().sum() == 4


def test_random_percentage_streams_run_on_into_later_batches():
    injector = RandomPercentageInjector(ratio=0.5)
    in_two = np.vstack([injector.fit_transform(NUMBERS[:7]), injector.transform(NUMBERS[7:20])])
    np.testing.assert_array_equal(in_two, injector.fit_transform(NUMBERS[:20]))


def test_only_class_only_or_a_written_range_blanks_the_class():
    def blanked(injector):
        return injector.fit_transform(CODES).gaps.all(axis=0).tolist()

    assert blanked(AllWithinRangeInjector()) == [True, True, False]
    assert blanked(AllWithinRangeInjector(columns="first-last,1")) == [True, True, True]
    assert blanked(AllWithinRangeInjector(columns="n", invert=True)) == [True, False, True]
    assert blanked(ClassOnlyInjector()) == [False, False, True]


@pytest.mark.parametrize(
    "injector",
    [
        ValuesInjector(values="N/A -999.0", update_header=True),
        RegexInjector(expression=r"\p{Upper}/A|-9+", update_header=True),
        MultiInjector(stages=["Values -values -999", ValuesInjector(values="N/A", update_header=True)]),
    ],
)
def test_codes_become_gaps_in_labels_and_numbers(injector):
    holed = injector.fit_transform(CODES)
    assert column_of(holed, "colour") == ["red", None, None, "blue"]
    assert column_of(holed, "n") == [1, None, 3, None]
    assert holed.attributes[0].labels == ("red", "blue")


def test_a_code_that_matches_nothing_is_pointed_out():
    with pytest.warns(ImputeWarning, match="nothing matches"):
        ValuesInjector(values="n/a").fit_transform(CODES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ratio": 30}, "ratio must be a number from 0 to 1"),
        ({"mechanism": "mcra"}, "no mechanism 'mcra'"),
        ({"mechanism": "regex", "expression": "("}, "not a Java regular expression"),
        ({"columns": "9"}, "use 1 to 3"),
        ({"columns": "color"}, "did you mean 'colour'"),
    ],
)
def test_wrong_settings_get_a_plain_error(options, message):
    with pytest.raises(ImputeError, match=message):
        inject(CODES, **options)


def test_an_injector_that_is_its_own_stage_is_refused():
    endless = MultiInjector()
    endless.stages = [endless]
    with pytest.raises(ImputeError, match="nested deeper than the limit"):
        endless.fit([[1.0]])
