"""The tables and figures of the IRSSI paper, from our records, with the paper's figures beside them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weka_impute.bridge.classification import accuracy, model_text
from weka_impute.evaluation.ranking import Ranking, rank
from weka_impute.evaluation.report.plots import critical_difference_plot, scatter_plot
from weka_impute.evaluation.results import Sheet
from weka_impute.studies import published
from weka_impute.studies.base import Outputs, method_of
from weka_impute.studies.datasets import SAME_AS, SOURCES
from weka_impute.studies.plots import agreement_plot, curves_plot
from weka_impute.studies.tasks import Record, grouped, matched, mean, mean_of, standard_error
from weka_impute.table import Attribute, Kind, Table

Scores = dict[tuple[str, int, str], dict[str, float]]
"""For each classifier, percentage of gaps and data set, each method's mean accuracy."""

_CONTROL = "irssi"
_TRIAL = ("name", "percent", "fold")
_LEARNERS = ("JRip", "J48")
_FEATURES = ("percent_missing", "rows", "nominal_columns", "numeric_columns", "nominal_share")
_FEWEST_SETS = 5
_COMPLETE = "complete"
_INDICES = ("dunn", "davies_bouldin")


def accuracy_outputs(records: list[Record], names: Sequence[str]) -> Outputs:
    """`names` may have both names of one data set, which then counts twice, as in the paper."""
    if not records:
        return {}
    lines = [
        record | {"name": name, "classifier": classifier, "accuracy": accuracy}
        for name in names
        for record in records
        if record["name"] == SAME_AS.get(name, name)
        for classifier, accuracy in record["accuracy"].items()
    ]
    fields = _fields(lines)
    rankings = dict(_rankings(fields))
    accuracy = _accuracy_sheet(lines)
    outputs: Outputs = {
        "accuracy.csv": accuracy,
        "agreement.csv": _agreement_sheet(accuracy),
        "agreement.svg": agreement_plot(accuracy),
        "paired.csv": _paired_sheet(records),
        "wins.csv": _wins_sheet(fields),
        "ranks.csv": _ranks_sheet(rankings),
        "rules.txt": "\n".join(filter(None, map(learn_rules, fields, fields.values()))),
    }
    return outputs | _rank_plots(fields)


def _fields(lines: list[Record]) -> dict[str, Scores]:
    """The competitions: the paper's, ours among its methods, and ours among all methods."""
    methods = list(grouped(lines, "method"))
    theirs = [method for method in next(iter(published.accuracies().values())) if method in methods]
    ours = _scores(lines, theirs)
    paper = {
        case: {method: published.accuracies()[case][method] for method in theirs}
        for case in ours
        if case in published.accuracies()
    }
    fields = {
        "paper": paper,
        "ours": ours,
        "ours-all": _scores(lines, methods) if len(methods) > len(theirs) else {},
    }
    return {field: scores for field, scores in fields.items() if len(_methods(scores)) > 1}


def _scores(lines: list[Record], methods: list[str]) -> Scores:
    cases = grouped(matched(lines, methods, "classifier", *_TRIAL), "classifier", "percent", "name")
    # To the paper's three decimals, or the order of a sum would break a tie.
    return {
        case: {
            m: round(float(np.mean([r["accuracy"] for r in group if r["method"] == m])), 3) for m in methods
        }
        for case, group in sorted(cases.items())
    }


def _methods(scores: Scores) -> list[str]:
    return list(next(iter(scores.values()), {}))


def _rank(rows: list[dict[str, float]]) -> Ranking:
    return rank(
        {m: [row[m] for row in rows] for m in rows[0]}, control=_CONTROL if _CONTROL in rows[0] else None
    )


def _distinct(scores: Scores) -> Scores:
    return {case: row for case, row in scores.items() if (*case[:2], SAME_AS.get(case[2])) not in scores}


def _rankings(fields: dict[str, Scores]) -> Iterator[tuple[tuple[str, int, str, int], Ranking]]:
    """With the sets as the paper lists them, and with each counted once."""
    for field, listed in fields.items():
        for scores in (listed, _distinct(listed)):
            for scenario in dict.fromkeys(case[:2] for case in scores):
                rows = [row for case, row in scores.items() if case[:2] == scenario]
                if len(rows) > 1:
                    yield (field, len(rows), *scenario), _rank(rows)


