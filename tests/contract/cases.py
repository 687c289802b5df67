"""Every imputer as the contract suite runs it: its variants, cheap settings and exceptions.

A new method is found and checked with its defaults, without an entry here. One method and its variants:
`pytest tests/contract -k "[knn"`.
"""

from functools import partial

import pytest

from weka_impute.imputers import methods

# Settings that only save time, given to whichever method has the option.
CHEAP = {"n_jobs": 1}

# The runs of a method, as {suffix of the test id: options}. The default is one run with no options.
TREE = "weka.classifiers.trees.RandomForest -I 3"
REGRESSORS = ["weka.classifiers.functions.LinearRegression", "weka.classifiers.trees.M5P", TREE]
VARIANTS = {
    "irmi": {"": {"epochs": 2}, "robust": {"epochs": 2, "robust": True}},
    "irssi": {"": {"epochs": 2, "rounds": 2, "regressors": REGRESSORS, "nominal_classifier": TREE}},
    "mean-mode": {"": {}, "median": {"statistic": "median"}},
    "multi": {"": {"stages": ["mean-mode -R 1", "em"]}},
    "supervised": {"": {"nominal_classifier": TREE}},
}

# The promises that a method is asked not to keep, and why.
EXCEPTIONS = {
    "null": {"fills": "it passes rows through by definition"},
    "constant": {"legal": "it writes the values that the user gives", "fills": "it fills the user's range"},
}


def cases(*promises):
    """The makers of all imputers that are bound by these promises, by test id."""
    found = {}
    for name, method in methods().items():
        cheap = {option: value for option, value in CHEAP.items() if option in method.options()}
        for suffix, options in VARIANTS.get(name, {"": {}}).items():
            case = f"{name}-{suffix}" if suffix else name
            if not set(promises) & {*EXCEPTIONS.get(name, ()), *EXCEPTIONS.get(case, ())}:
                found[case] = partial(method, **cheap | options)
    return found


def every_imputer(*promises):
    """Run a test with `make(**options)` for each imputer that is bound by these promises."""
    found = cases(*promises)
    return pytest.mark.parametrize("make", found.values(), ids=found)
