import pickle
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.methods.test_interpolation import panel
from tests.support import SAMPLES
from weka_impute import ImputeError, KNNImputer, MeanModeImputer, read
from weka_impute.evaluation import candidates
from weka_impute.evaluation.comparing import compare
from weka_impute.evaluation.measures import ColumnError
from weka_impute.evaluation.tasks import AccuracyTask, ErrorTask, Measurement

IRIS = read(SAMPLES / "iris.arff")
FEATURES = replace(IRIS, cells=IRIS.cells[:, :4], attributes=IRIS.attributes[:4], class_index=None)


class Broken(MeanModeImputer):
    def fit_transform(self, X, y=None):
        raise ZeroDivisionError("no luck")


def tasks_of(data, methods=None, **options):
    """The planned tasks and the result's notes, with nothing run."""
    tasks = []

    def collect(work, given):
        tasks.extend(given)
        return [Measurement(failure="not run")] * len(given)

    return tasks, " ".join(compare(data, methods, mapper=collect, **options).notes)


def errors_of(comparison):
    return [(method.name, method.error, method.columns) for method in comparison.methods]


def test_methods_are_ranked_by_error_with_spread_and_time():
    found = compare(FEATURES, ["mean-mode", "em"], repeats=3)
    assert [method.name for method in found.methods] == ["em", "mean-mode"]
    assert found["mean-mode"].error.mean == pytest.approx(1)
    assert found["em"].error.mean < 0.6
    assert len(set(found["em"].error.values)) == 3
    assert found["em"].error.deviation == pytest.approx(np.std(found["em"].error.values, ddof=1))
    assert found["em"].seconds > 0
    assert "Within chance" not in str(found)


def test_methods_that_differ_by_chance_alone_are_said_to():
    assert "Within chance of it: b." in str(compare(FEATURES, {"a": "em", "b": "em"}))


def test_options_reach_a_method_in_any_spelling():
    given = KNNImputer(n_neighbors=1)
    methods = {"a": "knn -n-neighbors 1", "b": "knn --n-neighbors=1", "c": given, "d": "knn --n-neighbors 9"}
    found = compare(FEATURES, methods, repeats=1)
    assert found["a"].error == found["b"].error == found["c"].error != found["d"].error
    assert not hasattr(given, "fitted_")


def test_a_failing_method_is_reported_and_the_others_go_on():
    found = compare(FEATURES, {"broken": Broken(), "null": "null", "em": "em"}, repeats=2)
    assert [method.name for method in found.methods] == ["em"]
    assert "no luck" in found.failures["broken"]
    assert "leaves gaps in sepallength" in found.failures["null"]
    assert "Failed: broken" in str(found)


def test_the_figures_do_not_depend_on_how_the_tasks_are_run():
    def pickled_and_backwards(work, tasks):
        done = [
            pickle.dumps(pickle.loads(pickle.dumps(work))(pickle.loads(pickle.dumps(t)))) for t in tasks[::-1]
        ]
        return map(pickle.loads, done[::-1])

    settings = {"methods": ["em", "hot-deck"], "repeats": 2, "folds": 2}
    threaded, sent = (
        compare(IRIS, n_jobs=2, **settings),
        compare(IRIS, mapper=pickled_and_backwards, **settings),
    )
    assert errors_of(threaded) == errors_of(sent)
    assert threaded.accuracies == sent.accuracies
    assert errors_of(compare(FEATURES, random_state=1, **settings)) != errors_of(
        compare(FEATURES, **settings)
    )


def test_with_a_class_the_methods_are_also_ranked_by_accuracy():
    found = compare(IRIS, ["em", "mean-mode"], repeats=1, folds=3)
    assert {(a.classifier, a.method) for a in found.accuracies} == {
        ("JRip", m) for m in ("em", "mean-mode", None)
    }
    shares = [accuracy.share.mean for accuracy in found.accuracies]
    assert shares == sorted(shares, reverse=True)
    assert min(shares) > 0.7
    assert not compare(IRIS, "em", repeats=1, classifiers="none").accuracies


