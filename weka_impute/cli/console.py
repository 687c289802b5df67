"""What a command tells the user on standard error: progress on a terminal, and a summary."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TextIO

from weka_impute import progress
from weka_impute.wording import count

if TYPE_CHECKING:  # it loads NumPy, which `--help` does without
    from weka_impute.imputers.summary import Summary

_MOST_LISTED = 30
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {n}/{total} [{elapsed}<{remaining}]"


def say(text: str) -> None:
    """A message that nobody can hear is no reason to give up the work."""
    with suppress(OSError):
        print(text, file=sys.stderr)
    flush_or_discard(sys.stderr)


def flush_or_discard(stream: TextIO | None) -> None:
    """What a full disk or closed pipe has left in a buffer would make Python's last flush complain."""
    if stream is None:
        return
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def showing_progress(quiet: bool = False) -> Iterator[None]:
    """Notices are always shown; a bar only on a terminal."""
    display = _Display()
    try:
        with progress.listen(None if quiet else display.show):
            yield
    finally:
        display.close()


class _Display:
    def __init__(self) -> None:
        self._bar: Any = None
        self._lock = threading.Lock()

    def show(self, stage: str, done: int, total: int) -> None:
        with self._lock:
            if not total:
                self.close()
                say(stage)
            elif sys.stderr.isatty():
                self._advance(stage, done, total)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def _advance(self, stage: str, done: int, total: int) -> None:
        from tqdm import tqdm

        if self._bar is None or (self._bar.desc, self._bar.total) != (stage, total):
            self.close()
            self._bar = tqdm(desc=stage, total=total, leave=False, bar_format=_BAR)
        self._bar.update(done - self._bar.n)


def summary_text(summary: "Summary", seconds: float) -> str:
    rounds = summary.training.rounds
    method = f"{summary.method}, {count(rounds, 'round')}" if rounds else summary.method
    lines = [
        f"Filled {count(sum(summary.filled.values()), 'gap')} in {count(len(summary.filled), 'column')} of "
        f"{count(summary.rows, 'row')} ({method}, {seconds:.1f} s)."
    ]
    if chosen := summary.training.chosen:
        settings = (f"{k} {v:.3g}" if isinstance(v, float) else f"{k} {v}" for k, v in chosen.items())
        lines.append(f"Chosen: {', '.join(settings)}.")
    return "\n".join(lines + _error_table(summary) + _class_note(summary) + _skipped_notes(summary))


def _class_note(summary: "Summary") -> list[str]:
    name = summary.class_column
    if name is None or name not in summary.skipped:
        return []
    left = f" It keeps its {count(summary.left[name], 'gap')}." if name in summary.left else ""
    return [f"The class is {name!r}: it is not filled (--class none makes it an ordinary column).{left}"]


def _skipped_notes(summary: "Summary") -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in summary.skipped.items():
        if name != summary.class_column:
            gaps = f" ({count(summary.left[name], 'gap')})" if name in summary.left else ""
            by_reason.setdefault(reason, []).append(f"{name!r}{gaps}")
    return [f"Passed through, since {reason}: {_shortened(names)}." for reason, names in by_reason.items()]


def _shortened(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more


def _error_table(summary: "Summary") -> list[str]:
    """The estimated errors of the columns with the most fills."""
    errors = summary.training.errors
    estimated = [name for name in summary.filled if name in errors]
    shown = set(sorted(estimated, key=lambda name: -summary.filled[name])[:_MOST_LISTED])
    if not shown:
        return []
    titles = {name: name if name.isprintable() else repr(name) for name in estimated if name in shown}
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
