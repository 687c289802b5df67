"""What an imputer did, as data and in words."""

import html
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from weka_impute.common.recoding import number_label
from weka_impute.common.svg import BLUE, MUTED, ORANGE, Svg, render
from weka_impute.common.wording import by_reason, count, listed, printable, settings_text
from weka_impute.core.layout import CLASS, NOT_CHOSEN, TICK_BOX, Column, as_labels
from weka_impute.core.view import View
from weka_impute.errors import spoken
from weka_impute.stored import Stored
from weka_impute.table import Attribute, Floats, Kind, Table

if TYPE_CHECKING:
    import pandas as pd

_NOT_APPLICABLE = "it does not apply in those rows"
_MOST_LISTED, _MOST_VALUES = 30, 5
_SECONDS = {"years": 31_557_600, "days": 86_400, "h": 3600, "min": 60, "s": 1, "ms": 0.001}


@dataclass(frozen=True)
class Training(Stored):
    """How the fit went. Methods leave out what does not apply to them."""

    rounds: int = 0
    convergence: tuple[float, ...] = ()  # the method's own measure of change or loss, round by round
    chosen: dict[str, str | float] = field(default_factory=dict)  # settings picked from the data
    # Per column, the estimated error of the fills and that of mean/mode: RMSE, or the share of wrong labels.
    errors: dict[str, tuple[float, float]] = field(default_factory=dict)
    time: str | None = None  # the column that orders the rows
    group: str | None = None  # the column that names each row's entity or cluster
    rules: tuple[str, ...] = ()  # those that the fills obey, in words
    # Per column, the condition under which it is never observed, so that its gaps may mean "not applicable".
    inapplicable: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class OddCells(Stored):
    """Observed cells of one column that deserve a look: their number, and a few of their values."""

    cells: int
    values: tuple[str, ...]

    def __add__(self, other: "OddCells") -> "OddCells":
        return OddCells(self.cells + other.cells, tuple(sorted({*self.values, *other.values}))[:_MOST_VALUES])

    def __str__(self) -> str:
        more = ", ..." * (len(self.values) == _MOST_VALUES < self.cells)
        return f"{count(self.cells, 'cell')}: {listed(self.values)}{more}"


