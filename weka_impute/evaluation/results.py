"""Results as plain data, which also come as readable text, CSV, JSON and pandas frames."""

import json
import math
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from weka_impute.common.svg import in_notebook
from weka_impute.common.wording import LONGEST_NAME, printable
from weka_impute.errors import ImputeError
from weka_impute.table import Attribute, Kind

if TYPE_CHECKING:
    import pandas as pd

Cell = str | int | float | bool | None


_LINE = 100


@dataclass(frozen=True)
class Sheet:
    """One table of a result.

    >>> print(Sheet("Gaps", ("column", "share"), [("age", 0.25), ("pay", None)], {"share": ".0%"}).text())
    Gaps
      column  share
      age       25%
      pay         -
    """

    title: str
    headers: tuple[str, ...]
    rows: Sequence[Sequence[Cell]]
    formats: dict[str, str] = field(default_factory=dict)  # by header, for reading; CSV has every digit
    note: str = ""
    most: int = 40  # rows shown to a reader; CSV has them all
    rest: str = ""  # what to say of the other rows, if not their number

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it is free of text."""
        return [
            not any(isinstance(row[at], str | bool) for row in self.rows) for at in range(len(self.headers))
        ]

    @property
    def titles(self) -> list[str]:
        """The headers for a reader, to whom a column that is empty throughout needs none."""
        shown = self.rows[: self.most]
        return [
            title * (not shown or any(row[at] != "" for row in shown))
            for at, title in enumerate(self.headers)
        ]

    def shown(self) -> list[list[str]]:
        """The first rows, formatted for reading."""
        formats = [self.formats.get(header) for header in self.headers]
        return [list(map(_for_reading, row, formats)) for row in self.rows[: self.most]]

    def footnote(self) -> str:
        hidden = len(self.rows) - self.most
        rest = self.rest or f"And {hidden:,} more, which CSV and JSON list."
        return f"{rest} {self.note}".strip() if hidden > 0 else self.note

    def text(self) -> str:
        rows, numeric = [self.titles, *self.shown()], self.numeric
        widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
        lines = ["  " + "  ".join(map(_padded, row, widths, numeric)).rstrip() for row in rows]
        return "\n".join([self.title, *lines, *wrapped(self.footnote(), "  ")])

    def csv(self, separator: str = ",") -> str:
        """All rows in full. Text that a spreadsheet would evaluate gets an apostrophe, as in `write`."""
        from weka_impute.io.arrow_arrays import to_texts
        from weka_impute.io.delimited.quoting import to_fields

        rows = [self.headers, *self.rows]
        texts = [cell for row in rows for cell in row if isinstance(cell, str)]
        fields = dict(zip(texts, to_fields(to_texts(texts), separator).to_pylist(), strict=True))
        return "".join(
            separator.join(fields[cell] if isinstance(cell, str) else _in_full(cell) for cell in row) + "\n"
            for row in rows
        )


def value_text(attribute: Attribute, value: float, digits: int) -> str:
    """A date, or a number with that many significant digits but none missing before the point."""
    if attribute.kind is not Kind.DATE:
        return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value + 0.0:,.{digits}g}"
    return (
        str(np.datetime64(int(value), "ms").astype("datetime64[s]"))
        .replace("T", " ")
        .removesuffix(" 00:00:00")
    )


def _for_reading(cell: Cell, spec: str | None) -> str:
    """Besides Python's formats there is `p`, for a p-value. Text takes a width: 30, or for a phrase 30w."""
    if isinstance(cell, str):
        if spec and spec.endswith("w"):
            return _first_words(cell, int(spec[:-1]))
        return printable(cell, int(spec or LONGEST_NAME))
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if cell is None or math.isnan(cell):
        return "-"
    if spec == "p":
        return "<1e-300" if cell < 1e-300 else format(cell, ".5f" if cell >= 1e-4 else ".1e")
    if spec == ".1%" and 0 < cell < 0.0005:
        return "<0.1%"
    if spec is None and (isinstance(cell, int) or 1000 <= abs(cell) < 1e12):
        return f"{cell:,.0f}"
    return format(cell, spec or "#.4g")


def _first_words(text: str, longest: int) -> str:
    if len(text) > longest:
        text = f"{text[: longest - 1].rsplit(' ', 1)[0]} …"
    return printable(text, longest + 1)


def _in_full(cell: Cell) -> str:
    return "" if cell is None or cell != cell else str(cell).lower()


def _width(text: str) -> int:
    """In a terminal, where East Asian letters take two places and accents none."""
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))


def _padded(text: str, width: int, right: bool) -> str:
    blanks = " " * (width - _width(text))
    return blanks + text if right else text + blanks


def wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(text, _LINE, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


class Readable:
    """Prints as sentences and tables, and shows as these in a notebook."""

    def findings(self) -> list[str]:
        """The outcome in a few sentences."""
        raise NotImplementedError

    def sheets(self) -> dict[str, Sheet]:
        """The tables by name, the main one first."""
        raise NotImplementedError

    def __repr__(self) -> str:
        findings = "\n".join(line for finding in self.findings() for line in wrapped(finding))
        tables = (sheet.text() for sheet in self.sheets().values() if sheet.rows and sheet.most)
        return "\n\n".join([findings, *tables])

    def _repr_html_(self) -> str:
        from weka_impute.evaluation.report import markup

        shown = (sheet for sheet in self.sheets().values() if sheet.rows and sheet.most)
        tables = (markup.section(sheet.title, markup.table(sheet), level=4) for sheet in shown)
        return in_notebook("\n".join([markup.findings(self.findings()), *tables]))


@dataclass(frozen=True, repr=False)
class Result(Readable):
    """What `describe`, `score`, `compare` and `rank` return. Printing one gives its readable form."""

    def sheet(self, table: str | None = None) -> Sheet:
        sheets = self.sheets()
        if table is not None and table not in sheets:
            raise ImputeError(f"there is no table {table!r}: choose one of {', '.join(sheets)}")
        return sheets[table or next(iter(sheets))]

    def to_dict(self) -> dict[str, Any]:
        """Every field, as dicts, lists, text and numbers. A number that is not finite is None."""
        return _plain(asdict(self))

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, ensure_ascii=False, allow_nan=False) + "\n"

    def to_csv(self, table: str | None = None) -> str:
        """The text of one table, by default the main one."""
        return self.sheet(table).csv()

    def to_frame(self, table: str | None = None) -> "pd.DataFrame":
        """One table, by default the main one, as a pandas frame."""
        import pandas as pd

        sheet = self.sheet(table)
        return pd.DataFrame(list(sheet.rows), columns=list(sheet.headers))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
