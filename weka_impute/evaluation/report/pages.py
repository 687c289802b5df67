"""The reports of `impute`, `describe` and `compare`: one HTML file each, which needs no network or script."""

import os
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from weka_impute.algorithms.series.keys import date_part, key_column
from weka_impute.common.recoding import number_label
from weka_impute.common.svg import BLUE, FAINT, LIGHT_BLUE, ORANGE
from weka_impute.common.wording import count, printable
from weka_impute.core.keys import ROW
from weka_impute.core.summary import Summary
from weka_impute.evaluation import measures
from weka_impute.evaluation.comparison import Comparison
from weka_impute.evaluation.describing import Description, describe
from weka_impute.evaluation.report import markup, table_plots
from weka_impute.evaluation.report.plots import line_plot
from weka_impute.evaluation.results import Result, Sheet, value_text
from weka_impute.evaluation.series import Timeline
from weka_impute.io import containers
from weka_impute.io.atomic import replacing
from weka_impute.io.named_gaps import with_named_gaps
from weka_impute.learners.outliers import wild_cells
from weka_impute.table import Attribute, Floats, Kind, Table

Path = str | os.PathLike[str]

_MOST_DISTRIBUTIONS = 24
_SERIES, _ENTITIES, _STEPS, _WIDE_STEPS = 3, 3, 60, 240


def write_imputation_report(
    path: Path, holed: Any, filled: Any, summary: Summary, *, name: str | None = None
) -> None:
    """Write a page on one imputation: estimated errors, observed against filled values, convergence, gaps.

    `summary` is the imputer's `summarize(holed)`. The page shows column names, common labels and
    histograms, and if the table has a time, excerpts of a few series.
    """
    completed = containers.to_table(filled)
    table = with_named_gaps(containers.to_table(holed), completed)
    facts = {"rows": f"{len(table):,}", "columns": f"{len(table.names):,}"}
    facts |= {
        "gaps filled": f"{sum(summary.filled.values()):,}",
        "gaps left": f"{sum(summary.left.values()):,}",
    }
    parts = [
        markup.figures(facts | {"method": summary.method}),
        markup.findings(_imputation_findings(summary)),
        _gap_map(table),
        _series(table, completed, summary),
        _distributions(table, completed, summary),
        _errors(table, summary),
        _convergence(summary),
    ]
    write_page(
        path, f"Filled gaps of {name or table.relation}", "What was filled, with what, and how well", parts
    )


def write_description_report(
    path: Path, data: Any, description: Description | None = None, *, name: str | None = None
) -> None:
    """Write a page on a table's gaps: their map, and all that `describe` finds."""
    table = containers.to_table(data)
    found = description or describe(table)
    facts = {"rows": f"{found.rows:,}", "columns": f"{len(found.columns):,}", "gaps": f"{found.gaps:,}"}
    facts |= {"cells missing": f"{found.gaps / max(table.cells.size, 1):.1%}"}
    parts = [
        markup.figures(facts | {"complete rows": f"{found.complete_rows:,}"}),
        markup.findings(found.findings()[bool(found.gaps) :]),  # the first is in the figures
        _gap_map(table),
        *(_sheet(found, key, "share") for key in ("columns", "patterns")),
        *(_sheet(found, key) for key in ("values", "gaps")),
    ]
    write_page(
        path, f"Gaps of {name or table.relation}", "Where the gaps are, and what they depend on", parts
    )


def write_comparison_report(
    path: Path, data: Any, comparison: Comparison, *, name: str | None = None
) -> None:
    """Write a page on what `compare` found for a table: the rankings, and the map of the table's own gaps."""
    table = containers.to_table(data)
    facts = {"rows used": f"{comparison.rows:,}", "methods": f"{len(comparison.methods):,}"}
    ranking = ""
    if comparison.methods:
        best = comparison.methods[0]
        facts |= {"least error": printable(best.name, 32), "its relative error": f"{best.error.mean:.3f}"}
        ranking = markup.plot(comparison.plot(), "The methods' relative errors")
    parts = [
        markup.figures(facts),
        markup.findings(comparison.findings()),
        _sheet(comparison, "methods", plots=ranking),
        _sheet(comparison, "accuracy", plots=_accuracy_plots(comparison)),
        _sheet(comparison, "columns"),
        _gap_map(table),
    ]
    write_page(path, f"Methods compared on {name or table.relation}", "Which method suits this table", parts)