def test_an_imputer_is_fitted_on_the_training_folds_only_and_never_sees_a_test_rows_class():
    fitted, transformed = [], []

    class Spy(MeanModeImputer):
        def fit_transform(self, X, y=None):
            fitted.append(X)
            return super().fit_transform(X)

        def transform(self, X):
            transformed.append(X)
            return super().transform(X)

    cells = IRIS.cells.copy()
    cells[:, 0] = np.arange(150)
    compare(IRIS.with_cells(cells), Spy(), columns="2-4", repeats=1, folds=3, n_jobs=1)
    assert len(transformed) == 3
    for train, test in zip(fitted[1:], transformed, strict=True):
        assert sorted([*train.cells[:, 0], *test.cells[:, 0]]) == list(range(150))
        assert test.gaps[:, 4].all()


def test_a_classifier_that_fails_is_reported_once_and_the_others_go_on():
    unfit = "weka.classifiers.functions.LinearRegression"
    found = compare(
        IRIS, "em,knn", repeats=1, folds=2, classifiers=[unfit, "weka.classifiers.trees.J48 -M 5"]
    )
    assert list(found.failures) == [unfit]
    assert len(found.accuracies) == 3


def test_cells_are_hidden_where_the_table_has_gaps_and_never_in_what_cannot_be_filled():
    frame = pd.DataFrame({"id": [f"r{n}" for n in range(150)], "same": 1.0, "x": IRIS.cells[:, 0]})
    frame = frame.assign(y=IRIS.cells[:, 2], z=IRIS.cells[:, 3], label=list("abc") * 50)
    settings = {"methods": "em", "repeats": 1, "class_column": "label", "classifiers": "none"}
    assert compare(frame, **settings).columns == ("x", "y", "z")
    assert compare(frame, ignore="x", **settings).columns == ("y", "z")
    frame.loc[:9, "y"] = np.nan
    (task,), _ = tasks_of(frame, ratio=0.5, **settings)
    assert (task.holed.gaps & ~task.true.gaps).sum(axis=0).tolist() == [0, 0, 0, 70, 0, 0]


def test_the_default_methods_are_native_and_all_work():
    tasks, notes = tasks_of(IRIS, repeats=1)
    trials = [task for task in tasks if isinstance(task, ErrorTask)]
    assert {"auto", "irssi --engine native", "mean-mode"} < {task.method for task in trials}
    assert all(getattr(task.imputer, "engine", "native") == "native" for task in tasks)
    assert "Left out" not in notes
    found = compare(FEATURES.take(slice(None, None, 4)), repeats=1)
    assert (len(found.methods), found.failures) == (len(trials), {})


@pytest.mark.parametrize("error", [0.4, 0.6])
def test_a_slow_default_method_is_run_further_only_if_it_wins_the_first_repeat(error):
    ran = []

    def pretend(work, tasks):
        ran.extend(task.method for task in tasks)
        errors = [{"mlp": error, "em": 0.5}.get(task.method, 0.9) for task in tasks]
        return [Measurement(errors={0: ColumnError(9, own, 1, 1)}) for own in errors]

    found = compare(FEATURES, mapper=pretend)
    assert (ran.count("svm"), ran.count("knn"), ran.count("mlp")) == (1, 5, 5 if error < 0.5 else 1)
    assert found.best == ("mlp" if error < 0.5 else "em")
    assert {len(method.error.values) for method in found.methods} == {5}
    assert "svm (0.900)" in found.notes[-1]
    assert len(compare(FEATURES, "em,svm", mapper=pretend)["svm"].error.values) == 5


def test_a_wild_cell_is_shown_to_the_methods_but_does_not_count():
    cells = FEATURES.cells.copy()
    cells[7] = cells[7, 0], 999_999, *cells[7, 2:]
    tasks, _ = tasks_of(cells, "em", ratio=0.8)
    assert [task.holed.cells[7, 1] for task in tasks] == [999_999] * 5
    found = compare(cells, "em,mean-mode", columns="2")
    assert 0.5 < found["em"].error.mean < 1 < 1000 < found["mean-mode"].error.mean
    assert "1 cell like a typing error" in str(found)


def test_a_panel_gets_interpolation_and_keeps_its_keys():
    tasks, notes = tasks_of(panel().dropna(), repeats=1)
    assert "the time is day and the group is store" in notes
    assert "interpolation" in {task.method for task in tasks}
    assert tasks[0].holed.gaps.any(axis=0).tolist() == [False, False, True]
    assert "interpolation" not in {task.method for task in tasks_of(panel(), time="none")[0]}
    assert compare(panel(), "interpolation,knn", repeats=2).best == "interpolation"


