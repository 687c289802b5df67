"""The energy distance between two tables: how far apart their joint distributions are."""

from typing import Any, NamedTuple

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.evaluation.measures import in_codes_of
from weka_impute.io.containers import to_table
from weka_impute.table import Floats, Table

_BLOCK_PAIRS = 2**18
_MOST_DUMMIES = 32  # more labels than this are compared directly, which takes no memory per label


class _Points(NamedTuple):
    coordinates: Floats
    codes: Floats  # of the columns with many labels
    shares: Floats


def energy_distance(table_a: Any, table_b: Any, *, max_rows: int | None = 10_000) -> float:
    """2 E|a - b| - E|a - a'| - E|b - b'| over all pairs of rows (Székely and Rizzo 2013); 0 for equal tables.

    Unlike the error of single fills, it grows when fills shrink a column's spread or break a relation.
    The distance between two rows is Euclidean. A number counts in standard deviations of `table_a`, so put
    the true table first; two different labels are 1 apart. A gap or an infinity is a value of its own: to
    leave out the cells that the true table lacks, blank them in both. Columns and labels are matched by name,
    row weights count, and free text is left out.

    Memory is linear in the rows and time quadratic, so a table longer than `max_rows` is sampled, at the
    same rows in tables of the same length. Compare figures only between tables of one size.

    >>> energy_distance([[0.0], [2.0]], [[2.0], [0.0]])
    0.0
    >>> energy_distance([[0.0], [2.0]], [[1.0], [1.0]])
    1.0
    """
    if max_rows is not None and max_rows < 1:
        raise ImputeError(f"max_rows must be at least 1, or None for all rows, not {max_rows!r}")
    a, b = _embed(_sample(to_table(table_a), max_rows), _sample(to_table(table_b), max_rows))
    return max(0.0, 2 * _mean_distance(a, b) - _mean_distance(a, a) - _mean_distance(b, b))


def _sample(table: Table, size: int | None) -> Table:
    if size is not None and len(table) > size:
        table = table.take(np.random.default_rng(0).choice(len(table), size, replace=False))
    if not table.row_weights.sum() > 0:
        raise ImputeError("the energy distance needs at least one row with a weight above 0 in each table")
    return table


def _embed(a: Table, b: Table) -> tuple[_Points, _Points]:
    if unmatched := sorted(set(a.names) ^ set(b.names)):
        raise ImputeError(f"column {unmatched[0]!r} is in only one table: give both the same columns")
    coordinates, codes = [np.empty((len(a) + len(b), 0))], [np.empty((len(a) + len(b), 0))]
    for index, attribute in enumerate(a.attributes):
        if attribute.is_text:
            continue
        at = b.names.index(attribute.name)
        values = np.concatenate([a.cells[:, index], in_codes_of(attribute, b.attributes[at], b.cells[:, at])])
        if attribute.is_quantity:
            coordinates.append(_standardized(values, len(a)))
            continue
        values = np.nan_to_num(values, nan=len(attribute.labels))[:, None]
        if len(labels := np.unique(values)) > _MOST_DUMMIES:
            codes.append(values)
        else:
            coordinates.append((values == labels) * np.sqrt(0.5))
    first, second = zip(
        *(np.split(np.hstack(parts), [len(a)]) for parts in (coordinates, codes)), strict=True
    )
    return (
        _Points(first[0], first[1], a.row_weights / a.row_weights.sum()),
        _Points(second[0], second[1], b.row_weights / b.row_weights.sum()),
    )


def _standardized(values: Floats, n_reference: int) -> Floats:
    """In standard deviations of the first values. A gap lies at their mean, 1 away along a second axis."""
    known = np.isfinite(values)
    reference = values[:n_reference][known[:n_reference]]
    if not len(reference) or reference.min() == reference.max():
        reference = values[known]
    scaled = np.zeros(len(values))
    if len(reference) and reference.min() < reference.max():
        size = abs(reference).max()  # squares of the values themselves may overflow
        scaled[known] = (values[known] / size - (reference / size).mean()) / (reference / size).std()
    return scaled[:, None] if known.all() else np.column_stack([scaled, ~known])


def _mean_distance(a: _Points, b: _Points) -> float:
    lengths = np.square(b.coordinates).sum(axis=1)
    total, step = 0.0, max(1, _BLOCK_PAIRS // len(lengths))
    for start in range(0, len(a.shares), step):
        rows = slice(start, start + step)
        squares = (-2 * a.coordinates[rows]) @ b.coordinates.T
        squares += lengths
        squares += np.square(a.coordinates[rows]).sum(axis=1)[:, None]
        for ours, theirs in zip(a.codes[rows].T, b.codes.T, strict=True):
            squares += ours[:, None] != theirs
        total += float(a.shares[rows] @ np.sqrt(squares.clip(0, None, out=squares), out=squares) @ b.shares)
    return total
