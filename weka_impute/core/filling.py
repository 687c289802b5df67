"""Puts a model's predictions into a table's gaps, as legal values."""

from collections.abc import Callable
from contextlib import nullcontext

import numpy as np

from weka_impute.common import progress
from weka_impute.core.alignment import Alignment
from weka_impute.core.fitted import Fitted, Model
from weka_impute.core.view import Scope, View
from weka_impute.learners.blas import one_blas_thread
from weka_impute.table import Floats, Ints, Table

Predict = Callable[[Table, Ints], Floats]

_BLOCK_ROWS, _BLOCK_CELLS = 50_000, 2_000_000  # a block has at least so many of both


def fill_gaps(aligned: Alignment, fitted: Fitted, jobs: int, predict: Predict | None = None) -> None:
    """Fill from the model, or from `predict(the view of all rows with gaps, their positions)`."""
    view, in_blocks = fitted.view, predict is None
    if in_blocks and type(fitted.model) is not Model:
        predict = lambda rows, _: fitted.model.predict(rows, jobs)  # noqa: E731
    aligned.conform({*view.positions, *fitted.targets})
    open_columns = aligned.with_gaps(fitted.targets)
    predicted = _predict(aligned, view, open_columns, predict, in_blocks) if predict and open_columns else {}
    for index in open_columns:
        # NaN stands for the mean or mode, in every gap.
        values = (
            view.decode(index, np.concatenate(predicted.pop(index)))
            if index in predicted
            else np.array([np.nan])
        )
        if view.scope is not Scope.RAW:
            values = view.columns[index].legalize(values, aligned.wants_whole(index))
        aligned.put(index, values)


@one_blas_thread()
def _predict(
    aligned: Alignment, view: View, columns: list[int], predict: Predict, in_blocks: bool
) -> dict[int, list[Floats]]:
    """The values at each column's gaps. Block by block, the view and its predictions take little memory."""
    found: dict[int, list[Floats]] = {index: [] for index in columns if index in view.positions}
    rows = aligned.rows_with_gaps(columns)
    size = max(_BLOCK_ROWS, _BLOCK_CELLS // len(view.columns)) if in_blocks else len(rows)
    for start in range(0, len(rows), size):
        block = rows[start : start + size]
        with progress.listen(None) if start else nullcontext():  # each block would start the bar again
            predicted = predict(aligned.view_of(block), block)
        for index, values in found.items():
            values.append(
                predicted[:, view.positions[index]][aligned.gaps[:, aligned.positions[index]][block]]
            )
        if len(rows) > size:
            progress.report("Filling the table", start + len(block), len(rows))
    return found
