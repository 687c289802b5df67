"""Fills a Dask frame, partition by partition. Imported only once there is such a frame."""

from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import cloudpickle
import dask
import numpy as np
import pandas as pd
from dask.dataframe.utils import clear_known_categories, has_known_categories

from weka_impute.core.cluster.remote import entry_point
from weka_impute.io.labels import labels_for, value_of


def fill_lazily(imputer: Any, frame: Any) -> Any:
    """The filled frame. Nothing is read yet, and a later fit of the imputer does not change it."""
    imputer = copy(imputer).set_params(n_jobs=imputer.n_jobs or 1)  # Dask has the threads
    filler = _Filler(imputer, _nominal_targets(imputer, frame._meta))
    meta = filler.meta(frame._meta)
    # A task of its own, which a worker fetches once. As a plain argument it would be in every partition's.
    work = dask.delayed(cloudpickle.dumps(partial(_fill_partition, filler, frame._meta, meta)), pure=True)
    call = entry_point()
    return frame.map_partitions(lambda part, work: call(work, part), work, meta=meta, token="impute")


@dataclass(frozen=True)
class _Filler:
    imputer: Any
    labels: dict[int, tuple[str, ...]]  # by position, of the nominal columns that are filled

    def fill(self, part: Any) -> Any:
        """Categories are completed first, or each partition would add only those that it happens to use."""
        part = part.copy(deep=False)
        for position, labels in self.labels.items():
            if isinstance((column := part.iloc[:, position]).dtype, pd.CategoricalDtype):
                part.isetitem(position, _with_categories(column.array, labels))
        return self.imputer._complete(part, configured=False)

    def meta(self, given: Any) -> Any:
        """The result's columns and types, found by filling a row of gaps, which also checks the columns."""
        probe = pd.DataFrame({at: _one_gap(column) for at, (_, column) in enumerate(given.items())})
        meta = self.fill(probe.set_axis(given.columns, axis=1)).iloc[:0].set_axis(given.index)
        unknown = []
        for position, (name, column) in enumerate(given.items()):
            if isinstance(column.dtype, pd.CategoricalDtype):
                if isinstance(meta[name].dtype, pd.CategoricalDtype) and not has_known_categories(column):
                    unknown.append(name)
            elif position in self.labels:
                meta[name] = column.astype(_holding(column.dtype, self.labels[position]))
        return clear_known_categories(meta, cols=unknown, index=False)


def _fill_partition(filler: _Filler, given: Any, meta: Any, part: Any) -> Any:
    """With the types of `meta`, where a partition's own would depend on which gaps it has."""
    filled = filler.fill(part)
    for name, column in part.items():
        dtype = meta[name].dtype
        # Never to int64, which Dask may call a column although its partitions with gaps are float64.
        settable = _can_hold_gaps(dtype) and not isinstance(dtype, pd.CategoricalDtype)
        if settable and filled[name].dtype != dtype and (dtype != given[name].dtype or column.isna().all()):
            filled[name] = filled[name].astype(dtype)
    return filled


def _nominal_targets(imputer: Any, meta: Any) -> dict[int, tuple[str, ...]]:
    fitted = imputer._fitted
    names = labels_for(meta.columns.tolist()) if fitted.by_name else fitted.names[: meta.shape[1]]
    attributes = [fitted.view.columns[index].attribute for index in fitted.targets]
    labels = {attribute.name: attribute.labels for attribute in attributes if attribute.is_nominal}
    return {position: labels[name] for position, name in enumerate(names) if name in labels}


def _with_categories(categorical: Any, labels: tuple[str, ...]) -> Any:
    own = categorical.categories
    known = set(labels_for(own.tolist()))
    if not (added := [value_of(label) for label in labels if label not in known]):
        return categorical
    # Dask can join partitions only if their categories are of one type.
    is_text = isinstance(own.dtype, pd.StringDtype)
    return categorical.set_categories(pd.Index([*own, *added], dtype=own.dtype if is_text else None))


def _can_hold_gaps(dtype: Any) -> bool:
    return not (isinstance(dtype, np.dtype) and dtype.kind in "iub")


def _one_gap(column: Any) -> Any:
    dtype = column.dtype
    values = column.array.take([-1], allow_fill=True) if _can_hold_gaps(dtype) else np.zeros(1, dtype)
    return pd.Series(values, dtype=dtype)


def _holding(dtype: Any, labels: tuple[str, ...]) -> Any:
    """A type for both a column's own values and these labels."""
    is_numeric = dtype.kind in "fiu" and _can_hold_gaps(dtype)
    numbers = pd.to_numeric(pd.Series(list(map(str, labels)), dtype=object), errors="coerce")
    return object if is_numeric and numbers.isna().any() else dtype
