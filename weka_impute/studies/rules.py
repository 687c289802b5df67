"""Rules for when IRSSI wins, learnt from the results as in the paper."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from weka_impute.bridge.classification import accuracy, model_text
from weka_impute.studies.datasets import SAME_AS, SOURCES
from weka_impute.table import Attribute, Kind, Table

_LEARNERS = ("JRip", "J48")
_FEATURES = ("percent_missing", "rows", "nominal_columns", "numeric_columns", "nominal_share")
_FEWEST_SETS = 5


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
