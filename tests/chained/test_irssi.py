import numpy as np
import pytest

from benchmarks.plain_irssi import plain_irssi
from benchmarks.yardstick import hide, load, relative_error
from tests.support import SAMPLES, column_of, needs_shared, table_of
from weka_impute import Attribute, ImputeError, ImputeWarning, IRSSIImputer, Table, inject, read
from weka_impute.common import progress
from weka_impute.imputers.base.engines import FOREST, LINEAR, MODEL_TREE

SMALL_FOREST = f"{FOREST} -I 5"
SMALL = {"nominal_classifier": SMALL_FOREST, "regressors": [LINEAR, MODEL_TREE, SMALL_FOREST]}


def iris(ratio=0.3):
    return inject(read(SAMPLES / "iris.arff"), ratio)


def visits(imputer, table):
    return imputer.fit(table).fitted_.model.visits


@pytest.mark.filterwarnings("ignore:as the original does")
@pytest.mark.parametrize(("name", "class_column"), [("labor", "last"), ("labor", 4), ("iris", "first")])
def test_as_original_equals_a_plain_transcription_of_the_original(name, class_column):
    table = inject(read(SAMPLES / f"{name}.arff", class_column=class_column), 0.2, random_state=7)
    ours = IRSSIImputer(as_original=True, epochs=3, **SMALL).fit_transform(table)
    np.testing.assert_array_equal(ours.cells, plain_irssi(table, epochs=3, trees=5))


def test_the_default_equals_the_original_when_only_labels_are_missing():
    labor = read(SAMPLES / "labor.arff")
    numbers_known = np.where(labor.gaps & (labor.label_counts == 0), 3.0, labor.cells)
    table = labor.with_cells(numbers_known)
    ours = IRSSIImputer(**SMALL).fit_transform(table)
    np.testing.assert_array_equal(ours.cells, plain_irssi(table, trees=5))


def test_as_original_uses_an_identifier_as_the_original_does_unless_it_is_ignored():
    def fills(table, **options):
        return IRSSIImputer(as_original=True, epochs=1, **SMALL, **options).fit_transform(table).cells

    plants = inject(read(SAMPLES / "iris.arff"), 0.3, columns="last")
    names = Attribute("name", "nominal", [f"plant {n}" for n in range(150)])
    table = Table(
        np.column_stack([plants.cells, np.arange(150), np.zeros(150)]),
        (*plants.attributes, names, Attribute("c")),
        class_index=6,
    )
    np.testing.assert_array_equal(fills(table), plain_irssi(table, epochs=1, trees=5))
    renamed = table.with_cells(np.where(np.arange(7) == 5, 149 - table.cells, table.cells))
    np.testing.assert_array_equal(fills(table, ignore="name")[:, 4], fills(renamed, ignore="name")[:, 4])


def test_as_original_warns_that_numeric_columns_share_one_model():
    with pytest.warns(ImputeWarning, match="will be filled with estimates of"):
        filled = IRSSIImputer(as_original=True, epochs=1, **SMALL).fit_transform(iris())
    assert (filled.cells > np.nanmax(iris().cells, axis=0)).any() or (
        filled.cells < np.nanmin(iris().cells, axis=0)
    ).any()


@needs_shared
@pytest.mark.parametrize("name", ["iris", "wine"])
@pytest.mark.parametrize("engine", ["weka", "native"])
def test_the_default_is_well_under_the_error_of_the_mean(name, engine):
    true = load(name)
    assert relative_error(true, hide(true), IRSSIImputer(engine=engine).fit_transform(hide(true))) <= 0.8


def test_m5p_is_right_for_a_target_that_is_not_the_last_column():
    true = read(SAMPLES / "iris.arff")
    holed = inject(true, 0.3, columns=[0])
    filled = IRSSIImputer(regressors=[MODEL_TREE], epochs=1).fit_transform(holed)
    misses = (filled.cells - true.cells)[holed.gaps]
    assert abs(misses.mean()) < 0.15
    assert misses.std() < 0.45


def test_the_number_of_visits_does_not_depend_on_units():
    scaled = [iris().with_cells(iris().cells * [k, k, k, k, 1]) for k in (1 / 64, 1024)]
    small, large = ([v.column for v in visits(IRSSIImputer(regressors=[LINEAR]), table)] for table in scaled)
    assert small == large
    assert len(small) > 4


