"""WEKA's classifiers as column learners."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from weka_impute.bridge.instances import empty_instances, java_rows, with_rows
from weka_impute.bridge.jvm import java_class, java_errors
from weka_impute.bridge.shutdown import long_call
from weka_impute.bridge.spec import WekaSpec
from weka_impute.common.collector import collector_paused
from weka_impute.common.parallel import Overlapping, thread_map
from weka_impute.learners.interface import Learner, Predictor, Round
from weka_impute.table import Floats, Ints, Kind, Table

FOREST = "weka.classifiers.trees.RandomForest"
LOGISTIC = "weka.classifiers.functions.Logistic"
# Without a ridge, labels that the other columns separate have no best fit, and the search for it goes on.
RIDGE_LOGISTIC = f"{LOGISTIC} -R 3 -M 50 -C"
DEFAULT_LOGISTICS = (LOGISTIC, RIDGE_LOGISTIC)
_CLASSIFIER = "weka.classifiers.Classifier"
MANY_LABELS = 50
_LABELS_KEPT = 20
# These fit a coefficient for each label, in a time that grows with the cube of their number.
_EQUATIONS = re.compile("LinearRegression|M5|Logistic")


@dataclass(frozen=True, eq=False)
class WekaLearner(Learner):
    spec: WekaSpec
    seed: int = 0  # added to the classifier's own
    as_original: bool = False

    native: ClassVar[bool] = False

    def train(self, table: Table, target: int, jobs: int) -> Predictor:
        classifier = _Classifier(self, table, target)
        shown = classifier.shown
        classifier.build(with_rows(shown.header, shown.rows(table.cells, table.weights)), jobs)
        return WekaPredictor(classifier)

    def rounds(self, table: Table, target: int, jobs: int) -> Round:
        classifier = _Classifier(self, table, target)
        header = classifier.shown.header
        # Rows cross the bridge once for the whole visit.
        java = classifier.shown.rows(table.cells, table.weights)
        labelled, class_index = with_rows(header, []), header.classIndex()

        def play(rows: Ints, labels: Floats, wanted: Ints) -> Floats:
            changed = labels != table.cells[rows, target]
            for row, label in zip(rows[changed].tolist(), labels[changed].tolist(), strict=True):
                java[row].setValue(class_index, label)
            labelled.addAll(with_rows(header, [java[row] for row in rows.tolist()]))
            classifier.build(labelled, jobs)
            return classifier.predict(header, [java[row] for row in wanted.tolist()], jobs)

        return play

    def check(self) -> None:
        """Raise if WEKA does not know the class or its options."""
        self.spec.create(_CLASSIFIER)


@dataclass(frozen=True, eq=False)
class WekaPredictor(Predictor):
    classifier: "_Classifier"
    lent: int | None = None  # the class of the rows that it is asked about, on which M5P's answer depends

    def predict(self, cells: Floats) -> Floats:
        header = with_rows(self.classifier.shown.header, [])
        if self.lent is not None:
            header.setClassIndex(self.lent)
        return self.classifier.predict(header, self.classifier.shown.rows(cells), jobs=1)

    def lent_to(self, column: int) -> Predictor:
        return self if column == self.classifier.target else replace(self, lent=column)


class _Classifier:
    """One Java classifier for one target."""

    def __init__(self, learner: WekaLearner, table: Table, target: int) -> None:
        spec = learner.spec
        if (
            spec.text in DEFAULT_LOGISTICS
            and table.label_counts[target] > MANY_LABELS
            and not learner.as_original
        ):
            spec = WekaSpec(FOREST)  # Logistic would take hours
        self._java = spec.create(_CLASSIFIER)
        if isinstance(self._java, java_class("weka.core.Randomizable")):
            self._java.setSeed((self._java.getSeed() + learner.seed + 2**31) % 2**32 - 2**31)
        self._is_forest = self._java.getClass().getName() == FOREST
        if self._is_forest:
            self._java.getClassifier().setDoNotCheckCapabilities(True)  # the forest has, for all its trees
        self._in_use = threading.Lock()  # most classifiers keep state while they predict
        self._is_nominal = table.attributes[target].is_nominal
        self._doing = f"{spec.short_name} cannot model column {table.names[target]!r}"
        self.target = target
        self.shown = _Presentation(table, target, self._java, spec.text, learner.as_original)

    def build(self, instances: Any, jobs: int) -> None:
        if self._is_forest:
            # A tree seeds itself from a row's text, and threads that share a date format garble it.
            self._java.setNumExecutionSlots(1 if self.shown.has_dates else jobs)
        with java_errors(self._doing), collector_paused:
            build_classifier(self._java, instances)

    def predict(self, header: Any, rows: list[Any], jobs: int) -> Floats:
        for row in rows:
            row.setDataset(header)
        size = -(-len(rows) // (jobs if self._is_forest else 1))
        parts = [rows[start : start + size] for start in range(0, len(rows), size)]
        with self._in_use, java_errors(self._doing), collector_paused:
            distributions = np.concatenate(thread_map(self._distributions, parts, jobs))
        return distributions if self._is_nominal else distributions[:, 0]

    def _distributions(self, rows: list[Any]) -> Floats:
        # Row by row: a forest's batch prediction starts a thread on every call, which costs more.
        return np.array([np.asarray(self._java.distributionForInstance(row)) for row in rows])


class _Presentation:
    """The `header` and `rows` that one classifier is shown, which stay clear of its refusals and faults."""

    def __init__(self, table: Table, target: int, classifier: Any, spec: str, as_original: bool) -> None:
        attributes = list(table.attributes)
        if attributes[target].kind is Kind.DATE:
            # Several learners refuse a date as their target, but not the number that it is.
            attributes[target] = replace(attributes[target], kind=Kind.NUMERIC)
        # A learner that cannot use weights would refuse them.
        self._takes_weights = isinstance(classifier, java_class("weka.core.WeightedInstancesHandler"))
        if not isinstance(classifier, java_class("weka.core.WeightedAttributesHandler")):
            attributes = [replace(attribute, weight=1.0) for attribute in attributes]
        self.has_dates = any(attribute.kind is Kind.DATE for attribute in attributes)
        self._order = list(range(len(attributes)))
        if "M5" in spec and not as_original:
            # Unless the target is the last column, M5's smoothing gives wrong equations.
            self._order.append(self._order.pop(target))
        self._pooled: dict[int, Floats] = {}
        if _EQUATIONS.search(spec) and not as_original:
            for column in set(np.flatnonzero(table.label_counts > MANY_LABELS).tolist()) - {target}:
                self._pooled[column] = _pool_rare_labels(table.cells[:, column], table.label_counts[column])
                attributes[column] = replace(
                    attributes[column], labels=tuple(map(str, range(_LABELS_KEPT + 1)))
                )
        self.header = empty_instances([attributes[c] for c in self._order], self._order.index(target))

    def rows(self, cells: Floats, weights: Floats | None = None) -> list[Any]:
        cells = cells.copy()
        for column, codes in self._pooled.items():
            known = ~np.isnan(cells[:, column])
            cells[known, column] = codes[cells[known, column].astype(np.intp)]
        return java_rows(cells[:, self._order], weights if self._takes_weights else None)


def _pool_rare_labels(values: Floats, n_labels: int) -> Floats:
    """A new code for each label: the commonest keep one each, and the others share the last."""
    counts = np.bincount(values[~np.isnan(values)].astype(np.intp), minlength=n_labels)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return np.minimum(ranks, _LABELS_KEPT).astype(np.float64)


def build_classifier(classifier: Any, instances: Any) -> None:
    """Train it so that it is either whole or an error. Call this inside `java_errors`.

    An ensemble's threads only print their errors, and it then votes with half-built members. So after any
    sign of trouble it is built again in one thread, which gives the same members or raises.
    """
    if not hasattr(classifier, "getNumExecutionSlots") or classifier.getNumExecutionSlots() == 1:
        long_call(lambda: classifier.buildClassifier(instances))
        return
    # Printing needs memory too, but Java always clears soft references before it runs out.
    canary = java_class("java.lang.ref.SoftReference")(java_class("java.lang.Object")())
    with _overheard as printed:
        before = printed.size()
        long_call(lambda: classifier.buildClassifier(instances))
        troubled = printed.size() > before or canary.get() is None
    if troubled:
        classifier.setNumExecutionSlots(1)
        build_classifier(classifier, instances)


@Overlapping
@contextmanager
def _overheard() -> Iterator[Any]:
    """Diverts Java's standard error."""
    system = java_class("java.lang.System")
    usual, printed = system.err, java_class("java.io.ByteArrayOutputStream")()
    system.setErr(java_class("java.io.PrintStream")(printed))
    try:
        yield printed
    finally:
        system.setErr(usual)