@dataclass(frozen=True, repr=False)
class Summary(Stored):
    """The outcome for one table. Printing it gives its readable form."""

    method: str
    rows: int
    class_column: str | None
    filled: dict[str, int]  # cells filled, for each column that had any
    skipped: dict[str, str]  # columns that pass through, and why
    left: dict[str, int]  # gaps that remain: in those columns, and where a column does not apply
    training: Training
    wild: dict[str, OddCells] = field(default_factory=dict)  # like typing errors or missing-value codes
    learns_from_wild: bool = True
    unseen: dict[str, OddCells] = field(
        default_factory=dict
    )  # new labels, and values beyond the fitted range
    seconds_per_unit: dict[str, float] = field(default_factory=dict)  # of the date and duration columns
    gap_words: tuple[str, ...] = ()  # the texts of a CSV file that were read as gaps

    def text(self, seconds: float | None = None) -> str:
        """The whole summary, with the `seconds` that the run took if they are given."""
        return "\n".join([*self._findings(seconds), *self._error_table(), *self._notes()])

    def warnings(self) -> list[str]:
        """A sentence for each gap that stays, and each odd cell, that the user would not expect."""
        kept = [
            f"{name!r} keeps its {count(gaps, 'gap')}, since {self.skipped.get(name, _NOT_APPLICABLE)}"
            for name, gaps in self.left.items()
            if self.skipped.get(name) not in (CLASS, NOT_CHOSEN)
        ]
        return kept + self._odd_notes()

    def inapplicable_notes(self) -> list[str]:
        """A sentence for each condition under which columns with gaps are never observed."""
        left = {name: gaps for name, gaps in self.left.items() if name not in self.skipped}
        conditions = {
            repr(name) + (f" ({count(left[name], 'gap')} left empty)" if name in left else ""): condition
            for name, condition in self.training.inapplicable.items()
            if name in self.filled or name in left
        }
        remedy = spoken(". To leave such gaps empty: --inapplicable leave") * (not left)
        return [
            f"Never observed where {printable(condition, 200)}, so that gaps there may mean not applicable: "
            f"{listed(titles, _MOST_LISTED, 100)}{remedy}"
            for condition, titles in by_reason(conditions).items()
        ]

    def error_text(self, name: str, error: float) -> str:
        """A column's error in three digits, and for dates and durations in a unit that suits its size."""
        if name not in self.seconds_per_unit:
            return f"{error:.3g}"
        seconds = error * self.seconds_per_unit[name]
        unit = next((unit for unit, length in _SECONDS.items() if seconds >= 2 * length), "ms")
        return f"{seconds / _SECONDS[unit]:.3g} {unit}"

    def to_frame(self) -> "pd.DataFrame":
        """A pandas frame with a row for each column that had gaps, passed through or holds odd cells."""
        import pandas as pd

        errors = {name: pair for name, pair in self.training.errors.items() if name in self.filled}
        counts = {
            "filled": self.filled,
            "left": self.left,
            "wild": {name: odd.cells for name, odd in self.wild.items()},
            "unseen": {name: odd.cells for name, odd in self.unseen.items()},
        }
        names = pd.Index(
            dict.fromkeys([*self.filled, *self.skipped, *self.wild, *self.unseen]), name="column"
        )
        frame = pd.DataFrame({title: [own.get(n, 0) for n in names] for title, own in counts.items()}, names)
        for place, title in enumerate(["error", "mean_mode_error"]):
            frame[title] = [errors[name][place] if name in errors else np.nan for name in names]
        return frame.assign(skipped=[self.skipped.get(name) for name in names])

    def plot(self) -> Svg:
        """For the columns with the most fills, their number and the estimated error against mean/mode's."""
        names = sorted(self.filled, key=lambda name: -self.filled[name])[:_MOST_LISTED]
        errors = [self.training.errors.get(name, (0, 0)) for name in names]
        ratios = {row: error / plain for row, (error, plain) in enumerate(errors) if plain}

        def draw(figure: Any) -> None:
            counts, *others = figure.subplots(1, 1 + bool(ratios), sharey=True, squeeze=False)[0]
            counts.barh(range(len(names)), [self.filled[name] for name in names], 0.7, color=ORANGE)
            counts.set_yticks(range(len(names)), [printable(name, 40) for name in names])
            counts.locator_params("x", integer=True)
            counts.set(xlabel="gaps filled", xlim=(0, None if names else 1), ylim=(len(names) - 0.4, -0.6))
            for axes in others:
                axes.barh(list(ratios), list(ratios.values()), 0.7, color=BLUE)
                axes.axvline(1, color=MUTED, linestyle=":")
                axes.set_xlabel("estimated error (mean/mode is 1)")

        return render(draw, 7, 0.7 + 0.23 * len(names))

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        def tagged(tag: str, texts: Sequence[str]) -> str:
            return "".join(f"<{tag}>{html.escape(text, quote=False)}</{tag}>" for text in texts)

        header, *rows = self._error_rows()
        table = f"<tr>{tagged('th', header)}</tr>" + "".join(f"<tr>{tagged('td', row)}</tr>" for row in rows)
        table = f"<table>{tagged('caption', [_ERRORS])}{table}</table>" * bool(rows)
        return f"<div>{tagged('p', self._findings(None))}{table}{tagged('p', self._notes())}</div>"

    def _findings(self, seconds: float | None) -> list[str]:
        training = self.training
        method = self.method + f", {count(training.rounds, 'round')}" * bool(training.rounds)
        method += "" if seconds is None else f", {seconds:.1f} s"
        lines = [
            f"Filled {count(sum(self.filled.values()), 'gap')} in {count(len(self.filled), 'column')} of "
            f"{count(self.rows, 'row')} ({method})."
        ]
        if training.chosen:
            lines.append(f"Chosen: {settings_text(training.chosen)}.")
        keys = {"time": training.time, "group": training.group}
        if found := [f"the {role} is {name!r}" for role, name in keys.items() if name is not None]:
            lines.append(f"Used other rows: {' and '.join(found)}.")
        lines += [f"Rule: {printable(rule, 200)}" for rule in training.rules[:_MOST_LISTED]]
        hidden = len(training.rules) - _MOST_LISTED
        return lines + [f"And {count(hidden, 'more rule')}."] * (hidden > 0)

    def _error_rows(self) -> list[list[str]]:
        """A header, and the estimated errors of the columns with the most fills."""
        errors = self.training.errors
        estimated = [name for name in self.filled if name in errors]
        shown = set(sorted(estimated, key=lambda name: -self.filled[name])[:_MOST_LISTED])
        rows = [["column", "gaps", "error", "mean/mode", "ratio"]]
        for name in filter(shown.__contains__, estimated):
            error, baseline = errors[name]
            texts = [self.error_text(name, error), self.error_text(name, baseline)]
            ratio = f"{error / baseline:.2f}" if baseline else "-"
            rows.append([printable(name), f"{self.filled[name]:,}", *texts, ratio])
        return rows

    def _error_table(self) -> list[str]:
        rows = self._error_rows()
        width = max(len(row[0]) for row in rows)
        lines = ["  {:{width}} {:>9} {:>10} {:>10} {:>6}".format(*row, width=width) for row in rows]
        if hidden := len(self.filled.keys() & self.training.errors.keys()) - len(rows) + 1:
            lines.append(f"  and {count(hidden, 'column')} with fewer gaps")
        return [f"{_ERRORS}:", *lines] if len(rows) > 1 else []

    def _notes(self) -> list[str]:
        not_na, no_class, columns = map(spoken, ("--not-na WORD", "--class none", "--columns"))

        def title(name: str) -> str:
            return f"{name!r} ({count(self.left[name], 'gap')})" if name in self.left else repr(name)

        words = [repr(word) for word in self.gap_words]
        lines = [f"Read as gaps: {listed(words, _MOST_LISTED)} ({not_na} keeps one)."] * bool(words)
        if (target := self.class_column) is not None and target in self.skipped:
            left = f" It keeps its {count(self.left[target], 'gap')}." if target in self.left else ""
            lines.append(
                f"The class is {target!r}: it is not filled ({no_class} makes it an ordinary column).{left}"
            )
        reasons = {title(name): why for name, why in self.skipped.items() if name != target}
        for reason, titles in by_reason(reasons).items():
            remedy = f" Blanks there mean no; {columns} fills them all the same." * (reason == TICK_BOX)
            lines.append(f"Passed through, since {reason}: {listed(titles, _MOST_LISTED)}.{remedy}")
        return lines + [f"{note}." for note in self.inapplicable_notes() + self._odd_notes()]

    def _odd_notes(self) -> list[str]:
        def places(found: dict[str, OddCells]) -> str:
            return listed([f"{name!r} ({odd})" for name, odd in found.items()], _MOST_LISTED, 400)

        notes = []
        if self.wild:
            name, odd = next(iter(self.wild.items()))
            effect = "they move the fills" if self.learns_from_wild else "nothing is learnt from them"
            gaps = spoken(f"--na {shlex.quote(f'{printable(name)}={odd.values[0]}')}")
            real = spoken(f"--trust {shlex.quote(printable(name))}")
            notes.append(
                f"Cells that look like typing errors or missing-value codes: {places(self.wild)}. They are "
                f"kept, and {effect}. To have them filled, name them as gaps: {gaps}"
                + f". If they are real, fit with {real}"
                * (not self.learns_from_wild)
            )
        if self.unseen:
            notes.append(f"Not seen at fit, as a label or within the range of values: {places(self.unseen)}")
        return notes


