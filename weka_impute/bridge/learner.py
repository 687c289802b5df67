"""WEKA's classifiers as column learners."""

import threading
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from weka_impute.bridge.instances import empty_instances, java_rows, with_rows
from weka_impute.bridge.jvm import java_class, java_errors
from weka_impute.bridge.spec import WekaSpec
from weka_impute.learners.interface import Learner, Predictor, Round
from weka_impute.parallel import interruptibly, thread_map
from weka_impute.table import Attribute, Floats, Ints, Kind, Table

_FOREST = "weka.classifiers.trees.RandomForest"


@dataclass(frozen=True, eq=False)
class WekaLearner(Learner):
    spec: WekaSpec
    seed: int = 0  # added to the classifier's own
    as_original: bool = False

    native: ClassVar[bool] = False

    def train(self, table: Table, target: int, jobs: int) -> Predictor:
        classifier = _Classifier(self, table.attributes, target)
        classifier.build(with_rows(classifier.header, classifier.rows(table.cells, table.weights)), jobs)
        return WekaPredictor(classifier)

    def rounds(self, table: Table, target: int, jobs: int) -> Round:
        classifier = _Classifier(self, table.attributes, target)
        # Rows cross the bridge once for the whole visit.
        java = classifier.rows(table.cells, table.weights)
        labelled = with_rows(classifier.header, [])
        class_index = labelled.classIndex()

        def play(rows: Ints, labels: Floats, wanted: Ints) -> Floats:
            for row, label in zip(rows.tolist(), labels.tolist(), strict=True):
                if label != table.cells[row, target]:
                    java[row].setValue(class_index, label)
            labelled.addAll(with_rows(classifier.header, [java[row] for row in rows.tolist()]))
            classifier.build(labelled, jobs)
            return classifier.predict(classifier.header, [java[row] for row in wanted.tolist()], jobs)

        return play

    def check(self) -> None:
        """Raise if WEKA does not know the class or its options."""
        self.spec.create("weka.classifiers.Classifier")


@dataclass(frozen=True, eq=False)
class WekaPredictor(Predictor):
    classifier: "_Classifier"
    lent: int | None = None  # the class of the rows that it is asked about, on which M5P's answer depends

    def predict(self, cells: Floats) -> Floats:
        header = with_rows(self.classifier.header, [])
        if self.lent is not None:
            header.setClassIndex(self.lent)
        return self.classifier.predict(header, self.classifier.rows(cells), jobs=1)

    def lent_to(self, column: int) -> Predictor:
        return self if column == self.classifier.target else replace(self, lent=column)


class _Classifier:
    """One Java classifier for one target."""

    def __init__(self, learner: WekaLearner, attributes: tuple[Attribute, ...], target: int) -> None:
        self._java = learner.spec.create("weka.classifiers.Classifier")
        if isinstance(self._java, java_class("weka.core.Randomizable")):
            self._java.setSeed((self._java.getSeed() + learner.seed + 2**31) % 2**32 - 2**31)
        self._is_forest = self._java.getClass().getName() == _FOREST
        self._in_use = threading.Lock()  # most classifiers keep state while they predict
        self._target = attributes[target]
        self._doing = f"{learner.spec.short_name} cannot model column {self._target.name!r}"
        if self._target.kind is Kind.DATE:
            # Several learners refuse a date as their target, but not the number that it is.
            as_number = replace(self._target, kind=Kind.NUMERIC)
            attributes = (*attributes[:target], as_number, *attributes[target + 1 :])
        # A learner that cannot use weights would refuse them.
        if not isinstance(self._java, java_class("weka.core.WeightedAttributesHandler")):
            attributes = tuple(replace(attribute, weight=1.0) for attribute in attributes)
        self._takes_weights = isinstance(self._java, java_class("weka.core.WeightedInstancesHandler"))
        self.target = target
        self._order = list(range(len(attributes)))
        if "M5" in learner.spec.text and not learner.as_original:
            # Unless the target is the last column, M5's smoothing gives wrong equations.
            self._order.append(self._order.pop(target))
        self.header = empty_instances([attributes[c] for c in self._order], self._order.index(target))

    def rows(self, cells: Floats, weights: Floats | None = None) -> list[Any]:
        return java_rows(cells[:, self._order], weights if self._takes_weights else None)

    def build(self, instances: Any, jobs: int) -> None:
        self._set_slots(jobs)
        with java_errors(self._doing):
            interruptibly(lambda: self._java.buildClassifier(instances))
        # More slots give the same trees, but would add their votes up in another order.
        self._set_slots(1)

    def _set_slots(self, count: int) -> None:
        if self._is_forest:
            self._java.setNumExecutionSlots(count)

    def predict(self, header: Any, rows: list[Any], jobs: int) -> Floats:
        size = -(-len(rows) // (jobs if self._is_forest else 1))
        parts = [with_rows(header, rows[start : start + size]) for start in range(0, len(rows), size)]
        with self._in_use:
            distributions = np.concatenate(thread_map(self._distributions, parts, jobs))
        return distributions if self._target.is_nominal else distributions[:, 0]

    def _distributions(self, instances: Any) -> Floats:
        with java_errors(self._doing):
            if isinstance(self._java, java_class("weka.core.BatchPredictor")):
                return np.array(self._java.distributionsForInstances(instances), dtype=np.float64)
            return np.array([self._java.distributionForInstance(row) for row in instances], dtype=np.float64)
