"""Editors and help() see the options that the public functions pass on."""

import inspect

import pytest

import weka_impute as wi
from weka_impute.common import keywords
from weka_impute.injectors import injectors


def declared(*owners):
    return {name for owner in owners for name in owner().get_params()}


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        (keywords.ReadKeywords, declared(wi.ReadOptions)),
        (keywords.CompareKeywords, declared(wi.CompareOptions)),
        (keywords.DrawKeywords, declared(wi.DrawOptions)),
        (keywords.FitAndDrawKeywords, declared(wi.DrawOptions, wi.DrawsOnly) - {"past_only"}),
        (keywords.InjectKeywords, declared(*injectors().values()) - {"ratio"}),
    ],
)
def test_the_typed_keywords_are_the_declared_options(typed, names):
    assert set(typed.__annotations__) == names, "mend weka_impute/common/keywords.py"


@pytest.mark.parametrize(
    ("function", "name", "said"),
    [
        (wi.read, "sheet", "The sheet of an Excel workbook"),
        (wi.compare, "repeats", "How often"),
        (wi.draw, "time", "The column that orders the rows"),
        (wi.inject, "invert", "Take the other columns"),
        (wi.AutoImputer().draw, "analysis", "Make the draws compatible"),
        (wi.KNNImputer().transform_file, "encoding", "Encoding of a text file"),
    ],
)
def test_help_lists_each_option(function, name, said):
    assert name in inspect.signature(function).parameters
    assert f"\n- `{name}`: {said}" in inspect.getdoc(function)