def test_the_package_visits_the_most_gaps_first_and_leaves_a_remainder_unlabelled():
    counts = iris().gaps.sum(axis=0)
    made = visits(IRSSIImputer(engine="native", epochs=1), iris())
    assert [counts[visit.column] for visit in made] == sorted(counts[:4], reverse=True)
    assert [len(visit.adopted) for visit in made] == [counts[visit.column] // 10 * 10 for visit in made]


def test_the_paper_visits_the_fewest_gaps_first_and_sizes_its_batches_from_the_labelled_rows():
    counts = iris().gaps.sum(axis=0)
    made = visits(IRSSIImputer(procedure="paper", epochs=1, rounds=2, **SMALL), iris())
    assert [counts[visit.column] for visit in made] == sorted(counts[:4])
    assert [len(visit.adopted) for visit in made] == [(150 - counts[v.column]) // 10 * 2 for v in made]
    # Every gap is predicted again, also those that self-training never reached.
    assert all(np.nanmedian(iris().cells[:, visit.column]) not in visit.values for visit in made)


def test_share_and_rounds_set_how_many_rows_are_adopted():
    table = table_of(x=[*range(40)], y=[*range(20), *[None] * 20])
    (visit,) = visits(IRSSIImputer(engine="native", epochs=1, share=0.25, rounds=3), table)
    assert len(visit.adopted) == 15


@pytest.mark.parametrize("engine", ["weka", "native"])
def test_another_seed_gives_other_fills(engine):
    first, second = (
        IRSSIImputer(engine=engine, epochs=1, random_state=s, **SMALL).fit_transform(iris()) for s in (0, 1)
    )
    assert not np.array_equal(first.cells, second.cells)


def test_threads_change_no_cell_when_a_date_is_a_predictor():
    cells = np.random.default_rng(0).integers(0, 3, (30, 8)) * [1, 1, *[86_400_000] * 6]
    attributes = [Attribute("x"), Attribute("y"), *(Attribute(f"day {n}", "date") for n in range(6))]
    table = inject(Table(cells, attributes), 0.3, columns="x,y")
    one, two = (IRSSIImputer(regressors=[FOREST], epochs=1, n_jobs=n).fit_transform(table) for n in (1, 2))
    np.testing.assert_array_equal(one.cells, two.cells)


def test_zero_epochs_fill_nothing_and_say_so():
    imputer = IRSSIImputer(epochs=0)
    np.testing.assert_array_equal(imputer.fit_transform(iris()).cells, iris().cells)
    assert imputer.summary_.skipped["petalwidth"] == "the number of epochs is 0"


def test_weights_of_rows_and_columns_are_no_obstacle():
    attributes = (Attribute("x", weight=2), Attribute("y"))
    cells = np.array([[x, 2 * x] for x in range(20)] + [[10, np.nan]])
    filled = IRSSIImputer(**SMALL).fit_transform(Table(cells, attributes, weights=np.arange(1.0, 22)))
    assert filled.cells[-1, 1] == pytest.approx(20, abs=1.5)


def test_a_one_label_column_is_filled_even_as_original():
    table = table_of(x=[1, 2, 3, 4], only=["a", "a", None, "a"])
    assert column_of(IRSSIImputer(as_original=True).fit_transform(table), "only") == ["a"] * 4


def test_progress_is_reported_and_nothing_is_printed(capfd):
    heard = []
    with progress.listen(lambda *event: heard.append(event)):
        IRSSIImputer(epochs=1, regressors=[f"{LINEAR} -output-debug-info"]).fit_transform(iris())
    assert ("epoch 1", 4, 4) in heard
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"regressors": ["weka.classifiers.trees.J48"]}, "J48 cannot model column .* numeric class"),
        ({"nominal_classifier": "trees.Nope"}, "no single Classifier named 'trees.Nope'"),
        ({"nominal_classifier": f"{FOREST} -zz"}, "Illegal options: -zz"),
        ({"regressors": []}, "name at least one"),
        ({"regressors": LINEAR}, "regressors must be a list"),
        ({"engine": "native", "nominal_classifier": "J48"}, "the native engine has no 'J48'"),
        ({"engine": "native", "as_original": True}, "needs WEKA's own learners"),
        ({"procedure": "paper", "as_original": True}, "choose one of the two"),
    ],
)
def test_wrong_settings_get_a_plain_error(options, message):
    with pytest.raises(ImputeError, match=message):
        IRSSIImputer(**options).fit(iris())


def test_a_long_table_is_sampled_by_the_native_engine_and_filled_whole(monkeypatch):
    monkeypatch.setattr("weka_impute.imputers.irssi._NATIVE_ROWS", 200)
    true = np.random.default_rng(0).normal(size=(1000, 1)) * [1, 2, 3]
    holed = np.where(np.arange(3) == np.arange(1000)[:, None] % 7, np.nan, true)
    for options, rows in (({}, 200), ({"max_rows": 1000}, 1000)):
        imputer = IRSSIImputer(engine="native", epochs=1, **options).fit(holed)
        assert len(imputer.fitted_.model.table) == rows
        assert np.abs(imputer.transform(holed) - true).mean() < 0.1