def test_named_keys_reach_the_methods_that_have_none_of_their_own():
    methods = ["interpolation", "interpolation --group none", "em"]
    (plain, own, _), _ = tasks_of(panel(), methods, time="day", group="store", repeats=1)
    assert (plain.fresh_imputer().time, plain.fresh_imputer().group) == ("day", "store")
    assert (own.fresh_imputer().time, own.fresh_imputer().group) == ("day", "none")


def test_runs_lie_along_time_inside_each_entity_and_are_harder():
    frame = panel(steps=200).fillna(0.5)
    (task,), notes = tasks_of(frame, "em", run_length=8, repeats=1)
    hidden = frame.assign(hidden=task.holed.gaps[:, 2]).pivot(index="store", columns="day", values="hidden")
    inner_runs = re.findall("(?<=0)1+(?=0)", " ".join("".join(map(str, row)) for row in hidden.values * 1))
    assert {len(run) % 8 for run in inner_runs} == {0}
    assert hidden.values.mean() == pytest.approx(0.2, abs=0.01)
    assert "in runs of 8 rows" in notes
    single, runs = (compare(panel(steps=200), "interpolation", run_length=n).methods[0] for n in (None, 20))
    assert runs.error.mean > 1.5 * single.error.mean


def test_runs_are_as_long_as_the_tables_own_and_are_suggested():
    frame = panel(steps=200).dropna().sort_values(["store", "day"])
    frame.loc[np.arange(len(frame)) % 70 < 12, "sales"] = np.nan
    assert "own gaps come in runs of about 12 rows" in tasks_of(frame, "em")[1]
    assert "(in runs of 12 rows)" in tasks_of(frame, "em", mechanism="runs")[1]
    assert "in the rows' own order" in tasks_of(FEATURES, "em", mechanism="runs")[1]


def test_a_sample_of_a_panel_holds_some_entities_over_one_period():
    frame = panel(steps=1000)
    (task,), _ = tasks_of(frame.set_index("store"), "em", max_rows=500, repeats=1)
    assert np.unique(task.true.index.cells, return_counts=True)[1].tolist() == [250, 250]
    steps = np.searchsorted(np.unique(frame.day.astype("datetime64[ms]").astype(int)), task.true.cells[:, 0])
    assert np.ptp(steps) == 249


def test_a_large_table_is_sampled_and_spared_the_slow_methods_and_the_text_says_so():
    cells = np.random.default_rng(0).normal(size=(1200, 700))
    tasks, notes = tasks_of(cells, repeats=1)
    assert {len(task.true) for task in tasks} == {500}
    assert "500 of the 1,200 rows" in notes
    assert "Left out as slow" in notes
    assert "auto" in {task.method for task in tasks}
    assert "mlp" not in {task.method for task in tasks}
    assert len(tasks_of(cells, "em", repeats=1, max_rows=0)[0][0].true) == 1200


def test_classifiers_get_a_smaller_sample_unless_the_user_sets_its_size():
    long = IRIS.take(np.arange(1500) % 150)
    for max_rows, expected in ((None, 1000), (0, 1500), (1200, 1200)):
        tasks, _ = tasks_of(long, "em", repeats=1, max_rows=max_rows)
        assert {len(task.holed) for task in tasks if isinstance(task, AccuracyTask)} == {expected}


def test_a_method_is_named_as_the_impute_command_takes_it():
    named = candidates.named(['IRSSI -B "trees.M5P -M 4" -as-original'])
    assert list(named) == ["irssi --as-original --regressor 'trees.M5P -M 4'"]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (FEATURES, {"methods": "knnn"}, "there is no method 'knnn'"),
        (FEATURES, {"methods": "knn --n-neighbors 0"}, "at least 1"),
        (FEATURES, {"methods": "knn --neighbors 3"}, "no option --neighbors: it takes .* --n-neighbors"),
        (FEATURES, {"methods": []}, "name at least one"),
        (FEATURES, {"repeat": 2}, "has no option 'repeat'"),
        (FEATURES, {"classifiers": "JRip"}, "needs a nominal class"),
        (FEATURES, {"run_length": 3, "mechanism": "mar"}, "goes with the mechanism runs"),
        (FEATURES, {"time": "when"}, "cannot find the time"),
        (IRIS, {"columns": "class"}, "since it is the class"),
        (np.ones((9, 2)), {}, "nothing to compare on"),
        ([[1.0], [2.0]], {}, "too few known"),
    ],
)
def test_what_cannot_work_is_refused_before_any_task_runs(data, options, message):
    with pytest.raises(ImputeError, match=message):
        tasks_of(data, **options)
