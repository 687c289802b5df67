"""Every recorded run of the original WEKA packages, through `weka-impute filter`."""

import json

import numpy as np
import pytest

from tests.support import ROOT, column_of
from weka_impute import read
from weka_impute.cli.main import main

REFERENCE = ROOT / "tests" / "reference"
CASES = {c["name"]: c for c in json.loads((REFERENCE / "cases.json").read_text())}

HAS_AS_ORIGINAL = ("IRSSI", "IRMI", "SimpleNearestNeighbor", "RandomPercentage")
# The older package has other defaults.
EXTRA_OPTIONS = {"irmi-fork-epsilon-0": " -num-epochs 10", "inject-random-fork-default": " -R 1-4"}
# Cases that differ because of a fault of the original. Each has a test of the mended result below.
MENDED = {
    "irssi-date-target": "a learner that refuses dates fails in silence",
    "means-all-missing-column": "an empty column is filled with 0",
    "supervised-iris-30": "observed cells are overwritten",
    "supervised-labor": "observed cells are overwritten",
    "supervised-one-numeric": "observed cells are overwritten, and complete columns are no predictors",
    "supervised-options": "likewise",
    "supervised-date": "likewise",
    "supervised-second-batch": "likewise, and gaps stay in columns that were complete at first",
    "multi-user-then-means": "later stages learn from no rows",
    "inject-random-out-of-bounds": "a bad percentage gives way to the default",
    "inject-regex": "a numeric code is not blanked, but the class is",
    "inject-regex-update-header": "the class is blanked",
    "inject-values": "a numeric code is not blanked",
    "inject-values-update-header": "the class is blanked",
    "inject-values-update-header-missing-to-label": "a gap becomes a label",
}


def run(case, tmp_path, options="", status=0):
    """The inputs, our outputs and the original's (or None), batch by batch."""
    files = [(case["input"], "first.arff", case["expected"])]
    words = [
        "filter",
        case["filter"],
        "-algorithm",
        case["algorithm"] + EXTRA_OPTIONS.get(case["name"], "") + options,
    ]
    words += ["-i", str(REFERENCE / case["input"]), "-o", str(tmp_path / "first.arff"), "-decimal", "40"]
    if case["class_index"]:
        words += ["-c", case["class_index"]]
    if "second_input" in case:
        words += ["-b", "-r", str(REFERENCE / case["second_input"]), "-s", str(tmp_path / "second.arff")]
        files.append((case["second_input"], "second.arff", case["second_expected"]))
    assert main(words) == status
    if status:
        return []
    return [(read(REFERENCE / a), read(tmp_path / b), c and read(REFERENCE / c)) for a, b, c in files]


def contents(table):
    return {
        a.name: (a.kind, a.labels if a.is_nominal else None, column_of(table, a.name))
        for a in table.attributes
    }


def names(wanted):
    return [name for name, case in CASES.items() if wanted(case)]


@pytest.mark.parametrize("name", names(lambda case: case["expected"] and case["name"] not in MENDED))
def test_every_cell_matches_the_original(name, tmp_path):
    case = CASES[name]
    exact = case["algorithm"].split()[0].endswith(HAS_AS_ORIGINAL)
    for _, ours, theirs in run(case, tmp_path, " -as-original" * exact):
        assert contents(ours) == contents(theirs)
        np.testing.assert_array_equal(ours.row_weights, theirs.row_weights)


@pytest.mark.parametrize("name", ["irssi-breast-cancer-30", "irssi-vote-30-no-B", "irmi-vote-30"])
def test_the_default_matches_too_where_only_labels_are_missing(name, tmp_path):
    for _, ours, theirs in run(CASES[name], tmp_path):
        assert contents(ours) == contents(theirs)


def test_random_percentage_spares_the_class_and_blanks_the_same_other_cells(tmp_path):
    ((given, ours, theirs),) = run(CASES["inject-random-default"], tmp_path)
    assert theirs.gaps[:, -1].any()
    np.testing.assert_array_equal(ours.cells, np.column_stack([theirs.cells[:, :-1], given.cells[:, -1]]))


@pytest.mark.parametrize(
    "name",
    names(lambda case: not case["expected"] and case["filter"].endswith("Imputation"))
    + names(
        lambda case: case["name"] in ("irssi-date-target", "irssi-second-batch", "multi-user-then-means")
    ),
)
def test_where_the_original_crashes_or_errs_every_gap_gets_a_value_in_range(name, tmp_path):
    batches = run(CASES[name], tmp_path)
    first = batches[0][0].cells[:, :-1]
    for given, ours, _ in batches:
        np.testing.assert_array_equal(ours.cells[~given.gaps], given.cells[~given.gaps])
        fills = np.where(given.gaps, ours.cells, np.append(np.nanmin(first, axis=0), 0))[:, :-1]
        assert ((np.nanmin(first, axis=0) <= fills) & (fills <= np.nanmax(first, axis=0))).all()


@pytest.mark.parametrize("name", names(lambda case: case["name"].startswith("supervised")))
def test_supervised_prediction_fills_its_range_and_keeps_observed_cells(name, tmp_path):
    in_range = slice(6) if name == "supervised-options" else slice(-1)
    for given, ours, _ in run(CASES[name], tmp_path):
        np.testing.assert_array_equal(ours.cells[~given.gaps], given.cells[~given.gaps])
        assert not ours.gaps[:, in_range].any()


def test_supervised_prediction_gives_the_original_fills_where_it_has_the_same_predictors(tmp_path):
    ((given, ours, theirs),) = run(CASES["supervised-iris-30"], tmp_path)
    in_range = np.clip(theirs.cells, np.nanmin(given.cells, axis=0), np.nanmax(given.cells, axis=0))
    np.testing.assert_allclose(ours.cells[given.gaps], in_range[given.gaps], rtol=1e-12)


def test_an_empty_column_stays_empty_and_the_others_match(tmp_path):
    ((given, ours, theirs),) = run(CASES["means-all-missing-column"], tmp_path)
    np.testing.assert_array_equal(ours.cells, np.where(given.gaps.all(axis=0), np.nan, theirs.cells))


def test_a_percentage_out_of_bounds_is_refused(tmp_path, capsys):
    run(CASES["inject-random-out-of-bounds"], tmp_path, status=1)
    assert "-percentage must be a number from 0 to 1" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["inject-regex-update-header", "inject-values-update-header"])
def test_a_written_range_blanks_the_class_as_the_original_does(name, tmp_path):
    ((_, ours, theirs),) = run(CASES[name], tmp_path, " -R first-last")
    assert contents(ours) == contents(theirs)


@pytest.mark.parametrize(("name", "options"), [("inject-regex", " -R first-last"), ("inject-values", "")])
def test_a_numeric_code_is_blanked_and_the_rest_matches(name, options, tmp_path):
    ((_, ours, theirs),) = run(CASES[name], tmp_path, options)
    assert (theirs.cells == -999).any()
    assert contents(ours) == contents(theirs.with_cells(np.where(theirs.cells == -999, np.nan, theirs.cells)))


@pytest.mark.parametrize(
    "name", ["inject-regex-update-header-already-missing", "inject-values-update-header-missing-to-label"]
)
def test_a_gap_stays_a_gap_when_labels_are_removed(name, tmp_path):
    ((given, ours, _),) = run(CASES[name], tmp_path)
    removed = ("N/A", "unknown")
    assert column_of(ours, "colour") == [None if c in removed else c for c in column_of(given, "colour")]
    assert not set(removed) & set(ours.attributes[0].labels)
