"""What an imputer did, as data and in words."""

import html
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from weka_impute.common.svg import BLUE, MUTED, ORANGE, Svg, in_notebook, render
from weka_impute.common.wording import by_reason, count, listed, printable, settings_text
from weka_impute.core.layout import CLASS, NOT_CHOSEN, TICK_BOX
from weka_impute.errors import spoken
from weka_impute.stored import Stored

if TYPE_CHECKING:
    import pandas as pd

_NOT_APPLICABLE = "it does not apply in those rows"
_MOST_LISTED = 30
MOST_VALUES = 5  # of odd cells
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
    further_groups: tuple[str, ...] = ()  # other columns that gather like rows


@dataclass(frozen=True)
class OddCells(Stored):
    """Observed cells of one column that deserve a look: their number, and a few of their values."""

    cells: int
    values: tuple[str, ...]

    def __add__(self, other: "OddCells") -> "OddCells":
        return OddCells(self.cells + other.cells, tuple(sorted({*self.values, *other.values}))[:MOST_VALUES])

    def __str__(self) -> str:
        more = ", ..." * (len(self.values) == MOST_VALUES < self.cells)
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
        return "\n".join([self._headline(seconds), *self.findings(), *self._notes()])

    def findings(self) -> list[str]:
        """The lines on the time, group and rules that were found, and on the estimated errors."""
        return self._structure() + self._error_table()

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
        remedy = spoken(". To leave such gaps empty: --inapplicable leave") if conditions and not left else ""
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
        table = f"<p>{_ERRORS}:</p><table>{table}</table>" * bool(rows)
        opening = tagged("p", [self._headline(None), *self._structure()])
        return in_notebook(opening + table + tagged("p", self._notes()))

    def _headline(self, seconds: float | None) -> str:
        rounds = self.training.rounds
        method = self.method + f", {count(rounds, 'round')}" * bool(rounds)
        method += "" if seconds is None else f", {seconds:.1f} s"
        gaps, columns = count(sum(self.filled.values()), "gap"), count(len(self.filled), "column")
        return f"Filled {gaps} in {columns} of {count(self.rows, 'row')} ({method})."

    def _structure(self) -> list[str]:
        training = self.training
        lines = [f"Chosen: {settings_text(training.chosen)}."] * bool(training.chosen)
        keys = {"time": training.time, "group": training.group}
        if found := [f"the {role} is {name!r}" for role, name in keys.items() if name is not None]:
            further = listed(list(map(repr, training.further_groups)))
            further = f"; also those of the same {further}" * bool(training.further_groups)
            lines.append(f"Used other rows: {' and '.join(found)}{further}.")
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
        used = {target, *({self.training.time, self.training.group} - self.left.keys())}
        reasons = {title(name): why for name, why in self.skipped.items() if name not in used}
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
