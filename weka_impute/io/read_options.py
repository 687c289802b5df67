"""What the user may say about a file to be read."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from weka_impute.common.columns import find_columns
from weka_impute.errors import ImputeError
from weka_impute.options import Configurable, Option, option
from weka_impute.table import Attribute, Kind, Notation

KINDS = {
    "numeric": Kind.NUMERIC,
    "integer": Kind.NUMERIC,
    "nominal": Kind.NOMINAL,
    "ordinal": Kind.NOMINAL,
    "date": Kind.DATE,
    "string": Kind.STRING,
}
_ASSIGNMENTS = ("types", "na_values", "not_na")


@dataclass(frozen=True)
class ColumnOptions:
    """What the options say about one column."""

    type: str | None
    like: Attribute | None
    notation: Notation
    order: tuple[str, ...] = ()  # of an ordinal column's labels, if it is given

    @property
    def kind(self) -> Kind | None:
        if self.type:
            return KINDS[self.type]
        return self.like.kind if self.like else None

    @property
    def gap_numbers(self) -> list[float]:
        return [number for number in map(as_number, self.notation.na_values) if number is not None]


class ReadOptions(Configurable):
    """How to read a file. In Python `types`, `na_values` and `not_na` may also be dicts keyed by column.

    `like` takes the attributes that an imputer was fitted on. They decide what a small file cannot show
    by itself: the types, the gap markers, the decimal mark and the order of day and month.

    >>> ReadOptions(na_values=[-999, "dose=0"]).by_column(["zip", "dose"])[1].notation.na_values
    ('-999', '0')
    """

    encoding: str | None = option(
        default=None, help="Encoding of a text file. By default UTF-8, UTF-16 or Windows-1252, as found."
    )
    separator: str | None = option(
        default=None, help="The character between a CSV file's cells, or tab or space. By default as found."
    )
    decimal_mark: Literal[".", ","] | None = option(
        default=None, help="Whether a CSV file writes one and a half as 1.5 or 1,5. By default as found."
    )
    header_line: int | None = option(
        default=None,
        minimum=0,
        help="The line of a CSV file that names the columns, or 0 if none does. By default as found.",
    )
    header_rows: int | None = option(
        default=None,
        minimum=1,
        help="How many rows a CSV file's header takes, with the questions or units below the names. "
        "By default as found.",
    )
    sheet: str | None = option(
        default=None,
        help="The sheet of an Excel workbook: its name, or a number from 1. By default the first table.",
    )
    types: Sequence[str] | Mapping[str, str] = option(
        default=(),
        cli="--type",
        help="COLUMNS=TYPE, as in zip=nominal. The types are numeric, integer, nominal, ordinal, date "
        "and string. An order of words is given as in size=ordinal:S,M,L.",
    )
    na_values: Sequence[str] | Sequence[float] | Mapping[str, Any] = option(
        default=(),
        cli="--na",
        help="A text or number that stands for a gap: -999 in every column, or dose=0 in one.",
    )
    not_na: Sequence[str] | Mapping[str, Any] = option(
        default=(),
        help="A text that is a label in a CSV file, not a gap: NA in every column, or country=NA in one.",
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = option(
        default=None, help="The order of day, month and year in a CSV file's dates, such as 01/02/03."
    )
    empty_rows: Literal["fill", "skip"] | None = option(
        default=None,
        help="What a CSV row of bare separators is: a record to fill, or a spreadsheet's blank row. "
        "By default a record if others follow it and every column has empty cells in other rows too.",
    )
    like: Sequence[Attribute] = option(default=(), help="The attributes that an imputer was fitted on.")

    def __post_init__(self) -> None:
        for name in _ASSIGNMENTS:
            setattr(self, name, tuple(_as_words(getattr(self, name))))
        self.check_options()

    @property
    def names_gaps(self) -> bool:
        return bool(self.na_values) or any(attribute.notation.na_values for attribute in self.like)

    @classmethod
    def options(cls) -> dict[str, Option]:  # type: ignore[override]
        """The options that a command line can give, which `like` is not."""
        return {name: declared for name, declared in super().options().items() if name != "like"}

    def by_column(self, names: Sequence[str]) -> list[ColumnOptions]:
        """The options of each column. The gap markers named at fit hold, unless they are revoked."""
        like = {attribute.name: attribute for attribute in self.like}
        columns = []
        for name, types, gaps, labels in zip(
            names,
            _assign(self.types, names, "--type"),
            _assign(self.na_values, names, "--na"),
            _assign(self.not_na, names, "--not-na"),
            strict=True,
        ):
            wanted, _, order = types[-1].partition(":") if types else ("", "", "")
            if types and (wanted.lower() not in KINDS or (order and wanted.lower() != "ordinal")):
                raise ImputeError(
                    f"--type takes COLUMN=TYPE, where TYPE is one of {', '.join(KINDS)}, not {types[-1]!r}"
                )
            fitted = like[name].notation if name in like else Notation()
            not_na = {*labels, *set(fitted.not_na).difference(gaps)}
            na_values = {*gaps, *fitted.na_values} - not_na
            notation = Notation(
                tuple(sorted(na_values)),
                tuple(sorted(not_na)),
                self.decimal_mark or "",
                self.date_order or "",
            )
            ranks = tuple(dict.fromkeys(filter(None, map(str.strip, next(csv.reader([order]), [])))))
            columns.append(ColumnOptions(wanted.lower() or None, like.get(name), notation, ranks))
        return columns


def _as_words(value: Any) -> Iterator[str]:
    """A dict, a list or a single value, as the command line would give it."""
    if isinstance(value, Mapping):
        for column, words in value.items():
            key = column + 1 if isinstance(column, int) else column
            yield from (f"{key}={word}" for word in _as_words(words))
    elif isinstance(value, (list, tuple, set, frozenset, np.ndarray)):
        yield from map(str, value)
    elif value is not None:
        yield str(value)


def _assign(items: Any, names: Sequence[str], flag: str) -> list[list[str]]:
    """For each column, the words that are said of it."""
    words: list[list[str]] = [[] for _ in names]
    for item in _as_words(items):
        columns, word = _split(item, names)
        try:
            positions = find_columns(columns, names) if columns else range(len(names))
        except ImputeError as error:
            raise ImputeError(f"{flag} {item}: {error}") from None
        for position in positions:
            words[position].append(word.strip())
    return words


def _split(item: str, names: Sequence[str]) -> tuple[str, str]:
    """The columns, if any, and what is said of them. Both may hold an equals sign.

    >>> [_split(item, ["x=y", "size"]) for item in ("x=y=0", "size=<=5", "<=5", "1-2=0")]
    [('x=y', '0'), ('size', '<=5'), ('', '<=5'), ('1-2', '0')]
    """
    signs = [at for at, letter in enumerate(item) if letter == "="]
    after_names = [at for at in signs if item[:at] in names]
    if not after_names and not re.match(r"[^=]*\w.*=", item):
        return "", item
    at = max(after_names, default=signs[0])
    return item[:at], item[at + 1 :]


def as_number(text: str) -> float | None:
    try:
        return None if "_" in text else float(text)
    except ValueError:
        return None
