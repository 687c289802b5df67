"""The WEKA classes that an untrusted model file may name.

An option string can make WEKA load any class, and some of them run scripts, read files or deserialise
objects. So a string passes only if every word of it, at any depth, is of a kind known to be harmless.
"""

import re

from weka_impute.bridge.option_strings import split_options
from weka_impute.errors import ImputeError

_PACKAGES = {
    "weka.classifiers.bayes": "NaiveBayes NaiveBayesMultinomial",
    "weka.classifiers.functions": "GaussianProcesses LinearRegression Logistic SGD SMO SMOreg SimpleLogistic "
    "SimpleLinearRegression",
    "weka.classifiers.functions.supportVector": "NormalizedPolyKernel PolyKernel Puk RBFKernel RegSMO "
    "RegSMOImproved",
    "weka.classifiers.lazy": "IBk KStar LWL",
    "weka.classifiers.meta": "AdaBoostM1 AdditiveRegression Bagging ClassificationViaRegression LogitBoost "
    "MultiClassClassifier RandomCommittee RandomSubSpace RotationForest Stacking",
    "weka.classifiers.rules": "JRip M5Rules OneR PART ZeroR",
    "weka.classifiers.trees": "DecisionStump HoeffdingTree J48 LMT M5P REPTree RandomForest RandomTree",
    "weka.core": "ChebyshevDistance EuclideanDistance ManhattanDistance MinkowskiDistance",
    "weka.core.neighboursearch": "BallTree CoverTree KDTree LinearNNSearch",
    "weka.core.neighboursearch.balltrees": "PointsClosestToFurthestChildren TopDownConstructor",
    "weka.core.neighboursearch.kdtrees": "SlidingMidPointOfWidestSide",
}
ALLOWED = tuple(f"{package}.{name}" for package, names in _PACKAGES.items() for name in names.split())

_FLAG = r"--|-[A-Za-z][A-Za-z0-9-]*"
_NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
_RANGE = r"(first|last|[0-9]+)([-,](first|last|[0-9]+))*"
_KEYWORD = r"[adnm]"  # KStar's treatments of gaps
_HARMLESS = re.compile("|".join([_FLAG, _NUMBER, _RANGE, _KEYWORD, ""]))
_MAX_LENGTH = 2000


def check_allowed(spec: str) -> None:
    """Raise unless the option string, nested ones included, names only classes on the list."""
    if len(spec) > _MAX_LENGTH:
        raise _refusal(spec[:40] + "...")
    words = split_options(spec)
    if not words or not _is_listed(words[0]):
        raise _refusal(words[0] if words else spec)
    for word in words[1:]:
        if not _HARMLESS.fullmatch(word):
            check_allowed(word)


def _is_listed(name: str) -> bool:
    return any(f".{allowed}".endswith(f".{name.removeprefix('.')}") for allowed in ALLOWED)


def _refusal(word: str) -> ImputeError:
    return ImputeError(
        f"the model names {word!r}, which is not on the list of safe WEKA learners. If you trust "
        "whoever made the file, load it with --trusted"
    )
