"""Tables 3 to 10 of the MLP paper, from our records, with the paper's figures beside them."""

from collections import Counter

from weka_impute.evaluation.results import Cell, Sheet
from weka_impute.studies import published
from weka_impute.studies.base import Outputs
from weka_impute.studies.plots import dots_plot
from weka_impute.studies.tasks import Record, grouped, matched, mean_of

_CRITERIA = ("gcd", "r_squared", "pr", "mse", "error_rate", "r_squared_with_observed")
_TRIAL = ("protocol", "name", "repeat")


def criteria_outputs(records: list[Record]) -> Outputs:
    # The SVM runs on some sets only, and has a table of its own.
    methods = [method for method in grouped(records, "method") if method != "svm"]
    cases = grouped(matched(records, methods, *_TRIAL), "protocol", "name")
    gcd = {
        case: {method: mean_of(own, "gcd") for method, own in grouped(group, "method").items()}
        for case, group in cases.items()
    }
    rows = [
        (*case, len(cases[case]) // len(methods), *map(row.get, methods), *map(_paper(case).get, methods))
        for case, row in gcd.items()
    ]
    headers = ("protocol", "name", "repeats", *methods, *(f"paper {method}" for method in methods))
    panels = {
        protocol: {case[1]: row for case, row in gcd.items() if case[0] == protocol} for protocol, _ in gcd
    }
    return {
        "gcd.csv": Sheet("Mean test GCD (Tables 3 and 4)", headers, rows, dict.fromkeys(headers[3:], ".1f")),
        "gcd.svg": dots_plot(panels, methods, "mean test GCD") if gcd else "",
        "criteria.csv": _criteria_sheet(records),
        "selected.csv": _selected_sheet([record for record in records if record["method"] == "mlp"]),
        "svm.csv": _svm_sheet(records),
    }


def neighbours_sheet(records: list[Record]) -> Sheet:
    rows = [
        (name, method, len(group), mean_of(group, "original"), mean_of(group, "imputed"))
        + (published.NEIGHBOURS[name] if method == "mlp" else (None, None))
        for (name, method), group in grouped(records, "name", "method").items()
    ]
    headers = ("name", "method", "repeats", "original", "imputed", "paper original", "paper imputed")
    return Sheet("Accuracy of k-NN (Table 9)", headers, rows, dict.fromkeys(headers[3:], ".2f"))


def _paper(case: tuple[str, str]) -> dict[str, float]:
    return published.criteria()[case]


def _criteria_sheet(records: list[Record]) -> Sheet:
    rows = []
    for (protocol, name, method), group in grouped(records, "protocol", "name", "method").items():
        paper = _paper((protocol, name))
        theirs = [paper.get(criterion) if method == "mlp" else None for criterion in _CRITERIA[1:4]]
        ours = [mean_of(group, criterion) for criterion in _CRITERIA]
        rows.append((protocol, name, method, len(group), *ours, paper.get(method), *theirs))
    headers = ("protocol", "name", "method", "repeats", *_CRITERIA, *(f"paper {c}" for c in _CRITERIA[:4]))
    return Sheet("Mean test criteria (Tables 5 and 7)", headers, rows, most=0)


def _selected_sheet(records: list[Record]) -> Sheet:
    rows: list[tuple[Cell, ...]] = []
    for protocol, group in grouped(records, "protocol").items():
        for setting, paper in published.SELECTED[protocol].items():
            counts = Counter(record["chosen"][setting] for record in group)
            for value in sorted({*counts, *paper}):
                rows.append((protocol, setting, value, 100 * counts[value] / len(group), paper.get(value, 0)))
    headers = ("protocol", "setting", "value", "percent", "paper")
    return Sheet("What was selected (Tables 6 and 8)", headers, rows, most=0)


def _svm_sheet(records: list[Record]) -> Sheet:
    rows = []
    for (protocol, name), group in grouped(records, "protocol", "name").items():
        machines = [record for record in group if record["method"] == "svm"]
        if protocol != "non-monotone" or not machines:
            continue
        chosen, repeats = [record["chosen"] for record in machines], grouped(machines, "repeat")
        kernel = Counter(each["kernel"] for each in chosen).most_common(1)[0][0]
        networks = [record for record in group if record["method"] == "mlp" and record["repeat"] in repeats]
        ours = kernel, mean_of(chosen, "epsilon"), mean_of(chosen, "cost"), mean_of(machines, "gcd")
        paper = published.SVM.get(name, (None,) * 4)
        rows.append((name, len(machines), *ours, mean_of(networks, "gcd"), *paper))
    settings = ("kernel", "epsilon", "C", "gcd")
    headers = ("name", "repeats", *settings, "mlp gcd", *(f"paper {setting}" for setting in settings))
    formats = {
        header: ".1f" if "gcd" in header else ".2f" for header in headers[3:] if "kernel" not in header
    }
    return Sheet("SVM: the commonest kernel and mean settings (Table 10)", headers, rows, formats)
