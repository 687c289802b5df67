"""Values that the user gives."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from numbers import Real

import numpy as np

from weka_impute.common.columns import find_column
from weka_impute.core.layout import CLASS, IGNORED, NESTED, TEXT
from weka_impute.core.view import Scope, View
from weka_impute.errors import ImputeError
from weka_impute.imputers.base import Fitted, Imputer, Model
from weka_impute.options import option
from weka_impute.table import Attribute, Floats, Kind, Table

_NO_SUCH_LABEL = "it does not have the label asked for"


@dataclass(frozen=True, eq=False)
class ConstantModel(Model):
    values: Floats  # one for each column; NaN where there is none

    @property
    def constants(self) -> Floats:
        return self.values


class ConstantImputer(Imputer):
    """Writes given values into the gaps, as UserSuppliedValues and scikit-learn's constant strategy do.

    There is a value for each kind of column, and `values` overrules it for single columns. The values are
    written as they are, even outside a column's range, and also into empty columns and the class. `label`
    and `values` may bring a new label, such as "missing", and are the only way to fill free text. Unlike the
    original, it takes a label's name for `nominal` and refuses an impossible date.

    >>> ConstantImputer(numeric=-1, values={"last": 99}).fit_transform(np.full((1, 3), np.nan))
    array([[-1., -1., 99.]])
    """

    name = "constant"
    weka_scheme = "UserSuppliedValues"

    numeric: float = option(default=0.0, help="The value for numeric columns.")
    date: str = option(default="2000-01-01", help="The value for date columns, in UTC.")
    date_format: str = option(
        default="yyyy-MM-dd", cli="--fill-date-format", help="The Java pattern in which the dates are given."
    )
    nominal: str = option(
        default="first",
        help="Which of its own labels a nominal column gets: first, last, a number or a name.",
    )
    label: str | None = option(
        default=None,
        help="A label for all nominal and text columns, added where it is new. Overrules nominal.",
    )
    values: Sequence[str] | Mapping[str, str | float] | None = option(
        default=None, cli="--value", weka="-value", help="COLUMN=VALUE: one column's value. A dict in Python."
    )
    invert: bool = option(default=False, weka="-V", help="Take the other columns instead.")

    def check_options(self) -> None:
        Imputer.check_options(replace(self, values=None) if isinstance(self.values, Mapping) else self)
        self._parse_date(self.date, "date")
        for column, value in self.values.items() if isinstance(self.values, Mapping) else ():
            if not isinstance(column, str) or not isinstance(value, str | Real):
                raise ImputeError(
                    f"values must map a column's name (or '1' for the first) to text or a number, not "
                    f"{column!r} to {value!r}"
                )

    def _scope(self) -> Scope:
        return Scope.RAW

    def _chosen_columns(self, table: Table) -> set[int]:
        chosen = super()._chosen_columns(table)
        return set(range(len(table.names))) - chosen if self.invert else chosen

    def _fit(self, table: Table, by_name: bool) -> Fitted:
        self.check_options()
        given = self._given_values(table.names)
        cells, attributes = table.cells, list(table.attributes)
        for index, attribute in enumerate(table.attributes):
            label = given.get(index, self.label)
            # Declared in the fitted layout, a label is added to any table whose gaps need it.
            if label is not None and attribute.kind is Kind.STRING:
                attributes[index] = Attribute(attribute.name, Kind.NOMINAL, (label,))
                cells = cells.copy(order="F") if cells is table.cells else cells
                cells[:, index] *= 0
            elif label is not None and attribute.is_nominal and label not in attribute.labels:
                attributes[index] = replace(attribute, labels=(*attribute.labels, label))
        fitted = super()._fit(replace(table, cells=cells, attributes=tuple(attributes)), by_name)
        for index in self._chosen_columns(table):
            name, labels = table.names[index], table.attributes[index].labels
            if name in fitted.summary.left and fitted.summary.skipped[name] == _NO_SUCH_LABEL and labels:
                raise ImputeError(
                    f"column {name!r} has no label {self.nominal!r}: give one of its names, first, last or 1 "
                    f"to {len(labels)}, or add a new label with the option label"
                )
        return fitted

    def _announce_and_learn(self, view: View, table: Table) -> Model:
        return self._learn(view.encode(table.take(slice(0))))

    def _learn(self, table: Table) -> Model:
        given = self._given_values(table.names)
        values = [self._value(a, given.get(i)) for i, a in enumerate(table.attributes)]
        return ConstantModel(np.array(values, dtype=np.float64))

    def _unfilled(self, view: View, model: Model) -> dict[int, str]:
        assert isinstance(model, ConstantModel)
        ignored = () if self.ignore is None else self._named(self.ignore)
        reasons = {}
        for index, column in enumerate(view.columns):
            if column.attribute.name in ignored:
                reasons[index] = CLASS if column.unusable == CLASS else IGNORED
            elif column.attribute.is_text:
                reasons[index] = NESTED if column.attribute.children else TEXT
            elif np.isnan(model.values[index]):
                reasons[index] = _NO_SUCH_LABEL
        return reasons

    def _given_values(self, names: Sequence[str]) -> dict[int, str]:
        if isinstance(self.values, Mapping):
            return {find_column(column, names): str(value) for column, value in self.values.items()}
        given = {}
        for item in self.values or ():
            # Names and values may both hold an equals sign.
            named = [name for name in names if item.startswith(f"{name}=")]
            column = max(named, key=len) if named else item.partition("=")[0]
            if column == item:
                raise ImputeError(f"a column's value must be given as COLUMN=VALUE, not {item!r}")
            given[find_column(column, names)] = item[len(column) + 1 :]
        return given

    def _value(self, attribute: Attribute, given: str | None) -> float:
        place = f"the value for column {attribute.name!r}"
        if attribute.is_nominal:
            label = self.label if given is None else given
            return _pick(attribute.labels, self.nominal) if label is None else attribute.labels.index(label)
        if attribute.kind is Kind.DATE:
            return self._parse_date(self.date if given is None else given, place)
        return float(self.numeric) if given is None else _parse_number(given, place)

    def _parse_date(self, text: str, place: str) -> float:
        millis = _millis(text, self.date_format)
        if math.isnan(millis):
            raise ImputeError(
                f"{place} must be a real date in the form {self.date_format}, not {text!r}: correct it, or "
                "give its form with date_format"
            )
        return millis


@lru_cache
def _millis(text: str, pattern: str) -> float:
    """Kept, since every fit checks the date, which takes longer than to fill a small table."""
    from weka_impute.io.dates import parse_dates

    return float(parse_dates([text], pattern)[0])


def _pick(labels: Sequence[str], choice: str) -> float:
    """A position wins over a label that reads like one, as in the original."""
    number = {"first": 1, "last": len(labels)}.get(choice.lower(), int(choice) if choice.isdecimal() else 0)
    if 1 <= number <= len(labels):
        return number - 1
    return labels.index(choice) if choice in labels else math.nan


def _parse_number(text: str, place: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise ImputeError(f"{place} must be a number, not {text!r}")
    return number
