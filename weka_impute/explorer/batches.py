"""Filters one batch of rows for WEKA."""

import uuid
import warnings
from dataclasses import replace

import numpy as np

from weka_impute.bridge.instances import checked
from weka_impute.common import progress
from weka_impute.core.schemes import parse_scheme
from weka_impute.errors import ImputeWarning
from weka_impute.explorer.models import Models
from weka_impute.explorer.wire import Outcome, Request
from weka_impute.imputers import Imputer, methods
from weka_impute.injectors import injectors
from weka_impute.loading import injector_from_bytes
from weka_impute.saving.writing import to_bytes
from weka_impute.table import Table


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
    for complaint in summary.warnings():
        warnings.warn(complaint, ImputeWarning, stacklevel=1)
