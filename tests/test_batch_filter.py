"""A script for python-weka-wrapper3's filters runs with an imputer in the filter's place."""

import subprocess
import sys

import numpy as np
import pytest

from weka_impute import MeanModeImputer
from weka_impute.errors import ImputeError

FIRST, SECOND = np.array([[1.0], [np.nan]]), np.array([[9.0], [np.nan]])


def test_only_the_first_batch_after_inputformat_is_learnt_from():
    imputer = MeanModeImputer()
    imputer.inputformat(FIRST)
    assert [imputer.filter(batch)[1, 0] for batch in (FIRST, SECOND)] == [1, 1]
    imputer.inputformat(FIRST)
    assert [filled[1, 0] for filled in imputer.filter([SECOND, FIRST])] == [9, 9]


def test_a_fitted_imputer_filters_without_learning():
    assert MeanModeImputer().fit(FIRST).filter(SECOND.tolist()).tolist() == [[9], [1]]


def test_filter_without_inputformat_says_what_to_call():
    with pytest.raises(ImputeError, match="inputformat"):
        MeanModeImputer().filter(FIRST)


SCRIPT = """
import sys
import weka.core.jvm as jvm
from weka.core.converters import Loader
from weka_impute import SupervisedImputer

imputer = SupervisedImputer(n_jobs=1)
if sys.argv[1] == "imputer":
    imputer.fit_transform([[1, 2], [2, None], [3, 6], [4, 8]])
jvm.start()
train, test = (Loader("weka.core.converters.ArffLoader").load_file(path) for path in sys.argv[2:])
imputer.inputformat(train)
print(*(round(data.get_instance(0).get_value(1)) for data in imputer.filter([train, test])))
"""


@pytest.mark.parametrize("starter", ["script", "imputer"])
def test_instances_are_filtered_whoever_started_the_jvm(starter, tmp_path):
    header = "@relation r\n@attribute x numeric\n@attribute y numeric\n@data\n"
    (tmp_path / "train.arff").write_text(header + "2,?\n1,10\n3,30\n4,40\n5,50\n")
    (tmp_path / "test.arff").write_text(header + "4,?\n1,0\n")
    command = [sys.executable, "-c", SCRIPT, starter, "train.arff", "test.arff"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True, timeout=120).split() == ["20", "40"]
