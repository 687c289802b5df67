"""SimpleNearestNeighbor, MultiImputation and the option strings that name schemes."""

import numpy as np
import pytest

from tests.support import column_of, table_of
from weka_impute import (
    Attribute,
    ConstantImputer,
    ImputeError,
    MeanModeImputer,
    MultiImputer,
    SimpleNearestNeighborImputer,
    Table,
)
from weka_impute.core.schemes import parse_scheme
from weka_impute.imputers import methods
from weka_impute.injectors import injectors

ROWS = table_of(x=[1, 2, 9, 9.1], y=[10, 20, 30, None], label=["a", "a", "b", None], class_index=2)


def test_a_row_is_not_its_own_neighbour_and_the_class_is_left():
    filled = SimpleNearestNeighborImputer(n_neighbors=1).fit_transform(ROWS)
    assert (column_of(filled, "y")[-1], column_of(filled, "label")[-1]) == (30, None)


def test_as_original_a_row_can_be_its_own_neighbour_and_the_class_is_filled():
    filled = SimpleNearestNeighborImputer(n_neighbors=1, as_original=True).fit_transform(ROWS)
    assert column_of(filled, "y")[-1] == 0
    assert column_of(filled, "label")[-1] is not None


def test_if_no_neighbour_has_the_value_the_nearest_row_that_has_it_is_asked():
    table = table_of(x=[0, 9, 10, 10.1], w=[0, 0, 0, 0.1], y=[10, 30, None, None])
    assert column_of(SimpleNearestNeighborImputer(n_neighbors=1).fit_transform(table), "y")[2:] == [30, 30]


def test_dates_count_in_the_distance():
    day = 86_400_000
    cells = np.array([[0, 1], [50 * day, 9], [99 * day, 9.5], [49 * day, np.nan], [10 * day, 20]])
    table = Table(cells, (Attribute("day", "date"), Attribute("y")))
    assert SimpleNearestNeighborImputer(n_neighbors=1).fit_transform(table).cells[3, 1] == 9


def test_the_search_option_changes_the_distance():
    table = table_of(a=[0, 0.6, 1, 0], b=[1, 0.6, 0, 0], y=[0, 1, 0, None])
    search = 'LinearNNSearch -A "weka.core.{}Distance -R 1-2"'
    fills = [
        SimpleNearestNeighborImputer(n_neighbors=1, search=search.format(name))
        .fit_transform(table)
        .cells[-1, 2]
        for name in ("Euclidean", "Manhattan")
    ]
    assert fills == [1, 0]


def test_a_later_stage_learns_from_the_rows_and_fills_what_is_left():
    table = table_of(x=[1, 3, None], y=[2, 6, None], z=[5, 5, None])
    first = ConstantImputer(columns=["x"], numeric=7)
    imputer = MultiImputer(stages=[first, MeanModeImputer(columns=["y"])])
    np.testing.assert_array_equal(imputer.fit_transform(table).cells[-1], [7, 4, np.nan])
    assert imputer.summary_.skipped == {"z": "no stage fills it"}
    assert not hasattr(first, "fitted_")


def test_a_scheme_is_named_as_here_or_as_in_the_original_packages():
    original = "weka.filters.unsupervised.attribute.missingvaluesimputation.IRSSI"
    for name in ("irssi", "IRSSI", original):
        parsed = parse_scheme(f'{name} -B A -B "B -x 1" -num-epochs 3 -as-original', methods())
        assert parsed.changed_options() == {"regressors": ["A", "B -x 1"], "epochs": 3, "as_original": True}


@pytest.mark.parametrize("scheme", [*methods().values(), *injectors().values()])
def test_no_two_options_of_a_scheme_share_a_flag(scheme):
    options = scheme.options().values()
    assert len({o.weka for o in options}) == len({o.cli for o in options}) == len(options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("IRSI", "no scheme 'IRSI'"),
        ("IRSSI -epochs 3", "no option '-epochs'.* -num-epochs"),
        ("IRSSI -num-epochs", "needs a value"),
        ("IRSSI -epsilon nan", "-epsilon must be a number of at least 0"),
        ("IRSSI -epsilon 1 -epsilon 2", "given twice"),
        ("SimpleNearestNeighbor -num-neighbors 0", "-num-neighbors must be a whole number from 1"),
    ],
)
def test_a_wrong_scheme_line_is_an_error(text, message):
    with pytest.raises(ImputeError, match=message):
        parse_scheme(text, methods())
