"""The report of multiple imputation: each column's model, the chains' traces, and the drawn values."""

from typing import TYPE_CHECKING, Any

import numpy as np

from weka_impute.algorithms.draws.mixing import scale_reduction
from weka_impute.algorithms.draws.stratum import Trace
from weka_impute.common.svg import COLOURS, render
from weka_impute.common.wording import count, listed, printable
from weka_impute.evaluation.report import markup
from weka_impute.evaluation.report.pages import Path, beside_observed, write_page
from weka_impute.evaluation.report.table_plots import distribution_plot
from weka_impute.evaluation.results import Sheet
from weka_impute.imputers.base.drawing import Draws
from weka_impute.io import containers
from weka_impute.io.stacked import stack_draws
from weka_impute.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PLOTS, _SHOWN_DRAWS = 18, 5
_MIXED = 1.2  # the R-hat that chance seldom exceeds in so short a trace


def write_draws_report(path: Path, data: Any, draws: Draws, *, name: str | None = None) -> None:
    """Write a page on the draws that `iter_draws(data)` gives: models, convergence, and drawn values.

    It runs five chains further than the draws need, and so takes several times as long as five draws. The
    page holds no row of the table, but it does show column names, common labels and histograms.
    """
    table, summary, traces = draws.read(data), draws.summary, draws.traces()
    reductions = [float(scale_reduction(trace.moments).max()) for trace in traces]
    facts = {
        "rows": f"{len(table):,}",
        "gaps drawn": f"{sum(summary.filled.values()):,}",
        "draws": str(len(draws)),
    }
    findings = summary.text().splitlines()[1:]
    if traces:
        fewest, most = min(trace.stops.min() for trace in traces), max(trace.stops.max() for trace in traces)
        facts |= {
            "iterations": f"{fewest}" + f" to {most}" * int(most > fewest),
            "largest R-hat": f"{max(reductions):.2f}",
        }
        findings.insert(0, _verdict(traces, reductions))
    shown = sorted(summary.filled, key=lambda column: -summary.filled[column])[:_MOST_PLOTS]
    parts = [
        markup.figures(facts),
        markup.findings(findings),
        _models(draws, traces, reductions),
        _traces(traces, reductions),
        _distributions(table, draws, shown),
    ]
    title = f"Draws for {name or table.relation}"
    write_page(path, title, "The models, whether their chains have mixed, and what they drew", parts)


def _title(trace: Trace) -> str:
    return printable(trace.column, 36) + (f" ({printable(trace.stratum, 36)})" if trace.stratum else "")


def _verdict(traces: list[Trace], reductions: list[float]) -> str:
    slow = [_title(trace) for trace, value in zip(traces, reductions, strict=True) if value > _MIXED]
    if not slow:
        return f"The chains have mixed: no column's R-hat is above {_MIXED}."
    return (
        f"R-hat is above {_MIXED} for {listed(slow, 8)}. Traces that lie apart but level show columns that "
        "hold each other in place. If they still drift after the dots, raise --iterations."
    )


def _models(draws: Draws, traces: list[Trace], reductions: list[float]) -> str:
    worst: dict[str, float] = {}
    for trace, value in zip(traces, reductions, strict=True):
        worst[trace.column] = max(value, worst.get(trace.column, 0))
    models, filled = draws.models, draws.summary.filled
    rows = [
        (column, gaps, models.get(column, "its only value, or a rule"), worst.get(column))
        for column, gaps in filled.items()
    ]
    note = (
        "R-hat compares the spread between the chains with that within them, for the mean and the deviation "
        "of a column's draws. It is near 1 once they have mixed."
    )
    sheet = Sheet("Models", ("column", "gaps", "model", "R-hat"), rows, {"R-hat": ".2f"}, note)
    return markup.section(sheet.title, markup.table(sheet)) if rows else ""


def _traces(traces: list[Trace], reductions: list[float]) -> str:
    slowest = np.sort(np.argsort(reductions, kind="stable")[-_MOST_PLOTS:])
    cards = [(_title(traces[at]), f"R-hat {reductions[at]:.2f}", _trace_plot(traces[at])) for at in slowest]
    rest = len(traces) - len(cards)
    note = f"Not shown: {count(rest, 'trace')} with a lower R-hat. " * bool(rest) + (
        "The mean and the deviation of the drawn values, in deviations of the observed ones, by iteration. "
        "Each line is a chain, and its dot marks where its draw is taken. They should cross, not drift."
    )
    return markup.section("Traces", markup.grid(cards), markup.note(note)) if cards else ""


def _trace_plot(trace: Trace) -> str:
    def draw(figure: "Figure") -> None:
        for moment, label in enumerate(("mean", "deviation")):
            axes = figure.add_axes((0.22, 0.57 - 0.45 * moment, 0.76, 0.4))
            for values, stop, colour in zip(trace.moments[:, :, moment], trace.stops, COLOURS, strict=False):
                axes.plot(np.arange(1, len(values) + 1), values, color=colour, linewidth=0.9)
                axes.plot(stop, values[stop - 1], "o", color=colour, markersize=3.5)
            axes.set_ylabel(label, fontsize=8)
            axes.tick_params(labelsize=7, labelbottom=bool(moment))
            axes.locator_params("y", nbins=3)

    return render(draw, 3.1, 2, fit=False)


def _distributions(table: Table, draws: Draws, shown: list[str]) -> str:
    drawn = map(containers.to_table, draws.first(min(len(draws), _SHOWN_DRAWS)))
    stacked, cards = stack_draws(table, drawn), []
    for column in (column for column in table.names if column in shown):
        at = stacked.names.index(column)
        given, *copies = stacked.cells[:, at].reshape(-1, len(table))
        values = np.array(copies)[:, np.isnan(given)].ravel()
        svg = distribution_plot(stacked.attributes[at], given[~np.isnan(given)], values[~np.isnan(values)])
        cards.append((printable(column, 36), count(int(np.isnan(given).sum()), "gap"), svg))
    rest = len(draws.summary.filled) - len(cards)
    note = f"Not shown: {count(rest, 'column')} with fewer gaps. " * bool(rest) + (
        "Drawn values should vary about as much as observed ones. A shift is no fault if the gaps depend on "
        "other columns."
    )
    return beside_observed("drawn", cards, note)
