import numpy as np
import pytest

from benchmarks.yardstick import SETS, geometric_mean, hide, load, relative_error
from tests.methods.tables import correlated, with_gaps
from tests.support import needs_shared
from weka_impute.imputers import methods
from weka_impute.table import Table

NAMES = ["em", "fuzzy-kmeans", "hot-deck", "knn", "lls", "regression", "svd"]
every_method = pytest.mark.parametrize("method", [methods()[name] for name in NAMES], ids=NAMES)


@every_method
def test_it_beats_mean_and_mode_on_a_mixed_table(method):
    true = correlated(300, 6, (2, 4))
    holed = with_gaps(true)
    assert relative_error(true, holed, method().fit_transform(holed)) < 0.75


@needs_shared
@every_method
def test_it_beats_mean_and_mode_on_the_yardstick(method):
    tables = [load(name) for name in SETS]
    errors = [relative_error(true, hide(true), method().fit_transform(hide(true))) for true in tables]
    assert geometric_mean(errors) < 0.85


@every_method
def test_units_do_not_change_the_fills(method):
    table = with_gaps(correlated(120, 4, (3,)))
    scale = np.array([2.0**-400, 2.0**400, 1024, 1, 1])
    scaled = method().fit_transform(table.with_cells(table.cells * scale))
    np.testing.assert_allclose(scaled.cells / scale, method().fit_transform(table).cells, atol=1e-6)


@every_method
def test_rows_of_no_weight_teach_nothing(method):
    x = np.tile(np.linspace(-1, 1, 100), 2)
    cells = np.column_stack([x, x * np.repeat([1, -1], 100)])
    attributes = correlated(columns=2).attributes
    new = Table(np.array([[0.8, np.nan]]), attributes)
    for weights, expected in (([1.0, 0], 0.8), ([0, 1.0], -0.8)):
        imputer = method().fit(Table(cells, attributes, np.repeat(weights, 100)))
        assert imputer.transform(new).cells[0, 1] == pytest.approx(expected, abs=0.1)


@every_method
def test_heavy_rows_outweigh_light_ones(method):
    cells = np.array([[0, 0], [0, 10], [1, 0], [1, 10]] * 3, dtype=float)
    table = Table(cells, correlated(columns=2).attributes, np.tile([1.0, 99], 6))
    new = Table(np.array([[0, np.nan]]), table.attributes)
    options = {"n_neighbors": 6} if "n_neighbors" in method.options() else {}
    assert method(**options).fit(table).transform(new).cells[0, 1] > 7


@every_method
@pytest.mark.filterwarnings("error")
def test_a_column_known_only_in_weightless_rows_and_absurd_new_values_are_survived(method):
    table = with_gaps(correlated(60, 3, (3,)))
    imputer = method().fit(Table(table.cells, table.attributes, table.gaps[:, 0] * 1.0))
    far = table.with_cells(table.cells * [1, 1e300, 1, 1])
    assert not imputer.transform(far).gaps.any()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("em", {"ridge": 50}),
        ("fuzzy-kmeans", {"n_clusters": 3}),
        ("fuzzy-kmeans", {"fuzziness": 2}),
        ("fuzzy-kmeans", {"max_iter": 1}),
        ("fuzzy-kmeans", {"tol": 1}),
        ("knn", {"max_donors": 20}),
        ("lls", {"max_donors": 20}),
        ("lls", {"ridge": 20}),
        ("regression", {"ridge": 50}),
        ("svd", {"max_iter": 1}),
        ("svd", {"tol": 1}),
    ],
)
def test_the_option_changes_the_fills(name, options):
    table, method = with_gaps(correlated()), methods()[name]
    assert (
        abs(method(**options).fit_transform(table).cells - method().fit_transform(table).cells).max() > 0.01
    )
