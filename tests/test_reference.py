"""Every recorded run of the original WEKA packages, through `weka-impute filter`."""

import json

import numpy as np
import pytest

from tests.support import SHARED, column_of, needs_shared
from weka_impute import read
from weka_impute.cli.main import main

pytestmark = needs_shared

REFERENCE = SHARED / "original" / "reference"
CASES = {c["name"]: c for c in json.loads((REFERENCE / "cases.json").read_text())} if SHARED.is_dir() else {}

HAS_AS_ORIGINAL = ("IRSSI", "IRMI", "SimpleNearestNeighbor", "RandomPercentage")
# The older package has other defaults.
EXTRA_OPTIONS = {"irmi-fork-epsilon-0": " -num-epochs 10", "inject-random-fork-default": " -R 1-4"}
# Cases that differ from the original because of the fault that we mend, and the columns that may differ.
MENDED = {
    "irssi-date-target": ("F9", "all"),
}


def run(case, tmp_path, options=""):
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
    assert main(words) == 0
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
