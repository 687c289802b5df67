"""What the methods that use other rows share: the options that name a table's time and group."""

from collections.abc import Collection
from numbers import Integral
from typing import Any

from weka_impute.algorithms.series.keys import Names, check_time
from weka_impute.common.columns import Columns, find_columns
from weka_impute.core.keys import ROW
from weka_impute.core.view import Scope
from weka_impute.errors import ImputeError
from weka_impute.imputers.base import Fitted, Imputer
from weka_impute.options import option
from weka_impute.table import Table


def time_option() -> Any:
    return option(
        default=None,
        role="columns",
        help="The column that orders the rows, or the parts of a date such as year,month; row for the order "
        "of the rows; or none. By default it is found from the data.",
    )


def group_option() -> Any:
    return option(
        default=None,
        role="columns",
        help="The column, or columns, that name each row's entity or cluster; or none. By default it is "
        "found from the data.",
    )


class Keyed(Imputer):
    """An imputer that fills a row from its neighbours in time and in its group."""

    time: Columns | int | None = time_option()
    group: Columns | int | None = group_option()
    past_only: bool = option(default=False, help="Use no later row to fill a gap, as a backtest requires.")

    def _scope(self) -> Scope:
        return Scope.WITH_KEYS

    def _fit(self, table: Table, by_name: bool) -> Fitted:
        self._key_names = time, group = _names(self.time, table, "time"), _names(self.group, table, "group")
        if both := set(time or ()) & set(group or ()):
            raise ImputeError(f"{min(both)!r} cannot be both the time and the group: name it only once")
        if self.past_only and time == ():
            raise ImputeError("past_only needs a time to tell the past by: name one, such as row, not none")
        return super()._fit(table, by_name)

    def _named_keys(self) -> Collection[str]:
        """If there are any, the rows of a later batch count as neighbours too."""
        return [name for names in self._key_names for name in names or ()]

    def _given_keys(self, table: Table) -> tuple[Names | None, Names | None]:
        """The names of the time and the group in this view: None if it is to be found, and () for none."""
        check_time(table, self._key_names[0] or ())
        return self._key_names


def _names(given: Any, table: Table, role: str) -> Names | None:
    """A column or a level of the index wins over the words `none` and `row`."""
    if given is None:
        return None
    levels = () if table.index is None else table.index.names
    known = (*table.names, *levels)
    if isinstance(given, str) and given not in known:
        if given.lower() == "none":
            return ()
        if given.lower() == ROW and role == "time":
            return (ROW,)
        given = [item.strip() for item in given.split(",")]
    names = []
    items: Any = [given] if isinstance(given, str | Integral) else given
    for item in items:
        try:
            among = known if item in levels else table.names
            names += [among[at] for at in find_columns(item, among)]
        except ImputeError as error:
            raise ImputeError(f"cannot find the {role}, since {error}") from None
    return tuple(dict.fromkeys(names))
