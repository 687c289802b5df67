"""Filters one batch of rows for WEKA."""

import uuid
import warnings
from dataclasses import replace

import numpy as np

from weka_impute.bridge.instances import checked
from weka_impute.bridge.spec import WekaSpec
from weka_impute.common import progress
from weka_impute.core.schemes import parse_scheme
from weka_impute.errors import ImputeWarning
from weka_impute.explorer.wire import Outcome, Request
from weka_impute.imputers import Imputer, methods
from weka_impute.injectors import injectors
from weka_impute.loading import from_bytes, injector_from_bytes
from weka_impute.saving.writing import to_bytes
from weka_impute.stored import parts
from weka_impute.table import Table

_RECENT = 4
_BUDGET = 256 * 2**20
_OVERHEAD = 2**18  # of Python's objects
# Such a model is saved as its training rows, and the forests grown from them are far larger.
_WEKA_GROWTH = 500


class Models:
    """The fitted imputers that the worker holds, so that a filter need not send its model with every row.

    These are the last few that were fitted and, within a budget, those that had to be loaded again.
    A cross-validation never returns to a model, so it takes no more memory with every fold. An ensemble of
    filtered classifiers asks each of its models in turn, and loads each once.
    """

    def __init__(self, budget: int = _BUDGET) -> None:
        self._budget = budget
        self._fitted: dict[str, Imputer] = {}
        self._loaded: dict[str, tuple[Imputer, int]] = {}  # with their sizes, the least recently used first

    def add(self, key: str, imputer: Imputer) -> None:
        self._fitted[key] = imputer
        if len(self._fitted) > _RECENT:
            del self._fitted[next(iter(self._fitted))]

    def get(self, key: str) -> Imputer | None:
        if key in self._loaded:
            self._loaded[key] = self._loaded.pop(key)
            return self._loaded[key][0]
        return self._fitted.get(key)

    def load(self, key: str, state: bytes) -> Imputer:
        # The bytes come from a Java object, which could hold any learner itself: an allow-list adds nothing.
        imputer = from_bytes(state, trusted=True)
        growth = _WEKA_GROWTH if any(isinstance(part, WekaSpec) for part in parts(imputer.fitted_)) else 1
        self._loaded[key] = imputer, _OVERHEAD + growth * len(state)
        while len(self._loaded) > _RECENT and sum(size for _, size in self._loaded.values()) > self._budget:
            del self._loaded[next(iter(self._loaded))]
        return imputer


def filter_batch(request: Request, models: Models) -> Outcome | None:
    """The filtered rows, or None if they need a model that is neither held nor in the request."""
    checked(request.table)
    if request.family == "Injector":
        return _inject(request)
    if request.scheme:
        return _fit(request, models)
    imputer = models.load(request.key, request.state) if request.state else models.get(request.key)
    return None if imputer is None else Outcome(_fill(imputer, request.table), request.key)


def _inject(request: Request) -> Outcome:
    """An injector's random streams move on with each batch, so each copy of a filter carries its own."""
    if request.scheme:
        injector = parse_scheme(request.scheme, injectors()).fit(request.table)
    else:
        injector = injector_from_bytes(request.state)
    return Outcome(injector.transform(request.table), state=to_bytes(injector, injector.state_))


def _fit(request: Request, models: Models) -> Outcome:
    imputer = parse_scheme(request.scheme, methods()).fit(request.table)
    outcome = Outcome(_fill(imputer, request.table), uuid.uuid4().hex, imputer.to_bytes())
    models.add(outcome.key, imputer)
    if imputer.name != "null":
        _summarize(imputer)
    return outcome


def _fill(imputer: Imputer, table: Table) -> Table:
    table = _with_new_labels(imputer, table)
    filled: Table = imputer.transform(table)
    if table.class_index is not None and filled.class_index is not None:
        declared = table.label_counts[table.class_index]
        if filled.label_counts[filled.class_index] > declared:
            return _without_new_class(filled, filled.class_index, declared)
    return filled


def _with_new_labels(imputer: Imputer, table: Table) -> Table:
    """WEKA fixes the header after the first batch, so it declares the labels that any later one may need.

    The class gets one only if it had gaps then, or every classifier would have a class too many.
    """
    fitted = imputer.fitted_
    attributes = list(table.attributes)
    for index in fitted.targets:
        own, labels = attributes[index], fitted.view.columns[index].attribute.labels
        wanted = index != table.class_index or index in fitted.marked
        if own.is_nominal and wanted and labels != own.labels:
            attributes[index] = replace(own, labels=tuple(dict.fromkeys(own.labels + labels)))
    return replace(table, attributes=tuple(attributes))


def _without_new_class(table: Table, index: int, declared: int) -> Table:
    cells, attributes = table.cells.copy(), list(table.attributes)
    cells[cells[:, index] >= declared, index] = np.nan
    attributes[index] = replace(attributes[index], labels=attributes[index].labels[:declared])
    return replace(table, cells=cells, attributes=tuple(attributes))


def _summarize(imputer: Imputer) -> None:
    summary = imputer.summary_
    filled = f"{summary.method} filled {sum(summary.filled.values()):,} missing values"
    name = summary.class_column
    progress.report(f"{filled}; the class, {name!r}, was left alone" if name in summary.skipped else filled)
    for line in summary.findings():
        progress.report(line)
    for complaint in summary.warnings():
        warnings.warn(complaint, ImputeWarning, stacklevel=1)
