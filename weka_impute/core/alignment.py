"""Matches a new table's columns and labels, by name, to those that an imputer was fitted on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from weka_impute.common.recoding import label_codes, recode
from weka_impute.common.wording import listed
from weka_impute.core.keys import read_keys
from weka_impute.core.layout import as_labels
from weka_impute.core.view import View
from weka_impute.errors import ImputeError
from weka_impute.io.adjusting import adjust
from weka_impute.io.read_options import ReadOptions
from weka_impute.io.times import Duration
from weka_impute.io.values import FixedPoint
from weka_impute.table import Attribute, Floats, Ints, Kind, Mask, Notation, Table


class Alignment:
    """Reads a table in the fitted layout, and builds its filled copy. An `index` is a fitted column's."""

    def __init__(self, table: Table, view: View, by_name: bool) -> None:
        self._table, self._view, self._columns = table, view, view.columns
        self.positions = _match(table, view, by_name)
        self._attributes = list(table.attributes)
        self._output = table.cells.copy(order="F")
        self._conformed: dict[int, Floats] = {}
        self.gaps: Mask = np.isnan(self._output)  # in the table's own layout

    def conform(self, needed: Iterable[int]) -> None:
        """Check these columns' types, and put their labels into the fitted codes."""
        for index in sorted(needed):
            fitted = self._columns[index].attribute
            if index in self.positions and not fitted.is_text:
                self._conformed[index] = self._conform(self.positions[index], fitted)

    def with_gaps(self, indices: Iterable[int]) -> list[int]:
        has_gaps = np.logical_or.reduce(self.gaps).tolist()
        return [index for index in indices if index in self.positions and has_gaps[self.positions[index]]]

    def rows_with_gaps(self, indices: Iterable[int]) -> Ints:
        return np.flatnonzero(self.gaps[:, [self.positions[index] for index in indices]].any(axis=1))

    def view_of(self, rows: Ints) -> Table:
        """These rows as the method sees them, between `conform` and `put`. An absent class is all gaps."""
        return self.screened(rows)[0]

    def screened(self, rows: Ints, only_codes: bool = False) -> tuple[Table, Ints]:
        """`view_of`, and which of its rows have had wild cells hidden."""
        absent = np.full(len(rows), np.nan)
        seen = self._view.encode_columns(
            lambda index: self._conformed[index].take(rows) if index in self._conformed else absent,
            len(rows),
            None if self._table.weights is None else self._table.weights[rows],
        )
        wild = self._view.screen(seen, only_codes)
        return seen if self._keys is None else replace(seen, index=self._keys.take(rows)), wild

    def wants_whole(self, index: int) -> bool:
        attribute = self._attributes[self.positions[index]]
        return (self._columns[index].attribute if attribute.inferred else attribute).integer

    def put(self, index: int, values: Floats) -> None:
        """Fill a column's gaps, with one value for all or one for each. New labels go after its own."""
        position, fitted = self.positions[index], self._columns[index].attribute
        attribute = self._attributes[position]
        if fitted.is_nominal and attribute.labels != fitted.labels:
            used = (fitted.labels[int(code)] for code in np.unique(values[~np.isnan(values)]))
            labels = tuple(dict.fromkeys([*attribute.labels, *used]))
            self._attributes[position] = replace(attribute, labels=labels)
            values = recode(values, label_codes(fitted.labels, labels))
        elif attribute.integer != self.wants_whole(index):
            self._attributes[position] = replace(attribute, integer=not attribute.integer)
        self._output[:, position][self.gaps[:, position].nonzero()] = values

    def result(self) -> Table:
        return replace(self._table, cells=self._output, attributes=tuple(self._attributes))

    @cached_property
    def _keys(self) -> Table | None:
        return read_keys(self._table, self._view.keys)

    def _conform(self, position: int, fitted: Attribute) -> Floats:
        attribute, values = self._attributes[position], self._output[:, position]
        if attribute is fitted:
            return values
        unit, fitted_unit = attribute.notation.unit, fitted.notation.unit
        if unit and fitted_unit and unit != fitted_unit:
            raise ImputeError(
                f"column {attribute.name!r} is in {unit} here but was in {fitted_unit} when the imputer was "
                "fitted: convert it, or fit again"
            )
        labelled = attribute.kind in (Kind.NOMINAL, Kind.STRING)
        if attribute.kind is not fitted.kind and not (labelled and fitted.is_nominal):
            if self.gaps[:, position].all():
                # A column of gaps alone cannot show its type.
                attribute = replace(fitted, name=attribute.name)
            elif attribute.kind is Kind.NUMERIC and fitted.is_nominal:
                attribute, values[:] = as_labels(attribute.name, values, fitted)
            else:
                raise ImputeError(
                    f"column {attribute.name!r} is {attribute.kind} here but was {fitted.kind} when the "
                    "imputer was fitted: give it the same type in both tables"
                )
            self._attributes[position] = attribute
        elif (
            isinstance(fitted, Duration | FixedPoint)
            and type(attribute) is Attribute
            and self.gaps[:, position].all()
        ):
            self._attributes[position] = replace(fitted, name=attribute.name)  # nor that it holds these
        if fitted.is_nominal and attribute.labels != fitted.labels:
            return recode(values, label_codes(attribute.labels, fitted.labels))
        return values


def adjusted(table: Table, options: ReadOptions) -> Table:
    """The table with more gap markers and other types. What is known of how a file wrote it is kept."""
    result = adjust(table, options)
    attributes = []
    for old, new in zip(table.attributes, result.attributes, strict=True):
        markers = tuple(sorted({*old.notation.na_values, *new.notation.na_values}))
        attributes.append(replace(new, notation=replace(old.notation, na_values=markers)))
    return replace(result, attributes=tuple(attributes))


def read_like(table: Table, like: Sequence[Attribute]) -> Table:
    """The table with these fitted columns' gap markers and types, unless its reader gave it those."""
    fitted, markers, types = {attribute.name: attribute for attribute in like}, {}, {}
    for position, own in enumerate(table.attributes):
        if (known := fitted.get(own.name)) is not None:
            if new := set(known.notation.na_values) - {*own.notation.na_values, *own.notation.not_na}:
                markers[position] = new
            if known.kind is Kind.NUMERIC and own.is_nominal:
                types[position] = "integer" if known.integer else "numeric"
            elif known.kind is Kind.DATE and own.labels:
                types[position] = "date"
    if not markers and not types:
        return table
    formats = [replace(known, notation=Notation()) for known in like if known.kind is Kind.DATE]
    options: dict[str, Any] = {"na_values": markers, "types": types, "like": formats}
    return adjusted(table, ReadOptions(**options))


def _match(table: Table, view: View, by_name: bool) -> dict[int, int]:
    """For each fitted column, its position in the table. Only the class may be absent."""
    if not by_name:
        return {index: index for index in range(len(view.columns))}
    positions = {name: position for position, name in enumerate(table.names)}
    names = [column.attribute.name for column in view.columns]
    absent = [n for index, n in enumerate(names) if n not in positions and index != view.class_index]
    if absent:
        quoted = listed(list(map(repr, absent)), 10)
        raise ImputeError(
            f"the imputer was fitted with columns that this table lacks: {quoted}. "
            "Add them (they may be empty), or fit again without them"
        )
    return {index: positions[name] for index, name in enumerate(names) if name in positions}
