"""The groups of the donors, and the columns that have one value for each."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from weka_impute.algorithms.series.keys import Keys, Names, key_column
from weka_impute.learners.sampling import relative_weights
from weka_impute.table import Attribute, Floats, Ints, Mask, Table

TIME = "\0time"  # no column of a user's has this name
FEWEST_GROUPS = 5  # fewer are told apart as labels
_SMALL_GROUP = 100  # rows


@dataclass(frozen=True, eq=False)
class Grouping:
    groups: Ints | None = None  # for each donor, numbered from 0
    keys: Collection[int] = ()  # the columns that name the groups, and predict nothing
    constant: Collection[int] = ()  # within groups
    time: int | None = None


def choose_keys(table: Table, time: Names | None, group: Names | None) -> Keys:
    """Finds those that are not given. A missed group makes intervals too narrow, so a hint will do."""
    from weka_impute.algorithms.series.finding import find_keys

    if time is not None and group is not None:
        return Keys(time, group)
    keys = find_keys(table, time, group, eager=True).keys
    if group or keys.time or len(keys.group) != 1:
        return keys
    # A column with many gaps is rather a measurement, and a few large groups are better told apart as labels.
    attribute, values = key_column(table, keys.group[0])
    few_and_large = 0 < len(attribute.labels) <= min(32, len(table) / 30) and attribute.name in table.names
    return Keys() if few_and_large or np.isnan(values).mean() > 0.1 else keys


def whole_groups(table: Table, keys: Keys, rows: Ints, most: int, seed: int) -> Ints:
    """Instead of this sample of rows, one of groups, if these are small. A few rows say little of a group."""
    distinct, groups, sizes = np.unique(keys.places(table).entities, return_inverse=True, return_counts=True)
    if len(table) > _SMALL_GROUP * len(distinct):
        return rows
    order = np.random.default_rng(seed).permutation(len(distinct))
    taken = np.isin(groups, order[sizes[order].cumsum() <= most]) & (relative_weights(table) > 0)
    return np.flatnonzero(taken) if (~table.gaps[taken]).any(axis=0).all() else rows


def with_time(table: Table, keys: Keys) -> tuple[Table, Floats]:
    """The table with its times as a last column, unless one of its own holds them; and its rows' entities."""
    entities, times = keys.places(table)
    numbers = [attribute.name for attribute in table.attributes if attribute.is_quantity]
    if times is None or (len(keys.time) == 1 and keys.time[0] in numbers):
        return table, entities
    cells = np.column_stack([table.cells, times])
    return replace(table, cells=cells, attributes=(*table.attributes, Attribute(TIME))), entities


def grouping_of(donors: Table, groups: Ints, keys: Keys) -> tuple[Table, Grouping]:
    """In the donors that come back, a group's value of a constant column fills its gaps there."""
    names, cells = donors.names, donors.cells.copy()
    # One key of two, such as the store of a store's product, is a label like any other.
    key_columns = {
        at
        for at, attribute in enumerate(donors.attributes)
        if attribute.name in keys.group and (len(keys.group) == 1 or not attribute.is_nominal)
    }
    constant = set()
    for at in set(range(len(names))) - key_columns:
        if (shared := _value_of_groups(cells[:, at], groups)) is not None:
            cells[:, at] = np.where(np.isnan(cells[:, at]), shared[groups], cells[:, at])
            constant.add(at)
    time = next((names.index(name) for name in (TIME, *keys.time) if name in names), None)
    return donors.with_cells(cells), Grouping(
        groups, key_columns, constant, None if time in key_columns else time
    )


def _value_of_groups(values: Floats, groups: Ints) -> Floats | None:
    """None unless all rows of a group agree, but for a few slips, where chance would not make them."""
    known: Mask = ~np.isnan(values)
    values, shared = values[known], np.full(groups.max() + 1, np.nan)
    shared[groups[known]] = values
    shares = np.unique(values, return_counts=True)[1] / len(values)
    by_chance = (len(values) - np.count_nonzero(~np.isnan(shared))) * (1 - shares @ shares)
    return shared if by_chance >= 5 and (values != shared[groups[known]]).sum() <= 0.02 * by_chance else None