def write_page(path: Path, title: str, subtitle: str, parts: list[str]) -> None:
    with replacing(path) as stream:
        stream.write(markup.page(printable(title, 140), subtitle, parts).encode())


def _sheet(result: Result, key: str, bar: str | None = None, plots: str = "") -> str:
    sheet = result.sheet(key)
    return markup.section(sheet.title, plots, markup.table(sheet, bar)) if sheet.rows and sheet.most else ""


def _gap_map(table: Table) -> str:
    if not table.gaps.any():
        return ""
    pooled = len(table) > table_plots.MAP_ROWS or len(table.names) > table_plots.MAP_COLUMNS
    return markup.section(
        "Map of gaps",
        markup.legend({"observed": FAINT, "missing": ORANGE}),
        markup.plot(table_plots.gap_map(table), "The table's gaps by row and column"),
        markup.note("Neighbouring cells are pooled: the deeper the colour, the more are missing." * pooled),
    )


def _imputation_findings(summary: Summary) -> list[str]:
    """The summary's sentences, without the counts and the errors, which the page shows in its own way."""
    sentences = replace(summary, training=replace(summary.training, errors={})).text().splitlines()[1:]
    return ["No gap was filled."] * (not summary.filled) + sentences


def _series(holed: Table, filled: Table, summary: Summary) -> str:
    time, group = summary.training.time, summary.training.group
    known = {*holed.names, *(holed.index.names if holed.index else ()), ROW}
    # A later table may lack an index that the imputer was fitted with.
    if not time or not all(_consists_of(names, known) for names in (time, group) if names):
        return ""
    timeline = Timeline.of(holed, time=time, group=group or "none")
    most_filled = sorted(summary.filled, key=lambda name: -summary.filled[name])
    by_column = filter(None, (_series_cards(holed, filled, name, timeline) for name in most_filled))
    cards = [card for own in islice(by_column, _SERIES) for card in own]
    advice = (
        f"By {printable(time)}: excerpts of the numeric columns with the most fills"
        + f", each for up to {_ENTITIES} entities" * bool(group)
        + ". Cells that look like typing errors or missing-value codes are left out."
    )
    key, plots = markup.legend({"observed": BLUE, "filled": ORANGE}), markup.grid(cards, wide=not group)
    return markup.section("Series with their fills", key, plots, markup.note(advice)) if cards else ""


def _series_cards(holed: Table, filled: Table, name: str, timeline: Timeline) -> list[tuple[str, str, str]]:
    keys, cards = timeline.keys, list[tuple[str, str, str]]()
    if name not in holed.names or name not in filled.names or name in keys.time + keys.group:
        return []
    column, gaps = filled.select([filled.names.index(name)]), np.isnan(key_column(holed, name)[1])
    if column.attributes[0].kind is not Kind.NUMERIC:
        return []
    values = np.where(wild_cells(column) | np.isinf(column.cells), np.nan, column.cells)[:, 0]
    parts, wide = set(map(date_part, keys.time)), not keys.group
    pattern = "MM-dd" if len(parts) > 1 and not parts & {None, "year"} else None  # no year is known
    clock = Attribute("time", Kind.DATE, date_format=pattern) if timeline.is_dated else Attribute("time")
    for rows in timeline.excerpts(gaps, _ENTITIES, _WIDE_STEPS if wide else _STEPS):
        svg = table_plots.series_plot(clock, timeline.times[rows], values[rows], gaps[rows], wide)
        entity = ", ".join(_cell_text(*key_column(holed, key), rows[0]) for key in keys.group)
        cards.append((printable(name, 36), printable(entity, 36), svg))
    return cards


def _consists_of(text: str, names: set[str]) -> bool:
    return set(text.split(", ")) <= {part for name in names for part in name.split(", ")}