_ERRORS = "Estimated error of a fill (RMSE, or the share of wrong labels)"


def added(parts: Sequence[Summary], names: Sequence[str]) -> Summary:
    """The outcome for a table with these columns, from those for its parts."""

    def total(key: str) -> dict[str, Any]:
        found = {name: [own[name] for part in parts if name in (own := getattr(part, key))] for name in names}
        return {name: sum(own[1:], own[0]) for name, own in found.items() if own}

    totals: dict[str, Any] = {key: total(key) for key in ("filled", "left", "wild", "unseen")}
    totals["gap_words"] = tuple(sorted({word for part in parts for word in part.gap_words}))
    return replace(parts[0], rows=sum(part.rows for part in parts), **totals)


def tally(summary: Summary, view: View, names: tuple[str, ...], table: Table) -> Summary:
    """The summary with the counts of this table, whose columns go by these names."""
    counts = (int(np.count_nonzero(np.isnan(column))) for column in table.cells.T)
    gaps = {name: number for name, number in zip(names, counts, strict=True) if number}
    left = {name: number for name, number in gaps.items() if name in summary.skipped}
    filled = {name: number for name, number in gaps.items() if name not in left}

    fitted = {column.attribute.name: index for index, column in enumerate(view.columns)}
    used = {at: fitted[name] for at, name in enumerate(names) if name in fitted}
    is_wild = view.wild_cells(table, used)
    has_wild = np.logical_or.reduce(is_wild)
    low, high = np.fmin.reduce(table.cells, initial=np.inf), np.fmax.reduce(table.cells, initial=-np.inf)
    wild, unseen = {}, {}
    for at, index in used.items():
        column, attribute, values = view.columns[index], table.attributes[at], table.cells[:, at]
        if has_wild[at]:
            wild[names[at]] = _odd_cells(attribute, values[is_wild[:, at]])
            values = values[~is_wild[:, at]]
        is_range = column.seen is None and column.codes is None
        inside = is_range and column.low <= low[at] and high[at] <= column.high
        if not (inside or column.unusable):
            unseen[names[at]] = _unseen(column, attribute, values)
    unseen = {name: odd for name, odd in unseen.items() if odd.cells}
    summary = replace(summary, gap_words=table.source.gap_words)
    return replace(summary, rows=len(table), filled=filled, left=left, wild=wild, unseen=unseen)


