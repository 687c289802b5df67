"""Figures 5 to 9 and Table X of the IRSSI paper, from our records."""

from itertools import product

from weka_impute.evaluation.report.plots import scatter_plot
from weka_impute.evaluation.sheets import Sheet
from weka_impute.studies import published
from weka_impute.studies.base import Outputs
from weka_impute.studies.grouping import grouped, matched, mean, mean_of, standard_error
from weka_impute.studies.plots import curves_plot
from weka_impute.studies.tasks import Record

_COMPLETE = "complete"
_INDICES = ("dunn", "davies_bouldin")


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