def _cell_text(attribute: Attribute, values: Floats, row: int) -> str:
    if attribute.kind is Kind.NUMERIC:
        return f"{attribute.name} {number_label(float(values[row]))}"
    return attribute.labels[int(values[row])] if attribute.labels else value_text(attribute, values[row], 0)


def _distributions(holed: Table, filled: Table, summary: Summary) -> str:
    most_filled = sorted(summary.filled, key=lambda name: -summary.filled[name])
    shown, cards = set(most_filled[:_MOST_DISTRIBUTIONS]), []
    for index, name in enumerate(holed.names):
        if name in shown:
            position = filled.names.index(name) if name in filled.names else index
            attribute, values = filled.attributes[position], filled.cells[:, position]
            gaps = np.isnan(holed.cells[:, index])
            fills = values[gaps & np.isfinite(values)]
            if len(fills) and not attribute.is_text:
                svg = table_plots.distribution_plot(attribute, values[~gaps], fills)
                cards.append((printable(name, 36), count(len(fills), "fill"), svg))
    rest = len(most_filled) - len(shown)
    advice = (
        f"Not shown: {count(rest, 'column')} with fewer fills. "
        * bool(rest)
        + "Best guesses vary less than observed values. A shift is no fault if the gaps "
        "depend on other columns. The end bins of a histogram also hold any far outliers."
    )
    return beside_observed("filled", cards, advice)


def beside_observed(kind: str, cards: list[tuple[str, str, str]], note: str) -> str:
    """The section that sets filled or drawn values against the observed ones; nothing without cards."""
    if not cards:
        return ""
    key = markup.legend({"observed": LIGHT_BLUE, kind: ORANGE})
    return markup.section(f"Observed and {kind} values", key, markup.grid(cards), markup.note(note))


def _errors(table: Table, summary: Summary) -> str:
    rows = []
    for attribute in table.attributes:
        if attribute.name in summary.filled and (pair := summary.training.errors.get(attribute.name)):
            seconds = summary.seconds_per_unit.get(attribute.name)
            unit = 86_400 / seconds if seconds else measures.unit_of(attribute)
            error, baseline = (value / unit for value in pair)
            ratio = error / baseline if baseline else None
            rows.append((attribute.name, summary.filled[attribute.name], error, baseline, ratio))
    if not rows:
        return ""
    note = (
        "Estimated on observed cells: RMSE (of dates and durations in days), or the share of wrong labels. "
        "A ratio of 0 is perfect, and 1 is no better than the column's mean or mode."
    )
    rows.sort(key=lambda row: -row[1])
    if (rest := len(rows) - Sheet.most) > 0:
        note = f"Not shown: {count(rest, 'column')} with fewer fills. {note}"
    headers = ("column", "fills", "error", "mean/mode", "ratio")
    sheet = Sheet("Estimated error of a fill", headers, rows[: Sheet.most], {"ratio": ".2f"}, note)
    return markup.section(sheet.title, markup.table(sheet, "ratio"))


def _convergence(summary: Summary) -> str:
    changes = np.array(summary.training.convergence, dtype=float)
    if not len(changes):
        return ""
    steep = bool(changes.min() > 0 and changes.max() > 100 * changes.min())
    rounds = np.arange(1, len(changes) + 1)
    svg = line_plot(
        rounds, {"": changes}, x_label="round", y_label="change or loss", log_y=steep, size=(9.4, 2.4)
    )
    advice = f"The method's own measure, over {count(len(changes), 'round')}. It should fall and level off."
    return markup.section("Convergence", markup.plot(svg, "Change or loss by round"), markup.note(advice))


def _accuracy_plots(comparison: Comparison) -> str:
    plots = []
    for classifier in dict.fromkeys(accuracy.classifier for accuracy in comparison.accuracies):
        shares = {a.label: a.share for a in comparison.accuracies if a.classifier == classifier}
        label = f"accuracy of {printable(classifier, 40)}, higher is better (small dots: folds)"
        plots.append(markup.plot(table_plots.spread_plot(shares, label, None, percent=True), label))
    return "".join(plots)