def _unseen(column: Column, attribute: Attribute, values: Floats) -> OddCells:
    if column.seen is not None:
        if attribute.kind is Kind.NUMERIC:
            attribute, values = as_labels(attribute.name, values, column.attribute)
        known = {column.attribute.labels[code] for code in column.seen}
        new = [code for code, label in enumerate(attribute.labels) if label not in known]
        return _odd_cells(attribute, values[np.isin(values, new)] if new else values[:0])
    if attribute.kind is not column.attribute.kind:
        return OddCells(0, ())
    if column.codes is not None:
        return _odd_cells(attribute, values[~np.isin(values, column.codes) & ~np.isnan(values)])
    own = column.unpack(values)
    return _odd_cells(attribute, values[((own < column.low) | (own > column.high)) & ~np.isinf(own)])


def _odd_cells(attribute: Attribute, values: Floats) -> OddCells:
    distinct = np.unique(values).tolist()
    if not attribute.is_quantity:
        texts = [str(attribute.labels[int(code)]) for code in distinct]
    elif attribute.kind is Kind.DATE:
        texts = [str(np.datetime_as_string(np.datetime64(int(value), "ms"), "auto")) for value in distinct]
    else:
        texts = list(map(number_label, distinct))
    return OddCells(len(values), tuple(sorted(texts)[:_MOST_VALUES]))
