"""Records, gathered for a table."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from weka_impute.studies.tasks import Record


def grouped(records: Iterable[Record], *names: str) -> dict[Any, list[Record]]:
    """The records by their value of one field, or their tuple of several, in the order of appearance."""
    groups: dict[Any, list[Record]] = {}
    for record in records:
        key = tuple(record[name] for name in names)
        groups.setdefault(key if len(names) > 1 else key[0], []).append(record)
    return groups


def matched(records: list[Record], methods: Iterable[str], *trial: str) -> list[Record]:
    """These methods' records of the trials that all of them have finished, which alone compare fairly."""
    wanted = set(methods)
    trials = grouped((record for record in records if record["method"] in wanted), *trial).values()
    return [record for each in trials if len(each) == len(wanted) for record in each]


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None and not np.isnan(value)]
    return float(np.mean(known)) if known else None


def mean_of(records: Iterable[Record], name: str) -> float | None:
    return mean(record[name] for record in records)


def standard_error(values: list[float]) -> float | None:
    return float(np.std(values, ddof=1) / np.sqrt(len(values))) if len(values) > 1 else None
