"""What `impute` says once it has filled a table."""

from weka_impute import Summary
from weka_impute.common.wording import by_reason, count, listed, printable, settings_text

_MOST_LISTED = 30


def summary_text(summary: Summary, seconds: float) -> str:
    rounds = summary.training.rounds
    method = f"{summary.method}, {count(rounds, 'round')}" if rounds else summary.method
    lines = [
        f"Filled {count(sum(summary.filled.values()), 'gap')} in {count(len(summary.filled), 'column')} of "
        f"{count(summary.rows, 'row')} ({method}, {seconds:.1f} s)."
    ]
    if chosen := summary.training.chosen:
        lines.append(f"Chosen: {settings_text(chosen)}.")
    return "\n".join(lines + _error_table(summary) + _class_note(summary) + _skipped_notes(summary))


def _class_note(summary: Summary) -> list[str]:
    name = summary.class_column
    if name is None or name not in summary.skipped:
        return []
    left = f" It keeps its {count(summary.left[name], 'gap')}." if name in summary.left else ""
    return [f"The class is {name!r}: it is not filled (--class none makes it an ordinary column).{left}"]


def _skipped_notes(summary: Summary) -> list[str]:
    def title(name: str) -> str:
        return f"{name!r} ({count(summary.left[name], 'gap')})" if name in summary.left else repr(name)

    reasons = {title(name): why for name, why in summary.skipped.items() if name != summary.class_column}
    return [
        f"Passed through, since {reason}: {listed(titles, _MOST_LISTED)}."
        for reason, titles in by_reason(reasons).items()
    ]


def _error_table(summary: Summary) -> list[str]:
    """The estimated errors of the columns with the most fills."""
    errors = summary.training.errors
    estimated = [name for name in summary.filled if name in errors]
    shown = set(sorted(estimated, key=lambda name: -summary.filled[name])[:_MOST_LISTED])
    if not shown:
        return []
    titles = {name: printable(name) for name in estimated if name in shown}
    width = max(len("column"), *map(len, titles.values()))
    lines = ["Estimated error of a fill (RMSE, or the share of wrong labels):"]
    lines.append(f"  {'column':{width}} {'gaps':>9} {'error':>10} {'mean/mode':>10} {'ratio':>6}")
    for name, title in titles.items():
        error, baseline = errors[name]
        ratio = f"{error / baseline:.2f}" if baseline else "-"
        lines.append(f"  {title:{width}} {summary.filled[name]:9,} {error:10.3g} {baseline:10.3g} {ratio:>6}")
    if len(estimated) > len(shown):
        lines.append(f"  and {count(len(estimated) - len(shown), 'column')} with fewer gaps")
    return lines