def _rank_plots(fields: dict[str, Scores]) -> Outputs:
    """A data set's accuracies are averaged first, since its scenarios are not independent trials."""
    plots: Outputs = {}
    for field, scores in fields.items():
        by_name = grouped((row | {"": case[2]} for case, row in _distinct(scores).items()), "").values()
        rows = [{m: float(np.mean([row[m] for row in group])) for m in _methods(scores)} for group in by_name]
        if len(rows) > 1:
            whose = "the paper's" if field == "paper" else "our"
            title = f"Ranks on {len(rows)} distinct data sets, by {whose} mean accuracies"
            plots[f"ranks-{field}.svg"] = critical_difference_plot(_rank(rows), title)
    return plots


def _accuracy_sheet(lines: list[Record]) -> Sheet:
    rows = []
    for (*case, method), group in grouped(lines, "classifier", "percent", "name", "method").items():
        values = [line["accuracy"] for line in group]
        paper = published.accuracies().get((case[0], case[1], case[2]), {}).get(method_of(method))
        rows.append((*case, method, len(values), mean(values), float(np.std(values)), paper))
    headers = ("classifier", "percent", "name", "method", "folds", "accuracy", "deviation", "paper")
    return Sheet("Accuracy (Tables III to V)", headers, sorted(rows, key=lambda row: row[:3]), most=0)


def _agreement_sheet(accuracy: Sheet) -> Sheet:
    rows = []
    cells: list[Record] = [dict(zip(accuracy.headers, row, strict=True)) for row in accuracy.rows]
    for method, group in grouped(cells, "method").items():
        apart = [cell["accuracy"] - cell["paper"] for cell in group if cell["paper"] is not None]
        means = mean_of(group, "accuracy"), mean_of(group, "paper"), mean(apart), mean(map(abs, apart))
        rows.append((method, len(group), *means))
    headers = ("method", "cells", "accuracy", "paper", "difference", "absolute difference")
    return Sheet("Mean accuracy, beside the paper's", headers, rows, dict.fromkeys(headers[2:], ".2f"))


def _paired_sheet(records: list[Record]) -> Sheet:
    """The standard error is over data sets, whose folds are not independent."""
    rows = []
    trials = [record | {"accuracy": mean(record["accuracy"].values())} for record in records]
    control = grouped((trial for trial in trials if trial["method"] == _CONTROL), *_TRIAL)
    for method, group in grouped(trials, "method").items():
        gains = [
            trial | {"gain": trial["accuracy"] - control[key][0]["accuracy"]}
            for key, (trial,) in grouped(group, *_TRIAL).items()
            if key in control
        ]
        by_set = [float(np.mean([each["gain"] for each in same])) for same in grouped(gains, "name").values()]
        costs = mean_of(group, "relative_error"), mean_of(group, "seconds")
        rows.append((method, len(group), mean(by_set), standard_error(by_set), *costs))
    headers = ("method", "tasks", "accuracy over irssi", "standard error", "relative error", "seconds")
    note = "The relative error is that of the fills: 1 is mean/mode's. The seconds include the classifiers."
    return Sheet("On the same gaps", headers, rows, dict.fromkeys(headers[2:], ".2f"), note)


def _wins_sheet(fields: dict[str, Scores]) -> Sheet:
    cases = [case for scores in fields.values() for case in scores]
    percents, classifiers = sorted({case[1] for case in cases}), sorted({case[0] for case in cases})
    rows: list[tuple[Any, ...]] = []
    for field, scores in fields.items():
        for method in _methods(scores):
            won = [case for case, row in scores.items() if row[method] == max(row.values())]
            counts = (sum(part in case[:2] for case in won) for part in [*percents, *classifiers])
            rows.append((field, method, *counts, len(won)))
    headers = ("figures", "method", *(f"{percent}%" for percent in percents), *classifiers, "total")
    return Sheet("Wins (Table II)", headers, rows, note="A tie is a win for each.")


def _ranks_sheet(rankings: dict[tuple[str, int, str, int], Ranking]) -> Sheet:
    rows = [
        (*scenario, ranking.friedman.f, ranking.friedman.f_p, method.name, method.mean_rank, method.li_p)
        for scenario, ranking in rankings.items()
        for method in ranking.methods
    ]
    headers = ("figures", "sets", "classifier", "percent", "F", "p", "method", "mean rank", "Li p")
    return Sheet("Rank tests (Tables VI to VIII)", headers, rows, most=0)


