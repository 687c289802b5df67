"""What the user may say about a file to be read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from weka_impute.common.columns import find_columns
from weka_impute.errors import ImputeError
from weka_impute.options import Configurable, Option, option
from weka_impute.table import Attribute, Kind

KINDS = {
    "numeric": Kind.NUMERIC,
    "integer": Kind.NUMERIC,
    "nominal": Kind.NOMINAL,
    "date": Kind.DATE,
    "string": Kind.STRING,
}
_ASSIGNMENTS = ("types", "na_values", "not_na")


@dataclass
class Wishes:
    """What the options say about one column."""

    type: str | None = None
    gaps: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    like: Attribute | None = None

    @property
    def kind(self) -> Kind | None:
        if self.type:
            return KINDS[self.type]
        return self.like.kind if self.like else None

    @property
    def gap_numbers(self) -> list[float]:
        return [number for number in map(as_number, self.gaps) if number is not None]


class ReadOptions(Configurable):
    """How to read a file. In Python `types`, `na_values` and `not_na` may also be dicts keyed by column.

    `like` takes the attributes that an imputer was fitted on. They decide what a small CSV file cannot
    show by itself: the types, the order of day and month, and whether NA is a label.

    >>> ReadOptions(types={"zip": "nominal"}, na_values=[-999, "dose=0"]).wishes(["zip", "dose"])[1].gaps
    ['-999', '0']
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
    types: Sequence[str] | Mapping[str, str] = option(
        default=(),
        cli="--type",
        help="COLUMNS=TYPE, as in zip=nominal. The types are numeric, integer, nominal, date and string.",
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
        "By default a record if every column has empty cells in other rows too.",
    )
    like: Sequence[Attribute] = option(default=(), help="The attributes that an imputer was fitted on.")

    def __post_init__(self) -> None:
        for name in _ASSIGNMENTS:
            setattr(self, name, tuple(_as_words(getattr(self, name))))
        self.check_options()

    @classmethod
    def options(cls) -> dict[str, Option]:  # type: ignore[override]
        """The options that a command line can give, which `like` is not."""
        return {name: declared for name, declared in super().options().items() if name != "like"}

    def wishes(self, names: Sequence[str]) -> list[Wishes]:
        """The options, column by column."""
        like = {attribute.name: attribute for attribute in self.like}
        wishes = [Wishes(like=like.get(name)) for name in names]
        for index, word in _assign(self.types, names, "--type"):
            if word.lower() not in KINDS:
                raise ImputeError(
                    f"--type takes COLUMN=TYPE, where TYPE is one of {', '.join(KINDS)}, not {word!r}"
                )
            wishes[index].type = word.lower()
        for index, word in _assign(self.na_values, names, "--na"):
            wishes[index].gaps.append(word)
        for index, word in _assign(self.not_na, names, "--not-na"):
            wishes[index].labels.append(word)
        return wishes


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


def _assign(items: Any, names: Sequence[str], flag: str) -> Iterator[tuple[int, str]]:
    for item in _as_words(items):
        columns, _, word = item.rpartition("=")
        try:
            positions = find_columns(columns, names) if columns else range(len(names))
        except ImputeError as error:
            raise ImputeError(f"{flag} {item}: {error}") from None
        yield from ((position, (word if columns else item).strip()) for position in positions)


def as_number(text: str) -> float | None:
    try:
        return None if "_" in text else float(text)
    except ValueError:
        return None
