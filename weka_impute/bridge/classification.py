"""The accuracy of a WEKA classifier that is trained on one table and tested on another."""

from dataclasses import replace

import numpy as np

from weka_impute.bridge import rotation_forest
from weka_impute.bridge.instances import empty_instances, java_rows, with_rows
from weka_impute.bridge.jvm import java_errors
from weka_impute.bridge.learner import WekaLearner
from weka_impute.bridge.spec import UnknownClassError, WekaSpec
from weka_impute.errors import ImputeError
from weka_impute.table import Table

# Full names spare WEKA a search through all its classes.
_FULL_NAMES = {"jrip": "weka.classifiers.rules.JRip", "rotationforest": rotation_forest.CLASS_NAME}


def check_classifier(classifier: str) -> None:
    """Raise unless WEKA knows the classifier, given by its name or the end of it, and its options."""
    try:
        WekaLearner(_spec(classifier)).check()
    except UnknownClassError:
        if "rotationforest" in classifier.lower():
            raise ImputeError(
                "RotationForest is not installed: run `weka-impute explorer add rotationForest`"
            ) from None
        raise


def accuracy(classifier: str, train: Table, test: Table) -> float:
    """The weighted share, from 0 to 1, of the rows of `test` with a known class that are classified right.

    The tables have the same columns and a nominal class. Text columns are left out, and gaps are left to
    the classifier. `classifier` may carry options, as in "J48 -M 5".
    """
    check_classifier(classifier)
    train, test = _for_classifier(train), _for_classifier(test)
    target = len(train.attributes) - 1
    predictor = WekaLearner(_spec(classifier)).train(train, target, jobs=1)
    unlabelled = test.cells.copy()
    unlabelled[:, target] = np.nan
    votes = predictor.predict(unlabelled)
    # No vote at all is WEKA's "unclassified".
    right = (votes.argmax(axis=1) == test.cells[:, target]) & (votes.max(axis=1) > 0)
    return float(np.average(right, weights=test.row_weights))


def model_text(classifier: str, table: Table) -> str:
    """What the classifier learns from the table, such as its rules, as WEKA prints it."""
    table = _for_classifier(table)
    model = _spec(classifier).create("weka.classifiers.Classifier")
    header = empty_instances(table.attributes, table.class_index)
    with java_errors(f"{classifier} cannot learn from this table"):
        model.buildClassifier(with_rows(header, java_rows(table.cells, table.weights)))
    return str(model).strip()


def _spec(classifier: str) -> WekaSpec:
    name, _, options = classifier.strip().partition(" ")
    return WekaSpec(f"{_FULL_NAMES.get(name.lower(), name)} {options}".strip())


def _for_classifier(table: Table) -> Table:
    """The rows with a known class, without text columns, and with the class last."""
    target = table.class_index
    if target is None or not table.attributes[target].is_nominal:
        raise ImputeError("accuracy needs a nominal class: name one with --class")
    labelled = table.take(~np.isnan(table.cells[:, target]))
    if not len(labelled):
        raise ImputeError(f"no row has a value of the class {table.names[target]!r}: name another class")
    kept = [c for c, attribute in enumerate(table.attributes) if c != target and not attribute.is_text]
    return replace(labelled.select([*kept, target]), class_index=len(kept))