def learn_rules(title: str, scores: Mapping[tuple[str, int, str], Mapping[str, float]]) -> str:
    """What JRip and J48 learn from a row for each case, and how well it predicts a data set left out.

    Empty if IRSSI did not compete, or there are too few data sets to learn from.
    """
    names = np.array([SAME_AS.get(name, name) for _, _, name in scores])
    if len(set(names)) < _FEWEST_SETS or not all("irssi" in row for row in scores.values()):
        return ""
    cells = [
        (*_features(name, percent), row["irssi"] == max(row.values()))
        for (_, percent, name), row in scores.items()
    ]
    attributes = (*map(Attribute, _FEATURES), Attribute("irssi_wins", Kind.NOMINAL, ("no", "yes")))
    table = Table(np.array(cells), attributes, class_index=len(_FEATURES))
    lines = [f"# {title}: IRSSI wins {table.cells[:, -1].sum():.0f} of {len(table)} cases"]
    for learner in _LEARNERS:
        lines += [
            model_text(learner, table),
            f"Right on data sets left out: {_check(learner, table, names):.1%}",
        ]
    lines.append(
        f"Always giving the commoner answer: {max(share := table.cells[:, -1].mean(), 1 - share):.1%}"
    )
    return "\n\n".join(lines) + "\n"


def _features(name: str, percent: int) -> tuple[float, ...]:
    source = SOURCES[SAME_AS.get(name, name)]
    share = round(source.nominal / (source.nominal + source.numeric), 2)
    return percent, source.rows, source.nominal, source.numeric, share


def _check(learner: str, table: Table, names: NDArray[np.str_]) -> float:
    parts = [names == name for name in np.unique(names)]
    return sum(accuracy(learner, table.take(~part), table.take(part)) * part.mean() for part in parts)


def artificial_outputs(records: list[Record]) -> Outputs:
    methods = list(grouped(records, "method"))
    cases = grouped(matched(records, methods, "data_seed", "percent", "outliers"), "percent", "outliers")
    errors = {
        case: {method: mean_of(own, "mean_rmse") for method, own in grouped(group, "method").items()}
        for case, group in sorted(cases.items())
    }
    if not errors:
        return {}
    rows = [(*case, len(cases[case]) // len(methods), *map(row.get, methods)) for case, row in errors.items()]
    headers = ("percent missing", "percent outliers", "sets", *methods)
    panels = {("no outliers", "gaps, %"): {case[0]: row for case, row in errors.items() if not case[1]}}
    for percent in sorted({percent for percent, outliers in errors if outliers}):
        panels[f"{percent}% gaps", "outliers, %"] = {
            c[1]: row for c, row in errors.items() if c[0] == percent
        }
    return {
        "artificial.csv": Sheet("Mean RMSE on artificial data (Figures 5 to 8)", headers, rows),
        "artificial.svg": curves_plot(panels, methods, "mean RMSE"),
    }


def cluster_outputs(records: list[Record]) -> Outputs:
    named = [record | {"method": record["method"] or _COMPLETE} for record in records]
    by_method = grouped(matched(named, grouped(named, "method"), "data_seed"), "method")
    if not by_method:
        return {}
    rows = []
    for (at, index), (method, group) in product(enumerate(_INDICES), by_method.items()):
        values = [record[index] for record in group]
        paper = published.CLUSTER_INDICES.get(method, (None, None))[at]
        rows.append((method, index, values[0], len(values), mean(values), standard_error(values), paper))
    headers = ("data", "index", "pictured set", "sets", "mean", "standard error", "paper")
    note = "A higher Dunn index is better, and a lower Davies-Bouldin index."
    panels = {method: group[0]["points"] for method, group in by_method.items()}
    classes = [f"class {code + 1:.0f}" for code in next(iter(by_method.values()))[0]["classes"]]
    return {
        "clusters.csv": Sheet("Clusters (Table X)", headers, rows, dict.fromkeys(headers[4:], ".3f"), note),
        "clusters.svg": scatter_plot(panels, classes, x_label="x1", y_label="x2"),
    }
