"""Every imputer as the contract suite runs it: its variants, cheap settings and exceptions.

A new method is found and checked with its defaults, without an entry here. One method and its variants:
`pytest tests/contract -k "[knn"`.
"""

from functools import partial

import pytest

from weka_impute.imputers import methods

FOREST = "weka.classifiers.trees.RandomForest -I 3"
# Settings that only save time, for whichever method has the option.
CHEAP = {
    "n_jobs": 1,
    "nominal_classifier": FOREST,
    "regressors": ["weka.classifiers.functions.LinearRegression", "weka.classifiers.trees.M5P", FOREST],
}

# The runs of a method, as {suffix of the test id: options}. The default is one run with no options.
VARIANTS = {
    "auto": {"": {}, "high": {"effort": "high"}},
    "irmi": {
        "": {"epochs": 2},
        "native": {"epochs": 2, "engine": "native"},
        "native-forest": {"epochs": 2, "engine": "native", "nominal_classifier": "RandomForest -I 5"},
        "robust": {"epochs": 2, "robust": True},
    },
    "irssi": {
        "": {"epochs": 1, "rounds": 2},
        "native": {"epochs": 2, "rounds": 2, "engine": "native"},
        "paper": {"epochs": 1, "rounds": 2, "procedure": "paper"},
    },
    "knn": {"": {}, "weighted": {"weights": "distance"}},
    "mean-mode": {"": {}, "median": {"statistic": "median"}},
    "mlp": {"": {"epochs": 5, "starts": 1}},
    "multi": {"": {"stages": ["knn -R 1", "mean-mode"]}},
    "supervised": {"": {}, "native": {"engine": "native"}},
}

# The promises that a method is asked not to keep, and why.
EXCEPTIONS = {
    "null": {"fills": "it passes rows through by definition"},
    "constant": {
        "legal": "it writes the values that the user gives",
        "passes": "it fills every column in its range: the class, identifiers and empty ones too",
    },
}


# The methods whose models hold training rows, as docs/saved-models.md lists them; multi through its stage.
HOLD_ROWS = {
    "auto",
    "hot-deck",
    "irmi",
    "irssi",
    "knn",
    "lls",
    "multi",
    "simple-nearest-neighbor",
    "supervised",
    "svm",
}


def taken_by(method, settings):
    return {option: value for option, value in settings.items() if option in method.options()}


def for_many_labels(make):
    """WEKA's linear learners take minutes on a predictor with hundreds of labels, so a forest stands in."""
    forests = {"numeric_classifier": FOREST, "regressors": [FOREST]}
    return make() if make.keywords.get("robust") else make(**taken_by(make.func, forests))


def cases(*promises):
    """The makers of all imputers that are bound by these promises, by test id."""
    found = {}
    for name, method in methods().items():
        for suffix, options in VARIANTS.get(name, {"": {}}).items():
            case = f"{name}-{suffix}" if suffix else name
            if not set(promises) & {*EXCEPTIONS.get(name, ()), *EXCEPTIONS.get(case, ())}:
                found[case] = partial(method, **taken_by(method, CHEAP) | options)
    return found


def every_imputer(*promises):
    """Run a test with `make(**options)` for each imputer that is bound by these promises."""
    found = cases(*promises)
    return pytest.mark.parametrize("make", found.values(), ids=found)
