"""Puts a model's predictions into a table's gaps, as legal values."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from weka_impute.common import progress
from weka_impute.common.parallel import jobs_for_columns, thread_map
from weka_impute.core.alignment import Alignment
from weka_impute.core.fitted import Fitted, Model
from weka_impute.core.layout import Column
from weka_impute.core.summary import Summary
from weka_impute.core.view import Scope
from weka_impute.learners.blas import one_blas_thread
from weka_impute.table import Floats, Ints, Table

Predict = Callable[[Table, Ints], Floats]

_BLOCK_ROWS, _BLOCK_CELLS = 50_000, 2_000_000  # a block has at least so many of both
_CENTRE = np.array([np.nan])  # stands for the mean or mode, in every gap


def fill_gaps(aligned: Alignment, fitted: Fitted, jobs: int, predict: Predict | None = None) -> None:
    """Fill from the model, or from `predict(the view of all rows with gaps, their positions)`."""
    view, model, predicted = fitted.view, fitted.model, {}
    open_columns = open_gaps(aligned, fitted)
    if not predict and (constants := model.constants) is not None:
        predicted = {index: [constants[at : at + 1]] for index, at in view.positions.items()}
    elif open_columns and (predict or type(model) is not Model):
        predicted = _predict(aligned, fitted, open_columns, jobs, predict)

    def fill(index: int) -> None:
        values = view.decode(index, np.concatenate(predicted.pop(index))) if index in predicted else _CENTRE
        if view.scope is not Scope.RAW:
            values = _legal(view.columns[index], values, aligned.wants_whole(index), model.clips)
        aligned.put(index, values)

    thread_map(fill, open_columns, jobs_for_columns(len(aligned.gaps), jobs))


def open_gaps(aligned: Alignment, fitted: Fitted) -> list[int]:
    """The columns with gaps to fill. The table is conformed, and `aligned.gaps` loses those that stay."""
    view = fitted.view
    aligned.conform({*view.positions, *fitted.targets})
    if fitted.model.leaves_gaps and (columns := aligned.with_gaps(view.positions.keys() & fitted.targets)):
        rows = aligned.rows_with_gaps(columns)
        left = fitted.model.leaves(aligned.view_of(rows))
        for index in columns:
            aligned.gaps[rows[left[:, view.positions[index]]], aligned.positions[index]] = False
    return aligned.with_gaps(fitted.targets)


def model_for(aligned: Alignment, fitted: Fitted, jobs: int) -> Model:
    """The model that predicts the rows of a conformed table."""
    if not fitted.model.reads_batch:
        return fitted.model
    with one_blas_thread():
        return fitted.model.given(aligned.view_of(np.arange(len(aligned.gaps))), jobs)


def count_left(summary: Summary, fitted: Fitted, table: Table, by_name: bool) -> Summary:
    """The table's summary, with the gaps that the model leaves counted as left."""
    if not fitted.model.leaves_gaps:
        return summary
    aligned = Alignment(table, fitted.view, by_name)
    open_gaps(aligned, fitted)
    still_open = dict(zip(table.names if by_name else fitted.names, aligned.gaps.sum(axis=0), strict=True))
    filled = {name: int(still_open[name]) for name in summary.filled if still_open[name]}
    left = {name: rest for name, gaps in summary.filled.items() if (rest := gaps - filled.get(name, 0))}
    return replace(summary, filled=filled, left=summary.left | left)


def _by_model(model: Model, aligned: Alignment, rows: Ints, jobs: int) -> Floats:
    table, wild = aligned.screened(rows)
    predicted = model.predict(table, jobs)
    if len(wild) and model.deduces:
        # A far value teaches nothing, but it may be true, and its own row must then add up.
        whole = aligned.screened(rows[wild], only_codes=True)[0]
        if len(far := np.flatnonzero((np.isnan(table.cells[wild]) & ~whole.gaps).any(axis=1))):
            deduced = model.deduce(whole.take(far))
            predicted[wild[far]] = np.where(np.isnan(deduced), predicted[wild[far]], deduced)
    return predicted


def _legal(column: Column, values: Floats, whole: bool, clips: bool) -> Floats:
    legal = column.legalize(values, whole)
    if not clips and column.seen is None:
        known = np.isfinite(values)
        legal[known] = column.from_model(values[known], whole)
    return legal


@one_blas_thread()
def _predict(
    aligned: Alignment, fitted: Fitted, columns: list[int], jobs: int, predict: Predict | None
) -> dict[int, list[Floats]]:
    """The values at each column's gaps. Block by block, the view and its predictions take little memory."""
    view, rows = fitted.view, aligned.rows_with_gaps(columns)
    size = len(aligned.gaps) if predict else max(_BLOCK_ROWS, _BLOCK_CELLS // len(view.columns))
    if fitted.model.reads_batch and view.scope is Scope.RAW:  # stages, each of which reads it for itself
        rows, size = np.arange(len(aligned.gaps)), len(aligned.gaps)
    model = fitted.model if predict else model_for(aligned, fitted, jobs)
    found: dict[int, list[Floats]] = {index: [] for index in columns if index in view.positions}
    for start in range(0, len(rows), size):
        block = rows[start : start + size]
        with progress.listen(None) if start else nullcontext():  # each block would start the bar again
            predicted = (
                predict(aligned.view_of(block), block) if predict else _by_model(model, aligned, block, jobs)
            )
        for index, values in found.items():
            values.append(
                predicted[:, view.positions[index]][aligned.gaps[:, aligned.positions[index]][block]]
            )
        if len(rows) > size:
            progress.report("Filling the table", start + len(block), len(rows))
    return found
